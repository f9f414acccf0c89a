import type { DType } from '../../shared/dtype.ts'
import { stridesOf } from '../../shared/shape.ts'
import { TapescopeError } from './errors.ts'
import { isHandle } from './handle.ts'
import type { Operand } from './native/launch.ts'
import type { Tensor } from './tensor.ts'
import { valuesOf } from './values.ts'

const ITEMS_AT_EACH_END = 3
const DEBUG_SUMMARY_LENGTH = 100
/** Eliding each axis still leaves 6^rank items, so a tensor of high rank is also cut as a whole. */
const MAX_ITEMS = 1296

const TENSORFLOW_DTYPES: Record<DType, string> = {
  float32: 'DT_FLOAT',
  float64: 'DT_DOUBLE',
  float16: 'DT_HALF',
  bfloat16: 'DT_BFLOAT16',
  int32: 'DT_INT32',
  int64: 'DT_INT64',
  uint8: 'DT_UINT8',
  bool: 'DT_BOOL',
}

/** The fewest digits that read back as the same float32. */
function shortestFloat32(value: number): number {
  for (let digits = 1; digits < 9; digits++) {
    const rounded = Number(value.toPrecision(digits))
    if (Math.fround(rounded) === value) return rounded
  }
  return Number(value.toPrecision(9))
}

function formatElement(tensor: Operand, index: number): string {
  const [value] = valuesOf({ dtype: tensor.dtype, dims: [], storage: tensor.storage.subarray(index, index + 1) })
  if (tensor.dtype === 'bool') return String(value !== 0)
  if (typeof value === 'bigint') return String(value)
  if (Object.is(value, -0)) return '-0'
  if (tensor.dtype === 'float32') return String(shortestFloat32(value))
  const isRounded = (tensor.dtype === 'float16' || tensor.dtype === 'bfloat16') && !Number.isInteger(value)
  return String(isRounded ? Number(value.toPrecision(5)) : value)
}

export function summarizeValues(tensor: Tensor): string {
  const { dtype, dims, contents } = tensor
  const own = isHandle(contents) ? contents.summary?.() : undefined
  if (own !== undefined) return own
  const elements: Operand = { dtype, dims, storage: tensor.storage }
  const strides = stridesOf(dims)
  let itemsLeft = MAX_ITEMS
  const format = (axis: number, offset: number): string => {
    if (axis === dims.length) {
      itemsLeft--
      return formatElement(elements, offset)
    }
    const parts: string[] = []
    for (let position = 0; position < dims[axis]; position++) {
      if (itemsLeft <= 0) {
        parts.push('...')
        break
      }
      if (position === ITEMS_AT_EACH_END && dims[axis] > 2 * ITEMS_AT_EACH_END) {
        parts.push('...')
        position = dims[axis] - ITEMS_AT_EACH_END
      }
      parts.push(format(axis + 1, offset + position * strides[axis]))
    }
    const inner = dims.length - axis - 1
    return `[${parts.join(inner === 0 ? ' ' : '\n'.repeat(inner) + ' '.repeat(axis + 1))}]`
  }
  return tensor.size === 0 ? '[]' : format(0, 0)
}

/** The values, or why they are not to be had. */
export function summaryOrFailure(tensor: Tensor): string {
  try {
    return summarizeValues(tensor)
  } catch (error) {
    if (!(error instanceof TapescopeError) || !isHandle(tensor.contents)) throw error
    return `<${error.code}: ${error.message}>`
  }
}

export function debugString(tensor: Tensor): string {
  const summary = summaryOrFailure(tensor).replace(/\s+/g, ' ')
  const shown = summary.length > DEBUG_SUMMARY_LENGTH ? `${summary.slice(0, DEBUG_SUMMARY_LENGTH)} [...]` : summary
  const type = `shape=[${tensor.dims.join(',')}], dtype=${TENSORFLOW_DTYPES[tensor.dtype]}`
  return `TensorHandle(${shown}, ${type}, device="${tensor.device}")`
}
