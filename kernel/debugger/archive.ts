import { MAX_RUNS } from '../../shared/recording/log.ts'
import { BufferLedger } from './ledger.ts'
import { UndoLog } from './recovery/undo-log.ts'
import { Rank, type Run } from './run.ts'
import type { Segment } from './segment.ts'

/** How many announced, and how many opened, segments stay although thinning would drop them. */
const LEASES = 3
/** The share of the budget that the per-step histories may take together. */
export const HISTORY_SHARE: number = 1 / 4

function renew(leases: Segment[], segment: Segment): Segment[] {
  return [...leases.filter((other) => other !== segment), segment].slice(-LEASES)
}

/** Keeps finished segments within the memory budget, and notes which runs changed. */
export class Archive {
  readonly budget: number
  /** Oldest first. */
  readonly runs: Run[] = []
  /** Runs whose listing is out of date, including those that were forgotten. */
  readonly changed: Set<Run> = new Set()
  readonly undoLog: UndoLog = new UndoLog()
  private readonly ledger: BufferLedger = new BufferLedger()
  private announced: Segment[] = []
  private opened: Segment[] = []

  constructor(budget: number) {
    this.budget = budget
  }

  /** The memory of the histories and the finished segments. Those not yet in the ledger go by their estimate. */
  get bytes(): number {
    let bytes = this.ledger.bytes
    for (const run of this.runs) {
      bytes += run.history.bytes
      for (const segment of run.segments) {
        bytes += this.ledger.has(segment) ? segment.structureBytes : segment.estimatedBytes
      }
    }
    return bytes
  }

  /** Lists a run, unless it is listed already. */
  touch(run: Run): void {
    this.changed.add(run)
    if (this.runs.lastIndexOf(run) >= 0) return
    this.runs.push(run)
    this.retireRunsBefore(run)
    if (this.runs.length <= MAX_RUNS) return
    const finished = this.runs.filter((other) => !other.isRunning)
    this.forget(finished.find((other) => this.isSuperseded(other)) ?? finished[0])
  }

  add(run: Run, segment: Segment): void {
    this.touch(run)
    run.add(segment)
    this.dropUnwanted(run)
  }

  /** A viewer will ask for a segment a moment after hearing of it, when a fast loop has long moved on. */
  announce(segment: Segment): void {
    this.announced = renew(this.announced, segment)
  }

  open(segment: Segment): void {
    this.opened = renew(this.opened, segment)
  }

  /** A segment has grown since it was finished. */
  recount(segment: Segment): void {
    if (this.ledger.has(segment)) this.ledger.enter(segment)
  }

  finish(run: Run): void {
    run.isRunning = false
    this.announced = []
    this.dropUnwanted(run)
    // An empty run is worth listing only to say that what its cell did before is out of date.
    if (this.runs.some((other) => other.source === run.source)) this.touch(run)
  }

  /** Forgets all but the latest `kept` of the finished runs that are like this one. */
  forgetRepeats({ source, label }: Run, kept: number): void {
    const repeats = this.runs.filter((run) => run.source === source && run.label === label && !run.isRunning)
    for (const run of repeats.slice(0, -kept)) this.forget(run)
  }

  /** Counts every segment exactly, and then gives up the least wanted until `reserved` more bytes fit. */
  settle(reserved: number): void {
    for (const run of this.runs) {
      for (const segment of run.segments) if (!this.ledger.isUpToDate(segment)) this.count(run, segment)
    }
    this.fitHistories()
    const allowed = Math.max(0, this.budget - reserved)
    while (this.bytes > allowed) {
      const victim = this.leastWanted()
      if (victim === undefined) return
      const { run, segment, rank } = victim
      if (rank === Rank.Sample) {
        run.thin()
        this.dropUnwanted(run)
      } else if (rank < Rank.Latest) this.drop(run, segment)
      else if (!this.shrinkAny(allowed / 8)) {
        // What is left of the evidence is its structure and statistics, and that stays whatever it takes.
        const isSpared = rank === Rank.Evidence || (run.isRunning && segment === run.segments.at(-1))
        if (!isSpared) this.drop(run, segment)
        else if (!this.shrinkAny(0)) return
      }
    }
  }

