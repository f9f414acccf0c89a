import { AsyncLocalStorage } from 'node:async_hooks'
import { relative, sep } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { isRich, type MimeBundle, type Output } from '../../shared/notebook/outputs.ts'
import type { KernelEvent, RunRequest } from '../../shared/protocol/kernel.ts'
import * as tf from '../api/index.ts'
import { FlightRecorder } from '../debugger/index.ts'
import { abandonScopes, onScopesAbandoned } from '../runtime/abandon.ts'
import { unobserved } from '../runtime/dispatch.ts'
import { TapescopeError } from '../runtime/errors.ts'
import { hooks } from '../runtime/hooks.ts'
import { queuedWork } from '../runtime/runner.ts'
import { CellScope } from './cell-scope.ts'
import { Displays } from './display/displays.ts'
import { ErrorReporter, labelOfPath, type UserSource } from './error-report.ts'
import { historyGlobals } from './history-globals.ts'
import { liveTensorsIn } from './live-tensors.ts'
import { ModuleLoader, pickExports } from './modules.ts'
import { type ProbeHost, Probes } from './probes.ts'
import { type CellContext, compileCell } from './transform/cell.ts'
import { positionMapper } from './transform/positions.ts'

/** Enough to reach the user's line from deep inside a package. */
const STACK_DEPTH = 50
const STOPPED_WAITING = 'The run was stopped while it waited.'
const QUIET_TICKS = 4

/** How a front door (the server's kernel, or the command line) connects to a session. */
export interface SessionOptions {
  /** Where imports are resolved from. */
  readonly folder: string
  emit(event: KernelEvent): void
  /** Whether each cell is followed by a `tape-saved` event. */
  readonly savesTapes?: boolean
  /** When another thread sets `flag[0]`, running code calls `serve` at its next op, call or loop iteration. */
  readonly attention?: { readonly flag: Int32Array; serve(): void }
}

class Interrupted extends Error {
  override readonly name: string = 'Interrupted'
}

/** What the code of one execution shares, callbacks that fire after it included. */
interface Run {
  readonly id: number
  /** The cell that it ran. */
  readonly source?: string
  isInterrupted: boolean
  /** Ends the wait for the run's code, which may be waiting for something that never comes. */
  abandon?: () => void
  /** Says where the run was when it was ended by force. */
  forcedStop?: Interrupted
}

type CellFunction = (probes: Probes, context: CellContext) => Promise<[unknown] | undefined>
type SynchronousCellFunction = (...args: Parameters<CellFunction>) => [unknown] | undefined

/** Runs user code with the recorder on. It takes over the process's globals, so a process has one. */
export class Session implements ProbeHost {
  readonly recorder: FlightRecorder
  readonly attention: Int32Array
  readonly scope: CellScope
  private readonly options: SessionOptions
  private readonly modules: ModuleLoader
  private readonly displays: Displays
  private readonly cellContext: CellContext
  private readonly errors: ErrorReporter = new ErrorReporter()
  private readonly runs: AsyncLocalStorage<Run> = new AsyncLocalStorage()
  private latest: Run = { id: 0, isInterrupted: false }
  /** Console input that is running beside paused code. */
  private aside: Run | undefined
  private paused: Run | undefined
  private pausedMs: number = 0
  private ticksSinceOp: number = QUIET_TICKS

  constructor(options: SessionOptions) {
    this.options = options
    this.attention = options.attention?.flag ?? new Int32Array(1)
    this.recorder = new FlightRecorder({
      emit: (event) => options.emit({ type: 'tape', event }),
      handOver: (batch) => Reflect.set(globalThis, '$batch', batch),
      alive: () => liveTensorsIn(this.scope.entries()),
    })
    this.scope = new CellScope(options.folder)
    this.modules = new ModuleLoader(options.folder, ({ url, path, text, sites, rewrites }) => {
      this.errors.addSource(url, { label: labelOfPath(path), text, toOriginal: positionMapper(rewrites) })
      this.recorder.noteSource(path, relative(options.folder, path).replaceAll(sep, '/'), text)
      return new Probes(this, path, sites)
    })
    this.displays = new Displays({
      isInteractive: options.attention !== undefined,
      currentRun: () => this.runs.getStore() ?? this.latest,
      show: (output) => this.emitOutput(output),
      cutRecording: () => this.recorder.cutRecording(),
    })
    this.cellContext = {
      declare: (names) => this.scope.declare(names),
      seal: (names) => this.scope.seal(names),
      named: (fn, name) => Object.defineProperty(fn, 'name', { value: name }),
      import: (specifier, importOptions) => this.modules.import(specifier, importOptions),
      pick: pickExports,
      follow: (module, names, locals) => this.scope.follow(module, names, locals),
      meta: { url: this.modules.importerUrl, dirname: options.folder },
    }

    Object.assign(globalThis, { tf, track: (values: unknown) => this.recorder.track(values) }, this.displays.globals)
    Object.assign(
      globalThis,
      historyGlobals(this.recorder, (output) => this.show(output)),
    )
    Error.stackTraceLimit = STACK_DEPTH
    this.recorder.attach()
    const poll = (hooks.poll = () => {
      this.ticksSinceOp = 0
      if (this.attention[0] !== 0) this.attend()
    })
    onScopesAbandoned(() => {
      this.aside = this.paused = undefined
      this.recorder.attach()
      hooks.poll = poll
    })
  }

