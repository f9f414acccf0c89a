/** The built-in ops on TensorFlow's CPU: against its stored answers, and against the built-in engine. */
import { expect, onTestFinished, test, vi } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { type Case, CASES } from '../ops/cases.ts'
import { describeUnless, NO_LIBRARY, runNode } from './support.ts'

/** The outputs, the gradients and the tangents, each with its shape. */
function derivatives({ op, inputs, attrs }: Case) {
  const sources = inputs.filter(({ dtype }) => dtype === 'float64')
  const tape = new tf.GradientTape()
  const accumulator = new tf.ForwardAccumulator(
    sources,
    sources.map((source) => source.cos()),
  )
  tape.watch(sources)
  const outputs = tape.record(() => accumulator.record(() => tf.execute(op, inputs, attrs)))
  const gradients = tape.gradient(outputs, sources, { unconnected: 'zero', outputGradients: outputs })
  const results = [...outputs, ...gradients, ...accumulator.jvp(outputs, { unconnected: 'zero' })]
  return results.map((result) => [...result.shape, ...Array.from(result.dataSync(), Number)])
}

describeUnless(NO_LIBRARY, 'on TF_CPU:0', () => {
  test('every stored case passes, with no help from the built-in engine', () => {
    const { stdout, stderr } = runNode([
      'test/conformance/check.mjs',
      'test/conformance/vectors.jsonl.gz',
      '--device',
      'TF_CPU:0',
    ])
    expect(stdout).toMatch(/^1808 passed, 0 failed$/m)
    expect(stderr).not.toMatch(/built-in engine/)
  }, 600_000)

  test('every op and its derivatives agree with the built-in engine, which fills in what TensorFlow lacks', () => {
    const warn = vi.spyOn(console, 'warn').mockImplementation(() => {})
    onTestFinished(() => warn.mockRestore())
    for (const call of CASES.filter(({ op }) => !/Random|Normal$|Multinomial/.test(op))) {
      const [expected, actual] = ['CPU:0', 'TF_CPU:0'].map((device) =>
        tf.device(device, () => derivatives(call)).flat(),
      )
      const wrong = expected.findIndex((value, at) => !(Math.abs(value - actual[at]) <= 1e-6 * (1 + Math.abs(value))))
      expect([call.op, call.attrs, actual.length, wrong]).toEqual([call.op, call.attrs, expected.length, -1])
    }
    expect(warn.mock.calls.map(([text]) => String(text).split(':')[0]).sort()).toEqual([
      'Conv2DBackpropFilter',
      'Conv2DBackpropInput',
      'DepthwiseConv2dNative',
      'DepthwiseConv2dNativeBackpropFilter',
      'DepthwiseConv2dNativeBackpropInput',
    ])
  })

  test.each([
    ['sgd', () => tf.train.sgd(0.1)],
    ['momentum', () => tf.train.momentum(0.1, 0.8)],
    ['Nesterov', () => tf.train.momentum(0.1, 0.8, true)],
    ['rmsprop', () => tf.train.rmsprop(0.1, 0.8, 0.5)],
    ['centered rmsprop', () => tf.train.rmsprop(0.1, 0.8, 0.5, 1e-6, true)],
    ['adamw', () => tf.train.adamw({ learningRate: 0.1, weightDecay: 0.3 })],
  ])('%s takes the same steps', (_, makeOptimizer) => {
    for (const [dtype, digits] of [
      ['float64', 10],
      ['float16', 2],
    ] as const) {
      const train = () => {
        const [w, optimizer] = [tf.variable(tf.tensor([1, -2, 0.5], [3], dtype)), makeOptimizer()]
        for (let step = 0; step < 4; step++) optimizer.minimize(() => w.sin().sum())
        return [...w.dataSync()]
      }
      expect(tf.device('TF_CPU:0', train)).toEqual(train().map((weight) => expect.closeTo(weight, digits)))
    }
  })

  test('integers round to themselves', () => {
    expect(tf.device('TF_CPU:0', () => tf.execute('Round', [tf.tensor([-1, 3], [2], 'int64')]))[0].arraySync()).toEqual(
      [-1n, 3n],
    )
  })

  test('the seed decides the random numbers', () => {
    const draw = (seed) =>
      tf.device('TF_CPU:0', () => {
        tf.setSeed(seed)
        const makers = [tf.randomNormal, tf.randomNormal, tf.truncatedNormal, tf.randomUniform]
        const integers = [tf.randomUniform([500], 0, 9, 'int32'), tf.multinomial([0, 0, -Infinity], 500)]
        return [...makers.map((make) => make([500])), ...integers].map((t) => [...t.dataSync()])
      })
    const [first, again, other] = [1, 1, 2].map(draw)
    expect(again).toEqual(first)
    expect(new Set([...first, ...other].map(String)).size).toBe(12)
    expect(first.slice(2).map((values) => Math.ceil(Math.max(...values)))).toEqual([2, 1, 8, 1])
  })
})
