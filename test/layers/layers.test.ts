import { fileURLToPath } from 'node:url'
import { beforeEach, describe, expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { hooks } from '../../kernel/runtime/hooks.ts'
import { expectClose, expectNumbersClose, tfjs, toTfjs } from './reference.ts'

beforeEach(() => tf.setSeed(1))

const ACTIVATIONS =
  'linear relu relu6 elu selu gelu gelu_new swish mish softplus softsign tanh sigmoid hardSigmoid softmax logSoftmax'
const IMAGES = [2, 7, 6, 3]
const SEQUENCES = [2, 4, 3]

const CASES: [string, object, number[], boolean?][] = [
  ['dense', { units: 4 }, [2, 3]],
  ['dense', { units: 4, activation: 'softmax', useBias: false }, SEQUENCES],
  ...ACTIVATIONS.split(' ').map((activation): [string, object, number[]] => ['activation', { activation }, [3, 5]]),
  ['conv2d', { filters: 2, kernelSize: 3, activation: 'relu' }, IMAGES],
  ['conv2d', { filters: 2, kernelSize: [2, 3], strides: [2, 1], padding: 'same' }, IMAGES],
  ['maxPooling2d', {}, IMAGES],
  ['maxPooling2d', { poolSize: [3, 2], strides: 2, padding: 'same' }, IMAGES],
  ['averagePooling2d', { poolSize: 3, strides: [1, 2] }, IMAGES],
  ['flatten', {}, IMAGES],
  ['reshape', { targetShape: [-1, 2] }, SEQUENCES],
  ['dropout', { rate: 0.5 }, SEQUENCES],
  ['batchNormalization', {}, IMAGES],
  ['batchNormalization', { momentum: 0.8 }, IMAGES, true],
  ['batchNormalization', { epsilon: 0.1 }, SEQUENCES, true],
  ['layerNormalization', {}, SEQUENCES],
  ['layerNormalization', { axis: [1, 2], epsilon: 0.1 }, IMAGES],
  ...['simpleRNN', 'gru', 'lstm'].flatMap((name): [string, object, number[]][] => [
    [name, { units: 2 }, SEQUENCES],
    [name, { units: 5, returnSequences: true, goBackwards: true, useBias: false }, SEQUENCES],
  ]),
  ['lstm', { units: 2, activation: 'softsign', recurrentActivation: 'sigmoid' }, SEQUENCES],
]

/** Both libraries' layers, with the same random weights. They are positive where a variance needs it. */
function pairOf(name: string, config: object, x: tf.Tensor) {
  const [ours, theirs] = [tf, tfjs].map((library) => library.layers[name]({ ...config, name: 'layer' }))
  ours.apply(x)
  theirs.apply(toTfjs(x))
  const weights = ours.weights.map((w) => tf.randomUniform(w.shape, w.name.endsWith('variance') ? 0.5 : -1, 1))
  ours.setWeights(weights)
  theirs.setWeights(weights.map(toTfjs))
  return [ours, theirs]
}

describe('against TensorFlow.js', () => {
  test.each(CASES)('%s(%j) on %j has its weights, output and gradients', (name, config, shape, training = false) => {
    const x = tf.randomNormal(shape, 0, 2)
    const [ours, theirs] = pairOf(name, config, x)
    const described = (layer, key) => layer.weights.map((w) => [w[key], w.shape, w.trainable])
    expect(described(ours, 'name')).toEqual(described(theirs, 'originalName'))
    expect(ours.computeOutputShape(shape)).toEqual(theirs.computeOutputShape(shape))

    const tape = new tf.GradientTape()
    tape.watch(x)
    const output = tape.record(() => ours.apply(x, { training }))
    const direction = tf.randomNormal(output.shape)
    const gradients = tape.gradient(output, [x, ...ours.trainableWeights] as tf.Tensor[], {
      outputGradients: direction,
    })

    const sources = [tfjs.variable(toTfjs(x)), ...theirs.trainableWeights.map((weight) => weight.read())]
    const { grads } = tfjs.variableGrads(() => {
      const expected = theirs.apply(sources[0].clone(), { training })
      expectClose(output, expected, 'output')
      return expected.mul(toTfjs(direction)).sum()
    }, sources)
    sources.forEach((source, index) => expectClose(gradients[index]!, grads[source.name], `gradient ${index}`))
    ours.getWeights().forEach((weight, index) => expectClose(weight, theirs.getWeights()[index], `weight ${index}`))
  })

  test.each<[string, object, tf.Tensor]>([
    ['conv2d', { filters: 2, kernelSize: 2, dilationRate: 2 }, tf.randomNormal(IMAGES)],
    ['averagePooling2d', { poolSize: 3, padding: 'same' }, tf.randomNormal(IMAGES)],
    ['embedding', { inputDim: 5, outputDim: 3 }, tf.tensor([[4, 0, 4]])],
  ])('%s(%j) has its output', (name, config, x) => {
    const [ours, theirs] = pairOf(name, config, x)
    expectClose(ours.apply(x), theirs.apply(toTfjs(x)))
    expect(ours.computeOutputShape(x.shape)).toEqual(ours.apply(x).shape)
  })

  test.each([
    ['gru', 1],
    ['lstm', 2],
  ])('%s takes and returns its states', (name, count) => {
    const x = tf.randomNormal(SEQUENCES)
    const [ours, theirs] = pairOf(name, { units: 2, returnState: true }, x)
    const initialState = Array.from({ length: count }, () => tf.randomNormal([2, 2]))
    const expected = theirs.apply(toTfjs(x), { initialState: initialState.map(toTfjs) })
    const outputs = ours.apply(x, { initialState })
    expect(outputs).toHaveLength(1 + count)
    outputs.forEach((output, index) => expectClose(output, expected[index]))
  })

  test.each(
    'glorotNormal glorotUniform heNormal heUniform leCunNormal leCunUniform varianceScaling randomNormal randomUniform truncatedNormal'.split(
      ' ',
    ),
  )('the initializer %s has its spread', (name) => {
    const [ours, theirs] = [tf, tfjs].map(
      (library) => library.initializers[name]({ seed: 3 }).apply([3, 3, 20, 60]).square().mean().dataSync()[0],
    )
    expect(Math.abs(ours / theirs - 1)).toBeLessThan(0.08)
  })

  test('every layer that it has is here, or says what to use instead', () => {
    expect(Object.keys(tfjs.layers).filter((name) => !(name in tf.layers))).toEqual([])
    for (const space of ['initializers', 'regularizers', 'metrics', 'callbacks']) {
      expect(Object.keys(tfjs[space]).filter((name) => !(name in tf[space]))).toEqual([])
    }
    expect(() => (tf.layers as any).bidirectional({})).toThrow(/goBackwards/)
  })
})

describe('multiHeadAttention', async () => {
  const keras = await tf.io.readNpz(fileURLToPath(new URL('fixtures/keras-attention.npz', import.meta.url)))

  test.each([
    ['self', { numHeads: 2, keyDim: 3 }, {}],
    ['causal', { numHeads: 3, keyDim: 2, causal: true, useBias: false }, {}],
    ['cross', { numHeads: 2, keyDim: 3, valueDim: 4 }, { attentionMask: keras.mask }],
  ])("%s has Keras's weights, output and gradients", (name, config, args) => {
    const recorded = (role: string) =>
      Object.keys(keras)
        .filter((key) => key.startsWith(`${name}.${role}`))
        .map((key) => keras[key])
    const layer = tf.layers.multiHeadAttention({ ...config, weights: recorded('weight') })
    const tape = new tf.GradientTape()
    const inputs = recorded('input')
    for (const input of inputs) tape.watch(input)
    const output = tape.record(() => layer.apply(inputs, args))
    expectClose(output, recorded('output')[0])
    const gradients = tape.gradient(
      tape.record(() => output.sin().sum()),
      [...inputs, ...layer.trainableWeights],
    )
    recorded('gradient').forEach((expected, index) => expectClose(gradients[index]!, expected, `gradient ${index}`))
  })

  test('a position whose past is all masked does not see its future', () => {
    const layer = tf.layers.multiHeadAttention({ numHeads: 2, keyDim: 2, causal: true })
    const output = layer.apply(tf.randomNormal([1, 3, 4]), { attentionMask: tf.tensor([false, true, true]) })
    expect(output.at('0, 0').abs().max().item()).toBe(0)
    expect(output.at('0, 1').abs().max().item()).toBeGreaterThan(0)
  })
})

test.each([
  [40, 40],
  [3, 12],
  [12, 3],
])('an orthogonal %i×%i matrix is orthogonal', (rows, columns) => {
  const q = tf.initializers.orthogonal({ gain: 2 }).apply([rows, columns])
  expectClose(tf.matMul(q, q, rows > columns, rows <= columns), tf.eye(Math.min(rows, columns)).mul(4))
})

// TensorFlow.js's CPU kernel misaligns the statistics for such an axis, so it cannot be the reference.
test.each([true, false])('batchNormalization along axis 1 is that of the transpose, with training: %s', (training) => {
  const weights = [0, 1, 2, 3].map(() => tf.randomUniform([4], 0.5, 2))
  const [middle, last] = [1, -1].map((axis) => tf.layers.batchNormalization({ axis, weights }))
  const x = tf.randomNormal(SEQUENCES)
  expectClose(middle.apply(x, { training }), last.apply(x.transpose([0, 2, 1]), { training }).transpose([0, 2, 1]))
  expectClose(middle.weights[3], last.weights[3])
})

test('unitForgetBias starts only the forget gate at 1', () => {
  const layer = tf.layers.lstm({ units: 2, inputShape: [3, 1], unitForgetBias: true })
  expect(layer.weights[2].arraySync()).toEqual([0, 0, 1, 1, 0, 0, 0, 0])
})

test('dropout acts only in training, and a recurrent layer keeps one mask for a sequence', () => {
  const x = tf.ones([50, 4, 6])
  const dropped = tf.layers.dropout({ rate: 0.5, noiseShape: [null, 1, null] }).apply(x, { training: true })
  expect(new Set(dropped.dataSync())).toEqual(new Set([0, 2]))
  expectClose(dropped.min(1), dropped.max(1))

  const layer = tf.layers.simpleRNN({
    units: 1,
    dropout: 0.5,
    returnSequences: true,
    activation: 'linear',
    kernelInitializer: 'ones',
    recurrentInitializer: 'zeros',
  })
  expect(new Set(layer.apply(x).dataSync())).toEqual(new Set([6]))
  const sums = layer.apply(x, { training: true })
  expectClose(sums.min(1), sums.max(1))
  expect(new Set(sums.dataSync()).size).toBeGreaterThan(2)
})

test('layers train in a hand-written loop, and a frozen one stays as it was', () => {
  const [frozen, head] = [tf.layers.dense({ units: 3 }), tf.layers.dense({ units: 1, inputShape: [3] })]
  const x = tf.randomNormal([16, 2])
  const loss = () => head.apply(frozen.apply(x)).sub(x.sum(1, true)).square().mean()
  const optimizer = tf.train.adam(0.1)
  optimizer.minimize(loss, false, head.trainableWeights)
  frozen.trainable = false
  const before = frozen.getWeights()
  for (let step = 0; step < 200; step++) optimizer.minimize(loss)
  expect(loss().item()).toBeLessThan(1e-3)
  expect(frozen.trainableWeights).toEqual([])
  expect(frozen.weights[0].arraySync()).toEqual(before[0].arraySync())
  frozen.trainable = true
  expect(frozen.trainableWeights).toHaveLength(2)
})

test("a user's layer owns the weights that it adds and the layers that it holds", async () => {
  class Residual extends tf.layers.Layer {
    readonly inner = tf.layers.dense({ units: 2, name: 'inner' })
    gain!: tf.LayerVariable
    override build(shape) {
      this.gain = this.addWeight('gain', [shape[1]], 'float32', tf.initializers.ones())
    }
    call(x: tf.Tensor) {
      return x.add(this.inner.apply(x).mul(this.gain.read()))
    }
  }
  const model = tf.sequential({ layers: [new Residual({ inputShape: [2], name: 'block' })] })
  model.compile({ optimizer: 'sgd', loss: 'mse' })
  await model.trainOnBatch(tf.ones([1, 2]), tf.zeros([1, 2]))
  expect(model.weights.map(({ name }) => name)).toEqual(['block/gain', 'inner/kernel', 'inner/bias'])
  expect(model.weights[2].abs().min().item()).toBeGreaterThan(0)
})

test('calling build makes the weights that apply then uses', () => {
  const layer = tf.layers.dense({ units: 2 })
  layer.build([null, 3])
  const [kernel] = layer.weights
  expectClose(layer.apply(tf.eye(3)), kernel)
})

test('freezing reaches inner layers, and thawing leaves statistics and counters alone', () => {
  class Counted extends tf.layers.Layer {
    readonly norm = tf.layers.batchNormalization({ name: 'norm' })
    readonly calls = tf.variable(0, false)
    call(x: tf.Tensor) {
      return this.norm.apply(x)
    }
  }
  const layer = new Counted({ trainable: false })
  layer.apply(tf.ones([1, 2]))
  expect([layer.trainableWeights.length, layer.weights.length]).toEqual([0, 5])
  layer.trainable = true
  expect(layer.trainableWeights.map(({ name }) => name)).toEqual(['norm/gamma', 'norm/beta'])
})

test('first weights that do not fit fail at every call, and are never replaced by random ones', () => {
  const layer = tf.layers.dense({ units: 1, useBias: false, weights: [tf.ones([3, 1])] })
  expect(() => layer.apply(tf.ones([1, 2]))).toThrow(/kernel has shape/)
  expect(() => layer.apply(tf.ones([1, 2]))).toThrow(/kernel has shape/)
})

test('a layer opens a scope with its name, and computes in its dtype', () => {
  const layer = tf.layers.gru({ units: 1, name: 'memory', dtype: 'float64' })
  const x = tf.ones([1, 2, 1], 'float64')
  expect(layer.apply(x).dtype).toBe('float64')
  const scopes: string[] = []
  hooks.recorder = new Proxy(
    {},
    { get: (_, event) => (name: string) => event === 'scopeStarted' && scopes.push(name) },
  ) as any
  try {
    layer.apply(x)
  } finally {
    hooks.recorder = undefined
  }
  expect(scopes).toEqual(['memory', 'step 0', 'step 1'])
})

test('setWeights changes all or nothing', () => {
  const layer = tf.layers.dense({ units: 1, inputDim: 2, weights: [tf.tensor([[1], [2]]), tf.tensor([3])] })
  expect(() => layer.setWeights([tf.zeros([2, 1]), tf.zeros([2])])).toThrow(
    /bias has shape \[1\], but value 1 is float32\[2\]/,
  )
  expectNumbersClose(layer.apply(tf.ones([1, 2])).dataSync(), [6])
})

test.each<[(layers: any) => unknown, RegExp]>([
  [(l) => l.dense({ unit: 3 }), /units must be an integer of at least 1/],
  [(l) => l.dense({ units: 3, input_shape: [2] }), /no option "input_shape". Write inputShape/],
  [(l) => l.dense({ units: 3, activation: 'Relu' }), /one of linear, relu/],
  [(l) => l.dense({ units: 3, kernelInitializer: 'toString' }), /kernelInitializer must be one of/],
  [(l) => l.dense({ units: 3, kernelConstraint: 'maxNorm' }), /no kernelConstraint option.*onBatchEnd/],
  [(l) => l.embedding({ inputDim: 3, outputDim: 2, maskZero: true }), /no maskZero option/],
  [(l) => l.lstm({ units: 3, stateful: true }), /initialState/],
  [(l) => l.dropout(0.5), /options must be an object/],
  [(l) => l.conv2d({ filters: 1, kernelSize: 3, dataFormat: 'channelsFirst' }), /transpose/],
  [
    (l) => l.conv2d({ filters: 1, kernelSize: 3 }).apply(tf.ones([1, 5, 5])),
    /takes \[batch, height, width, channels\]/,
  ],
  [(l) => l.maxPooling2d({ poolSize: 3 }).apply(tf.ones([1, 2, 2, 1])), /3×3 window is larger/],
  [(l) => l.reshape({ targetShape: [4] }).apply(tf.ones([2, 2])), /leaves out the batch axis/],
  [(l) => l.gru({ units: 1 }).apply(tf.ones([2, 2])), /returnSequences: true/],
  [(l) => l.lstm({ units: 1 }).apply(tf.ones([1, 1, 1]), { initialState: tf.ones([1, 1]) }), /two tensors, h and c/],
  [(l) => l.flatten().apply([[1, 2]]), /takes one tensor/],
  [(l) => l.dropout({ rate: 0.5 }).apply(tf.ones([1]), { train: true }), /no option "train"/],
  [
    (l) =>
      [
        [1, 2],
        [1, 3],
      ].map(
        (
          (layer) => (shape) =>
            layer.apply(tf.ones(shape))
        )(l.dense({ units: 1 })),
      ),
    /weights are for 2 values/,
  ],
])('%s is refused', (action, message) => {
  expect(() => action(tf.layers)).toThrow(tf.TapescopeError)
  expect(() => action(tf.layers)).toThrow(message)
})

test('a layer of your own finds what its fields hold in nested arrays, objects and maps', () => {
  class Block extends tf.layers.Layer {
    stages = [{ inner: [tf.layers.dense({ units: 2, name: 'inner' })] }]
    gates: Map<string, unknown> = new Map([['out', tf.variable(1, true, 'gate')]])
    call(x) {
      return this.stages[0].inner[0].apply(x).mul(this.gates.get('out') as tf.Tensor)
    }
  }
  const block = new Block()
  block.gates.set('cycle', block.gates)
  block.apply(tf.ones([1, 2]))
  expect(block.trainableWeights.map(({ name }) => name).sort()).toEqual(['gate', 'inner/bias', 'inner/kernel'])
})

test('evaluate averages a model in half precision over many examples', () => {
  const model = tf.sequential({ layers: [tf.layers.activation({ activation: 'linear', inputShape: [1] })] })
  model.compile({ optimizer: 'sgd', loss: 'meanSquaredError' })
  const zeros = tf.zeros([70_000, 1], 'float16')
  expect((model.evaluate(zeros, zeros.add(2), { batchSize: 1000 }) as tf.Tensor).item()).toBe(4)
})

test('the output of a layer that passes a variable on keeps its value', () => {
  const input = tf.variable([[1]])
  const output = tf.layers.dropout({ rate: 0.5 }).apply(input)
  input.assignAdd(1)
  expect(output.item()).toBe(1)
})
