import { ConcatV2, Pack, Split, SplitV, Unpack } from '../../ops/index.ts'
import { apply, dispatch } from '../../runtime/dispatch.ts'
import { setting } from '../../runtime/leaves.ts'
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { axisOf, badCall, checkInteger, checkIntegers } from '../arguments.ts'
import { type Operand, promoteList, toTensor } from '../operands.ts'
import { clone } from './identity.ts'

/** Joins tensors along an existing axis. Their other sizes must agree. */
export function concat<R extends Rank = AnyRank>(tensors: readonly Operand<R>[], axis: number = 0): Tensor<R> {
  const parts = promoteList('concat', tensors)
  if (parts.length === 1) return clone(parts[0])
  if (parts[0].rank === 0) throw badCall('concat', 'scalars have no axis to join along. Use tf.stack.')
  return apply(ConcatV2, [...parts, setting(axisOf('concat', parts[0], axis))])
}

/** Joins tensors of one shape along a new axis. */
export function stack<T extends Tensor = Tensor>(tensors: readonly Operand[], axis: number = 0): T {
  const parts = promoteList('stack', tensors)
  return apply(Pack, parts, { axis: axisOf('stack', parts[0], axis, parts[0].rank + 1) }) as T
}

/** Cuts `x` along an axis into that many equal parts, or into parts of the given sizes, of which one may be -1. */
export function split<T extends Tensor = Tensor>(
  x: Operand,
  numOrSizeSplits: number | readonly number[],
  axis: number = 0,
): T[] {
  const whole = toTensor('split', x)
  const along = setting(axisOf('split', whole, axis))
  if (typeof numOrSizeSplits === 'number') {
    const count = checkInteger('split', 'the number of parts', numOrSizeSplits, 1)
    return dispatch(Split, [along, whole], { num_split: count }) as T[]
  }
  const sizes = checkIntegers('split', 'the sizes', numOrSizeSplits)
  return dispatch(SplitV, [whole, setting(sizes), along], { num_split: sizes.length }) as T[]
}

/** The slices of `x` along an axis, each without that axis. */
export function unstack<T extends Tensor = Tensor>(x: Operand, axis: number = 0): T[] {
  const whole = toTensor('unstack', x)
  const along = axisOf('unstack', whole, axis)
  return whole.dims[along] === 0 ? [] : (dispatch(Unpack, [whole], { num: whole.dims[along], axis: along }) as T[])
}
