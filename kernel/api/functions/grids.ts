// Functions that lay given values out in a larger tensor.
import { checkOptions } from '../../autodiff/options.ts'
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { checkChoice, checkRank, checkShape } from '../arguments.ts'
import { type Operand, promote, toIndices, toTensor } from '../operands.ts'
import { eye } from './creation.ts'
import { clone } from './identity.ts'
import { tensorScatterUpdate } from './indexing.ts'
import { where } from './logic.ts'
import { broadcastTo, reshape } from './shaping.ts'

/** A tensor with the elements of `x` on its diagonal and zeros elsewhere. Its shape is that of `x` twice. */
export function diag(x: Operand): Tensor {
  const values = toTensor('diag', x)
  const zero = toTensor('diag', 0, values.dtype)
  const matrix = where(eye(values.size, null, null, 'bool'), reshape(values, [values.size]), zero)
  return values.rank === 1 ? matrix : reshape(matrix, [...values.dims, ...values.dims])
}

/**
 * The coordinates of every point of a grid. With the default 'xy' indexing x varies along a row, and with 'ij' y does.
 */
export function meshgrid(x?: Operand, y?: Operand, options: { indexing?: 'xy' | 'ij' } = {}): Tensor[] {
  checkOptions('tf.meshgrid', options, ['indexing'])
  const { indexing = 'xy' } = options
  const isCartesian = checkChoice('meshgrid', 'indexing', indexing, ['xy', 'ij']) === 'xy'
  if (x === undefined) return []
  if (y === undefined) return [clone(toTensor('meshgrid', x))]
  const [down, across] = (isCartesian ? [y, x] : [x, y]).map((values) => toTensor('meshgrid', values))
  const dims = [down.size, across.size]
  const grids = [reshape(down, [down.size, 1]), reshape(across, [1, across.size])].map((g) => broadcastTo(g, dims))
  return isCartesian ? grids.reverse() : grids
}

/** A tensor of `defaultValue`, with `sparseValues` at the coordinates that are the rows of `sparseIndices`. */
export function sparseToDense<R extends Rank = AnyRank>(
  sparseIndices: Operand,
  sparseValues: Operand,
  outputShape: readonly number[],
  defaultValue: Operand = 0,
): Tensor<R> {
  const caller = 'sparseToDense'
  const indices = toIndices(caller, sparseIndices)
  checkRank(caller, 'sparseIndices', indices, [0, 1, 2])
  const rows = indices.rank === 2 ? indices : reshape(indices, [indices.size, 1])
  const given = toTensor(caller, sparseValues)
  const [values, background] = promote(caller, [given, toTensor(caller, defaultValue, given.dtype)])
  const base = broadcastTo(background, checkShape(caller, outputShape))
  return tensorScatterUpdate(base, rows, broadcastTo(values, [rows.dims[0]]))
}
