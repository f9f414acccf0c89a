import { useEffect, useEffectEvent, useState } from 'react'
import { create, type StoreApi, type UseBoundStore } from 'zustand'
import type { Change, ExperimentRequest, ReplayDType } from '../../../shared/recording/experiments.ts'
import type { ResponseTo } from '../../../shared/recording/messages.ts'
import { ask, reasonOf } from '../state/source.ts'
import { type Shown, useTape } from '../state/store.ts'

export type Experiment = 'check' | 'what-if' | 'precision'

interface ExperimentsState {
  readonly open: Experiment | undefined
  readonly dtype: ReplayDType
  /** Changes name values by their rows, and so last as long as the recording and the pass stay on display. */
  readonly changes: readonly Change[]
}

/** A replay holds up the kernel, so none starts while the selection is on the move. */
const SETTLING_MS = 120

export const useExperiments: UseBoundStore<StoreApi<ExperimentsState>> = create<ExperimentsState>(() => ({
  open: undefined,
  dtype: 'float16',
  changes: [],
}))

useTape.subscribe(({ shown, hold }, before) => {
  if (shown?.info.id === before.shown?.info.id && shown?.history.passIndex === before.shown?.history.passIndex) return
  // Steps that stream in would each be replayed.
  useExperiments.setState({ changes: [], ...((hold === undefined || shown === undefined) && { open: undefined }) })
})

export function openExperiment(open: Experiment | undefined): void {
  useExperiments.setState({ open })
  if (open !== undefined) useTape.setState(({ hold }) => ({ hold: hold ?? 'looking' }))
}

/** The recording and the pass that a request is about. */
export function subjectOf({ info, history }: Shown): { recording: number; pass?: number } {
  return history.pass === undefined ? { recording: info.id } : { recording: info.id, pass: history.passIndex }
}

/** The result of an experiment, or why there is none. Undefined while it runs. */
export function useExperiment<Request extends ExperimentRequest>(
  { source }: Shown,
  request: Request,
): ResponseTo<Request> | string | undefined {
  // JSON would not tell NaN from Inf.
  const key = JSON.stringify(request, (_, part: unknown) => (typeof part === 'number' ? String(part) : part))
  const [loaded, setLoaded] = useState<{ key: string; result: ResponseTo<Request> | string }>()
  const isPlaying = useTape((state) => state.isPlaying)
  const run = useEffectEvent(() => ask(source, request).catch(reasonOf))
  useEffect(() => {
    if (isPlaying) return
    let isWanted = true
    const timer = setTimeout(() => void run().then((result) => isWanted && setLoaded({ key, result })), SETTLING_MS)
    return () => {
      isWanted = false
      clearTimeout(timer)
    }
  }, [key, isPlaying])
  return loaded?.key === key ? loaded.result : undefined
}
