import type { ReactElement } from 'react'
import { NONE } from '../../../shared/recording/format.ts'
import type { Arrival, History } from '../../../shared/recording/history.ts'
import { formatShape } from '../../../shared/shape.ts'
import { formatNumber, formatSize } from '../format.ts'
import type { Shown } from '../state/store.ts'
import { useElement } from './use-elements.ts'
import { ValueLink } from './ValueLink.tsx'

const MAX_TERMS = 8

interface Props {
  readonly shown: Shown
  readonly value: number
  readonly element: readonly number[]
}

/** The value whose step sent a contribution. Behind a copy between devices, it is the one that used the copy. */
function senderOf(history: History, { step }: Arrival): number {
  const op = history.recording.steps.op[step]
  const [output] = history.outputsOf(op)
  const [onward] = history.arrivalsAt(output)
  return history.graph.isDrawn[op] || onward === undefined ? output : senderOf(history, onward)
}

function Term({ shown, value, element }: Props): ReactElement {
  const number = useElement(shown, value, element)
  return (
    <td className="is-gradient">
      {number === undefined ? formatSize(shown.summaries.get(value)) : formatNumber(number)}
    </td>
  )
}

/** Where a value's gradient comes from. One that is used several times gets the sum of what its uses send back. */
export function FanOut({ shown, value, element, time }: Props & { time: number }): ReactElement | null {
  const { history } = shown
  const arrivals = history.arrivalsAt(value).filter(({ step }) => history.momentOfStep(step) <= time)
  const gradient = history.gradientOf(value, time)
  if (arrivals.length === 0 || gradient.value === NONE) return null
  return (
    <table className="inspector-sum" aria-label="Sum over uses">
      <tbody>
        {arrivals.slice(0, MAX_TERMS).map((arrival, index) => (
          <tr key={arrival.contribution}>
            <th>{index === 0 ? 'from' : '+ from'}</th>
            <td>
              <ValueLink history={history} value={senderOf(history, arrival)} />{' '}
              <span className="is-muted">{history.makerOf(senderOf(history, arrival))}</span>
            </td>
            <Term shown={shown} value={history.recording.contributions.value[arrival.contribution]} element={element} />
          </tr>
        ))}
        {arrivals.length > MAX_TERMS && (
          <tr>
            <th colSpan={3}>+ {arrivals.length - MAX_TERMS} more</th>
          </tr>
        )}
        <tr className="is-result">
          <th>{gradient.status === 'partial' ? '= so far' : '= sum'}</th>
          <td>
            ∂{history.nameOf(value)}
            {element.length > 0 && formatShape(element)}
          </td>
          <Term shown={shown} value={gradient.value} element={element} />
        </tr>
      </tbody>
    </table>
  )
}
