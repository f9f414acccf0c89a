import { dirname } from 'node:path'
import type { WebSocket } from 'ws'
import type { Notebook } from '../../shared/notebook/document.ts'
import { applyEdit, changesFile, type Edit, type EditedNotebook } from '../../shared/notebook/edits.ts'
import { isRich, type MimeBundle, plainTextOf } from '../../shared/notebook/outputs.ts'
import type {
  ClientMessage,
  ConsoleEntry,
  KernelStatus,
  SaveStatus,
  ServerMessage,
  Snapshot,
} from '../../shared/protocol/client.ts'
import { encodeMessage } from '../../shared/protocol/codec.ts'
import { TapeLog } from '../../shared/recording/log.ts'
import type { TapeEvent } from '../../shared/recording/messages.ts'
import { Autosave, type AutosaveHost } from './autosave.ts'
import { LanguageService } from './language/service.ts'
import { NotebookFile } from './notebook-file.ts'
import { PageConnection } from './page-connection.ts'
import { digestOf } from './recovery.ts'
import { Runner, type RunnerHost } from './runner.ts'

const CONSOLE_ENTRIES = 500
const CONSOLE_TEXT = 200_000

function lengthOf(entry: ConsoleEntry): number {
  return entry.type === 'output' ? plainTextOf(entry.output).length : entry.type === 'input' ? entry.code.length : 0
}

/** A notebook with its file, its kernel and the pages that show it. It stays open when they close. */
export class OpenNotebook implements AutosaveHost, RunnerHost {
  notebook: EditedNotebook
  name: string
  private key: string
  private revision: number = 0
  private autosave: Autosave
  private readonly runner: Runner
  private readonly language: LanguageService
  private readonly pages: Set<PageConnection> = new Set()
  /** The serial of the last edit from each page. */
  private readonly acknowledged: Map<string, number> = new Map()
  /** The name by which each page last knew the notebook. */
  private readonly namesKnown: Map<string, string> = new Map()
  private readonly tape: TapeLog = new TapeLog()
  private readonly transcript: ConsoleEntry[] = []
  private transcriptLength: number = 0

  /** Throws if the file is not a notebook. */
  constructor(path: string, name: string) {
    const file = new NotebookFile(path)
    this.name = name
    this.notebook = file.read()
    this.key = digestOf(path)
    this.autosave = new Autosave(file, this)
    this.notebook = this.autosave.recover() ?? this.notebook
    this.language = new LanguageService(dirname(path))
    this.runner = new Runner(dirname(path), this)
  }

  get kernelStatus(): KernelStatus {
    return this.runner.status
  }

  get hasPages(): boolean {
    return this.pages.size > 0
  }

  wasKnownAs(name: string, pageId: string): boolean {
    return name !== this.name && this.namesKnown.get(pageId) === name
  }

  connect(socket: WebSocket, pageId: string): void {
    this.autosave.checkDisk()
    const page: PageConnection = new PageConnection(
      pageId,
      socket,
      () => this.snapshot(pageId),
      (message) => this.receive(page, message),
    )
    this.pages.add(page)
    socket.on('close', () => this.pages.delete(page))
  }

  /** Returns a warning if the notebook could not be saved. */
  close(): string | undefined {
    this.runner.stop('The server was stopped.')
    this.language.stop()
    return this.autosave.close()
  }

  shutDown(): void {
    this.runner.shutDown()
    this.language.stop()
  }

  /** Brings the file up to date, before something else reads or moves it. Throws if that cannot be done. */
  saveNow(): void {
    this.autosave.checkDisk()
    this.autosave.save()
    if (this.autosave.status.state !== 'saved') throw new Error('it has changes that could not be saved')
  }

  /** The file, which was up to date, has a new name in the same folder. The kernel runs on. */
  followRename(path: string, name: string): void {
    const file = new NotebookFile(path)
    file.read()
    this.autosave.close()
    this.autosave = new Autosave(file, this)
    this.name = name
    this.key = digestOf(path)
    for (const page of this.pages) page.send(this.snapshot(page.id))
  }

