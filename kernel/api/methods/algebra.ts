import type { Rank } from '../../runtime/rank.ts'
import { Tensor, type Tensor1D } from '../../runtime/tensor.ts'
import type { Axes } from '../arguments.ts'
import { dot, matMul } from '../functions/products.ts'
import * as reductions from '../functions/reductions.ts'
import { topk, unique } from '../functions/searching.ts'
import { euclideanNorm, logSumExp, norm } from '../functions/statistics.ts'
import type { Operand } from '../operands.ts'
import { installMethods } from './install.ts'

/** The chained forms of the reductions and products. */
export interface AlgebraMethods<R extends Rank> {
  /** The sum over the given axes, or over all. `keepDims` leaves them in the shape with size 1. */
  sum<T extends Tensor = Tensor>(axis?: Axes, keepDims?: boolean): T
  /** The product over the given axes, or over all. */
  prod<T extends Tensor = Tensor>(axis?: Axes, keepDims?: boolean): T
  /** The mean over the given axes, or over all. Integers and bools give float32. */
  mean<T extends Tensor = Tensor>(axis?: Axes, keepDims?: boolean): T
  /** The largest element over the given axes, or over all. Tied elements share the gradient evenly. */
  max<T extends Tensor = Tensor>(axis?: Axes, keepDims?: boolean): T
  /** The smallest element over the given axes, or over all. Tied elements share the gradient evenly. */
  min<T extends Tensor = Tensor>(axis?: Axes, keepDims?: boolean): T
  /** Whether every bool is true, over the given axes or over all. */
  all<T extends Tensor = Tensor>(axis?: Axes, keepDims?: boolean): T
  /** Whether some bool is true, over the given axes or over all. */
  any<T extends Tensor = Tensor>(axis?: Axes, keepDims?: boolean): T
  /** The int32 position of the largest element along an axis, by default axis 0. It has no gradient. */
  argMax<T extends Tensor = Tensor>(axis?: number): T
  /** The int32 position of the smallest element along an axis, by default axis 0. It has no gradient. */
  argMin<T extends Tensor = Tensor>(axis?: number): T
  /** Running sums along an axis, by default axis 0. `exclusive` leaves each element out of its own sum. */
  cumsum(axis?: number, exclusive?: boolean, reverse?: boolean): Tensor<R>
  /** Running products along an axis, by default axis 0. `exclusive` leaves each element out of its own product. */
  cumprod(axis?: number, exclusive?: boolean, reverse?: boolean): Tensor<R>
  /** log(sum(exp(x))) over the given axes, or over all, without overflow. */
  logSumExp<T extends Tensor = Tensor>(axis?: Axes, keepDims?: boolean): T
  /** A vector or matrix norm. The default is the Euclidean length of all the elements, whose gradient at 0 is NaN. */
  norm<T extends Tensor = Tensor>(ord?: number | 'euclidean' | 'fro', axis?: Axes, keepDims?: boolean): T
  /** The square root of the sum of squares over the given axes, or over all. Its gradient at 0 is NaN. */
  euclideanNorm<T extends Tensor = Tensor>(axis?: Axes, keepDims?: boolean): T
  /** The `k` largest values along the last axis, in descending order, with their int32 positions. */
  topk(k?: number, sorted?: boolean): { values: Tensor<R>; indices: Tensor<R> }
  /** The distinct slices along an axis, and for each original slice its position among them. */
  unique(axis?: number): { values: Tensor<R>; indices: Tensor1D }
  /** The matrix product of the last two axes. Any axes before those are batch axes, and broadcast. */
  matMul<T extends Tensor = Tensor>(b: Operand, transposeA?: boolean, transposeB?: boolean): T
  /** The product of vectors and matrices: a sum over this tensor's last axis and the first of `b`. */
  dot<T extends Tensor = Tensor>(b: Operand): T
}

installMethods<AlgebraMethods<Rank>>(Tensor.prototype, {
  ...reductions,
  logSumExp,
  norm,
  euclideanNorm,
  topk,
  unique,
  matMul,
  dot,
})
