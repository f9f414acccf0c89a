import { beforeEach, describe, expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { expectClose, expectNumbersClose, tfjs, toTfjs } from './reference.ts'

beforeEach(() => tf.setSeed(1))

const classes = (shape: number[], count: number) => tf.randomUniformInt(shape, 0, count)
const dense = (lib, units: number, more = {}) => lib.layers.dense({ units, ...more })
const regression = (lib) => [
  dense(lib, 4, { inputShape: [3], activation: 'tanh' }),
  dense(lib, 2, { activation: 'softplus' }),
]
const regressionData = () => [tf.randomNormal([22, 3]), tf.randomUniform([22, 2], 0.2, 1)]
const classifier = (lib) => [dense(lib, 3, { inputShape: [4], activation: 'softmax' })]

interface Program {
  layers(lib): unknown[]
  compile(lib): object
  data(): tf.Tensor[]
  fit?: object
}

const PROGRAMS: Record<string, Program> = {
  'a convolutional classifier': {
    layers: (lib) => [
      lib.layers.conv2d({
        inputShape: [8, 8, 1],
        kernelSize: 3,
        filters: 3,
        strides: 1,
        activation: 'relu',
        kernelInitializer: 'varianceScaling',
      }),
      lib.layers.maxPooling2d({ poolSize: [2, 2], strides: [2, 2] }),
      lib.layers.flatten(),
      dense(lib, 3, { activation: 'softmax' }),
    ],
    compile: (lib) => ({ optimizer: lib.train.adam(0.01), loss: 'categoricalCrossentropy', metrics: ['accuracy'] }),
    data: () => [tf.randomNormal([22, 8, 8, 1]), tf.oneHot(classes([22], 3), 3).cast('float32')],
  },
  'a regression with loss functions': {
    layers: (lib) => [dense(lib, 1, { inputShape: [1], useBias: true }), dense(lib, 1)],
    compile: (lib) => ({
      optimizer: lib.train.adam(),
      loss: lib.losses.meanSquaredError,
      metrics: ['mse', lib.metrics.meanAbsoluteError],
    }),
    data: () => [tf.randomNormal([22]), tf.randomNormal([22])],
  },
  'a binary classifier with penalties and class weights': {
    layers: (lib) => [
      dense(lib, 4, { inputShape: [3], kernelRegularizer: lib.regularizers.l2({ l2: 0.1 }), biasRegularizer: 'l1l2' }),
      lib.layers.batchNormalization(),
      dense(lib, 1, { activation: 'sigmoid', kernelRegularizer: lib.regularizers.l1() }),
    ],
    compile: () => ({ optimizer: 'sgd', loss: 'binaryCrossentropy', metrics: ['acc'] }),
    data: () => [tf.randomNormal([22, 3]), classes([22, 1], 2).cast('float32')],
    fit: { classWeight: { 0: 1, 1: 3 } },
  },
  'a text classifier': {
    layers: (lib) => [
      lib.layers.embedding({ inputDim: 6, outputDim: 3, inputLength: 4 }),
      lib.layers.gru({ units: 3, returnSequences: true }),
      lib.layers.lstm({ units: 3 }),
      dense(lib, 3),
      lib.layers.activation({ activation: 'softmax' }),
    ],
    compile: () => ({ optimizer: 'rmsprop', loss: 'sparseCategoricalCrossentropy', metrics: ['accuracy'] }),
    data: () => [classes([22, 4], 6).cast('float32'), classes([22], 3).cast('float32')],
  },
  'labels that do not add up to 1': {
    layers: classifier,
    compile: () => ({ optimizer: 'sgd', loss: 'categoricalCrossentropy' }),
    data: () => [tf.randomNormal([22, 4]), classes([22, 3], 2).cast('float32')],
  },
  'a nested, partly frozen model': {
    layers: (lib) => [
      lib.sequential({ layers: [dense(lib, 3, { inputShape: [3], trainable: false }), dense(lib, 3)] }),
      dense(lib, 2),
    ],
    compile: () => ({ optimizer: 'adagrad', loss: 'meanSquaredError' }),
    data: regressionData,
  },
}
const LOSSES =
  'meanAbsoluteError meanAbsolutePercentageError meanSquaredLogarithmicError hinge squaredHinge categoricalHinge logcosh ' +
  'kullbackLeiblerDivergence poisson cosineProximity categoricalCrossentropy'
for (const loss of LOSSES.split(' ')) {
  PROGRAMS[loss] = { layers: regression, compile: () => ({ optimizer: 'adam', loss }), data: regressionData }
}

describe('against TensorFlow.js', () => {
  test.each(Object.entries(PROGRAMS))('%s follows the same course', async (_, program) => {
    const data = program.data()
    const [ours, theirs] = [tf, tfjs].map((lib) => lib.sequential({ layers: program.layers(lib) }))
    theirs.setWeights(ours.getWeights().map(toTfjs))
    async function run(lib, model, [x, y]: tf.Tensor[]) {
      const events: string[] = []
      const callbacks = Object.fromEntries(
        ['onEpochBegin', 'onBatchBegin', 'onBatchEnd', 'onEpochEnd'].map((name) => [
          name,
          (index, logs) => void events.push(`${name} ${index} ${Object.keys(logs).sort().join()}`),
        ]),
      )
      model.compile(program.compile(lib))
      const fitted = await model.fit(x, y, {
        epochs: 3,
        batchSize: 6,
        shuffle: false,
        validationSplit: 0.25,
        callbacks,
        ...program.fit,
      })
      return {
        ...fitted,
        events,
        tensors: [...model.getWeights(), model.predict(x), ...[model.evaluate(x, y, { batchSize: 5 })].flat()],
      }
    }
    const [actual, expected] = [await run(tf, ours, data), await run(tfjs, theirs, data.map(toTfjs))]
    expect(actual.events).toEqual(expected.events)
    expect(actual.epoch).toEqual(expected.epoch)
    expect(ours.metricsNames).toEqual(theirs.metricsNames)
    expect(ours.outputs[0].shape).toEqual(theirs.outputs[0].shape)
    expect(ours.countParams()).toBe(theirs.countParams())
    for (const name in expected.history) expectNumbersClose(actual.history[name], expected.history[name], name)
    expected.tensors.forEach((tensor, index) => expectClose(actual.tensors[index], tensor, `tensor ${index}`))
  })

  test.each(Object.keys(tfjs.metrics))('tf.metrics.%s gives its values', (name) => {
    const labels = name.startsWith('sparse') ? classes([6], 3).cast('float32') : classes([6, 3], 2).cast('float32')
    const draws = tf.randomUniform([6, 3])
    const predictions = /precision|recall/.test(name) ? draws.round() : draws
    expectClose(tf.metrics[name](labels, predictions), tfjs.metrics[name](toTfjs(labels), toTfjs(predictions)))
  })
})

function line(optimizer: string | tf.Optimizer = 'sgd') {
  const model = tf.sequential()
  model.add(tf.layers.dense({ units: 1, inputShape: [1] }))
  model.compile({ loss: 'meanSquaredError', optimizer })
  return model
}
const xs = tf.tensor2d([-1, 0, 1, 2, 3, 4], [6, 1])
const ys = xs.mul(2).sub(1)

test('a line is learned', async () => {
  const model = line()
  await model.fit(xs, ys, { epochs: 800 })
  expect(model.predict(tf.tensor2d([10], [1, 1])).item()).toBeCloseTo(19, 1)
})

test.each([
  ['softmax', 'categoricalCrossentropy', [[0, 1]], 200, [-1, 1]],
  ['softmax', 'sparseCategoricalCrossentropy', [1], 200, [-1, 1]],
  ['sigmoid', 'binaryCrossentropy', [[0, 1]], 100, [-0.5, 0.5]],
] as const)('a saturated %s keeps its %s exact, and its gradient', async (activation, loss, labels, expected, bias) => {
  const weights = [tf.tensor([[100, -100]]), tf.zeros([2])]
  const model = tf.sequential({ layers: [tf.layers.dense({ units: 2, inputShape: [1], activation, weights })] })
  model.compile({ optimizer: tf.train.sgd(1), loss })
  expect(await model.trainOnBatch(tf.ones([1, 1]), tf.tensor(labels as any))).toBe(expected)
  expect(model.getWeights()[1].arraySync()).toEqual(bias)
})

test('each epoch sees every example once, beside its label, in an order that the seed repeats', async () => {
  async function orders() {
    tf.setSeed(7)
    const seen: number[] = []
    const model = tf.sequential({ layers: [tf.layers.dense({ units: 1, kernelInitializer: 'ones' })] })
    const loss = (labels: tf.Tensor, output: tf.Tensor) => (
      seen.push(...labels.dataSync()),
      output.sub(labels).square()
    )
    model.compile({ optimizer: 'sgd', loss })
    const { history } = await model.fit(tf.range(0, 10), tf.range(0, 10), { epochs: 2, batchSize: 4 })
    expect(history.loss).toEqual([0, 0])
    return [seen.slice(0, 10), seen.slice(10)]
  }
  const [first, second] = await orders()
  expect(first).not.toEqual(second)
  for (const order of [first, second]) expect(order.toSorted((a, b) => a - b)).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9])
  expect(await orders()).toEqual([first, second])
})

