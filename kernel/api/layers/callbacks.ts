import { describeValue, invalid } from '../../runtime/errors.ts'
import type { Sequential } from './sequential.ts'

/** The loss and the metrics by name. Those of the validation data start with `val_`. */
export type Logs = Record<string, number>

/** What `fit` calls as it goes. It waits for any promise that these return. */
export interface CustomCallbackArgs {
  onTrainBegin?(logs: Logs): unknown
  onTrainEnd?(logs: Logs): unknown
  onEpochBegin?(epoch: number, logs: Logs): unknown
  /** The logs hold the means over the epoch's batches, and the validation results. */
  onEpochEnd?(epoch: number, logs: Logs): unknown
  onBatchBegin?(batch: number, logs: Logs): unknown
  /** The logs hold this batch's results, with its index as `batch` and its number of examples as `size`. */
  onBatchEnd?(batch: number, logs: Logs): unknown
  /** Called whenever `fit` lets the event loop run. */
  onYield?(epoch: number, batch: number, logs: Logs): unknown
  /** Called first, with the model that is being trained. */
  setModel?(model: Sequential): void
}

const EVENTS = ['onTrainBegin', 'onTrainEnd', 'onEpochBegin', 'onEpochEnd', 'onBatchBegin', 'onBatchEnd', 'onYield']

export function checkCallbacks(given: unknown): CustomCallbackArgs[] {
  return [given ?? []].flat().map((callback: unknown) => {
    if (typeof callback !== 'object' || callback === null || callback instanceof Promise) {
      throw invalid(`fit: a callback is an object, as { onEpochEnd(epoch, logs) {…} }, not ${describeValue(callback)}.`)
    }
    for (const [name, handler] of Object.entries(callback)) {
      if (handler == null || !/^on[A-Z_]/.test(name)) continue
      if (!EVENTS.includes(name)) throw invalid(`fit: there is no callback ${name}. There are ${EVENTS.join(', ')}.`)
      if (typeof handler !== 'function')
        throw invalid(`fit: ${name} must be a function, not ${describeValue(handler)}.`)
    }
    return callback
  })
}
