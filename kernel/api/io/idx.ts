import { BYTES_PER_ELEMENT } from '../../../shared/dtype.ts'
import type { Operand } from '../../runtime/native/launch.ts'
import { expandExactly, gzipped, isGzipped, peek } from './compression.ts'
import {
  byteLengthOf,
  bytesOf,
  checkShape,
  decodeElements,
  type ElementType,
  type Layout,
  swapBytes,
} from './elements.ts'
import { damaged, unsupported, wrongFormat } from './failures.ts'

const TYPES = new Map<number, ElementType>([
  [0x08, 'uint8'],
  [0x09, 'int8'],
  [0x0b, 'int16'],
  [0x0c, 'int32'],
  [0x0d, 'float32'],
  [0x0e, 'float64'],
])

/** Two zeros, the type and the rank, and then four bytes an axis. */
function headerLength(rank: number): number {
  return 4 + 4 * rank
}

function parseHeader(bytes: Buffer): Layout {
  const type = TYPES.get(bytes[2])
  if (bytes[0] !== 0 || bytes[1] !== 0 || type === undefined) throw wrongFormat('an IDX file', bytes)
  if (bytes.length < headerLength(bytes[3] ?? 0)) throw damaged('The file ends inside its header.')
  const dims = Array.from({ length: bytes[3] }, (_, axis) => bytes.readUInt32BE(headerLength(axis)))
  checkShape(dims)
  return { type, dims, bigEndian: true }
}

export async function decodeIdx(file: Uint8Array): Promise<Operand> {
  const packed = isGzipped(file) ? gzipped(file) : undefined
  const layout = parseHeader(packed ? await peek(packed, headerLength(255)) : bytesOf(file))
  const dataStart = headerLength(layout.dims.length)
  const bytes = packed ? await expandExactly(packed, dataStart + byteLengthOf(layout)) : file
  return decodeElements(bytes.subarray(dataStart), layout)
}

export function encodeIdx({ dtype, dims, storage }: Operand): Uint8Array {
  const code = [...TYPES].find(([, type]) => type === dtype)?.[0]
  if (code === undefined) throw unsupported(`IDX has no ${dtype}. Cast to uint8, int32, float32 or float64.`)
  const header = Buffer.alloc(headerLength(dims.length))
  header[2] = code
  header[3] = dims.length
  dims.forEach((size, axis) => header.writeUInt32BE(size, headerLength(axis)))
  const bytes = Buffer.concat([header, bytesOf(storage)])
  swapBytes(bytes.subarray(header.length), BYTES_PER_ELEMENT[dtype])
  return bytes
}
