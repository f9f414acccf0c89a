// TensorFlow.js's spellings that name a rank. Each checks it, and then calls the general function.
import type { Rank } from '../../runtime/rank.ts'
import { type Tensor, type Tensor1D, typeOf } from '../../runtime/tensor.ts'
import { badArgument, badCall, checkRank } from '../arguments.ts'
import { type Operand, promoteList, toTensor } from '../operands.ts'
import { concat } from './joining.ts'
import { batchNorm } from './networks.ts'
import { pad } from './padding.ts'
import { reverse } from './shaping.ts'
import { slice } from './slicing.ts'

type General = (x: Operand, ...rest: never[]) => Tensor
type Ranked<F, R extends Rank> = F extends (x: never, ...rest: infer Rest) => Tensor
  ? (x: Operand<R>, ...rest: Rest) => Tensor<R>
  : never
type Joiner<R extends Rank> = (tensors: readonly Operand<R>[], axis?: number) => Tensor<R>

function ofRank<F extends General, R extends Rank>(general: F, rank: number): Ranked<F, R> {
  const caller = `${general.name}${rank}d`
  const checked: General = (x, ...rest) => {
    const given = toTensor(caller, x)
    checkRank(caller, 'x', given, [rank])
    return general(given, ...rest)
  }
  return checked as Ranked<F, R>
}

function joiner<R extends Rank>(rank: number): Joiner<R> {
  return (tensors, axis) => {
    const parts = promoteList(`concat${rank}d`, tensors)
    checkRank(`concat${rank}d`, 'each tensor', parts[0], [rank])
    return concat(parts, axis)
  }
}

/** `concat` for tensors of rank 1. */
export const concat1d: Joiner<Rank.R1> = joiner(1)
/** `concat` for tensors of rank 2. */
export const concat2d: Joiner<Rank.R2> = joiner(2)
/** `concat` for tensors of rank 3. */
export const concat3d: Joiner<Rank.R3> = joiner(3)
/** `concat` for tensors of rank 4. */
export const concat4d: Joiner<Rank.R4> = joiner(4)

/** `slice` for a vector. */
export const slice1d: Ranked<typeof slice, Rank.R1> = ofRank(slice, 1)
/** `slice` for a matrix. */
export const slice2d: Ranked<typeof slice, Rank.R2> = ofRank(slice, 2)
/** `slice` for a tensor with three axes. */
export const slice3d: Ranked<typeof slice, Rank.R3> = ofRank(slice, 3)
/** `slice` for a tensor with four axes. */
export const slice4d: Ranked<typeof slice, Rank.R4> = ofRank(slice, 4)

/** `reverse` for a vector. */
export const reverse1d: Ranked<typeof reverse, Rank.R1> = ofRank(reverse, 1)
/** `reverse` for a matrix. */
export const reverse2d: Ranked<typeof reverse, Rank.R2> = ofRank(reverse, 2)
/** `reverse` for a tensor with three axes. */
export const reverse3d: Ranked<typeof reverse, Rank.R3> = ofRank(reverse, 3)
/** `reverse` for a tensor with four axes. */
export const reverse4d: Ranked<typeof reverse, Rank.R4> = ofRank(reverse, 4)

/** `batchNorm` for a matrix. */
export const batchNorm2d: Ranked<typeof batchNorm, Rank.R2> = ofRank(batchNorm, 2)
/** `batchNorm` for a tensor with three axes. */
export const batchNorm3d: Ranked<typeof batchNorm, Rank.R3> = ofRank(batchNorm, 3)
/** `batchNorm` for a tensor with four axes. */
export const batchNorm4d: Ranked<typeof batchNorm, Rank.R4> = ofRank(batchNorm, 4)

/** `pad` for a matrix. */
export const pad2d: Ranked<typeof pad, Rank.R2> = ofRank(pad, 2)
/** `pad` for a tensor with three axes. */
export const pad3d: Ranked<typeof pad, Rank.R3> = ofRank(pad, 3)
/** `pad` for a tensor with four axes. */
export const pad4d: Ranked<typeof pad, Rank.R4> = ofRank(pad, 4)

/** `pad` for a vector, with one [before, after] pair. */
export function pad1d(x: Operand<Rank.R1>, paddings: readonly number[], constantValue?: number): Tensor1D {
  const given = toTensor('pad1d', x)
  checkRank('pad1d', 'x', given, [1])
  return pad(given, [paddings], constantValue)
}

/** Returns `x`, or throws if its shape is not the one given, where null stands for any size. */
export function ensureShape<T extends Tensor>(x: T, shape: readonly (number | null)[]): T {
  if (!Array.isArray(shape)) throw badArgument('ensureShape', 'the shape', 'an array of sizes and nulls', shape)
  const given = toTensor('ensureShape', x)
  if (given.rank === shape.length && given.dims.every((size, axis) => size === (shape[axis] ?? size))) return given as T
  throw badCall('ensureShape', `expected shape [${shape.map(String).join()}], but got ${typeOf(given)}.`)
}
