import { describeValue, invalid } from '../runtime/errors.ts'
import { Tensor, typeOf } from '../runtime/tensor.ts'
import { firstElement } from './elements.ts'
import type { StepLog } from './step-log.ts'

const MAX_SERIES = 64

function numberOf(name: string, value: unknown): number {
  if (typeof value === 'number') return value
  if (value instanceof Tensor && value.size === 1) return firstElement(value)
  if (value instanceof Tensor) {
    throw invalid(`track: "${name}" must be one number, but is ${typeOf(value)}. Reduce it, as with mean().`)
  }
  throw invalid(`track: "${name}" must be a number or a tensor of one element, but is ${describeValue(value)}.`)
}

/** Adds the user's named numbers to a run's history: all of them, or none if any is at fault. */
export function trackInto(log: StepLog, step: number, values: unknown): void {
  if (typeof values !== 'object' || values === null || Array.isArray(values) || values instanceof Tensor) {
    throw invalid(`track takes named numbers, as in track({ accuracy }), not ${describeValue(values)}.`)
  }
  const numbers = Object.entries(values).map(([name, value]) => [name, numberOf(name, value)] as const)
  if (new Set([...log.seriesNames, ...Object.keys(values)]).size > MAX_SERIES) {
    throw invalid(`track: a run may have ${MAX_SERIES} series. Give the same names at each step, with the new values.`)
  }
  for (const [name, value] of numbers) log.track(name, step, value)
}
