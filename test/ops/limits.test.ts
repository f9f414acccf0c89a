import { expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'

test.each(['mean', 'max', 'min'])('the gradient of %s counts more elements than float16 can', (name) => {
  const gradient = tf.grad((t) => tf[name](t))(tf.ones([2 ** 17], 'float16'), tf.scalar(1024, 'float16'))
  expect([gradient.dtype, gradient.min().item(), gradient.max().item()]).toEqual(['float16', 1 / 128, 1 / 128])
})

test('Tile has a gradient at the highest rank', () => {
  const ones = Array(30).fill(1)
  const gradient = tf.grad((t) => t.tile([3, ...ones, 2]))(tf.ones([1, ...ones, 2]))
  expect([gradient.rank, ...gradient.dataSync()]).toEqual([32, 6, 6])
})

test('Shape never wraps a size around', () => {
  const empty = tf.zeros([2 ** 33, 0])
  expect(() => tf.execute('Shape', [empty])).toThrow(/too large for int32/)
  expect(tf.execute('Shape', [empty], { out_type: 'int64' })[0].arraySync()).toEqual([2n ** 33n, 0n])
})
