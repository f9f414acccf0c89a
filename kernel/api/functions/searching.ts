// Functions that sort or find. Where the result's shape depends on the values, only that size is read out.
import { sameShape, sizeOf, stridesOf } from '../../../shared/shape.ts'
import { TopKV2 } from '../../ops/index.ts'
import { dispatch } from '../../runtime/dispatch.ts'
import { setting } from '../../runtime/leaves.ts'
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import { type Tensor, type Tensor1D, type Tensor2D, typeOf } from '../../runtime/tensor.ts'
import { axisOf, badCall, checkChoice, checkInteger, checkRank, countTo } from '../arguments.ts'
import { inDType, type Operand, operandFor, promote, toBools, toIndices, toTensor } from '../operands.ts'
import { add, floorDiv, minimum, mod, sub } from './arithmetic.ts'
import { ones, range, zeros } from './creation.ts'
import { gather, scatterND } from './indexing.ts'
import { concat, stack } from './joining.ts'
import { equal, less, lessEqual, logicalOr, notEqual, where } from './logic.ts'
import { all, any, argMax, cumsum, sum } from './reductions.ts'
import { expandDims, reshape, transpose } from './shaping.ts'
import { slice } from './slicing.ts'

/**
 * The `k` largest values along the last axis, in descending order, with their int32 positions. The first of a tie wins.
 */
export function topk<R extends Rank = AnyRank>(
  x: Operand<R>,
  k: number = 1,
  sorted: boolean = true,
): { values: Tensor<R>; indices: Tensor<R> } {
  const inputs = [operandFor('topk', TopKV2, x), setting(checkInteger('topk', 'k', k))]
  const [values, indices] = dispatch(TopKV2, inputs, { sorted })
  return { values, indices }
}

/** Whether each target class is among the `k` highest predictions of its row. */
export async function inTopKAsync(predictions: Operand, targets: Operand, k: number = 1): Promise<Tensor> {
  const scores = toTensor('inTopKAsync', predictions)
  const classes = toTensor('inTopKAsync', targets, 'int32')
  if (scores.rank === 0 || !sameShape(scores.dims.slice(0, -1), classes.dims)) {
    throw badCall(
      'inTopKAsync',
      `the targets, ${typeOf(classes)}, must hold a class for each row of ${typeOf(scores)}.`,
    )
  }
  return any(equal(topk(scores, k).indices, expandDims(classes, -1)), -1)
}

/** Where a mask is true, as ascending positions in its flattened form. */
function truePositions(mask: Tensor): Tensor {
  const flags = inDType(reshape(mask, [mask.size]), 'int32')
  const count = sum(flags).item()
  // Each true element is sent to its rank among them, and all the others to a spare place at the end.
  const places = where(notEqual(flags, 0), cumsum(flags, 0, true), BigInt(count))
  return slice(scatterND(expandDims(places, 1), range(0, mask.size, 1, 'int32'), [count + 1]), 0, count)
}

/** The int32 coordinates of the true elements, one row each. */
export async function whereAsync(condition: Operand): Promise<Tensor2D> {
  const mask = toBools('whereAsync', condition)
  const positions = truePositions(mask)
  if (mask.rank === 0 || mask.size === 0) return zeros([positions.size, mask.rank], 'int32')
  const strides = stridesOf(mask.dims)
  const coordinates = mask.dims.map((size, axis) => mod(floorDiv(positions, BigInt(strides[axis])), BigInt(size)))
  return stack(coordinates, 1)
}

/** The slices of `tensor` where `mask` is true. The mask covers the axes from `axis` on, which become one. */
export async function booleanMaskAsync(tensor: Operand, mask: Operand, axis: number = 0): Promise<Tensor> {
  const caller = 'booleanMaskAsync'
  const [x, flags] = [toTensor(caller, tensor), toBools(caller, mask)]
  const first = axisOf(caller, x, axis)
  if (flags.rank === 0 || !sameShape(x.dims.slice(first, first + flags.rank), flags.dims)) {
    throw badCall(caller, `the mask, ${typeOf(flags)}, must have the sizes of ${typeOf(x)} from axis ${first} on.`)
  }
  return gather(reshape(x, x.dims.toSpliced(first, flags.rank, flags.size)), truePositions(flags), first)
}

/** For each row of a matrix, the position of the first row that equals it. */
function firstOccurrences(rows: Tensor): Tensor {
  const [count, width] = rows.dims
  const own = range(0, count, 1, 'int32')
  if (count < 2) return own
  if (width !== 1) {
    const isEqual = all(equal(expandDims(rows, 1), rows), 2)
    // A row with a NaN equals none, not even itself.
    return argMax(logicalOr(isEqual, equal(expandDims(own, 1), own)), 1)
  }
  // Sorting is stable, so each run of equal values starts with the earliest.
  const { values, indices } = topk(reshape(rows, [count]), count)
  const startsRun = concat([ones([1], 'bool'), notEqual(slice(values, 1), slice(values, 0, count - 1))])
  const earliest = gather(gather(indices, truePositions(startsRun)), sub(cumsum(startsRun), 1n))
  return scatterND(expandDims(indices, 1), earliest, [count])
}

