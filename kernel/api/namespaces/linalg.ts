// `tf.linalg`. Each function works on the last two axes, and any axes before those are batch axes.
import { sizeOf } from '../../../shared/shape.ts'
import * as ops from '../../ops/index.ts'
import { apply } from '../../runtime/dispatch.ts'
import { setting } from '../../runtime/leaves.ts'
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import { Tensor, type Tensor1D, type Tensor2D, typeOf } from '../../runtime/tensor.ts'
import { badCall, checkInteger, checkRank } from '../arguments.ts'
import { div, divNoNan, mul, sub, add } from '../functions/arithmetic.ts'
import { eye, range } from '../functions/creation.ts'
import { stack, unstack } from '../functions/joining.ts'
import { equal, greater, greaterEqual, where } from '../functions/logic.ts'
import { neg, square } from '../functions/math.ts'
import { dot, matMul } from '../functions/products.ts'
import { sum } from '../functions/reductions.ts'
import { expandDims, reshape, squeeze } from '../functions/shaping.ts'
import { slice } from '../functions/slicing.ts'
import { norm } from '../functions/statistics.ts'
import { type Operand, promoteList, promoteToFloats, toFloats, toIndices, toTensor } from '../operands.ts'

function checkMatrices(caller: string, x: Tensor): Tensor {
  if (x.rank < 2) throw badCall(caller, `it takes a matrix or a batch of them, but got ${typeOf(x)}.`)
  return x
}

function bandWidth(name: string, width: number | Tensor): Tensor {
  const caller = 'linalg.bandPart'
  if (width instanceof Tensor) return toIndices(caller, width, name)
  return setting(checkInteger(caller, name, typeof width === 'number' ? Math.max(width, -1) : width, -1))
}

/**
 * Keeps `numLower` diagonals below the main one and `numUpper` above it, and zeroes the rest. A negative number keeps
 * them all, so `bandPart(x, -1, 0)` is the lower triangle.
 */
export function bandPart<R extends Rank = AnyRank>(
  a: Operand<R>,
  numLower: number | Tensor,
  numUpper: number | Tensor,
): Tensor<R> {
  const matrices = checkMatrices('linalg.bandPart', toTensor('linalg.bandPart', a))
  return apply(ops.MatrixBandPart, [matrices, bandWidth('numLower', numLower), bandWidth('numUpper', numUpper)])
}

/** The lower triangular L with L Lᵀ = a, for a symmetric positive definite matrix. Any other gives NaN. */
export function cholesky<R extends Rank = AnyRank>(a: Operand<R>): Tensor<R> {
  return apply(ops.Cholesky, [toFloats('linalg.cholesky', a)])
}

/** The inverse of a square matrix. To apply it to something, `solve` is faster and more accurate. */
export function inv<R extends Rank = AnyRank>(a: Operand<R>): Tensor<R> {
  return apply(ops.MatrixInverse, [toFloats('linalg.inv', a)])
}

/** The determinant of a square matrix. */
export function det<T extends Tensor = Tensor>(a: Operand): T {
  return apply(ops.MatrixDeterminant, [toFloats('linalg.det', a)]) as T
}

/** The ops take right-hand sides as columns, so a vector is made one for the call. */
function solveFor(caller: string, a: Operand, b: Operand, run: (pair: Tensor[]) => Tensor): Tensor {
  const [matrix, sides] = promoteToFloats(caller, [a, b])
  return sides.rank === 1 ? squeeze(run([matrix, expandDims(sides, 1)]), -1) : run([matrix, sides])
}

/** The x with a x = b, or with aᵀ x = b if `adjoint` is set. `b` is a vector, or a matrix of columns. */
export function solve<R extends Rank = AnyRank>(a: Operand, b: Operand<R>, adjoint: boolean = false): Tensor<R> {
  return solveFor('linalg.solve', a, b, (pair) => apply(ops.MatrixSolve, pair, { adjoint }))
}

/** `solve` for a triangular matrix, of which only the lower or the upper triangle is read. */
export function triangularSolve<R extends Rank = AnyRank>(
  a: Operand,
  b: Operand<R>,
  lower: boolean = true,
  adjoint: boolean = false,
): Tensor<R> {
  return solveFor('linalg.triangularSolve', a, b, (pair) => apply(ops.MatrixTriangularSolve, pair, { lower, adjoint }))
}

/** Makes the rows of a matrix orthonormal, each in turn. */
export function gramSchmidt(xs: Tensor2D): Tensor2D
/** Makes vectors orthonormal, each in turn. */
export function gramSchmidt(xs: readonly Tensor1D[]): Tensor1D[]
export function gramSchmidt(xs: Tensor | readonly Tensor[]): Tensor | Tensor[] {
  const caller = 'linalg.gramSchmidt'
  if (xs instanceof Tensor) {
    checkRank(caller, 'xs', xs, [2])
    return stack(gramSchmidt(unstack(xs)))
  }
  const basis: Tensor[] = []
  for (const given of promoteList(caller, xs)) {
    checkRank(caller, 'each vector', given, [1])
    if (xs.length > given.size)
      throw badCall(caller, `${xs.length} vectors of size ${given.size} cannot be orthogonal.`)
    const rest = basis.reduce((vector, unit) => sub(vector, mul(dot(unit, vector), unit)), toFloats(caller, given))
    basis.push(div(rest, norm(rest)))
  }
  return basis
}

/**
 * `[q, r]` with orthonormal columns in q, an upper triangular r, and q r = x. For m rows and n columns, q has min(m, n)
 * columns, or m if `fullMatrices` is set.
 */
export function qr(x: Operand, fullMatrices: boolean = false): [Tensor, Tensor] {
  const given = checkMatrices('linalg.qr', toFloats('linalg.qr', x))
  const batch = given.dims.slice(0, -2)
  const [rows, columns] = given.dims.slice(-2)
  const count = sizeOf(batch)
  const row = expandDims(range(0, rows, 1, 'int32'), 1)
  let r: Tensor = reshape(given, [count, rows, columns])
  let q: Tensor = eye(rows, rows, [count], given.dtype)
  // Each Householder reflection I − 2vvᵀ/vᵀv zeroes one column below the diagonal.
  for (let pivot = 0; pivot < Math.min(rows, columns); pivot++) {
    const column = where(greaterEqual(row, pivot), slice(r, [0, 0, pivot], [-1, -1, 1]), 0)
    const length = norm(column, 2, 1, true)
    const awayFromZero = where(greater(slice(column, [0, pivot], [-1, 1]), 0), length, neg(length))
    const v = add(column, where(equal(row, pivot), awayFromZero, 0))
    const scaled = divNoNan(mul(v, 2), sum(square(v), 1, true))
    r = sub(r, matMul(scaled, matMul(v, r, true)))
    q = sub(q, matMul(matMul(q, v), scaled, false, true))
  }
  const inner = fullMatrices ? rows : Math.min(rows, columns)
  return [
    reshape(slice(q, 0, [-1, -1, inner]), [...batch, rows, inner]),
    reshape(bandPart(slice(r, 0, [-1, inner]), 0, -1), [...batch, inner, columns]),
  ]
}
