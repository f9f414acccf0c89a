import type { ReactElement } from 'react'
import type { RunInfo } from '../../shared/recording/messages.ts'
import { RestoreNotice } from './experiments/Restore.tsx'
import { formatCount } from './format.ts'
import { type Shown, useTape } from './state/store.ts'

function describeLosses({ info }: Shown, run: RunInfo): string[] {
  const budget = `the ${Math.round(run.budgetBytes / 2 ** 20)} MB budget`
  const { recordings, dropped } = run
  const notes = []
  if (dropped > 0) {
    const isTraining = recordings.some(({ hasBackward }) => hasBackward)
    const total = formatCount(recordings.length + dropped, isTraining ? 'recording' : 'part')
    const sample = recordings.length > 2 ? 'the first, the latest and a sample between' : 'no more fit'
    const which = isTraining ? sample : 'a long stretch with no tape is cut up'
    notes.push(`Kept ${recordings.length} of ${total}: ${which}. ${dropped.toLocaleString('en-US')} dropped.`)
  }
  if (info.isTruncated)
    notes.push(`Recording stopped after ${formatCount(info.ops, 'op')}, at ${budget}. The program ran on.`)
  else if (info.isShed) notes.push(`To fit ${budget}, the largest tensors keep only their statistics.`)
  if (info.isTruncated || info.isShed) notes.push('TAPESCOPE_RECORDER_MB raises the budget.')
  return notes
}

/** Says what the recorder had to leave out, and why something could not be shown. */
export function Notices(): ReactElement {
  const { shown, runs, error } = useTape()
  const run = runs.find(({ id }) => id === shown?.run)
  const losses = shown && run ? describeLosses(shown, run) : []
  return (
    <>
      {error !== undefined && (
        <p className="tape-notice is-error" role="alert">
          {error}
          <button className="tape-link" onClick={() => useTape.setState({ error: undefined })}>
            Dismiss
          </button>
        </p>
      )}
      <RestoreNotice />
      {losses.length > 0 && (
        <p className="tape-notice" role="note">
          {losses.join(' ')}
        </p>
      )}
    </>
  )
}
