import { expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { align } from '../../shared/recording/comparison.ts'
import { briefName, layersOf } from '../../shared/recording/layers.ts'
import { BINS_A_DECADE, LOWEST_DECADE } from '../../shared/recording/profiles.ts'
import { attachRecorder } from '../debugger/recorded.ts'

test('a first step, which also made the data, lines up with a later one', () => {
  const { cell, open, lastRun, name } = attachRecorder()
  cell('a', () => {
    const [x, w] = [name('x', tf.ones([2]).mul(3)), name('w', tf.variable(tf.ones([2])))]
    for (let step = 0; step < 2; step++) tf.train.sgd(0.1).minimize(() => name('h', x.mul(w)).sum())
  })
  const [a, b] = lastRun().recordings.map(({ id }) => open(id).history)
  const { counterparts, fork } = align(a, b)
  expect(fork).toBeUndefined()
  const names = [a, b].map((tape, side) =>
    counterparts.map((it) => (it.isGradient ? '∂' : '') + tape.nameOf(it.nodes[side])),
  )
  expect(names[0]).toEqual(['x', 'w', 'h', 'target', '∂target', '∂h', '∂w'])
  expect(names[1]).toEqual(names[0])
})

test.each([
  ['a setting', (h: tf.Tensor) => h.add(h.neg()).sum(1).sum(), 'Sum'],
  ['an operand', (h: tf.Tensor) => h.neg().add(h).sum(0).sum(), 'AddV2'],
  ['a further op', (h: tf.Tensor) => h.add(h.neg()).sum(0).sum().neg(), 'no more ops'],
])('tapes that differ in %s fork there', (_, edited, description) => {
  const { cell, open } = attachRecorder()
  const [a, b] = [(h: tf.Tensor) => h.add(h.neg()).sum(0).sum(), edited].map((f) => {
    cell('a', () => tf.grad(f)(tf.ones([2, 2])))
    return open().history
  })
  const { descriptions } = align(a, b).fork!
  expect(descriptions[0]).toContain(description)
  expect(descriptions[0]).not.toBe(descriptions[1])
})

test('a digest tells two orders of the same elements apart, and magnitudes are counted by decade', () => {
  const { cell, open, ask, name } = attachRecorder()
  const lists = { a: [0, 2e-5, -2e-5, 300, NaN], b: [0, 300, -2e-5, 2e-5, NaN], c: [0, 2e-5, -2e-5, 300, NaN] }
  cell('a', () => Object.entries(lists).map(([key, list]) => name(key, tf.tensor(list).neg())))
  const { named, recording } = open()
  const [a, b, c] = ['a', 'b', 'c'].map((key) => ask({ type: 'digest', recording: recording.id, value: named(key) }))
  expect([a.digest === b.digest, a.digest === c.digest]).toEqual([false, true])
  const { counts } = ask({ type: 'magnitudes', recording: recording.id, value: named('a') })
  const filled = [...counts].flatMap((count, bin) => (count ? [[LOWEST_DECADE + bin / BINS_A_DECADE, count]] : []))
  expect(filled).toEqual([
    [-4.75, 2],
    [2.25, 1],
  ])
})

test("a model's layers are its activations, and the products with weights that have none", () => {
  const { cell, open } = attachRecorder()
  cell('a', () => {
    const [w, filter] = [tf.variable(tf.ones([4])), tf.variable(tf.ones([1, 1, 1, 1]))]
    tf.train.sgd(0.1).minimize(() => {
      const image = tf.ones([1, 2, 2, 1]).conv2d(filter, 1, 'same').relu().reshape([2, 2])
      return image
        .matMul(image)
        .matMul(w.reshape([2, 2]))
        .sum()
    })
  })
  expect(layersOf(open().history).map(({ name, flat }) => [name, flat?.word])).toEqual([
    ['Relu', 'dead'],
    ['MatMul', undefined],
  ])
  const names = ['layer_normalization_LayerNormalization1/gamma', 'conv2d_Conv2D2/bias', 'my_Weights']
  expect(names.map(briefName)).toEqual(['LayerNormalization1/gamma', 'Conv2D2/bias', 'my_Weights'])
})
