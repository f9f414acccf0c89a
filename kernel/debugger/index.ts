import type { FindingCode } from '../../shared/findings/text.ts'
import type { RunInfo, TapeEvent, TapeRequest, TapeResponse } from '../../shared/recording/messages.ts'
import { sampleHistory } from '../../shared/recording/training.ts'
import type { WrittenTape } from '../../shared/tape-file/writer.ts'
import { hooks, type Recorder } from '../runtime/hooks.ts'
import { Tensor } from '../runtime/tensor.ts'
import { answerFrom, located } from './answers.ts'
import { Archive, HISTORY_SHARE } from './archive.ts'
import { watched, type Watcher } from './breakpoints/watcher.ts'
import { configuredBudget } from './budget.ts'
import { Capture } from './capture.ts'
import { recordGradient } from './differentiate-request.ts'
import { lineageOf, placeOf } from './lineage.ts'
import { nameMembers, nameTensor } from './provenance.ts'
import { type Batch, recover } from './recovery/restore.ts'
import { Run } from './run.ts'
import { type Holdings, saveHoldings } from './saving.ts'
import { saveBriefly } from './saving-brief.ts'
import { scopes } from './scopes.ts'
import { Segment } from './segment.ts'
import { SourceTexts } from './source-texts.ts'
import { StepLog } from './step-log.ts'
import { TracedCalls } from './traced-calls.ts'
import { trackInto } from './track.ts'
import { unfold } from './unfolding.ts'

const EMIT_INTERVAL_MS = 250
/** A viewer may still be loading the run of a few moves ago. */
const KEPT_REPEATS = 6

export interface FlightRecorderOptions {
  emit(event: TapeEvent): void
  /** The tensors that the program still holds. One of these can be inspected even if the budget had no room for it. */
  readonly alive?: () => readonly Tensor[]
  /** Takes the data of a step that a viewer has restored the variables to. */
  readonly handOver?: (batch: Batch) => void
  /** Overrides `TAPESCOPE_RECORDER_MB`. */
  readonly budgetBytes?: number
}

/** Records every op within a memory budget, announces the recordings, and answers viewers' questions about them. */
export class FlightRecorder {
  private readonly options: FlightRecorderOptions
  private readonly archive: Archive
  private readonly texts: SourceTexts = new SourceTexts()
  /** The first takes the ops that arrive outside any run, as from a timer. The last is the one in use. */
  private readonly captures: Capture[]
  private capture: Capture
  private readonly calls: TracedCalls = new TracedCalls(() => this.capture)
  private isAttached: boolean = false
  private watcher: Watcher | undefined
  /** What the runtime reports to: the capture, or its stand-in while there is a watcher. */
  private listener: Recorder
  private lastEmit: number = 0
  /** The segment that was being written at the last announcement. */
  private lastOpen: Segment | undefined
  /** What the segment being written may grow to before the archive must make more room. */
  private reserved: number = 0
  private settledOrdinal: number = 0
  private timer: NodeJS.Timeout | undefined

  constructor(options: FlightRecorderOptions) {
    this.options = options
    this.archive = new Archive(options.budgetBytes ?? configuredBudget())
    this.capture = this.newCapture('', 'callbacks')
    this.capture.run.isRunning = false
    this.captures = [this.capture]
    this.listener = this.capture
  }

  /** The memory that the recordings keep alive. */
  get bytes(): number {
    return this.archive.bytes + this.openBytes()
  }

  attach(): void {
    this.isAttached = true
    hooks.recorder = this.listener
    hooks.calls = this.calls
  }

  detach(): void {
    if (this.isAttached) hooks.recorder = hooks.calls = undefined
    this.isAttached = false
    clearTimeout(this.timer)
    this.timer = undefined
  }

  /** Runs may nest, as when the console is used while a cell waits. */
  beginRun({ source, label }: { source: string; label: string }): void {
    if (this.captures.length === 1) {
      this.capture.seal()
      // An uncaught exception leaves its calls open.
      scopes.unwindTo(0)
    }
    this.captures.push(this.newCapture(source, label))
    this.useInnermost()
    this.lastEmit = performance.now()
  }

  /** The run in progress is one of many alike, as in the drag of a slider. They must not crowd out other cells' runs. */
  forgetRepeats(): void {
    this.archive.forgetRepeats(this.capture.run, KEPT_REPEATS)
  }

  /** Ends the recording that is being written, unless a tape or an update is open. */
  cutRecording(): void {
    if (this.capture.isBetweenTapes) this.capture.seal()
  }

  endRun(): void {
    if (this.captures.length === 1) return
    const ended = this.captures.pop()!
    ended.seal()
    this.updateFindings(ended, true)
    this.archive.finish(ended.run)
    this.useInnermost()
    this.flush()
  }

