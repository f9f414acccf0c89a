import type { TensorBytes } from '../../shared/recording/elements.ts'
import { summarizeNumber, type Summary } from '../../shared/recording/summary.ts'
import type { Operand } from '../runtime/native/launch.ts'
import { statisticsOf } from '../runtime/native/statistics.ts'
import type { Storage } from '../runtime/storage.ts'
import { type TensorData, valuesOf } from '../runtime/values.ts'

function elementsAt({ dtype, storage }: Operand, offset: number, length: number): TensorData {
  return valuesOf({ dtype, dims: [length], storage: storage.subarray(offset, offset + length) })
}

export function firstElement(tensor: Operand): number {
  if (tensor.storage.length === 0) return NaN
  return Number(tensor.storage instanceof Uint16Array ? elementsAt(tensor, 0, 1)[0] : tensor.storage[0])
}

/** A data set is an input of every step, and is summarised once. */
const largeSummaries = new WeakMap<Storage, Summary>()
const LARGE_SIZE = 1 << 16

export function summarize(tensor: Operand): Summary {
  const size = tensor.storage.length
  if (size === 1) return summarizeNumber(firstElement(tensor))
  if (size < LARGE_SIZE) return { size, first: firstElement(tensor), ...statisticsOf(tensor) }
  const summary = largeSummaries.get(tensor.storage) ?? { size, first: firstElement(tensor), ...statisticsOf(tensor) }
  largeSummaries.set(tensor.storage, summary)
  return summary
}

export function bytesOf({ dtype, dims, storage }: Operand): TensorBytes {
  return { dtype, shape: dims, bytes: new DataView(storage.buffer, storage.byteOffset, storage.byteLength) }
}
