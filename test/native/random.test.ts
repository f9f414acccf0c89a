import { describe, expect, test } from 'vitest'
import { Distribution, Kernel } from '../../kernel/runtime/native/enums.ts'
import type { DType } from '../../shared/dtype.ts'
import { sum, tabulate } from './draw.ts'
import { MAP_RULES } from './map-rules.ts'
import { blank, compute, operand } from './operands.ts'

const COUNT = 50_000

function draw(distribution: number, dtype: DType, count = COUNT, key = 7, stream = 0) {
  return compute(Kernel.Random, [], blank(dtype, [count]), [distribution, key, stream])
}

function drawIntegers(dtype: DType, low: number, high: number) {
  const bounds = [low, high].map((bound) => operand(dtype, [], [bound]))
  return compute(Kernel.Random, bounds, blank(dtype, [COUNT]), [Distribution.UniformInt, 7, 0])
}

/** Kolmogorov and Smirnov's statistic. A true sample exceeds 1.95 once in a thousand times. */
function distanceFrom(cumulative: (x: number) => number, sample: number[]) {
  const gaps = Float64Array.from(sample)
    .sort()
    .map((x, rank) => Math.abs(cumulative(x) - (rank + 0.5) / sample.length))
  return gaps.reduce((a, b) => Math.max(a, b)) * Math.sqrt(sample.length)
}

/** Each share must be within four standard errors. */
function expectShares(sample: number[], shares: number[]) {
  const counts = shares.map((_, value) => sample.filter((drawn) => drawn === value).length)
  expect(sum(counts.length, (i) => counts[i])).toBe(sample.length)
  shares.forEach((share, value) => {
    const mean = share * sample.length
    expect(Math.abs(counts[value] - mean)).toBeLessThanOrEqual(4 * Math.sqrt(mean * (1 - share)))
  })
}

const normal = (x: number) => (1 + Number(MAP_RULES.Erf(x / Math.SQRT2, 0, 0))) / 2

test("the generator gives Philox-4x32-10's published answer for a zero key and counter", () => {
  const words = [0xe169c58d6627e8d5n, 0x9b00dbd8bc57ac4cn]
  expect(draw(Distribution.Uniform, 'float64', 2, 0, 0)).toEqual(words.map((word) => Number(word >> 11n) / 2 ** 53))
})

describe.each([
  ['Uniform', (x: number) => x],
  ['Normal', normal],
  ['TruncatedNormal', (x: number) => (normal(x) - normal(-2)) / (normal(2) - normal(-2))],
] as const)('%s', (name, cumulative) => {
  const distribution = Distribution[name]

  test.each(['float32', 'float64'] as const)('has its distribution in %s', (dtype) => {
    expect(distanceFrom(cumulative, draw(distribution, dtype))).toBeLessThan(1.95)
  })

  test('is uncorrelated with its neighbours, other keys and other streams', () => {
    const centred = (key: number, stream: number) =>
      draw(distribution, 'float64', COUNT, key, stream).map((x) => x - (name === 'Uniform' ? 0.5 : 0))
    const x = centred(7, 0)
    for (const y of [
      [...x.slice(1), x[0]],
      centred(8, 0),
      centred(7, 1),
      centred(7 + 2 ** 40, 0),
      centred(7, 2 ** 40),
    ]) {
      const correlation = sum(COUNT, (i) => x[i] * y[i]) / sum(COUNT, (i) => x[i] ** 2)
      expect(Math.abs(correlation)).toBeLessThan(4 / Math.sqrt(COUNT))
    }
  })

  test('gives an element that does not depend on how many are drawn', () => {
    expect(draw(distribution, 'float32', 301)).toEqual(draw(distribution, 'float32').slice(0, 301))
  })
})

test.each(['float16', 'bfloat16', 'float32'] as const)('values in %s stay in range after rounding', (dtype) => {
  expect(draw(Distribution.Uniform, dtype).every((x) => x >= 0 && x < 1)).toBe(true)
  expect(draw(Distribution.TruncatedNormal, dtype).every((x) => Math.abs(x) <= 2)).toBe(true)
})

test('integers are uniform, even in a range that nearly fills int64', () => {
  expectShares(
    drawIntegers('int32', -3, 4).map((x) => x + 3),
    tabulate(7, () => 1 / 7),
  )
  const thirds = drawIntegers('int64', -(2 ** 63), 2 ** 62).map((x) => Math.floor(x / 2 ** 62) + 2)
  expectShares(
    thirds,
    tabulate(3, () => 1 / 3),
  )
  expect(() => drawIntegers('int32', 4, 4)).toThrow('the range [4, 4) is empty')
})

test('a multinomial follows the softmax of its logits, and never draws a masked class', () => {
  const shares = [0, 0.1, 0.6, 0, 0.3, 0]
  const sample = (logits: number[]) =>
    compute(Kernel.Multinomial, [operand('float64', [1, logits.length], logits)], blank('int32', [1, COUNT]), [7, 0])
  expectShares(sample(shares.map((share) => 1000 + Math.log(share))), shares)
  expect(() => sample([-Infinity, NaN])).toThrow('row 0 has no finite logit')
})