  /** The run that the calling code belongs to. */
  get currentRun(): number {
    return (this.runs.getStore() ?? this.latest).id
  }

  /** Runs a cell or a console input, and says whether it ended without an error. One runs at a time. */
  async execute({ run: id, source, label, code, executionCount, node, slider }: RunRequest): Promise<boolean> {
    // The request may have been served from the middle of an earlier cell's callback, which must finish first.
    // An interrupt that comes meanwhile still applies to this run.
    const run: Run = (this.latest = { id, source, isInterrupted: false, abandon: () => {} })
    await nextTurn()
    const clock = (): number => performance.now() - this.pausedMs
    const start = clock()
    const move = slider && this.displays.sliders.move(slider, id)
    const emitOutput = (output: Output): void =>
      move ? void move.call.add(output) : this.options.emit({ type: 'output', run: id, output })
    let toOriginal: UserSource['toOriginal'] = (position) => position
    const cell: UserSource = { label, text: code, toOriginal: (position) => toOriginal(position) }

    const evaluate = async (): Promise<void> => {
      this.stopIfInterrupted()
      if (slider) return move?.perform()
      this.displays.sliders.release(source)
      const compiled = compileCell(code)
      const url = `tapescope-cell-${id}`
      toOriginal = positionMapper(compiled.rewrites)
      this.errors.addSource(url, cell)
      const body = this.scope.evaluate(compiled.code, compiled.declared, url) as CellFunction
      const call = (): ReturnType<CellFunction> => body(new Probes(this, source, compiled.sites), this.cellContext)
      // A recording of this input would take the place of the node that it asks about.
      const result = await (node !== undefined && code.includes('$node') ? unobserved(call) : call())
      this.stopIfInterrupted()
      const shown = this.displays.describeResult(result?.[0], executionCount === null ? 'console' : 'cell')
      if (shown) emitOutput({ output_type: 'execute_result', execution_count: executionCount, metadata: {}, ...shown })
    }

    let failure: { errorLine: number | undefined } | undefined
    this.modules.forgetEditedFiles()
    this.recorder.beginRun({ source, label })
    if (slider) this.recorder.forgetRepeats()
    else this.recorder.noteSource(source, label, code)
    const attempt = async (body: () => Promise<void>): Promise<void> => {
      try {
        await new Promise<void>((resolve, reject) => {
          // A turn later, so that code which is running throws first, and the error has its line.
          run.abandon = () => setImmediate(() => reject(run.forcedStop ?? new Interrupted(STOPPED_WAITING)))
          // On a stack of its own, so that this function outlives a stop by force.
          queueMicrotask(() => void this.runs.run(run, body).then(resolve, reject))
        })
      } catch (error) {
        // An interrupt drops queued ops, and an awaited read of one hears of that first.
        const isDropped = run.isInterrupted && error instanceof TapescopeError && error.code === 'CANCELLED'
        const { output, frames } = this.errors.report(isDropped ? new Interrupted(STOPPED_WAITING) : error, cell)
        emitOutput(output)
        failure ??= { errorLine: frames.find((frame) => frame.source === cell)?.position.line }
      }
    }
    await attempt(evaluate)
    // The recorder is about to read what the run queued. Until the run has ended, that wait can be interrupted.
    if (!run.isInterrupted) await attempt(async () => queuedWork.finish?.(false))
    run.abandon = undefined
    move?.call.end()
    this.recorder.endRun()
    this.flush()
    this.options.emit({ type: 'finished', run: id, ok: !failure, milliseconds: clock() - start, ...failure })
    if (this.options.savesTapes && executionCount !== null) this.saveTape(id, source)
    return !failure
  }

