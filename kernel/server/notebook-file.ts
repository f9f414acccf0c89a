import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { newNotebook, type Notebook } from '../../shared/notebook/document.ts'
import { NotebookFormatError, parseNotebook, serializeNotebook } from '../../shared/notebook/ipynb.ts'
import { replaceFile } from '../runtime/replace-file.ts'
import { digestOf } from './recovery.ts'

const MAX_FILE_BYTES = 256 * 2 ** 20

/** Windows tools write UTF-16 with a byte order mark. Bytes in any other encoding are refused, not guessed at. */
function decode(bytes: Buffer): string {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8'
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes)
  } catch {
    throw new NotebookFormatError('it is not UTF-8 text')
  }
}

function readIfPresent(path: string): Buffer | undefined {
  const stats = statSync(path, { throwIfNoEntry: false })
  if (stats === undefined) return undefined
  // Reading a pipe would hold up every notebook of the server.
  if (!stats.isFile()) throw new NotebookFormatError('it is not a file')
  if (stats.size > MAX_FILE_BYTES) throw new NotebookFormatError(`it is larger than ${MAX_FILE_BYTES / 2 ** 20} MB`)
  return readFileSync(path)
}

/** A notebook's file, with a memory of what it held when we last read or wrote it. */
export class NotebookFile {
  readonly path: string
  /** Stands for the content that we know. It is empty if there was no file. */
  digest: string = ''

  constructor(path: string) {
    this.path = path
  }

  /** A file that does not exist is a new notebook. */
  read(): Notebook {
    const bytes = readIfPresent(this.path)
    const notebook = bytes === undefined ? newNotebook() : parseNotebook(decode(bytes))
    this.digest = digestOf(bytes)
    return notebook
  }

  /** Whether something else wrote the file. One that was deleted has nothing to lose, and does not count. */
  hasChanged(): boolean {
    const bytes = readIfPresent(this.path)
    return bytes !== undefined && digestOf(bytes) !== this.digest
  }

  /** Replaces the file in one step, so that a crash or a full disk leaves the old one whole. */
  write(notebook: Notebook): void {
    const bytes = Buffer.from(serializeNotebook(notebook))
    const digest = digestOf(bytes)
    if (digest !== digestOf(readIfPresent(this.path))) replaceFile(this.path, bytes)
    this.digest = digest
  }

  /** Saves a version that is about to lose a conflict under a name that is free, and returns its path. */
  writeCopy(version: Notebook | 'disk', suffix: string): string | undefined {
    const content = version === 'disk' ? readIfPresent(this.path) : serializeNotebook(version)
    if (content === undefined) return undefined
    for (let count = 1; ; count++) {
      const path = `${this.path.replace(/\.ipynb$/i, '')}.${suffix}${count === 1 ? '' : `-${count}`}.ipynb`
      try {
        writeFileSync(path, content, { flag: 'wx' })
        return path
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code === 'EEXIST') continue
        rmSync(path, { force: true })
        throw error
      }
    }
  }
}
