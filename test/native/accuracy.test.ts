import { describe, expect, test } from 'vitest'
import { Kernel, MapOp, ReduceOp } from '../../kernel/runtime/native/enums.ts'
import { statisticsOf } from '../../kernel/runtime/native/statistics.ts'
import { Draw, tabulate, WIDE_FLOATS } from './draw.ts'
import { MAP_RULES } from './map-rules.ts'
import { blank, compute, INSTRUCTION_SETS, operand, valuesOf, vector, withEngine } from './operands.ts'

const FORMATS = {
  float32: { digits: 24, least: -149, greatest: 128, expLimit: 110, round: Math.fround },
  float64: { digits: 53, least: -1074, greatest: 1024, expLimit: 750, round: (x: number) => x },
}

/** In units in the last place. For float64 the reference has an error of its own, so one more unit is allowed. */
const LIMITS = {
  Exp: 1.5,
  Expm1: 2,
  Log: 1.5,
  Log1p: 2,
  Tanh: 3,
  Sigmoid: 3,
  Softplus: 3,
  Elu: 2,
  Erf: 2,
  Sin: 2,
  Cos: 2,
  Tan: 4,
  Asin: 3,
  Acos: 3,
  Atan: 3,
  Sinh: 3,
  Cosh: 3,
  Atanh: 3,
}

/** Every binade from the subnormal ones up, the usual range densely, and the edges of overflow. */
function samples(dtype: keyof typeof FORMATS) {
  const { least, greatest, expLimit } = FORMATS[dtype]
  const d = new Draw(dtype)
  const magnitudes = [
    ...tabulate(4000, () => 2 ** (least + (greatest - least) * d.unit())),
    ...tabulate(4000, () => expLimit * d.unit()),
    ...tabulate(6000, () => 5 * d.unit() ** 2),
    ...tabulate(500, () => 1 + (d.unit() - 0.5) * 2 ** -d.between(0, 30)),
    ...tabulate(500, () => (Math.PI / 2) * Math.round(2 ** (24 * d.unit()))),
    0,
    1,
    Infinity,
    NaN,
  ]
  return vector(
    dtype,
    magnitudes.flatMap((x) => [x, -x]),
  )
}

