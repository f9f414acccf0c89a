import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import * as lsp from 'vscode-languageserver-protocol/node'

/** A type that takes longer than this to work out would hold up every later request. */
const PATIENCE_MS = 60_000
const KEPT_STDERR = 500

const CAPABILITIES: lsp.ClientCapabilities = {
  workspace: { configuration: true },
  textDocument: {
    hover: { contentFormat: ['markdown'] },
    completion: { completionItem: { documentationFormat: ['markdown'] } },
    signatureHelp: { signatureInformation: { documentationFormat: ['markdown'] } },
  },
}

/** TypeScript's language server, shown files that exist only in memory. */
export class LanguageProcess {
  /** Why it ended, once it has. */
  ended: string | undefined
  private readonly child: ChildProcessWithoutNullStreams
  private readonly connection: lsp.MessageConnection
  private readonly ready: Promise<void>
  private readonly shown: Map<string, string> = new Map()
  private version: number = 0

  /** `configName` takes the place of `tsconfig.json`, so that the user's own is not read. */
  constructor(configName: string) {
    const typescript = dirname(createRequire(import.meta.url).resolve('typescript/package.json'))
    this.child = spawn(process.execPath, [join(typescript, 'bin', 'tsc'), '--lsp', '--stdio'], {
      // The launcher starts the real program, and a group lets us end both.
      detached: process.platform !== 'win32',
      windowsHide: true,
    })
    let stderr = ''
    this.child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr = (stderr + text).slice(0, KEPT_STDERR)))
    this.child.on('error', (error) => this.stop(`it could not start (${error.message})`))
    this.child.on('close', () => this.stop(`it ended. ${/^.*(Error|panic):.*/m.exec(stderr)?.[0] ?? ''}`.trim()))

    const writer = new lsp.StreamMessageWriter(this.child.stdin)
    // The library would let a failed write go unhandled, which ends the server. The close event reports it.
    const write = writer.write.bind(writer)
    writer.write = (message) => write(message).catch(() => {})
    this.connection = lsp.createMessageConnection(new lsp.StreamMessageReader(this.child.stdout), writer)
    const settings = {
      customConfigFileName: configName,
      // It would install packages from the network.
      tsserver: { automaticTypeAcquisition: { enabled: false } },
      suggest: { autoImports: false },
    }
    this.connection.onRequest((method, parameters) =>
      method === 'workspace/configuration' ? (parameters as lsp.ConfigurationParams).items.map(() => settings) : null,
    )
    this.connection.listen()
    const greeting = { processId: process.pid, rootUri: null, capabilities: CAPABILITIES }
    this.ready = this.request('initialize', greeting).then(() => this.connection.sendNotification('initialized', {}))
  }

  /**
   * Puts files in memory, by path. Only those that differ are sent. None is ever closed: closing one that is not on disk
   * can crash TypeScript 7.1.
   */
  async show(files: ReadonlyMap<string, string>): Promise<void> {
    await this.ready
    for (const [path, text] of files) {
      if (this.shown.get(path) === text) continue
      const textDocument = { uri: pathToFileURL(path).href, version: ++this.version }
      const languageId = path.endsWith('.json') ? 'json' : 'typescript'
      await (this.shown.has(path)
        ? this.connection.sendNotification('textDocument/didChange', { textDocument, contentChanges: [{ text }] })
        : this.connection.sendNotification('textDocument/didOpen', {
            textDocument: { ...textDocument, languageId, text },
          }))
      this.shown.set(path, text)
    }
  }

  async request<Result>(method: string, parameters: object): Promise<Result> {
    const timer = setTimeout(() => this.stop(`it gave no answer in ${PATIENCE_MS / 1000} s`), PATIENCE_MS)
    try {
      return await this.connection.sendRequest<Result>(method, parameters)
    } finally {
      clearTimeout(timer)
    }
  }

  /** Requests that are waiting fail. */
  stop(reason: string): void {
    if (this.ended !== undefined) return
    this.ended = reason
    this.connection.dispose()
    // On Windows this is what ends the real program.
    this.child.stdin.destroy()
    const { pid, exitCode, signalCode } = this.child
    try {
      if (pid !== undefined && (exitCode ?? signalCode) === null) {
        process.kill(process.platform === 'win32' ? pid : -pid, 'SIGKILL')
      }
    } catch {
      // It had ended already.
    }
  }
}
