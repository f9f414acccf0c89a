import type { ElementWindow } from '../../shared/recording/messages.ts'
import type { Summary } from '../../shared/recording/summary.ts'
import { stridesOf } from '../../shared/shape.ts'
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

export function summarizeNumber(first: number): Summary {
  const [isFinite, nans] = [Number.isFinite(first), Number(Number.isNaN(first))]
  const [min, max, sum] = isFinite ? [first, first, first] : [Infinity, -Infinity, 0]
  const infinities = isFinite ? 0 : 1 - nans
  return { size: 1, first, min, max, sum, sumOfSquares: sum * sum, zeros: Number(first === 0), nans, infinities }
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

/** A block of the last two axes, or undefined if `start` is not the position of an element. */
export function windowOf(
  tensor: Operand,
  start: readonly number[],
  maxRows: number,
  maxColumns: number,
): ElementWindow | undefined {
  const { dims } = tensor
  if (start.length !== dims.length || start.some((index, axis) => index >= dims[axis])) return undefined
  const remaining = (axis: number): number => (axis < 0 ? 1 : dims[axis] - start[axis])
  const rows = Math.min(maxRows, remaining(dims.length - 2))
  const columns = Math.min(maxColumns, remaining(dims.length - 1))
  const offset = stridesOf(dims).reduce((sum, stride, axis) => sum + stride * start[axis], 0)
  const elements = tensor.dtype === 'int64' ? new BigInt64Array(rows * columns) : new Float64Array(rows * columns)
  for (let row = 0; row < rows; row++) {
    const line = elementsAt(tensor, offset + row * (dims.at(-1) ?? 1), columns)
    for (let column = 0; column < columns; column++) elements[row * columns + column] = line[column]
  }
  return { rows, columns, elements }
}
