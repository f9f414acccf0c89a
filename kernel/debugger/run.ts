import type { Segment } from './segment.ts'

const FIRST_KEPT = 3
const LATEST_KEPT = 2
const MAX_SAMPLES = 16

/** Why a segment is kept. Those of a lower rank go first when memory is short. */
export const Rank = { Unwanted: 0, Sample: 1, Early: 2, First: 3, Evidence: 4, Latest: 5 } as const

let nextId = 1

/** One execution of a cell, console input or file, and which of its finished segments are worth keeping. */
export class Run {
  readonly id: number = nextId++
  readonly source: string
  readonly label: string
  isRunning: boolean = true
  /** Oldest first. */
  segments: Segment[] = []
  /** How many segments were finished, whether kept or not. */
  finished: number = 0
  /** Every segment whose ordinal is a multiple of this is a sample. It doubles as the run goes on. */
  private stride: number = 1
  private lastBackward: number = 0
  private firstNonFinite: number | undefined

  constructor(source: string, label: string) {
    this.source = source
    this.label = label
  }

  add(segment: Segment): void {
    this.segments.push(segment)
    this.finished = segment.ordinal
    if (segment.hasBackward) this.lastBackward = segment.ordinal
    if (segment.target !== undefined && !Number.isFinite(segment.target)) this.firstNonFinite ??= segment.ordinal
    if (this.finished > this.stride * MAX_SAMPLES) this.thin()
  }

  /** Makes every other sample unwanted, so that the rest stay evenly spread. */
  thin(): void {
    this.stride *= 2
  }

  rankOf({ ordinal, hasDerivative }: Segment): number {
    if (ordinal === this.finished || ordinal === this.lastBackward) return Rank.Latest
    if (ordinal === this.firstNonFinite || ordinal + 1 === this.firstNonFinite) return Rank.Evidence
    if (ordinal === 1) return Rank.First
    // The parts of a long loop with no tape are as large as the recorder allows, and are much alike.
    if (!hasDerivative) return this.finished <= FIRST_KEPT ? Rank.Early : Rank.Unwanted
    if (ordinal <= FIRST_KEPT || ordinal > (this.lastBackward || this.finished) - LATEST_KEPT) return Rank.Early
    return ordinal % this.stride === 0 ? Rank.Sample : Rank.Unwanted
  }
}
