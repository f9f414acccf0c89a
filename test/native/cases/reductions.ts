import { ReduceOp } from '../../../kernel/runtime/native/enums.ts'
import type { Operand } from '../../../kernel/runtime/native/launch.ts'
import { type DType, DTYPES, isFloat } from '../../../shared/dtype.ts'
import { sizeOf } from '../../../shared/shape.ts'
import { type Case, coordinatesOf, type Draw, FLOATS, INDICES, NUMBERS, positionOf, sum, tabulate } from '../draw.ts'
import { blank, operand, valuesOf } from '../operands.ts'

const INTEGER_LIMITS: Partial<Record<DType, number[]>> = {
  int32: [-(2 ** 31), 2 ** 31 - 1],
  int64: [-(2 ** 63), 2 ** 63],
  uint8: [0, 255],
  bool: [0, 1],
}

function fold(op: number, terms: number[], dtype: DType) {
  const [least, greatest] = INTEGER_LIMITS[dtype] ?? [-Infinity, Infinity]
  if (op === ReduceOp.Max) return terms.reduce((a, b) => Math.max(a, b), least)
  if (op === ReduceOp.Min) return terms.reduce((a, b) => Math.min(a, b), greatest)
  if (op === ReduceOp.Prod) return terms.reduce((a, b) => a * b, 1)
  const total = sum(terms.length, (i) => terms[i])
  if (op === ReduceOp.Sum) return total
  return isFloat(dtype) ? total / terms.length : Math.trunc(total / terms.length) || 0
}

function termsFor(d: Draw, op: number, dtype: DType, dims: number[]) {
  if (op !== ReduceOp.Prod) return d.wild(dtype, dims)
  const rare = 4 / sizeOf(dims)
  return operand(dtype, dims, () => (d.unit() < rare ? 2 : d.pick(dtype === 'uint8' ? [1] : [1, -1])))
}

/** The elements of x[outer, n, inner] along its middle axis, for a position in [outer, inner]. */
function fibre(values: Float64Array, [, n, inner]: readonly number[], position: number) {
  return tabulate(n, (i) => values[(Math.floor(position / inner) * n + i) * inner + (position % inner)])
}

function rowsOf(matrix: Operand) {
  const values = valuesOf(matrix)
  return tabulate(matrix.dims[0], (row) => fibre(values, [...matrix.dims, 1], row))
}

function logSoftmax(row: number[]) {
  const largest = Math.max(...row)
  const logSum = Math.log(sum(row.length, (i) => Math.exp(row[i] - largest)))
  return row.map((value) => value - largest - logSum)
}

export function reduce(d: Draw): Case {
  const op = d.pick(Object.values(ReduceOp))
  const dtype = d.pick(op === ReduceOp.Max || op === ReduceOp.Min ? DTYPES : NUMBERS)
  const x = termsFor(d, op, dtype, d.shape())
  const axes = [...x.dims.keys()].filter(() => d.flag())
  const kept = x.dims.map((size, axis) => (axes.includes(axis) ? 1 : size))
  const expected = () => {
    const groups = tabulate(sizeOf(kept), (): number[] => [])
    valuesOf(x).forEach((value, i) => groups[positionOf(coordinatesOf(i, x.dims), kept)].push(value))
    return [groups.map((group) => fold(op, group, dtype))]
  }
  return { inputs: [x], outputs: [blank(dtype, kept)], parameters: [op, ...axes], expected }
}

export function argReduce(d: Draw): Case {
  const op = d.pick([ReduceOp.Max, ReduceOp.Min])
  const x = d.wild(d.pick(DTYPES), d.shape(3, 1))
  const [outer, , inner] = x.dims
  const find = (terms: number[]) => {
    const numbers = terms.filter((term) => !Number.isNaN(term))
    return numbers.length === 0 ? 0 : terms.indexOf(fold(op, numbers, x.dtype))
  }
  const values = valuesOf(x)
  const expected = () => [tabulate(outer * inner, (position) => find(fibre(values, x.dims, position)))]
  return { inputs: [x], outputs: [blank(d.pick(INDICES), [outer, inner])], parameters: [op], expected }
}

