import { type ReactElement, useMemo } from 'react'
import { NONE } from '../../../shared/recording/format.ts'
import { componentsByValue } from '../../../shared/recording/placement.ts'
import { isAllFinite } from '../../../shared/recording/summary.ts'
import { formatSize, formatValue } from '../format.ts'
import { current } from '../state/connection.ts'
import { type Shown, useTape } from '../state/store.ts'
import './devices.css'

export function chooseComponent({ info }: Shown, component: number): void {
  const { selected, time, component: before } = useTape.getState()
  if (component === before) return
  useTape.setState({ component })
  void current.connection?.show(info.id, selected).then((isShown) => isShown && useTape.setState({ time }))
}

function useComponents({ history: { recording } }: Shown): Map<number, number[]> {
  return useMemo(() => componentsByValue(recording), [recording])
}

/** Chooses which component of the recording's parallel tensors the whole panel shows. */
export function ComponentPicker({ shown }: { shown: Shown }): ReactElement | null {
  const chosen = useTape((state) => state.component)
  const widest = [...useComponents(shown).values()].reduce((a, b) => (b.length > a.length ? b : a), [])
  if (widest.length < 2) return null
  return (
    <p className="tape-notice devices-picker" role="group" aria-label="Component">
      Parallel tensors are shown on
      {widest.map((part, index) => (
        <button
          key={index}
          aria-pressed={index === (chosen < widest.length ? chosen : 0)}
          onClick={() => chooseComponent(shown, index)}
        >
          {shown.history.deviceOf(part)}
        </button>
      ))}
    </p>
  )
}

/** All the components of a parallel value side by side. Choosing one opens it. */
export function Components(props: { shown: Shown; value: number; time: number }): ReactElement | null {
  const { shown, value, time } = props
  const { history, summaries } = shown
  const chosen = useTape((state) => state.component)
  const components = useComponents(shown)
  const parts = components.get(value)
  if (parts === undefined) return null
  const gradients = components.get(history.gradientOf(value, time).value)
  return (
    <table className="devices-components" aria-label="Components">
      <tbody>
        {parts.map((part, index) => {
          const [summary, gradient] = [summaries.get(part), summaries.get(gradients?.[index] ?? NONE)]
          const isBad = [summary, gradient].map((it) => it !== undefined && !isAllFinite(it))
          const name = history.deviceOf(part)
          const details = [name, history.typeOf(part), formatValue(summary), gradient && `∂ ${formatSize(gradient)}`]
          return (
            <tr key={index} title={details.filter(Boolean).join(' · ')}>
              <th scope="row">
                <button
                  aria-pressed={index === (chosen < parts.length ? chosen : 0)}
                  onClick={() => chooseComponent(shown, index)}
                >
                  {name.replace(/^\/job:[^/]*\//, '')}
                </button>
              </th>
              <td className={isBad.includes(true) ? 'is-bad' : undefined}>
                {isBad[1] && !isBad[0] ? `∂ ${formatSize(gradient)}` : formatValue(summary)}
              </td>
            </tr>
          )
        })}
      </tbody>
    </table>
  )
}
