import { BYTES_PER_ELEMENT } from '../../../shared/dtype.ts'
import type { Operand } from '../../runtime/native/launch.ts'
import { MAX_TENSOR_BYTES } from '../../runtime/storage.ts'
import { bytesOf, checkByteLength, checkShape, checkTensorName, decodeElements } from './elements.ts'
import type { ElementType, Layout } from './elements.ts'
import { damaged, formatBytes, located, quote, tooLarge, unsupported, wrongFormat } from './failures.ts'
import { isRecord } from './options.ts'

const METADATA = '__metadata__'

/** Room for some 100,000 tensors. Parsed JSON takes many times the memory of its text. */
const MAX_HEADER_BYTES = 2 ** 24

const TYPES = new Map<string, ElementType>([
  ['F64', 'float64'],
  ['F32', 'float32'],
  ['F16', 'float16'],
  ['BF16', 'bfloat16'],
  ['I64', 'int64'],
  ['I32', 'int32'],
  ['I16', 'int16'],
  ['I8', 'int8'],
  ['U64', 'uint64'],
  ['U32', 'uint32'],
  ['U16', 'uint16'],
  ['U8', 'uint8'],
  ['BOOL', 'bool'],
])

export interface Safetensors {
  readonly arrays: ReadonlyMap<string, Operand>
  readonly metadata: Readonly<Record<string, string>>
}

interface Entry extends Layout {
  readonly name: string
  readonly start: number
  readonly end: number
}

export function isTextRecord(value: unknown): value is Record<string, string> {
  return isRecord(value) && Object.values(value).every((item) => typeof item === 'string')
}

function parseHeader(bytes: Buffer): { header: Record<string, unknown>; dataStart: number } {
  if (bytes.length < 10 || bytes[8] !== 0x7b) throw wrongFormat('a safetensors file', bytes)
  const length = Number(bytes.readBigUInt64LE(0))
  if (8 + length > bytes.length) {
    throw damaged(`The header claims ${length} bytes, but the file has ${bytes.length}. It may be cut short.`)
  }
  if (length > MAX_HEADER_BYTES) throw tooLarge(`The header is over the limit of ${formatBytes(MAX_HEADER_BYTES)}.`)
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes.subarray(8, 8 + length))
    return { header: JSON.parse(text) as Record<string, unknown>, dataStart: 8 + length }
  } catch {
    throw damaged('The header is not valid JSON.')
  }
}

function parseEntry(name: string, description: unknown): Entry {
  checkTensorName(name)
  const { dtype, shape, data_offsets: offsets } = isRecord(description) ? description : ({} as Record<string, unknown>)
  if (typeof dtype !== 'string') throw damaged('The header gives it no dtype.')
  const type = TYPES.get(dtype)
  if (type === undefined) throw unsupported(`Tapescope has no dtype for ${quote(dtype)}. Convert it to F32 first.`)
  checkShape(shape)
  if (!Array.isArray(offsets) || offsets.length !== 2 || !offsets.every(Number.isSafeInteger)) {
    throw damaged('Its data_offsets are not two integers.')
  }
  const entry: Entry = { name, type, dims: shape, start: offsets[0], end: offsets[1] }
  checkByteLength(entry, entry.end - entry.start)
  return entry
}

/** The format has the tensors fill the data exactly, so that a file cannot ask for more memory than its own size. */
function checkTiling(entries: readonly Entry[], dataLength: number): void {
  let end = 0
  for (const entry of entries.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    if (entry.start !== end) {
      const fault = entry.start < end ? 'overlaps what comes before it' : 'leaves a gap before it'
      throw damaged(`The tensor ${quote(entry.name)} ${fault}: it starts at byte ${entry.start}, not ${end}.`)
    }
    end = entry.end
  }
  if (end !== dataLength) {
    const advice = end > dataLength ? ' The file may be cut short.' : ''
    throw damaged(`The tensors take ${end} bytes, but ${dataLength} follow the header.${advice}`)
  }
}

function aboutTensor<T>(name: string, work: () => T): T {
  try {
    return work()
  } catch (error) {
    throw located(error, `tensor ${quote(name)}`)
  }
}

export function decodeSafetensors(file: Uint8Array): Safetensors {
  const { header, dataStart } = parseHeader(bytesOf(file))
  const metadata = header[METADATA] ?? {}
  if (!isTextRecord(metadata)) throw damaged(`${METADATA} must map names to strings.`)
  const entries = Object.entries(header)
    .filter(([name]) => name !== METADATA)
    .map(([name, description]) => aboutTensor(name, () => parseEntry(name, description)))
  const data = file.subarray(dataStart)
  checkTiling(entries, data.length)
  const decode = (entry: Entry): Operand => decodeElements(data.subarray(entry.start, entry.end), entry)
  return {
    arrays: new Map(entries.map((entry) => [entry.name, aboutTensor(entry.name, () => decode(entry))])),
    metadata,
  }
}

export function encodeSafetensors({ arrays, metadata }: Safetensors): Uint8Array {
  const header: Record<string, object> = Object.keys(metadata).length > 0 ? { [METADATA]: metadata } : {}
  for (const [name, { dtype, dims }] of arrays) {
    checkTensorName(name)
    if (name === METADATA) throw unsupported(`A tensor cannot be named "${METADATA}".`)
    header[name] = { dtype: [...TYPES].find(([, type]) => type === dtype)![0], shape: dims }
  }
  // The widest elements go first, which aligns every tensor for readers that map the file into memory.
  const stored = [...arrays].sort(([, a], [, b]) => BYTES_PER_ELEMENT[b.dtype] - BYTES_PER_ELEMENT[a.dtype])
  let end = 0
  for (const [name, { storage }] of stored)
    Object.assign(header[name], { data_offsets: [end, (end += storage.byteLength)] })

  const json = Buffer.from(JSON.stringify(header))
  const start = Buffer.alloc(8 + Math.ceil(json.length / 8) * 8, ' ')
  start.writeBigUInt64LE(BigInt(start.length - 8))
  start.set(json, 8)
  if (start.length > MAX_HEADER_BYTES || start.length + end > MAX_TENSOR_BYTES) {
    const limits = `${formatBytes(MAX_TENSOR_BYTES)}, and its header at most ${formatBytes(MAX_HEADER_BYTES)}`
    throw tooLarge(`A file can have at most ${limits}. Split the tensors between files.`)
  }
  return Buffer.concat([start, ...stored.map(([, { storage }]) => bytesOf(storage))])
}
