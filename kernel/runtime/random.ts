import { createHash, randomInt } from 'node:crypto'
import { describeValue, invalid } from './errors.ts'

/** Names one sequence of random numbers. The kernels are counter-based, so this is all the state there is. */
export interface RandomStream {
  readonly key: number
  readonly stream: number
}

const KEY_BYTES = 6

let key = randomInt(2 ** (8 * KEY_BYTES) - 1)
let drawn = 0

/** Any numbers, negative and fractional ones included, make a key. */
function keyOf(...seeds: number[]): number {
  return createHash('sha256').update(seeds.join()).digest().readUIntLE(0, KEY_BYTES)
}

/** Restarts the random numbers, so that the same seed gives the same run. */
export function setSeed(seed: number): void {
  if (!Number.isFinite(seed)) throw invalid(`tf.setSeed takes a finite number, but got ${describeValue(seed)}.`)
  key = keyOf(seed)
  drawn = 0
}

/** A sequence that nothing has used since the last `setSeed`. */
export function nextStream(): RandomStream {
  return { key, stream: drawn++ }
}

/** The sequence for an op that was given its own seeds. */
export function seededStream(seed: number, seed2: number): RandomStream {
  return { key: keyOf(seed, seed2), stream: 0 }
}

/** The stream that the next random op would get. */
export function randomState(): RandomStream {
  return { key, stream: drawn }
}

/** Goes on from a state that `randomState` gave, in this run or an earlier one. */
export function restoreRandomState(state: RandomStream): void {
  ;({ key, stream: drawn } = state)
}

/** Runs `body` with the random numbers that followed `state`, and then goes on as if it had drawn none. */
export function withRandomState<T>(state: RandomStream, body: () => T): T {
  const current = randomState()
  ;({ key, stream: drawn } = state)
  try {
    return body()
  } finally {
    ;({ key, stream: drawn } = current)
  }
}
