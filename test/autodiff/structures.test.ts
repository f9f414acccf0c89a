import { expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { expectError, gradientOf, values } from './support.ts'

const [x, y, one, ten] = [3, 2, 1, 10].map((value) => tf.scalar(value))
const targets = () => ({ a: x.mul(2), b: [{ c: x.square(), d: x }] })

test('output gradients are matched to targets by key, at any depth, with null for ones', () => {
  const outputGradients = { b: [{ d: null, c: ten }], a: one }
  expect(gradientOf(x, targets, { outputGradients })).toBe(63)
  expect(gradientOf(x, targets, { outputGradients: [one, ten, null] })).toBe(63)
})

test('output gradients and tangents under other keys are refused', () => {
  const keys = /keys { a, b }, but the keys are { b, c }/
  expectError(() => gradientOf(x, targets, { outputGradients: { b: [one, one], c: one } }), 'INVALID_ARGUMENT', keys)
  expectError(() => new tf.ForwardAccumulator({ a: x, b: y }, { b: one, c: ten }), 'INVALID_ARGUMENT', keys)
})

test('a structure that contains itself is refused', () => {
  const cyclic: any[] = [x]
  cyclic.push(cyclic)
  expectError(() => gradientOf(cyclic, () => x), 'INVALID_ARGUMENT', /contain itself/)
  expectError(() => gradientOf(x, () => x, { outputGradients: cyclic }), 'INVALID_ARGUMENT', /contain itself/)
  expectError(() => tf.globalNorm(cyclic), 'INVALID_ARGUMENT', /contain themselves/)
})

test('the tangent of a primal does not follow the variable that gave it', () => {
  const direction = tf.variable(one)
  const tangent = new tf.ForwardAccumulator(x, direction).jvp(x)
  direction.assign(ten)
  expect(values(tangent)).toBe(1)
})

test('a variable may be the very result of variableGrads', () => {
  const v = tf.variable(x, true, 'v')
  expect(values(tf.variableGrads(() => v))).toEqual({ value: 3, grads: { v: 1 } })
})

test('clipByGlobalNorm takes any structure that a tape gives, even lists of two', () => {
  const [three, four] = [x, tf.scalar(4)]
  expect(values(tf.clipByGlobalNorm([[three, four]], 1))).toEqual([[0.6, 0.8]])
  expect(values(tf.clipByGlobalNorm({ a: [three, null], b: { c: four } }, 1))).toEqual({
    a: [0.6, null],
    b: { c: 0.8 },
  })
})

test('clipped gradients by name still belong to their own variables', () => {
  const [first, namesake] = [tf.variable(x, true, 'w'), tf.variable(x, true, 'w')]
  const { grads } = tf.variableGrads(() => first.square())
  tf.train.sgd(1).applyGradients(tf.clipByGlobalNorm(grads, 1))
  expect(values([first, namesake])).toEqual([2, 3])
})
