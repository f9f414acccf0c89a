import type { Finding } from '../../shared/findings/finding.ts'
import { ImplicitCopies } from './findings/device-copies.ts'
import type { Segment } from './segment.ts'
import type { StepLog } from './step-log.ts'

const FIRST_KEPT = 3
const LATEST_KEPT = 2
const MAX_SAMPLES = 16

/** Why a segment is kept. Those of a lower rank go first when memory is short. */
export const Rank = { Unwanted: 0, Sample: 1, Early: 2, First: 3, Latest: 4, Evidence: 5 } as const

let nextId = 1

/** One execution of a cell, console input or file, and which of its finished segments are worth keeping. */
export class Run {
  readonly id: number = nextId++
  readonly source: string
  readonly label: string
  readonly history: StepLog
  readonly copies: ImplicitCopies = new ImplicitCopies()
  isRunning: boolean = true
  /** Oldest first. */
  segments: Segment[] = []
  /** How many segments were finished, whether kept or not. */
  finished: number = 0
  /** Another step has begun, and counts as one of the latest. */
  isNextStepOpen: boolean = false
  findings: readonly Finding[] | undefined = undefined
  /** The ids of the segments that findings rest on, or may come to. */
  cited: readonly number[] = []
  /** A segment is a sample if its place is a multiple of this, which doubles as the run goes on. */
  private stride: number = 1
  /** The step of a tape that was cut off from its update, as a large model's is. */
  private readonly stepsFed: WeakMap<Segment, number> = new WeakMap()
  /** The ordinals of the first few with a derivative. An evaluation may come before them. */
  private readonly firstTapes: number[] = []
  private lastBackward: number = 0
  private lastStep: number = 0
  /** The last tape that fed that step. A long update is cut off from it. */
  private lastStepTape: number = 0
  /** The first segment since the last step that went wrong, for as long as no step has. */
  private suspect: number | undefined
  private hasWrongStep: boolean = false
  /** The ordinals of the first segment and the first step that went wrong, and of the one before each. */
  private readonly evidence: number[] = []

  constructor(source: string, label: string, history: StepLog) {
    this.history = history
    this.source = source
    this.label = label
  }

  add(segment: Segment): void {
    this.segments.push(segment)
    this.finished = segment.ordinal
    if (!this.hasWrongStep) this.noteEvidence(segment)
    if (segment.hasBackward) this.lastBackward = segment.ordinal
    if (segment.step !== undefined) [this.lastStep, this.lastStepTape] = [segment.ordinal, this.lastBackward]
    if (segment.hasDerivative && this.firstTapes.length < FIRST_KEPT) this.firstTapes.push(segment.ordinal)
    if (segment.step !== undefined && !segment.hasBackward) {
      const tape = this.segments.findLast(({ ordinal }) => ordinal === this.lastBackward)
      if (tape !== undefined && tape.step === undefined && !this.stepsFed.has(tape))
        this.stepsFed.set(tape, segment.step)
    }
    if (segment.step === 1) this.stride = 1
    const place = this.lastStep === 0 ? segment.ordinal : (segment.step ?? 0)
    if (place > this.stride * MAX_SAMPLES) this.thin()
  }

  private noteEvidence({ ordinal, step, isWrong, isWrongStep }: Segment): void {
    if (isWrong && this.evidence.length === 0) this.evidence.push(ordinal, this.lastBackward)
    if (isWrong) this.suspect ??= ordinal
    if (step === undefined) return
    if (isWrongStep) this.evidence.push(ordinal, this.suspect ?? ordinal, this.lastStep, this.lastStepTape)
    this.hasWrongStep = isWrongStep
    this.suspect = undefined
  }

  /** Makes every other sample unwanted, so that the rest stay evenly spread. */
  thin(): void {
    this.stride *= 2
  }

  rankOf(segment: Segment): number {
    const { ordinal, hasDerivative } = segment
    const step = segment.step ?? this.stepsFed.get(segment)
    if (ordinal === this.suspect || this.evidence.includes(ordinal)) return Rank.Evidence
    if (ordinal === this.finished || ordinal === this.lastBackward) return Rank.Latest
    if (ordinal === this.lastStep || ordinal === this.lastStepTape) return Rank.Latest
    if (ordinal === 1 || ordinal === this.firstTapes[0] || step === 1) return Rank.First
    if (this.cited.includes(segment.id)) return Rank.First
    // The parts of a long loop with no tape are as large as the recorder allows, and are much alike.
    if (!hasDerivative && step === undefined) return this.finished <= FIRST_KEPT ? Rank.Early : Rank.Unwanted
    const latest = (this.lastBackward || this.finished) + Number(this.isNextStepOpen)
    if (this.firstTapes.includes(ordinal) || ordinal > latest - LATEST_KEPT) return Rank.Early
    // Where several tapes feed a step, the sample is of steps, so that a click on the history can find one.
    const place = this.lastStep === 0 ? ordinal : step
    return place !== undefined && place % this.stride === 0 ? Rank.Sample : Rank.Unwanted
  }
}
