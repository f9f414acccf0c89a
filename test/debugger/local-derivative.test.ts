import { expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { attachRecorder } from './recorded.ts'

/** Differentiates `f` at x, and gives a way to ask about the backward step of the op that made the tensor named y. */
function slopesOf(x: number[], f: (x: tf.Tensor, nameY: (y: tf.Tensor) => tf.Tensor) => tf.Tensor) {
  const { cell, name, open, ask, recorder } = attachRecorder()
  cell('cell', () => tf.grad((it) => f(it, (y) => name('y', y)).sum())(tf.tensor(x)))
  recorder.detach()
  const { history, recording } = open()
  const y = history.graph.values.find((value) => history.givenName(value) === 'y')!
  const step = history.stepOf[recording.values.producer[y]]
  return (asked) => ask({ type: 'slope', recording: recording.id, step, input: 0, position: 0, ...asked })
}

test('a local derivative is known where a zero arrived', () => {
  const slope = slopesOf([0, 4], (x, y) => y(x.log()).mul(0))
  expect([0, 1].map((position) => slope({ position }).slope)).toEqual([Infinity, 0.25])
})

test('it is known where a NaN arrived, for each input and before a broadcast is undone', () => {
  const slope = slopesOf([2, 4], (x, y) => y(x.div(tf.tensor([[1], [8]]))).mul(NaN))
  expect([0, 1, 2, 3].map((position) => slope({ position }).slope)).toEqual([1, 1, 1 / 8, 1 / 8])
  expect([0, 1, 2, 3].map((position) => slope({ position, input: 1 }).slope)).toEqual([-2, -4, -2 / 64, -4 / 64])
})

test('a request that fits no element is refused with the reason', () => {
  const slope = slopesOf([1, 2], (x, y) => y(x.exp()))
  expect(() => slope({ step: 99 })).toThrow('This recording has no backward step number 99.')
  expect(() => slope({ input: 1 })).toThrow('Exp has no input 1 at position 0.')
  expect(() => slope({ position: 2 })).toThrow('Exp has no input 0 at position 2.')
  expect(() => slopesOf([1, 2], (x, y) => y(x.softmax()))({})).toThrow('Softmax does not work one element at a time.')
})
