import { crc32 } from 'node:zlib'
import type { Entry, ZipFile } from 'yauzl'
import type { Operand } from '../../runtime/native/launch.ts'
import { MAX_TENSOR_BYTES } from '../../runtime/storage.ts'
import { expandExactly, type Packed, peek } from './compression.ts'
import { bytesOf, checkByteLength, checkTensorName } from './elements.ts'
import { damaged, formatBytes, located, quote, tooLarge, unsupported, wrongFormat } from './failures.ts'
import { decodeNpy, encodeNpy, MAX_NPY_HEADER_BYTES, parseNpyHeader } from './npy.ts'

/** The most that a zip archive can list without its 64-bit extension, which fflate does not write. */
const MAX_ENTRIES = 0xfffe

/** Folders, and the notes that macOS adds when it zips one. */
const NOT_CONTENT = /\/$|^__MACOSX\/|(^|\/)\.DS_Store$/

async function openArchive(bytes: Uint8Array): Promise<{ archive: ZipFile; entries: Entry[] }> {
  const { default: yauzl } = await import('yauzl')
  try {
    // Left to decode names, yauzl refuses those that look like paths, such as `x:0` and `/w`. Here they are only keys.
    const archive = await yauzl.fromBufferPromise(bytesOf(bytes), { decodeStrings: false })
    const entries: Entry[] = []
    for await (const entry of archive.eachEntry()) {
      entry.fileName = yauzl.getFileNameLowLevel(
        entry.generalPurposeBitFlag,
        entry.fileNameRaw,
        entry.extraFields,
        true,
      )
      if (!NOT_CONTENT.test(entry.fileName)) entries.push(entry)
    }
    return { archive, entries }
  } catch (error) {
    throw damaged(`The archive is cut short or corrupt: ${quote((error as Error).message, 160)}.`)
  }
}

/** Entries that share their compressed bytes are how a small archive expands without bound. */
function checkExtents(entries: readonly Entry[]): void {
  let end = 0
  for (const entry of entries.toSorted((a, b) => a.relativeOffsetOfLocalHeader - b.relativeOffsetOfLocalHeader)) {
    if (entry.relativeOffsetOfLocalHeader < end) throw damaged(`The entry ${quote(entry.fileName)} overlaps another.`)
    end = entry.relativeOffsetOfLocalHeader + entry.compressedSize + 1
  }
  const total = entries.reduce((sum, entry) => sum + entry.uncompressedSize, 0)
  if (total > MAX_TENSOR_BYTES) {
    throw tooLarge(`The archive expands to ${formatBytes(total)}, over the limit of ${formatBytes(MAX_TENSOR_BYTES)}.`)
  }
}

async function decodeEntry(archive: ZipFile, entry: Entry): Promise<Operand> {
  if (entry.isEncrypted() || (entry.compressionMethod !== 0 && entry.compressionMethod !== 8)) {
    throw unsupported('It is encrypted, or compressed by a method other than deflate.')
  }
  const packed: Packed = { packedLength: entry.compressedSize, open: () => archive.openReadStreamPromise(entry) }
  const { layout, dataStart } = parseNpyHeader(await peek(packed, MAX_NPY_HEADER_BYTES))
  checkByteLength(layout, entry.uncompressedSize - dataStart)
  const bytes = await expandExactly(packed, entry.uncompressedSize)
  if (crc32(bytes) !== entry.crc32) throw damaged('Its checksum does not match, so the data is corrupt.')
  return decodeNpy(bytes)
}

export async function decodeNpz(bytes: Uint8Array): Promise<Map<string, Operand>> {
  if (bytes[0] !== 0x50 || bytes[1] !== 0x4b) throw wrongFormat('a .npz file', bytes)
  const { archive, entries } = await openArchive(bytes)
  checkExtents(entries)
  const arrays = new Map<string, Operand>()
  for (const entry of entries) {
    const name = entry.fileName.replace(/\.npy$/, '')
    checkTensorName(name)
    if (arrays.has(name)) throw damaged(`The archive has two arrays named ${quote(name)}.`)
    try {
      arrays.set(name, await decodeEntry(archive, entry))
    } catch (error) {
      throw located(error, `entry ${quote(entry.fileName)}`)
    }
  }
  return arrays
}

export async function encodeNpz(arrays: ReadonlyMap<string, Operand>, compress: boolean): Promise<Uint8Array> {
  const files: Record<string, Uint8Array> = {}
  let total = 0
  for (const [name, array] of arrays) {
    checkTensorName(name)
    if (/^\/|^[a-z]:|\\|(^|\/)\.\.\/|^__MACOSX\//i.test(name)) {
      throw unsupported(`The name ${quote(name)} would not be a safe path in a zip archive. Choose another.`)
    }
    total += (files[`${name}.npy`] = encodeNpy(array)).length
  }
  if (total > MAX_TENSOR_BYTES / 2 || arrays.size > MAX_ENTRIES) {
    const limits = `${MAX_ENTRIES} arrays and ${formatBytes(MAX_TENSOR_BYTES / 2)}`
    throw tooLarge(`A .npz file is written with at most ${limits}. Use tf.io.writeSafetensors.`)
  }
  const { zipSync } = await import('fflate')
  // A fixed date makes equal tensors give equal files.
  return zipSync(files, { level: compress ? 6 : 0, mtime: new Date(2000, 0, 1) })
}
