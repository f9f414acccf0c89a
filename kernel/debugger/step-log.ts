import {
  ABSENT,
  columnsOf,
  type Measure,
  MEASURES,
  ROW_COLUMNS,
  type RowColumn,
  sampleHistory,
  type TrainingHistory,
} from '../../shared/recording/training.ts'
import type { Shape } from '../../shared/shape.ts'
import type { Variable } from '../runtime/variable.ts'
import { type Provenance, provenanceOf } from './provenance.ts'
import { sites } from './sites.ts'

/** However short memory is, a history keeps this many rows. */
export const MIN_ROWS = 64
const MAX_SOURCES = 1024
const MAX_TRACKED_POINTS = 2 ** 17
/** A source's objects and empty arrays. */
const SOURCE_BYTES = 1200

/** A variable's columns. It holds no tensor, so the variable can be collected. */
export interface SourceColumns extends Record<Measure, Float32Array> {
  readonly variable: number
  readonly shape: Shape
  readonly provenance: Provenance | undefined
  /** How many steps it has had a gradient in. */
  steps: number
}

interface Series {
  step: number[]
  value: number[]
}

function resized<Column extends Float32Array | Float64Array>(blank: Column, column: Column): Column {
  blank.set(column)
  return blank
}

function absent(length: number): Float32Array {
  return new Float32Array(length).fill(ABSENT)
}

function everyOther(values: number[]): number[] {
  return values.filter((_, index) => index % 2 === 0 || index === values.length - 1)
}

/** Stores a run's `TrainingHistory`, in columns that grow up to a limit and are thinned from then on. */
export class StepLog {
  steps: number = 0
  firstWrongStep: number | undefined = undefined
  /** Changes whenever the history does. */
  revision: number = 0
  private readonly maxBytes: number
  private rows: number = 0
  private capacity: number = 0
  private columns: Record<RowColumn, Float64Array> = columnsOf(ROW_COLUMNS, () => new Float64Array())
  /** By the variable's serial, in the order of depth. */
  private readonly sources: Map<number, SourceColumns> = new Map()
  private hasOmittedSources: boolean = false
  private readonly tracked: Map<string, Series> = new Map()
  private trackedPoints: number = 0

  constructor(maxBytes: number) {
    this.maxBytes = maxBytes
  }

  get bytes(): number {
    return this.capacity * this.rowBytes + this.sources.size * SOURCE_BYTES + this.trackedPoints * 24
  }

  private get rowBytes(): number {
    return ROW_COLUMNS.length * 8 + this.sources.size * MEASURES.length * 4
  }

  get seriesNames(): string[] {
    return [...this.tracked.keys()]
  }

  source(variable: Variable): SourceColumns | undefined {
    return this.sources.get(variable.serial)
  }

  /** Whether another variable may be added. A loop that makes new ones at every step soon meets the limit. */
  hasRoomForSource(): boolean {
    const fitting = this.maxBytes / (SOURCE_BYTES + 2 * MIN_ROWS * MEASURES.length * 4)
    this.hasOmittedSources ||= this.sources.size >= Math.min(MAX_SOURCES, fitting)
    return !this.hasOmittedSources
  }

  addSource(variable: Variable): void {
    if (!this.hasRoomForSource()) return
    const columns = columnsOf(MEASURES, () => absent(this.capacity))
    const { serial, dims } = variable
    this.sources.set(serial, {
      variable: serial,
      shape: dims,
      provenance: provenanceOf(variable),
      steps: 0,
      ...columns,
    })
    if (this.bytes > this.maxBytes) this.halve()
  }

  /** Adds the next step, and gives the row in which to write its sources' measures. */
  addStep(loss: number, isWrong: boolean): number {
    if (this.rows === this.capacity) this.makeRoom()
    const { columns } = this
    const row = this.rows++
    columns.step[row] = ++this.steps
    columns.loss[row] = loss
    columns.lowestLoss[row] = Number.isFinite(loss) ? loss : Infinity
    columns.highestLoss[row] = Number.isFinite(loss) ? loss : -Infinity
    columns.wrongSteps[row] = Number(isWrong)
    if (isWrong) this.firstWrongStep ??= this.steps
    this.revision++
    return row
  }

  track(name: string, step: number, value: number): void {
    const series = this.tracked.get(name) ?? { step: [], value: [] }
    this.tracked.set(name, series)
    series.step.push(step)
    series.value.push(value)
    this.trackedPoints++
    this.revision++
    if (series.step.length > MAX_TRACKED_POINTS) this.thinSeries(series)
    else if (this.trackedPoints * 24 > this.maxBytes / 2) this.thinTracked()
  }

  /** Gives up about half of the rows, and tells whether that freed anything. */
  halve(): boolean {
    const before = this.bytes
    this.thinTracked()
    if (this.capacity > MIN_ROWS) this.thinTo(this.capacity / 2)
    return this.bytes < before
  }

  /** A view of the columns, which is valid until the next step. `sampleHistory` makes a copy. */
  view(run: number): TrainingHistory {
    const tracked = [...this.tracked].map(([name, { step, value }]) => {
      return { name, step: Float64Array.from(step), value: Float64Array.from(value) }
    })
    const { steps, firstWrongStep, hasOmittedSources, rows } = this
    const sources = [...this.sources.values()].map((source, index) => ({
      name: source.provenance?.name ?? `variable ${index + 1}`,
      shape: source.shape,
      variable: source.variable,
      site: source.provenance && sites.get(source.provenance.site),
      ...columnsOf(MEASURES, (key) => source[key].subarray(0, rows)),
    }))
    const columns = columnsOf(ROW_COLUMNS, (key) => this.columns[key].subarray(0, rows))
    return { run, steps, firstWrongStep, hasOmittedSources, sources, tracked, ...columns }
  }

  private makeRoom(): void {
    const canGrow = this.capacity === 0 || this.bytes + this.capacity * this.rowBytes <= this.maxBytes
    if (canGrow) this.adopt(this.view(0), Math.max(MIN_ROWS, 2 * this.capacity))
    else this.thinTo(this.capacity)
  }

  /** Leaves about half of `capacity` free. */
  private thinTo(capacity: number): void {
    this.adopt(sampleHistory(this.view(0), { maxRows: capacity / 2 }), capacity)
  }

  private adopt(history: TrainingHistory, capacity: number): void {
    this.capacity = capacity
    this.rows = history.step.length
    this.columns = columnsOf(ROW_COLUMNS, (key) => resized<Float64Array>(new Float64Array(capacity), history[key]))
    for (const source of history.sources) {
      const columns = this.sources.get(source.variable)!
      for (const key of MEASURES) columns[key] = resized(absent(capacity), source[key])
    }
    this.revision++
  }

  private thinTracked(): void {
    for (const series of this.tracked.values()) if (series.step.length > MIN_ROWS) this.thinSeries(series)
  }

  private thinSeries(series: Series): void {
    this.trackedPoints -= series.step.length
    series.step = everyOther(series.step)
    series.value = everyOther(series.value)
    this.trackedPoints += series.step.length
  }
}
