import { promisify } from 'node:util'
import { gzip } from 'node:zlib'
import type { Tensor } from '../../runtime/tensor.ts'
import { CSV_OPTION_RULES, type CsvOptions, TEXT_OPTION_RULES, type TextOptions } from './csv-options.ts'
import { type CsvTable, decodeCsv, encodeCsv } from './csv.ts'
import { type FilePath, readBytes, withPath, writeBytes } from './file-system.ts'
import { decodeIdx, encodeIdx } from './idx.ts'
import { decodeNpy, encodeNpy } from './npy.ts'
import { decodeNpz, encodeNpz } from './npz.ts'
import { checkOptions } from './options.ts'
import { decodeSafetensors, encodeSafetensors, isTextRecord } from './safetensors.ts'
import { readOut, readOutAll, toTensor, toTensors } from './tensors.ts'
import { decodeText } from './text.ts'

async function gzipIfNamed(url: string, bytes: Uint8Array): Promise<Uint8Array> {
  return /\.gz$/i.test(url) ? promisify(gzip)(bytes) : bytes
}

/**
 * Reads a table, and detects its encoding, delimiter, decimal mark and header. The file may be gzipped.
 *
 * ```ts
 * const iris = await tf.io.readCsv('iris.csv')
 * const x = iris.tensor(['length', 'width'])
 * const species = iris.column('species')
 * ```
 */
export function readCsv(path: FilePath, options: CsvOptions = {}): Promise<CsvTable> {
  return withPath('readCsv', path, async (url, call) => {
    checkOptions(options, CSV_OPTION_RULES)
    return decodeCsv(await readBytes(url), options, call)
  })
}

/** Reads a text file, which may be gzipped. Every line ends in `\n`, whatever system wrote it. */
export function readText(path: FilePath, options: TextOptions = {}): Promise<string> {
  return withPath('readText', path, async (url) => {
    checkOptions(options, TEXT_OPTION_RULES)
    return decodeText(await readBytes(url), options.encoding)
  })
}

/** Reads an array that `numpy.save` wrote. Integer types that Tapescope lacks are widened. */
export function readNpy(path: FilePath): Promise<Tensor> {
  return withPath('readNpy', path, async (url) => toTensor(decodeNpy(await readBytes(url))))
}

/** Reads the arrays that `numpy.savez` or `numpy.savez_compressed` wrote, by name. */
export function readNpz(path: FilePath): Promise<Record<string, Tensor>> {
  return withPath('readNpz', path, async (url) => toTensors(await decodeNpz(await readBytes(url))))
}

/** Reads a file in MNIST's format, which may be gzipped. Images come as uint8, so `images.div(255)` scales them. */
export function readIdx(path: FilePath): Promise<Tensor> {
  return withPath('readIdx', path, async (url) => toTensor(await decodeIdx(await readBytes(url))))
}

/** Reads the tensors of a safetensors file, by name. */
export function readSafetensors(path: FilePath): Promise<Record<string, Tensor>> {
  return withPath('readSafetensors', path, async (url) => toTensors(decodeSafetensors(await readBytes(url)).arrays))
}

/** Writes a vector or a matrix below a header row. A path that ends in `.gz` is gzipped. */
export function writeCsv(path: FilePath, tensor: Tensor, options: { columns?: readonly string[] } = {}): Promise<void> {
  return withPath('writeCsv', path, async (url) => {
    const isNames = (value: unknown): boolean => Array.isArray(value) && value.every((name) => typeof name === 'string')
    checkOptions(options, { columns: [isNames, 'an array of names'] })
    await writeBytes(
      url,
      await gzipIfNamed(url, await encodeCsv(readOut(tensor, 'The value to write'), options.columns)),
    )
  })
}

/** Writes a tensor for `numpy.load`. */
export function writeNpy(path: FilePath, tensor: Tensor): Promise<void> {
  return withPath('writeNpy', path, (url) => writeBytes(url, encodeNpy(readOut(tensor, 'The value to write'))))
}

/** Writes named tensors for `numpy.load`, as in `writeNpz('data.npz', { x, y })`. */
export function writeNpz(
  path: FilePath,
  tensors: Readonly<Record<string, Tensor>>,
  options: { compress?: boolean } = {},
): Promise<void> {
  return withPath('writeNpz', path, async (url) => {
    checkOptions(options, { compress: [(value) => typeof value === 'boolean', 'true or false'] })
    await writeBytes(url, await encodeNpz(readOutAll(tensors), options.compress ?? false))
  })
}

/** Writes a tensor in MNIST's format. A path that ends in `.gz` is gzipped. */
export function writeIdx(path: FilePath, tensor: Tensor): Promise<void> {
  return withPath('writeIdx', path, async (url) => {
    await writeBytes(url, await gzipIfNamed(url, encodeIdx(readOut(tensor, 'The value to write'))))
  })
}

/** Writes named tensors of any dtype, as in `writeSafetensors('weights.safetensors', { w, b })`. */
export function writeSafetensors(
  path: FilePath,
  tensors: Readonly<Record<string, Tensor>>,
  options: { metadata?: Readonly<Record<string, string>> } = {},
): Promise<void> {
  return withPath('writeSafetensors', path, async (url) => {
    checkOptions(options, { metadata: [isTextRecord, 'an object of strings'] })
    await writeBytes(url, encodeSafetensors({ arrays: readOutAll(tensors), metadata: options.metadata ?? {} }))
  })
}
