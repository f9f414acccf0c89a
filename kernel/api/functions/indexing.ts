// Functions that take positions as a tensor.
import type { DType } from '../../../shared/dtype.ts'
import * as ops from '../../ops/index.ts'
import { apply } from '../../runtime/dispatch.ts'
import { literal, setting } from '../../runtime/leaves.ts'
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { axisOf, badCall, checkDType, checkInteger, checkShape } from '../arguments.ts'
import { checkElement } from '../conversion.ts'
import { type Operand, operandFor, promote, toIndices, toTensor } from '../operands.ts'

/** The slices of `x` at the given positions along an axis. The first `batchDims` axes of both pair up. */
export function gather<T extends Tensor = Tensor>(
  x: Operand,
  indices: Operand,
  axis: number = 0,
  batchDims: number = 0,
): T {
  const source = toTensor('gather', x)
  const inputs = [source, toIndices('gather', indices), setting(axisOf('gather', source, axis))]
  return apply(ops.GatherV2, inputs, { batch_dims: batchDims }) as T
}

/** The elements or slices of `x` whose coordinates are the rows of `indices`. */
export function gatherND(x: Operand, indices: Operand): Tensor {
  return apply(ops.GatherNd, [toTensor('gatherND', x), toIndices('gatherND', indices)])
}

/** Zeros of the given shape, with `updates` added at the coordinates that are the rows of `indices`. */
export function scatterND<R extends Rank = AnyRank>(
  indices: Operand,
  updates: Operand,
  shape: readonly number[],
): Tensor<R> {
  const positions = toIndices('scatterND', indices)
  const dims = checkShape('scatterND', shape)
  // The op wants the shape in the indices' dtype.
  const sizes = positions.dtype === 'int32' ? setting(dims) : toTensor('scatterND', dims, 'int64')
  return apply(ops.ScatterNd, [positions, toTensor('scatterND', updates), sizes])
}

/** A copy of `tensor` with `updates` written at the coordinates that are the rows of `indices`. */
export function tensorScatterUpdate<R extends Rank = AnyRank>(
  tensor: Operand<R>,
  indices: Operand,
  updates: Operand,
): Tensor<R> {
  const [base, values] = promote('tensorScatterUpdate', [tensor, updates])
  return apply(ops.TensorScatterUpdate, [base, toIndices('tensorScatterUpdate', indices), values])
}

/** A copy of `tensor` with `updates` added at the coordinates that are the rows of `indices`. */
export function tensorScatterAdd<R extends Rank = AnyRank>(
  tensor: Operand<R>,
  indices: Operand,
  updates: Operand,
): Tensor<R> {
  const [base, values] = promote('tensorScatterAdd', [tensor, updates], ops.TensorScatterAdd)
  return apply(ops.TensorScatterAdd, [base, toIndices('tensorScatterAdd', indices), values])
}

/** Adds up the slices of `x` that have the same segment id. Slices with a negative id are left out. */
export function unsortedSegmentSum<T extends Tensor = Tensor>(x: Operand, segmentIds: Operand, numSegments: number): T {
  const caller = 'unsortedSegmentSum'
  return apply(ops.UnsortedSegmentSum, [
    operandFor(caller, ops.UnsortedSegmentSum, x),
    toIndices(caller, segmentIds, 'the segment ids'),
    setting(checkInteger(caller, 'numSegments', numSegments)),
  ]) as T
}

/**
 * Adds a last axis of size `depth`, with `onValue` at each index and `offValue` elsewhere. The result is int32 unless a
 * dtype is given or one of the two values is a fraction.
 */
export function oneHot<T extends Tensor = Tensor>(
  indices: Operand,
  depth: number,
  onValue: number = 1,
  offValue: number = 0,
  dtype?: DType,
): T {
  if (depth === undefined) throw badCall('oneHot', 'it needs the number of classes, as in tf.oneHot(labels, 10).')
  const isWhole = Number.isInteger(onValue) && Number.isInteger(offValue)
  const type = checkDType('oneHot', dtype ?? (isWhole ? 'int32' : 'float32'))
  return apply(ops.OneHot, [
    toIndices('oneHot', indices),
    setting(checkInteger('oneHot', 'depth', depth)),
    literal(checkElement('oneHot', onValue, type), type),
    literal(checkElement('oneHot', offValue, type), type),
  ]) as T
}
