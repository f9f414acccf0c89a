import type { ReactElement } from 'react'
import type { Recording } from '../../../shared/recording/format.ts'
import { explainPlacement, Outcome } from '../../../shared/recording/placement.ts'

const MISHAPS: readonly [outcome: number, sentence: string][] = [
  [Outcome.failed, 'It failed on its executor, so its result is poisoned.'],
  [Outcome.discarded, 'It never ran: an op ahead of it in the queue failed or was interrupted.'],
  [Outcome.queued, 'It was still queued when this recording was opened.'],
]

/** Why an op ran where it did, and what befell it there. */
export function WhyHere({ recording, op }: { recording: Recording; op: number }): ReactElement {
  const { executions } = recording
  const outcomes = executions?.outcome.filter((_, row) => executions.op[row] === op)
  const [outcome, mishap] = MISHAPS.find(([it]) => outcomes?.includes(it)) ?? []
  const reason = explainPlacement(recording, op)
  return (
    <>
      {mishap && <p className={outcome === Outcome.queued ? undefined : 'is-bad'}>{mishap}</p>}
      {reason && <p>{reason}</p>}
    </>
  )
}
