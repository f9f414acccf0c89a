// `tf.step` has two meanings: TensorFlow's scope for one step's resources, and TensorFlow.js's step function.
import type { AnyRank, Rank } from '../runtime/rank.ts'
import { step as runStep } from '../runtime/resources.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { heaviside } from './heaviside.ts'
import type { Operand } from './operands.ts'

/** Runs `body` as one step, and returns what it returns. When the outermost step ends, per-step resources are freed. */
export function step<T>(body: () => T): T
/** 1 where x is positive, and `alpha` (by default 0) elsewhere. Its gradient is 0. */
export function step<R extends Rank = AnyRank>(x: Operand<R>, alpha?: number): Tensor<R>
export function step(first: Operand | (() => unknown), alpha?: number): unknown {
  return typeof first === 'function' ? runStep(first) : heaviside(first, alpha)
}
