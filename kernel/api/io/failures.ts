import { TapescopeError } from '../../runtime/errors.ts'

/** A DATA_LOSS error: the file is of the right kind, but is cut short or contradicts itself. */
export function damaged(message: string): TapescopeError {
  return new TapescopeError('DATA_LOSS', message)
}

/** An UNIMPLEMENTED error: the request makes sense, but needs something that Tapescope lacks. */
export function unsupported(message: string): TapescopeError {
  return new TapescopeError('UNIMPLEMENTED', message)
}

export function tooLarge(message: string): TapescopeError {
  return new TapescopeError('RESOURCE_EXHAUSTED', message)
}

/** Text from a file or a user, made safe for a terminal and cut to a readable length. */
export function quote(text: string, maxLength: number = 60): string {
  const shown = text.length > maxLength ? `${text.slice(0, maxLength)}…` : text
  return `"${shown.replace(/\p{Cc}/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`)}"`
}

export function formatBytes(count: number): string {
  if (count < 2 ** 20) return `${count} bytes`
  return count < 2 ** 30 ? `${Math.round(count / 2 ** 20)} MiB` : `${Number((count / 2 ** 30).toPrecision(3))} GiB`
}

/** The same error with the place where it arose before its message. */
export function located(error: unknown, place: string): unknown {
  if (!(error instanceof TapescopeError)) return error
  return new TapescopeError(error.code, `${place}: ${error.message}`, error.cause ? { cause: error.cause } : {})
}

/** What people give a reader by mistake, told by the first bytes. */
const SIGNATURES: readonly [start: RegExp, advice: string][] = [
  [/^\x93NUMPY/, 'a .npy file: use tf.io.readNpy'],
  [/^PK\p{Cc}{2}/u, 'a zip archive: use tf.io.readNpz for .npz, and export a spreadsheet as CSV'],
  [/^\xd0\xcf.\xe0/, 'an old Excel file: export it as CSV'],
  [/^\x89HDF/, 'an HDF5 file, which Tapescope does not read'],
  [/^\p{Cc}\x8b/u, 'a gzipped file: unpack it first'],
  [/^.{5}\p{Cc}{3}\{"/su, 'a safetensors file: use tf.io.readSafetensors'],
  [/^version https:\/\/git-lfs/, 'a Git LFS pointer: fetch the real file with git lfs pull'],
  [/^\s*<(!doctype html|html)/i, 'a web page: use the address of the raw file'],
]

/** A sentence on what the file seems to be, if it is of a well-known kind. */
export function identify(bytes: Uint8Array): string | undefined {
  if (bytes.length === 0) return 'It is empty.'
  const start = String.fromCharCode(...bytes.subarray(0, 64))
  const advice = SIGNATURES.find(([signature]) => signature.test(start))?.[1]
  return advice === undefined ? undefined : `It looks like ${advice}.`
}

export function wrongFormat(expected: string, bytes: Uint8Array): TapescopeError {
  return new TapescopeError('INVALID_ARGUMENT', `This is not ${expected}. ${identify(bytes) ?? ''}`.trimEnd())
}
