import { createHash, randomInt } from 'node:crypto'
import { onScopesAbandoned } from './abandon.ts'
import { describeValue, invalid } from './errors.ts'
import { hooks } from './hooks.ts'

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

/** A layer draws its weights at its first call only, so they are kept apart from what every call draws. */
type Purpose = 'ops' | 'weights'

/** The streams that a function used, in order. */
export type Draws = Readonly<Record<Purpose, RandomStream[]>>

const freshStream = (): RandomStream => ({ key, stream: drawn++ })

let source: (purpose: Purpose) => RandomStream = freshStream
onScopesAbandoned(() => (source = freshStream))

function drawingFrom<T>(inner: typeof source, body: () => T): T {
  const outer = source
  source = inner
  try {
    return body()
  } finally {
    source = outer
  }
}

/** A sequence that nothing has used since the last `setSeed`, unless draws are being replayed. */
export function nextStream(): RandomStream {
  return source('ops')
}

/** Runs `body`, whose random numbers become weights. */
export function drawingWeights<T>(body: () => T): T {
  const outer = source
  const weights = (): RandomStream => outer('weights')
  weightSources.add(weights)
  return drawingFrom(weights, body)
}

const weightSources = new WeakSet<typeof source>()

/**
 * While weights are being drawn, gives a wrapper under which every call draws what the first did. That is how the
 * replicas of a layer on a parallel device start out equal.
 */
export function sharingWeightDraws(): (<T>(body: () => T) => T) | undefined {
  const outer = source
  if (!weightSources.has(outer)) return undefined
  const streams: RandomStream[] = []
  return (body) => {
    let used = 0
    return drawingFrom((purpose) => (streams[used++] ??= outer(purpose)), body)
  }
}

/** Runs a trace, in which a stream is only a token. What runs for real meanwhile, such as an initializer, draws as ever. */
export function drawingTokens<T>(body: () => T): T {
  const outer = source
  return drawingFrom((purpose) => (hooks.tracer === undefined ? outer(purpose) : { key: 0, stream: 0 }), body)
}

/** Runs `body`, and notes what it draws. */
export function recordDraws<T>(body: () => T): [result: T, draws: Draws] {
  const outer = source
  const draws: Draws = { ops: [], weights: [] }
  const noting = (purpose: Purpose): RandomStream => {
    const stream = outer(purpose)
    draws[purpose].push(stream)
    return stream
  }
  return [drawingFrom(noting, body), draws]
}

/**
 * Runs `body` with the random numbers of an earlier run, and then goes on as if it had drawn none. It has drawn alike
 * if its ops used as many streams as before, and it made all of the same weights or none.
 */
export function replayDraws<T>(draws: Draws, body: () => T): [result: T, drewAlike: boolean] {
  const state = randomState()
  const used = { ops: 0, weights: 0 }
  try {
    const result = drawingFrom((purpose) => draws[purpose][used[purpose]++] ?? freshStream(), body)
    return [result, used.ops === draws.ops.length && (used.weights === 0 || used.weights === draws.weights.length)]
  } finally {
    restoreRandomState(state)
  }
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
