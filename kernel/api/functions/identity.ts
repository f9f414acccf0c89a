// Functions that keep a tensor's values, and change only its dtype, its device or what a tape knows of it.
import type { DType } from '../../../shared/dtype.ts'
import { CheckNumerics, Identity, StopGradient } from '../../ops/index.ts'
import { apply } from '../../runtime/dispatch.ts'
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { checkDType } from '../arguments.ts'
import { inDType, type Operand, toFloats, toTensor } from '../operands.ts'

/** The values in another dtype. Floats become integers by dropping the fraction, and no gradient passes an integer. */
export function cast<R extends Rank = AnyRank>(x: Operand<R>, dtype: DType): Tensor<R> {
  const given = toTensor('cast', x, checkDType('cast', dtype))
  // A variable must not be handed back: the result would change at its next assignment.
  return given.dtype === dtype && given.owner === given ? clone(given) : inDType(given, dtype)
}

/** A new tensor with the same values. Of a variable, it keeps the values that the variable has now. */
export function clone<R extends Rank = AnyRank>(x: Operand<R>): Tensor<R> {
  return apply(Identity, [toTensor('clone', x)])
}

/** The same values, as a constant: no gradient flows back through the result. */
export function stopGradient<R extends Rank = AnyRank>(x: Operand<R>): Tensor<R> {
  return apply(StopGradient, [toTensor('stopGradient', x)])
}

/** The same values, or an error with `message` if any is NaN or infinite. The gradient is checked too. */
export function checkNumerics<R extends Rank = AnyRank>(x: Operand<R>, message: string = 'checkNumerics'): Tensor<R> {
  return apply(CheckNumerics, [toFloats('checkNumerics', x)], { message })
}
