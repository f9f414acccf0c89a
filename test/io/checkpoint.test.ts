import fc from 'fast-check'
import { expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { bytesAt, expectFailure, fileOf, fixture, fixtureBytes, plain } from './files.ts'

function makeModel(units = 4) {
  return tf.sequential({
    layers: [
      tf.layers.dense({ units, inputShape: [2], activation: 'tanh' }),
      tf.layers.batchNormalization(),
      tf.layers.dropout({ rate: 0.3 }),
      tf.layers.dense({ units: 1, name: 'head' }),
    ],
  })
}

const OPTIMIZERS = {
  sgd: () => tf.train.sgd(0.05),
  momentum: () => tf.train.momentum(0.05, 0.9),
  rmsprop: () => tf.train.rmsprop(0.01, 0.9, 0.5, null, true),
  adam: () => tf.train.adam(0.05),
  adamw: () => tf.train.adamw({ learningRate: 0.05, weightDecay: 0.1 }),
}

test.each(Object.entries(OPTIMIZERS))(
  'training with %s resumes bit for bit, with shuffling and dropout',
  async (_, make) => {
    tf.setSeed(1)
    const [x, y] = [tf.randomNormal([20, 2]), tf.randomNormal([20, 1])]
    const start = () => {
      const [model, optimizer] = [makeModel(), make()]
      model.compile({ optimizer, loss: 'meanSquaredError' })
      return { model, optimizer }
    }
    const finish = async ({ model }: { model: tf.Sequential }) => {
      await model.fit(x, y, { epochs: 2, batchSize: 8 })
      return model.getWeights().map(plain)
    }
    const first = start()
    await finish(first)
    first.optimizer.learningRate /= 2
    await tf.io.saveCheckpoint('memory://run', first)
    const expected = await finish(first)

    tf.setSeed(99)
    for (const run of [start(), first]) {
      await tf.io.loadCheckpoint('memory://run', run)
      expect(await finish(run)).toEqual(expected)
    }
  },
)

test('keys come from the structure, whatever the variables are called', async () => {
  class Block {
    readonly size = 3
    readonly mask = tf.ones([1])
    readonly self = this
    constructor(readonly gain: tf.Variable) {}
  }
  const make = (start: number) => {
    const [a, b, c] = [0, 1, 2].map((offset) => tf.variable([start + offset], true, 'w'))
    return { list: [a, b], parts: { tied: a, block: new Block(c) }, optimizer: tf.train.adam(0.1) }
  }
  const step = ({ list: [a, b], optimizer }: ReturnType<typeof make>) =>
    optimizer.minimize(() => b.square().sub(a).sum())
  const [saved, loaded] = [make(1), make(10)]
  step(saved)
  await tf.io.saveCheckpoint('memory://keys', { ...saved, epoch: 3, best: Infinity, note: '7', done: false })
  expect(Object.keys(await tf.io.readSafetensors('memory://keys'))).toEqual([
    'list/0',
    'list/1',
    'parts/block/gain',
    'optimizer/list/0/m',
    'optimizer/list/0/v',
    'optimizer/list/1/m',
    'optimizer/list/1/v',
  ])
  const { optimizer, parts, list } = loaded
  const values = await tf.io.loadCheckpoint('memory://keys', { optimizer, parts, list })
  expect(values).toEqual({ epoch: 3, best: Infinity, note: '7', done: false })
  for (const run of [saved, loaded]) step(run)
  expect(loaded.list.map(plain)).toEqual(saved.list.map(plain))
  expect(parts.block.gain.arraySync()).toEqual([3])
})

test('a mismatch lists every difference and changes nothing', async () => {
  const extra = tf.variable([1])
  await tf.io.saveCheckpoint('memory://a', {
    model: makeModel(),
    optimizer: tf.train.adam(),
    more: { extra, gone: tf.variable(1) },
  })
  extra.assign(tf.tensor([2]))
  const model = makeModel(5)
  const before = model.getWeights().map(plain)
  const loading = tf.io.loadCheckpoint('memory://a', {
    model,
    optimizer: tf.train.sgd(1),
    more: { extra, added: tf.variable(1) },
  })
  for (const line of [
    '"model/Dense#1/kernel" is float32[2,4] in the file, but float32[2,5] here',
    '"optimizer" is "AdamOptimizer(m,v)" in the file, but "SGDOptimizer()" here',
    '"more/added" is not in the file',
    '"more/gone" is in the file, but has nothing to load into',
  ]) {
    await expectFailure(loading, 'FAILED_PRECONDITION', line)
  }
  expect(model.getWeights().map(plain)).toEqual(before)
  expect(extra.arraySync()).toEqual([2])
})

test('weights load without their optimizer, and then leave the random state alone', async () => {
  const [model, copy] = [makeModel(), makeModel()]
  model.compile({ optimizer: 'adam', loss: 'mse' })
  await model.fit(tf.randomNormal([4, 2]), tf.ones([4, 1]))
  await tf.io.saveCheckpoint('memory://b', { model, optimizer: model.optimizer })
  tf.setSeed(5)
  const draw = tf.randomNormal([]).item()
  tf.setSeed(5)
  await tf.io.loadCheckpoint('memory://b', { model: copy })
  expect(tf.randomNormal([]).item()).toBe(draw)
  expect(copy.getWeights().map(plain)).toEqual(model.getWeights().map(plain))
  await expectFailure(
    tf.io.saveCheckpoint('memory://b', { optimizer: model.optimizer }),
    'INVALID_ARGUMENT',
    /together with/,
  )
})

test('what could not be loaded again is not saved', async () => {
  const save = (contents: any) => tf.io.saveCheckpoint('memory://c', contents)
  await expectFailure(save({ p: { w: tf.ones([1]) } }), 'INVALID_ARGUMENT', /"p\/w" is a tensor/)
  await expectFailure(save({ layer: tf.layers.dense({ units: 1 }) }), 'FAILED_PRECONDITION', /inputShape/)
  await expectFailure(save({ model: undefined }), 'INVALID_ARGUMENT', /"model" is undefined/)
  await expectFailure(save(makeModel()), 'INVALID_ARGUMENT', /as \{ model, optimizer \}/)
  await expectFailure(save({ 'a/b': tf.variable(1), a: { b: tf.variable(2) } }), 'INVALID_ARGUMENT', /key "a\/b"/)
})

function sampleRun() {
  const model = tf.sequential({ layers: [tf.layers.dense({ units: 1, inputShape: [2] })] })
  const optimizer = tf.train.momentum(1, 0.5)
  return { model, optimizer }
}

// The sample was saved after one step on sum(model([[1, 2]])) from zeros, with a learning rate of 0.25.
test('the committed sample of version 1 loads and trains on', async () => {
  const { model, optimizer } = sampleRun()
  expect(await tf.io.loadCheckpoint(fixture('checkpoint-v1.safetensors'), { model, optimizer })).toEqual({ epoch: 1 })
  expect(model.getWeights().map((weight) => weight.arraySync())).toEqual([[[-0.25], [-0.5]], [-0.25]])
  expect([optimizer.iterations, optimizer.learningRate]).toEqual([1, 0.25])
  optimizer.minimize(() => model.apply(tf.tensor([[1, 2]])).sum())
  expect(model.getWeights()[0].arraySync()).toEqual([[-0.625], [-1.25]])
})

test('other versions, other files and damaged metadata are refused', async () => {
  await tf.io.writeSafetensors(fileOf(), {}, { metadata: { tapescope_checkpoint: '2' } })
  await expectFailure(tf.io.loadCheckpoint(fileOf(bytesAt('test://file')), sampleRun()), 'UNIMPLEMENTED', /version "2"/)
  await expectFailure(
    tf.io.loadCheckpoint(fixture('dtypes.safetensors'), sampleRun()),
    'INVALID_ARGUMENT',
    /readSafetensors/,
  )
  await fc.assert(
    fc.asyncProperty(fc.nat(), fc.constantFrom(...Buffer.from('0-e"[]x.')), async (at, byte) => {
      const bytes = fixtureBytes('checkpoint-v1.safetensors')
      bytes[at % bytes.length] = byte
      const run = sampleRun()
      const before = run.model.getWeights().map(plain)
      await tf.io.loadCheckpoint(fileOf(bytes), run).catch((error) => {
        expect(error).toBeInstanceOf(tf.TapescopeError)
        expect(run.model.getWeights().map(plain)).toEqual(before)
      })
    }),
    { seed: 1, numRuns: 300 },
  )
})
