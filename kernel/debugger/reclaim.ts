import { setFlagsFromString } from 'node:v8'
import { collectGarbage } from '../runtime/garbage.ts'

/** Enough to make a collection worth its fixed cost, and little enough that the memory is still in the cache. */
const BYTES_BETWEEN = 8 * 2 ** 20
/** A step outlives the next one, and what survives two collections is kept until a full one. */
const STEPS_BETWEEN = 3

let isPrepared = false

function prepare(): void {
  // The first steps are all kept, from which V8 would conclude that every op's objects live long, and make them in the
  // old generation. Each step's tensors would then stay until a full collection.
  setFlagsFromString('--no-allocation-site-pretenuring')
  // Kept steps' tensors count towards the next full collection. This is the most room that V8 ever gives by itself.
  setFlagsFromString('--heap-growing-percent=300')
  isPrepared = true
}

/**
 * Frees dropped steps soon after they are dropped. Left alone, V8 waits longer the more memory the kept steps hold, and
 * a loop that cycles through more memory than the cache has runs a quarter slower.
 */
export class Reclaimer {
  private bytes: number = 0
  private steps: number = 0

  /** A step, or a part of a long stretch with no tape, has ended that made tensors of this size. */
  stepEnded(bytes: number): void {
    if (!isPrepared) prepare()
    this.bytes += bytes
    if (++this.steps < STEPS_BETWEEN || this.bytes < BYTES_BETWEEN) return
    this.bytes = this.steps = 0
    collectGarbage('minor')
  }
}
