import type { Memory } from '../runtime/handle.ts'
import type { Segment } from './segment.ts'

/** Adds up the buffers that segments keep alive. One that several hold, such as a data set, counts once. */
export class BufferLedger {
  bytes: number = 0
  private readonly holders: Map<Memory, number> = new Map()
  private readonly holdings: Map<Segment, ReadonlySet<Memory>> = new Map()
  /** A restore point grows when later code changes a variable that its step did not. */
  private readonly revisions: WeakMap<Segment, number | undefined> = new WeakMap()

  has(segment: Segment): boolean {
    return this.holdings.has(segment)
  }

  isUpToDate(segment: Segment): boolean {
    return this.has(segment) && this.revisions.get(segment) === segment.point?.revision
  }

  /** Counts what the segment holds now, in place of anything counted for it before. */
  enter(segment: Segment): void {
    this.remove(segment)
    const buffers = segment.buffers()
    this.holdings.set(segment, buffers)
    this.revisions.set(segment, segment.point?.revision)
    for (const buffer of buffers) {
      const holders = this.holders.get(buffer) ?? 0
      if (holders === 0) this.bytes += buffer.byteLength
      this.holders.set(buffer, holders + 1)
    }
  }

  remove(segment: Segment): void {
    const buffers = this.holdings.get(segment)
    if (buffers === undefined) return
    this.holdings.delete(segment)
    for (const buffer of buffers) {
      const holders = this.holders.get(buffer)! - 1
      if (holders > 0) this.holders.set(buffer, holders)
      else {
        this.holders.delete(buffer)
        this.bytes -= buffer.byteLength
      }
    }
  }

  /** The size of the buffers that the segment was entered with, shared or not. */
  bytesOf(segment: Segment): number {
    let bytes = 0
    for (const buffer of this.holdings.get(segment) ?? []) bytes += buffer.byteLength
    return bytes
  }

  /** The size of the largest buffer that the segment was entered with. */
  largestOf(segment: Segment): number {
    let largest = 0
    for (const buffer of this.holdings.get(segment) ?? []) largest = Math.max(largest, buffer.byteLength)
    return largest
  }
}
