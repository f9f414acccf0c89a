// What the experiments' views have in common.
import { ChevronDown, ChevronUp } from 'lucide-react'
import { type ReactElement, type ReactNode, useState } from 'react'
import type { Difference } from '../../../shared/recording/experiments.ts'
import { NONE } from '../../../shared/recording/format.ts'
import type { History } from '../../../shared/recording/history.ts'
import { isAllFinite, type Summary } from '../../../shared/recording/summary.ts'
import { formatNumber, formatSize } from '../format.ts'
import { shortNameOf, ValueLink } from '../inspector/ValueLink.tsx'
import { formatRelative, subscriptOf } from './text.ts'

/** An experiment's result once there is one, and until then that it runs or why it cannot. */
export function Awaited<Result extends object>({
  result,
  children,
}: {
  result: Result | string | undefined
  children: (result: Result) => ReactNode
}): ReactNode {
  if (result === undefined) return <p className="experiment-busy">Replaying…</p>
  return typeof result === 'string' ? <Conclusion tone="bad">{result}</Conclusion> : children(result)
}

export function Conclusion({
  tone,
  children,
}: {
  tone: 'good' | 'doubtful' | 'bad'
  children: ReactNode
}): ReactElement {
  return (
    <p className="experiment-conclusion" data-tone={tone} role="status">
      {children}
    </p>
  )
}

/** As in `Tanh on line 5`, with a link to the value that it made. */
export function OpLink({ history, value }: { history: History; value: number }): ReactElement {
  const line = history.siteOf(value)?.line
  const isLeaf = history.recording.values.producer[history.argumentOf(value)] === NONE
  const name = (isLeaf && history.givenName(value)) || history.makerOf(value)
  return <ValueLink history={history} value={value} label={line === undefined ? name : `${name} on line ${line}`} />
}

function Side({ summary, isGradient }: { summary: Summary | undefined; isGradient: boolean }): ReactElement {
  const isBad = summary === undefined || !isAllFinite(summary)
  return (
    <td className={isBad ? 'is-bad' : isGradient ? 'is-gradient' : undefined}>
      {summary === undefined ? 'null' : formatSize(summary, 5)}
    </td>
  )
}

/** A value or gradient on two sides. A tensor opens to the elements that differ most. */
export function DifferenceRows({
  history,
  value,
  isGradient,
  difference: { before, after, change, elements },
  remark,
}: {
  history: History
  value: number
  isGradient: boolean
  difference: Difference
  remark?: string
}): ReactElement {
  const [isOpen, setOpen] = useState(false)
  const name = `${isGradient ? '∂' : ''}${shortNameOf(history, value)}`
  const canOpen = elements.length > 0 && before!.size > 1
  const isComparable = [before, after].every((summary) => summary !== undefined && isAllFinite(summary))
  return (
    <>
      <tr>
        <th>
          <ValueLink history={history} value={history.originalOf(value)} label={name} />
        </th>
        <Side summary={before} isGradient={isGradient} />
        <Side summary={after} isGradient={isGradient} />
        <td>{remark ?? (isComparable || change === 0 ? formatRelative(change) : '')}</td>
        <td>
          {canOpen && (
            <button
              className="tape-link"
              aria-expanded={isOpen}
              aria-label={`Elements of ${name}`}
              title="The elements that differ most"
              onClick={() => setOpen(!isOpen)}
            >
              {isOpen ? <ChevronUp size={14} /> : <ChevronDown size={14} />}
            </button>
          )}
        </td>
      </tr>
      {canOpen &&
        isOpen &&
        elements.map(({ element, ...sides }) => (
          <tr key={element} className="experiment-element">
            <th>{subscriptOf(history, value, element)}</th>
            <td>{formatNumber(sides.before, 5)}</td>
            <td>{formatNumber(sides.after, 5)}</td>
            <td colSpan={2} />
          </tr>
        ))}
    </>
  )
}

export function Table({ columns, children }: { columns: readonly string[]; children: ReactNode }): ReactElement {
  return (
    <table className="experiment-table">
      <thead>
        <tr>
          <td />
          {columns.map((column) => (
            <th key={column}>{column}</th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  )
}

export function Caveats({ caveats }: { caveats: readonly string[] }): ReactNode {
  return caveats.map((caveat) => <p key={caveat}>{caveat}</p>)
}
