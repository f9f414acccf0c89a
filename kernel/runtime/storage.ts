import { totalmem } from 'node:os'
import { BYTES_PER_ELEMENT, type DType } from '../../shared/dtype.ts'
import { TapescopeError } from './errors.ts'
import { recycleIfDue } from './recycling.ts'

/** A tensor's elements. Halves are stored as their 16 bits, bools as bytes. */
export type Storage = Float32Array | Float64Array | Uint16Array | Int32Array | BigInt64Array | Uint8Array

const GIB = 2 ** 30

/** The largest tensor: 4 GiB is the longest buffer that Node 20 makes, and half the memory leaves room for a result. */
export const MAX_TENSOR_BYTES: number = Math.min(4 * GIB, (process.constrainedMemory() || Infinity) / 2, totalmem() / 2)

/** Small tensors are cut from a shared slab, which is four times faster than giving each an ArrayBuffer. */
const SLAB_BYTES = 8192
const MAX_SLAB_CUT = 512

let slab = new ArrayBuffer(SLAB_BYTES)
let slabUsed = 0

/**
 * Up to this size an ArrayBuffer costs more than an op's arithmetic, so tensors of like size share one. A tensor that is
 * kept keeps its neighbours' memory, so they are few.
 */
const MAX_SHARED_BYTES = 16_384
const SHARERS = 8

/** By the power of two that the size rounds up to. */
const shared = Array.from({ length: Math.log2(MAX_SHARED_BYTES) + 1 }, () => ({ buffer: new ArrayBuffer(0), used: 0 }))

export function viewAs(dtype: DType, buffer: ArrayBufferLike, offset: number, length: number): Storage {
  switch (dtype) {
    case 'float32':
      return new Float32Array(buffer, offset, length)
    case 'int32':
      return new Int32Array(buffer, offset, length)
    case 'float64':
      return new Float64Array(buffer, offset, length)
    case 'bool':
    case 'uint8':
      return new Uint8Array(buffer, offset, length)
    case 'int64':
      return new BigInt64Array(buffer, offset, length)
    case 'float16':
    case 'bfloat16':
      return new Uint16Array(buffer, offset, length)
  }
}

export function bytesOf(storage: Storage): Uint8Array {
  return new Uint8Array(storage.buffer, storage.byteOffset, storage.byteLength)
}

function exhausted(dtype: DType, length: number, reason: string): TapescopeError {
  const gib = Number(((length * BYTES_PER_ELEMENT[dtype]) / GIB).toPrecision(3))
  return new TapescopeError(
    'RESOURCE_EXHAUSTED',
    `${length} ${dtype} elements need ${gib} GiB, ${reason}. Use smaller batches, or look for an unintended broadcast.`,
  )
}

/** Refuses a tensor over the size limit. Call it before building any large intermediate for one. */
export function checkAllocation(dtype: DType, length: number): void {
  if (length * BYTES_PER_ELEMENT[dtype] <= MAX_TENSOR_BYTES) return
  throw exhausted(dtype, length, `over the limit of ${Number((MAX_TENSOR_BYTES / GIB).toPrecision(3))} GiB a tensor`)
}

const borrowed = new WeakSet<ArrayBufferLike>()
let hasBorrowed = false

/** Notes memory that the user still holds, and so could transfer or shrink at any time. */
export function noteBorrowed({ buffer }: Storage): void {
  borrowed.add(buffer)
  hasBorrowed = true
}

export function isBorrowed(storage: Storage): boolean {
  return hasBorrowed && borrowed.has(storage.buffer)
}

function newBuffer(bytes: number): ArrayBuffer {
  recycleIfDue(bytes)
  return Buffer.allocUnsafeSlow(bytes).buffer
}

function allocateShared(dtype: DType, length: number, bytes: number): Storage {
  const stride = (bytes + 63) & ~63
  const place = shared[32 - Math.clz32(bytes - 1)]
  if (place.used + stride > place.buffer.byteLength) {
    place.buffer = newBuffer(SHARERS * stride)
    place.used = 0
  }
  place.used += stride
  return viewAs(dtype, place.buffer, place.used - stride, length)
}

/** Memory that V8 owns and frees. It is not zeroed: whoever allocates must write every element. */
export function allocate(dtype: DType, length: number): Storage {
  const bytes = length * (dtype === 'float32' ? 4 : BYTES_PER_ELEMENT[dtype])
  if (bytes <= MAX_SLAB_CUT) {
    if (slabUsed + bytes > SLAB_BYTES) {
      slab = new ArrayBuffer(SLAB_BYTES)
      slabUsed = 0
    }
    const offset = slabUsed
    slabUsed += (bytes + 7) & ~7
    return viewAs(dtype, slab, offset, length)
  }
  checkAllocation(dtype, length)
  try {
    if (bytes <= MAX_SHARED_BYTES) return allocateShared(dtype, length, bytes)
    return viewAs(dtype, newBuffer(bytes), 0, length)
  } catch {
    throw exhausted(dtype, length, 'more than the system can give now')
  }
}
