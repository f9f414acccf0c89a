import type { DebugCommand, DebugEvent, DebugRequest, SelectedNode } from '../../shared/breakpoints/messages.ts'
import type { Notebook } from '../../shared/notebook/document.ts'
import type { RunEdit } from '../../shared/notebook/edits.ts'
import { isRich, type MimeBundle, noticeOutput, type Output } from '../../shared/notebook/outputs.ts'
import { packTape } from '../../shared/notebook/saved-tape.ts'
import type { SliderMove } from '../../shared/notebook/slider-display.ts'
import type { ConsoleEntry, KernelStatus, ServerMessage } from '../../shared/protocol/client.ts'
import type { CodeAnswer } from '../../shared/protocol/completion.ts'
import type { Engine, KernelEvent } from '../../shared/protocol/kernel.ts'
import type { TapeEvent, TapeRequest, TapeResponse } from '../../shared/recording/messages.ts'
import { DebugControl } from './debug-control.ts'
import { KernelProcess } from './kernel-process.ts'

export interface RunnerHost {
  readonly notebook: Notebook
  broadcast(message: ServerMessage): void
  edit(edit: RunEdit): void
  addToConsole(entry: ConsoleEntry): void
  updateInConsole(displayId: string, data: MimeBundle): void
  tapeEvent(event: TapeEvent): void
  kernelStatusChanged(status: KernelStatus): void
}

/** A cell, or console input if `cell` is absent. */
interface Job {
  readonly cell?: string
  readonly code: string
  readonly node?: SelectedNode
  /** Only this slider's callback runs, and the cell keeps its outputs and its state. */
  readonly slider?: SliderMove
}

interface TapeReply {
  resolve(response: TapeResponse): void
  reject(error: Error): void
}

/** Runs a notebook's cells and console inputs on its kernel, one at a time, and routes what comes back. */
export class Runner {
  status: KernelStatus = { state: 'starting' }
  readonly debug: DebugControl
  private readonly folder: string
  private readonly host: RunnerHost
  private kernel: KernelProcess | undefined
  /** Known once the kernel is ready. */
  private engine: Engine | undefined
  private queue: Job[] = []
  private active: Job | undefined
  /** How many console inputs are running beside paused code. */
  private asides: number = 0
  private lastRun: number = 0
  private executionCount: number = 0
  /** Where each run's output goes. A cell's earlier run has no entry, so its late output is dropped. */
  private readonly jobs: Map<number, Job> = new Map()
  private readonly tapeReplies: Map<number, TapeReply> = new Map()
  private lastTapeRequest: number = 0
  private readonly codeReplies: Map<number, (answer: CodeAnswer) => void> = new Map()
  private lastCodeQuestion: number = 0

  constructor(folder: string, host: RunnerHost) {
    this.folder = folder
    this.host = host
    this.debug = new DebugControl(
      host.notebook,
      (message) => host.broadcast(message),
      (command) => this.sendDebug(command),
    )
    this.kernel = this.spawn()
  }

  runCells(ids: readonly string[]): void {
    const cells = new Map(this.host.notebook.cells.map((cell) => [cell.id, cell]))
    if (this.kernel === undefined) this.restart()
    for (const cell of ids.map((id) => cells.get(id))) {
      if (cell?.type !== 'code') continue
      this.queue = [...this.queue.filter((job) => job.cell !== cell.id), { cell: cell.id, code: cell.source }]
      this.host.edit({ type: 'queued', cell: cell.id, source: cell.source })
    }
    this.advance()
  }

  evaluate(code: string, node?: SelectedNode): void {
    if (this.kernel === undefined) this.restart()
    this.host.addToConsole({ type: 'input', code })
    this.queue.push({ code, node })
    this.advance()
  }

  /** A drag is faster than most callbacks, so only a slider's latest position waits its turn. */
  slide(slider: SliderMove): void {
    const isIt = (output: Output): boolean => isRich(output) && output.transient?.displayId === slider.displayId
    const cell = this.host.notebook.cells.find(({ outputs }) => outputs.some(isIt))
    if (cell === undefined) return
    const others = this.queue.filter((job) => job.slider?.displayId !== slider.displayId)
    this.queue = [...others, { cell: cell.id, code: '', slider }]
    this.advance()
  }

