import { pathToFileURL } from 'node:url'
import type * as lsp from 'vscode-languageserver-protocol'
import type { Cell } from '../../../shared/notebook/document.ts'
import type { LanguageAnswer, LanguageRequest, Problem } from '../../../shared/protocol/language.ts'
import { completionsOf, descriptionOf, hoverOf, problemsOf, signatureOf } from './answers.ts'
import { CellModules, HEADER_LINES } from './cell-modules.ts'
import { ImportedFiles } from './imported-files.ts'
import { LanguageProcess } from './process.ts'
import { CONFIG_NAME, projectFiles } from './project.ts'

/** Starting again takes a moment, and a language server holds much memory. */
const IDLE_MS = 10 * 60_000
const MAX_WAITING = 64

/** Answers an editor's questions about one notebook. The language server starts at the first, and never runs a cell. */
export class LanguageService {
  private readonly folder: string
  private readonly modules: CellModules
  private readonly imported: ImportedFiles
  private running: { process: LanguageProcess; project: Map<string, string> } | undefined
  /** Requests go one at a time, so that each is answered for the text that it was asked about. */
  private turn: Promise<unknown> = Promise.resolve()
  private waiting: number = 0
  private idleTimer: NodeJS.Timeout | undefined
  /** The cell that was last completed in. It keeps all names, so that its imports do not change back and forth. */
  private completing: string | undefined

  constructor(folder: string) {
    this.folder = folder
    this.modules = new CellModules(folder)
    this.imported = new ImportedFiles(folder)
  }

  async ask(cells: readonly Cell[], request: LanguageRequest): Promise<LanguageAnswer> {
    if (this.waiting >= MAX_WAITING) throw new Error('too many requests are waiting')
    this.waiting++
    const answer = this.turn.then(() => this.answer(cells, request))
    this.turn = answer.catch(() => {}).finally(() => this.waiting--)
    return answer
  }

  /** The next request starts it again. */
  stop(): void {
    clearTimeout(this.idleTimer)
    this.running?.process.stop('it was stopped')
    this.running = undefined
  }

  private async answer(cells: readonly Cell[], request: LanguageRequest): Promise<LanguageAnswer> {
    const sources = cells.filter(({ type }) => type === 'code').map(({ source }) => source)
    if (this.imported.haveChanged(sources) || this.running?.process.ended !== undefined) this.stop()
    const { process, project } = (this.running ??= {
      project: projectFiles(this.folder),
      process: new LanguageProcess(CONFIG_NAME),
    })
    clearTimeout(this.idleTimer)
    this.idleTimer = setTimeout(() => this.stop(), IDLE_MS).unref()
    if (request.type === 'complete' || request.type === 'describe') this.completing = request.cell
    try {
      await process.show(new Map([...project, ...this.modules.update(cells, this.completing)]))
      if (request.type !== 'check') return await this.answerAt(process, request)
      return await Promise.all(request.cells.map((cell) => this.check(process, cell)))
    } catch (error) {
      throw process.ended === undefined ? error : new Error(process.ended)
    }
  }

  private documentOf(cell: string): lsp.TextDocumentIdentifier | undefined {
    const path = this.modules.pathOf(cell)
    return path === undefined ? undefined : { uri: pathToFileURL(path).href }
  }

  private async check(process: LanguageProcess, cell: string): Promise<Problem[]> {
    const textDocument = this.documentOf(cell)
    if (textDocument === undefined) return []
    const report = await process.request<lsp.FullDocumentDiagnosticReport>('textDocument/diagnostic', { textDocument })
    return problemsOf(report.items, (name) => this.modules.isDeclaredElsewhere(name, cell))
  }

  private async answerAt(
    process: LanguageProcess,
    request: Exclude<LanguageRequest, { type: 'check' }>,
  ): Promise<LanguageAnswer> {
    const textDocument = this.documentOf(request.cell)
    if (textDocument === undefined) return request.type === 'complete' ? [] : undefined
    const place = { textDocument, position: { ...request.position, line: request.position.line + HEADER_LINES } }
    if (request.type === 'hover') return hoverOf(await process.request('textDocument/hover', place))
    if (request.type === 'signature') return signatureOf(await process.request('textDocument/signatureHelp', place))
    const items = (await process.request<lsp.CompletionList | null>('textDocument/completion', place))?.items ?? []
    if (request.type === 'complete') return completionsOf(items)
    const item = items.find(({ label }) => label === request.label)
    return item && descriptionOf(await process.request('completionItem/resolve', item))
  }
}
