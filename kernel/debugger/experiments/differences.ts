import type { DType } from '../../../shared/dtype.ts'
import type { Difference } from '../../../shared/recording/experiments.ts'
import type { Operand } from '../../runtime/native/launch.ts'
import { valuesOf } from '../../runtime/values.ts'
import { summarize } from '../elements.ts'

const LISTED_ELEMENTS = 6

/** Half the gap between 1 and the next number: the most that one rounding changes a value by, relative to it. */
export const ROUNDOFF: Readonly<Partial<Record<DType, number>>> = {
  float64: 2 ** -53,
  float32: 2 ** -24,
  float16: 2 ** -11,
  bfloat16: 2 ** -8,
}

export function numbersOf(tensor: Operand): ArrayLike<number> {
  const values = valuesOf(tensor)
  return values instanceof BigInt64Array ? Float64Array.from(values, Number) : values
}

/** Equal infinities, and two NaNs, are no distance apart. Any other pair with a NaN or Inf is infinitely far. */
export function distance(a: number, b: number): number {
  if (a === b || (Number.isNaN(a) && Number.isNaN(b))) return 0
  const gap = Math.abs(a - b)
  return Number.isNaN(gap) ? Infinity : gap
}

/** ‖after − before‖ / ‖before‖, scaled so that the squares of very large and very small numbers stay in range. */
export function relativeChange(before: ArrayLike<number>, after: ArrayLike<number>): number {
  let scale = 0
  for (let at = 0; at < before.length; at++)
    if (Number.isFinite(before[at])) scale = Math.max(scale, Math.abs(before[at]))
  let [moved, whole] = [0, 0]
  for (let at = 0; at < before.length; at++) {
    moved += (distance(before[at], after[at]) / (scale || 1)) ** 2
    if (Number.isFinite(before[at])) whole += (before[at] / (scale || 1)) ** 2
  }
  return moved === 0 ? 0 : Math.sqrt(moved / whole)
}

export function differenceOf(before: Operand | undefined, after: Operand | undefined): Difference {
  const summaries = { before: before && summarize(before), after: after && summarize(after) }
  if (before === undefined || after === undefined) {
    return { ...summaries, change: before === after ? 0 : Infinity, elements: [] }
  }
  const [old, now] = [numbersOf(before), numbersOf(after)]
  const elements: Difference['elements'][number][] = []
  let least = 0
  for (let element = 0; element < old.length; element++) {
    const gap = distance(old[element], now[element])
    if (gap <= least) continue
    const place = elements.findLastIndex((other) => distance(other.before, other.after) >= gap) + 1
    elements.splice(place, 0, { element, before: old[element], after: now[element] })
    if (elements.length > LISTED_ELEMENTS) elements.pop()
    if (elements.length === LISTED_ELEMENTS) least = distance(elements.at(-1)!.before, elements.at(-1)!.after)
  }
  return { ...summaries, change: relativeChange(old, now), elements }
}
