// The outer layer of a .tape file: a header, a directory and named sections. docs/tape-files.md specifies it.
import { ZipPassThrough } from 'fflate'
import { z } from 'zod'

export const TAPE_VERSION = 1
export const MAX_TAPE_BYTES = 256 * 2 ** 20

/** As in PNG, the first byte and the line ending show a file that was converted as if it were text. */
const SIGNATURE = Uint8Array.of(0x89, 0x54, 0x41, 0x50, 0x45, 0x0d, 0x0a, 0x1a)
const [VERSION_AT, DIRECTORY_LENGTH_AT, DIRECTORY_CHECKSUM_AT, HEADER_BYTES] = [8, 12, 16, 20]
export const MAX_DIRECTORY_BYTES = 2 ** 20

const directorySchema = z.array(z.object({ name: z.string(), length: z.uint32(), crc32: z.uint32() }))

/** Why a file cannot be opened. The message is a clause that follows "FILE cannot be opened: ". */
export class TapeFileError extends Error {}

export function damaged(what: string): TapeFileError {
  return new TapeFileError(`it is damaged (${what})`)
}

/** fflate has no CRC-32 by itself, but works one out for each entry of a ZIP archive. */
export function crc32(bytes: Uint8Array): number {
  const entry = new ZipPassThrough('')
  entry.ondata = () => {}
  entry.push(bytes, true)
  return entry.crc >>> 0
}

/** Needs only the size, so that a huge file is refused without being read. */
export function checkTapeSize(size: number): void {
  if (size <= MAX_TAPE_BYTES) return
  throw new TapeFileError(
    `it is ${Math.ceil(size / 2 ** 20)} MB, and a tape file is at most ${MAX_TAPE_BYTES / 2 ** 20} MB`,
  )
}

/** The most that a section adds to the directory. */
export function directoryBytesOf(name: string): number {
  return JSON.stringify({ name, length: 2 ** 32, crc32: 2 ** 32 }).length + 1
}

/** Joins sections into a file. Each is given in pieces, so that tensors are copied only once. */
export function packSections(sections: ReadonlyMap<string, readonly Uint8Array[]>): Uint8Array<ArrayBuffer> {
  const entries = [...sections].map(([name, pieces]) => {
    return { name, length: pieces.reduce((sum, piece) => sum + piece.length, 0), crc32: 2 ** 32 - 1 }
  })
  // The checksums are known only once the pieces are in place, so the directory gets room for the longest.
  const directoryLength = new TextEncoder().encode(JSON.stringify(entries)).length
  let end = HEADER_BYTES + directoryLength
  const file = new Uint8Array(entries.reduce((sum, { length }) => sum + length, end))
  for (const entry of entries) {
    for (const piece of sections.get(entry.name)!) {
      file.set(piece, end)
      end += piece.length
    }
    entry.crc32 = crc32(file.subarray(end - entry.length, end))
  }
  const directory = file.subarray(HEADER_BYTES, HEADER_BYTES + directoryLength).fill(' '.charCodeAt(0))
  new TextEncoder().encodeInto(JSON.stringify(entries), directory)
  file.set(SIGNATURE)
  const header = new DataView(file.buffer)
  header.setUint32(VERSION_AT, TAPE_VERSION, true)
  header.setUint32(DIRECTORY_LENGTH_AT, directoryLength, true)
  header.setUint32(DIRECTORY_CHECKSUM_AT, crc32(directory), true)
  return file
}

function cutShort(file: Uint8Array, needed: number): TapeFileError {
  const [has, needs] = [file.length, needed].map((count) => count.toLocaleString('en-US'))
  return new TapeFileError(`it is cut short (it has ${has} bytes, and needs at least ${needs})`)
}

function checkSignature(file: Uint8Array): void {
  if (file.length === 0) throw new TapeFileError('it is empty')
  if (file.subarray(0, SIGNATURE.length).every((byte, at) => byte === SIGNATURE[at])) return
  const start = String.fromCharCode(...file.subarray(0, 40))
  if (start.startsWith('version https://git-lfs'))
    throw new TapeFileError('it is a Git LFS pointer, and not the file itself')
  if (start.includes('TAPE')) throw damaged('it seems to have been copied or converted as text')
  throw new TapeFileError('it is not a tape file')
}

function readDirectory(file: Uint8Array): { entries: z.infer<typeof directorySchema>; end: number } {
  if (file.length < HEADER_BYTES) throw cutShort(file, HEADER_BYTES)
  const header = new DataView(file.buffer, file.byteOffset, HEADER_BYTES)
  const version = header.getUint32(VERSION_AT, true)
  if (version === 0) throw damaged('its version is 0')
  if (version > TAPE_VERSION) {
    throw new TapeFileError(
      `it is in version ${version} of the format, and this Tapescope reads up to version ${TAPE_VERSION}. Update Tapescope`,
    )
  }
  const length = header.getUint32(DIRECTORY_LENGTH_AT, true)
  if (length > MAX_DIRECTORY_BYTES) throw damaged('its directory is too long')
  const end = HEADER_BYTES + length
  if (end > file.length) throw cutShort(file, end)
  const directory = file.subarray(HEADER_BYTES, end)
  if (crc32(directory) !== header.getUint32(DIRECTORY_CHECKSUM_AT, true))
    throw damaged('its directory fails its checksum')
  try {
    return { entries: directorySchema.parse(JSON.parse(new TextDecoder().decode(directory))), end }
  } catch {
    throw damaged('its directory is malformed')
  }
}

/** The sections by name, each checked against its checksum. They are views, so no length in the file allocates. */
export function unpackSections(file: Uint8Array): Map<string, Uint8Array> {
  checkTapeSize(file.length)
  checkSignature(file)
  const { entries, end: start } = readDirectory(file)
  let end = start
  const size = entries.reduce((sum, { length }) => sum + length, end)
  if (size > file.length) throw cutShort(file, size)
  if (size < file.length) throw damaged('there are bytes after its last section')
  const sections = new Map<string, Uint8Array>()
  for (const entry of entries) {
    const bytes = file.subarray(end, (end += entry.length))
    // Whatever the name holds, it must be safe to print in a terminal.
    const shown = entry.name.slice(0, 40).replace(/[^\w/.-]/g, '?')
    if (sections.has(entry.name)) throw damaged(`it has two sections named ${shown}`)
    if (crc32(bytes) !== entry.crc32) throw damaged(`the section ${shown} fails its checksum`)
    sections.set(entry.name, bytes)
  }
  return sections
}
