// Putting the live variables back to before a step, and saying what came of it.
import type { ReactNode } from 'react'
import { create } from 'zustand'
import type { Restoration } from '../../../shared/recording/recovery.ts'
import { CodeText } from '../CodeText.tsx'
import { formatCount } from '../format.ts'
import { ask, reasonOf, type TapeSource } from '../state/source.ts'
import { useTape } from '../state/store.ts'
import './experiments.css'

const MAX_NAMES = 4

/** The last restore, until it is taken back, dismissed, or built on by more training. */
const useRestored = create<{ done?: { source: TapeSource; restoration: Restoration } }>(() => ({}))

useTape.subscribe(({ runs }, before) => {
  if (runs === before.runs) return
  const isTraining =
    runs.at(-1)?.recordings.some(({ step }) => step !== undefined) &&
    !before.runs.some(({ id, isRunning }) => id === runs.at(-1)!.id && !isRunning)
  if (runs.length === 0 || isTraining) useRestored.setState({ done: undefined })
})

function report(error: unknown): void {
  useTape.setState({ error: reasonOf(error) })
}

/** Offers to restore the state before a recording's step, if the kernel can. */
export function RestoreButton({
  recording,
  className,
}: {
  recording: number | undefined
  className: string
}): ReactNode {
  const source = useTape(({ shown }) => shown?.source)
  const step = useTape(
    ({ runs }) => runs.flatMap((run) => run.recordings).find(({ id }) => id === recording)?.restoresTo,
  )
  if (step === undefined || source === undefined || source.isFile) return null
  const restore = async (): Promise<void> => {
    const { restoration } = await ask(source, { type: 'restore', recording: recording! })
    useRestored.setState({ done: { source, restoration } })
    useTape.setState({ error: undefined })
  }
  return (
    <button
      className={className}
      title={`Put the variables, the optimizer's state and the random state back to before step ${step}`}
      onClick={() => void restore().catch(report)}
    >
      Restore to before this step
    </button>
  )
}

function listed(names: readonly string[]): string {
  const shown = names.slice(0, MAX_NAMES).map((name) => `\`${name.replaceAll('`', "'")}\``)
  return `${shown.join(', ')}${names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : ''}`
}

function describe({ step, variables, optimizers, batch, lost, spoilt }: Restoration): string {
  const states = optimizers === 0 ? '' : `, ${formatCount(optimizers, 'optimizer')}`
  return [
    `Restored ${formatCount(variables, 'variable')}${states} and the random state to before step ${step.toLocaleString('en-US')}.`,
    batch.length > 0 && `\`$batch\` in the console holds ${listed(batch)}.`,
    lost.length > 0 && `${listed(lost)} did not fit the memory budget.`,
    spoilt.length > 0 && `${listed(spoilt)} had a NaN or Inf already, so try an earlier step.`,
  ]
    .filter(Boolean)
    .join(' ')
}

export function RestoreNotice(): ReactNode {
  const { done } = useRestored()
  if (done === undefined) return null
  const dismiss = (): void => useRestored.setState({ done: undefined })
  return (
    <p className="tape-notice restore-notice" role="status" aria-label="Restored">
      <span>
        <CodeText text={describe(done.restoration)} />
      </span>
      <button
        className="tape-link"
        onClick={() => void ask(done.source, { type: 'undo-restore' }).catch(report).finally(dismiss)}
      >
        Undo
      </button>
      <button className="tape-link" onClick={dismiss}>
        Dismiss
      </button>
    </p>
  )
}
