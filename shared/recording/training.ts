import type { Shape } from '../shape.ts'
import type { Site } from './format.ts'

/** Stands in a source's column where it had no gradient, or where the figure was not measured. No measure is negative. */
export const ABSENT = -1

export const MEASURES = ['gradientRms', 'gradientMax', 'zeroShare', 'weightRms', 'updateRms'] as const
/**
 * `gradientRms` and `gradientMax` (the largest magnitude) are NaN or Infinity if any element was. They and `zeroShare`
 * pool all the backward passes that fed the step. `weightRms` is from before the update, and `updateRms` of the change.
 */
export type Measure = (typeof MEASURES)[number]

/** One variable through a run, with an element for each row of the history. */
export interface SourceHistory extends Readonly<Record<Measure, Float32Array>> {
  readonly name: string
  readonly shape: Shape
  /** As in a recording's `values.variable`. */
  readonly variable: number
  /** Where it was made. */
  readonly site: Site | undefined
}

/** The values given to `track` under one name, each with the number of steps that had been taken by then. */
export interface TrackedSeries {
  readonly name: string
  readonly step: Float64Array
  readonly value: Float64Array
}

export const ROW_COLUMNS = ['step', 'loss', 'lowestLoss', 'highestLoss', 'wrongSteps'] as const
/**
 * A row is one step, and stands also for any that were left out since the row before. `loss` is that step's, as the
 * mean over its backward passes. `lowestLoss` and `highestLoss` cover the finite losses of all that it stands for, and
 * `wrongSteps` counts those with a NaN or Inf in a loss or gradient.
 */
export type RowColumn = (typeof ROW_COLUMNS)[number]

/** What every step of a run left behind, whether or not its tape was kept. Steps count from 1. */
export interface TrainingHistory extends Readonly<Record<RowColumn, Float64Array>> {
  readonly run: number
  /** How many steps the run has taken. */
  readonly steps: number
  /** The first step with a NaN or Inf in a loss or gradient. */
  readonly firstWrongStep: number | undefined
  /** In the order in which the forward pass first used them. */
  readonly sources: readonly SourceHistory[]
  /** Some variables have no history, because there were too many. */
  readonly hasOmittedSources: boolean
  readonly tracked: readonly TrackedSeries[]
}

/** The steps from `from` to `to`, both included, in about `maxRows` rows at most. */
export interface Sampling {
  readonly maxRows: number
  readonly from?: number
  readonly to?: number
}

/** Calls `make` for each key, and gives the results under those keys. */
export function columnsOf<Key extends string, Column>(
  keys: readonly Key[],
  make: (key: Key) => Column,
): Record<Key, Column> {
  return Object.fromEntries(keys.map((key) => [key, make(key)])) as Record<Key, Column>
}

/** The first row whose step is at least this one. */
export function rowAtOrAfter(steps: Float64Array, step: number): number {
  let [low, high] = [0, steps.length]
  while (low < high) {
    const middle = (low + high) >>> 1
    if (steps[middle] < step) low = middle + 1
    else high = middle
  }
  return low
}

/** A power of two, so that the rows of a growing run stay where they are. */
function strideFor(span: number, maxRows: number): number {
  return 2 ** Math.max(0, Math.ceil(Math.log2(span / maxRows)))
}

function sampleSeries({ name, step, value }: TrackedSeries, { maxRows, from, to }: Sampling): TrackedSeries {
  const [start, end] = [rowAtOrAfter(step, from ?? 0), rowAtOrAfter(step, (to ?? Infinity) + 1)]
  const stride = strideFor(end - start, maxRows)
  const rows: number[] = []
  for (let row = start; row < end - 1; row += stride) rows.push(row)
  if (end > start) rows.push(end - 1)
  return {
    name,
    step: Float64Array.from(rows, (row) => step[row]),
    value: Float64Array.from(rows, (row) => value[row]),
  }
}

/**
 * A copy with evenly spread rows, which include the first, the last, the first that went wrong and the one before it.
 * Where a row lacks a source's figure, it takes the latest one among the steps that it stands for.
 */
export function sampleHistory(history: TrainingHistory, sampling: Sampling): TrainingHistory {
  const { step, firstWrongStep } = history
  const [start, end] = [rowAtOrAfter(step, sampling.from ?? 0), rowAtOrAfter(step, (sampling.to ?? Infinity) + 1)]
  const stride = end - start <= sampling.maxRows ? 1 : strideFor(step[end - 1] - step[start] + 1, sampling.maxRows)
  const rows: number[] = []
  for (let row = start; row < end; row++) {
    const endsStride = row === end - 1 || Math.ceil(step[row] / stride) !== Math.ceil(step[row + 1] / stride)
    if (endsStride || row === start || step[row] === firstWrongStep || step[row] + 1 === firstWrongStep) rows.push(row)
  }
  const firstOf = (index: number): number => (index === 0 ? start : rows[index - 1] + 1)
  const picked = (column: Float64Array): Float64Array => Float64Array.from(rows, (row) => column[row])
  const folded = (column: Float64Array, fold: (a: number, b: number) => number): Float64Array =>
    Float64Array.from(rows, (row, index) => column.subarray(firstOf(index), row + 1).reduce((a, b) => fold(a, b)))
  const latest = (column: Float32Array): Float32Array => {
    const sampled = new Float32Array(rows.length)
    for (let index = 0; index < rows.length; index++) {
      let row = rows[index]
      while (column[row] === ABSENT && row > firstOf(index)) row--
      sampled[index] = column[row]
    }
    return sampled
  }
  return {
    ...history,
    step: picked(step),
    loss: picked(history.loss),
    lowestLoss: folded(history.lowestLoss, Math.min),
    highestLoss: folded(history.highestLoss, Math.max),
    wrongSteps: folded(history.wrongSteps, (a, b) => a + b),
    sources: history.sources.map((source) => ({ ...source, ...columnsOf(MEASURES, (key) => latest(source[key])) })),
    tracked: history.tracked.map((series) => sampleSeries(series, sampling)),
  }
}

/** How large a row's update was beside the weights that it changed, or undefined if that is unknown or they were zero. */
export function updateRatio({ weightRms, updateRms }: SourceHistory, row: number): number | undefined {
  return updateRms[row] === ABSENT || weightRms[row] === 0 ? undefined : updateRms[row] / weightRms[row]
}
