import { Slice, StridedSlice } from '../../ops/index.ts'
import { apply } from '../../runtime/dispatch.ts'
import { setting } from '../../runtime/leaves.ts'
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import { type Tensor, typeOf } from '../../runtime/tensor.ts'
import { badCall, checkIntegers } from '../arguments.ts'
import { type Operand, toTensor } from '../operands.ts'

type Positions = number | readonly number[]

/** One number an axis, where the axes left out get `rest`. */
function perAxis(name: string, x: Tensor, given: Positions, rest: number): Tensor {
  const values = checkIntegers('slice', name, typeof given === 'number' ? [given] : given)
  if (values.length > x.rank) throw badCall('slice', `${name} has ${values.length} entries, too many for ${typeOf(x)}.`)
  return setting(x.dims.map((_, axis) => values[axis] ?? rest))
}

/**
 * The block that starts at `begin` and has the given size, where -1 means up to the end. Axes left out are taken whole.
 * For NumPy's notation, use `x.at('1:3, -1')`.
 */
export function slice<R extends Rank = AnyRank>(x: Operand<R>, begin: Positions, size?: Positions | null): Tensor<R> {
  const whole = toTensor('slice', x)
  return apply(Slice, [whole, perAxis('begin', whole, begin, 0), perAxis('size', whole, size ?? [], -1)])
}

/** TensorFlow's general slice, with a bit an axis in each mask. `x.at('::2, -1')` says the same more plainly. */
export function stridedSlice(
  x: Operand,
  begin: readonly number[],
  end: readonly number[],
  strides?: readonly number[] | null,
  beginMask: number = 0,
  endMask: number = 0,
  ellipsisMask: number = 0,
  newAxisMask: number = 0,
  shrinkAxisMask: number = 0,
): Tensor {
  const inputs = [
    toTensor('stridedSlice', x),
    setting(checkIntegers('stridedSlice', 'begin', begin)),
    setting(checkIntegers('stridedSlice', 'end', end)),
    setting(checkIntegers('stridedSlice', 'strides', strides ?? begin.map(() => 1))),
  ]
  return apply(StridedSlice, inputs, {
    begin_mask: beginMask,
    end_mask: endMask,
    ellipsis_mask: ellipsisMask,
    new_axis_mask: newAxisMask,
    shrink_axis_mask: shrinkAxisMask,
  })
}
