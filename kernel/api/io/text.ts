import { isUtf8 } from 'node:buffer'
import { invalid } from '../../runtime/errors.ts'
import { expand, gzipped, isGzipped } from './compression.ts'
import { bytesOf } from './elements.ts'
import { damaged, formatBytes, quote, tooLarge, wrongFormat } from './failures.ts'

/** Half of the longest string that V8 makes. */
const MAX_TEXT_BYTES = 2 ** 28
const SAMPLE_BYTES = 4096

const ENCODING_ADVICE = "Save it as UTF-8, or name its encoding, as in { encoding: 'shift_jis' }."

function markedEncoding(bytes: Uint8Array): string | undefined {
  if (bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf) return 'utf-8'
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return 'utf-16be'
  if (bytes[0] !== 0xff || bytes[1] !== 0xfe) return undefined
  if (bytes[2] === 0 && bytes[3] === 0) throw invalid('The text is UTF-32. Save it as UTF-8.')
  return 'utf-16le'
}

function guessEncoding(bytes: Uint8Array): string {
  // UTF-16 puts a zero beside every digit, separator and Latin letter, always on the same side.
  const sample = bytes.subarray(0, SAMPLE_BYTES)
  const zeros = [0, 0]
  sample.forEach((byte, index) => (zeros[index % 2] += Number(byte === 0)))
  if (zeros[1] > sample.length / 8 && zeros[0] < zeros[1] / 8) return 'utf-16le'
  if (zeros[0] > sample.length / 8 && zeros[1] < zeros[0] / 8) return 'utf-16be'
  if (zeros[0] + zeros[1] > Math.max(2, sample.length / 32)) throw wrongFormat('text', bytes)
  if (isUtf8(bytes)) return 'utf-8'

  // Any bytes decode as Windows-1252, so refuse those that Western text would hardly have: a UTF-8 sequence, or a
  // whole word of accented letters.
  const text = bytesOf(bytes).toString('latin1')
  const at = text.search(/[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\xbf]{2}|[\x80-\xff]{4}|[\x81\x8d\x8f\x90\x9d]/)
  if (at < 0) return 'windows-1252'
  const line = text.slice(0, at).replace(/[^\n]+/g, '').length + 1
  throw invalid(`The text is not all UTF-8, and line ${line} does not look like Windows-1252. ${ENCODING_ADVICE}`)
}

function decode(bytes: Uint8Array, encoding: string): string {
  let decoder: InstanceType<typeof TextDecoder>
  try {
    decoder = new TextDecoder(encoding, { fatal: true })
  } catch {
    throw invalid(`There is no encoding named ${quote(encoding)}. Use a name such as 'utf-8' or 'windows-1251'.`)
  }
  try {
    // Without `stream`, Node 20 takes a short cut that decodes Windows-1252 as Latin-1, and loses € and curly quotes.
    return decoder.decode(bytes, { stream: true }) + decoder.decode()
  } catch {
    throw damaged(`The text is not valid ${decoder.encoding}. It may be cut short, or in another encoding.`)
  }
}

/** The text of a file that may be gzipped, with no byte-order mark and with `\n` at the end of each line. */
export async function decodeText(file: Uint8Array, encoding: string | undefined): Promise<string> {
  const bytes = isGzipped(file) ? await expand(gzipped(file), 0, MAX_TEXT_BYTES) : file
  if (bytes === undefined || bytes.length > MAX_TEXT_BYTES) {
    throw tooLarge(`The text is over the limit of ${formatBytes(MAX_TEXT_BYTES)}. Split the file.`)
  }
  return decode(bytes, markedEncoding(bytes) ?? encoding ?? guessEncoding(bytes)).replace(/\r\n?/g, '\n')
}
