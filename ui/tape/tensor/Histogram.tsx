import { type ReactElement, useState } from 'react'
import { finiteCount } from '../../../shared/recording/summary.ts'
import { formatCount, formatNumber } from '../format.ts'
import { useAnswer } from '../inspector/use-elements.ts'
import type { Shown } from '../state/store.ts'

/** A bar that holds anything stays visible beside one that holds nearly everything. */
const MIN_BAR_PERCENT = 4

/** How the finite elements of a whole tensor are spread between the least and the greatest. */
export function Histogram({ shown, value }: { shown: Shown; value: number }): ReactElement {
  const answer = useAnswer(shown, { type: 'bins', recording: shown.info.id, value })
  const summary = shown.summaries.get(value)
  const [hovered, setHovered] = useState<number>()
  if (typeof answer !== 'object' || summary === undefined) return <div className="tensor-histogram" />
  const { min, max } = summary
  if (!(min < max)) {
    const finite = finiteCount(summary)
    const subject = finite === summary.size ? 'Every element' : 'Every finite element'
    return (
      <p className="tensor-histogram">
        {finite === 0 ? 'No element is finite.' : `${subject} is ${formatNumber(min)}.`}
      </p>
    )
  }
  const counts = Array.from(answer.counts)
  const tallest = Math.max(...counts)
  const edge = (bin: number): string => formatNumber(min * (1 - bin / counts.length) + max * (bin / counts.length), 3)
  const describe = (bin: number): string => `${edge(bin)} to ${edge(bin + 1)}: ${formatCount(counts[bin], 'element')}`
  return (
    <div className="tensor-histogram" role="group" aria-label="Histogram">
      <div className="tensor-bars" onMouseLeave={() => setHovered(undefined)}>
        {counts.map((count, bin) => (
          <span key={bin} role="img" aria-label={describe(bin)} onMouseEnter={() => setHovered(bin)}>
            <i style={{ height: `${count === 0 ? 0 : Math.max(MIN_BAR_PERCENT, (100 * count) / tallest)}%` }} />
          </span>
        ))}
        {min < 0 && max > 0 && <b title="Zero" style={{ left: `${(100 * (-min / 2)) / (max / 2 - min / 2)}%` }} />}
      </div>
      <div className="tensor-ticks">
        {hovered === undefined ? (
          <>
            <span>{formatNumber(min, 3)}</span>
            <span>{formatNumber(max, 3)}</span>
          </>
        ) : (
          <span>{describe(hovered)}</span>
        )}
      </div>
    </div>
  )
}
