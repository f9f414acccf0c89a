import { create, type StoreApi, type UseBoundStore } from 'zustand'
import type { TrainingHistory } from '../../../shared/recording/training.ts'
import { useTape } from '../state/store.ts'
import type { Comparison } from './differences.ts'

/** A copy of a run's history. It lives in the page, so it outlasts the run and the kernel. */
export interface Pinned {
  readonly label: string
  readonly history: TrainingHistory
  /** Its kernel still runs. The next one numbers its runs from the start again. */
  readonly isLive: boolean
}

export interface FlowState {
  readonly pinned: Pinned | undefined
  /** The steps that the user zoomed in on, and in which run. */
  readonly zoom: { readonly run: number; readonly from: number; readonly to: number } | undefined
  /** The step, and the position among the sources, that the pointer or the keyboard is on. */
  readonly step: number | undefined
  readonly source: number | undefined
  /** The two recordings chosen for comparing, and the outcome of the last comparison. */
  readonly compared: readonly [number, number] | undefined
  readonly comparison: Comparison | undefined
}

const UNTOUCHED: Omit<FlowState, 'pinned'> = {
  zoom: undefined,
  step: undefined,
  source: undefined,
  compared: undefined,
  comparison: undefined,
}

export const useFlow: UseBoundStore<StoreApi<FlowState>> = create<FlowState>(() => ({
  ...UNTOUCHED,
  pinned: undefined,
}))

function newestOf(runs: readonly { id: number }[]): number {
  return Math.max(0, ...runs.map(({ id }) => id))
}

useTape.subscribe(({ runs }, before) => {
  if (runs === before.runs) return
  if (runs.length === 0)
    useFlow.setState(({ pinned }) => ({ ...UNTOUCHED, pinned: pinned && { ...pinned, isLive: false } }))
  else if (newestOf(runs) > newestOf(before.runs)) useFlow.setState({ compared: undefined, comparison: undefined })
})
