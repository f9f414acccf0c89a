import katex from 'katex'
import { describe, expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { allOps } from '../../kernel/runtime/registry.ts'
import { fillFormula } from '../../shared/formula.ts'
import { CASES, real } from './cases.ts'

/** A function from tensors to tensors. Each mode below turns one into another, so they nest in any order. */
type Mapping = (inputs: tf.Tensor[]) => tf.Tensor[]

const STEP = 1e-5

const dot = (left, right) => left.reduce((sum, t, index) => sum + t.mul(right[index]).sum().item(), 0)

/** The derivative along the directions. */
function forward(f: Mapping, directions): Mapping {
  return (inputs) => {
    const accumulator = new tf.ForwardAccumulator(inputs, directions)
    return accumulator.jvp(
      accumulator.record(() => f(inputs)),
      { unconnected: 'zero' },
    )
  }
}

/** The gradient of the weighted outputs. */
function reverse(f: Mapping, weights): Mapping {
  return (inputs) => {
    const tape = new tf.GradientTape()
    tape.watch(inputs)
    return tape.gradient(
      tape.record(() => f(inputs)),
      inputs,
      { outputGradients: weights, unconnected: 'zero' },
    )
  }
}

/** Checks both modes against a central difference along a random direction, and then their own derivatives. */
function checkOrders(f: Mapping, point, order, directionLike) {
  const directions = point.map(directionLike)
  const weights = f(point).map((output) => real(output.shape))
  const at = (step) => dot(f(point.map((x, index) => x.add(directions[index].mul(step)))), weights)
  const numeric = (at(STEP) - at(-STEP)) / (2 * STEP)
  const [pushed, pulled] = [forward(f, directions), reverse(f, weights)]
  const [byForward, byReverse] = [dot(pushed(point), weights), dot(pulled(point), directions)]
  const scale = 1 + Math.abs(numeric)
  expect(Math.abs(byForward - numeric) / scale).toBeLessThan(1e-5)
  expect(Math.abs(byForward - byReverse) / scale).toBeLessThan(1e-10)
  if (order > 1) for (const derivative of [pushed, pulled]) checkOrders(derivative, point, order - 1, directionLike)
}

const symmetric = (t) => t.add(t.transpose([0, 2, 1])).mul(0.5)

describe.each(allOps().map((op) => [op.name, op] as const))('%s', (name, op) => {
  const cases = CASES.filter((candidate) => candidate.op === name)
  const { vjp, jvp, shape, formula } = op.definition

  test('has a case, and the shapes that its rule says', () => {
    expect(cases).not.toEqual([])
    for (const { inputs, attrs } of cases) {
      const outputs = tf.execute(name, inputs, attrs)
      const defaults = Object.fromEntries(
        Object.entries(op.definition.attrs ?? {}).map(([key, spec]) => [key, spec.default]),
      )
      expect(outputs.map((output) => output.shape)).toEqual(shape(inputs, { ...defaults, ...attrs }))
    }
  })

  test('says whether it is differentiable, and has formulas that typeset', () => {
    expect(vjp).not.toBeUndefined()
    if (vjp !== null) {
      expect(jvp).toBeDefined()
      expect(formula!.backward).toHaveLength(op.inputs.length)
    }
    if (vjp && typeof vjp === 'object') {
      expect(formula!.backward.map((rule) => rule !== null)).toEqual(op.inputs.map((input) => input.name in vjp))
    }
    for (const template of [formula!.forward, formula!.tangent, ...formula!.backward, ...(formula!.local ?? [])]) {
      const filled = fillFormula(template ?? '', (placeholder) => {
        if ('index' in placeholder) expect(placeholder.index).toBeLessThan(op.inputs.length)
        if ('name' in placeholder) expect(op.definition.attrs).toHaveProperty(placeholder.name)
        return 'x'
      })
      expect(katex.renderToString(filled, { strict: true })).toContain('katex')
    }
  })

  if (!vjp) return
  test('agrees with finite differences in every nesting of the two modes, to third order', () => {
    for (const { inputs, attrs } of cases) {
      const moving = [...inputs.keys()].filter((index) => inputs[index].dtype === 'float64')
      // Through sin, so that the rules of a linear op get gradients that vary.
      const f: Mapping = (point) =>
        tf
          .execute(
            name,
            inputs.map((input, index) => point[moving.indexOf(index)] ?? input),
            attrs,
          )
          .filter(({ dtype }) => dtype === 'float64')
          .map((output) => output.mul(0.3).sin())
      // Cholesky takes its input to be symmetric, so it is checked along symmetric directions.
      const adjust = name === 'Cholesky' ? symmetric : (t) => t
      checkOrders(
        f,
        moving.map((index) => adjust(inputs[index])),
        3,
        (x) => adjust(real(x.shape, -1, 1)),
      )
    }
  })

  test.each(['float32', 'float16', 'bfloat16'] as const)('gives gradients and tangents in %s', (dtype) => {
    const { inputs, attrs } = cases.at(-1)!
    const narrow = inputs.map((input) => (input.dtype === 'float64' ? input.cast(dtype) : input))
    const sources = narrow.filter((input) => input.dtype === dtype)
    const f: Mapping = () => tf.execute(name, narrow, attrs).slice(0, 1)
    const describeAll = (tensors) => tensors.map((t) => [t.dtype, t.shape])
    expect(describeAll(reverse(f, undefined)(sources))).toEqual(describeAll(sources))
    expect(
      describeAll(
        forward(
          f,
          sources.map((source) => tf.onesLike(source)),
        )(sources),
      ),
    ).toEqual(describeAll(f(sources)))
  })
})