  /** Labels a tensor with the name that the code gives it, and returns whatever it is given. */
  name<Value>(value: Value, name: string): Value {
    if (typeof value !== 'object' || value === null) return value
    if (value instanceof Tensor) nameTensor(value, name)
    else if (this.capture.hasNewVariables) {
      this.capture.hasNewVariables = false
      nameMembers(value, name)
    }
    return value
  }

  /** Adds named numbers to the history of the run in progress, at the step that it has reached. */
  track(values: unknown): void {
    const { run, steps } = this.capture
    trackInto(run.history, steps.steps, values)
    this.archive.touch(run)
    this.progress()
  }

  /** The segments that are kept, and those being written. The latest of each run, and the evidence for findings, have all their ops. */
  segments(): Segment[] {
    for (const { segments, cited } of this.archive.runs) {
      this.unfoldAll(segments.filter(({ id }, at) => at >= segments.length - 2 || cited.includes(id)))
    }
    this.unfoldAll(this.captures.map((it) => it.segment))
    return this.listed()
  }

  /** Keeps the text of a cell or file that is about to run, for saved recordings. */
  noteSource(source: string, label: string, text: string): void {
    this.texts.note({ source, label, text, since: this.capture.run.id })
  }

  /** The latest text of a cell or file, for the code frame of a finding. */
  codeOf(source: string): FindingCode | undefined {
    return this.texts.latestOf(source)
  }

  /** Makes a `.tape` file of what is kept, with whatever is still being recorded. */
  save(opensAt?: number, maxBytes?: number): WrittenTape {
    this.unfoldAll(this.listed())
    return saveHoldings(this.holdings(), opensAt, maxBytes)
  }

  /** A small `.tape` file of a cell's latest run, if that recorded anything. */
  saveRun(source: string): Uint8Array | undefined {
    return saveBriefly(this.holdings(), source)
  }

  private holdings(): Holdings {
    const open = new Map(this.captures.filter(({ segment }) => segment.ops > 0).map((it) => [it.run, it.segment]))
    const runs = [...new Set([...this.archive.runs, ...open.keys()])].map((run) => this.describe(run, open.get(run)))
    const answer = (request: TapeRequest): TapeResponse => this.answer(request)
    return { runs, segments: this.segments(), texts: this.texts, answer }
  }

  answer(request: TapeRequest): TapeResponse {
    if (request.type === 'save') return { type: 'save', ...this.save(request.recording) }
    if (request.type === 'training') return this.sampleTraining(request)
    if ('recording' in request) this.segmentOf(request.recording)
    const segments = 'recording' in request ? this.listed() : this.segments()
    if (request.type === 'restore' || request.type === 'undo-restore') {
      const isBusy = this.captures.length > 1 || !this.capture.isBetweenTapes
      if (isBusy)
        return {
          type: 'unavailable',
          message: 'Code is running, and would change the variables again. Interrupt it first.',
        }
      return recover(this.archive.undoLog, segments, request, (batch) => this.options.handOver?.(batch))
    }
    if (request.type === 'differentiate') {
      const response = recordGradient(this.archive, segments, request.tensor, (label) => this.newRun('lineage', label))
      this.announce(true)
      return response
    }
    if (request.type === 'lineage') return this.recordLineage(segments, request.tensor)
    const opened = request.type === 'open' && segments.find(({ id }) => id === request.recording)
    if (opened) this.archive.open(opened)
    return answerFrom(segments, request, this.options.alive)
  }

  /** Sets who hears of ops after they are recorded. During ops that are not recorded it takes a later call to do so. */
  watch(watcher: Watcher | undefined): void {
    if (hooks.recorder === undefined || hooks.tracer !== undefined) return
    if (watcher === this.watcher && hooks.recorder === this.listener) return
    this.watcher = watcher
    this.useInnermost()
  }

  segmentOf(recording: number): Segment | undefined {
    const segment = this.listed().find(({ id }) => id === recording)
    // Several tapes may have fed its step.
    const isSibling = ({ point }: Segment): boolean => point !== undefined && point === segment?.point
    this.unfoldAll(this.listed().filter((it) => it === segment || isSibling(it)))
    return segment
  }

  /** Announces the recording that is being written, and says where a tensor is in it. */
  announceAt(tensor: number): { recording: number; value: number } | undefined {
    const { segment } = this.capture
    this.unfoldAll([segment])
    this.announce(true)
    const value = segment.index().values.find(tensor)
    return value === undefined ? undefined : { recording: segment.id, value }
  }

  /** Announces at once whatever has changed. */
  flush(): void {
    // Each burst of callbacks, such as one move of a slider, is a recording of its own.
    if (this.captures.length === 1) this.capture.seal()
    this.announce(true)
    this.capture.reportNextEntry()
  }

  private listed(): Segment[] {
    return [...this.archive.runs.flatMap((run) => run.segments), ...this.captures.map((it) => it.segment)]
  }

