// Keeps what has not reached a notebook's file yet, so that it outlives a server that is killed. It is stored in the
// user's data folder, which may well have room when the notebook's disk has none.
import { createHash, randomUUID } from 'node:crypto'
import { closeSync, mkdirSync, openSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import envPaths from 'env-paths'
import { z } from 'zod'
import type { Notebook } from '../../shared/notebook/document.ts'
import { parseNotebook, serializeNotebook } from '../../shared/notebook/ipynb.ts'

/** Past this much typing, the whole notebook is written again. */
const MAX_APPENDED_LENGTH = 8 * 2 ** 20

/** A journal is lines of JSON: this one, and then a cell's new text in each. */
const headSchema = z.object({
  version: z.literal(1),
  /** The digest of the file that the changes were made to. Empty if there was none. */
  base: z.string(),
  /** Before nbformat 4.5 a file has none. */
  ids: z.array(z.string()),
  notebook: z.string(),
})
const typedSchema = z.object({ cell: z.string(), source: z.string() })

export interface Recovered {
  readonly base: string
  readonly notebook: Notebook
}

export function digestOf(content: Uint8Array | string | undefined): string {
  return content === undefined ? '' : createHash('sha256').update(content).digest('hex')
}

/** The last line may have been cut short. Throws if the first was. */
export function readJournal(text: string): Recovered {
  const [first, ...rest] = text.split('\n').slice(0, -1)
  const { base, ids, notebook: content } = headSchema.parse(JSON.parse(first))
  const typed = rest.map((line) => typedSchema.parse(JSON.parse(line)))
  const sources = new Map(typed.map(({ cell, source }) => [cell, source]))
  const notebook = parseNotebook(content, ids)
  const cells = notebook.cells.map((cell) => ({ ...cell, source: sources.get(cell.id) ?? cell.source }))
  return { base, notebook: { ...notebook, cells } }
}

/** One notebook's journal. It is a safety net, so a failure to write it stops nothing. */
export class Journal {
  /** Whether the last `write` succeeded. */
  isWritten: boolean = false
  private readonly folder: string = join(envPaths('tapescope', { suffix: '' }).data, 'recovery')
  private readonly prefix: string
  /** The files that the next `clear` or `write` makes obsolete. */
  private paths: string[] = []
  private file: number | undefined
  private appended: number = 0

  constructor(notebookPath: string) {
    this.prefix = `${digestOf(notebookPath).slice(0, 32)}-`
  }

  /** What an earlier server left unsaved. It stays on disk until this journal is written or cleared. */
  recover(): Recovered | undefined {
    let paths: string[]
    try {
      const names = readdirSync(this.folder).filter((name) => name.startsWith(this.prefix))
      paths = names.map((name) => join(this.folder, name)).sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs)
    } catch {
      return undefined
    }
    for (const [index, path] of paths.entries()) {
      try {
        const recovered = readJournal(readFileSync(path, 'utf8'))
        this.paths = paths.slice(index)
        return recovered
      } catch {
        // The server was killed while it wrote this one, so the one before is still there.
      }
    }
    return undefined
  }

  /** Records all of a notebook. */
  write(notebook: Notebook, base: string): void {
    this.closeFile()
    const path = join(this.folder, `${this.prefix}${randomUUID()}.jsonl`)
    const ids = notebook.cells.map(({ id }) => id)
    try {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 })
      this.file = openSync(path, 'wx', 0o600)
      writeFileSync(this.file, `${JSON.stringify({ version: 1, base, ids, notebook: serializeNotebook(notebook) })}\n`)
      this.remove(this.paths)
      this.paths = [path]
      this.isWritten = true
    } catch {
      this.isWritten = false
      this.closeFile()
      this.remove([path])
    }
  }

  /** Records a cell's new text, cheaply, and says whether it could. */
  append(cell: string, source: string): boolean {
    if (this.file === undefined || (this.appended += source.length) > MAX_APPENDED_LENGTH) return false
    try {
      writeFileSync(this.file, `${JSON.stringify({ cell, source })}\n`)
      return true
    } catch {
      return false
    }
  }

  clear(): void {
    this.closeFile()
    this.remove(this.paths.splice(0))
  }

  /** Leaves the journal for the next server. */
  closeFile(): void {
    if (this.file !== undefined) closeSync(this.file)
    this.file = undefined
    this.appended = 0
  }

  private remove(paths: readonly string[]): void {
    try {
      for (const path of paths) rmSync(path, { force: true })
    } catch {
      // What is left is offered again, and loses nothing.
    }
  }
}
