import { describe, expect, test, vi } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { expectError, gradientOf, survivors, values, watching } from './support.ts'

const x = tf.scalar(3)
const withRule = (gradFunc) =>
  tf.customGrad((t: tf.Tensor) => ({ value: t.square(), gradFunc: (dy) => gradFunc(dy, t) }))
const steep = withRule((dy, t) => dy.mul(t).mul(10))

describe('customGrad', () => {
  test('T28: replaces the backward of the body, and is itself differentiable', () => {
    expect(values([steep(x), tf.grad(steep)(x), tf.grad(tf.grad(steep))(x)])).toEqual([9, 30, 10])
  })

  test('T28: the count, shape and dtype of the gradients are checked', () => {
    const gradientWith = (rule) => () => tf.grad(withRule(rule))(x)
    expectError(
      gradientWith((dy) => [dy, dy]),
      'INVALID_ARGUMENT',
      /each of the 1 arguments, but returned 2/,
    )
    expectError(
      gradientWith(() => undefined),
      'INVALID_ARGUMENT',
      /returned nothing/,
    )
    expectError(
      gradientWith(() => tf.ones([2])),
      'INVALID_ARGUMENT',
      /must be float32\[\].*float32\[2\]/,
    )
    expectError(
      gradientWith((dy) => dy.cast('float64')),
      'INVALID_ARGUMENT',
      /float64/,
    )
  })

  test('saved intermediates keep their derivatives', () => {
    const softplus = tf.customGrad((t: tf.Tensor, save: tf.GradSaveFunc) => {
      const e = t.exp()
      save([e])
      return { value: e.log1p(), gradFunc: (dy, [saved]) => dy.mul(saved.div(saved.add(1))) }
    })
    expect(values(tf.grad(tf.grad(softplus))(tf.scalar(0)))).toBe(0.25)
  })

  test('T29: variables that the body reads need gradients too, and closed-over tensors get none', () => {
    const [v, closed] = [tf.variable(tf.scalar(2), true, 'v'), tf.scalar(1)]
    const make = (extra) =>
      tf.customGrad((t: tf.Tensor) => ({ value: t.mul(v).mul(closed), gradFunc: (dy) => dy.mul(v), ...extra }))
    const complete = make({ variableGradFunc: (dy, _, variables) => variables.map(() => dy.mul(100)) })
    expect(gradientOf([x, v, closed], () => complete(x))).toEqual([2, 100, null])
    expectError(() => make({})(x), 'INVALID_ARGUMENT', /"v".*variableGradFunc/)
  })

  test('a variable may be an argument', () => {
    const v = tf.variable(x)
    expect(gradientOf(v, () => steep(v))).toBe(30)
  })
})

describe('recomputeGrad', () => {
  test('T31: runs the body again in the backward pass, with variables as they are then', () => {
    const v = tf.variable(tf.scalar(2))
    const body = vi.fn((t) => t.square().mul(v))
    const tape = watching(x, { persistent: true })
    const y = tape.record(() => tf.recomputeGrad(body)(x))
    expect(values([y, tape.gradient(y, [x, v])])).toEqual([18, [12, 9]])
    expect(body).toHaveBeenCalledTimes(2)
    v.assign(tf.scalar(10))
    expect(values(tape.gradient(y, x))).toBe(60)
  })

  test('T31: forward mode is refused', () => {
    const accumulator = new tf.ForwardAccumulator(x, tf.scalar(1))
    expectError(() => accumulator.record(() => tf.recomputeGrad(tf.square)(x)), 'FAILED_PRECONDITION', /forward mode/)
  })

  test('keeps no intermediates', async () => {
    const references: WeakRef<object>[] = []
    const f = tf.recomputeGrad((t: tf.Tensor) => {
      const inner = t.square()
      references.push(new WeakRef(inner))
      return inner.square()
    })
    const tape = watching(x)
    const y = tape.record(() => f(x))
    expect(await survivors(references)).toEqual([false])
    expect(values(tape.gradient(y, x))).toBe(108)
  })

  test('takes other arguments and several results, to second order', () => {
    const f = tf.recomputeGrad((t: tf.Tensor, power: number) => ({ raised: t.pow(power), unused: t.neg() }))
    expect(values(tf.grad(tf.grad((t) => f(t, 3).raised))(x))).toBe(18)
  })

  test('drops the same units both times', () => {
    const ones = tf.ones([64])
    const tape = watching(ones)
    const y = tape.record(() => tf.recomputeGrad((t: tf.Tensor) => tf.dropout(t, 0.5))(ones))
    expect(values(tape.gradient(y, ones))).toEqual(values(y))
  })
})

