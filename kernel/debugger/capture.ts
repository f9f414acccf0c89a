import { Origin } from '../../shared/recording/format.ts'
import { Reason } from '../../shared/recording/placement.ts'
import type { Contents } from '../runtime/handle.ts'
import type {
  Contribution,
  Differentiator,
  GradientMismatch,
  GradientRequest,
  LeafKind,
  Recorder,
} from '../runtime/hooks.ts'
import type { OpCall } from '../runtime/op.ts'
import type { Tensor } from '../runtime/tensor.ts'
import type { Variable } from '../runtime/variable.ts'
import type { Archive } from './archive.ts'
import { firstElement } from './elements.ts'
import { Examiner } from './findings/examiner.ts'
import { FindingList } from './findings/index.ts'
import type { Fold } from './folds.ts'
import { type Entry, frozen } from './journal.ts'
import { measurePass } from './pass-sizes.ts'
import { nameTensor, type Provenance, provenanceOf } from './provenance.ts'
import { Reclaimer } from './reclaim.ts'
import { StepPoints } from './recovery/step-points.ts'
import type { Run } from './run.ts'
import { scopes } from './scopes.ts'
import { ENTRY_BYTES, type Mark, Segment } from './segment.ts'
import { sites } from './sites.ts'
import { StepTracker } from './steps.ts'

/** Limits and the clock are looked at each time that the journal has grown by about this much. */
const CHECK_BYTES = 32 * 1024
/** A stretch with no tape is cut into parts of this many entries, or of this share of the budget. */
const MAX_UNTAPED_ENTRIES = 150_000
const UNTAPED_SHARE = 1 / 8
/**
 * Parts after the first are smaller, and hold fewer bytes the longer the stretch goes on. Most are dropped, and a tensor
 * that is held for long leaves the young generation and then waits for a full collection.
 */
const LATER_PART_SCALE = 1 / 4
const PART_DECAY = 0.75
const MIN_PART_SCALE = 1 / 256

/** Where each optimizer was made, perhaps in an earlier run. */
const optimizerSites = new WeakMap<object, number>()

const START: Mark = { entries: 0, ops: 0, elementBytes: 0 }

/**
 * Journals what the runtime reports during one run, and decides where one recording ends and the next begins: after a
 * derivative and the update that follows it. That place is known to be an end only once the next tape opens.
 */
export class Capture implements Recorder {
  readonly run: Run
  readonly steps: StepTracker
  readonly findings: FindingList
  segment: Segment = new Segment(1)
  /** Variables were made that the code has perhaps put in an object or array, whose name they should take. */
  hasNewVariables: boolean = false
  /** Set while a traced step that ran natively is being reported. */
  fold: Fold | undefined = undefined
  private readonly archive: Archive
  private readonly examiner: Examiner
  private readonly onProgress: () => void
  private readonly points: StepPoints
  private readonly reclaimer: Reclaimer = new Reclaimer()
  /** The depth of `scopes` outside each open `tf.scope`. */
  private readonly scopeDepths: number[] = []
  /** How many tapes, backward passes and updates are open. No cut is made inside one. */
  private depth: number = 0
  /** Where the segment's last derivative or update ended. */
  private boundary: Mark | undefined = undefined
  /** Where `depth` last fell to zero. */
  private untapedSince: Mark = START
  private partScale: number = 1
  /** An optimizer is updating the variables, outside any tape. */
  private isOptimizing: boolean = false
  /** Where the optimizer that is at work was made. */
  private optimizerSite: number | undefined = undefined
  /** The backward passes in progress. A gradient rule may run one of its own. */
  private readonly passes: { start: number; row: number; site: number }[] = []
  private readonly stepEntries = (): readonly Entry[] => this.fold?.transcribe().entries ?? this.segment.journal
  private bytesUntilCheck: number = 0
  private readonly inputTangents: (readonly (Tensor | null)[])[] = []

