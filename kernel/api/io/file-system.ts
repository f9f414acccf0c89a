import { randomUUID } from 'node:crypto'
import { describeValue, type ErrorCode, invalid, TapescopeError } from '../../runtime/errors.ts'
import { located, quote, tooLarge, unsupported } from './failures.ts'
import { readHttp } from './http-files.ts'
import { readLocalFile, writeLocalFile } from './local-files.ts'

/** Where `tf.io` gets and puts the bytes of URLs with one scheme. Each method gets the whole URL, and may be async. */
export interface FileSystem {
  read(url: string): Uint8Array | Promise<Uint8Array>
  /**
   * Stores a file, and may return how many bytes it stored: too few is a RESOURCE_EXHAUSTED error. Unless there is a
   * `rename`, it must replace the old file completely or not at all.
   */
  write?(url: string, bytes: Uint8Array): number | void | Promise<number | void>
  /** With this, files are written under a temporary name and then moved, so a failed write harms nothing. */
  rename?(from: string, to: string): void | Promise<void>
  /** Clears away the temporary file of a failed write. */
  remove?(url: string): void | Promise<void>
}

/** A path on this machine, or a URL of any registered scheme. */
export type FilePath = string | URL

const memoryFiles = new Map<string, Uint8Array>()

const BUILT_IN: Readonly<Record<string, FileSystem>> = {
  file: { read: readLocalFile, write: writeLocalFile },
  http: { read: readHttp },
  https: { read: readHttp },
  memory: {
    read(url) {
      const bytes = memoryFiles.get(url)
      if (bytes === undefined) throw new TapescopeError('NOT_FOUND', 'Nothing has been written there.')
      return bytes
    },
    write: (url, bytes) => void memoryFiles.set(url, bytes),
  },
}

const fileSystems = new Map(Object.entries(BUILT_IN))

/** A scheme has two characters or more, so that `C://data` stays a Windows path. */
const SCHEME = /^([a-z][a-z\d+.-]+):\/\//i

const SYSTEM_ERRORS: Readonly<Record<string, readonly [ErrorCode, string]>> = {
  ENOENT: ['NOT_FOUND', 'There is no such file'],
  ENOTDIR: ['NOT_FOUND', 'Part of the path is not a folder'],
  EEXIST: ['FAILED_PRECONDITION', 'Part of the path is not a folder'],
  EISDIR: ['FAILED_PRECONDITION', 'That is a folder, not a file'],
  ENAMETOOLONG: ['INVALID_ARGUMENT', 'The path is too long (pass a path, not the contents)'],
  EACCES: ['PERMISSION_DENIED', 'Permission is denied'],
  EPERM: ['PERMISSION_DENIED', 'Permission is denied'],
  EROFS: ['PERMISSION_DENIED', 'The disk is read-only'],
  EBUSY: ['UNAVAILABLE', 'Another program has the file locked'],
  ENOSPC: ['RESOURCE_EXHAUSTED', 'The disk is full'],
  EDQUOT: ['RESOURCE_EXHAUSTED', 'The disk quota is used up'],
  EFBIG: ['RESOURCE_EXHAUSTED', 'The file is larger than the system allows'],
  EMFILE: ['RESOURCE_EXHAUSTED', 'Too many files are open'],
}

/** Makes `tf.io` use `fileSystem` for URLs that start with `scheme://`. Registering again replaces it, so a cell can be rerun. */
export function registerFileSystem(scheme: string, fileSystem: FileSystem): void {
  if (typeof scheme !== 'string' || SCHEME.exec(`${scheme}://`)?.[1] !== scheme) {
    throw invalid(`tf.registerFileSystem takes a scheme of two letters or more, as 's3', not ${describeValue(scheme)}.`)
  }
  if (Object.hasOwn(BUILT_IN, scheme.toLowerCase())) {
    throw new TapescopeError('ALREADY_EXISTS', `The scheme "${scheme}" is built in. Choose another.`)
  }
  if (typeof fileSystem?.read !== 'function') {
    throw invalid('A file system needs a read(url) method that returns a Uint8Array, and may have write(url, bytes).')
  }
  fileSystems.set(scheme.toLowerCase(), fileSystem)
}

function fileSystemFor(url: string): FileSystem {
  const scheme = SCHEME.exec(url)?.[1].toLowerCase() ?? 'file'
  const fileSystem = fileSystems.get(scheme)
  if (fileSystem !== undefined) return fileSystem
  const known = [...fileSystems.keys()].join(', ')
  throw unsupported(`No file system handles ${scheme}://. There are ${known}; add one with tf.registerFileSystem.`)
}

function translated(error: unknown): TapescopeError {
  if (error instanceof TapescopeError) return error
  const { code = '', message = String(error) } = (error ?? {}) as Partial<NodeJS.ErrnoException>
  const known = Object.hasOwn(SYSTEM_ERRORS, code) ? SYSTEM_ERRORS[code] : undefined
  if (known !== undefined) return new TapescopeError(known[0], `${known[1]} (${code}).`, { cause: error })
  return new TapescopeError('UNKNOWN', `The file system failed: ${quote(message, 300)}.`, { cause: error })
}

export async function readBytes(url: string): Promise<Uint8Array> {
  try {
    const bytes = await fileSystemFor(url).read(url)
    if (bytes instanceof Uint8Array) return bytes
    throw invalid(`The file system's read() must return a Uint8Array, but returned ${describeValue(bytes)}.`)
  } catch (error) {
    throw translated(error)
  }
}

export async function writeBytes(url: string, bytes: Uint8Array): Promise<void> {
  const fileSystem = fileSystemFor(url)
  if (fileSystem.write === undefined) throw unsupported('Its file system is read-only.')
  const draft = fileSystem.rename === undefined ? url : `${url}.${randomUUID()}.tmp`
  try {
    const written = await fileSystem.write(draft, bytes)
    if (typeof written === 'number' && written < bytes.length) {
      throw tooLarge(`Only ${written} of ${bytes.length} bytes were written.`)
    }
    await fileSystem.rename?.(draft, url)
  } catch (error) {
    // The first failure is the one to report.
    if (draft !== url) await (async () => fileSystem.remove?.(draft))().catch(() => {})
    throw translated(error)
  }
}

/** Runs the body of a `tf.io` function, and puts the call before the message of any error. */
export async function withPath<T>(
  functionName: string,
  path: FilePath,
  body: (url: string, call: string) => Promise<T>,
): Promise<T> {
  const url = path instanceof URL ? path.href : path
  if (typeof url !== 'string' || url === '' || url.includes('\0')) {
    throw invalid(`tf.io.${functionName} takes a path or URL first, but got ${describeValue(path)}.`)
  }
  // A URL's password and query often hold secrets, and errors end up in shared notebooks.
  const shown = SCHEME.test(url) ? url.replace(/\/\/[^/]*@/, '//').replace(/\?.*/s, '?…') : url
  const call = `tf.io.${functionName}(${quote(shown, 300)})`
  try {
    return await body(url, call)
  } catch (error) {
    throw located(error, call)
  }
}
