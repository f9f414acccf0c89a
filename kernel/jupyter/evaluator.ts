import { randomUUID } from 'node:crypto'
import { type MimeBundle, noticeOutput, type Output } from '../../shared/notebook/outputs.ts'
import type { CodeAnswer, CodeQuestion } from '../../shared/protocol/completion.ts'
import type { KernelEvent, RunRequest } from '../../shared/protocol/kernel.ts'
import type { RunInfo } from '../../shared/recording/messages.ts'
import { KernelProcess } from '../server/kernel-process.ts'

/** A timer that was started more runs ago than this prints nowhere. */
const REMEMBERED_RUNS = 1000

/** Takes what a run shows, however late. Display ids are never used twice, even by another process. */
export interface OutputSink {
  output(output: Output, displayId?: string): void
  update(displayId: string, data: MimeBundle): void
}

export interface Outcome {
  ok: boolean
  /** What the recorder last said of the run, if it recorded anything. */
  recorded?: RunInfo
  /** Its recordings, as a `.tape` file. */
  tape?: Uint8Array
}

/** Runs code in the process that a served notebook would use, so that the sockets answer whatever the code does. */
export class Evaluator {
  private readonly folder: string
  private process: KernelProcess | undefined
  private processId: string = ''
  private readonly sinks: Map<number, OutputSink> = new Map()
  private readonly replies: Map<number, (answer: CodeAnswer) => void> = new Map()
  private active: { run: number; source: string; outcome: Outcome; finish(): void } | undefined
  private lastRun: number = 0
  private lastQuestion: number = 0

  constructor(folder: string) {
    this.folder = folder
    this.started()
  }

  /** One runs at a time. */
  async execute(request: Omit<RunRequest, 'run'>, sink: OutputSink): Promise<Outcome> {
    const run = ++this.lastRun
    const outcome: Outcome = { ok: false }
    this.sinks.set(run, sink).delete(run - REMEMBERED_RUNS)
    await new Promise<void>((finish) => {
      this.active = { run, source: request.source, outcome, finish }
      this.started().send({ type: 'execute', run, ...request })
    })
    // The tape follows the end of its run. The process answers in order, so by this answer it has come or never will.
    if (this.process) await this.ask({ kind: 'inspect', code: '', cursor: 0 })
    this.active = undefined
    return outcome
  }

  ask(question: CodeQuestion): Promise<CodeAnswer> {
    return new Promise((resolve) => {
      const id = ++this.lastQuestion
      this.replies.set(id, resolve)
      this.started().send({ type: 'code-question', id, question })
    })
  }

  interrupt(): void {
    this.process?.send({ type: 'interrupt' })
  }

  stop(): void {
    this.process?.kill()
  }

  private started(): KernelProcess {
    if (this.process === undefined) this.processId = randomUUID()
    return (this.process ??= new KernelProcess(this.folder, {
      event: (event) => this.receive(event),
      rawOutput: (name, text) => this.sinks.get(this.lastRun)?.output({ output_type: 'stream', name, text }),
      died: (reason) => this.died(reason),
    }))
  }

  private died(reason: string): void {
    this.process = undefined
    const notice = noticeOutput('KernelStopped', `${reason} Its variables are gone, and the next cell starts afresh.`)
    this.sinks.get(this.lastRun)?.output(notice)
    this.sinks.clear()
    this.active?.finish()
    for (const reply of this.replies.values()) reply({ matches: [], start: 0 })
    this.replies.clear()
  }

  private receive(event: KernelEvent): void {
    const { active, processId } = this
    switch (event.type) {
      case 'output': {
        const displayId = 'transient' in event.output ? event.output.transient?.displayId : undefined
        return this.sinks.get(event.run)?.output(event.output, displayId && `${processId}-${displayId}`)
      }
      case 'display-updated':
        return this.sinks.get(event.run)?.update(`${processId}-${event.displayId}`, event.data)
      case 'tape':
        if (event.event.type === 'run' && event.event.run.source === active?.source) {
          const [known, { run }] = [active.outcome.recorded, event.event]
          // Earlier runs of the same cell are announced again when they lose recordings.
          if (known === undefined || run.id >= known.id) active.outcome.recorded = run
        }
        return
      case 'tape-saved':
        if (event.run === active?.run) active.outcome.tape = event.bytes
        return
      case 'finished':
        if (event.run === active?.run) active.outcome.ok = event.ok
        return active?.finish()
      case 'code-answer':
        this.replies.get(event.id)?.(event.answer)
        return void this.replies.delete(event.id)
      default:
    }
  }
}