  /** Puts in the ops of the traced steps that ran natively. */
  private unfoldAll(segments: readonly Segment[]): void {
    if (this.capture.fold !== undefined) return
    for (const segment of segments) {
      const places = unfold(segment)
      if (places === undefined) continue
      this.captures.find((capture) => capture.segment === segment)?.moved(places)
      this.archive.recount(segment)
    }
  }

  private recordLineage(segments: readonly Segment[], tensor: number): TapeResponse {
    const segment = new Segment(1)
    segment.journal = lineageOf(segments, tensor)
    segment.ops = segment.journal.filter(({ kind }) => kind === undefined).length
    const value = segment.findMade(tensor)
    if (value === undefined) return located(placeOf(segments, tensor))
    const run = this.newRun('lineage', `history of ${segment.index().values.nameOf(value) ?? 'a tensor'}`)
    run.isRunning = false
    this.archive.open(segment)
    this.archive.add(run, segment)
    this.announce(true)
    return located({ segment, value })
  }

  private sampleTraining(request: Extract<TapeRequest, { type: 'training' }>): TapeResponse {
    const run = this.archive.runs.find(({ id }) => id === request.run)
    if (run === undefined) return { type: 'unavailable', message: 'This run is no longer kept. Run its cell again.' }
    return { type: 'training', history: sampleHistory(run.history.view(run.id), request) }
  }

  private newRun(source: string, label: string): Run {
    return new Run(source, label, new StepLog(this.archive.budget * HISTORY_SHARE))
  }

  private newCapture(source: string, label: string): Capture {
    return new Capture(this.newRun(source, label), this.archive, () => this.progress())
  }

  private useInnermost(): void {
    this.capture = this.captures.at(-1)!
    this.listener = this.watcher === undefined ? this.capture : watched(this.capture, this.watcher)
    if (this.isAttached) hooks.recorder = this.listener
  }

  private updateFindings({ run, findings }: Capture, isFinal: boolean): void {
    // A finding is placed only once, and that needs the ops of a step which is still being reported.
    if (this.capture.fold !== undefined) return
    const surroundings = { segments: () => this.segments(), textOf: (source: string) => this.codeOf(source)?.text }
    if (findings.update(surroundings, isFinal)) this.archive.touch(run)
  }

  private openBytes(): number {
    return this.captures.reduce((bytes, { segment }) => bytes + segment.estimatedBytes, 0)
  }

  /** A busy cell starves timers, so this is called from the hooks. The timer covers a cell that then waits. */
  private progress(): void {
    const { segment } = this.capture
    if (performance.now() - this.lastEmit >= EMIT_INTERVAL_MS) this.announce(segment === this.lastOpen)
    else if (segment.estimatedBytes > this.reserved) this.settle()
    else if (segment.ordinal !== this.settledOrdinal) {
      // Most steps are dropped before the next announcement, so they are counted exactly only when memory is short.
      this.settledOrdinal = segment.ordinal
      if (this.archive.bytes + this.reserved > this.archive.budget) this.settle()
    }
    this.timer ??= setTimeout(() => {
      this.timer = undefined
      this.flush()
    }, EMIT_INTERVAL_MS).unref()
  }

  private settle(): void {
    this.reserved = this.openBytes() + this.archive.budget / 16
    this.settledOrdinal = this.capture.segment.ordinal
    this.archive.settle(this.reserved)
  }

  /** A step that is half done is left out unless `includeOpen` is set: the one before it is the better picture. */
  private announce(includeOpen: boolean): void {
    const { archive } = this
    const { run, segment } = this.capture
    const open = includeOpen && segment.ops > 0 ? segment : undefined
    if (open !== undefined) archive.touch(run)
    this.updateFindings(this.capture, !run.isRunning)
    const latest = open?.hasBackward ? open : (run.segments.at(-1) ?? open)
    if (run.isRunning && latest !== undefined) archive.announce(latest)
    this.settle()
    const changed = [...archive.changed].sort((a, b) => a.id - b.id)
    archive.changed.clear()
    this.lastOpen = segment
    this.lastEmit = performance.now()
    for (const other of changed.filter((it) => !archive.runs.includes(it))) {
      this.options.emit({ type: 'forget', run: other.id })
    }
    for (const other of changed.filter((it) => archive.runs.includes(it))) {
      this.options.emit({ type: 'run', run: this.describe(other, other === run ? open : undefined) })
    }
  }

  private describe(run: Run, open: Segment | undefined): RunInfo {
    const { id, source, label, isRunning, segments, finished, history } = run
    const recordings = (open === undefined ? segments : [...segments, open]).map((segment) => segment.info())
    const dropped = finished - segments.length
    return {
      id,
      source,
      label,
      isRunning,
      recordings,
      dropped,
      budgetBytes: this.archive.budget,
      historyRevision: history.revision,
      ...(run.findings && { findings: run.findings }),
    }
  }
}
