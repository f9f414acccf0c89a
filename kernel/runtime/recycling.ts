/**
 * Left alone, V8 frees dead tensors only after 32 MB of new ones or more, and often by a full collection. Every result
 * is then written to memory that has left the caches, which takes longer than most ops' arithmetic. Collecting the
 * young generation sooner hands the same few megabytes out again.
 */
import { performance } from 'node:perf_hooks'
import { getHeapStatistics } from 'node:v8'
import { onScopesAbandoned } from './abandon.ts'
import { collectGarbage } from './garbage.ts'
import { hooks } from './hooks.ts'
import { observers } from './observers.ts'

const LEAST_INTERVAL_BYTES = 4 * 2 ** 20
/**
 * Where collections are slow, because much survives them, they are spaced out so as to cost less than they save. It must
 * be well below what one frees in a millisecond, or each longer interval would lead to a longer one.
 */
const BYTES_PER_MS_SPENT = 8 * 2 ** 20
const MOST_INTERVAL_BYTES = 2 ** 30
const CHECK_EVERY_BYTES = 32 * 2 ** 20
const TOLERATED_BYTES = 192 * 2 ** 20

// A short program never pays for finding the collector.
let bytesUntilDue = 8 * LEAST_INTERVAL_BYTES
let lastMs = 0
let bytesUntilCheck = 0
/** The least that was held outside the heap since the last full collection that we asked for. */
let leastHeld = Infinity
let openPasses = 0
onScopesAbandoned(() => (openPasses = 0))

/** What a tape holds would survive collections in the middle of a step, and then be left for a full one to free. */
export function withoutRecycling<T>(body: () => T): T {
  openPasses++
  try {
    return body()
  } finally {
    openPasses--
  }
}

/** V8 marks old objects on other threads. On a busy machine a loop outruns them, and dead tensors pile up. */
function collectIfFarBehind(): void {
  bytesUntilCheck = CHECK_EVERY_BYTES
  const { external_memory: held, used_heap_size: heap } = getHeapStatistics()
  leastHeld = Math.min(leastHeld, held)
  if (held < 2 * leastHeld + heap + TOLERATED_BYTES) return
  collectGarbage('major')
  leastHeld = held
}

/** Call it before allocating. A recorder keeps what it sees for a while, and so collects on a schedule of its own. */
export function recycleIfDue(bytes: number): void {
  if (hooks.recorder !== undefined) return
  if (bytesUntilCheck <= 0) collectIfFarBehind()
  if (bytesUntilDue <= 0 && openPasses === 0 && observers.active.length === 0) {
    const start = performance.now()
    collectGarbage('minor')
    const ms = performance.now() - start
    // One slow collection may only have been descheduled.
    const interval = Math.min(ms, lastMs) * BYTES_PER_MS_SPENT
    bytesUntilDue = Math.min(MOST_INTERVAL_BYTES, Math.max(LEAST_INTERVAL_BYTES, interval))
    lastMs = ms
  }
  bytesUntilDue -= bytes
  bytesUntilCheck -= bytes
}