  /** `onProgress` is called every so often while entries arrive. */
  constructor(run: Run, archive: Archive, onProgress: () => void) {
    this.run = run
    this.steps = new StepTracker(run.history)
    this.archive = archive
    this.points = new StepPoints(archive.undoLog)
    this.onProgress = onProgress
    this.examiner = new Examiner(run, archive)
    this.findings = new FindingList(run, this.examiner)
  }

  get isBetweenTapes(): boolean {
    return this.depth === 0
  }

  op(call: OpCall): void {
    const { inputs, outputs } = call
    let bytes = 0
    for (let index = 0; index < outputs.length; index++) {
      const output = outputs[index]
      output.provenance = this.provenance(Origin.Op)
      if (inputs.length === 0 || output.contents !== inputs[0].contents) bytes += output.contents.byteLength
      else if (inputs[0].owner !== undefined) this.steps.viewed(call)
    }
    if (this.bytesUntilCheck <= 0) this.check()
    if (!this.segment.isTruncated) this.segment.ops++
    const { copies } = this.run
    if (call.reason === Reason.ImplicitCopy || copies.waiting.length > 0) copies.note(call)
    this.append(call, bytes)
  }

  created(tensor: Tensor, kind: LeafKind): void {
    tensor.provenance = this.provenance(kind === 'data' ? Origin.Data : Origin.Literal)
    if (this.bytesUntilCheck <= 0) this.check()
    this.append({ kind: 'created', tensor }, tensor.contents.byteLength)
  }

  readOut(tensor: Tensor): void {
    if (this.bytesUntilCheck <= 0) this.check()
    this.append({ kind: 'readOut', tensor: frozen(tensor), site: sites.current })
  }

  variableCreated(variable: Variable, initial: Tensor): void {
    variable.provenance = this.provenance(Origin.Variable)
    if (variable.label !== undefined) nameTensor(variable, variable.label)
    else this.hasNewVariables = true
    if (this.depth === 0) this.points.settle()
    if (this.bytesUntilCheck <= 0) this.check()
    this.append({ kind: 'initialized', tensor: frozen(variable), from: initial, site: sites.current })
  }

  assigned(variable: Variable, value: Tensor, old: Contents): void {
    this.points.assigned(variable, old)
    if (this.bytesUntilCheck <= 0) this.check()
    this.append({ kind: 'assigned', tensor: frozen(variable), from: value, site: sites.current })
    const provenance = provenanceOf(variable)
    if (provenance !== undefined) {
      provenance.assignedAt = sites.current
      provenance.optimizerAt = this.optimizerSite
    }
    if (this.depth > Number(this.isOptimizing)) return
    const { segment, steps } = this
    if (steps.assigned(variable, this.boundary !== undefined, this.stepEntries)) {
      segment.step = steps.steps
      this.points.updated(segment)
    }
    if (segment.step !== undefined) segment.isWrongStep = steps.isWrong
    this.noteUpdate()
  }

  optimizerCreated(optimizer: object): void {
    optimizerSites.set(optimizer, sites.current)
  }

  updateStarted(optimizer: object, variables: readonly Variable[], gradients: readonly Tensor[]): void {
    this.optimizerSite = optimizerSites.get(optimizer) ?? sites.current
    if (this.depth === 0) {
      // Gradients that the user worked out come with no tape to tell one step from the next.
      if (this.steps.hasUpdated(variables)) this.endStep()
      if (this.steps.optimizing(variables, gradients)) this.segment.isWrong = true
      this.isOptimizing = true
      this.enterStep()
    }
    this.points.optimizing(optimizer, variables)
    this.depth++
    this.append({ kind: 'updateStarted' })
  }

  updateEnded(): void {
    this.optimizerSite = undefined
    this.leave({ kind: 'updateEnded' })
    if (this.depth === 0) this.isOptimizing = false
    this.noteUpdate()
  }

  scopeStarted(name: string): void {
    this.scopeDepths.push(scopes.enter(name))
  }

  scopeEnded(): void {
    scopes.unwindTo(this.scopeDepths.pop() ?? 0)
  }