describe('forward mode through a custom gradient whose body has no derivative', () => {
  tf.registerOp({ name: 'Opaque', inputs: { x: 'T' }, outputs: { y: 'T' }, compute: ([t]) => t.exp() })
  const opaque = (t) => tf.execute('Opaque', [t])[0]
  const tangentOf = (body) => {
    const accumulator = new tf.ForwardAccumulator(x, tf.scalar(2))
    return values(accumulator.jvp(accumulator.record(body)))
  }
  const wrapped = (body) =>
    tf.customGrad((t: tf.Tensor) => {
      const value = body(t).add(0)
      return { value, gradFunc: (dy) => dy.mul(value) }
    })

  test.each([opaque, tf.recomputeGrad((t: tf.Tensor) => t.exp())])('takes the tangent from gradFunc', (body) => {
    expect(tangentOf(() => wrapped(body)(x))).toBe(values(2 * Math.exp(3)))
  })

  test('is refused where a tangent from inside the body is needed', () => {
    expectError(() => tangentOf(() => tf.grad(wrapped(opaque))(x)), 'FAILED_PRECONDITION', /Opaque has no gradient/)
    expectError(() => wrapped(() => tangentOf(() => [opaque(x), x][1]))(x), 'FAILED_PRECONDITION', /Opaque/)
  })
})

describe('what recomputeGrad runs again', () => {
  test('arguments may hold tensors in arrays and objects, which the caller may then change', () => {
    const [y, state] = [tf.scalar(5), [x]]
    const f = tf.recomputeGrad(([a]: tf.Tensor[], { b, scale }) => a.mul(b).mul(scale))
    const body = () => {
      state[0] = f(state, { b: y, scale: 2 })
      return state
    }
    expect(gradientOf([x, y], body)).toEqual([10, 6])
  })

  test('variables count when they are frozen but watched, or returned as they are', () => {
    const [frozen, plain] = [tf.variable(2, false), tf.variable(7)]
    const f = tf.recomputeGrad((t: tf.Tensor) => [t.mul(frozen), plain])
    expect(gradientOf([x, frozen, plain], () => f(x))).toEqual([2, 3, 1])
  })

  test('dropout has the same mask after a layer that made its weights in the first run', () => {
    tf.setSeed(1)
    const layer = tf.layers.dense({ units: 40 })
    const f = tf.recomputeGrad((t: tf.Tensor) => tf.dropout(layer.apply(t), 0.5))
    const tape = new tf.GradientTape()
    const y = tape.record(() => f(tf.ones([1, 2])))
    expect(values(tape.gradient(y, layer.trainableWeights[1]))).toEqual(values(y.notEqual(0).mul(2).flatten()))
  })

  test('a function that draws other random numbers the second time is refused', () => {
    let weight
    const f = tf.recomputeGrad((t: tf.Tensor) => tf.dropout(t.mul((weight ??= tf.randomNormal([9]))), 0.5))
    expectError(() => tf.grad(f)(x), 'FAILED_PRECONDITION', /other random ops/)
  })
})

test('checkGradients repeats the random numbers of layers, whether or not it is they that make the weights', () => {
  tf.setSeed(1)
  const dense = () => tf.layers.dense({ units: 20 })
  const [kept, later] = [dense(), dense()]
  const input = tf.ones([1, 2])
  expect(tf.checkGradients((t) => tf.dropout(kept.apply(t), 0.5), [input]).ok).toBe(true)
  expect(values(later.apply(input))).not.toEqual(values(kept.apply(input)))
  expect(tf.checkGradients((t) => tf.dropout(dense().apply(t), 0.5), [input]).ok).toBe(true)
})
