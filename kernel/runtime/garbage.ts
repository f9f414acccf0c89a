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

/** Collects now: the young generation, which is quick, or the whole heap. */
export function collectGarbage(kind: 'minor' | 'major'): void {
  collect ??= findCollector()
  if (kind === 'minor') collect({ type: 'minor' })
  else collect()
}
