import type { ReactElement } from 'react'
import { NONE } from '../../../shared/recording/format.ts'
import { ExperimentButtons } from '../experiments/Experiments.tsx'
import { formatGradient, formatValue } from '../format.ts'
import type { Shown } from '../state/store.ts'
import { targetName } from './tex.ts'
import { ValueLink } from './ValueLink.tsx'

const MAX_ROWS = 200

/** What a recording came to, for when nothing is selected: the gradients that were asked for, or else the results. */
export function Overview({ shown }: { shown: Shown }): ReactElement {
  const { history, summaries } = shown
  const { pass, graph, recording } = history
  const named = (): number[] =>
    Array.from(graph.values.slice(-MAX_ROWS)).filter((it) => recording.values.name[it] !== NONE)
  const all =
    pass === undefined ? [...new Set([...named(), ...graph.values.slice(-1)])] : [...pass.targets, ...pass.sources]
  return (
    <>
      <section className="inspector-derivation" aria-label="Results">
        <h3>
          {pass === undefined ? 'Results' : 'Gradients'}
          {pass && <span>of {targetName(history)}</span>}
        </h3>
        <table className="inspector-sum inspector-results">
          <tbody>
            {all.slice(0, MAX_ROWS).map((value, row) => {
              const gradient = history.gradientOf(value)
              const text = formatGradient(gradient, summaries.get(gradient.value))
              return (
                <tr key={row}>
                  <th>
                    <ValueLink history={history} value={value} />
                  </th>
                  <td className={/NaN|Inf|unconnected/.test(text) ? 'is-bad' : 'is-gradient'}>{text && `∂ ${text}`}</td>
                  <td className="is-muted">{history.typeOf(value)}</td>
                  <td>{formatValue(summaries.get(value))}</td>
                </tr>
              )
            })}
          </tbody>
        </table>
        {all.length > MAX_ROWS && <p>And {all.length - MAX_ROWS} more.</p>}
        <ExperimentButtons shown={shown} />
      </section>
      <section className="inspector-statistics">
        <h3>Look closer</h3>
        <p>
          Select a node or a row to see its {pass ? 'value, its gradient and the chain rule there' : 'inputs and value'}
          .
        </p>
        {history.momentOps.length > 0 && (
          <p>
            Play replays it all, op by op. <kbd>,</kbd> and <kbd>.</kbd> step.
          </p>
        )}
      </section>
    </>
  )
}