  private saveTape(run: number, source: string): void {
    try {
      const bytes = this.recorder.saveRun(source)
      if (bytes) this.options.emit({ type: 'tape-saved', run, bytes })
    } catch (error) {
      const text = `The tape of this cell is not saved with the notebook: ${(error as Error).message}\n`
      this.options.emit({ type: 'output', run, output: { output_type: 'stream', name: 'stderr', text } })
    }
  }

  /** Runs console input to its end at once, in the middle of other code. It names no tensor of the recording. */
  executeAside(id: number, code: string): void {
    const emitOutput = (output: Output): void => this.options.emit({ type: 'output', run: id, output })
    let toOriginal: UserSource['toOriginal'] = (position) => position
    const input: UserSource = { label: 'console', text: code, toOriginal: (position) => toOriginal(position) }
    const host: ProbeHost = {
      attention: this.attention,
      attend: () => this.attend(),
      stopIfInterrupted: () => this.stopIfInterrupted(),
      recorder: { name: (value) => value },
    }
    this.runs.run((this.aside = { id, isInterrupted: false }), () => {
      try {
        const compiled = compileCell(code, 'synchronous')
        const url = `tapescope-cell-${id}`
        toOriginal = positionMapper(compiled.rewrites)
        this.errors.addSource(url, input)
        const body = this.scope.evaluate(compiled.code, compiled.declared, url) as SynchronousCellFunction
        const result = body(new Probes(host, `console:${id}`, compiled.sites), this.cellContext)
        const shown = this.displays.describeResult(result?.[0], 'console')
        if (shown) emitOutput({ output_type: 'execute_result', execution_count: null, metadata: {}, ...shown })
      } catch (error) {
        emitOutput(this.errors.report(error, input).output)
      }
    })
    this.aside = undefined
    this.displays.flush()
  }

  interruptAside(): void {
    if (this.aside !== undefined) this.aside.isInterrupted = true
  }

  /** Runs the wait at a breakpoint. It is no part of a cell's time, and the recording stays open through it. */
  whilePaused(wait: () => void): void {
    const start = performance.now()
    this.displays.flush()
    this.paused = this.runs.getStore() ?? this.latest
    try {
      wait()
    } finally {
      this.paused = undefined
      this.pausedMs += performance.now() - start
    }
  }

  /** Runs a file as an ES module. Its run lasts as long as the process, because its callbacks are part of it. */
  async runFile(path: string): Promise<void> {
    this.recorder.beginRun({ source: path, label: labelOfPath(path) })
    process.once('exit', () => this.recorder.endRun())
    await this.modules.runEntry(path)
  }

  /** Stops the run in progress, and also the callback of an earlier one if that is what holds the thread. */
  interrupt(): void {
    queuedWork.abandon?.()
    const running = this.runs.getStore()
    if (running !== undefined) running.isInterrupted = true
    if (this.paused !== undefined) this.paused.isInterrupted = true
    if (this.latest.abandon === undefined) return
    this.latest.isInterrupted = true
    this.latest.abandon()
  }

  /** The running code is about to be ended with no exception. Call this on top of it. */
  stoppedByForce(): Error {
    const error = new Interrupted('The run was stopped by force, so no finally block ran. Its variables are kept.')
    this.latest.forcedStop = error
    this.interrupt()
    abandonScopes()
    return error
  }

  attend(): void {
    this.attention[0] = 0
    this.options.attention?.serve()
    this.stopIfInterrupted()
  }

  stopIfInterrupted(): void {
    if (!this.runs.getStore()?.isInterrupted) return
    // Left set, so that a loop that catches the error meets it again at once.
    this.attention[0] = 1
    throw new Interrupted('The run was stopped. Its variables are kept.')
  }

  /** Shows an error that no cell was waiting for, under the cell whose callback threw it. */
  reportUncaught(error: unknown): void {
    if (error instanceof Interrupted) return
    this.show(this.errors.report(error).output)
  }

  /** Adds an output where the calling code's outputs go. */
  show(output: Output): void {
    this.displays.show(output)
  }

  /** Sends the live displays that have changed. Call it at a steady pace. */
  flush(): void {
    this.displays.flush()
    // The recorder announces as ops run. Code that went on to something else would keep its last ones unseen.
    if (this.paused === undefined && ++this.ticksSinceOp === QUIET_TICKS) this.recorder.flush()
  }

  private emitOutput(output: Output): (data: MimeBundle) => void {
    const run = this.currentRun
    const displayId = (isRich(output) && output.transient?.displayId) || ''
    this.options.emit({ type: 'output', run, output })
    return (data) => this.options.emit({ type: 'display-updated', run, displayId, data })
  }
}
