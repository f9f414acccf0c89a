import { Kernel } from './enums.ts'
import { launch, type Operand } from './launch.ts'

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

/** Summarises a tensor natively. It is no op: no tape, accumulator or recorder sees it. */
export function statisticsOf(tensor: Operand): Statistics {
  launch(Kernel.Statistics, [tensor], outputs)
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
  launch(Kernel.Histogram, [tensor], [{ dtype: 'float64', dims: [bins], storage: counts }], [low, high])
  return counts
}
