import type { RecordingInfo } from '../../shared/recording/messages.ts'
import { collectMemory, type Memory } from '../runtime/handle.ts'
import { Indexer } from './indexer.ts'
import { type Entry, makes, tensorsOf } from './journal.ts'
import type { RestorePoint } from './recovery/restore-point.ts'
import type { UndoLog } from './recovery/undo-log.ts'

/** The JS heap that an entry keeps alive, on average over the kinds of entry. */
export const ENTRY_BYTES = 300

/** A position in a segment, with the running totals there. */
export interface Mark {
  readonly entries: number
  readonly ops: number
  readonly elementBytes: number
}

let nextId = 1

/** The kernel's side of one recording: a journal, and an index of it that is built only when someone looks. */
export class Segment {
  readonly id: number = nextId++
  readonly ordinal: number
  /** Entries from number `released` on. */
  journal: Entry[] = []
  ops: number = 0
  /** How many backward passes have begun here. */
  passes: number = 0
  /** The elements of the tensors made here. It is a running estimate: `buffers` gives the truth. */
  elementBytes: number = 0
  step: number | undefined = undefined
  target: number | undefined = undefined
  hasBackward: boolean = false
  /** A backward pass here had a NaN or Inf in a target or a gradient. */
  isWrong: boolean = false
  /** Its step was fed by such a pass, here or in an earlier segment. */
  isWrongStep: boolean = false
  /** A backward pass or an accumulator ended here. */
  hasDerivative: boolean = false
  isTruncated: boolean = false
  /** The state before its step. */
  point: RestorePoint | undefined = undefined
  private undoLog: UndoLog | undefined = undefined
  /** It may hold the outline of a traced step that ran natively. */
  hasFolds: boolean = false
  private isShed: boolean = false
  private indexer: Indexer | undefined = undefined
  private indexed: number = 0
  private released: number = 0

  constructor(ordinal: number) {
    this.ordinal = ordinal
  }

  get entries(): number {
    return this.released + this.journal.length
  }

  /** The memory of everything but tensors' elements. */
  get structureBytes(): number {
    return this.journal.length * ENTRY_BYTES + (this.indexer?.bytes ?? 0)
  }

  get estimatedBytes(): number {
    return this.structureBytes + this.elementBytes
  }

  holdPoint(log: UndoLog, point: RestorePoint): void {
    if (point === this.point) return
    this.releasePoint()
    this.undoLog = log
    this.point = log.retain(point)
  }

  releasePoint(): void {
    if (this.point !== undefined) this.undoLog!.release(this.point)
    this.point = undefined
  }

  mark(): Mark {
    return { entries: this.entries, ops: this.ops, elementBytes: this.elementBytes }
  }

  /** Gives the segment that follows this one, and moves into it whatever came after `mark`. */
  split(mark: Mark | undefined): Segment {
    const next = new Segment(this.ordinal + 1)
    // A released journal cannot be indexed again, so there the cut comes at the end.
    if (mark === undefined || (this.released > 0 && mark.entries < this.indexed)) return next
    next.journal = this.journal.splice(mark.entries - this.released)
    next.hasFolds = this.hasFolds
    next.ops = this.ops - mark.ops
    next.elementBytes = Math.max(0, this.elementBytes - mark.elementBytes)
    this.ops = mark.ops
    this.elementBytes -= next.elementBytes
    if (this.indexed > mark.entries) {
      this.indexer = undefined
      this.indexed = 0
    }
    return next
  }

  /** Takes a journal in which the outlines of traced steps have given way to their ops. */
  rewrite(journal: Entry[]): void {
    this.journal = journal
    this.hasFolds = false
    this.indexer = undefined
    this.indexed = 0
    this.elementBytes = [...this.buffers()].reduce((bytes, { byteLength }) => bytes + byteLength, 0)
  }

  /** The index, brought up to date. Rows keep their numbers as it grows. */
  index(): Indexer {
    const indexer = (this.indexer ??= new Indexer())
    for (; this.indexed < this.entries; this.indexed++) indexer.add(this.journal[this.indexed - this.released])
    return indexer
  }

  /** The value with this runtime id, if the tensor was made here. */
  findMade(tensor: number): number | undefined {
    if (this.released === 0 && !this.journal.some((entry) => makes(entry, tensor))) return undefined
    const { values } = this.index()
    const row = values.find(tensor)
    return row === undefined || values.table.get(row, 'isEarlier') ? undefined : row
  }

  /** Every buffer that this keeps alive. A small tensor keeps the whole slab that it was cut from. */
  buffers(): Set<Memory> {
    const buffers = new Set<Memory>()
    this.indexer?.values.collectBuffers(buffers)
    this.point?.collectBuffers(buffers)
    for (const entry of this.journal) {
      for (const tensor of tensorsOf(entry)) if (tensor) collectMemory(tensor.contents, buffers)
    }
    return buffers
  }

  /**
   * Trades the journal for its index, and then the largest tensors for their summaries, until `maxBytes` is met.
   * The state before its step is kept first, if all of it fits.
   */
  shrink(maxBytes: number): void {
    const { values } = this.index()
    this.released = this.entries
    this.journal = []
    const state = this.point?.collectBuffers(new Set()) ?? new Set<Memory>()
    this.elementBytes = [...state].reduce((bytes, { byteLength }) => bytes + byteLength, 0)
    if (this.estimatedBytes > maxBytes) {
      this.releasePoint()
      this.elementBytes = 0
      state.clear()
    }
    const smallestFirst = [...this.buffers()].filter((it) => !state.has(it)).sort((a, b) => a.byteLength - b.byteLength)
    let kept = 0
    while (kept < smallestFirst.length && this.estimatedBytes + smallestFirst[kept].byteLength <= maxBytes) {
      this.elementBytes += smallestFirst[kept++].byteLength
    }
    if (kept === smallestFirst.length) return
    values.release(new Set(smallestFirst.slice(kept)))
    this.isShed = true
  }

  info(): RecordingInfo {
    const { id, ordinal, step, entries, ops, hasBackward, target, isShed, isTruncated, isWrong } = this
    const { point } = this
    // A step that was interrupted has no update, and a tape on its own is no step.
    const restoring = point !== undefined && (point.hasUpdate || point.step > 1) && { restoresTo: point.step }
    return {
      id,
      ordinal,
      step,
      revision: entries,
      ops,
      hasBackward,
      target,
      isShed,
      isTruncated,
      isWrong,
      ...restoring,
    }
  }
}
