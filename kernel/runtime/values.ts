import { isHalf } from '../../shared/dtype.ts'
import { type Shape, sizeOf } from '../../shared/shape.ts'
import { invalid } from './errors.ts'
import { contentsOf, isHandle } from './handle.ts'
import { castInto, diversion, type Operand } from './native/launch.ts'
import { allocate } from './storage.ts'

/** A tensor's elements as JS reads them. */
export type TensorData = Float32Array | Float64Array | Int32Array | BigInt64Array | Uint8Array

/** The typed array that each dtype reads as. */
export interface DataTypeMap {
  float32: Float32Array
  float64: Float64Array
  float16: Float32Array
  bfloat16: Float32Array
  int32: Int32Array
  int64: BigInt64Array
  uint8: Uint8Array
  bool: Uint8Array
}

/** A number, or arrays of them nested as deep as a tensor's rank. */
export type NestedValues = number | bigint | NestedValues[]

/** The elements in a form that JS can index. It may be the tensor's own storage, so it must not be written to. */
export function valuesOf(tensor: Operand): TensorData {
  diversion.sink?.beforeRead(tensor)
  const { dtype, dims, storage } = tensor
  if (storage.length === 0 && sizeOf(dims) > 0) {
    throw invalid(
      "The tensor's memory is gone: the buffer given to tf.wrap was transferred or shrunk. Copy with tf.tensor.",
    )
  }
  if (!isHalf(dtype)) return storage as TensorData
  const wide = allocate('float32', storage.length)
  castInto({ dtype, dims, storage }, { dtype: 'float32', dims, storage: wide })
  return wide as Float32Array
}

/** The elements in an array of their own. */
export function copyOut(tensor: Operand): TensorData {
  return valuesOf(tensor).slice()
}

export function nest(values: TensorData, shape: Shape, axis: number = 0, offset: number = 0): NestedValues {
  if (axis === shape.length) return values[offset]
  const stride = sizeOf(shape, axis + 1)
  const rows: NestedValues[] = []
  for (let row = 0; row < shape[axis]; row++) rows.push(nest(values, shape, axis + 1, offset + row * stride))
  return rows
}

/** The elements of a small integer tensor that an op takes as a setting, such as a shape or a list of axes. */
export function integersOf(tensor: Operand): number[] {
  const contents = contentsOf(tensor)
  if (isHandle(contents) && contents.components !== undefined) {
    const [first, ...others] = contents.components.map(integersOf)
    if (others.every((other) => other.join() === first.join())) return first
  }
  const integers: number[] = []
  const { storage } = tensor
  for (let index = 0; index < storage.length; index++) integers.push(Number(storage[index]))
  return integers
}
