import { isFloat } from '../../../shared/dtype.ts'
import * as ops from '../../ops/index.ts'
import { apply } from '../../runtime/dispatch.ts'
import { literal } from '../../runtime/leaves.ts'
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { type BinaryFunction, ofPairs } from '../elementwise.ts'
import { inDType, type Operand, promote, promoteList, promotePair } from '../operands.ts'

/** a + b, with broadcasting. */
export const add: BinaryFunction = ofPairs('add', ops.AddV2)
/** a − b, with broadcasting. */
export const sub: BinaryFunction = ofPairs('sub', ops.Sub)
/** a × b element by element, with broadcasting. For the matrix product, use `matMul`. */
export const mul: BinaryFunction = ofPairs('mul', ops.Mul)
/** The remainder of a / b, which has the sign of b. */
export const mod: BinaryFunction = ofPairs('mod', ops.FloorMod)
/** a to the power b, with broadcasting. */
export const pow: BinaryFunction = ofPairs('pow', ops.Pow)
/** The larger of each pair of elements. In a tie the gradient goes to a. */
export const maximum: BinaryFunction = ofPairs('maximum', ops.Maximum)
/** The smaller of each pair of elements. In a tie the gradient goes to a. */
export const minimum: BinaryFunction = ofPairs('minimum', ops.Minimum)
/** (a − b)², with broadcasting. */
export const squaredDifference: BinaryFunction = ofPairs('squaredDifference', ops.SquaredDifference)
/** The angle of the point (b, a), between −π and π. */
export const atan2: BinaryFunction = ofPairs('atan2', ops.Atan2)

/** a / b, with broadcasting. Two integer tensors divide rounding down, but a JS number makes it a true division. */
export function div<T extends Tensor = Tensor>(a: Operand, b: Operand): T {
  const pair = promotePair('div', a, b, ops.FloorDiv)
  return apply(isFloat(pair[0].dtype) ? ops.RealDiv : ops.FloorDiv, pair) as T
}

/** a / b, or 0 wherever b is 0. */
export function divNoNan<T extends Tensor = Tensor>(a: Operand, b: Operand): T {
  const [top, bottom] = promote('divNoNan', [a, b], ops.FloorDiv)
  if (isFloat(top.dtype)) return apply(ops.DivNoNan, [top, bottom]) as T
  const zero = literal(0, top.dtype)
  const isZero = apply(ops.Equal, [bottom, zero])
  const quotient = div(top, apply(ops.SelectV2, [isZero, literal(1, top.dtype), bottom]))
  return apply(ops.SelectV2, [isZero, zero, quotient]) as T
}

/** a / b rounded down, as integers: float operands give int32. */
export function floorDiv<T extends Tensor = Tensor>(a: Operand, b: Operand): T {
  const quotient = apply(ops.FloorDiv, promote('floorDiv', [a, b], ops.FloorDiv))
  return (isFloat(quotient.dtype) ? inDType(quotient, 'int32') : quotient) as T
}

/** The sum of tensors of one shape. */
export function addN<R extends Rank = AnyRank>(tensors: readonly Operand<R>[]): Tensor<R> {
  return apply(ops.AddN, promoteList('addN', tensors, ops.AddN))
}
