import { describe, expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'

const N = 20_000

function summarize(draws: tf.Tensor) {
  const { mean, variance } = tf.moments(draws)
  return { mean: mean.item(), deviation: variance.sqrt().item(), min: draws.min().item(), max: draws.max().item() }
}

function shuffled() {
  const items = [...Array(20).keys()]
  tf.util.shuffle(items)
  return items
}

const DRAWS: Record<string, (seed?: number | string) => tf.Tensor> = {
  randomNormal: (seed) => tf.randomNormal([16], 0, 1, 'float32', seed),
  randomStandardNormal: (seed) => tf.randomStandardNormal([16], 'float32', seed),
  truncatedNormal: (seed) => tf.truncatedNormal([16], 0, 1, 'float32', seed),
  randomUniform: (seed) => tf.randomUniform([16], 0, 1, 'float32', seed),
  randomUniformInt: (seed) => tf.randomUniformInt([16], 0, 100, seed),
  multinomial: (seed) => tf.multinomial(tf.zeros([50]), 16, seed),
  dropout: (seed) => tf.dropout(tf.ones([64]), 0.5, null, seed),
}

describe('seeds', () => {
  test.for(Object.keys(DRAWS))('%s repeats under a seed of its own, and otherwise follows setSeed', (name) => {
    const draw = (seed?: number | string) => DRAWS[name](seed).dataSync().join()
    const seeds = [0, 1, -1, 0.5, 'text']
    expect(seeds.map(draw)).toEqual(seeds.map(draw))
    expect(new Set(seeds.map(draw)).size).toBe(seeds.length)
    tf.setSeed(7)
    const [first, second] = [draw(), draw()]
    tf.setSeed(7)
    expect([draw(), draw(), first === second]).toEqual([first, second, false])
  })

  test('shuffling follows setSeed', () => {
    const run = (seed: number) => {
      tf.setSeed(seed)
      return [shuffled(), shuffled(), tf.util.createShuffledIndices(9), tf.util.randUniform(0, 1)]
    }
    expect(run(1)).toEqual(run(1))
    expect(run(1)[0]).not.toEqual(run(1)[1])
    expect(run(1)[0]).not.toEqual(run(2)[0])
  })
})

describe('distributions', () => {
  const near = (value: number) => expect.closeTo(value, 1)

  test('normal, truncated and uniform draws have their moments and bounds', () => {
    expect(summarize(tf.randomNormal([N], 3, 2, 'float32', 1))).toMatchObject({ mean: near(3), deviation: near(2) })
    const truncated = summarize(tf.truncatedNormal([N], 1, 0.5, 'float32', 1))
    expect(truncated).toEqual({ mean: near(1), deviation: near(0.44), min: near(0), max: near(2) })
    const uniform = summarize(tf.randomUniform([N], -1, 3, 'float32', 1))
    expect(uniform).toEqual({ mean: near(1), deviation: near(4 / Math.sqrt(12)), min: near(-1), max: near(3) })
  })

  test.for(['int32', 'int64', 'uint8'] as const)('%s draws leave out maxval', (dtype) => {
    const draws = tf.randomUniform([N], 253, 256, dtype, 1)
    expect([draws.dtype, summarize(draws)]).toMatchObject([dtype, { mean: near(254), min: 253, max: 255 }])
  })

  test('the dtype is the one asked for', () => {
    const dtypes: tf.DType[] = ['float64', 'float16', 'bfloat16', 'int32']
    expect(dtypes.map((dtype) => tf.randomNormal([2], 1, 2, dtype).dtype)).toEqual(dtypes)
    expect(dtypes.map((dtype) => tf.randomUniform([2], 1, 5, dtype).dtype)).toEqual(dtypes)
  })

  test('multinomial takes logits or probabilities, by row', () => {
    const fromLogits = tf.multinomial(
      [
        [0, Math.log(3)],
        [0, -Infinity],
      ],
      N,
      1,
    )
    expect([fromLogits.dtype, fromLogits.shape]).toEqual(['int32', [2, N]])
    expect(fromLogits.mean(1).arraySync()).toEqual([near(0.75), 0])
    expect(tf.multinomial([0.1, 0.9], N, 1, true).mean().item()).toEqual(near(0.9))
  })

  test('dropout keeps the mean, and drops along the noise shape together', () => {
    expect(summarize(tf.dropout(tf.ones([N]), 0.75, null, 1))).toMatchObject({ mean: near(1), min: 0, max: 4 })
    const rows = tf.dropout(tf.ones([40, 3], 'float16'), 0.5, [null, 1], 1)
    expect([rows.dtype, new Set(rows.sum(1).dataSync())]).toEqual(['float16', new Set([0, 6])])
  })

  test('every order is equally likely, and two arrays stay paired', () => {
    tf.setSeed(3)
    const counts = new Map<string, number>()
    for (let trial = 0; trial < 3000; trial++) {
      const order = tf.util.createShuffledIndices(3).join()
      counts.set(order, (counts.get(order) ?? 0) + 1)
    }
    expect([...counts.values()].map((count) => count / 3000)).toEqual(Array(6).fill(near(1 / 6)))

    const numbers = Array.from({ length: 10_000 }, (_, index) => index)
    const doubles = Float32Array.from(numbers, (number) => 2 * number)
    tf.util.shuffleCombo(numbers, doubles)
    expect([...doubles]).toEqual(numbers.map((number) => 2 * number))
    expect(new Set(numbers).size).toBe(10_000)
  })
})

test('util.now follows the clock', () => {
  const [before, now, after] = [performance.now(), tf.util.now(), performance.now()]
  expect(before <= now && now <= after).toBe(true)
})
