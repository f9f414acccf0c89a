/** `count` copies of a body of `period` keys, one after another from `start`. */
export interface Repeat {
  readonly start: number
  readonly period: number
  readonly count: number
}

/** A body may hold its first key up to this many times. */
const MAX_CANDIDATES = 8
const MAX_PERIOD = 5000
/** Fewer turns than this are a loop only if the body is long: `Mul, Add, Mul, Add` is as likely a formula. */
export const MIN_TURNS = 4
const MIN_LONG_PERIOD = 5

/** Finds repeats from left to right, taking at each place the one that covers most. `isBriefWanted` admits those of few turns. */
export function findRepeats(keys: ArrayLike<number>, isBriefWanted: boolean = true): Repeat[] {
  const { length } = keys
  const next = new Int32Array(length)
  const seen = new Map<number, number>()
  for (let at = length - 1; at >= 0; at--) {
    next[at] = seen.get(keys[at]) ?? length
    seen.set(keys[at], at)
  }
  const repeats: Repeat[] = []
  for (let start = 0; start < length;) {
    let best: Repeat | undefined
    let again = next[start]
    for (let tried = 0; tried < MAX_CANDIDATES && again < length && again - start <= MAX_PERIOD; tried++) {
      const period = again - start
      if (best === undefined || period % best.period !== 0 || period > best.period * best.count) {
        let end = again
        while (end < length && keys[end] === keys[end - period]) end++
        const count = Math.floor((end - start) / period)
        const isLoop = count >= MIN_TURNS || (isBriefWanted && count >= 2 && period >= MIN_LONG_PERIOD)
        if (isLoop && count * period > (best ? best.count * best.period : 0)) best = { start, period, count }
      }
      again = next[again]
    }
    if (best) repeats.push(best)
    start += best ? best.count * best.period : 1
  }
  return repeats
}
