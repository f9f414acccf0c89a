import { listAt, NONE, type Recording } from '../../shared/recording/format.ts'
import { componentsByValue } from '../../shared/recording/placement.ts'
import type { Entry } from './journal.ts'
import type { Segment } from './segment.ts'

/** A value in a recording. */
export interface Place {
  readonly segment: Segment
  readonly value: number
}

const MAX_LINEAGE_ENTRIES = 100_000

function newestFirst(segments: readonly Segment[]): Segment[] {
  return segments.toSorted((a, b) => b.id - a.id)
}

/** Where a tensor was made. A lineage repeats the ops of older recordings, so the oldest that has it is the one. */
export function placeOf(segments: readonly Segment[], tensor: number): Place | undefined {
  for (const segment of newestFirst(segments).reverse()) {
    const value = segment.findMade(tensor)
    if (value !== undefined) return { segment, value }
  }
  return undefined
}

/** The entries that a tensor was computed from, oldest first. It stops at variables, and where nothing is kept. */
export function lineageOf(segments: readonly Segment[], tensor: number): Entry[] {
  const wanted = new Set([tensor])
  // By entry, because an earlier lineage shares its entries with the recordings that it came from.
  const found = new Map<Entry, number>()
  for (const { journal } of newestFirst(segments)) {
    for (let at = journal.length - 1; at >= 0 && wanted.size > 0 && found.size < MAX_LINEAGE_ENTRIES; at--) {
      const entry = journal[at]
      const made = entry.kind === undefined ? entry.outputs : entry.kind === 'created' ? [entry.tensor] : []
      if (made.filter(({ id }) => wanted.delete(id)).length === 0) continue
      found.set(entry, made[0].id)
      if (entry.kind === undefined) for (const input of entry.inputs) wanted.add(input.id)
    }
  }
  return [...found.keys()].sort((a, b) => found.get(a)! - found.get(b)!)
}

/** What a value was made from, within its recording. */
function parentsOf({ values, ops }: Recording, assigned: ReadonlyMap<number, number>, value: number): number[] {
  const op = values.producer[value]
  return (op === NONE ? [assigned.get(value) ?? NONE] : [...listAt(ops.inputs, op)]).filter((it) => it !== NONE)
}

/**
 * Follows a value's NaNs, or if it has none its infinities, back to the value that first had any: through ops,
 * assignments and earlier recordings, as far as they are kept.
 */
export function originOfNonFinite(segments: readonly Segment[], start: Place): Place {
  let kind: 'nans' | 'infinities' | undefined
  for (let { segment, value } = start; ;) {
    const index = segment.index()
    const recording = index.build(segment.id)
    const { assignments, values } = recording
    const components = componentsByValue(recording)
    const has = (row: number, bad: 'nans' | 'infinities'): boolean =>
      (components.get(row) ?? [row]).some((part) => index.values.summary(part)[bad] > 0)
    const sought = (kind ??= has(value, 'nans') ? 'nans' : 'infinities')
    const assigned = new Map(Array.from(assignments.value, (it, row) => [it, assignments.from[row]]))
    for (let parent: number | undefined = value; parent !== undefined;) {
      value = parent
      parent = parentsOf(recording, assigned, value).find((it) => has(it, sought))
    }
    const isInherited = values.isEarlier[value] === 1 && values.producer[value] === NONE
    const earlier = isInherited ? placeOf(segments, values.tensor[value]) : undefined
    if (earlier === undefined) return { segment, value }
    segment = earlier.segment
    value = earlier.value
  }
}
