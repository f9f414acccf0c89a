// `tf.regularizers`.
import type { Tensor } from '../../runtime/tensor.ts'
import { add, mul } from '../functions/arithmetic.ts'
import { abs, square } from '../functions/math.ts'
import { sum } from '../functions/reductions.ts'
import { Config } from './config.ts'

/** A penalty on a weight, which `fit` adds to the loss. */
export interface Regularizer {
  apply(weight: Tensor): Tensor
}

const DEFAULT_RATE = 0.01

function penalty(l1Rate: number, l2Rate: number): Regularizer {
  return {
    apply(weight) {
      if (l1Rate === 0) return mul(sum(square(weight)), l2Rate)
      const absolute = mul(sum(abs(weight)), l1Rate)
      return l2Rate === 0 ? absolute : add(absolute, mul(sum(square(weight)), l2Rate))
    },
  }
}

/** l1 × Σ|w|. The default rate is 0.01. */
export function l1(args?: { l1?: number }): Regularizer {
  return Config.read('regularizers.l1', args, (config) => penalty(config.nonNegative('l1', DEFAULT_RATE), 0))
}

/** l2 × Σw². The default rate is 0.01. */
export function l2(args?: { l2?: number }): Regularizer {
  return Config.read('regularizers.l2', args, (config) => penalty(0, config.nonNegative('l2', DEFAULT_RATE)))
}

/** l1 × Σ|w| + l2 × Σw². Both rates are 0.01 by default. */
export function l1l2(args?: { l1?: number; l2?: number }): Regularizer {
  return Config.read('regularizers.l1l2', args, (config) =>
    penalty(config.nonNegative('l1', DEFAULT_RATE), config.nonNegative('l2', DEFAULT_RATE)),
  )
}
