import { BatchMatMulV2, MatMul } from '../../ops/index.ts'
import { apply } from '../../runtime/dispatch.ts'
import { type Tensor, type Tensor2D, typeOf } from '../../runtime/tensor.ts'
import { badCall, checkRank } from '../arguments.ts'
import { type Operand, promote, promotePair } from '../operands.ts'
import { mul } from './arithmetic.ts'
import { sum } from './reductions.ts'
import { reshape } from './shaping.ts'

/** The matrix product of the last two axes. Any axes before those are batch axes, and broadcast. */
export function matMul<T extends Tensor = Tensor>(
  a: Operand,
  b: Operand,
  transposeA: boolean = false,
  transposeB: boolean = false,
): T {
  const pair = promotePair('matMul', a, b, MatMul)
  const left = pair[0].dims.length
  const right = pair[1].dims.length
  if (left === 2 && right === 2) {
    const attrs = transposeA || transposeB ? { transpose_a: transposeA, transpose_b: transposeB } : undefined
    return apply(MatMul, pair, attrs) as T
  }
  if (left < 2 || right < 2) {
    throw badCall(
      'matMul',
      `it multiplies matrices, but got ${typeOf(pair[0])} and ${typeOf(pair[1])}. ` +
        'Use tf.dot for vectors, or expandDims to make one a matrix.',
    )
  }
  return apply(BatchMatMulV2, pair, { adj_x: transposeA, adj_y: transposeB }) as T
}

/** The product of vectors and matrices: a sum over the last axis of `a` and the first of `b`. */
export function dot<T extends Tensor = Tensor>(a: Operand, b: Operand): T {
  const [left, right] = promote('dot', [a, b], MatMul)
  checkRank('dot', 'a', left, [1, 2])
  checkRank('dot', 'b', right, [1, 2])
  const inner = right.dims[0]
  if (left.dims.at(-1) !== inner) {
    throw badCall('dot', `the last axis of ${typeOf(left)} must have the size of the first of ${typeOf(right)}.`)
  }
  if (left.rank === 1 && right.rank === 1) return sum(mul(left, right))
  if (left.rank === 1) return reshape(matMul(reshape(left, [1, inner]), right), [right.dims[1]]) as T
  if (right.rank === 1) return reshape(matMul(left, reshape(right, [inner, 1])), [left.dims[0]]) as T
  return matMul(left, right)
}

/** The matrix whose element [i, j] is a[i] × b[j]. */
export function outerProduct(a: Operand, b: Operand): Tensor2D {
  const [column, row] = promote('outerProduct', [a, b], MatMul)
  checkRank('outerProduct', 'a', column, [1])
  checkRank('outerProduct', 'b', row, [1])
  return matMul(reshape(column, [column.size, 1]), reshape(row, [1, row.size]))
}
