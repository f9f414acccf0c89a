import { create, type StoreApi, type UseBoundStore } from 'zustand'
import { NONE } from '../../../shared/recording/format.ts'
import { History } from '../../../shared/recording/history.ts'
import type { RecordingInfo, RunInfo } from '../../../shared/recording/messages.ts'
import type { TapeSource } from './source.ts'
import type { SummaryCache } from './summaries.ts'

/** The recording on display. */
export interface Shown {
  readonly source: TapeSource
  readonly run: number
  readonly info: RecordingInfo
  readonly history: History
  readonly summaries: SummaryCache
}

export type Tab = 'Graph' | 'Ops' | 'Tensor' | 'Gradient flow' | 'Devices' | 'Findings' | 'Variables'

export interface TapeState {
  /** The most recently changed comes last. */
  readonly runs: readonly RunInfo[]
  /** A new object whenever summaries arrive, so that whatever shows them is drawn again. */
  readonly shown: Shown | undefined
  /** Why the panel is not following the latest recording. A new run ends `'looking'`, but not `'picked'`. */
  readonly hold: 'picked' | 'looking' | undefined
  /** The selected value, or NONE. Code, graph, table, timeline and inspector share it. */
  readonly selected: number
  /** The last moment that has happened in the replay. Infinity when there is no replay. */
  readonly time: number
  readonly isPlaying: boolean
  readonly tab: Tab
  /** Which component of each parallel tensor is on display. */
  readonly component: number
  readonly error: string | undefined
}

export const EMPTY: Omit<TapeState, 'tab'> = {
  runs: [],
  shown: undefined,
  hold: undefined,
  selected: NONE,
  time: Infinity,
  isPlaying: false,
  component: 0,
  error: undefined,
}

export const useTape: UseBoundStore<StoreApi<TapeState>> = create<TapeState>(() => ({ ...EMPTY, tab: 'Graph' }))

/** While steps stream in, what the user has started to look at must stay. */
function held(): Pick<TapeState, 'hold'> {
  return { hold: useTape.getState().hold ?? 'looking' }
}

/** Selects a value, and leaves any replay, so that all of its gradient shows. */
export function select(value: number): void {
  useTape.setState({ selected: value, time: Infinity, isPlaying: false, ...(value === NONE ? {} : held()) })
}

/** The moment that the timeline points at: the replay's, or else the one at which the selected value was made. */
export function currentMoment({ shown, selected, time }: TapeState): number {
  if (time !== Infinity) return time
  if (shown === undefined || selected === NONE) return NONE
  const { history } = shown
  const op = history.recording.values.producer[selected]
  const step = op === NONE ? NONE : history.recording.ops.step[op]
  return history.momentOfOp(op) === NONE ? history.momentOfStep(step) : history.momentOfOp(op)
}

/** Replays up to a moment, and selects its op. */
export function goToMoment(moment: number, isPlaying: boolean = false): void {
  const history = useTape.getState().shown?.history
  if (history === undefined || history.momentOps.length === 0) return
  const last = history.momentOps.length - 1
  const time = Math.max(0, Math.min(last, moment))
  const outputs = history.outputsOf(history.momentOps[time])
  const selected = outputs.find((value) => history.gradientOf(value).status === 'complete') ?? outputs[0]
  useTape.setState({ time, selected, isPlaying: isPlaying && time < last, ...held() })
}

export function stepBy(moments: number): void {
  const state = useTape.getState()
  const moment = currentMoment(state)
  goToMoment(moment === NONE && moments < 0 ? Infinity : moment + moments, false)
}

export function togglePlay(): void {
  const { isPlaying, time, shown } = useTape.getState()
  if (isPlaying) useTape.setState({ isPlaying: false })
  else goToMoment(time + 1 < (shown?.history.momentOps.length ?? 0) ? time + 1 : 0, true)
}

export function choosePass(pass: number): void {
  const { shown } = useTape.getState()
  if (shown === undefined) return
  const history = new History(shown.history.recording, pass, shown.history.graph)
  useTape.setState({ shown: { ...shown, history }, time: Infinity, isPlaying: false, ...held() })
}
