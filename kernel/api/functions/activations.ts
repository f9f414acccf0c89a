import * as ops from '../../ops/index.ts'
import { apply } from '../../runtime/dispatch.ts'
import type { Op } from '../../runtime/op.ts'
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { axisOf, checkNumber, countTo } from '../arguments.ts'
import { ofNumbers, ofReals, type UnaryFunction } from '../elementwise.ts'
import { type Operand, promoteToFloats, toFloats } from '../operands.ts'
import { add, mul } from './arithmetic.ts'
import { greater, where } from './logic.ts'
import { erf, neg, square } from './math.ts'
import { transpose } from './shaping.ts'

/** 1 / (1 + e⁻ˣ) for each element, between 0 and 1. */
export const sigmoid: UnaryFunction = ofReals('sigmoid', ops.Sigmoid)
/** log(1 + eˣ) for each element, without overflow: a smooth relu. */
export const softplus: UnaryFunction = ofReals('softplus', ops.Softplus)
/** x / (1 + |x|) for each element. */
export const softsign: UnaryFunction = ofReals('softsign', ops.Softsign)
/** max(x, 0) for each element. Its gradient at 0 is 0. */
export const relu: UnaryFunction = ofNumbers('relu', ops.Relu)
/** Each element, limited to the range from 0 to 6. */
export const relu6: UnaryFunction = ofNumbers('relu6', ops.Relu6)
/** x where it is positive, and eˣ − 1 elsewhere. */
export const elu: UnaryFunction = ofReals('elu', ops.Elu)
/** An elu scaled so that activations keep a mean of 0 and a variance of 1. */
export const selu: UnaryFunction = ofReals('selu', ops.Selu)

/** x where it is positive, and alpha × x elsewhere. */
export function leakyRelu<R extends Rank = AnyRank>(x: Operand<R>, alpha: number = 0.2): Tensor<R> {
  return apply(ops.LeakyRelu, [toFloats('leakyRelu', x)], { alpha: checkNumber('leakyRelu', 'alpha', alpha) })
}

/** A leaky relu whose slope `alpha` is a tensor, and so can be learned. */
export function prelu<R extends Rank = AnyRank>(x: Operand<R>, alpha: Operand): Tensor<R> {
  const [values, slope] = promoteToFloats('prelu', [x, alpha])
  return where(greater(values, 0), values, mul(values, slope))
}

/** log(sigmoid(x)) for each element, without underflow. */
export function logSigmoid<R extends Rank = AnyRank>(x: Operand<R>): Tensor<R> {
  return neg(softplus(neg(toFloats('logSigmoid', x))))
}

/** x × Φ(x), where Φ is the normal distribution function. `approximate` gives the tanh formula that GPT-2 uses. */
export function gelu<R extends Rank = AnyRank>(x: Operand<R>, approximate: boolean = false): Tensor<R> {
  const values = toFloats('gelu', x)
  if (!approximate) return mul(values, add(mul(erf(mul(values, Math.SQRT1_2)), 0.5), 0.5))
  // (1 + tanh(u)) / 2 is sigmoid(2u).
  const scale = 2 * Math.sqrt(2 / Math.PI)
  return mul(values, sigmoid(mul(values, add(mul(square(values), 0.044715 * scale), scale))))
}

/** The ops work on the last axis, so any other is swapped there and back. */
function alongAxis(caller: string, op: Op, logits: Operand, axis: number): Tensor {
  const x = toFloats(caller, logits)
  const [chosen, last] = [axisOf(caller, x, axis), x.rank - 1]
  if (chosen === last) return apply(op, [x])
  const swap = countTo(x.rank).with(chosen, last).with(last, chosen)
  return transpose(apply(op, [transpose(x, swap)]), swap)
}

/** Turns logits into probabilities that add up to 1 along an axis. Losses take the logits, not this. */
export function softmax<R extends Rank = AnyRank>(logits: Operand<R>, axis: number = -1): Tensor<R> {
  return alongAxis('softmax', ops.Softmax, logits, axis)
}

/** log(softmax(logits)) along an axis, without underflow. */
export function logSoftmax<R extends Rank = AnyRank>(logits: Operand<R>, axis: number = -1): Tensor<R> {
  return alongAxis('logSoftmax', ops.LogSoftmax, logits, axis)
}