describe.each(INSTRUCTION_SETS)('%s', (instructionSet) => {
  const on: typeof compute = (...call) => withEngine({ instructionSet }, () => compute(...call))

  describe.each(WIDE_FLOATS)('%s', (dtype) => {
    const { digits, least, round } = FORMATS[dtype]
    const x = samples(dtype)
    // Erf in float64 is the C library's, and more accurate than the reference.
    const names = (Object.keys(LIMITS) as (keyof typeof LIMITS)[]).filter((name) => name !== 'Erf' || digits === 24)

    test.each(names)('%s is within a few units in the last place', (name) => {
      const actual = on(Kernel.Map, [x], blank(dtype, x.dims), [MapOp[name]])
      let worst = { error: 0, at: 0 }
      valuesOf(x).forEach((at, i) => {
        const exact = Number(MAP_RULES[name](at, 0, 0))
        if (Object.is(actual[i], round(exact))) return
        const unit = 2 ** Math.max(least, Math.floor(Math.log2(Math.abs(exact))) - digits + 1)
        const error = Math.abs(actual[i] - exact) / unit
        if (!(error <= worst.error)) worst = { error: Number.isNaN(error) ? Infinity : error, at }
      })
      expect(worst.error, `at ${worst.at}`).toBeLessThanOrEqual(LIMITS[name] + Number(dtype === 'float64'))
    })

    test.each(names)('%s of an element does not depend on its position', (name) => {
      const part = { ...x, dims: [37], storage: x.storage.subarray(7990, 8027) }
      const together = on(Kernel.Map, [part], blank(dtype, part.dims), [MapOp[name]])
      const alone = [...valuesOf(part)].flatMap((at) =>
        on(Kernel.Map, [vector(dtype, [at])], blank(dtype, [1]), [MapOp[name]]),
      )
      expect(alone).toEqual(together)
    })

    const raise = (bases: number[], exponents: number[]) =>
      on(Kernel.Map, [vector(dtype, bases), vector(dtype, exponents)], blank(dtype, [bases.length]), [MapOp.Pow])

    test('Pow is within a unit in the last place, even where the result is near the ends of the range', () => {
      const d = new Draw(dtype)
      const bases = tabulate(20_000, (i) => round(2 ** ((i % 2 ? 1 : 250) * (d.unit() - 0.5))))
      const exponents = bases.map((base) =>
        round((2 * (d.unit() - 0.5) * (FORMATS[dtype].greatest - 3)) / Math.log2(base)),
      )
      const errors = raise(bases, exponents).map((actual, i) => {
        const exact = bases[i] ** exponents[i]
        return Math.abs(actual - exact) / 2 ** (Math.floor(Math.log2(exact)) - digits + 1)
      })
      expect(Math.max(...errors)).toBeLessThanOrEqual(1 + Number(dtype === 'float64'))
    })

    test('Pow is exact where the format holds the result', () => {
      const cases = tabulate(200 * 53, (i) => [BigInt((i % 200) - 100), BigInt(Math.floor(i / 200))])
        .filter(([base, exponent]) => Math.abs(Number(base ** exponent)) < 2 ** digits)
        .map(([base, exponent]) => [base, exponent, base ** exponent].map(Number))
      cases.push([16, 0.25, 2], [9, 1.5, 27], [4, -2.5, 1 / 32], [2, least, 2 ** least], [2, 127, 2 ** 127])
      const [bases, exponents, powers] = [0, 1, 2].map((column) => cases.map((it) => it[column]))
      expect(raise(bases, exponents)).toEqual(powers)
    })

    const edges = [0, 2 ** least, 2 ** -120, 0.1, 0.5, 1, 2, 3, 7.3, 2 ** 22, 1e9, 3e38, Infinity, NaN]
    const signed = [...valuesOf(vector(dtype, [...edges, ...edges.map((edge) => -edge)]))]

    test.each([
      ['FloorMod', 0],
      ['Atan2', 3],
      ['Pow', 2],
    ] as const)('%s is right at the edges and between them, whether or not an operand is repeated', (name, units) => {
      const firsts = vector(dtype, [...signed, ...valuesOf(x).slice(8000, 8300)])
      for (const second of signed) {
        const run = (y: number[]) =>
          on(Kernel.Map, [firsts, vector(dtype, y)], blank(dtype, firsts.dims), [MapOp[name]])
        const actual = run([second])
        expect(run(actual.map(() => second))).toEqual(actual)
        const wrong = [...valuesOf(firsts)].filter((first, i) => {
          const exact = round(Number(MAP_RULES[name](first, second, 0)))
          const unit = exact === 0 ? -1 : Math.max(2 ** least, Math.abs(exact) * 2 ** (1 - digits))
          return !Object.is(actual[i], exact) && !(Math.abs(actual[i] - exact) <= units * unit)
        })
        expect(wrong, `with ${second}`).toEqual([])
      }
    })
  })

  test('long float32 sums do not drift, along rows or down columns', () => {
    const count = 2 ** 21
    const x = { dtype: 'float32', dims: [count], storage: new Float32Array(count).fill(0.1) } as const
    const totals = [
      ...on(Kernel.Reduce, [x], blank('float32', []), [ReduceOp.Mean, 0]),
      ...on(Kernel.Reduce, [{ ...x, dims: [count / 2, 2] }], blank('float32', [2]), [ReduceOp.Mean, 0]),
    ]
    for (const mean of totals) expect(Math.abs(mean / 0.1 - 1)).toBeLessThan(2e-6)
  })

  test.each([1e-42, 1e-30, 3e38])('statistics hold for float32 values of %d', (magnitude) => {
    const value = Math.fround(magnitude)
    const statistics = withEngine({ instructionSet }, () => statisticsOf(operand('float32', [1000], () => value)))
    expect(statistics).toMatchObject({ min: value, max: value, sum: 1000 * value, zeros: 0, nans: 0, infinities: 0 })
    expect(statistics.sumOfSquares / value ** 2).toBeCloseTo(1000, 8)
  })
})
