import { type Statistics, statisticsOf } from '../runtime/native/statistics.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { firstElement } from './elements.ts'

/** What is measured of every backward pass, for the training history and for the findings. */
export interface PassSizes {
  /** A tape differentiates the sum of its targets' elements. */
  readonly loss: number
  /** For each source that got a gradient. */
  readonly gradients: readonly (Statistics | null)[]
  /** A target or a gradient has a NaN or Inf. */
  readonly isWrong: boolean
}

function sumOf(targets: readonly Tensor[]): number {
  let total = 0
  for (const target of targets) {
    if (target.contents.length === 1) total += firstElement(target)
    else {
      const { sum, nans, infinities } = statisticsOf(target)
      total += nans > 0 ? NaN : infinities > 0 ? Infinity : sum
    }
  }
  return total
}

export function measurePass(targets: readonly Tensor[], results: readonly (Tensor | null)[]): PassSizes {
  const loss = sumOf(targets)
  const gradients = results.map((gradient) => gradient && statisticsOf(gradient))
  const isWrong = !Number.isFinite(loss) || gradients.some((it) => it !== null && it.nans + it.infinities > 0)
  return { loss, gradients, isWrong }
}
