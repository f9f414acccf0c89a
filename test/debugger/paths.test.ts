import { expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { attachRecorder } from './recorded.ts'

/** Differentiates `f` at a variable, and splits the gradient by path. */
function split(initial, f) {
  const { cell, name, open, ask, lastRun } = attachRecorder()
  const gradient = cell('a', () => {
    const x = name('x', tf.variable(initial))
    const tape = new tf.GradientTape()
    return tape.gradient(
      name(
        'loss',
        tape.record(() => f(x, name)),
      ),
      x,
    )!
  })
  const { history, recording, named } = open()
  const before = lastRun()
  const { shares } = ask({ type: 'paths', recording: recording.id, pass: history.passIndex, source: named('x') })
  expect(lastRun()).toEqual(before)
  const routes = shares.paths.map(({ values }) => values.map((value) => history.nameOf(value)).join(' '))
  return { ...shares, routes, gradient: [...gradient.dataSync()] }
}

const close = (values: number[]) => values.map((value) => expect.closeTo(value, 5))

test('the two paths of a skip connection add up to its gradient', () => {
  const { routes, paths, remainder, count, isExhaustive } = split(tf.scalar(1.5), (x, name) =>
    name('y', name('h', name('z', x.mul(2)).tanh()).add(x)).square(),
  )
  const direct = 2 * (Math.tanh(3) + 1.5)
  const through = direct * (1 - Math.tanh(3) ** 2) * 2
  expect(routes).toEqual(['loss y x', 'loss y h z x'])
  expect(paths.map(({ amount }) => amount)).toEqual(close([direct, through]))
  expect(paths.map(({ share }) => share)).toEqual(close([direct, through].map((it) => it / (direct + through))))
  expect([count, remainder.share, isExhaustive]).toEqual([2, expect.closeTo(0, 6), true])
})

test('a path that cancels another has a negative share', () => {
  const { paths } = split(tf.scalar(1), (x) => x.mul(3).sub(x.mul(2)))
  expect(paths.map(({ amount, share }) => [amount, share])).toEqual([
    [3, 3],
    [-2, -2],
  ])
})

test('paths that cancel wholly keep their amounts, also behind the value at which they cancel', () => {
  const { paths, total } = split(tf.scalar(1), (x) => {
    const y = x.mul(5)
    return y.sub(y)
  })
  expect([total, ...paths.map(({ amount, share }) => [amount, share])]).toEqual([0, [5, NaN], [-5, NaN]])
})

test("a tensor's paths are projected on its gradient, through broadcasts and ops with several outputs", () => {
  const { paths, gradient, count } = split(tf.tensor([1, 2]), (x) => {
    const [first, second] = tf.split(x, 2)
    return x
      .mul(
        tf.tensor([
          [1, -3],
          [2, -1],
        ]),
      )
      .sum()
      .add(first.mul(5).add(second.square().mul(0.25)).sum())
  })
  // The parts are [3, -4], [5, 0] and [0, 1].
  expect([count, gradient]).toEqual([3, [8, -3]])
  expect(paths.map(({ share }) => share)).toEqual(close([40 / 73, 36 / 73, -3 / 73]))
  expect(paths.map(({ amount }) => amount)).toEqual(close([5, 5, 1].map((norm) => norm / Math.SQRT2)))
})

test('of the 2^50 paths through 50 residual blocks, the strongest are found and the rest is stated', () => {
  const gains = Array.from({ length: 50 }, (_, block) => (block === 7 ? -3 : 0.001 * (block + 1)))
  const { paths, remainder, count, total, isExhaustive } = split(tf.scalar(1, 'float64'), (x) =>
    gains.reduce((h, gain) => h.add(h.mul(gain)), x),
  )
  expect([count, isExhaustive]).toEqual([2 ** 50, true])
  expect(total).toBeCloseTo(
    gains.reduce((product, gain) => product * (1 + gain), 1),
    9,
  )
  expect(paths.map(({ amount }) => amount)).toEqual(close([-3, 1, -0.15, -0.147, -0.144, -0.141, -0.138, -0.135]))
  expect(paths.reduce((sum, { amount }) => sum + amount, remainder.amount)).toBeCloseTo(total, 12)
  expect(paths.reduce((sum, { share }) => sum + share, remainder.share)).toBeCloseTo(1, 12)
})

test('a count past the range of a double keeps its logarithm', () => {
  const { count, log10Count } = split(tf.scalar(1), (x) => {
    for (let block = 0; block < 1100; block++) x = x.add(x.mul(0))
    return x
  })
  expect([count, log10Count]).toEqual([Infinity, expect.closeTo(1100 * Math.log10(2), 6)])
})

test('what a rule that is not linear changes is left in the remainder', () => {
  const clip = tf.customGrad((x: any) => ({ value: x.clone(), gradFunc: (dy) => dy.clipByValue(-1, 1) }))
  const { paths, remainder, total } = split(tf.scalar(1), (x) => {
    const y = clip(x)
    return y.add(y)
  })
  expect([...paths.map(({ amount }) => amount), remainder.amount, total]).toEqual([1, 1, -1, 1])
})

test('a request that makes no sense is told why', () => {
  const { cell, name, open, ask } = attachRecorder()
  cell('a', () => tf.grad((x) => x.mul(name('c', tf.scalar(2))))(tf.scalar(1)))
  const { recording, named } = open()
  const paths = (pass: number, source: number) => () => ask({ type: 'paths', recording: recording.id, pass, source })
  expect(paths(0, named('c'))).toThrow('No gradient reached c')
  expect(paths(3, 0)).toThrow('no backward pass number 3')
  expect(paths(0, 999)).toThrow('no value number 999')
})

test.each([
  ['a loss with an auxiliary output', (x) => tf.losses.softmaxCrossEntropy(tf.eye(2), x.add(x.sin()))],
  ['attention', (x) => x.matMul(x, false, true).softmax().matMul(x).square().sum()],
  [
    'halves on another device',
    (x) =>
      tf
        .device('CPU:1', () => x.cast('float16').square())
        .cast('float32')
        .mul(x),
  ],
  [
    'an inner gradient',
    (x) =>
      tf
        .grad((it) => it.pow(3).sum())(x)
        .mul(x)
        .sum(),
  ],
])('the listed paths leave no remainder through %s', (_, f) => {
  const { paths, count, remainder } = split(
    tf.tensor([
      [0.5, -1],
      [2, 0.25],
    ]),
    f,
  )
  expect(paths).toHaveLength(count)
  expect(count).toBeGreaterThan(1)
  expect(remainder.amount).toBeCloseTo(0, 5)
})

test('shares leave the random numbers alone, and are refused where a recomputed function would see new weights', () => {
  const { cell, open, ask } = attachRecorder()
  const w = tf.variable(tf.scalar(2), true, 'w')
  const noisy = tf.customGrad((x: any) => ({ value: x.clone(), gradFunc: (dy) => dy.mul(tf.randomUniform([])) }))
  cell('a', () => tf.grad((x) => noisy(tf.recomputeGrad((it: tf.Tensor) => it.mul(w))(x)))(tf.scalar(1)))
  const { id, passes } = open().recording
  const shares = () => ask({ type: 'paths', recording: id, pass: 0, source: passes[0].sources[0] })
  const drawAfter = (action) => (tf.setSeed(1), action(), tf.randomUniform([]).item())
  expect(drawAfter(shares)).toBe(drawAfter(() => {}))
  w.assign(tf.scalar(5))
  expect(shares).toThrow('its variable w has changed since')
})
