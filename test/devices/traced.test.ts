// A traced training step gives the bits of the eager one, wherever it runs.
import { expect, onTestFinished, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { attachRecorder } from '../debugger/recorded.ts'
import { bad, cpu, rejectsWith } from './support.ts'

const STEPS = 4
const plain = (fn) => fn

function parallelDevice(async: boolean) {
  const device = new tf.ParallelDevice(['CPU:0', 'CPU:1'], { async })
  onTestFinished(() => device.close())
  return device
}

function data() {
  tf.setSeed(3)
  return [tf.randomNormal([8, 3]), tf.randomNormal([8, 2]), tf.randomNormal([3, 2])]
}

function stepFor(w, reduce = plain) {
  const optimizer = tf.train.adam(0.1)
  return (x, y) => {
    const tape = new tf.GradientTape()
    const loss = tape.record(() => x.matMul(w).tanh().sub(y).square().mean())
    optimizer.applyGradients([[reduce(tape.gradient(loss, w)), w]])
    return loss
  }
}

function trainAlone(wrap, around = (body) => body()) {
  const [x, y, initial] = data()
  const w = tf.variable(initial)
  const step = wrap(stepFor(w))
  const losses = Array.from({ length: STEPS }, () => around(() => step(x, y)))
  return [losses.map((loss) => loss.item()), w.arraySync()]
}

function trainInParallel(wrap, async: boolean) {
  const device = parallelDevice(async)
  const [x, y, initial] = data()
  const [xs, ys] = [x, y].map((it) => device.pack(it.split(2)))
  const w = tf.device(device.name, () => tf.variable(initial.to(device.name)))
  const step = wrap(stepFor(w, (gradient) => tf.collective.allReduce(gradient, 'mean')))
  for (let count = 0; count < STEPS; count++) tf.device(device.name, () => step(xs, ys))
  return device.unpack(w).map((part) => part.arraySync())
}

test.each([false, true])('on an executor, with the recorder on: %s', (isRecorded) => {
  const executor = new tf.Executor({ async: true })
  const train = () => trainAlone(tf.trace, (body) => tf.withExecutor(executor, body))
  const expected = trainAlone(plain)
  expect(isRecorded ? attachRecorder().cell('a', train) : train()).toEqual(expected)
})

test('one trace serves calls with and without an executor', () => {
  const executor = new tf.Executor({ async: true })
  let calls = 0
  const sometimes = (body) => (calls++ % 2 === 0 ? tf.withExecutor(executor, body) : body())
  expect(trainAlone(tf.trace, sometimes)).toEqual(trainAlone(plain))
})

test.each([
  [false, false],
  [true, false],
  [true, true],
])('on a parallel device with an all-reduce; async: %s, recorded: %s', (async, isRecorded) => {
  const expected = trainInParallel(plain, false)
  const train = () => trainInParallel(tf.trace, async)
  expect(isRecorded ? attachRecorder().cell('a', train) : train()).toEqual(expected)
  const whole = trainAlone(plain)[1].flat()
  expected[1].flat().forEach((weight, index) => expect(weight).toBeCloseTo(whole[index], 5))
})

test('one trace serves plain and parallel tensors, and is differentiated on each component', () => {
  const device = parallelDevice(false)
  const cube = tf.trace((x) => x.mul(x).mul(x))
  expect(cube(tf.scalar(2)).item()).toBe(8)
  const p = device.pack([tf.scalar(1), tf.scalar(2)])
  const slopes = device.unpack(tf.device(device.name, () => tf.grad(cube)(p)))
  expect(slopes.map((it) => [it.item(), it.device])).toEqual([
    [3, cpu(0)],
    [12, cpu(1)],
  ])
  expect(cube(tf.scalar(3)).item()).toBe(27)
})

test('a traced function may pack, enter the scope and unpack', () => {
  const device = parallelDevice(false)
  const total = tf.trace((x) => {
    const p = device.pack(x.split(2))
    return device.unpack(tf.device(device.name, () => tf.collective.allReduce(p.square().sum(), 'sum')))[0]
  })
  expect([total(tf.tensor([1, 2, 3, 4])).item(), total(tf.tensor([0, 1, 0, 2])).item()]).toEqual([30, 5])
})

test('components of different shapes are each right', () => {
  const device = parallelDevice(false)
  const centred = tf.trace((x) => x.sub(x.mean()))
  const p = device.pack([tf.tensor([1, 3]), tf.tensor([0, 3, 6])])
  expect(device.unpack(tf.device(device.name, () => centred(p))).map((it) => it.arraySync())).toEqual([
    [-1, 1],
    [-3, 0, 3],
  ])
})

test('a traced step behind a failure changes nothing', async () => {
  const executor = new tf.Executor({ async: true })
  const v = tf.variable(1)
  const step = tf.trace((x) => v.assignAdd(x).mul(2))
  const one = tf.scalar(1)
  step(one)
  tf.withExecutor(executor, () => (bad(), step(one)))
  await rejectsWith(executor.wait(), 'INVALID_ARGUMENT')
  executor.clearError()
  expect([v.item(), tf.withExecutor(executor, () => step(one)).item()]).toEqual([2, 6])
})

test.each([
  ['allReduce', (x) => tf.collective.allReduce(x, 'max')],
  ['allGather', (x) => tf.collective.allGather(x)],
  ['broadcast', (x) => tf.collective.broadcast(x, 1)],
])('%s has its gradient inside a trace and around one, and refuses a plain tensor at the call', (_, exchange) => {
  const device = parallelDevice(false)
  const p = device.pack([tf.tensor([1, 5]), tf.tensor([3, 4])])
  const f = (x) => exchange(x.sin()).square().mean().mul(x.sum())
  const parts = (fn) => device.unpack(tf.device(device.name, () => fn(p))).map((it) => it.arraySync())
  const expected = parts(tf.grad(f))
  expect([parts(tf.trace(tf.grad(f))), parts(tf.grad(tf.trace(f)))]).toEqual([expected, expected])
  expect(() => tf.trace(exchange)(tf.ones([2]))).toThrow(/takes a parallel tensor, but this one is on CPU:0/)
})

test('a gradient inside a trace passes through pack and unpack', () => {
  const device = parallelDevice(false)
  const second = (x) => {
    const p = device.pack(x.split(2))
    return device.unpack(tf.device(device.name, () => p.square().sum()))[1]
  }
  expect(
    tf
      .trace(tf.grad(second))(tf.tensor([1, 2, 3, 4]))
      .arraySync(),
  ).toEqual([0, 0, 6, 8])
})

test('a layer that is built in a traced step starts equal on all components, and stays so', () => {
  const device = parallelDevice(true)
  const [xs, ys] = data()
    .slice(0, 2)
    .map((it) => device.pack(it.split(2)))
  const [layer, optimizer] = [tf.layers.dense({ units: 2 }), tf.train.momentum(0.1, 0.9)]
  const step = tf.trace((x, y) => {
    const tape = new tf.GradientTape()
    const loss = tape.record(() => layer.apply(x).sub(y).square().mean())
    const weights = layer.trainableWeights
    optimizer.applyGradients(
      tape.gradient(loss, weights).map((g, at) => [tf.collective.allReduce(g, 'mean'), weights[at]]),
    )
    return tf.collective.allReduce(loss, 'mean')
  })
  const losses = [0, 1, 2].map(() => device.unpack(tf.device(device.name, () => step(xs, ys)))[0].item())
  const [first, second] = device.unpack(layer.getWeights()[0])
  expect(first.arraySync()).toEqual(second.arraySync())
  expect(losses[2]).toBeLessThan(losses[0])
})