/**
 * The distinct slices along an axis in order of first appearance, and for each original slice its position among them.
 */
export function unique<R extends Rank = AnyRank>(
  x: Operand<R>,
  axis: number = 0,
): { values: Tensor<R>; indices: Tensor1D } {
  const whole = toTensor('unique', x)
  const along = axisOf('unique', whole, axis)
  const slices = along === 0 ? whole : transpose(whole, [along, ...countTo(whole.rank).toSpliced(along, 1)])
  const first = firstOccurrences(reshape(slices, [slices.dims[0], sizeOf(slices.dims, 1)]))
  const isFirst = equal(first, range(0, first.size, 1, 'int32'))
  return { values: gather(whole, truePositions(isFirst), along), indices: gather(cumsum(isFirst, 0, true), first) }
}

/** Where each value would go in a sorted sequence: before equal elements, or after them if `side` is 'right'. */
export function searchSorted(sortedSequence: Operand, values: Operand, side: 'left' | 'right' = 'left'): Tensor {
  const caller = 'searchSorted'
  const precedes = checkChoice(caller, 'side', side, ['left', 'right']) === 'left' ? less : lessEqual
  const [sequence, sought] = promote(caller, [sortedSequence, values])
  const rows = sizeOf(sequence.dims.slice(0, -1))
  if (sequence.rank === 0 || sought.rank === 0 || rows !== sizeOf(sought.dims.slice(0, -1))) {
    throw badCall(caller, `${typeOf(sequence)} and ${typeOf(sought)} must agree in all axes but the last.`)
  }
  const length = sequence.dims.at(-1)!
  const [table, keys] = [reshape(sequence, [rows, length]), reshape(sought, [rows, sought.dims.at(-1)!])]
  // A binary search of all the values at once, which fixes one bit of the count of smaller elements a round.
  let counts: Tensor = zeros(keys.dims, 'int32')
  for (let bit = 2 ** Math.floor(Math.log2(length)); bit >= 1; bit /= 2) {
    const candidates = minimum(add(counts, BigInt(bit)), BigInt(length))
    counts = where(precedes(gather(table, sub(candidates, 1n), 1, 1), keys), candidates, counts)
  }
  return reshape(counts, sought.dims)
}

/** For each value, the number of elements of a sorted sequence that are below it. */
export function lowerBound(sortedSequence: Operand, values: Operand): Tensor {
  return searchSorted(sortedSequence, values, 'left')
}

/** For each value, the number of elements of a sorted sequence that are not above it. */
export function upperBound(sortedSequence: Operand, values: Operand): Tensor {
  return searchSorted(sortedSequence, values, 'right')
}

/** The elements of the vector `x` that are not in `y`, and their positions in `x`. */
export async function setdiff1dAsync(x: Operand, y: Operand): Promise<[Tensor1D, Tensor1D]> {
  const [kept, removed] = promote('setdiff1dAsync', [x, y])
  checkRank('setdiff1dAsync', 'x', kept, [1])
  checkRank('setdiff1dAsync', 'y', removed, [1])
  // With y in front, an element of x is in y if its first occurrence is.
  const first = slice(firstOccurrences(expandDims(concat([removed, kept]), 1)), removed.size)
  const positions = truePositions(lessEqual(removed.size, first))
  return [gather(kept, positions), positions]
}

/** Counts each integer below `size` in each row of `x`, or adds up its weights if those are not empty. */
export function denseBincount(x: Operand, weights: Operand, size: number, binaryOutput: boolean = false): Tensor {
  const caller = 'denseBincount'
  const [given, amounts] = [toIndices(caller, x, 'the values'), toTensor(caller, weights)]
  checkRank(caller, 'x', given, [1, 2])
  if (amounts.size > 0 && !sameShape(amounts.dims, given.dims)) {
    throw badCall(caller, `the weights, ${typeOf(amounts)}, must be [] or have the shape of x, ${typeOf(given)}.`)
  }
  // Values beyond the last bin go to a spare one.
  const bins = inDType(minimum(given, BigInt(checkInteger(caller, 'size', size))), 'int32')
  const lead = given.dims.slice(0, -1)
  const rows = lead.map((count) => add(expandDims(range(0, count, 1, 'int32'), 1), zeros(given.dims, 'int32')))
  const added = amounts.size > 0 && !binaryOutput ? amounts : ones(given.dims, amounts.dtype)
  const totals = slice(scatterND(stack([...rows, bins], -1), added, [...lead, size + 1]), 0, [...lead, size])
  return binaryOutput ? inDType(notEqual(totals, 0), totals.dtype) : totals
}

/** Counts each integer below `size` in `x`, or adds up its weights if those are not empty. */
export function bincount(x: Operand, weights: Operand, size: number): Tensor1D {
  const [given, amounts] = [toIndices('bincount', x, 'the values'), toTensor('bincount', weights)]
  return denseBincount(reshape(given, [given.size]), reshape(amounts, [amounts.size]), size)
}