  /** The kernel answers even while it runs something. With no kernel there is no answer. */
  complete(code: string, reply: (answer: CodeAnswer) => void): void {
    if (this.kernel === undefined) return
    const id = ++this.lastCodeQuestion
    this.codeReplies.set(id, reply)
    this.kernel.send({ type: 'code-question', id, question: { kind: 'complete', code, cursor: code.length } })
  }

  /** Console input that runs beside paused code is stopped alone, and the pause stays. */
  interrupt(): void {
    if (this.asides > 0 && this.debug.state.pause !== undefined) this.sendDebug({ type: 'stop-evaluating' })
    else this.abort()
  }

  requestDebug(request: DebugRequest): void {
    if (request.type === 'set') return this.debug.set(request.breakpoints)
    if (request.type === 'list-tensors') return this.sendDebug(request)
    if (request.pause !== this.debug.state.pause?.id) return
    if (request.action === 'abort') return this.abort()
    this.debug.endPause()
    this.sendDebug({ type: 'resume', action: request.action })
  }

  private abort(): void {
    this.debug.endPause()
    this.cancel(() => true)
    if (this.engine === undefined) return
    this.kernel?.send({ type: 'interrupt' })
    if (this.active) this.setStatus({ state: 'interrupting', engine: this.engine })
  }

  restart(): void {
    this.stop('The kernel was restarted.')
    this.kernel = this.spawn()
    this.setStatus({ state: 'starting' })
  }

  /** Ends the kernel and starts no other, until something is run. */
  shutDown(): void {
    const reason = 'The kernel was shut down.'
    this.stop(reason)
    this.setStatus({ state: 'dead', reason })
  }

  requestTape(request: TapeRequest): Promise<TapeResponse> {
    return new Promise((resolve, reject) => {
      if (this.kernel === undefined) throw new Error('The kernel is not running.')
      this.tapeReplies.set(++this.lastTapeRequest, { resolve, reject })
      this.kernel.send({ type: 'tape-request', id: this.lastTapeRequest, request })
    })
  }

  /** Ends the kernel. `reason` is shown under whatever was running. */
  stop(reason: string): void {
    this.kernel?.kill()
    this.kernel = this.engine = undefined
    this.debug.endPause()
    for (; this.asides > 0; this.asides--) this.host.addToConsole({ type: 'done' })
    if (this.active) {
      this.show(this.active, noticeOutput('KernelStopped', reason))
      this.finish(this.active, { ok: false })
    }
    this.cancel(() => true)
    this.jobs.clear()
    this.executionCount = 0
    for (const reply of this.tapeReplies.values()) reply.reject(new Error(reason))
    this.tapeReplies.clear()
    this.codeReplies.clear()
    this.host.edit({ type: 'kernel-ended' })
    this.host.tapeEvent({ type: 'reset' })
  }

  private spawn(): KernelProcess {
    return new KernelProcess(this.folder, {
      event: (event) => this.receive(event),
      rawOutput: (name, text) => this.show(this.jobs.get(this.lastRun) ?? {}, { output_type: 'stream', name, text }),
      died: (reason) => {
        this.stop(reason)
        this.setStatus({ state: 'dead', reason })
      },
    })
  }

  private receive(event: KernelEvent): void {
    switch (event.type) {
      case 'ready':
        this.engine = event.engine
        this.debug.kernelStarted()
        return this.advance()
      case 'output':
        return this.show(this.jobs.get(event.run), event.output)
      case 'display-updated': {
        const cell = this.jobs.get(event.run)?.cell
        if (cell) this.host.edit({ type: 'display-updated', cell, displayId: event.displayId, data: event.data })
        else if (this.jobs.has(event.run)) this.host.updateInConsole(event.displayId, event.data)
        return
      }
      case 'code-answer':
        this.codeReplies.get(event.id)?.(event.answer)
        return void this.codeReplies.delete(event.id)
      case 'finished': {
        const { ok, milliseconds, errorLine } = event
        const job = this.active
        if (job) this.finish(job, { ok, milliseconds, errorLine })
        // The cells after one that failed would most likely fail for want of it.
        if (!ok && job?.cell && !job.slider && this.status.state !== 'interrupting')
          this.cancel(({ cell }) => cell !== undefined)
        return this.advance()
      }
      case 'debug':
        return this.receiveDebug(event.event)
      case 'tape':
        return this.host.tapeEvent(event.event)
      case 'tape-saved': {
        const cell = this.jobs.get(event.run)?.cell
        if (cell) this.host.edit({ type: 'tape-saved', cell, tape: packTape(event.bytes) })
        return
      }
      case 'tape-response':
      case 'tape-failure': {
        const reply = this.tapeReplies.get(event.id)
        this.tapeReplies.delete(event.id)
        return event.type === 'tape-response' ? reply?.resolve(event.response) : reply?.reject(new Error(event.reason))
      }
    }
  }

