import type { ReactElement } from 'react'
import { type Finding, type FindingKind, titleOf } from '../../../shared/findings/finding.ts'
import { CodeText } from '../CodeText.tsx'
import { RestoreButton } from '../experiments/Restore.tsx'
import { useTape } from '../state/store.ts'
import { isKept, showFinding } from './store.ts'
import './findings.css'

/** The kinds after which the variables are not worth training on. */
const RUINOUS: readonly FindingKind[] = ['non-finite-forward', 'non-finite-backward', 'exploding']

interface Props {
  readonly finding: Finding
  /** The cell or file under which it shows, and which therefore needs no naming. */
  readonly within?: string
}

export function FindingCard({ finding, within }: Props): ReactElement {
  const { source, line, step, message, hint } = finding
  const label = useTape(
    ({ runs }) => runs.findLast((run) => run.source === source)?.label ?? source.split(/[/\\]/).at(-1),
  )
  const canShow = useTape(({ runs }) => isKept(finding, runs))
  const place = [
    source !== within && label,
    line > 0 && `line ${line}`,
    step !== undefined && `step ${step.toLocaleString('en-US')}`,
  ]
  return (
    <li className="finding">
      <p className="finding-title">
        <b>{titleOf(finding)}</b>
        <span>{place.filter(Boolean).join(' · ')}</span>
      </p>
      <p>
        <CodeText text={message} />
      </p>
      <p>
        <b>Fix:</b> <CodeText text={hint} />
      </p>
      <p className="finding-actions">
        {canShow && (
          <button className="tape-link" onClick={() => void showFinding(finding)}>
            Show in graph
          </button>
        )}
        {RUINOUS.includes(finding.kind) && <RestoreButton recording={finding.at?.recording} className="tape-link" />}
        {!canShow && finding.at !== undefined && <span>Its recording is not kept.</span>}
      </p>
    </li>
  )
}
