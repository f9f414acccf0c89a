// The places where findings are listed: under a cell, in their tab, and in the inspector.
import type { ReactElement, ReactNode } from 'react'
import { titleOf } from '../../../shared/findings/finding.ts'
import type { History } from '../../../shared/recording/history.ts'
import { CodeText } from '../CodeText.tsx'
import { formatCount } from '../format.ts'
import { useTape } from '../state/store.ts'
import { FindingCard } from './FindingCard.tsx'
import { concerns, useFindingsIn, useFindingsOf, useStandingRuns } from './store.ts'

const MAX_UNDER_CELL = 3

/** The findings of a cell's or file's latest run. */
export function SourceFindings({ source }: { source: string }): ReactNode {
  const findings = useFindingsOf(source)
  const rest = findings.length - MAX_UNDER_CELL
  if (findings.length === 0) return null
  return (
    <ul className="findings is-under-cell" aria-label="Findings">
      {findings.slice(0, MAX_UNDER_CELL).map((finding, at) => (
        <FindingCard key={at} finding={finding} within={source} />
      ))}
      {rest > 0 && (
        <li>
          <button className="tape-link" onClick={() => useTape.setState({ tab: 'Findings' })}>
            {formatCount(rest, 'more finding')} in the Findings tab
          </button>
        </li>
      )}
    </ul>
  )
}

/** What follows the tab's name. */
export function FindingsCount(): ReactNode {
  const count = useStandingRuns().reduce((sum, { findings }) => sum + findings.length, 0)
  return count > 0 && <span className="findings-count"> {count}</span>
}

export function FindingsView(): ReactElement {
  const runs = useStandingRuns()
  if (runs.length === 0) {
    return (
      <div className="tape-empty">
        <h2>No findings</h2>
        <p>When a gradient is missing, NaN, zero, vanishing or exploding, the cause and its line are listed here.</p>
      </div>
    )
  }
  return (
    <div className="findings-view">
      {runs.map(({ id, label, source, findings }) => (
        <section key={id} aria-label={`Findings of ${label}`}>
          <h3>{label}</h3>
          <ul className="findings">
            {findings.map((finding, at) => (
              <FindingCard key={at} finding={finding} within={source} />
            ))}
          </ul>
        </section>
      ))}
      <p>
        To silence one, put <CodeText text={`\`// tapescope-ignore ${runs[0].findings[0].kind}\``} /> on the line above
        the one at fault.
      </p>
    </div>
  )
}

/** In the inspector, the findings that concern the selected value. The numbers below it matter more than the fix. */
export function ValueFindings({ history, value }: { history: History; value: number }): ReactNode {
  return useFindingsIn(history)
    .filter((finding) => concerns(finding, history, value))
    .map((finding, at) => (
      <details key={at} className="finding" aria-label="Finding">
        <summary>{titleOf(finding)}</summary>
        <p>
          <CodeText text={finding.message} />
        </p>
        <p>
          <b>Fix:</b> <CodeText text={finding.hint} />
        </p>
      </details>
    ))
}
