import type { ReactNode } from 'react'
import type { Shape } from '../../../shared/shape.ts'

interface Props {
  readonly shape: Shape
  readonly element: readonly number[]
  readonly onPick: (index: number[]) => void
}

/** A field for each axis, which together pick an element. */
export function IndexInputs({ shape, element, onPick }: Props): ReactNode {
  const move = (axis: number, index: number): void =>
    onPick(element.with(axis, Math.max(0, Math.min(shape[axis] - 1, Math.trunc(index) || 0))))
  return shape.map((size, axis) => (
    <input
      key={axis}
      className="input"
      type="number"
      aria-label={`Index on axis ${axis}`}
      title={`0 to ${size - 1}`}
      min={0}
      max={size - 1}
      value={element[axis]}
      onFocus={(event) => event.target.select()}
      onChange={(event) => move(axis, event.target.valueAsNumber)}
    />
  ))
}
