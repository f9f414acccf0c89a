import { describe, expect, test } from 'vitest'
import { Kernel, MapOp, ReduceOp } from '../../kernel/runtime/native/enums.ts'
import { launch, type Operand } from '../../kernel/runtime/native/launch.ts'
import { histogramOf } from '../../kernel/runtime/native/statistics.ts'
import type { DType } from '../../shared/dtype.ts'
import { tabulate } from './draw.ts'
import { blank, compute, operand, valuesOf, vector } from './operands.ts'

const INT32_MIN = -(2 ** 31)

function cast(x: Operand, dtype: DType, truncate = 0) {
  return compute(Kernel.Cast, [x], blank(dtype, x.dims), [truncate])
}

function apply(op: number, dtype: DType, ...inputs: number[][]) {
  return compute(
    Kernel.Map,
    inputs.map((values) => vector(dtype, values)),
    blank(dtype, [inputs[0].length]),
    [op],
  )
}

describe('casts', () => {
  test('to integers saturate, and take NaN to zero', () => {
    const x = vector('float32', [NaN, Infinity, -Infinity, 3e9, -1.9, 255.9])
    expect(cast(x, 'int32')).toEqual([0, 2 ** 31 - 1, INT32_MIN, 2 ** 31 - 1, -1, 255])
    expect(cast(x, 'int64')).toEqual([0, 2 ** 63, -(2 ** 63), 3e9, -1, 255])
    expect(cast(x, 'uint8')).toEqual([0, 255, 0, 255, 0, 255])
  })

  describe.each([
    ['float16', 10, 15, 0x7c00],
    ['bfloat16', 7, 127, 0x7f80],
  ] as const)('of every %s', (dtype, fractionBits, bias, infinity) => {
    // The last entry is the power of two that infinity stands in for when rounding.
    const ladder = tabulate(infinity + 1, (bits) => {
      const [exponent, fraction] = [bits >> fractionBits, (bits % 2 ** fractionBits) / 2 ** fractionBits]
      return exponent === 0 ? fraction * 2 ** (1 - bias) : (1 + fraction) * 2 ** (exponent - bias)
    })
    const rung = (bits: number) => (bits === infinity ? Infinity : ladder[bits])
    const between = (source: DType, share: number) =>
      operand(source, [infinity], (bits) => ladder[bits] + share * (ladder[bits + 1] - ladder[bits]))
    const firstWrong = (actual: ArrayLike<number>, bitsOf: (bits: number) => number) =>
      Array.from(actual).findIndex((value, bits) => value !== rung(bitsOf(bits)))

    test('are exact when widening', () => {
      const storage = Uint16Array.from(ladder.keys())
      expect(firstWrong(valuesOf({ dtype, dims: [storage.length], storage }), (bits) => bits)).toBe(-1)
      expect(cast(vector('float32', [NaN, -Infinity, -0, -1.5]), dtype)).toEqual([NaN, -Infinity, -0, -1.5])
    })

    test('send a tie to the even neighbour', () => {
      expect(firstWrong(cast(between('float32', 0.5), dtype), (bits) => bits + (bits % 2))).toBe(-1)
    })

    test('round a float64 once', () => {
      expect(firstWrong(cast(between('float64', 0.5 + 1e-9), dtype), (bits) => bits + 1)).toBe(-1)
      expect(firstWrong(cast(between('float64', 0.5 - 1e-9), dtype), (bits) => bits)).toBe(-1)
    })

    test('truncate when asked to', () => {
      expect(firstWrong(cast(between('float32', 0.875), dtype, 1), (bits) => bits)).toBe(-1)
    })
  })
})

describe('integers', () => {
  test('wrap around', () => {
    expect(apply(MapOp.AddV2, 'int32', [2 ** 31 - 1], [1])).toEqual([INT32_MIN])
    expect(apply(MapOp.Abs, 'int32', [INT32_MIN])).toEqual([INT32_MIN])
    expect(apply(MapOp.FloorDiv, 'int32', [INT32_MIN], [-1])).toEqual([INT32_MIN])
    expect(apply(MapOp.FloorMod, 'int64', [-(2 ** 63)], [-1])).toEqual([0])
  })

  test('have a mean even when their sum is out of range', () => {
    const x = vector('int32', [2 ** 30, 2 ** 30, 2 ** 30])
    expect(compute(Kernel.Reduce, [x], blank('int32', []), [ReduceOp.Mean, 0])).toEqual([2 ** 30])
  })
})