export function scan(d: Draw): Case {
  const [op, exclusive, reverse] = [d.pick([ReduceOp.Sum, ReduceOp.Prod]), d.flag(), d.flag()]
  const x = termsFor(d, op, d.pick(NUMBERS), d.shape(3))
  const values = valuesOf(x)
  const element = (position: number) => {
    const [outer, i, inner] = coordinatesOf(position, x.dims)
    const terms = fibre(values, x.dims, outer * x.dims[2] + inner)
    return fold(op, reverse ? terms.slice(i + exclusive) : terms.slice(0, i + 1 - exclusive), x.dtype)
  }
  const expected = () => [tabulate(values.length, element)]
  return { inputs: [x], outputs: [blank(x.dtype, x.dims)], parameters: [op, exclusive, reverse], expected }
}

export function topK(d: Draw): Case {
  const x = d.wild(d.pick(NUMBERS), d.shape(2))
  const k = Math.min(x.dims[1], d.flag() ? d.short() : d.long())
  const expected = () => {
    const rows = rowsOf(x)
    const best = rows.map((row) => {
      const nan = (i: number) => Number(Number.isNaN(row[i]))
      return [...row.keys()].sort((a, b) => nan(b) - nan(a) || row[b] - row[a] || a - b).slice(0, k)
    })
    return [best.flatMap((indices, row) => indices.map((i) => rows[row][i])), best.flat()]
  }
  const outputs = [x.dtype, d.pick(INDICES)].map((dtype) => blank(dtype, [x.dims[0], k]))
  return { inputs: [x], outputs, parameters: [], expected }
}

export function softmax(d: Draw): Case {
  const [x, log] = [d.wild(d.pick(FLOATS), d.shape(2)), d.flag()]
  const expected = () => [rowsOf(x).flatMap((row) => logSoftmax(row).map((value) => (log ? value : Math.exp(value))))]
  return { inputs: [x], outputs: [blank(x.dtype, x.dims)], parameters: [log], expected }
}

export function crossEntropy(d: Draw): Case {
  const [dtype, rows, n, isSparse] = [d.pick(FLOATS), d.long(), d.long(1), d.flag()]
  const logits = d.values(dtype, [rows, n])
  const labels = isSparse
    ? operand(d.pick(INDICES), [rows], () => d.between(0, n - 1))
    : operand(dtype, [rows, n], () => d.between(0, 4) / 4)
  const expected = () => {
    const oneHot = (label: number) => tabulate(n, (i) => Number(i === label))
    const targets = isSparse ? [...valuesOf(labels)].map(oneHot) : rowsOf(labels)
    const logs = rowsOf(logits).map(logSoftmax)
    return [
      logs.map((row, r) => -sum(n, (i) => targets[r][i] * row[i])),
      logs.flatMap((row, r) => row.map((value, i) => Math.exp(value) - targets[r][i])),
    ]
  }
  const outputs = [blank(dtype, [rows]), blank(dtype, [rows, n])]
  return { inputs: [logits, labels], outputs, parameters: [], expected }
}

export function multinomial(d: Draw): Case {
  const logits = d.values(d.pick(FLOATS), [d.long(), d.long(1)])
  const outputs = [blank(d.pick(INDICES), [logits.dims[0], d.long()])]
  return { inputs: [logits], outputs, parameters: [d.between(0, 2 ** 52), d.short()] }
}

export function statistics(d: Draw): Case {
  const x = d.wild(d.pick(DTYPES), d.shape())
  const expected = () => {
    const all = [...valuesOf(x)]
    const finite = all.filter(Number.isFinite)
    const [nans, zeros] = [NaN, 0].map((kind) => all.filter((value) => [kind].includes(value)).length)
    const [min, max, total] = [ReduceOp.Min, ReduceOp.Max, ReduceOp.Sum].map((op) => fold(op, finite, 'float64'))
    return [
      [min, max, total, sum(finite.length, (i) => finite[i] ** 2), zeros, nans, all.length - finite.length - nans],
    ]
  }
  return { inputs: [x], outputs: [blank('float64', [7])], parameters: [], expected }
}

export function histogram(d: Draw): Case {
  const [x, bins, low, high] = [d.wild(d.pick(DTYPES), d.shape()), d.long(1), d.between(-2, 0), d.between(1, 2)]
  const expected = () => {
    const counts = new Float64Array(bins)
    for (const value of valuesOf(x)) {
      if (value >= low && value <= high) counts[Math.min(bins - 1, Math.floor(((value - low) * bins) / (high - low)))]++
    }
    return [counts]
  }
  return { inputs: [x], outputs: [blank('float64', [bins])], parameters: [low, high], expected }
}
