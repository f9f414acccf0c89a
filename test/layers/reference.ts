import { createRequire } from 'node:module'
import { expect } from 'vitest'
import type * as tf from '../../kernel/api/index.ts'

/** The real TensorFlow.js, on its JavaScript backend. Tests run the same untyped code on it and on Tapescope. */
export const tfjs: any = createRequire(import.meta.url)('@tensorflow/tfjs')
tfjs.enableProdMode()
await tfjs.setBackend('cpu')

export const toTfjs = (tensor: tf.Tensor) => tfjs.tensor(tensor.dataSync(), tensor.shape, tensor.dtype)

export function expectNumbersClose(actual: ArrayLike<any>, expected: ArrayLike<any>, label = '') {
  expect(actual.length, label).toBe(expected.length)
  const errors = Array.from(expected, (value, index) => Math.abs(actual[index] - value) / (1 + Math.abs(value)))
  expect(Math.max(0, ...errors), label).toBeLessThan(1e-4)
}

export function expectClose(actual: tf.Tensor, expected: tf.Tensor, label = '') {
  expect(actual.shape, label).toEqual(expected.shape)
  expectNumbersClose(actual.dataSync(), expected.dataSync(), label)
}