  recordingStarted(tape: Differentiator): void {
    if (this.depth === 0) this.endStep()
    if (this.depth === 0 && (this.boundary !== undefined || this.segment.isTruncated)) this.cut(this.boundary)
    if (this.depth === 0) this.enterStep()
    this.depth++
    this.partScale = 1
    this.append({ kind: 'opened', tape, site: sites.current })
  }

  recordingEnded(tape: Differentiator): void {
    this.leave({ kind: 'closed', tape, site: sites.current })
    if (tape.kind === 'accumulator') this.noteDerivative()
  }

  watched(tape: Differentiator, tensor: Tensor, tangents?: readonly Tensor[]): void {
    if (this.bytesUntilCheck <= 0) this.check()
    const tangent = tangents?.[0] && frozen(tangents[0])
    this.append({ kind: 'watched', tape, tensor: frozen(tensor), tangent, site: sites.current })
  }

  taped(tape: Differentiator, call: OpCall): void {
    this.append({ kind: 'taped', tape, call })
  }

  backwardStarted({ tape, targets, sources, sourceNames }: GradientRequest): void {
    // A persistent tape may be differentiated again after an update, with no tape opened between.
    if (this.depth === 0) this.endStep()
    if (this.depth === 0 && this.segment.isTruncated) this.cut(this.boundary)
    if (this.depth === 0) this.enterStep()
    sourceNames.forEach((name, index) => name !== undefined && nameTensor(sources[index], name))
    this.depth++
    const site = sites.current
    this.passes.push({ start: this.segment.entries, row: this.segment.passes++, site })
    this.append({ kind: 'backwardStarted', tape, targets: targets.map(frozen), sources: sources.map(frozen), site })
  }

  seeded(target: Tensor, gradient: Tensor): void {
    this.append({ kind: 'seeded', tensor: frozen(target), gradient: frozen(gradient) })
  }

  stepStarted(call: OpCall, cotangents: readonly Tensor[]): void {
    this.append({ kind: 'stepStarted', call, cotangents })
  }

  stepEnded(_: OpCall, contributions: readonly Contribution[]): void {
    this.append({ kind: 'stepEnded', contributions })
  }

  backwardEnded(request: GradientRequest, gradients: readonly (Tensor | null)[] | undefined): void {
    const { targets } = request
    // The caller gets the array too, and may change it.
    this.leave({ kind: 'backwardEnded', gradients: gradients?.slice() })
    this.segment.hasBackward = true
    this.segment.target =
      targets.length === 1 && targets[0].contents.length === 1 ? firstElement(targets[0]) : undefined
    const pass = this.passes.pop()
    const isUsers = this.passes.length === 0 && this.inputTangents.length === 0
    if (gradients !== undefined && (isUsers || this.depth === 0)) {
      const { segment, steps } = this
      const sizes = measurePass(targets, gradients)
      if (this.depth === 0) steps.differentiated(request, gradients, sizes)
      if (this.depth === 0 && sizes.isWrong) segment.isWrong = true
      const folded = this.fold && { fold: this.fold, index: this.fold.passes - 1 }
      if (pass && isUsers)
        this.examiner.passEnded({ request, gradients, sizes, segment, step: steps.steps + 1, folded, ...pass })
    }
    this.noteDerivative()
  }

  mismatched(mismatch: GradientMismatch): void {
    this.examiner.mismatched(mismatch)
  }

  explainNulls(): string | undefined {
    return this.examiner.explainNulls(sites.current)
  }

  tangentStarted(_: Differentiator, __: OpCall, tangents: readonly (Tensor | null)[]): void {
    this.inputTangents.push(tangents)
    this.append({ kind: 'tangentStarted' })
  }

  tangentEnded(tape: Differentiator, call: OpCall, outputs: readonly (Tensor | null)[] | undefined): void {
    this.append({ kind: 'tangentEnded', tape, call, inputs: this.inputTangents.pop() ?? [], outputs })
  }

  /** The open segment has been unfolded, and `places` gives the new place of each old one. */
  moved(places: readonly number[]): void {
    const move = (mark: Mark): Mark => ({ ...mark, entries: places[mark.entries] })
    this.boundary &&= move(this.boundary)
    this.untapedSince = move(this.untapedSince)
  }

