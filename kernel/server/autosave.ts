import { unwatchFile, watchFile } from 'node:fs'
import type { Notebook } from '../../shared/notebook/document.ts'
import type { SaveStatus } from '../../shared/protocol/client.ts'
import type { NotebookFile } from './notebook-file.ts'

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
  private timer: NodeJS.Timeout | undefined
  private readonly onFileChange = (): void => this.checkDisk()

  constructor(file: NotebookFile, host: AutosaveHost) {
    this.file = file
    this.host = host
    watchFile(file.path, { interval: WATCH_INTERVAL_MS, persistent: false }, this.onFileChange)
  }

  /** The delay runs from the first change, so a cell that prints without end is still saved. */
  noteChange(): void {
    if (this.status.state === 'saved') this.setStatus({ state: 'unsaved' })
    if (this.status.state !== 'conflict') this.timer ??= setTimeout(() => this.save(), SAVE_DELAY_MS)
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
    if (this.status.state !== 'saved') return
    try {
      if (this.file.hasChanged()) this.host.reloaded(this.file.read())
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
      return `${this.file.path} was not saved. Its changes are in ${this.file.writeCopy(this.host.notebook, 'unsaved')}.`
    } catch (error) {
      return `${this.file.path} was not saved: ${(error as Error).message}`
    }
  }

  private attempt(action: () => SaveStatus): void {
    clearTimeout(this.timer)
    this.timer = undefined
    try {
      this.setStatus(action())
    } catch (error) {
      this.setStatus({ state: 'failed', reason: (error as Error).message })
      this.timer = setTimeout(() => this.save(), RETRY_DELAY_MS)
    }
  }

  private setStatus(status: SaveStatus): void {
    this.status = status
    this.host.saveStatusChanged(status)
  }
}
