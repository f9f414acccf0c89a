import { expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { decodeMessage, encodeMessage } from '../../shared/protocol/codec.ts'
import { ABSENT, updateRatio } from '../../shared/recording/training.ts'
import { attachRecorder, MB } from './recorded.ts'

function recorded(budget?: number) {
  const recorder = attachRecorder(budget)
  const history = (maxRows = 1 << 20, range = {}) =>
    recorder.ask({ type: 'training', run: recorder.lastRun().id, maxRows, ...range }).history
  const keptSteps = () => recorder.lastRun().recordings.map(({ step }) => step)
  return { ...recorder, history, keptSteps }
}

const near = (values: number[]) => values.map((value) => expect.closeTo(value, 5))
const rms = (...values: number[]) => Math.hypot(...values) / Math.sqrt(values.length)

/** Ways to take one step of size 0.25 down the sum of squares of w, each of which halves it. */
const WAYS: Record<string, (w: tf.Variable) => () => void> = {
  'an optimizer': (w) => {
    const optimizer = tf.train.sgd(0.25)
    return () => optimizer.minimize(() => w.square().sum())
  },
  'a tape and an assignment': (w) => () => {
    const tape = new tf.GradientTape()
    const loss = tape.record(() => w.square().sum())
    w.assignSub(tape.gradient(loss, w)!.mul(0.25))
  },
  'tf.grad and two assignments': (w) => () => {
    const gradient = tf.grad((x) => x.square().sum())(w)
    w.assignSub(gradient.mul(0.125)).assignSub(gradient.mul(0.125))
  },
  'four tapes summed in a variable': (w) => {
    const sum = tf.variable(tf.zerosLike(w))
    return () => {
      for (let part = 0; part < 4; part++) sum.assignAdd(tf.grad((x) => x.square().sum())(w))
      w.assignSub(sum.div(16))
      sum.assign(tf.zerosLike(w))
    }
  },
}

test.each(Object.keys(WAYS))('a step is one update, made by %s', (way) => {
  const { cell, history, keptSteps } = recorded()
  cell('a', () => {
    const step = WAYS[way](tf.variable(tf.tensor([3, 0, -4]), true, 'w'))
    for (let count = 0; count < 3; count++) step()
  })
  const { steps, step, loss, sources } = history()
  expect([steps, [...step], [...loss]]).toEqual([3, [1, 2, 3], [25, 6.25, 1.5625]])
  expect(keptSteps().filter(Boolean)).toEqual([1, 2, 3])
  expect(sources.map(({ name, shape }) => [name, shape])).toEqual([['w', [3]]])
  const [w] = sources
  expect([...w.gradientRms]).toEqual(near([1, 0.5, 0.25].map((scale) => scale * rms(6, 0, 8))))
  expect([...w.gradientMax]).toEqual([8, 4, 2])
  expect([...w.zeroShare]).toEqual(near([1 / 3, 1 / 3, 1 / 3]))
  expect([0, 1, 2].map((row) => updateRatio(w, row))).toEqual(near([0.5, 0.5, 0.5]))
})

test('gradients that come from no tape make steps too', () => {
  const { cell, history } = recorded()
  cell('a', () => {
    const [w, optimizer] = [tf.variable(tf.scalar(1)), tf.train.sgd(0.1)]
    for (const size of [2, 3]) optimizer.applyGradients([[tf.scalar(size), w]])
  })
  expect([...history().sources[0].gradientRms]).toEqual([2, 3])
})

test('variables are listed by depth, and two optimizers that take turns leave gaps that sampling fills', () => {
  const { cell, history } = recorded()
  cell('a', () => {
    const [c, b, a] = ['c', 'b', 'a'].map((name) => tf.variable(tf.scalar(1), true, name))
    const optimizer = tf.train.sgd(0)
    for (let turn = 0; turn < 8; turn++) {
      optimizer.minimize(() => a.mul(2).add(b), false, [b, a])
      optimizer.minimize(() => c.mul(5))
    }
  })
  const gradients = (maxRows: number) => history(maxRows).sources.map((it) => [it.name, ...it.gradientRms.slice(-2)])
  expect(gradients(16).flat()).toEqual(['a', 2, ABSENT, 'b', 1, ABSENT, 'c', ABSENT, 5])
  expect(gradients(4).flat()).toEqual(['a', 2, 2, 'b', 1, 1, 'c', 5, 5])
})

test('a sample keeps a spike, the first wrong step and the one before it, and crosses the wire whole', () => {
  const { cell, history } = recorded()
  cell('a', () => {
    const [w, optimizer] = [tf.variable(tf.scalar(1)), tf.train.sgd(0)]
    for (let step = 1; step <= 1000; step++) optimizer.minimize(() => w.add({ 333: 99, 703: Infinity }[step] ?? 0))
  })
  const sample = history(8)
  expect([...sample.step]).toEqual([1, 128, 256, 384, 512, 640, 702, 703, 768, 896, 1000])
  expect([sample.loss[3], sample.highestLoss[3], sample.loss[7], sample.firstWrongStep]).toEqual([
    1,
    100,
    Infinity,
    703,
  ])
  expect([...history(8, { from: 331, to: 334 }).loss]).toEqual([1, 1, 100, 1])
  expect(decodeMessage(encodeMessage(sample))).toEqual(sample)
})

test.each([512, 2])('a NaN gradient under a finite loss keeps its tape and the step before, in %i MB', (megabytes) => {
  const { cell, history, lastRun } = recorded(megabytes * MB)
  cell('a', () => {
    const w = tf.variable(tf.ones([MB / 16]))
    for (let step = 1; step <= 60; step++) {
      const parts = [1, step === 37 ? 0 : 1, 1].map((scale) => tf.grad((x) => x.mul(scale).sqrt().mean().add(step))(w))
      w.assignSub(tf.addN(parts).mul(0.01))
    }
  })
  const { firstWrongStep, loss, sources } = history()
  expect([firstWrongStep, Number.isFinite(loss[36]), sources[0].gradientRms[36]]).toEqual([37, true, NaN])
  const { recordings } = lastRun()
  const before = recordings.findIndex(({ step }) => step === 36)
  const tapeBefore = recordings.slice(0, before + 1).findLast(({ hasBackward }) => hasBackward)!
  expect(Math.round(tapeBefore.target!)).toBe(1 + 36)
  const around = recordings.slice(before, before + 4)
  expect(around).toMatchObject([{ step: 36 }, { isWrong: false }, { isWrong: true }, { step: 37, isWrong: false }])
})

test('a history that outgrows its share of the budget is thinned, and still spans the run', () => {
  const { cell, history, recorder } = recorded(MB)
  cell('a', () => {
    const [w, optimizer] = [tf.variable(tf.scalar(1)), tf.train.sgd(0)]
    for (let step = 1; step <= 12_000; step++) optimizer.minimize(() => w.mul(step))
  })
  const { step, sources, steps } = history()
  expect([steps, step[0], step.at(-1)]).toEqual([12_000, 1, 12_000])
  expect(step.length).toBeLessThan(MB / 4 / 60)
  expect([...sources[0].gradientRms]).toEqual([...step])
  expect(recorder.bytes).toBeLessThan(MB)
})

test("a cell's previous run stays whole, and older ones keep their ends and their history", () => {
  const { cell, log, ask } = recorded()
  for (let run = 0; run < 3; run++) {
    cell('a', () => Array.from({ length: 6 }, WAYS['an optimizer'](tf.variable(tf.ones([2])))))
  }
  const runs = log.runs().sort((a, b) => a.id - b.id)
  expect(runs.map(({ recordings }) => recordings.map(({ step }) => step).join(''))).toEqual(['16', '123456', '123456'])
  expect(ask({ type: 'training', run: runs[0].id, maxRows: 10 }).history.step).toHaveLength(6)
})

test('the first steps are kept after a long evaluation, and samples keep tapes that were cut off from their updates', () => {
  const { cell, lastRun } = recorded(64 * MB)
  cell('a', () => {
    const w = tf.variable(tf.ones([MB / 16]))
    const busy = (x: tf.Tensor) => Array.from({ length: 40 }).reduce((it: tf.Tensor) => it.neg(), x)
    busy(busy(w))
    for (let step = 1; step <= 20; step++) w.assignSub(busy(tf.grad((x) => x.mean().add(step))(w)).mul(0))
  })
  const tapes = lastRun().recordings.filter(({ hasBackward }) => hasBackward)
  expect(tapes.map(({ target }) => target! - 1)).toEqual(expect.arrayContaining([1, 2, 3, 16, 20]))
})

test('track files numbers under the steps taken so far, and a bad call adds nothing', () => {
  const { cell, history, recorder } = recorded()
  cell('a', () => {
    const [w, optimizer] = [tf.variable(tf.scalar(1)), tf.train.sgd(0.5)]
    recorder.track({ w })
    for (let step = 1; step <= 2; step++) {
      optimizer.minimize(() => w.mul(1))
      recorder.track({ w, rate: 0.5 })
    }
    expect(() => recorder.track({ w, bad: tf.ones([2]) })).toThrow('"bad" must be one number, but is float32[2]')
    expect(() => recorder.track({ bad: '1' })).toThrow('"bad" must be a number')
    expect(() => recorder.track(0.5)).toThrow('as in track({ accuracy })')
  })
  expect(history().tracked.map(({ name, step, value }) => [name, [...step], [...value]])).toEqual([
    ['w', [0, 1, 2], [1, 0.5, 0]],
    ['rate', [1, 2], [0.5, 0.5]],
  ])
})

test('recording changes no bit of a training run', () => {
  const train = () => {
    tf.setSeed(3)
    const layers = [tf.layers.dense({ units: 8, activation: 'tanh' }), tf.layers.dropout({ rate: 0.3 })]
    const optimizer = tf.train.adam(0.01)
    const loss = () => layers.reduce((x, layer) => layer.apply(x, { training: true }), tf.randomNormal([4, 3])).square()
    const losses = Array.from({ length: 50 }, () => optimizer.minimize(() => loss().mean(), true).item())
    return [losses, layers[0].trainableWeights.map((weight) => weight.arraySync())]
  }
  const unrecorded = train()
  expect(recorded(MB).cell('a', train)).toEqual(unrecorded)
})
