import type { DType } from '../../../shared/dtype.ts'
import { formatShape } from '../../../shared/shape.ts'
import { BroadcastTo, Fill, OneHot, OnesLike, Range, ZerosLike } from '../../ops/index.ts'
import { apply } from '../../runtime/dispatch.ts'
import { literal, setting } from '../../runtime/leaves.ts'
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import { checkAllocation } from '../../runtime/storage.ts'
import type { Scalar, Tensor, Tensor1D, Tensor2D } from '../../runtime/tensor.ts'
import { badArgument, badCall, checkDType, checkFinite, checkInteger, checkShape } from '../arguments.ts'
import { checkElement, fromValues, impliedDType, impliedShape, type TensorLike } from '../conversion.ts'
import { inDType, type Operand, toTensor } from '../operands.ts'
import { add, mul } from './arithmetic.ts'

type Sizes = readonly number[]

function copyOf(caller: string, values: TensorLike, shape?: Sizes | null, dtype?: DType): Tensor {
  if (typeof shape === 'string') {
    throw badCall(
      caller,
      `the shape comes before the dtype, as in tf.${caller}(values, undefined, '${String(shape)}').`,
    )
  }
  const dims = shape == null ? undefined : checkShape(caller, shape)
  return fromValues(caller, values, dims, dtype == null ? undefined : checkDType(caller, dtype))
}

/**
 * A tensor with a copy of the values, which are nested arrays, or flat ones with a shape.
 * Numbers are float32, booleans bool and bigints int64, unless a dtype is given.
 */
export function tensor<R extends Rank = AnyRank>(values: TensorLike, shape?: Sizes | null, dtype?: DType): Tensor<R> {
  return copyOf('tensor', values, shape, dtype)
}

/** A tensor with one value and no axes. */
export function scalar(value: number | bigint | boolean, dtype?: DType): Scalar {
  if (impliedShape('scalar', value).length > 0) throw badArgument('scalar', 'the value', 'one number', value)
  return copyOf('scalar', value, undefined, dtype)
}

/** A vector with a copy of the values. */
export function tensor1d(values: TensorLike, dtype?: DType): Tensor1D {
  if (impliedShape('tensor1d', values).length !== 1) throw badArgument('tensor1d', 'values', 'a flat array', values)
  return copyOf('tensor1d', values, undefined, dtype)
}

type Constructor<R extends Rank> = (values: TensorLike, shape?: Sizes | null, dtype?: DType) => Tensor<R>

function ofRank<R extends Rank>(rank: number): Constructor<R> {
  const caller = `tensor${rank}d`
  return (values, shape, dtype) => {
    const result = copyOf(caller, values, shape, dtype)
    if (result.rank === rank) return result
    const fix = `Nest the arrays ${rank} deep, or pass flat values and a shape of ${rank} sizes`
    throw badCall(caller, `the result would have shape ${formatShape(result.dims)}. ${fix}.`)
  }
}

/** A matrix from an array of rows, or from flat values and a shape. */
export const tensor2d: Constructor<Rank.R2> = ofRank(2)
/** A tensor with three axes, from nested arrays or from flat values and a shape. */
export const tensor3d: Constructor<Rank.R3> = ofRank(3)
/** A tensor with four axes, from nested arrays or from flat values and a shape. */
export const tensor4d: Constructor<Rank.R4> = ofRank(4)
/** A tensor with five axes, from nested arrays or from flat values and a shape. */
export const tensor5d: Constructor<Rank.R5> = ofRank(5)
/** A tensor with six axes, from nested arrays or from flat values and a shape. */
export const tensor6d: Constructor<Rank.R6> = ofRank(6)

function filled(caller: string, shape: Sizes, value: unknown, dtype: DType): Tensor {
  const element = checkElement(caller, value, checkDType(caller, dtype))
  return apply(Fill, [setting(checkShape(caller, shape)), literal(element, dtype)])
}

/** A tensor with one value everywhere. */
export function fill<R extends Rank = AnyRank>(
  shape: Sizes,
  value: number | bigint | boolean,
  dtype?: DType,
): Tensor<R> {
  return filled('fill', shape, value, dtype ?? impliedDType(value))
}

/** A tensor of zeros. */
export function zeros<R extends Rank = AnyRank>(shape: Sizes, dtype: DType = 'float32'): Tensor<R> {
  return filled('zeros', shape, 0, dtype)
}

/** A tensor of ones. */
export function ones<R extends Rank = AnyRank>(shape: Sizes, dtype: DType = 'float32'): Tensor<R> {
  return filled('ones', shape, 1, dtype)
}

/** Zeros with the shape and dtype of `x`. */
export function zerosLike<R extends Rank = AnyRank>(x: Operand<R>): Tensor<R> {
  return apply(ZerosLike, [toTensor('zerosLike', x)])
}

/** Ones with the shape and dtype of `x`. */
export function onesLike<R extends Rank = AnyRank>(x: Operand<R>): Tensor<R> {
  return apply(OnesLike, [toTensor('onesLike', x)])
}

/** The numbers from `start` up to, but not including, `stop`. If `stop` is lower, a step of 1 counts down. */
export function range(start: number, stop: number, step: number = 1, dtype: DType = 'float32'): Tensor1D {
  checkFinite('range', 'start', start)
  if (stop === undefined) throw badCall('range', `it takes a start and a stop, as in tf.range(0, ${start}).`)
  checkFinite('range', 'stop', stop)
  if (checkFinite('range', 'step', step) === 0) throw badCall('range', 'step cannot be 0.')
  const delta = stop < start && step === 1 ? -1 : step
  const count = Math.max(0, Math.ceil((stop - start) / delta))
  checkAllocation(checkDType('range', dtype), count)
  if (count === 0) return zeros([0], dtype)
  for (const end of [start, start + (count - 1) * delta]) checkElement('range', end, dtype)

  // Where float32 would round the bounds, and so perhaps change the count, the numbers are made in float64.
  const bounds = [start, stop, delta]
  const isExact = bounds.every((bound) => Number.isInteger(bound) && Math.abs(bound) < 2 ** 23)
  const working = isExact && (dtype === 'float32' || dtype === 'int32') ? dtype : 'float64'
  const inputs = bounds.map((bound) => literal(bound, working))
  return inDType(apply(Range, inputs), dtype)
}

/** `num` evenly spaced numbers from `start` to `stop`, both included. */
export function linspace(start: number, stop: number, num: number): Tensor1D {
  const span = checkFinite('linspace', 'stop', stop) - checkFinite('linspace', 'start', start)
  const steps = range(0, checkInteger('linspace', 'num', num, 1), 1, 'float64')
  return inDType(add(mul(steps, span / Math.max(1, num - 1)), start), 'float32')
}

/** An identity matrix, repeated along the leading axes `batchShape` if those are given. */
export function eye(
  numRows: number,
  numColumns?: number | null,
  batchShape?: Sizes | null,
  dtype: DType = 'float32',
): Tensor2D {
  const rows = checkInteger('eye', 'numRows', numRows)
  const columns = checkInteger('eye', 'numColumns', numColumns ?? rows)
  checkAllocation(checkDType('eye', dtype), rows * columns)
  const matrix = apply(OneHot, [range(0, rows, 1, 'int32'), setting(columns), literal(1, dtype), literal(0, dtype)])
  if (batchShape == null) return matrix
  return apply(BroadcastTo, [matrix, setting([...checkShape('eye', batchShape), rows, columns])])
}
