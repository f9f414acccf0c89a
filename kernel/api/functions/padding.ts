import { Pad, PadV2 } from '../../ops/index.ts'
import { apply } from '../../runtime/dispatch.ts'
import { literal, setting } from '../../runtime/leaves.ts'
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import { type Tensor, typeOf } from '../../runtime/tensor.ts'
import { badArgument, badCall, checkChoice } from '../arguments.ts'
import { checkElement } from '../conversion.ts'
import { type Operand, toTensor } from '../operands.ts'
import { isMargin, type Margin } from '../windows.ts'
import { clone } from './identity.ts'
import { concat } from './joining.ts'
import { reverse } from './shaping.ts'
import { slice } from './slicing.ts'

type Paddings = readonly (readonly number[])[]

function marginsOf(caller: string, x: Tensor, paddings: Paddings): Margin[] {
  const pairs: unknown[] | undefined = Array.isArray(paddings) ? Array.from(paddings) : undefined
  if (pairs?.length === x.rank && pairs.every(isMargin)) return pairs
  const expected = `one [before, after] pair of whole numbers for each axis of ${typeOf(x)}`
  throw badArgument(caller, 'paddings', expected, paddings)
}

/** Surrounds `x` with a constant. `paddings` has a [before, after] pair for each axis. */
export function pad<R extends Rank = AnyRank>(x: Operand<R>, paddings: Paddings, constantValue: number = 0): Tensor<R> {
  const inner = toTensor('pad', x)
  const amounts = setting(marginsOf('pad', inner, paddings).flat(), [inner.rank, 2])
  if (constantValue === 0) return apply(Pad, [inner, amounts])
  return apply(PadV2, [inner, amounts, literal(checkElement('pad', constantValue, inner.dtype), inner.dtype)])
}

/** Surrounds `x` with its mirror image, which repeats the edge if `mode` is 'symmetric' and not if it is 'reflect'. */
export function mirrorPad<R extends Rank = AnyRank>(
  x: Operand<R>,
  paddings: Paddings,
  mode: 'reflect' | 'symmetric',
): Tensor<R> {
  const inner = toTensor('mirrorPad', x)
  const edge = checkChoice('mirrorPad', 'mode', mode, ['reflect', 'symmetric']) === 'reflect' ? 1 : 0
  const padded = marginsOf('mirrorPad', inner, paddings).reduce((whole, [before, after], axis) => {
    if (before + after === 0) return whole
    const size = inner.dims[axis]
    if (Math.max(before, after) > size - edge) {
      throw badCall('mirrorPad', `axis ${axis} of ${typeOf(inner)} can be padded by at most ${size - edge} a side.`)
    }
    const mirrored = (start: number, count: number): Tensor[] => {
      const begin = whole.dims.map(() => 0).with(axis, start)
      return count === 0 ? [] : [reverse(slice(whole, begin, whole.dims.with(axis, count)), axis)]
    }
    return concat([...mirrored(edge, before), whole, ...mirrored(size - edge - after, after)], axis)
  }, inner)
  return padded === inner ? clone(inner) : padded
}
