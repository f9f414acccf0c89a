// The fixtures are models that TensorFlow froze, with its outputs and gradients: see freeze.py.
import { describe, expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { fixture, fixturePath } from './files.ts'

const MODELS = ['dense', 'convolutional', 'sequence', 'attention', 'activations', 'gru', 'lstm', 'older']

function expectClose(actual: tf.Tensor | null, expected: tf.Tensor, what: string) {
  expect(actual?.shape, what).toEqual(expected.shape)
  const error = actual!.sub(expected).abs().div(expected.abs().maximum(1)).max().item()
  expect(error, what).toBeLessThan(1e-4)
}

describe.each(MODELS)('the %s model', (name) => {
  test("gives TensorFlow's output, and its gradients for the input and every weight", async () => {
    const { x, y, dy, ...gradients } = await tf.io.readNpz(fixturePath(`${name}.npz`))
    const graph = tf.importGraphDef(fixture(`${name}.pb`), { trainable: (node) => `d:${node}` in gradients })
    const sources = Object.fromEntries(
      graph.variables.map((variable): [string, tf.Tensor] => [`d:${variable.name}`, variable]),
    )
    const tape = new tf.GradientTape()
    if ('dx' in gradients) tape.watch((sources.dx = x))
    const [output] = tape.record(() => graph.run({ 'x:0': x }, ['Identity:0']))
    expectClose(output, y, 'the output')

    const found = tape.gradient(output, sources, { outputGradients: dy })
    expect(Object.keys(found).sort()).toEqual(Object.keys(gradients).sort())
    for (const [key, expected] of Object.entries(gradients)) expectClose(found[key], expected, key)
  })

  test('gives the same after it is written and read again', async () => {
    const { x } = await tf.io.readNpz(fixturePath(`${name}.npz`))
    const graph = tf.importGraphDef(fixture(`${name}.pb`), { trainable: true })
    const again = tf.importGraphDef(graph.toGraphDef(), { trainable: true })
    expect(again.variables.map((it) => it.name)).toEqual(graph.variables.map((it) => it.name))
    const outputOf = (model) => model.run({ x }, ['Identity'])[0].arraySync()
    expect(outputOf(again)).toEqual(outputOf(graph))
  })
})

describe('weights', () => {
  const labelsOf = (name: string) =>
    tf.importGraphDef(fixture(`${name}.pb`), { trainable: true }).variables.map(({ label }) => label)

  test('stay constants unless asked for', () => {
    expect(tf.importGraphDef(fixture('dense.pb')).variables).toEqual([])
  })

  test('are labelled by their layer and role', () => {
    expect(labelsOf('dense')).toEqual(['dense_1/kernel', 'dense_1/bias', 'dense_1_2/kernel', 'dense_1_2/bias'])
  })

  test('leave out the moving statistics of batch normalisation, and constants such as its epsilon', () => {
    expect(labelsOf('convolutional').filter((label) => /batch|rescal/.test(label!))).toEqual([
      'batch_normalization_1/scale',
      'batch_normalization_1/bias',
    ])
    expect(labelsOf('older').filter((label) => /^(scale|offset|mean|v)$/.test(label!))).toEqual(['scale', 'offset'])
  })

  test('train with an optimizer, at any batch size', () => {
    tf.setSeed(1)
    const model = tf.importGraphDef(fixture('gru.pb'), { trainable: true })
    const x = tf.randomNormal([16, 3, 4])
    const loss = () => tf.losses.meanSquaredError(x.at(':, 0, :2'), model.run({ x })[0]) as tf.Scalar
    const before = loss().item()
    const optimizer = tf.train.adam(0.05)
    for (let step = 0; step < 60; step++) optimizer.minimize(loss)
    expect(loss().item()).toBeLessThan(before / 10)
  })
})
