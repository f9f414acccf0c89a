import { BYTES_PER_ELEMENT, type DType } from '../../../shared/dtype.ts'
import { formatShape, type Shape, sizeOf, stridesOf } from '../../../shared/shape.ts'
import { MAX_RANK } from '../../runtime/device.ts'
import type { Operand } from '../../runtime/native/launch.ts'
import { allocate, type Storage } from '../../runtime/storage.ts'
import { damaged, unsupported } from './failures.ts'

/** The types that files hold and tensors do not, each with its width and the dtype that keeps every value. */
const WIDENED = {
  int8: { width: 1, dtype: 'int32', View: Int8Array },
  int16: { width: 2, dtype: 'int32', View: Int16Array },
  uint16: { width: 2, dtype: 'int32', View: Uint16Array },
  uint32: { width: 4, dtype: 'int64', View: Uint32Array },
  uint64: { width: 8, dtype: 'int64', View: BigUint64Array },
} as const

export type ElementType = DType | keyof typeof WIDENED

/** How a file's header says that an array is stored. */
export interface Layout {
  readonly type: ElementType
  readonly dims: Shape
  readonly bigEndian?: boolean
  readonly columnMajor?: boolean
}

const MAX_ELEMENTS = 2 ** 32

function isWidened(type: ElementType): type is keyof typeof WIDENED {
  return Object.hasOwn(WIDENED, type)
}

function widthOf(type: ElementType): number {
  return isWidened(type) ? WIDENED[type].width : BYTES_PER_ELEMENT[type]
}

export function checkShape(dims: unknown): asserts dims is Shape {
  if (!Array.isArray(dims) || !dims.every((size) => Number.isInteger(size) && size >= 0)) {
    throw damaged('The shape in the header is not a list of sizes.')
  }
  if (dims.length > MAX_RANK) throw unsupported(`The array has ${dims.length} axes, and the limit is ${MAX_RANK}.`)
  // An axis of size 0 makes any shape fit in no bytes, so it must not excuse the others.
  if (sizeOf(dims.filter((size) => size > 0)) > MAX_ELEMENTS) {
    throw damaged(`The header gives the shape ${formatShape(dims)}, which no tensor can have.`)
  }
}

export function byteLengthOf({ type, dims }: Layout): number {
  return sizeOf(dims) * widthOf(type)
}

export function checkByteLength(layout: Layout, available: number): void {
  const needed = byteLengthOf(layout)
  if (available === needed) return
  throw damaged(
    `The header describes ${layout.type}${formatShape(layout.dims)}, which takes ${needed} bytes, but there are ` +
      `${available}. ${available < needed ? 'The file may be cut short.' : 'The header is wrong, or more data follows.'}`,
  )
}

/** A view of the memory behind a typed array. */
export function bytesOf(view: ArrayBufferView): Buffer {
  return Buffer.from(view.buffer, view.byteOffset, view.byteLength)
}

/** Reverses each element's bytes in place. */
export function swapBytes(bytes: Buffer, width: number): void {
  if (width === 2) bytes.swap16()
  else if (width === 4) bytes.swap32()
  else if (width === 8) bytes.swap64()
}

function copyInRowOrder(source: Uint8Array, target: Buffer, layout: Layout): void {
  const { dims } = layout
  const width = widthOf(layout.type)
  if (layout.columnMajor && dims.length > 1) {
    const strides = stridesOf(dims.toReversed()).reverse()
    const position = dims.map(() => 0)
    for (let to = 0, from = 0; to < target.length; to += width) {
      for (let byte = 0; byte < width; byte++) target[to + byte] = source[from * width + byte]
      for (let axis = dims.length - 1; axis >= 0; axis--) {
        from += strides[axis]
        if (++position[axis] < dims[axis]) break
        from -= strides[axis] * dims[axis]
        position[axis] = 0
      }
    }
  } else {
    target.set(source)
  }
  if (layout.bigEndian) swapBytes(target, width)
}

function widen(source: Uint8Array, layout: Layout, type: keyof typeof WIDENED): Storage {
  const { dtype, View } = WIDENED[type]
  const storage = allocate(dtype, sizeOf(layout.dims))
  const narrow = new View(storage.length)
  copyInRowOrder(source, bytesOf(narrow), layout)
  for (let index = 0; index < narrow.length; index++) {
    storage[index] = dtype === 'int64' ? BigInt(narrow[index]) : narrow[index]
    if (type === 'uint64' && storage[index] < 0) {
      throw unsupported(`The uint64 value ${narrow[index]} does not fit int64, the widest integer dtype.`)
    }
  }
  return storage
}

/** Copies a file's elements into storage of their own: row-major, little-endian and of a dtype that we have. */
export function decodeElements(source: Uint8Array, layout: Layout): Operand {
  checkByteLength(layout, source.length)
  const { type, dims } = layout
  if (isWidened(type)) return { dtype: WIDENED[type].dtype, dims, storage: widen(source, layout, type) }
  const storage = allocate(type, sizeOf(dims))
  copyInRowOrder(source, bytesOf(storage), layout)
  // Kernels rely on true being 1.
  if (type === 'bool') for (let index = 0; index < storage.length; index++) if (storage[index] > 1) storage[index] = 1
  return { dtype: type, dims, storage }
}

/** As a key, this name would change the record that holds the tensors instead of adding to it. */
export function checkTensorName(name: string): void {
  if (name === '__proto__') throw unsupported('A tensor cannot be named "__proto__".')
}
