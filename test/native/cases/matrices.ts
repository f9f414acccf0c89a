import type { Operand } from '../../../kernel/runtime/native/launch.ts'
import type { DType } from '../../../shared/dtype.ts'
import { sizeOf } from '../../../shared/shape.ts'
import { type Case, coordinatesOf, type Draw, NUMBERS, positionOf, sum, tabulate, WIDE_FLOATS } from '../draw.ts'
import { blank, operand, valuesOf } from '../operands.ts'

/** The naive product, with broadcast batch axes. */
function multiply(a: Operand, b: Operand, batch: number[], flipA = 0, flipB = 0) {
  const [m, k] = flipA ? a.dims.slice(-2).reverse() : a.dims.slice(-2)
  const n = b.dims.at(flipB ? -2 : -1)!
  const [left, right] = [a, b].map(valuesOf)
  const [[aRow, aStep], [bStep, bColumn]] = [flipA ? [1, m] : [k, 1], flipB ? [1, k] : [n, 1]]
  const out = new Float64Array(sizeOf(batch) * m * n)
  for (let matrix = 0; matrix < sizeOf(batch); matrix++) {
    const [aStart, bStart] = [a, b].map(
      ({ dims }) => positionOf(coordinatesOf(matrix, batch), dims.slice(0, -2)) * sizeOf(dims.slice(-2)),
    )
    for (let row = 0; row < m; row++) {
      for (let column = 0; column < n; column++) {
        let total = 0
        for (let i = 0; i < k; i++)
          total += left[aStart + row * aRow + i * aStep] * right[bStart + i * bStep + column * bColumn]
        out[(matrix * m + row) * n + column] = total
      }
    }
  }
  return out
}

export function product(d: Draw, dtype: DType, batch: number[], [m, k, n]: number[], [flipA, flipB]: number[]): Case {
  const a = d.wild(dtype, [...d.squashed(batch), ...(flipA ? [k, m] : [m, k])])
  const b = d.values(dtype, [...d.squashed(batch), ...(flipB ? [n, k] : [k, n])])
  const outputs = [blank(dtype, [...batch, m, n])]
  return { inputs: [a, b], outputs, parameters: [flipA, flipB], expected: () => [multiply(a, b, batch, flipA, flipB)] }
}

export function matMul(d: Draw): Case {
  const batch = tabulate(d.between(0, d.isLarge ? 1 : 2), () => d.short())
  return product(d, d.pick(NUMBERS), batch, [d.long(), d.long(), d.long()], [d.flag(), d.flag()])
}

// The factorisations' inputs are made from their answers. A heavy diagonal keeps them well conditioned.

function side(d: Draw) {
  return d.isLarge ? d.between(130, 180) : d.long()
}

function dominant(d: Draw, dims: number[], keeps = (_row: number, _column: number) => true) {
  return operand('float64', dims, (position) => {
    const [row, column] = coordinatesOf(position, dims).slice(-2)
    return row === column ? d.pick([0.75, 1, 1.25]) : keeps(row, column) ? d.between(-1, 1) / 64 : 0
  })
}

const isBelow = (row: number, column: number) => row > column
const isAbove = (row: number, column: number) => row < column

/** Rotates each matrix's rows up by one, so that elimination has to pivot at every step. */
function rotated(dtype: DType, dims: readonly number[], values: Float64Array) {
  const n = dims[2]
  return operand(dtype, dims, (i) => values[i - (i % (n * n)) + ((i + n) % (n * n))])
}

/** Puts NaN in the triangle that must not be read. */
function withJunk(dtype: DType, dims: readonly number[], values: Float64Array, isJunk: typeof isBelow) {
  const n = dims.at(-1)!
  return operand(dtype, dims, (i) => (isJunk(Math.floor(i / n) % n, i % n) ? NaN : values[i]))
}

export function cholesky(d: Draw): Case {
  const [dtype, batch, n] = [d.pick(WIDE_FLOATS), d.short(), side(d)]
  const factor = dominant(d, [batch, n, n], isBelow)
  const a = withJunk(dtype, factor.dims, multiply(factor, factor, [batch], 0, 1), isAbove)
  return { inputs: [a], outputs: [blank(dtype, a.dims)], parameters: [], expected: () => [valuesOf(factor)] }
}

export function solve(d: Draw): Case {
  const [dtype, batch, n, flip] = [d.pick(WIDE_FLOATS), d.short(), side(d), d.flag()]
  const a = rotated(dtype, [batch, n, n], valuesOf(dominant(d, [batch, n, n])))
  if (d.unit() < 0.25) return { inputs: [a], outputs: [blank(dtype, a.dims)], parameters: [flip] }
  const x = d.values(dtype, [batch, n, d.long()])
  const b = operand(dtype, x.dims, multiply(a, x, [batch], flip))
  return { inputs: [a, b], outputs: [blank(dtype, x.dims)], parameters: [flip], expected: () => [valuesOf(x)] }
}

export function triangularSolve(d: Draw): Case {
  const [dtype, n, lower, flip] = [d.pick(WIDE_FLOATS), side(d), d.flag(), d.flag()]
  const batch = tabulate(d.between(0, d.isLarge ? 1 : 2), () => d.short())
  const triangle = dominant(d, [...d.squashed(batch), n, n], lower ? isBelow : isAbove)
  const x = d.values(dtype, [...batch, n, d.long()])
  const a = withJunk(dtype, triangle.dims, valuesOf(triangle), lower ? isAbove : isBelow)
  const b = operand(dtype, x.dims, multiply(triangle, x, batch, flip))
  return { inputs: [a, b], outputs: [blank(dtype, x.dims)], parameters: [lower, flip], expected: () => [valuesOf(x)] }
}

export function determinant(d: Draw): Case {
  const [dtype, batch, n] = [d.pick(WIDE_FLOATS), d.short(), side(d)]
  const factors = [isBelow, isAbove].map((keeps) => dominant(d, [batch, n, n], keeps))
  const a = rotated(dtype, [batch, n, n], multiply(factors[0], factors[1], [batch]))
  const diagonals = factors.map(valuesOf)
  const element = (matrix: number) => {
    const logarithm = sum(2 * n, (i) => Math.log(diagonals[i % 2][matrix * n * n + (i >> 1) * (n + 1)]))
    return (n > 0 && n % 2 === 0 ? -1 : 1) * Math.exp(logarithm)
  }
  return { inputs: [a], outputs: [blank(dtype, [batch])], parameters: [], expected: () => [tabulate(batch, element)] }
}
