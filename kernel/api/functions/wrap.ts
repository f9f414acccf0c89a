import { types } from 'node:util'
import type { DType } from '../../../shared/dtype.ts'
import { formatShape, sizeOf } from '../../../shared/shape.ts'
import { leaf } from '../../runtime/leaves.ts'
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import { noteBorrowed, type Storage } from '../../runtime/storage.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import type { TensorData } from '../../runtime/values.ts'
import { badArgument, badCall, checkShape } from '../arguments.ts'

type View = new (buffer: ArrayBufferLike, byteOffset: number, length: number) => Storage

const KINDS: readonly { dtype: DType; isKind: (values: unknown) => boolean; View: View }[] = [
  { dtype: 'float32', isKind: types.isFloat32Array, View: Float32Array },
  { dtype: 'float64', isKind: types.isFloat64Array, View: Float64Array },
  { dtype: 'int32', isKind: types.isInt32Array, View: Int32Array },
  { dtype: 'int64', isKind: types.isBigInt64Array, View: BigInt64Array },
  { dtype: 'uint8', isKind: types.isUint8Array, View: Uint8Array },
]

const releases = new FinalizationRegistry<() => void>((release) => release())

function adopt(values: TensorData, shape: readonly number[] | null | undefined): Tensor {
  const kind = KINDS.find(({ isKind }) => isKind(values))
  if (kind === undefined) {
    const kinds = 'a Float32Array, Float64Array, Int32Array, BigInt64Array or Uint8Array (tf.tensor copies others)'
    throw badArgument('wrap', 'values', kinds, values)
  }
  const dims = shape == null ? [values.length] : checkShape('wrap', shape)
  if (sizeOf(dims) !== values.length) {
    throw badCall('wrap', `shape ${formatShape(dims)} takes ${sizeOf(dims)} values, but got ${values.length}.`)
  }
  noteBorrowed(values)
  // A view of our own dies with the last tensor, though the caller keeps theirs. And it is no Buffer, whose slice()
  // would make dataSync() hand out the tensor's memory.
  return leaf(new kind.View(values.buffer, values.byteOffset, values.length), dims, kind.dtype)
}

/**
 * A tensor on the memory of a typed array, with no copy. You promise not to write to the array again, or not before
 * `release` is called: that happens once, when no tensor uses the memory any more, or at once if this call fails.
 */
export function wrap<R extends Rank = AnyRank>(
  values: TensorData,
  shape?: readonly number[] | null,
  options: { release?: () => void } = {},
): Tensor<R> {
  const release = options?.release
  if (typeof options !== 'object' || (release !== undefined && typeof release !== 'function')) {
    throw badArgument('wrap', 'the third argument', 'an object with a function, as in { release() {…} }', options)
  }
  try {
    const tensor = adopt(values, shape)
    if (release !== undefined) releases.register(tensor.contents, release)
    return tensor
  } catch (error) {
    release?.()
    throw error
  }
}
