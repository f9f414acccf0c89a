import { z } from 'zod'
import type { CodeAnswer, CodeQuestion } from '../../shared/protocol/completion.ts'
import type { Channels, RequestChannel } from './channels.ts'
import { completenessOf } from './completeness.ts'
import { Evaluator } from './evaluator.ts'
import { Executions } from './executions.ts'
import { PROTOCOL_VERSION, type Request } from './wire.ts'

const codeSchema = z.object({ code: z.string(), cursor_pos: z.int().nonnegative().nullish() })

/** Jupyter counts characters, where JavaScript counts the halves of surrogate pairs. */
function questionOf(kind: CodeQuestion['kind'], content: unknown): CodeQuestion {
  const { code, cursor_pos } = codeSchema.parse(content)
  return {
    kind,
    code,
    cursor: Array.from(code)
      .slice(0, cursor_pos ?? undefined)
      .join('').length,
  }
}

function completeReply({ code, cursor }: CodeQuestion, { matches, start }: CodeAnswer): object {
  const [cursor_start, cursor_end] = [start, cursor].map((end) => Array.from(code.slice(0, end)).length)
  return { status: 'ok', matches, cursor_start, cursor_end, metadata: {} }
}

function kernelInfo(version: string): object {
  return {
    status: 'ok',
    protocol_version: PROTOCOL_VERSION,
    implementation: 'tapescope',
    implementation_version: version,
    language_info: {
      name: 'typescript',
      version: process.versions.node,
      mimetype: 'text/typescript',
      file_extension: '.ts',
      pygments_lexer: 'typescript',
    },
    banner: `Tapescope ${version} on Node.js ${process.versions.node}. tf is ready to use.`,
    help_links: [],
  }
}

/** Answers Jupyter's requests: those on the shell channel in turn, and those on the control channel at once. */
export class JupyterKernel {
  private readonly channels: Channels
  private readonly version: string
  private readonly evaluator: Evaluator
  private readonly executions: Executions
  private turn: Promise<void> = Promise.resolve()
  private received: number = 0
  /** Cells up to this request were waiting when one failed, and are dropped. */
  private abortedUpTo: number = 0

  constructor(channels: Channels, version: string) {
    this.channels = channels
    this.version = version
    this.evaluator = new Evaluator(process.cwd())
    this.executions = new Executions(channels, this.evaluator)
  }

  /** Resolves after a shutdown. */
  serve(): Promise<void> {
    this.channels.publish('status', { execution_state: 'starting' }, {})
    return this.channels.listen((channel, request) => {
      const number = ++this.received
      const isUrgent = channel === 'control' && request.header.msg_type !== 'execute_request'
      if (isUrgent) void this.respond(channel, request, number)
      else this.turn = this.turn.then(() => this.respond(channel, request, number))
    })
  }

  interrupt(): void {
    this.evaluator.interrupt()
  }

  async shutDown(): Promise<void> {
    this.evaluator.stop()
    await this.channels.close()
  }

  private async respond(channel: RequestChannel, request: Request, number: number): Promise<void> {
    const { channels } = this
    const { header } = request
    channels.publish('status', { execution_state: 'busy' }, header)
    const reply = await this.answer(request, number).catch((error: Error) => {
      const evalue = error instanceof z.ZodError ? z.prettifyError(error) : error.message
      return { status: 'error', ename: 'BadRequest', evalue, traceback: [], execution_count: this.executions.count }
    })
    if (header.msg_type.endsWith('_request')) channels.reply(channel, request, reply)
    channels.publish('status', { execution_state: 'idle' }, header)
    if (header.msg_type === 'shutdown_request') await this.shutDown()
  }

  private async answer(request: Request, number: number): Promise<object> {
    const { header, content } = request
    switch (header.msg_type) {
      case 'kernel_info_request':
        return kernelInfo(this.version)
      case 'execute_request': {
        if (number <= this.abortedUpTo) return { status: 'aborted', execution_count: this.executions.count }
        const reply = await this.executions.execute(request)
        if (reply.status === 'error' && content.stop_on_error !== false && !content.silent)
          this.abortedUpTo = this.received
        return reply
      }
      case 'complete_request': {
        const question = questionOf('complete', content)
        return completeReply(question, await this.evaluator.ask(question))
      }
      case 'inspect_request': {
        const { description } = await this.evaluator.ask(questionOf('inspect', content))
        const found = description !== undefined
        return { status: 'ok', found, data: found ? { 'text/plain': description } : {}, metadata: {} }
      }
      case 'is_complete_request':
        return completenessOf(codeSchema.parse(content).code)
      case 'interrupt_request':
        this.interrupt()
        return { status: 'ok' }
      case 'shutdown_request': {
        const reply = { status: 'ok', restart: content.restart === true }
        this.channels.publish('shutdown_reply', reply, header)
        return reply
      }
      case 'history_request':
        return { status: 'ok', history: [] }
      case 'comm_info_request':
        return { status: 'ok', comms: {} }
      case 'comm_open':
        // There are no targets, and this is how a kernel says so.
        this.channels.publish('comm_close', { comm_id: content.comm_id, data: {} }, header)
        return {}
      default:
        throw new Error(`Tapescope's kernel does not serve ${header.msg_type}.`)
    }
  }
}