  /**
   * A cell's run before this one stays whole, for comparing. Older ones give up their samples now, because memory that
   * is used again costs far less time than fresh memory does.
   */
  private retireRunsBefore(newest: Run): void {
    for (const run of this.runs.filter(({ source, id }) => source === newest.source && id < newest.id).slice(0, -1)) {
      if (run.history.steps === 0) continue
      for (const segment of run.segments) if (this.rankOf(run, segment) <= Rank.Early) this.drop(run, segment)
    }
  }

  /** Thins the histories, those of earlier runs first, until they fit their share. */
  private fitHistories(): void {
    const excess = (): number => this.runs.reduce((sum, run) => sum + run.history.bytes, -this.budget * HISTORY_SHARE)
    if (excess() <= 0) return
    const superseded = this.runs.filter((run) => this.isSuperseded(run) && !run.isRunning)
    for (const run of new Set([...superseded, ...this.runs])) {
      while (excess() > 0 && run.history.halve()) this.changed.add(run)
    }
    for (const run of superseded) if (excess() > 0) this.forget(run)
  }

  /** Shrinks the least wanted of the segments that hold more than `maxBytes`, and tells whether that freed anything. */
  private shrinkAny(maxBytes: number): boolean {
    return this.runs
      .flatMap((run) => run.segments.map((segment) => ({ run, segment, rank: this.rankOf(run, segment) })))
      .filter(({ segment }) => segment.structureBytes + this.ledger.bytesOf(segment) > maxBytes)
      .sort((a, b) => a.rank - b.rank)
      .some(
        ({ run, segment }) =>
          (segment.journal.length > 0 || this.ledger.bytesOf(segment) > 0) && this.shrink(run, segment, maxBytes),
      )
  }

  private forget(run: Run): void {
    for (const segment of run.segments) this.drop(run, segment)
    this.runs.splice(this.runs.indexOf(run), 1)
    this.changed.add(run)
  }

  private count(run: Run, segment: Segment): void {
    this.ledger.enter(segment)
    // Dropping other segments would make no room for a tensor of this size.
    if (this.ledger.largestOf(segment) > this.budget / 2) this.shrink(run, segment, this.budget / 2)
  }

  /** Tells whether that freed anything. */
  private shrink(run: Run, segment: Segment, maxBytes: number): boolean {
    const before = this.bytes
    segment.shrink(maxBytes)
    this.ledger.enter(segment)
    this.changed.add(run)
    return this.bytes < before
  }

  private isSuperseded(run: Run): boolean {
    return this.runs.some((other) => other.source === run.source && other.id > run.id)
  }

  private rankOf(run: Run, segment: Segment): number {
    const rank = run.rankOf(segment)
    if (segment === this.opened.at(-1)) return Math.max(rank, Rank.Latest)
    const isLeased = rank <= Rank.Sample && (this.announced.includes(segment) || this.opened.includes(segment))
    return isLeased ? Rank.Early : rank
  }

  private leastWanted(): { run: Run; segment: Segment; rank: number } | undefined {
    let least
    for (const run of this.runs) {
      const isSuperseded = this.isSuperseded(run)
      for (const segment of run.segments) {
        const isCurrent = !isSuperseded || segment === this.opened.at(-1)
        const rank = isCurrent ? this.rankOf(run, segment) : Rank.Unwanted
        if (least === undefined || rank < least.rank) least = { run, segment, rank }
      }
    }
    return least
  }

  private dropUnwanted(run: Run): void {
    for (const segment of run.segments) if (this.rankOf(run, segment) === Rank.Unwanted) this.drop(run, segment)
  }

  private drop(run: Run, segment: Segment): void {
    const isOther = (other: Segment): boolean => other !== segment
    run.segments = run.segments.filter(isOther)
    this.announced = this.announced.filter(isOther)
    this.opened = this.opened.filter(isOther)
    this.ledger.remove(segment)
    segment.releasePoint()
    this.changed.add(run)
  }
}
