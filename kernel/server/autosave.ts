import { existsSync, unwatchFile, watchFile } from 'node:fs'
import type { Notebook } from '../../shared/notebook/document.ts'
import type { Edit } from '../../shared/notebook/edits.ts'
import { serializeNotebook } from '../../shared/notebook/ipynb.ts'
import type { SaveStatus } from '../../shared/protocol/client.ts'
import { whyNotWritten } from '../runtime/replace-file.ts'
import type { NotebookFile } from './notebook-file.ts'
import { digestOf, Journal } from './recovery.ts'

const SAVE_DELAY_MS = 750
const RETRY_DELAY_MS = 5000
const WATCH_INTERVAL_MS = 1000

export interface AutosaveHost {
  readonly notebook: Notebook
  /** The file has new content, and the open notebook has nothing to lose. */
  reloaded(notebook: Notebook): void
  saveStatusChanged(status: SaveStatus): void
}

/** Keeps an open notebook and its file in step, and never drops one side's changes for the other's. */
export class Autosave {
  status: SaveStatus = { state: 'saved' }
  private readonly file: NotebookFile
  private readonly host: AutosaveHost
  private readonly journal: Journal
  /** Whether the open notebook has anything that was never in the file. */
  private hasChanges: boolean = false
  private timer: NodeJS.Timeout | undefined
  private readonly onFileChange = (): void => this.checkDisk()

  constructor(file: NotebookFile, host: AutosaveHost) {
    this.file = file
    this.host = host
    this.journal = new Journal(file.path)
    watchFile(file.path, { interval: WATCH_INTERVAL_MS, persistent: false }, this.onFileChange)
  }

  /** The notebook as a server that was killed had it, if the file lacks any of that. The host must show it. */
  recover(): Notebook | undefined {
    const recovered = this.journal.recover()
    if (recovered === undefined) return undefined
    if (digestOf(serializeNotebook(recovered.notebook)) === this.file.digest) {
      this.journal.clear()
      return undefined
    }
    // If the file has changed since, saving will find that.
    this.file.digest = recovered.base
    this.status = { state: 'unsaved' }
    this.hasChanges = true
    this.timer = setTimeout(() => this.save())
    return recovered.notebook
  }

  /** What a user changed is recorded before any page hears that it is safe. Call it after the edit. */
  noteUsersEdit(edit: Edit): void {
    const { notebook } = this.host
    const typed = edit.type === 'set-source' ? notebook.cells.find(({ id }) => id === edit.cell) : undefined
    if (!typed || !this.journal.append(typed.id, typed.source)) this.journal.write(notebook, this.file.digest)
  }

  /** The delay runs from the first change, so a cell that prints without end is still saved. */
  noteChange(): void {
    this.hasChanges = true
    if (this.status.state === 'saved') this.setStatus({ state: 'unsaved' })
    this.timer ??= setTimeout(() => this.save(), SAVE_DELAY_MS)
  }

  save(): void {
    if (this.status.state === 'saved') return
    this.attempt(() => {
      if (this.file.hasChanged()) return { state: 'conflict' }
      this.file.write(this.host.notebook)
      return { state: 'saved' }
    })
  }

  checkDisk(): void {
    if (this.hasChanges) return
    try {
      if (this.file.hasChanged()) this.host.reloaded(this.file.read())
      // A file that was broken for a while, as during a merge, is whole again.
      if (this.status.state === 'conflict' && existsSync(this.file.path)) this.attempt(() => ({ state: 'saved' }))
    } catch {
      // It is no longer a notebook, or is half written. What is open is then the only good version.
      this.setStatus({ state: 'conflict' })
    }
  }

  /** The version that is not kept is saved beside the notebook. */
  resolveConflict(keep: 'page' | 'disk'): void {
    if (this.status.state !== 'conflict') return
    this.attempt(() => {
      if (keep === 'page') {
        this.file.writeCopy('disk', 'from-disk')
        this.file.write(this.host.notebook)
      } else {
        this.file.writeCopy(this.host.notebook, 'unsaved')
        this.host.reloaded(this.file.read())
      }
      return { state: 'saved' }
    })
  }

  /** Saves for the last time. If the file cannot take the changes they go to a copy, and the result says so. */
  close(): string | undefined {
    unwatchFile(this.file.path, this.onFileChange)
    this.save()
    clearTimeout(this.timer)
    if (this.status.state === 'saved') return undefined
    try {
      const copy = this.file.writeCopy(this.host.notebook, 'unsaved')
      this.journal.clear()
      return `${this.file.path} was not saved. Its changes are in ${copy}.`
    } catch (error) {
      this.journal.closeFile()
      const promise = this.journal.isWritten ? ' Its changes come back when Tapescope next opens it.' : ''
      return `${this.file.path} was not saved: ${whyNotWritten(error)}.${promise}`
    }
  }

  private attempt(action: () => SaveStatus): void {
    clearTimeout(this.timer)
    this.timer = undefined
    try {
      this.setStatus(action())
    } catch (error) {
      this.setStatus({ state: 'failed', reason: whyNotWritten(error) })
      this.timer = setTimeout(() => this.save(), RETRY_DELAY_MS)
    }
    if (this.status.state !== 'saved') return this.journal.write(this.host.notebook, this.file.digest)
    this.hasChanges = false
    this.journal.clear()
  }

  private setStatus(status: SaveStatus): void {
    this.status = status
    this.host.saveStatusChanged(status)
  }
}
