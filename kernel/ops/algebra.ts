/**
 * Short spellings of ops, for derivative rules. Unlike the `tf` functions they never promote, and they skip an op that
 * would change nothing. Rules run long after loading, so the cycle of imports with the op files is harmless.
 */
import type { DType } from '../../shared/dtype.ts'
import { sameShape, type Shape } from '../../shared/shape.ts'
import { apply } from '../runtime/dispatch.ts'
import { literal, setting } from '../runtime/leaves.ts'
import type { Op } from '../runtime/op.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { AddV2, Mul, RealDiv, Sub } from './binary.ts'
import { Fill, OnesLike, ZerosLike } from './creation.ts'
import { Cast } from './identity.ts'
import { BatchMatMulV2, MatMul } from './matmul.ts'
import { Sum } from './reductions.ts'
import { BroadcastTo, Reshape, Transpose } from './reshape.ts'
import { SelectV2 } from './select.ts'
import { upTo } from './shape-rules.ts'
import { Pad, Slice } from './slice.ts'
import { Neg, Square } from './unary.ts'

/** A number takes the dtype of the tensor beside it. */
type Term = Tensor | number

function like(term: Term, other: Term): Tensor {
  return typeof term === 'number' ? literal(term, (other as Tensor).dtype) : term
}

/** Runs an op that has no settings. */
export function call(op: Op, x: Term, y?: Term): Tensor {
  return apply(op, y === undefined ? [x as Tensor] : [like(x, y), like(y, x)])
}

export const add = (x: Term, y: Term): Tensor => call(AddV2, x, y)
export const sub = (x: Term, y: Term): Tensor => call(Sub, x, y)
export const mul = (x: Term, y: Term): Tensor => call(Mul, x, y)
export const div = (x: Term, y: Term): Tensor => call(RealDiv, x, y)
export const neg = (x: Tensor): Tensor => call(Neg, x)
export const square = (x: Tensor): Tensor => call(Square, x)
export const zerosLike = (x: Tensor): Tensor => call(ZerosLike, x)
export const onesLike = (x: Tensor): Tensor => call(OnesLike, x)

/** The sum of the terms that are there, or null if none is. */
export function addPresent(...terms: (Tensor | null | undefined)[]): Tensor | null {
  return terms.reduce<Tensor | null>(
    (total, term) => (total && term ? add(total, term) : (total ?? term ?? null)),
    null,
  )
}

export function select(condition: Tensor, then: Term, otherwise: Term): Tensor {
  return apply(SelectV2, [condition, like(then, otherwise), like(otherwise, then)])
}

export function cast(x: Tensor, dtype: DType): Tensor {
  return x.dtype === dtype ? x : apply(Cast, [x], { DstT: dtype })
}

export function fill(shape: Shape, value: number, dtype: DType): Tensor {
  return apply(Fill, [setting(shape), literal(value, dtype)])
}

export function reshape(x: Tensor, shape: Shape): Tensor {
  return sameShape(x.dims, shape) ? x : apply(Reshape, [x, setting(shape)])
}

export function transpose(x: Tensor, order: readonly number[]): Tensor {
  return order.every((axis, index) => axis === index) ? x : apply(Transpose, [x, setting(order)])
}

/** The order of axes that undoes a transpose. */
export function inverseOrder(order: readonly number[]): number[] {
  return order.map((_, axis) => order.indexOf(axis))
}

export function broadcastTo(x: Tensor, shape: Shape): Tensor {
  return sameShape(x.dims, shape) ? x : apply(BroadcastTo, [x, setting(shape)])
}

export function sum(x: Tensor, axes: readonly number[] = upTo(x.dims.length), keep_dims: boolean = false): Tensor {
  return axes.length === 0 ? x : apply(Sum, [x, setting(axes)], { keep_dims })
}

/** Undoes a broadcast from `shape`, by summing over the axes that it added or stretched. */
export function sumTo(x: Tensor, shape: Shape): Tensor {
  if (sameShape(x.dims, shape)) return x
  const added = x.dims.length - shape.length
  const axes = upTo(x.dims.length).filter((axis) => axis < added || x.dims[axis] !== shape[axis - added])
  return reshape(sum(x, axes, added === 0), shape)
}

export function slice(x: Tensor, begin: readonly number[], size: Shape): Tensor {
  return sameShape(x.dims, size) ? x : apply(Slice, [x, setting(begin), setting(size)])
}

/** Zeros of the given shape, with `x` placed at `begin`. */
export function embed(x: Tensor, begin: readonly number[], shape: Shape): Tensor {
  if (sameShape(x.dims, shape)) return x
  const paddings = shape.flatMap((size, axis) => [begin[axis], size - begin[axis] - x.dims[axis]])
  return apply(Pad, [x, setting(paddings, [shape.length, 2])])
}

export function matMul(a: Tensor, b: Tensor, transposeA: boolean = false, transposeB: boolean = false): Tensor {
  return a.dims.length === 2 && b.dims.length === 2
    ? apply(MatMul, [a, b], { transpose_a: transposeA, transpose_b: transposeB })
    : apply(BatchMatMulV2, [a, b], { adj_x: transposeA, adj_y: transposeB })
}
