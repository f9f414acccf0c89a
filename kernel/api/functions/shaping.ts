import { BroadcastTo, ExpandDims, Reshape, ReverseV2, Squeeze, Tile, Transpose } from '../../ops/index.ts'
import { apply } from '../../runtime/dispatch.ts'
import { setting } from '../../runtime/leaves.ts'
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { type Axes, axesOf, axisOf, checkIntegers, checkShape, countTo } from '../arguments.ts'
import { type Operand, toTensor } from '../operands.ts'

/** The same elements in the same order, in another shape. One size may be -1, which is then worked out. */
export function reshape<R extends Rank = AnyRank>(x: Operand, shape: readonly number[]): Tensor<R> {
  return apply(Reshape, [toTensor('reshape', x), setting(checkIntegers('reshape', 'the shape', shape))])
}

/** Reorders the axes: axis i of the result is axis `perm[i]` of `x`. By default their order is reversed. */
export function transpose<R extends Rank = AnyRank>(x: Operand<R>, perm?: readonly number[] | null): Tensor<R> {
  const given = toTensor('transpose', x)
  const order =
    perm == null ? countTo(given.rank).reverse() : axesOf('transpose', given, checkIntegers('transpose', 'perm', perm))
  return apply(Transpose, [given, setting(order)])
}

/** Inserts an axis of size 1, by default in front. */
export function expandDims<T extends Tensor = Tensor>(x: Operand, axis: number = 0): T {
  const given = toTensor('expandDims', x)
  return apply(ExpandDims, [given, setting(axisOf('expandDims', given, axis, given.rank + 1))]) as T
}

/** Removes the given axes of size 1, or all such axes. */
export function squeeze<T extends Tensor = Tensor>(x: Operand, axis?: Axes): T {
  const given = toTensor('squeeze', x)
  return apply(Squeeze, [given], { squeeze_dims: axesOf('squeeze', given, axis ?? []) }) as T
}

/** Repeats `x` along new leading axes and along axes of size 1, until it has the shape. */
export function broadcastTo<R extends Rank = AnyRank>(x: Operand, shape: readonly number[]): Tensor<R> {
  return apply(BroadcastTo, [toTensor('broadcastTo', x), setting(checkShape('broadcastTo', shape))])
}

/** Repeats the whole of `x`, `reps[i]` times along axis i. */
export function tile<R extends Rank = AnyRank>(x: Operand<R>, reps: readonly number[]): Tensor<R> {
  return apply(Tile, [toTensor('tile', x), setting(checkIntegers('tile', 'reps', reps))])
}

/** Reverses the order of the elements along the given axes, or along all. */
export function reverse<R extends Rank = AnyRank>(x: Operand<R>, axis?: Axes): Tensor<R> {
  const given = toTensor('reverse', x)
  return apply(ReverseV2, [given, setting(axesOf('reverse', given, axis))])
}