test('fit lets a timer stop it, and refuses to run twice at once', async () => {
  const model = line()
  setTimeout(() => (model.stopTraining = true))
  const fitting = model.fit(xs, ys, { epochs: 1e9 })
  await expect(model.fit(xs, ys)).rejects.toThrow(/await missing/)
  expect((await fitting).epoch.length).toBeGreaterThan(0)
  expect((await model.fit(xs, ys, { initialEpoch: 3, epochs: 5 })).epoch).toEqual([3, 4])
})

test('an error in a callback ends fit, and keeps the history so far', async () => {
  const model = line()
  const callbacks = {
    onEpochBegin: async (epoch: number) => (epoch === 2 ? Promise.reject(new Error('enough')) : null),
  }
  await expect(model.fit(xs, ys, { epochs: 5, callbacks })).rejects.toThrow('enough')
  expect(model.history!.epoch).toEqual([0, 1])
  expect((await model.fit(xs, ys)).epoch).toEqual([0])
})

test('earlyStopping stops a diverging run and goes back to its best weights', async () => {
  const model = line(tf.train.sgd(0.5))
  const callbacks = tf.callbacks.earlyStopping({ patience: 2, restoreBestWeights: true })
  const { epoch, history } = await model.fit(xs, ys, { epochs: 20, validationData: [xs, ys], callbacks })
  expect(epoch).toEqual([0, 1, 2])
  expectNumbersClose([(model.evaluate(xs, ys) as tf.Scalar).item()], [history.val_loss[0]])
})

