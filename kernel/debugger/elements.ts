import type { TensorBytes } from '../../shared/recording/elements.ts'
import { summarizeNumber, type Summary } from '../../shared/recording/summary.ts'
import { type Contents, contentsOf, isHandle } from '../runtime/handle.ts'
import type { Operand } from '../runtime/native/launch.ts'
import { statisticsOf } from '../runtime/native/statistics.ts'
import { valuesOf } from '../runtime/values.ts'

/** Only a scalar is copied from another device for this. A poisoned one counts as 0, so as not to pass for a NaN. */
export function firstElement(tensor: Operand): number {
  const contents = contentsOf(tensor)
  const storage = !isHandle(contents) ? contents : contents.length === 1 ? contents.peek() : contents.nearby()
  if (storage === undefined) return contents.length === 1 ? 0 : NaN
  if (storage.length === 0) return NaN
  if (!(storage instanceof Uint16Array)) return Number(storage[0])
  return Number(valuesOf({ dtype: tensor.dtype, dims: [1], storage: storage.subarray(0, 1) })[0])
}

/** A data set is an input of every step, and is summarised once. */
const largeSummaries = new WeakMap<Contents, Summary>()
const LARGE_SIZE = 1 << 16

export function summarize(tensor: Operand): Summary {
  const contents = contentsOf(tensor)
  const size = contents.length
  if (size === 1) return summarizeNumber(firstElement(tensor))
  if (size < LARGE_SIZE) return { size, first: firstElement(tensor), ...statisticsOf(tensor) }
  const summary = largeSummaries.get(contents) ?? { size, first: firstElement(tensor), ...statisticsOf(tensor) }
  largeSummaries.set(contents, summary)
  return summary
}

export function bytesOf({ dtype, dims, storage }: Operand): TensorBytes {
  return { dtype, shape: dims, bytes: new DataView(storage.buffer, storage.byteOffset, storage.byteLength) }
}
