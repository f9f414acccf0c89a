import { isInteger } from '../../../shared/dtype.ts'
import * as ops from '../../ops/index.ts'
import { apply } from '../../runtime/dispatch.ts'
import type { Op } from '../../runtime/op.ts'
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import { Tensor } from '../../runtime/tensor.ts'
import { badCall } from '../arguments.ts'
import { fits } from '../conversion.ts'
import type { BinaryFunction } from '../elementwise.ts'
import { type Operand, promotePair, toBools } from '../operands.ts'

/** A whole number beside an integer tensor is compared as an integer: float32 cannot tell large ones apart. */
function exactly(value: Operand, other: Operand): Operand {
  const isWhole = typeof value === 'number' && Number.isInteger(value)
  return isWhole && other instanceof Tensor && isInteger(other.dtype) && fits(value, other.dtype)
    ? BigInt(value)
    : value
}

function comparison(caller: string, op: Op): BinaryFunction {
  return <T extends Tensor>(a: Operand, b: Operand) =>
    apply(op, promotePair(caller, exactly(a, b), exactly(b, a), op)) as T
}

function connective(caller: string, op: Op): BinaryFunction {
  return <T extends Tensor>(a: Operand, b: Operand) => apply(op, [toBools(caller, a), toBools(caller, b)]) as T
}

/** Whether a = b, element by element. */
export const equal: BinaryFunction = comparison('equal', ops.Equal)
/** Whether a ≠ b, element by element. */
export const notEqual: BinaryFunction = comparison('notEqual', ops.NotEqual)
/** Whether a < b, element by element. */
export const less: BinaryFunction = comparison('less', ops.Less)
/** Whether a ≤ b, element by element. */
export const lessEqual: BinaryFunction = comparison('lessEqual', ops.LessEqual)
/** Whether a > b, element by element. */
export const greater: BinaryFunction = comparison('greater', ops.Greater)
/** Whether a ≥ b, element by element. */
export const greaterEqual: BinaryFunction = comparison('greaterEqual', ops.GreaterEqual)

/** Whether both bools are true, element by element. */
export const logicalAnd: BinaryFunction = connective('logicalAnd', ops.LogicalAnd)
/** Whether either bool is true, element by element. */
export const logicalOr: BinaryFunction = connective('logicalOr', ops.LogicalOr)
/** Whether exactly one bool is true, element by element. */
export const logicalXor: BinaryFunction = connective('logicalXor', ops.NotEqual)

/** The opposite of each bool. */
export function logicalNot<R extends Rank = AnyRank>(x: Operand<R>): Tensor<R> {
  return apply(ops.LogicalNot, [toBools('logicalNot', x)])
}

/**
 * The element of `a` where the condition holds, and of `b` elsewhere. All three broadcast. The branch not taken gets
 * a gradient of 0, which becomes NaN if that branch's own derivative is infinite.
 */
export function where<T extends Tensor = Tensor>(condition: Operand, a: Operand, b: Operand): T {
  if (a === undefined) throw badCall('where', 'it chooses between two tensors. For positions, use tf.whereAsync.')
  return apply(ops.SelectV2, [toBools('where', condition), ...promotePair('where', a, b)]) as T
}