test('accuracy, precision and recall suit what the model puts out', () => {
  function measure(activation: 'linear' | 'sigmoid', loss, metrics) {
    const model = tf.sequential({ layers: [tf.layers.activation({ activation })] })
    model.compile({ optimizer: 'sgd', loss, metrics })
    const results = model.evaluate(tf.tensor([0.2, 3, -1, -2]), tf.tensor([1, 1, 1, 0])) as tf.Scalar[]
    return results.slice(1).map((result) => result.item())
  }
  expect(measure('linear', tf.losses.sigmoidCrossEntropy, ['accuracy'])).toEqual([0.75])
  expectNumbersClose(measure('sigmoid', 'binaryCrossentropy', ['accuracy', 'precision', tf.metrics.recall]), [
    0.75,
    1,
    2 / 3,
  ])

  const model = tf.sequential({ layers: [tf.layers.flatten()] })
  model.compile({ optimizer: 'sgd', loss: tf.losses.sparseSoftmaxCrossEntropy, metrics: 'accuracy' })
  expect(model.evaluate(tf.eye(2), tf.tensor([0, 0], [2], 'int32'))[1].item()).toBe(0.5)
})

test('predict is the same in any batch size, and a tape sees through it', () => {
  const model = line()
  expectClose(model.predict(xs, { batchSize: 4 }), model.predictOnBatch(xs))
  const slope = tf.grad((x) => model.predict(x, { batchSize: 4 }).sum())(xs)
  expectClose(slope, tf.fill([6, 1], model.weights[0].item()))
})

