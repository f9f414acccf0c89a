// What functions do that raw ops do not: take JS values for tensors, and bring mixed dtypes to one through a Cast.
import { type DType, isFloat, isInteger } from '../../shared/dtype.ts'
import { Cast } from '../ops/index.ts'
import { apply } from '../runtime/dispatch.ts'
import { literal } from '../runtime/leaves.ts'
import type { Op } from '../runtime/op.ts'
import type { AnyRank, Rank } from '../runtime/rank.ts'
import { Tensor, typeOf } from '../runtime/tensor.ts'
import { badArgument, badCall } from './arguments.ts'
import { checkElement, fromValues, impliedDType, isElement, type TensorLike } from './conversion.ts'

/** A tensor, or JS values that stand for one. */
export type Operand<R extends Rank = AnyRank> = Tensor<R> | TensorLike

const WIDTHS: Readonly<Record<DType, number>> = {
  bool: 0,
  uint8: 1,
  int32: 2,
  int64: 3,
  float16: 4,
  bfloat16: 4,
  float32: 5,
  float64: 6,
}

/** The dtype in which two are combined: the wider one, where any float is wider than any integer. */
export function commonDType(a: DType, b: DType): DType {
  if (a === b) return a
  if (WIDTHS[a] === WIDTHS[b]) return 'float32'
  return WIDTHS[a] > WIDTHS[b] ? a : b
}

/** The tensor in a dtype: itself, or a Cast of it. */
export function inDType(x: Tensor, dtype: DType): Tensor {
  return x.dtype === dtype ? x : apply(Cast, [x], { DstT: dtype })
}

/** A tensor as it is, or JS values as a tensor of `dtype`, which defaults to the one that they imply. */
export function toTensor(caller: string, value: Operand, dtype?: DType): Tensor {
  if (value instanceof Tensor) return value
  if (!isElement(value)) {
    if (Array.isArray(value) || ArrayBuffer.isView(value)) return fromValues(caller, value, undefined, dtype)
    throw badArgument(caller, 'each operand', 'a tensor, a number or an array', value)
  }
  dtype ??= impliedDType(value)
  return literal(checkElement(caller, value, dtype), dtype)
}

/** For functions of real numbers: integers and bools become float32. */
export function toFloats(caller: string, value: Operand): Tensor {
  const x = toTensor(caller, value)
  return isFloat(x.dtype) ? x : inDType(x, 'float32')
}

/** For logic: nothing is converted, because a number in place of a condition is more often a slip than meant. */
export function toBools(caller: string, value: Operand): Tensor {
  const x = toTensor(caller, value, 'bool')
  if (x.dtype === 'bool') return x
  throw badCall(caller, `expected a bool tensor, but got ${typeOf(x)}. Make one with a comparison, or cast('bool').`)
}

/** For positions and class numbers: JS numbers become int32, and float tensors are refused. */
export function toIndices(caller: string, value: Operand, role: string = 'the indices'): Tensor {
  if (!(value instanceof Tensor)) {
    const flat: unknown[] = Array.isArray(value) ? (value as unknown[]).flat(32) : [value]
    const fraction = flat.find((item) => typeof item === 'number' && !Number.isInteger(item))
    if (fraction !== undefined) throw badArgument(caller, `each of ${role}`, 'an integer', fraction)
  }
  const x = toTensor(caller, value, 'int32')
  if (isInteger(x.dtype)) return x.dtype === 'uint8' ? inDType(x, 'int32') : x
  throw badCall(caller, `${role} must be integers, but are ${typeOf(x)}. Convert them with cast('int32').`)
}

/** The nearest dtype that the op takes for its first input: `dtype` itself, or int32, or float32. */
export function dtypeFor(op: Op, dtype: DType): DType {
  const { allowed } = op.inputs[0]
  if (allowed.includes(dtype)) return dtype
  return WIDTHS[dtype] < WIDTHS.int32 && allowed.includes('int32') ? 'int32' : 'float32'
}

/** An operand in a dtype that the op takes. */
export function operandFor(caller: string, op: Op, value: Operand): Tensor {
  if (value instanceof Tensor && value.dtype === 'float32') return value
  const x = toTensor(caller, value)
  return inDType(x, dtypeFor(op, x.dtype))
}

/** What JS values count as beside tensors of `dtype`. Typed arrays have a dtype of their own. */
function dtypeBeside(value: TensorLike, dtype: DType | undefined): DType {
  const implied = impliedDType(value)
  if (dtype === undefined || ArrayBuffer.isView(value)) return implied
  return isFloat(dtype) || (implied === 'int64' && isInteger(dtype)) ? dtype : implied
}

/** The operands in their common dtype, or in the nearest to it that `op` takes. */
export function promote(caller: string, values: readonly Operand[], op?: Op): Tensor[] {
  let ofTensors: DType | undefined
  for (const value of values) {
    if (value instanceof Tensor) ofTensors = commonDType(ofTensors ?? value.dtype, value.dtype)
  }
  let common = ofTensors ?? 'bool'
  for (const value of values) {
    if (!(value instanceof Tensor)) common = commonDType(common, dtypeBeside(value, ofTensors))
  }
  const dtype = op === undefined ? common : dtypeFor(op, common)
  return values.map((value) => inDType(toTensor(caller, value, dtype), dtype))
}

/** `promote` for two operands, which settles the usual float32 cases without looking further. */
export function promotePair(caller: string, a: Operand, b: Operand, op?: Op): Tensor[] {
  if (a instanceof Tensor && a.dtype === 'float32') {
    if (b instanceof Tensor && b.dtype === 'float32') return [a, b]
    if (typeof b === 'number') return [a, literal(b, 'float32')]
  }
  return promote(caller, [a, b], op)
}

/** The operands in one float dtype. */
export function promoteToFloats(caller: string, values: readonly Operand[]): Tensor[] {
  return promote(caller, values).map((x) => toFloats(caller, x))
}

/** `promote` for an argument that is a list of operands. */
export function promoteList(caller: string, values: readonly Operand[], op?: Op): Tensor[] {
  if (!Array.isArray(values) || values.length === 0) {
    throw badArgument(caller, 'the first argument', 'an array of one or more tensors, as in [a, b]', values)
  }
  return promote(caller, Array.from<Operand>(values), op)
}
