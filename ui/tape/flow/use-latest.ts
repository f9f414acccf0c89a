import { useEffect, useRef, useState } from 'react'
import { reasonOf } from '../state/source.ts'

/** After a load, wait this many times as long as it took before the next: the kernel has other work. */
const REST_FACTOR = 4
const MAX_REST_MS = 2000

export interface Answer<Value> {
  readonly value?: Value
  readonly error?: string
}

/**
 * Calls `load` whenever `key` changes, one call at a time, and gives the latest result. Keys that come and go during a
 * load are skipped, so a slow page falls behind a fast run without queueing work for the kernel.
 */
export function useLatest<Value>(key: string, load: () => Promise<Value>): Answer<Value> {
  const [answer, setAnswer] = useState<Answer<Value>>({})
  const queue = useRef<{ next?: () => Promise<Value>; isBusy: boolean }>({ isBusy: false })
  const latest = useRef(load)
  useEffect(() => {
    latest.current = load
  })
  useEffect(() => {
    const state = queue.current
    const drain = async (): Promise<void> => {
      state.isBusy = true
      while (state.next !== undefined) {
        const [next, started] = [state.next, performance.now()]
        state.next = undefined
        try {
          setAnswer({ value: await next() })
        } catch (error) {
          if (state.next === undefined) setAnswer({ error: reasonOf(error) })
        }
        const rest = Math.min(MAX_REST_MS, REST_FACTOR * (performance.now() - started))
        await new Promise((resolve) => setTimeout(resolve, rest))
      }
      state.isBusy = false
    }
    state.next = () => latest.current()
    if (!state.isBusy) void drain()
    return () => {
      state.next = undefined
    }
  }, [key])
  return answer
}
