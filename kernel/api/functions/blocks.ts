// Functions that move blocks of an image between its spatial axes and its batch or channels.
import { sizeOf } from '../../../shared/shape.ts'
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import { type Tensor, type Tensor4D, typeOf } from '../../runtime/tensor.ts'
import { badArgument, badCall, checkInteger, checkIntegers, checkRank, countTo } from '../arguments.ts'
import { type Operand, toTensor } from '../operands.ts'
import { asBatch, isMargin } from '../windows.ts'
import { pad } from './padding.ts'
import { reshape, transpose } from './shaping.ts'
import { slice } from './slicing.ts'

type Margins = readonly (readonly number[])[]

function checkBlocks(caller: string, x: Tensor, blockShape: readonly number[], name: string, margins: Margins): void {
  if (checkIntegers(caller, 'blockShape', blockShape).some((size) => size < 1) || blockShape.length >= x.rank) {
    throw badArgument(caller, 'blockShape', `positive sizes for axes after the first of ${typeOf(x)}`, blockShape)
  }
  if (!Array.isArray(margins) || margins.length !== blockShape.length || !Array.from(margins).every(isMargin)) {
    throw badArgument(caller, name, 'a [before, after] pair of whole numbers for each entry of blockShape', margins)
  }
}

/** Pads the axes after the first, cuts them into blocks, and moves the position within a block to the batch axis. */
export function spaceToBatchND<R extends Rank = AnyRank>(
  x: Operand<R>,
  blockShape: readonly number[],
  paddings: Margins,
): Tensor<R> {
  const given = toTensor('spaceToBatchND', x)
  checkBlocks('spaceToBatchND', given, blockShape, 'paddings', paddings)
  const rest = given.dims.slice(blockShape.length + 1)
  const padded = pad(given, [[0, 0], ...paddings, ...rest.map(() => [0, 0])])
  const counts = blockShape.map((size, axis) => padded.dims[axis + 1] / size)
  if (!counts.every(Number.isInteger)) {
    throw badCall('spaceToBatchND', `the padded ${typeOf(padded)} does not divide into ${blockShape.join('×')} blocks.`)
  }
  const cut = reshape(padded, [given.dims[0], ...counts.flatMap((count, axis) => [count, blockShape[axis]]), ...rest])
  const within = counts.map((_, axis) => 2 * axis + 2)
  const order = [...within, ...countTo(cut.rank).filter((axis) => !within.includes(axis))]
  return reshape(transpose(cut, order), [given.dims[0] * sizeOf(blockShape), ...counts, ...rest])
}

/** The inverse of `spaceToBatchND`: moves blocks from the batch axis back into space, and then crops. */
export function batchToSpaceND<R extends Rank = AnyRank>(
  x: Operand<R>,
  blockShape: readonly number[],
  crops: Margins,
): Tensor<R> {
  const given = toTensor('batchToSpaceND', x)
  checkBlocks('batchToSpaceND', given, blockShape, 'crops', crops)
  const blockRank = blockShape.length
  const count = given.dims[0] / sizeOf(blockShape)
  const sizes = blockShape.map((size, axis) => size * given.dims[axis + 1])
  const kept = sizes.map((size, axis) => size - crops[axis][0] - crops[axis][1])
  if (!Number.isInteger(count) || kept.some((size) => size < 0)) {
    const problem = Number.isInteger(count) ? 'is smaller than the crops' : 'does not hold a whole number of them'
    throw badCall('batchToSpaceND', `with ${blockShape.join('×')} blocks, ${typeOf(given)} ${problem}.`)
  }
  const cut = reshape(given, [...blockShape, count, ...given.dims.slice(1)])
  const spatial = countTo(blockRank).flatMap((axis) => [blockRank + 1 + axis, axis])
  const ordered = transpose(cut, [blockRank, ...spatial, ...countTo(cut.rank).slice(2 * blockRank + 1)])
  const whole = reshape(ordered, [count, ...sizes, ...given.dims.slice(blockRank + 1)])
  return slice(whole, [0, ...crops.map(([before]) => before)], [count, ...kept])
}

/** Spreads each pixel's channels over a square of `blockSize` × `blockSize` pixels. */
export function depthToSpace(x: Operand, blockSize: number, dataFormat?: 'NHWC' | 'NCHW'): Tensor4D {
  const images = toTensor('depthToSpace', x)
  checkRank('depthToSpace', 'x', images, [4])
  const side = checkInteger('depthToSpace', 'blockSize', blockSize, 2)
  return asBatch('depthToSpace', images, 2, dataFormat, (batch) => {
    const [count, height, width, channels] = batch.dims
    const depth = channels / side ** 2
    if (!Number.isInteger(depth)) {
      throw badCall('depthToSpace', `the ${channels} channels of ${typeOf(images)} must divide by ${side}².`)
    }
    const cut = reshape(batch, [count, height, width, side, side, depth])
    return reshape(transpose(cut, [0, 1, 3, 2, 4, 5]), [count, height * side, width * side, depth])
  })
}
