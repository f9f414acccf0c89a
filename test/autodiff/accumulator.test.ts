import { expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { expectError, survivors, values, watching } from './support.ts'

const [x, one] = [tf.scalar(3), tf.scalar(1)]
const pair = tf.tensor([1, 2])
const cube = (t) => t.mul(t).mul(t)

function tangentOf(primals, tangents, body, options?) {
  const accumulator = new tf.ForwardAccumulator(primals, tangents, options)
  return values(accumulator.jvp(accumulator.record(body)))
}

test('F1: tangents can be read any number of times', () => {
  const accumulator = new tf.ForwardAccumulator(pair, tf.tensor([10, 100]))
  const y = accumulator.record(() => pair.square())
  expect(values([accumulator.jvp(y), accumulator.jvp({ y, pair })])).toEqual([
    [20, 400],
    { y: [20, 400], pair: [10, 100] },
  ])
})

test('F1: a tangent is freed with its tensor', async () => {
  const accumulator = new tf.ForwardAccumulator(x, one)
  const held = [accumulator.record(() => x.square())]
  const references = [new WeakRef(accumulator.jvp(held[0])!)]
  expect(await survivors(references)).toEqual([true])
  held.pop()
  expect(await survivors(references)).toEqual([false])
  expect(values(accumulator.jvp(x))).toBe(1)
})

test('F2: the contributions of primals add up', () => {
  const y = tf.scalar(2)
  expect(tangentOf([x, y], [one, tf.scalar(10)], () => x.mul(y))).toBe(32)
  expect(tangentOf({ x, y }, { y: tf.scalar(10), x: one }, () => x.mul(y))).toBe(32)
})

test('F2: a repeated primal and a tangent that does not fit are refused', () => {
  expectError(() => new tf.ForwardAccumulator([x, x], [one, one]), 'INVALID_ARGUMENT', /twice/)
  expectError(() => new tf.ForwardAccumulator(pair, one), 'INVALID_ARGUMENT', /must be float32\[2\]/)
  expectError(() => new tf.ForwardAccumulator(x, one.cast('float64')), 'INVALID_ARGUMENT', /float64/)
  expectError(() => new tf.ForwardAccumulator([x, pair], [one]), 'INVALID_ARGUMENT', /2 primals, but 1/)
})

test('F3: variables are not watched by themselves, and keep their tangent through an assignment', () => {
  const v = tf.variable(x)
  expect(tangentOf(x, one, () => v.square())).toBeNull()
  expect(tangentOf(v, one, () => v.assign(tf.scalar(10)).square())).toBe(20)
})

test('F4: unconnected, integer and out-of-scope results give null, or zeros on request', () => {
  const accumulator = new tf.ForwardAccumulator(x, one)
  const results = [pair, accumulator.record(() => x.cast('int32')), x.square()]
  expect(accumulator.jvp(results)).toEqual([null, null, null])
  expect(values(accumulator.jvp(results, { unconnected: 'zero' }))).toEqual([[0, 0], 0, 0])
})

test("F5: an outer accumulator sees an inner one's arithmetic, never the reverse", () => {
  const [outer, inner] = [new tf.ForwardAccumulator(x, one), new tf.ForwardAccumulator(x, one)]
  const y = outer.record(() => inner.record(() => cube(x)))
  expect(values([outer.jvp(inner.jvp(y)!), inner.jvp(outer.jvp(y)!)])).toEqual([18, null])
})

test("F6: forward over reverse needs the gradient inside the accumulator's scope", () => {
  const accumulator = new tf.ForwardAccumulator(pair, tf.tensor([1, 10]))
  const tape = watching(pair, { persistent: true })
  const y = accumulator.record(() => tape.record(() => cube(pair).sum()))
  expect(values(accumulator.jvp(accumulator.record(() => tape.gradient(y, pair)!)))).toEqual([6, 120])
  expect(accumulator.jvp(tape.gradient(y, pair)!)).toBeNull()
})

test('F7: reverse over forward needs the tape opened first', () => {
  const accumulator = new tf.ForwardAccumulator(pair, tf.tensor([1, 10]))
  const [outside, inside] = [watching(pair), watching(pair)]
  const tangent = accumulator.jvp(
    outside.record(() => accumulator.record(() => inside.record(() => cube(pair).sum()))),
  )!
  expect(values([tangent, outside.gradient(tangent, pair), inside.gradient(tangent, pair)])).toEqual([
    123,
    [6, 120],
    null,
  ])
})

test('F8: batched tangents have a leading axis, and so have the zeros', () => {
  const accumulator = new tf.ForwardAccumulator(
    pair,
    tf.tensor([
      [1, 0],
      [1, 1],
      [0, 5],
    ]),
    { batched: true },
  )
  const y = accumulator.record(() => pair.square())
  expect(values(accumulator.jvp(y))).toEqual([
    [2, 0],
    [2, 4],
    [0, 20],
  ])
  expect(values(accumulator.jvp(x, { unconnected: 'zero' }))).toEqual([0, 0, 0])
  expectError(
    () => new tf.ForwardAccumulator(pair, pair, { batched: true }),
    'INVALID_ARGUMENT',
    /must be float32\[2,2\]/,
  )
})

test('F9: a custom gradient always decides the tangent', () => {
  const steep = tf.customGrad((t: tf.Tensor) => ({ value: t.square(), gradFunc: (dy) => dy.mul(t).mul(10) }))
  expect(tangentOf(x, tf.scalar(2), () => steep(x))).toBe(60)
  expect(tangentOf(x, tf.tensor([1, 2]), () => steep(x), { batched: true })).toEqual([30, 60])
})

test('a tape can differentiate by a tangent', () => {
  const direction = tf.tensor([[1, 1]])
  const accumulator = new tf.ForwardAccumulator(pair, direction, { batched: true })
  const tape = watching(direction)
  const tangent = tape.record(() => accumulator.jvp(accumulator.record(() => pair.square()))!)
  expect(values(tape.gradient(tangent, direction))).toEqual([[2, 4]])
})

test('a rule that is computed in JavaScript cannot be transposed, though one that gives zeros can', () => {
  const withRule = (gradFunc) => () =>
    tf
      .customGrad((t: tf.Tensor) => ({ value: t, gradFunc }))(x)
      .add(x)
  const opaque = withRule((dy) => tf.scalar(2 * dy.item()))
  expectError(() => tangentOf(x, one, opaque), 'FAILED_PRECONDITION', /made of differentiable ops/)
  expect(
    tangentOf(
      x,
      one,
      withRule((dy) => dy.zerosLike()),
    ),
  ).toBe(1)
})

test('a tangent given on another device follows its primal', () => {
  const accumulator = new tf.ForwardAccumulator(x, one.to('CPU:3'))
  expect(accumulator.jvp(accumulator.record(() => x.clone()))!.device).toBe(x.device)
})
