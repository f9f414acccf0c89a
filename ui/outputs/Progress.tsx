import type { ReactNode } from 'react'
import { type ProgressBar, progressFigures, shareDone } from '../../shared/notebook/progress-display.ts'
import './controls.css'

/** A loop whose kernel has gone is not running, whatever it last said. */
export function Progress({ bars, isLive }: { bars: readonly ProgressBar[]; isLive: boolean }): ReactNode {
  return bars.map((last, at) => {
    const bar: ProgressBar = last.state === 'running' && !isLive ? { ...last, state: 'stopped' } : last
    const share = shareDone(bar)
    return (
      <div
        key={at}
        className="progress"
        role="progressbar"
        aria-label={bar.label || 'Progress'}
        aria-valuenow={share === undefined ? undefined : Math.floor(share * 100)}
        aria-valuetext={progressFigures(bar)}
        data-state={bar.state}
      >
        <span>{bar.label}</span>
        <span className="progress-figures">{progressFigures(bar)}</span>
        {share !== undefined && (
          <div className="progress-track">
            <div style={{ width: `${share * 100}%` }} />
          </div>
        )}
      </div>
    )
  })
}