  /** Has the next entry call `onProgress`, however small it is. */
  reportNextEntry(): void {
    this.bytesUntilCheck = 0
  }

  /** Archives all that has been journalled. Ops after the last update, such as an evaluation, stand on their own. */
  seal(): void {
    this.endStep(true)
    this.points.endStep()
    const { segment } = this
    const isWorthKeeping =
      segment.ops > 0 ||
      segment.hasBackward ||
      segment.journal.some(({ kind }) => kind === 'created' || kind === 'initialized' || kind === 'assigned')
    if (isWorthKeeping) this.cut(undefined)
    else {
      segment.releasePoint()
      this.segment = new Segment(segment.ordinal)
    }
  }

  private provenance(origin: Origin): Provenance {
    return { origin, site: sites.current, scope: scopes.current(), name: undefined }
  }

  protected append(entry: Entry, elementBytes: number = 0): void {
    const { segment } = this
    this.bytesUntilCheck -= ENTRY_BYTES + elementBytes
    if (segment.isTruncated) return
    if (this.fold !== undefined) {
      segment.hasFolds = true
      if (this.fold.mark(entry)) segment.ops += this.fold.ops
    }
    segment.journal.push(entry)
    segment.elementBytes += elementBytes
  }

  private leave(entry: Entry): void {
    this.append(entry)
    // An interrupt can end a run inside a pair, and the run that follows then hears only its end.
    this.depth = Math.max(0, this.depth - 1)
    if (this.depth === 0) this.untapedSince = this.segment.mark()
  }

  private noteDerivative(): void {
    this.segment.hasDerivative = true
    if (this.depth === 0) this.boundary = this.segment.mark()
  }

  private noteUpdate(): void {
    if (this.depth > 0 || (this.boundary === undefined && this.segment.step === undefined)) return
    this.boundary = this.segment.mark()
    if (this.steps.isUpdated) this.points.settle()
  }

  private enterStep(): void {
    this.points.enter(this.run.history.steps + 1, this.segment)
  }

  private endStep(isLast: boolean = false): void {
    if (!this.steps.isUpdated) return
    this.steps.commit(isLast)
    this.points.endStep()
    this.archive.touch(this.run)
    const bytes = this.segment.elementBytes
    this.run.isNextStepOpen = !isLast
    if (this.segment.step !== undefined) this.cut(this.boundary)
    this.reclaimer.stepEnded(bytes)
  }

  private cut(at: Mark | undefined): void {
    const finished = this.segment
    this.examiner.forgetLatest()
    this.segment = finished.split(at)
    this.boundary = undefined
    this.untapedSince = START
    this.archive.add(this.run, finished)
  }

  /** Runs before an entry is appended, never after, so that an op and its tape entry stay in one segment. */
  private check(): void {
    this.bytesUntilCheck = CHECK_BYTES
    const { budget } = this.archive
    if (this.depth === 0 && (this.segment.isTruncated || this.isUntapedTooLong())) {
      if (this.boundary === undefined)
        this.partScale = Math.max(MIN_PART_SCALE, Math.min(LATER_PART_SCALE, this.partScale * PART_DECAY))
      const bytes = this.segment.elementBytes
      this.cut(this.boundary)
      this.reclaimer.stepEnded(bytes)
    }
    const { segment } = this
    if (!segment.isTruncated && segment.estimatedBytes > budget * 0.75) {
      segment.shrink(budget / 2)
      segment.isTruncated = segment.structureBytes > budget * 0.65
    }
    this.onProgress()
  }

  private isUntapedTooLong(): boolean {
    const entries = this.segment.entries - this.untapedSince.entries
    const elementBytes = this.segment.elementBytes - this.untapedSince.elementBytes
    const allowed = this.archive.budget * UNTAPED_SHARE
    const filled = Math.max(entries / MAX_UNTAPED_ENTRIES, (entries * ENTRY_BYTES + elementBytes) / allowed)
    return filled > Math.max(this.partScale, LATER_PART_SCALE) || elementBytes > allowed * this.partScale
  }
}
