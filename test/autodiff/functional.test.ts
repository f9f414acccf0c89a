import { describe, expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { expectError, values } from './support.ts'

const x = tf.scalar(3)

describe('functional gradients', () => {
  test('grad, grads and their valued forms', () => {
    const pair = tf.tensor([1, 2])
    expect(values(tf.grad((t) => t.square())(pair, tf.tensor([10, 100])))).toEqual([20, 400])
    expect(values(tf.grads((a, b) => a.mul(b).mul(b))([x, x]))).toEqual([9, 18])
    expect(values(tf.valueAndGrad((t) => t.square())(x))).toEqual({ value: 9, grad: 6 })
    expect(values(tf.valueAndGrads((a, b) => a.sub(b))([x, x]))).toEqual({ value: 0, grads: [1, -1] })
  })

  test('an argument is not confused with the same tensor closed over', () => {
    expect(values(tf.grad((outer) => outer.mul(tf.grad((inner) => outer.add(inner))(outer)))(x))).toBe(1)
  })

  test('they nest to any order', () => {
    const fourth = tf.grad(tf.grad(tf.grad(tf.grad(tf.sin))))
    expect(fourth(tf.scalar(0.5, 'float64')).item()).toBeCloseTo(Math.sin(0.5), 14)
  })

  test('they throw when disconnected or misused', () => {
    expectError(() => tf.grads((a) => a.square())([x, x]), 'INVALID_ARGUMENT', /no gradient for argument 1/)
    expectError(() => tf.grad(tf.square)(tf.scalar(1, 'int32')), 'INVALID_ARGUMENT', /int32.*cast/)
    expectError(() => tf.grad((t) => t.item() as any)(x), 'INVALID_ARGUMENT', /must be a tensor, but is 3/)
    expectError(() => tf.grads(tf.square)(x as any), 'INVALID_ARGUMENT', /array of tensors/)
  })

  test('variableGrads lists gradients by name', () => {
    const [a, b, frozen] = [tf.variable(x, true, 'a'), tf.variable(x, true, 'b'), tf.variable(x, false, 'frozen')]
    const f = () => a.mul(b).mul(frozen)
    expect(values(tf.variableGrads(f))).toEqual({ value: 27, grads: { a: 9, b: 9 } })
    expect(values(tf.variableGrads(f, [a, frozen]).grads)).toEqual({ a: 9, frozen: null })
    expectError(() => tf.variableGrads(() => x.square()), 'INVALID_ARGUMENT', /no gradient/)
    expectError(() => tf.variableGrads(() => a.mul(tf.variable(x, true, 'a'))), 'INVALID_ARGUMENT', /named "a"/)
    expectError(() => tf.variableGrads(() => a.mul(tf.ones([2]))), 'INVALID_ARGUMENT', /scalar/)
  })

  test('its gradients update their own variables, though a newer one has the same name', () => {
    const [older, newer] = [tf.variable(x, true, 'twin'), tf.variable(x, true, 'twin')]
    tf.train.sgd(1).applyGradients(tf.variableGrads(() => older.square()).grads)
    expect(values([older, newer])).toEqual([-3, 3])
  })

  test('a hessian has zeros where a derivative is constant', () => {
    const pair = tf.tensor([1, 2])
    expect(values(tf.hessian((t) => t.pow(3).sum().add(t.prod()))(pair))).toEqual([
      [6, 1],
      [1, 12],
    ])
    expect(values(tf.hessian((t) => t.sum())(pair))).toEqual([
      [0, 0],
      [0, 0],
    ])
  })
})

describe('checkGradients', () => {
  const point = tf.tensor([
    [0.3, -1.2, 2],
    [0.7, 0.1, -0.4],
  ])
  const scaledRule = (factor) =>
    tf.customGrad((t: tf.Tensor) => ({ value: t.square(), gradFunc: (dy) => dy.mul(t).mul(factor) }))

  test('passes right gradients, in float64 even when the function has float32 constants', () => {
    const weights = tf.tensor([
      [1, 2],
      [3, 4],
      [5, 6],
    ])
    expect(tf.checkGradients((t) => t.matMul(weights).tanh(), [point])).toMatchObject({
      ok: true,
      dtype: 'float64',
      checked: 6,
    })
    expect(tf.checkGradients(scaledRule(2), [point]).ok).toBe(true)
  })

  test('reports a rule that is 1% off, and where', () => {
    const { ok, maxError, worst } = tf.checkGradients(scaledRule(2.02), [point])
    expect([ok, worst!.index]).toEqual([false, [0, 2]])
    expect(maxError).toBeCloseTo(0.01, 3)
  })

  test('sees through a sum that is constant', () => {
    const lazy = tf.customGrad((t: tf.Tensor) => ({ value: t.softmax(), gradFunc: (dy) => dy.mul(0) }))
    expect([tf.checkGradients(lazy, [point]).ok, tf.checkGradients(tf.softmax, [point]).ok]).toEqual([false, true])
  })

  test('passes a gradient that is truly zero, and fails a NaN', () => {
    expect(tf.checkGradients((t) => t.softmax().sum(), [point]).ok).toBe(true)
    expect(tf.checkGradients((t) => t.norm(), [tf.zeros([2])])).toMatchObject({ ok: false, maxError: Infinity })
  })

  test('falls back to float32 for a function that insists on it', () => {
    const strict = (t) => tf.execute('Mul', [t, point])[0].sin()
    expect(tf.checkGradients(strict, [point])).toMatchObject({ ok: true, dtype: 'float32' })
  })

  test('holds random ops still, and samples a large input', () => {
    expect(tf.checkGradients((t) => tf.dropout(t, 0.5).square(), [tf.ones([1000])], { samples: 20 })).toMatchObject({
      ok: true,
      checked: 20,
    })
  })
})