test('summary lists shapes and counts', () => {
  const layers = [
    tf.layers.conv2d({ filters: 2, kernelSize: 3, inputShape: [5, 5, 1], name: 'edges' }),
    tf.layers.activation({ activation: (x) => x.mean([1, 2]), name: 'pool' }),
    tf.layers.batchNormalization({ name: 'norm' }),
  ]
  const lines: string[] = []
  tf.sequential({ layers }).summary(null, null, (text) => lines.push(text))
  expect(lines).toEqual([
    'Layer (type)                Output shape   Param #',
    '==================================================',
    'edges (Conv2D)              [null,3,3,2]   20',
    'pool (Activation)           [null,2]       0',
    'norm (BatchNormalization)   [null,2]       8',
    '==================================================',
    'Total params: 28',
    'Trainable params: 24',
    'Non-trainable params: 4',
  ])
})

function compiledClassifier(loss: string) {
  const model = tf.sequential({ layers: classifier(tf) })
  model.compile({ optimizer: 'sgd', loss })
  return model
}

test.each<[(model: any) => unknown, RegExp]>([
  [() => tf.sequential({ layers: classifier(tf) }).fit(xs, ys), /compile/],
  [() => tf.sequential().predict(xs), /no layers/],
  [() => tf.sequential({ layers: [dense(tf, 1)] }).summary(), /inputShape/],
  [
    () => compiledClassifier('categoricalCrossentropy').fit(tf.ones([2, 4]), tf.ones([2])),
    /sparseCategoricalCrossentropy/,
  ],
  [() => compiledClassifier('sparseCategoricalCrossentropy').fit(tf.ones([2, 4]), tf.ones([2, 3])), /one-hot/],
  [(m) => m.fit([1, 2], [3, 4]), /x must be one tensor/],
  [(m) => m.fit(xs, tf.ones([5, 1])), /same number of rows/],
  [(m) => m.fit(xs, tf.ones([6, 2])), /labels float32\[6,2\] and the output float32\[6,1\]/],
  [(m) => m.predict(tf.ones([1, 6])), /takes batches of shape \[null,1\], but got \[1,6\]/],
  [(m) => m.fit(xs, ys, { epoch: 3 }), /no option "epoch"/],
  [(m) => m.fit(xs, ys, { stepsPerEpoch: 3 }), /Slice the data/],
  [(m) => m.fit(xs, ys, { validationSplit: 0.9 }), /leaves one side/],
  [(m) => m.fit(xs, ys, { callbacks: { onEpochEnds() {} } }), /no callback onEpochEnds/],
  [(m) => m.fit(xs, ys, { callbacks: tf.callbacks.earlyStopping() }), /watches "val_loss"/],
  [(m) => ((m.trainable = false), m.fit(xs, ys)), /no trainable weights/],
  [(m) => m.compile({ optimizer: 'sgd', loss: 'mean_squared_error' }), /one of .*meanSquaredError/],
  [(m) => m.compile({ optimizer: tf.train.adam, loss: 'mse' }), /tf.train.adam\(0.01\)/],
  [(m) => m.add(tf.layers.dense), /add takes a layer/],
  [(m) => m.save('file://model'), /saveCheckpoint/],
])('%s is refused', async (action, message) => {
  const failure = (async () => action(line()))()
  await expect(failure).rejects.toThrow(tf.TapescopeError)
  await expect(failure).rejects.toThrow(message)
})