  broadcast(message: ServerMessage): void {
    if (this.pages.size === 0) return
    const bytes = encodeMessage(message)
    for (const page of this.pages) page.notify(bytes)
  }

  edit(edit: Edit, origin?: { page: string; serial: number }): void {
    this.notebook = applyEdit(this.notebook, edit)
    if (changesFile(edit)) this.autosave.noteChange()
    if (origin) this.autosave.noteUsersEdit(edit)
    this.broadcast({ type: 'edit', revision: ++this.revision, edit, origin })
    this.runner.debug.notebookChanged(this.notebook)
  }

  reloaded(notebook: Notebook): void {
    this.edit({ type: 'replaced', notebook })
  }

  addToConsole(entry: ConsoleEntry): void {
    this.transcript.push(entry)
    this.transcriptLength += lengthOf(entry)
    while (this.transcript.length > CONSOLE_ENTRIES || this.transcriptLength > CONSOLE_TEXT) {
      this.transcriptLength -= lengthOf(this.transcript.shift()!)
    }
    this.broadcast({ type: 'console', entry })
  }

  /** The transcript keeps a live display's latest state. */
  updateInConsole(displayId: string, data: MimeBundle): void {
    const entry = this.transcript.findLast(
      (it) => it.type === 'output' && isRich(it.output) && it.output.transient?.displayId === displayId,
    )
    if (entry?.type !== 'output' || !isRich(entry.output)) return
    // The console shows only text.
    const text = { 'text/plain': data['text/plain'] }
    this.transcriptLength -= lengthOf(entry)
    entry.output = { ...entry.output, data: text }
    this.transcriptLength += lengthOf(entry)
    this.broadcast({ type: 'console-display', displayId, data: text })
  }

  tapeEvent(event: TapeEvent): void {
    this.tape.apply(event)
    this.broadcast({ type: 'tape', event })
  }

  kernelStatusChanged(status: KernelStatus): void {
    this.broadcast({ type: 'kernel', status })
  }

  saveStatusChanged(status: SaveStatus): void {
    this.broadcast({ type: 'save', status })
  }

  private snapshot(pageId: string): Snapshot {
    this.namesKnown.set(pageId, this.name)
    return {
      type: 'snapshot',
      name: this.name,
      key: this.key,
      notebook: this.notebook,
      revision: this.revision,
      acknowledged: this.acknowledged.get(pageId) ?? 0,
      kernel: this.runner.status,
      save: this.autosave.status,
      console: this.transcript,
      tape: this.tape.snapshot(),
      debug: this.runner.debug.state,
    }
  }

  private receive(page: PageConnection, message: ClientMessage): void {
    switch (message.type) {
      case 'edit':
        if (message.serial <= (this.acknowledged.get(page.id) ?? 0)) return
        this.acknowledged.set(page.id, message.serial)
        return this.edit(message.edit, { page: page.id, serial: message.serial })
      case 'run':
        return this.runner.runCells(message.cells)
      case 'evaluate':
        return this.runner.evaluate(message.code, message.node)
      case 'complete':
        return this.runner.complete(message.code, (answer) =>
          page.send({ type: 'completions', id: message.id, answer }),
        )
      case 'slide':
        return this.runner.slide(message.move)
      case 'debug':
        return this.runner.requestDebug(message.request)
      case 'interrupt':
        return this.runner.interrupt()
      case 'restart':
        return this.runner.restart()
      case 'save':
        return this.autosave.save()
      case 'resolve-conflict':
        return this.autosave.resolveConflict(message.keep)
      case 'language-request':
        return void this.language
          .ask(this.notebook.cells, message.request)
          .then((answer) => page.send({ type: 'language-answer', id: message.id, answer }))
          .catch((error: Error) => page.send({ type: 'language-answer', id: message.id, failure: error.message }))
      case 'tape-request':
        this.runner
          .requestTape(message.request)
          .then((response) => page.send({ type: 'tape-response', id: message.id, response }))
          .catch((error: Error) => page.send({ type: 'tape-failure', id: message.id, reason: error.message }))
    }
  }
}
