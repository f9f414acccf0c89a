import { isDType } from '../../../shared/dtype.ts'
import { briefNumber } from '../../../shared/notebook/displays.ts'
import { sizeOf } from '../../../shared/shape.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { valuesOf } from '../../runtime/values.ts'

/** The first elements on one line, nested as the tensor is. */
export function previewOf(tensor: Tensor, limit: number): string {
  const { dims, dtype } = tensor
  if (!isDType(dtype)) return tensor.summary()
  const storage = tensor.storage.subarray(0, limit)
  const values = valuesOf({ dtype, dims: [storage.length], storage })
  const format = (axis: number, offset: number): string => {
    if (axis === dims.length) {
      const value = values[offset]
      if (dtype === 'bool') return String(value !== 0)
      return typeof value === 'bigint' ? String(value) : briefNumber(value)
    }
    const stride = sizeOf(dims, axis + 1)
    const parts: string[] = []
    for (let index = 0; index < dims[axis] && parts.at(-1) !== '…'; index++) {
      parts.push(offset + index * stride < limit ? format(axis + 1, offset + index * stride) : '…')
    }
    return `[${parts.join(', ')}]`
  }
  return tensor.size === 0 ? '[]' : format(0, 0)
}
