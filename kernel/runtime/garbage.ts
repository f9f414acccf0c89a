import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'

type Collect = (options?: { type: 'minor' }) => void

let collect: Collect | undefined

/** V8 hands out its collector only to contexts that are made while a flag is on. */
function findCollector(): Collect {
  if (globalThis.gc !== undefined) return globalThis.gc as Collect
  setFlagsFromString('--expose-gc')
  const exposed = runInNewContext('globalThis.gc') as Collect | undefined
  setFlagsFromString('--no-expose-gc')
  return exposed ?? (() => {})
}

/**
 * V8 frees dead buffers on another thread, and counts them as held until that has been heard from. Two steps' tensors
 * then seem alive at once, which sets off a full collection every few steps. And few objects survive between ops, so
 * waking helpers for them takes longer than copying them does.
 */
function collectOnThisThread(): void {
  setFlagsFromString('--no-concurrent-array-buffer-sweeping --no-parallel-scavenge')
}

/** Collects now: the young generation, which is quick, or the whole heap. */
export function collectGarbage(kind: 'minor' | 'major'): void {
  if (collect === undefined) {
    collect = findCollector()
    collectOnThisThread()
  }
  if (kind === 'minor') collect({ type: 'minor' })
  else collect()
}
