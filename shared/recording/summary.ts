/** One pass over a tensor. `min`, `max`, `sum` and `sumOfSquares` cover the finite elements only. */
export interface Summary {
  readonly size: number
  /** The first element, which for a scalar is the exact value. */
  readonly first: number
  readonly min: number
  readonly max: number
  readonly sum: number
  readonly sumOfSquares: number
  readonly zeros: number
  readonly nans: number
  readonly infinities: number
}

export function summarizeNumber(first: number): Summary {
  const [isFinite, nans] = [Number.isFinite(first), Number(Number.isNaN(first))]
  const [min, max, sum] = isFinite ? [first, first, first] : [Infinity, -Infinity, 0]
  const infinities = isFinite ? 0 : 1 - nans
  return { size: 1, first, min, max, sum, sumOfSquares: sum * sum, zeros: Number(first === 0), nans, infinities }
}

export function finiteCount({ size, nans, infinities }: Summary): number {
  return size - nans - infinities
}

export function isAllFinite(summary: Summary): boolean {
  return finiteCount(summary) === summary.size
}

/** Of the finite elements. */
export function meanOf(summary: Summary): number {
  return summary.sum / finiteCount(summary)
}

/** Of the finite elements. Unlike a norm, it does not grow with the tensor's size. */
export function rmsOf(summary: Summary): number {
  if (summary.size === 1) return Math.abs(summary.first)
  return Math.sqrt(summary.sumOfSquares / finiteCount(summary))
}

/** The population standard deviation of the finite elements. */
export function deviationOf(summary: Summary): number {
  if (summary.min === summary.max) return 0
  return Math.sqrt(Math.max(0, summary.sumOfSquares / finiteCount(summary) - meanOf(summary) ** 2))
}
