import type { DType } from '../../../shared/dtype.ts'
import type { Operand } from '../../runtime/native/launch.ts'
import { bytesOf, checkShape, decodeElements, type ElementType, type Layout } from './elements.ts'
import { damaged, quote, unsupported, wrongFormat } from './failures.ts'

const MAGIC = Buffer.from('\x93NUMPY', 'latin1')
const ALIGNMENT = 64

/** Only record dtypes need more than the 16 bits of length that version 1 has. */
export const MAX_NPY_HEADER_BYTES = 12 + 0xffff

const TYPES = new Map<string, ElementType>([
  ['f2', 'float16'],
  ['f4', 'float32'],
  ['f8', 'float64'],
  ['i1', 'int8'],
  ['i2', 'int16'],
  ['i4', 'int32'],
  ['i8', 'int64'],
  ['u1', 'uint8'],
  ['u2', 'uint16'],
  ['u4', 'uint32'],
  ['u8', 'uint64'],
  ['b1', 'bool'],
])

const REFUSED_KINDS: Readonly<Record<string, string>> = {
  c: 'complex numbers',
  f: 'long doubles',
  O: 'pickled Python objects',
  U: 'strings',
  S: 'byte strings',
  M: 'datetime64 values',
  m: 'timedelta64 values',
  V: 'raw bytes (which is how NumPy saves bfloat16)',
}

/** One entry of the Python dict that is the header. */
const ENTRY = /\s*['"](descr|fortran_order|shape)['"]\s*:\s*('[^']*'|"[^"]*"|True|False|\([^()]*\))\s*(?:,|$)/gy

function parseLayout(header: string): Layout {
  if (/['"]descr['"]\s*:\s*\[/.test(header)) {
    throw unsupported('The array has a structured dtype. Save each field as an array of its own.')
  }
  const body = header.startsWith('{') && header.endsWith('}') ? header.slice(1, -1).trim() : ''
  const entries = [...body.matchAll(ENTRY)]
  const { descr, fortran_order: order, shape } = Object.fromEntries(entries.map(([, key, value]) => [key, value]))
  const isWhole = entries.length === 3 && entries.map(([text]) => text).join('') === body
  if (!isWhole || !/^['"]/.test(descr) || !/^(True|False)$/.test(order) || !shape?.startsWith('(')) {
    throw damaged(`The header is not the dict of descr, fortran_order and shape that .npy has: ${quote(header, 120)}.`)
  }

  const code = descr.slice(1, -1).replace(/^[<>|=]/, '')
  const type = TYPES.get(code)
  if (type === undefined) {
    throw unsupported(
      `The array holds ${REFUSED_KINDS[code[0]] ?? 'an unknown type'} (dtype ${quote(descr.slice(1, -1))}), ` +
        "which a tensor cannot. Convert it before saving, as with astype('float32').",
    )
  }

  const sizes = shape.slice(1, -1).split(',')
  if (sizes.at(-1)!.trim() === '') sizes.pop()
  // Python 2 wrote long integers as 3L.
  const dims = sizes.map((size) => (/^\d+L?$/.test(size.trim()) ? Number.parseInt(size) : NaN))
  checkShape(dims)
  return { type, dims, bigEndian: descr[1] === '>', columnMajor: order === 'True' }
}

/** Needs no more of the file than `MAX_NPY_HEADER_BYTES`. */
export function parseNpyHeader(file: Uint8Array): { layout: Layout; dataStart: number } {
  const bytes = bytesOf(file)
  if (!MAGIC.equals(bytes.subarray(0, MAGIC.length))) throw wrongFormat('a .npy file', bytes)
  if (bytes.length < 12) throw damaged('The file ends inside its header.')
  const [major, minor] = bytes.subarray(6, 8)
  if (major < 1 || major > 3 || minor !== 0) {
    throw unsupported(`The file has .npy version ${major}.${minor}, and the known versions are 1.0, 2.0 and 3.0.`)
  }
  const headerStart = major === 1 ? 10 : 12
  const dataStart = headerStart + (major === 1 ? bytes.readUInt16LE(8) : bytes.readUInt32LE(8))
  if (dataStart > MAX_NPY_HEADER_BYTES) throw damaged(`A header of ${dataStart} bytes is too long for a plain array.`)
  if (dataStart > bytes.length) throw damaged('The file ends inside its header.')
  const header = bytes.toString(major === 3 ? 'utf8' : 'latin1', headerStart, dataStart)
  return { layout: parseLayout(header.trim()), dataStart }
}

export function decodeNpy(bytes: Uint8Array): Operand {
  const { layout, dataStart } = parseNpyHeader(bytes)
  return decodeElements(bytes.subarray(dataStart), layout)
}

function descrOf(dtype: DType): string {
  const code = [...TYPES].find(([, type]) => type === dtype)?.[0]
  if (code === undefined) throw unsupported(`NumPy has no ${dtype}. Use cast('float32'), or tf.io.writeSafetensors.`)
  return `${code.endsWith('1') ? '|' : '<'}${code}`
}

export function encodeNpy({ dtype, dims, storage }: Operand): Uint8Array {
  const shape = dims.length === 1 ? `${dims[0]},` : dims.join(', ')
  const dict = `{'descr': '${descrOf(dtype)}', 'fortran_order': False, 'shape': (${shape}), }`
  const length = Math.ceil((10 + dict.length + 1) / ALIGNMENT) * ALIGNMENT - 10
  const prefix = Uint8Array.of(1, 0, length & 0xff, length >> 8)
  return Buffer.concat([MAGIC, prefix, Buffer.from(`${dict.padEnd(length - 1)}\n`), bytesOf(storage)])
}
