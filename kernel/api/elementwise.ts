// Functions that are one elementwise op, made from that op.
import { apply } from '../runtime/dispatch.ts'
import type { Op } from '../runtime/op.ts'
import type { AnyRank, Rank } from '../runtime/rank.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { type Operand, operandFor, promotePair, toFloats } from './operands.ts'

export type UnaryFunction = <R extends Rank = AnyRank>(x: Operand<R>) => Tensor<R>
export type BinaryFunction = <T extends Tensor = Tensor>(a: Operand, b: Operand) => T

/** Integers stay integers. */
export function ofNumbers(caller: string, op: Op): UnaryFunction {
  return (x) => apply(op, [operandFor(caller, op, x)])
}

/** Integers become float32. */
export function ofReals(caller: string, op: Op): UnaryFunction {
  return (x) => apply(op, [toFloats(caller, x)])
}

/** The operands broadcast, and are promoted to one dtype. */
export function ofPairs(caller: string, op: Op): BinaryFunction {
  return <T extends Tensor>(a: Operand, b: Operand) => apply(op, promotePair(caller, a, b, op)) as T
}
