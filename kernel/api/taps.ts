import type { Tensor } from '../runtime/tensor.ts'
import { countTo } from './arguments.ts'
import { stridedSlice } from './functions/slicing.ts'
import type { Window } from './windows.ts'

/** For each position within a window, in row-major order, what it sees of a padded batch as the window moves. */
export function tapsOf(padded: Tensor, window: Window): Tensor[] {
  const { sizes, strides, dilations, outputSizes } = window
  const offsets = sizes.reduce<number[][]>(
    (earlier, size, axis) => earlier.flatMap((start) => countTo(size).map((tap) => [...start, tap * dilations[axis]])),
    [[]],
  )
  return offsets.map((start) => {
    const end = start.map((first, axis) => first + (outputSizes[axis] - 1) * strides[axis] + 1)
    return stridedSlice(padded, [0, ...start], [padded.dims[0], ...end], [1, ...strides])
  })
}
