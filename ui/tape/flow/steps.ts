import { NONE } from '../../../shared/recording/format.ts'
import { History } from '../../../shared/recording/history.ts'
import type { RecordingInfo, RunInfo } from '../../../shared/recording/messages.ts'
import { rowAtOrAfter, type SourceHistory, type TrainingHistory } from '../../../shared/recording/training.ts'
import { current } from '../state/connection.ts'
import { ask, reasonOf, type TapeSource } from '../state/source.ts'
import { useTape } from '../state/store.ts'
import { useFlow } from './store.ts'

/** The history on display, with what is needed to draw it and to open its tapes. */
export interface Training {
  readonly source: TapeSource
  readonly run: RunInfo
  readonly history: TrainingHistory
  /** The pinned run over the same steps, unless it is this one. */
  readonly pinned: TrainingHistory | undefined
  /** The ends of the step axis. */
  readonly domain: readonly [number, number]
}

export interface KeptStep {
  readonly step: number
  readonly tape: RecordingInfo
}

export function formatStep(step: number): string {
  return `step ${step.toLocaleString('en-US')}`
}

/** The row that stands for a step, or the last row. */
export function rowOf({ step: steps }: TrainingHistory, step: number | undefined): number {
  return Math.min(steps.length - 1, rowAtOrAfter(steps, Math.round(step ?? Infinity)))
}

/** Variables are new each time that their cell runs, so those of two runs are matched by name, or else by place. */
export function counterpartIn(other: TrainingHistory, own: TrainingHistory, index: number): SourceHistory | undefined {
  const { name, shape } = own.sources[index]
  const named = other.sources.filter((source) => source.name === name)
  if (named.length === 1) return named[0]
  const placed = other.sources.at(index)
  return other.sources.length === own.sources.length && placed?.shape.length === shape.length ? placed : undefined
}

/** The steps that have a tape. Of several tapes that fed a step, it is the one that went wrong, or else the last. */
export function keptSteps({ recordings }: RunInfo, firstWrongStep: number | undefined): KeptStep[] {
  const kept: KeptStep[] = []
  let start = 0
  recordings.forEach((info, index) => {
    if (info.step === undefined) return
    const feeding = recordings.slice(start, index + 1)
    const wrong = info.step === firstWrongStep ? feeding.find(({ isWrong }) => isWrong) : undefined
    kept.push({ step: info.step, tape: wrong ?? feeding.findLast(({ hasBackward }) => hasBackward) ?? info })
    start = index + 1
  })
  return kept
}

export function nearestKept({ run, history }: Training, step: number): KeptStep | undefined {
  const byDistance = (a: KeptStep, b: KeptStep): number => Math.abs(a.step - step) - Math.abs(b.step - step)
  return keptSteps(run, history.firstWrongStep).sort(byDistance)[0]
}

export function showInGraph(recording: number, value: number = NONE): void {
  current.connection?.pick(recording, value)
  useFlow.setState({ step: undefined, source: undefined })
  useTape.setState({ tab: 'Graph' })
}

/** Opens the tape of a step or of the nearest that is kept, with one of the sources selected. */
export async function openStep(training: Training, step: number, source?: number): Promise<void> {
  const tape = nearestKept(training, step)?.tape
  if (tape === undefined)
    return useTape.setState({ error: 'No tape of this run is kept. Run its cell again to see one.' })
  if (source === undefined) return showInGraph(tape.id)
  try {
    const { recording } = await ask(training.source, { type: 'open', recording: tape.id })
    const history = new History(recording)
    const { variable } = training.history.sources[source]
    const isIt = (value: number): boolean => recording.values.variable[history.argumentOf(value)] === variable
    showInGraph(tape.id, history.graph.values.find(isIt))
  } catch (error) {
    useTape.setState({ error: reasonOf(error) })
  }
}
