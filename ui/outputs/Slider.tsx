import { type ReactNode, use, useId, useState } from 'react'
import type { SliderDisplay } from '../../shared/notebook/slider-display.ts'
import './controls.css'
import { SliderMoves } from './slider-moves.ts'

interface Props {
  readonly slider: SliderDisplay
  /** Absent once the kernel that has the callback is gone. */
  readonly displayId: string | undefined
  /** What the callback showed. */
  readonly children: ReactNode
}

export function Slider({ slider: { label, min, max, step, value }, displayId, children }: Props): ReactNode {
  const move = use(SliderMoves)
  const id = useId()
  // The thumb follows the hand at once. When the kernel has caught up, it follows the kernel, and so other tabs.
  const [wanted, setWanted] = useState<number>()
  if (wanted === value) setWanted(undefined)
  const shown = wanted ?? value
  const isLive = move !== undefined && displayId !== undefined
  const longest = Math.max(...[min, max, min + step, max - step].map((it) => String(Number(it.toPrecision(12))).length))
  return (
    <>
      <div className="slider">
        <label htmlFor={id}>{label}</label>
        <input
          id={id}
          type="range"
          min={min}
          max={max}
          step={step}
          value={shown}
          disabled={!isLive}
          onChange={({ currentTarget: { valueAsNumber } }) => {
            if (isLive && move({ displayId, value: valueAsNumber })) setWanted(valueAsNumber)
          }}
        />
        <output htmlFor={id} style={{ minWidth: `${longest}ch` }} data-pending={wanted !== undefined}>
          {shown}
        </output>
        {!isLive && <span className="slider-note">{move ? 'Run the cell to move it' : 'Needs a kernel'}</span>}
      </div>
      {children}
    </>
  )
}
