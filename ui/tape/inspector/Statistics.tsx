import type { ReactElement } from 'react'
import { NONE } from '../../../shared/recording/format.ts'
import { deviationOf, finiteCount, meanOf, rmsOf, type Summary } from '../../../shared/recording/summary.ts'
import { sizeOf } from '../../../shared/shape.ts'
import { Components } from '../devices/Components.tsx'
import { formatGradient, formatNumber, formatSize, formatValue } from '../format.ts'
import type { Shown } from '../state/store.ts'
import { useWindow } from './use-elements.ts'

function ofFinite(measure: (summary: Summary) => number): (summary: Summary) => string {
  return (summary) => (finiteCount(summary) === 0 ? '–' : formatNumber(measure(summary)))
}

function share({ zeros, size }: Summary): string {
  const percent = formatNumber(size === 0 ? 0 : (100 * zeros) / size, 3)
  return percent === '100' && zeros < size ? '>99.9%' : `${percent}%`
}

const ROWS: Record<string, (summary: Summary) => string> = {
  min: ofFinite(({ min }) => min),
  max: ofFinite(({ max }) => max),
  mean: ofFinite(meanOf),
  std: ofFinite(deviationOf),
  rms: ofFinite(rmsOf),
  zeros: share,
}

interface Props {
  readonly shown: Shown
  readonly value: number
  readonly time: number
}

function OneNumber({ shown, value, time }: Props): ReactElement {
  const { history, summaries } = shown
  const gradient = history.gradientOf(value, time)
  const tangent = history.tangentOf(value)
  const [name, type] = [history.nameOf(value), history.typeOf(value)]
  // A summary is in float64, which would round a large int64.
  const start = history.shapeOf(value).map(() => 0)
  const exact = useWindow(shown, type.startsWith('i64') ? value : NONE, start, 1, 1)
  const digits = /^(f64|i32)/.test(type) ? 10 : 5
  const rows = [
    {
      label: name,
      text: typeof exact === 'object' ? formatNumber(exact.elements[0]) : formatValue(summaries.get(value), digits),
    },
    { label: `∂${name}`, text: formatGradient(gradient, summaries.get(gradient.value), digits), tone: 'is-gradient' },
    { label: `d${name}`, text: formatSize(summaries.get(tangent), digits), tone: 'is-tangent' },
  ]
  return (
    <table className="inspector-sum">
      <tbody>
        {rows
          .filter(({ text }) => text !== '')
          .map(({ label, text, tone }) => (
            <tr key={label}>
              <th scope="row">{label}</th>
              <td className="is-muted">{type}</td>
              <td className={/NaN|Inf/.test(text) ? 'is-bad' : tone}>{text}</td>
            </tr>
          ))}
      </tbody>
    </table>
  )
}

function Measures({ shown: { history, summaries }, value, time }: Props): ReactElement {
  const gradient = history.gradientOf(value, time)
  const columns = [
    { label: 'value', of: value, tone: undefined },
    { label: gradient.status === 'partial' ? '∂ so far' : 'gradient', of: gradient.value, tone: 'is-gradient' },
    { label: 'tangent', of: history.tangentOf(value), tone: 'is-tangent' },
  ]
    .filter(({ of }) => of !== NONE)
    .map((column) => ({ ...column, summary: summaries.get(column.of) }))
  const faults = (['nans', 'infinities'] as const).filter((kind) => columns.some(({ summary }) => summary?.[kind]))
  return (
    <table className="inspector-measures">
      <thead>
        <tr>
          <td />
          {columns.map(({ label }) => (
            <th key={label} scope="col">
              {label}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {faults.map((kind) => (
          <tr key={kind}>
            <th scope="row">{kind === 'nans' ? 'NaN' : 'Inf'}</th>
            {columns.map(({ label, summary, tone }) => (
              <td key={label} className={summary?.[kind] ? 'is-bad' : tone}>
                {summary?.[kind]}
              </td>
            ))}
          </tr>
        ))}
        {Object.entries(ROWS).map(([name, describe]) => (
          <tr key={name}>
            <th scope="row">{name}</th>
            {columns.map(({ label, summary, tone }) => (
              <td key={label} className={tone}>
                {summary && describe(summary)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  )
}

export function Statistics(props: Props): ReactElement {
  const { history } = props.shown
  const isOneNumber = sizeOf(history.shapeOf(props.value)) === 1
  const hasGradient = history.gradientOf(props.value).status !== 'none'
  return (
    <section className="inspector-statistics" aria-label="Value and gradient">
      <h3>
        {!isOneNumber ? 'Statistics' : hasGradient ? 'Value and gradient' : 'Value'}
        {!isOneNumber && <span>{history.typeOf(props.value)}</span>}
      </h3>
      <Components {...props} />
      {isOneNumber ? <OneNumber {...props} /> : <Measures {...props} />}
    </section>
  )
}
