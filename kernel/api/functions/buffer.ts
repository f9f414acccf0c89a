import { type DType, isHalf } from '../../../shared/dtype.ts'
import { formatShape, type Shape, sizeOf, stridesOf } from '../../../shared/shape.ts'
import { describeValue, invalid } from '../../runtime/errors.ts'
import { encode } from '../../runtime/leaves.ts'
import type { AnyRank, Rank, ShapeMap } from '../../runtime/rank.ts'
import { allocate } from '../../runtime/storage.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import type { DataTypeMap, TensorData } from '../../runtime/values.ts'
import { badCall, checkDType, checkShape } from '../arguments.ts'
import { checkElement, fromValues } from '../conversion.ts'

/**
 * An array with a shape whose elements can be set one by one, and then made into a tensor. Make one with `tf.buffer`.
 */
export class TensorBuffer<R extends Rank = AnyRank, D extends DType = 'float32'> {
  /** The dtype of the tensor that this will become. */
  readonly dtype: D
  /** The number of elements. */
  readonly size: number
  /** The elements in row-major order. You may write to them. */
  readonly values: DataTypeMap[D]
  private readonly dims: Shape

  constructor(shape: readonly number[], dtype: D, values?: DataTypeMap[D] | null) {
    this.dims = checkShape('buffer', shape)
    this.dtype = checkDType('buffer', dtype) as D
    this.size = sizeOf(this.dims)
    if (values != null && values.length !== this.size) {
      throw badCall('buffer', `shape ${formatShape(this.dims)} takes ${this.size} values, but got ${values.length}.`)
    }
    this.values = values ?? (zeroed(dtype, this.size) as DataTypeMap[D])
  }

  /** The size of each axis. */
  get shape(): ShapeMap[R] {
    return this.dims.slice() as ShapeMap[R]
  }

  /** The number of axes. */
  get rank(): number {
    return this.dims.length
  }

  /** Sets the element at the given coordinates. The value comes first. */
  set(value: number | bigint | boolean, ...locs: number[]): void {
    const element = encode([checkElement('TensorBuffer.set', value, this.dtype)], heldAs(this.dtype))[0]
    const values: { [index: number]: number | bigint } = this.values
    values[this.locToIndex(locs)] = element
  }

  /** The element at the given coordinates. */
  get(...locs: number[]): DataTypeMap[D][number] {
    return this.values[this.locToIndex(locs)]
  }

  /** The position in `values` of the element at the given coordinates. */
  locToIndex(locs: readonly number[]): number {
    const { dims } = this
    const isInside = (loc: number, axis: number): boolean => Number.isInteger(loc) && loc >= 0 && loc < dims[axis]
    if (locs?.length === 0 && this.size === 1) return 0
    if (!Array.isArray(locs) || locs.length !== dims.length || !locs.every(isInside)) {
      throw invalid(`A buffer of shape ${formatShape(dims)} has no element at ${describeValue(locs)}.`)
    }
    return locs.reduce((index, loc, axis) => index * dims[axis] + loc, 0)
  }

  /** The coordinates of the element at a position in `values`. */
  indexToLoc(index: number): number[] {
    if (!Number.isInteger(index) || index < 0 || index >= this.size) {
      throw invalid(`A buffer of ${this.size} elements has no position ${describeValue(index)}.`)
    }
    return stridesOf(this.dims).map((stride, axis) => Math.floor(index / stride) % this.dims[axis])
  }

  /** A tensor with a copy of the elements. */
  toTensor(): Tensor<R> {
    return fromValues('buffer', this.values, this.dims, this.dtype)
  }
}

function heldAs(dtype: DType): DType {
  return isHalf(dtype) ? 'float32' : dtype
}

function zeroed(dtype: DType, size: number): TensorData {
  const storage = allocate(heldAs(dtype), size) as TensorData
  // A small allocation shares its ArrayBuffer with tensors, which the user must not reach.
  const own = storage.byteLength === storage.buffer.byteLength ? storage : storage.slice()
  new Uint8Array(own.buffer).fill(0)
  return own
}

/** A buffer of zeros, or on the given values, to fill in element by element and then turn into a tensor. */
export function buffer<R extends Rank = AnyRank, D extends DType = 'float32'>(
  shape: readonly number[],
  dtype: D = 'float32' as D,
  values?: DataTypeMap[D],
): TensorBuffer<R, D> {
  return new TensorBuffer(shape, dtype, values)
}
