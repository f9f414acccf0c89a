import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { planMemory } from '../../kernel/graph/program/memory.ts'
import { hooks } from '../../kernel/runtime/hooks.ts'
import { addon } from '../../kernel/runtime/native/addon.ts'
import { cancelKernelsOn } from '../../kernel/runtime/native/launch.ts'
import { expectError } from '../autodiff/support.ts'
import { bits, callsOf } from './support.ts'

const { layers } = tf
const MODELS = {
  dense: () => [
    [8, 2],
    [layers.dense({ units: 32, activation: 'relu' }), layers.dropout({ rate: 0.2 })],
  ],
  convolutional: () => [
    [2, 6, 6, 1],
    [
      layers.conv2d({ filters: 2, kernelSize: 3 }),
      layers.batchNormalization(),
      layers.maxPooling2d({ poolSize: 2 }),
      layers.flatten(),
    ],
  ],
  recurrent: () => [[2, 5, 3], [layers.lstm({ units: 4 })]],
}

function training(wrap, model = 'dense', optimizer: tf.Optimizer = tf.train.adam(0.01)) {
  tf.setSeed(2)
  const [shape, stack] = MODELS[model]()
  const all = [...stack, layers.dense({ units: 1 })]
  const x = tf.randomNormal(shape)
  const predict = (input) => all.reduce((h, layer) => layer.apply(h, { training: true }), input)
  predict(x)
  const step = wrap((input) => optimizer.minimize(() => predict(input).square().mean(), true))
  return { step: () => step(x), weights: () => bits(all.flatMap((layer) => layer.getWeights())), optimizer }
}

describe('a traced training step', () => {
  const cases = [
    ...Object.keys(MODELS).map((model) => [model, 'adam']),
    ...['sgd', 'momentum', 'rmsprop', 'adagrad', 'adadelta', 'adamax'].map((rule) => ['dense', rule]),
  ]
  test.each(cases)('of a %s model with %s is one native call, and gives the bits of eager steps', (model, rule) => {
    const [eager, traced] = [(f) => f, tf.trace].map((wrap) => {
      const { step, weights, optimizer } = training(
        wrap,
        model,
        tf.train[rule](0.01, ...(rule === 'momentum' ? [0.9] : [])),
      )
      const losses = [step(), step()]
      optimizer.learningRate /= 2
      const calls = callsOf(() => losses.push(step(), step()))
      return { calls, results: [bits(losses), weights(), optimizer.iterations] }
    })
    expect(traced.calls).toEqual({ programs: 2, ops: 0 })
    expect(traced.results).toEqual(eager.results)
  })

  test('keeps its temporaries in one buffer, which each call and each later op uses again', () => {
    const programs = vi.spyOn(addon, 'runProgram')
    onTestFinished(() => programs.mockRestore())
    const chain = tf.trace((x) => Array.from({ length: 100 }).reduce((h: any) => h.sin(), x))
    const x = tf.ones([1000])
    const [first, second] = [chain(x), chain(x.neg())]
    const [arena, again] = programs.mock.calls.map(([, buffers]) => buffers[0])
    expect(again).toBe(arena)
    expect(arena.byteLength).toBeLessThan(3 * 4000)
    expect(bits(first)).toEqual(bits(second.neg()))
  })

  test('temporaries that live at the same time never overlap', () => {
    tf.setSeed(5)
    const draws = tf.randomUniform([200, 2], 0, 1).arraySync() as number[][]
    const all = draws.map(([size, life], first) => ({
      bytes: (size * 999) | 0,
      first,
      last: first + ((life * 20) | 0),
    }))
    const { offsets, bytes } = planMemory(all)
    const clashes = all.flatMap((a, i) =>
      all.filter(
        (b, j) => i < j && b.first <= a.last && offsets[i] < offsets[j] + b.bytes && offsets[j] < offsets[i] + a.bytes,
      ),
    )
    expect(clashes).toEqual([])
    expect(bytes).toBeLessThan(21 * 1024)
  })
})

describe('an interrupt', () => {
  function cancelFlag() {
    const flag = new Int32Array(new SharedArrayBuffer(4))
    cancelKernelsOn(flag)
    onTestFinished(() => {
      Atomics.store(flag, 0, 0)
      hooks.poll = undefined
    })
    return flag
  }

  test('leaves the weights, the optimizer and the random numbers as they were before the step', () => {
    const flag = cancelFlag()
    const [interrupted, undisturbed] = [true, false].map((isInterrupted) => {
      const { step, weights, optimizer } = training(tf.trace)
      step()
      if (isInterrupted) {
        Atomics.store(flag, 0, 1)
        expectError(step, 'CANCELLED', /cancelled/)
        Atomics.store(flag, 0, 0)
      }
      return [bits(step()), weights(), optimizer.iterations]
    })
    expect(interrupted).toEqual(undisturbed)
  })

  test('stops a native call that is under way', async () => {
    const flag = cancelFlag()
    const [w, optimizer] = [tf.variable(tf.eye(1500)), tf.train.sgd(0.1)]
    const predict = (x) => Array.from({ length: 20 }).reduce((h: any) => h.matMul(w), x)
    const step = tf.trace((x) => optimizer.minimize(() => predict(x).mean()))
    const started = new Int32Array(new SharedArrayBuffer(4))
    const code = `
      const { flag, started } = require('node:worker_threads').workerData
      Atomics.wait(started, 0, 0)
      Atomics.store(flag, 0, 1)`
    const worker = new Worker(code, { eval: true, workerData: { flag, started } })
    await once(worker, 'online')
    const { runProgram } = addon
    const programs = vi.spyOn(addon, 'runProgram').mockImplementation((...args) => {
      Atomics.store(started, 0, 1)
      Atomics.notify(started, 0)
      return runProgram(...args)
    })
    onTestFinished(() => programs.mockRestore())
    const before = w.storage
    expectError(() => step(tf.ones([1500, 1500])), 'CANCELLED', /cancelled/)
    expect([w.storage === before, optimizer.iterations, programs.mock.calls.length]).toEqual([true, 0, 1])
  })
})
