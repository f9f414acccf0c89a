import { type Handle, isHandle } from '../handle.ts'
import { Kernel } from './enums.ts'
import { diversion, launchNow, type Operand } from './launch.ts'

/** One pass over a tensor. `min`, `max`, `sum` and `sumOfSquares` cover the finite elements only. */
export interface Statistics {
  /** Infinity when no element is finite. */
  readonly min: number
  /** -Infinity when no element is finite. */
  readonly max: number
  readonly sum: number
  readonly sumOfSquares: number
  readonly zeros: number
  readonly nans: number
  readonly infinities: number
}

const result = new Float64Array(7)
const outputs: Operand[] = [{ dtype: 'float64', dims: [result.length], storage: result }]

const OF_NOTHING: Statistics = {
  min: Infinity,
  max: -Infinity,
  sum: 0,
  sumOfSquares: 0,
  zeros: 0,
  nans: 0,
  infinities: 0,
}

/** A handle's own answer, or else one from its elements. A poisoned or lost tensor has neither. */
function measure<T>(handle: Handle, inPlace: () => T | undefined, onHost: (elements: Operand) => T): T | undefined {
  try {
    const own = inPlace()
    if (own !== undefined) return own
  } catch {
    // Reading may still work.
  }
  const storage = handle.peek()
  return storage && onHost({ dtype: handle.dtype, dims: [storage.length], storage })
}

/**
 * Summarises a tensor where it lies. It is no op: no tape, accumulator or recorder sees it. A tensor whose elements are
 * not to be had counts as empty.
 */
export function statisticsOf(tensor: Operand): Statistics {
  const { contents } = tensor
  if (contents !== undefined && isHandle(contents)) {
    return measure(contents, () => contents.statistics?.(), statisticsOf) ?? OF_NOTHING
  }
  diversion.sink?.beforeRead(tensor)
  launchNow(Kernel.Statistics, [tensor], outputs)
  return {
    min: result[0],
    max: result[1],
    sum: result[2],
    sumOfSquares: result[3],
    zeros: result[4],
    nans: result[5],
    infinities: result[6],
  }
}

/** Counts the elements in each of `bins` equal parts of [low, high]. Others, and NaN, are left out. */
export function histogramOf(tensor: Operand, low: number, high: number, bins: number): Float64Array {
  const counts = new Float64Array(bins)
  const { contents } = tensor
  if (contents !== undefined && isHandle(contents)) {
    const onHost = (elements: Operand): Float64Array => histogramOf(elements, low, high, bins)
    return measure(contents, () => contents.histogram?.(low, high, bins), onHost) ?? counts
  }
  launchNow(Kernel.Histogram, [tensor], [{ dtype: 'float64', dims: [bins], storage: counts }], [low, high])
  return counts
}