test('a matrix that is not positive definite has a Cholesky factor of NaN, and its neighbours are unharmed', () => {
  const a = operand('float32', [2, 2, 2], [1, 2, 2, 1, 4, 2, 2, 10])
  expect(compute(Kernel.Cholesky, [a], blank('float32', a.dims))).toEqual([NaN, NaN, NaN, NaN, 2, 0, 1, 3])
})

test('a determinant in range survives pivots whose running product is not', () => {
  const diagonal = [2 ** 900, 2 ** 900, 2 ** -900, 2 ** -899]
  const a = operand('float64', [1, 4, 4], (i) => (i % 5 === 0 ? diagonal[i / 5] : 0))
  expect(compute(Kernel.Determinant, [a], blank('float64', [1]))).toEqual([2])
})

test('an inverse undoes its matrix', () => {
  const a = operand('float64', [1, 2, 2], [0, 2, 4, 6])
  const inverse = (transpose: number) => compute(Kernel.Solve, [a], blank('float64', a.dims), [transpose])
  expect(inverse(0)).toEqual([-0.75, 0.25, 0.5, 0])
  expect(inverse(1).map((value) => value + 0)).toEqual([-0.75, 0.5, 0.25, 0])
})

test('a histogram takes the widest and the narrowest ranges', () => {
  const x = vector('float64', [-Number.MAX_VALUE, 1, Number.MAX_VALUE, NaN])
  expect([...histogramOf(x, -Number.MAX_VALUE, Number.MAX_VALUE, 3)]).toEqual([1, 1, 1])
  expect([...histogramOf(x, 1, 1, 2)]).toEqual([0, 1])
})

test('a copy leaves the rest of its target alone', () => {
  const target = vector('int32', [9, 9, 9, 9, 9])
  expect(compute(Kernel.Copy, [vector('int32', [1, 2])], target, [1, 0, 3, 2, 1, -2])).toEqual([9, 2, 9, 1, 9])
})

describe('a refusal says what arrived and what was expected', () => {
  const f32 = (...dims: number[]) => blank('float32', dims)

  test.each<[string, () => unknown]>([
    ['the integer 7 was divided by zero; divisors must not be 0.', () => apply(MapOp.FloorMod, 'int32', [7], [0])],
    ['2 was raised to the power -3; integer exponents must not', () => apply(MapOp.Pow, 'int64', [2], [-3])],
    [
      'index 5 at position 1 is out of range: the axis has size 3, so indices must be from 0 to 2.',
      () => launch(Kernel.Gather, [f32(1, 1, 3, 1), operand('int32', [1, 2], [0, 5])], [f32(1, 1, 2, 1)]),
    ],
    [
      'index [1,-1] at position 0 is out of range: axis 1 has size 4',
      () => launch(Kernel.GatherNd, [f32(2, 4, 1), operand('int64', [1, 2], [1, -1])], [f32(1, 1)], [0]),
    ],
    [
      'index 2 at position 1 is out of range',
      () => launch(Kernel.ScatterNd, [operand('int32', [2, 1], [-1, 2]), f32(2, 1)], [f32(2, 1)], [1, 2]),
    ],
    [
      'label 3 in row 1 is out of range: with 3 classes, labels must be from 0 to 2.',
      () => launch(Kernel.CrossEntropy, [f32(2, 3), vector('int32', [0, 3])], [f32(2), f32(2, 3)]),
    ],
    [
      'the matrix is singular (its rows are linearly dependent), but must be invertible.',
      () => launch(Kernel.Solve, [operand('float32', [1, 2, 2], [1, 2, 2, 4])], [f32(1, 2, 2)], [0]),
    ],
    [
      'matrix 1 of the batch holds NaN or infinite values',
      () => launch(Kernel.Solve, [operand('float32', [2, 1, 1], [1, NaN])], [f32(2, 1, 1)], [0]),
    ],
  ])('%s', (message, call) => {
    expect(call).toThrow(
      expect.objectContaining({ code: 'INVALID_ARGUMENT', message: expect.stringContaining(message) }),
    )
  })
})
