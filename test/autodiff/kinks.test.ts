import { expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { gradientOf, values } from './support.ts'

function slopes(f, ...points) {
  const inputs = points.map((point) => tf.tensor(point))
  const gradients = gradientOf(inputs, () => f(...inputs))
  return points.length === 1 ? gradients[0] : gradients
}

const raw =
  (name, attrs = {}) =>
  (...inputs) =>
    tf.execute(name, inputs, attrs)[0]

test('K1: activations and abs at the corner', () => {
  const atZero = [tf.relu, tf.abs, (x) => tf.leakyRelu(x, 0.25), tf.elu].map((f) => slopes(f, 0))
  expect([...atZero, slopes(tf.relu6, 6)]).toEqual([0, 0, 0.25, 1, 0])
})

test('K2: binary max and min give a tie to the first argument', () => {
  expect([slopes(tf.maximum, 1, 1), slopes(tf.minimum, 1, 1)]).toEqual([
    [1, 0],
    [1, 0],
  ])
  expect([slopes((x) => tf.maximum(x, 0), 0), slopes((x) => tf.maximum(0, x), 0)]).toEqual([1, 0])
})

test('K3: reduced max and min split a tie evenly', () => {
  expect([slopes(tf.max, [3, 1, 3]), slopes(tf.min, [1, 1, 3])]).toEqual([
    [0.5, 0, 0.5],
    [0.5, 0.5, 0],
  ])
})

test('K4: max-pool and top-k give a tie to the first', () => {
  expect(
    slopes(
      (x) => tf.maxPool(x.reshape([1, 2, 2, 1]), 2, 2, 'valid'),
      [
        [1, 5],
        [5, 5],
      ],
    ),
  ).toEqual([
    [0, 1],
    [0, 0],
  ])
  expect(slopes((x) => tf.topk(x, 2).values, [1, 5, 5, 5])).toEqual([0, 1, 1, 0])
})

test('K5: clip passes the gradient at its bounds', () => {
  expect(slopes((x) => x.clipByValue(0, 1), [-1, 0, 1, 2])).toEqual([0, 1, 1, 0])
})

test('K6: poles are infinite, but sqrt maps an incoming 0 to 0', () => {
  expect([slopes(tf.sqrt, 0), slopes(tf.log, 0), slopes((x) => x.sqrt().mul(0), 0), slopes(tf.sqrt, -1)]).toEqual([
    Infinity,
    Infinity,
    0,
    NaN,
  ])
})

test.each([
  [0, 0, [NaN, 0]],
  [0, 0.5, [Infinity, 0]],
  [0, 1, [1, 0]],
  [0, 2, [0, 0]],
  [-2, 2, [-4, 0]],
])('K7: pow(%d, %d) counts the log of the base as 0', (base, exponent, expected) => {
  expect(slopes(tf.pow, base, exponent)).toEqual(expected)
})

test('K8: the 2-norm and the standard deviation are singular at 0, and the 1-norm is not', () => {
  expect(slopes(tf.norm, [0, 0])).toEqual([NaN, NaN])
  expect(slopes((x) => tf.moments(x).variance.sqrt(), [1, 1])).toEqual([NaN, NaN])
  expect(slopes((x) => tf.norm(x, 1), [0, 0])).toEqual([0, 0])
})

test('K9: prod and cumprod handle zeros exactly', () => {
  expect([slopes(tf.prod, [2, 0, 3]), slopes(tf.prod, [0, 0, 3])]).toEqual([
    [0, 6, 0],
    [0, 0, 0],
  ])
  expect(slopes(tf.cumprod, [2, 0, 3])).toEqual([1, 8, 0])
  expect(values(tf.hessian((x) => tf.cumprod(x).sum())(tf.tensor([2, 0, 3])))).toEqual([
    [0, 4, 0],
    [4, 0, 2],
    [0, 2, 0],
  ])
})

test('K10: step functions give null, sign gives 0, and float casts pass the gradient in the dtype of the source', () => {
  const steps = [tf.floor, tf.ceil, tf.round, tf.argMax, (x) => x.greater(0)]
  expect(steps.map((f) => slopes((x) => f(x).cast('float32'), [1.5]))).toEqual([null, null, null, null, null])
  expect(slopes(tf.sign, 2)).toBe(0)
  const gradient = tf.grad((x) => x.cast('float16'))(tf.scalar(2, 'float64'))
  expect([gradient.dtype, gradient.item()]).toEqual(['float64', 1])
})

test('K11: where sends 0 down the untaken branch, and 0 times infinity is NaN', () => {
  const masked = (x) => tf.where(x.greater(0), x.log(), tf.zerosLike(x))
  expect(slopes(masked, [0, 4])).toEqual([NaN, 0.25])
  expect(slopes((x) => tf.where(x.greater(0), x, tf.fill([2], NaN)), [0, 4])).toEqual([0, 1])
  const x = tf.tensor([0, 4])
  const accumulator = new tf.ForwardAccumulator(x, tf.ones([2]))
  expect(values(accumulator.jvp(accumulator.record(() => masked(x))))).toEqual([0, 0.25])
})

test('K12: softmax cross-entropy has the true gradient when the labels do not sum to 1', () => {
  const loss = (logits) => raw('SoftmaxCrossEntropyWithLogits')(logits, tf.tensor([[1, 1]]))
  expect(slopes(loss, [[0, 0]])).toEqual([[0, 0]])
})

test('K13: a hand-written softplus overflows where the fused one does not', () => {
  expect([slopes((x) => x.exp().add(1).log(), 100), slopes(tf.softplus, 100)]).toEqual([NaN, 1])
})
