import { createGunzip } from 'node:zlib'
import { checkAllocation } from '../../runtime/storage.ts'
import { damaged } from './failures.ts'

/** Compressed data, which can be expanded from its start any number of times. */
export interface Packed {
  readonly packedLength: number
  open(): AsyncIterable<Buffer> | Promise<AsyncIterable<Buffer>>
}

/** Deflate spends at least two bits on a run of 258 bytes. */
const MAX_DEFLATE_RATIO = 1032

/** Real data seldom shrinks by more than this. What does is measured before any of it is kept. */
const PLAUSIBLE_RATIO = 16

export function isGzipped(bytes: Uint8Array): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b
}

export function gzipped(bytes: Uint8Array): Packed {
  return { packedLength: bytes.length, open: () => createGunzip({ chunkSize: 2 ** 18 }).end(bytes) }
}

async function* chunksOf(packed: Packed): AsyncGenerator<Buffer> {
  try {
    yield* await packed.open()
  } catch (error) {
    throw damaged(`The compressed data is cut short or corrupt (${(error as Error).message}).`)
  }
}

/** The first `length` bytes or more, or all if there are fewer. */
export async function peek(packed: Packed, length: number): Promise<Buffer> {
  const chunks: Buffer[] = []
  let seen = 0
  for await (const chunk of chunksOf(packed)) {
    chunks.push(chunk)
    if ((seen += chunk.length) >= length) break
  }
  return Buffer.concat(chunks)
}

/** Everything, or undefined if that is more than `max` bytes or fewer than `min`. A bomb costs no memory. */
export async function expand(packed: Packed, min: number, max: number): Promise<Buffer | undefined> {
  const plausible = Math.max(2 ** 22, packed.packedLength * PLAUSIBLE_RATIO)
  const chunks: Buffer[] = []
  let length = 0
  for await (const chunk of chunksOf(packed)) {
    if ((length += chunk.length) > max) return undefined
    if (length <= plausible) chunks.push(chunk)
  }
  if (length < min) return undefined
  if (length <= plausible) return Buffer.concat(chunks)

  const whole = Buffer.allocUnsafeSlow(length)
  let filled = 0
  for await (const chunk of chunksOf(packed)) filled += chunk.copy(whole, filled)
  return whole
}

/** Everything, which a header says is `length` bytes. */
export async function expandExactly(packed: Packed, length: number): Promise<Buffer> {
  if (length <= packed.packedLength * MAX_DEFLATE_RATIO) {
    checkAllocation('uint8', length)
    const whole = await expand(packed, length, length)
    if (whole !== undefined) return whole
  }
  throw damaged(`The compressed data does not expand to the ${length} bytes that its header describes.`)
}
