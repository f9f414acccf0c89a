/** Elements on their way to and from TensorFlow, in our dtypes and in those that only it has. */
import { isDType } from '../../../shared/dtype.ts'
import { isUtf8 } from 'node:buffer'
import { type Shape, sizeOf } from '../../../shared/shape.ts'
import { describeValue, invalid } from '../../runtime/errors.ts'
import { encode } from '../../runtime/leaves.ts'
import type { Operand } from '../../runtime/native/launch.ts'
import { allocate, bytesOf, type Storage, viewAs } from '../../runtime/storage.ts'
import { Reader } from './message.ts'

/** A tensor that travels inside a request. Strings have a byte string each. */
export interface Literal {
  readonly dtype: string
  readonly dims: Shape
  readonly data: Uint8Array | readonly Uint8Array[]
}

const FOREIGN_ARRAYS: Readonly<Record<string, new (buffer: ArrayBuffer) => ArrayBufferView>> = {
  int8: Int8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
}

/** These refer to objects inside one TensorFlow process, and have no elements to read or to move. */
export function isOpaque(dtype: string): boolean {
  return dtype === 'resource' || dtype === 'variant'
}

export function literalOf({ dtype, dims, storage }: Operand): Literal {
  return { dtype, dims, data: bytesOf(storage) }
}

/** A scalar or a vector. */
export function numbers(values: number | readonly number[], dtype: Operand['dtype']): Literal {
  const isScalar = typeof values === 'number'
  return literalOf({
    dtype,
    dims: isScalar ? [] : [values.length],
    storage: encode(isScalar ? [values] : values, dtype),
  })
}

/** A string tensor from text, from bytes, or from arrays of them that nest evenly. */
export function strings(value: unknown): Literal {
  const dims: number[] = []
  for (let level = value; Array.isArray(level); level = level[0]) dims.push(level.length)
  const flatten = (item: unknown, axis: number): Uint8Array[] => {
    if (axis < dims.length && Array.isArray(item) && item.length === dims[axis]) {
      return Array.from(item).flatMap((inner) => flatten(inner, axis + 1))
    }
    if (axis === dims.length && (typeof item === 'string' || item instanceof Uint8Array)) return [Buffer.from(item)]
    throw invalid(
      `a string tensor is made of strings or Uint8Arrays in arrays of even length, not ${describeValue(item)}.`,
    )
  }
  return { dtype: 'string', dims, data: flatten(value, 0) }
}

/** From the reply to a `Read`. */
export function literalFromReply(dtype: string, dims: Shape, reply: Buffer): Literal {
  if (dtype !== 'string') return { dtype, dims, data: reply }
  const reader = new Reader(reply)
  return { dtype, dims, data: reader.list(() => reader.bytes(), sizeOf(dims)) }
}

export function assertReadable(dtype: string): void {
  if (isDType(dtype) || dtype === 'string' || dtype in FOREIGN_ARRAYS) return
  const advice = dtype.startsWith('complex')
    ? "Take its parts with tf.execute('Real', [t]) and tf.execute('Imag', [t])."
    : "Pass it to TensorFlow's ops with tf.execute."
  throw invalid(`JavaScript has no array for the elements of a ${dtype} tensor. ${advice}`)
}

/** A foreign dtype gives an array of another kind than `Storage`, which reading can index and no kernel accepts. */
export function storageOf({ dtype, dims, data }: Literal): Storage {
  if (!(data instanceof Uint8Array)) {
    const texts = data.map((bytes) => (isUtf8(bytes) ? Buffer.from(bytes).toString() : Uint8Array.from(bytes)))
    return texts as unknown as Storage
  }
  if (!isDType(dtype)) return new FOREIGN_ARRAYS[dtype](Uint8Array.from(data).buffer) as Storage
  if (data.length === data.buffer.byteLength) return viewAs(dtype, data.buffer, 0, sizeOf(dims))
  const storage = allocate(dtype, sizeOf(dims))
  bytesOf(storage).set(data)
  return storage
}
