import { accessSync, constants, readFileSync, writeFileSync } from 'node:fs'
import writeFileAtomic from 'write-file-atomic'
import { newNotebook, type Notebook } from '../../shared/notebook/document.ts'
import { NotebookFormatError, parseNotebook, serializeNotebook } from '../../shared/notebook/ipynb.ts'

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
  try {
    return readFileSync(path)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined
    throw error
  }
}

/** A notebook's file, with a memory of what it held when we last read or wrote it. */
export class NotebookFile {
  readonly path: string
  private known: Buffer | undefined

  constructor(path: string) {
    this.path = path
  }

  /** A file that does not exist is a new notebook. */
  read(): Notebook {
    const bytes = readIfPresent(this.path)
    const notebook = bytes === undefined ? newNotebook() : parseNotebook(decode(bytes))
    this.known = bytes
    return notebook
  }

  /** Whether something else wrote the file. One that was deleted has nothing to lose, and does not count. */
  hasChanged(): boolean {
    const bytes = readIfPresent(this.path)
    return bytes !== undefined && !this.known?.equals(bytes)
  }

  /** Replaces the file in one step, so that a crash or a full disk leaves the old one whole. */
  write(notebook: Notebook): void {
    const bytes = Buffer.from(serializeNotebook(notebook))
    // Renaming over a read-only file would succeed.
    if (readIfPresent(this.path)) accessSync(this.path, constants.W_OK)
    writeFileAtomic.sync(this.path, bytes)
    this.known = bytes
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
        if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error
      }
    }
  }
}
