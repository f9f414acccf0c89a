import { Maximize2 } from 'lucide-react'
import type { ReactElement } from 'react'
import { NONE } from '../../../shared/recording/format.ts'
import type { ElementWindow } from '../../../shared/recording/messages.ts'
import { formatShape } from '../../../shared/shape.ts'
import { formatNumber } from '../format.ts'
import { type Shown, useTape } from '../state/store.ts'
import { IndexInputs } from './IndexInputs.tsx'
import { useWindow } from './use-elements.ts'
import './elements.css'

const MAX_CELL_LENGTH = 7

interface Props {
  readonly shown: Shown
  readonly value: number
  readonly time: number
  readonly element: readonly number[]
  readonly onPick: (element: number[]) => void
}

function Cell({
  window,
  at,
  tone,
}: {
  window: ElementWindow | string | undefined
  at: number
  tone?: string
}): ReactElement {
  if (typeof window !== 'object') return <span />
  const number = window.elements[at]
  const text = formatNumber(number, 3)
  return (
    <span className={typeof number === 'number' && !Number.isFinite(number) ? 'is-bad' : tone} title={String(number)}>
      {text.length > MAX_CELL_LENGTH ? formatNumber(number, 2) : text}
    </span>
  )
}

/** A few elements around the picked one, each over its gradient. Only they are fetched, whatever the tensor's size. */
export function Elements({ shown, value, time, element, onPick }: Props): ReactElement {
  const { history } = shown
  const isEnlarged = useTape((state) => state.tab === 'Tensor')
  const shape = history.shapeOf(value)
  const gradient = history.gradientOf(value, time).value
  const derivative = gradient === NONE ? history.tangentOf(value) : gradient
  const [rank, maxRows] = [shape.length, derivative === NONE ? 6 : 4]
  // A vector is folded into rows.
  const maxColumns = rank === 1 ? 4 * maxRows : 4
  const extent = (axis: number): number => (axis === rank - 1 ? maxColumns : axis === rank - 2 ? maxRows : 1)
  const start = element.map((index, axis) => index - (index % extent(axis)))
  const values = useWindow(shown, value, start, maxRows, maxColumns)
  const derivatives = useWindow(shown, derivative, start, maxRows, maxColumns)

  const [rows, columns] = [rank - 2, rank - 1].map((axis) =>
    axis < 0 ? 1 : Math.min(extent(axis), shape[axis] - start[axis]),
  )
  const cells = Array.from({ length: rows * columns }, (_, at) =>
    start.map(
      (index, axis) => index + (axis === rank - 1 ? at % columns : axis === rank - 2 ? Math.floor(at / columns) : 0),
    ),
  )
  return (
    <section className="inspector-elements" aria-label="Elements">
      <h3>
        Element
        <IndexInputs shape={shape} element={element} onPick={onPick} />
        {!isEnlarged && (
          <button
            className="tape-link inspector-enlarge"
            aria-label="Show the heatmap and histogram"
            title="Show the heatmap and histogram"
            onClick={() => useTape.setState({ tab: 'Tensor' })}
          >
            <Maximize2 size={13} />
          </button>
        )}
      </h3>
      {typeof values === 'string' ? (
        <p>{values}</p>
      ) : (
        <div className="inspector-grid" style={{ gridTemplateColumns: `repeat(${Math.min(4, columns)}, 1fr)` }}>
          {cells.map((index, at) => (
            <button
              key={at}
              data-index={formatShape(index)}
              aria-pressed={index.every((it, axis) => it === element[axis])}
              onClick={() => onPick(index)}
            >
              <Cell window={values} at={at} />
              {derivative !== NONE && (
                <Cell window={derivatives} at={at} tone={gradient === NONE ? 'is-tangent' : 'is-gradient'} />
              )}
            </button>
          ))}
        </div>
      )}
    </section>
  )
}
