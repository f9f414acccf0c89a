import type { Rank } from '../../runtime/rank.ts'
import {
  type Scalar,
  Tensor,
  type Tensor1D,
  type Tensor2D,
  type Tensor3D,
  type Tensor4D,
  type Tensor5D,
} from '../../runtime/tensor.ts'
import type { DType } from '../../../shared/dtype.ts'
import type { Axes } from '../arguments.ts'
import { gather, oneHot, unsortedSegmentSum } from '../functions/indexing.ts'
import { concat, split, stack, unstack } from '../functions/joining.ts'
import * as padding from '../functions/padding.ts'
import * as shaping from '../functions/shaping.ts'
import * as slicing from '../functions/slicing.ts'
import { type Operand, toTensor } from '../operands.ts'
import { at } from '../subscripts.ts'
import { installMethods } from './install.ts'

type Sizes = readonly number[]

/** The chained forms of the functions that reshape, cut, join and index. */
export interface StructureMethods<R extends Rank> {
  /** The same elements in the same order, in another shape. One size may be -1, which is then worked out. */
  reshape<T extends Tensor = Tensor>(shape: Sizes): T
  /** The same elements in the shape of another tensor. */
  reshapeAs<Other extends Rank>(other: Tensor<Other>): Tensor<Other>
  /** The elements as a vector. */
  flatten(): Tensor1D
  /** The only element, as a tensor with no axes. */
  asScalar(): Scalar
  /** The elements as a vector. */
  as1D(): Tensor1D
  /** The elements as a matrix. */
  as2D(rows: number, columns: number): Tensor2D
  /** The elements on three axes. */
  as3D(rows: number, columns: number, depth: number): Tensor3D
  /** The elements on four axes. */
  as4D(rows: number, columns: number, depth: number, depth2: number): Tensor4D
  /** The elements on five axes. */
  as5D(rows: number, columns: number, depth: number, depth2: number, depth3: number): Tensor5D
  /** Reorders the axes: axis i of the result is axis `perm[i]` of this. By default their order is reversed. */
  transpose(perm?: Sizes | null): Tensor<R>
  /** Inserts an axis of size 1, by default in front. */
  expandDims<T extends Tensor = Tensor>(axis?: number): T
  /** Removes the given axes of size 1, or all such axes. */
  squeeze<T extends Tensor = Tensor>(axis?: Axes): T
  /** Repeats this along new leading axes and along axes of size 1, until it has the shape. */
  broadcastTo(shape: Sizes): Tensor
  /** Repeats the whole tensor, `reps[i]` times along axis i. */
  tile(reps: Sizes): Tensor<R>
  /** Reverses the order of the elements along the given axes, or along all. */
  reverse(axis?: Axes): Tensor<R>
  /** Joins this and one or more others along an existing axis, by default axis 0. */
  concat(others: Tensor | readonly Operand[], axis?: number): Tensor<R>
  /** Joins this and one or more others of the same shape along a new axis, by default in front. */
  stack<T extends Tensor = Tensor>(others: Tensor | readonly Operand[], axis?: number): T
  /** Cuts this along an axis into that many equal parts, or into parts of the given sizes, of which one may be -1. */
  split<T extends Tensor = Tensor<R>>(numOrSizeSplits: number | Sizes, axis?: number): T[]
  /** The slices along an axis, by default axis 0, each without that axis. */
  unstack<T extends Tensor = Tensor>(axis?: number): T[]
  /** Surrounds this with a constant, by default 0. `paddings` has a [before, after] pair for each axis. */
  pad(paddings: readonly Sizes[], constantValue?: number): Tensor<R>
  /** Surrounds this with its mirror image, which repeats the edge only if `mode` is 'symmetric'. */
  mirrorPad(paddings: readonly Sizes[], mode: 'reflect' | 'symmetric'): Tensor<R>
  /**
   * Slices in NumPy's notation, as in `t.at(':, 1:3, -1')`, `t.at('..., ::-1')` or `t.at(i, j)`. An integer removes its
   * axis, and `None` adds one.
   */
  at<T extends Tensor = Tensor>(...subscripts: (string | number)[]): T
  /** The block that starts at `begin` and has the given size, where -1 means up to the end. See also `at`. */
  slice(begin: number | Sizes, size?: number | Sizes | null): Tensor<R>
  /** TensorFlow's general slice, with a bit an axis in each mask. `at('::2, -1')` says the same more plainly. */
  stridedSlice(
    begin: Sizes,
    end: Sizes,
    strides?: Sizes | null,
    beginMask?: number,
    endMask?: number,
    ellipsisMask?: number,
    newAxisMask?: number,
    shrinkAxisMask?: number,
  ): Tensor
  /** The slices at the given positions along an axis, by default axis 0. The first `batchDims` axes pair up. */
  gather<T extends Tensor = Tensor>(indices: Operand, axis?: number, batchDims?: number): T
  /** Adds a last axis of size `depth`, with `onValue` (1) at each of these indices and `offValue` (0) elsewhere. */
  oneHot<T extends Tensor = Tensor>(depth: number, onValue?: number, offValue?: number, dtype?: DType): T
  /** Adds up the slices that have the same segment id. Slices with a negative id are left out. */
  unsortedSegmentSum<T extends Tensor = Tensor>(segmentIds: Operand, numSegments: number): T
}

function withSizes(rank: number): (x: Tensor, ...sizes: number[]) => Tensor {
  return (x, ...sizes) =>
    shaping.reshape(
      x,
      Array.from({ length: rank }, (_, axis) => sizes[axis]),
    )
}

function flatten(x: Tensor): Tensor {
  return shaping.reshape(x, [x.size])
}

function together(x: Tensor, others: Operand | readonly Operand[]): Operand[] {
  return Array.isArray(others) ? [x, ...(others as Operand[])] : [x, others as Operand]
}

installMethods<StructureMethods<Rank>>(Tensor.prototype, {
  ...shaping,
  ...slicing,
  ...padding,
  at,
  reshapeAs: (x: Tensor, other: Tensor) => shaping.reshape(x, toTensor('reshapeAs', other).dims),
  flatten,
  asScalar: withSizes(0),
  as1D: flatten,
  as2D: withSizes(2),
  as3D: withSizes(3),
  as4D: withSizes(4),
  as5D: withSizes(5),
  concat: (x: Tensor, others: Operand, axis?: number) => concat(together(x, others), axis),
  stack: (x: Tensor, others: Operand, axis?: number) => stack(together(x, others), axis),
  split,
  unstack,
  gather,
  oneHot,
  unsortedSegmentSum,
})
