import { BYTES_PER_ELEMENT, DTYPES } from '../dtype.ts'
import type { TensorBytes } from '../recording/elements.ts'
import { listAt, NONE, type Recording } from '../recording/format.ts'
import type { RecordingInfo } from '../recording/messages.ts'
import type { PathShares } from '../recording/paths.ts'
import { summarizeNumber, type Summary } from '../recording/summary.ts'
import { columnsOf } from '../recording/training.ts'
import { sizeOf } from '../shape.ts'
import { damaged } from './container.ts'
import { type SavedPaths, type SavedValues, STATISTICS } from './sections.ts'

/** The sections that belong to one recording. Any but the first may be missing from a file. */
export interface RecordingSections {
  readonly recording: Recording
  readonly values: SavedValues | undefined
  readonly paths: readonly SavedPaths[] | undefined
  readonly elements: Uint8Array | undefined
}

/** One recording of a file. Making it checks that its sections agree with each other. */
export class SavedRecording {
  readonly info: RecordingInfo
  readonly recording: Recording
  private readonly sections: RecordingSections
  /** The number of elements of each of the recording's shapes. */
  private readonly sizes: readonly number[]
  /** Where each value's statistics begin. */
  private readonly statisticsAt: Int32Array

  constructor(info: RecordingInfo, sections: RecordingSections) {
    const { recording, values, paths, elements } = sections
    this.info = info
    this.recording = recording
    this.sections = sections
    this.sizes = recording.shapes.map((shape) => sizeOf(shape))
    let end = 0
    this.statisticsAt = recording.values.shape.map((shape) =>
      this.sizes[shape] === 1 ? NONE : (end += STATISTICS.length) - STATISTICS.length,
    )
    if (recording.id !== info.id) throw damaged(`the section recording/${info.id} holds another recording`)
    const count = this.statisticsAt.length
    const isInside = (offset: number, value: number): boolean =>
      offset === NONE || (offset >= 0 && offset + this.byteLengthOf(value) <= (elements?.length ?? Infinity))
    const isMatch =
      values?.first.length === count && values.offsets.length === count && values.statistics.length === end
    if (values !== undefined && !(isMatch && values.offsets.every(isInside))) {
      throw damaged(`the section values/${info.id} does not match its recording`)
    }
    if (paths?.some((it) => !this.followsOps(it)))
      throw damaged(`the section paths/${info.id} does not match its recording`)
  }

  get hasValues(): boolean {
    return this.sections.values !== undefined
  }

  /** Only if `hasValues`. */
  summary(value: number): Summary {
    const { first, statistics } = this.sections.values!
    const at = this.statisticsAt[value]
    if (at === NONE) return summarizeNumber(first[value])
    const size = this.sizes[this.recording.values.shape[value]]
    return { size, first: first[value], ...columnsOf(STATISTICS, (name) => statistics[at + STATISTICS.indexOf(name)]) }
  }

  /** The value's elements, unless they were left out. */
  tensor(value: number): TensorBytes | undefined {
    const { elements, values: saved } = this.sections
    const offset = saved?.offsets[value] ?? NONE
    if (elements === undefined || offset === NONE) return undefined
    const { values, shapes } = this.recording
    const bytes = new DataView(elements.buffer, elements.byteOffset + offset, this.byteLengthOf(value))
    return { dtype: DTYPES[values.dtype[value]], shape: shapes[values.shape[value]], bytes }
  }

  /** A variable has one gradient, however many values it held. */
  shares(pass: number, source: number): PathShares | undefined {
    const { variable } = this.recording.values
    const isSource = (it: number): boolean =>
      it === source || (variable[it] !== NONE && variable[it] === variable[source])
    return this.sections.paths?.find((it) => it.pass === pass && isSource(it.source))?.shares
  }

  /** Goes back through ops and assignments to the first value here that has any of `kind`. */
  firstWith(kind: 'nans' | 'infinities', start: number): number {
    const { values, ops, assignments } = this.recording
    const assigned = new Map(Array.from(assignments.value, (it, row) => [it, assignments.from[row]]))
    for (let value = start; ;) {
      const op = values.producer[value]
      const parents = op === NONE ? [assigned.get(value) ?? NONE] : listAt(ops.inputs, op)
      const parent = parents.find((it) => values.tensor[it] < values.tensor[value] && this.summary(it)[kind] > 0)
      if (parent === undefined) return value
      value = parent
    }
  }

  private byteLengthOf(value: number): number {
    const { shape, dtype } = this.recording.values
    return this.sizes[shape[value]] * BYTES_PER_ELEMENT[DTYPES[dtype[value]]]
  }

  private followsOps({ pass, source, shares }: SavedPaths): boolean {
    const { values, ops, passes } = this.recording
    const isHop = (from: number, position: number, to: number): boolean =>
      values.producer[from] !== NONE && listAt(ops.inputs, values.producer[from])[position] === to
    return (
      pass < passes.length &&
      source < values.tensor.length &&
      shares.paths.every(
        ({ values: stops, positions }) =>
          stops[0] < values.tensor.length &&
          positions.every((position, hop) => isHop(stops[hop], position, stops[hop + 1])),
      )
    )
  }
}