  private sendDebug(command: DebugCommand): void {
    this.kernel?.send({ type: 'debug', command })
  }

  private receiveDebug(event: DebugEvent): void {
    this.debug.receive(event)
    if (event.type === 'evaluated') {
      this.asides--
      this.host.addToConsole({ type: 'done' })
    }
    const isWaiting = this.queue.length > 0 && (event.type === 'paused' || event.type === 'resumed')
    if (isWaiting) this.advance()
  }

  /** While code is paused, console input does not wait for it. */
  private evaluateAside(): void {
    for (const job of this.queue.filter(({ cell }) => cell === undefined)) {
      this.asides++
      this.jobs.set(++this.lastRun, job)
      this.sendDebug({ type: 'evaluate', run: this.lastRun, code: job.code })
    }
    this.queue = this.queue.filter(({ cell }) => cell !== undefined)
  }

  private advance(): void {
    if (this.debug.state.pause !== undefined) return this.evaluateAside()
    if (this.engine === undefined || this.active) return
    const { cells } = this.host.notebook
    const codeCells = cells.filter((cell) => cell.type === 'code').map((cell) => cell.id)
    this.queue = this.queue.filter(({ cell }) => cell === undefined || codeCells.includes(cell))
    const job = (this.active = this.queue.shift())
    this.setStatus({ state: job ? 'busy' : 'idle', engine: this.engine })
    if (job === undefined) return

    const { cell, code, node, slider } = job
    const run = ++this.lastRun
    if (cell === undefined) {
      this.kernel!.send({
        type: 'execute',
        run,
        code,
        source: `console:${run}`,
        label: 'console',
        executionCount: null,
        node,
      })
    } else if (slider) {
      for (const [earlier, other] of this.jobs) if (other.slider && other.cell === cell) this.jobs.delete(earlier)
      const label = `cell ${codeCells.indexOf(cell) + 1} · slider`
      this.kernel!.send({ type: 'execute', run, code, source: cell, label, executionCount: null, slider })
    } else {
      for (const [earlier, other] of this.jobs) if (other.cell === cell) this.jobs.delete(earlier)
      const executionCount = ++this.executionCount
      const label = `cell ${codeCells.indexOf(cell) + 1}`
      this.debug.cellStarted(cell, code)
      this.host.edit({ type: 'started', cell, source: code, executionCount })
      this.kernel!.send({ type: 'execute', run, code, source: cell, label, executionCount })
    }
    this.jobs.set(run, job)
  }

  private show(job: Pick<Job, 'cell'> | undefined, output: Output): void {
    if (job?.cell !== undefined) this.host.edit({ type: 'output', cell: job.cell, output })
    else if (job) this.host.addToConsole({ type: 'output', output })
  }

  private finish({ cell, slider }: Job, outcome: { ok: boolean; milliseconds?: number; errorLine?: number }): void {
    this.active = undefined
    if (cell === undefined) this.host.addToConsole({ type: 'done' })
    else if (!slider) this.host.edit({ type: 'finished', cell, ...outcome })
  }

  private cancel(shouldCancel: (job: Job) => boolean): void {
    const cancelled = this.queue.filter(shouldCancel)
    this.queue = this.queue.filter((job) => !shouldCancel(job))
    for (const { cell, slider } of cancelled) {
      if (cell === undefined) this.host.addToConsole({ type: 'done' })
      else if (!slider) this.host.edit({ type: 'dequeued', cell })
    }
  }

  private setStatus(status: KernelStatus): void {
    this.status = status
    this.host.kernelStatusChanged(status)
  }
}
