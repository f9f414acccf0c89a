import { expect } from 'vitest'
import * as tf from '../../kernel/api/index.ts'

export const cpu = (index) => `/job:localhost/replica:0/task:0/device:CPU:${index}`
export const int = (value) => tf.scalar(value, 'int32')

/** An op that fails in its kernel, and not in its shape rule. */
export const bad = () => tf.floorDiv(int(6), int(0))
export const twelve = () => int(6).add(int(6))

export const rejectsWith = (promise, code, message = /./) =>
  expect(promise).rejects.toMatchObject({ name: 'TapescopeError', code, message: expect.stringMatching(message) })

/** A queue of numbers, as two ops. `Dequeue` waits while it is empty. */
export function registerQueue() {
  const queue = { items: [] as number[], takers: [] as ((value: number) => void)[], aborted: 0 }
  const scalar = { outputs: { value: 'float32' }, shape: () => [[]], stateful: true }
  tf.registerOp({
    name: 'Enqueue',
    inputs: { value: 'float32' },
    ...scalar,
    compute([value]) {
      ;(queue.takers.shift() ?? ((item) => queue.items.push(item)))(value.item())
      return value
    },
  })
  tf.registerOp({
    name: 'Dequeue',
    inputs: {},
    ...scalar,
    compute(_, __, { signal }) {
      if (queue.items.length > 0) return tf.scalar(queue.items.shift()!)
      signal.addEventListener('abort', () => queue.aborted++)
      return new Promise<number>((resolve) => queue.takers.push(resolve)).then((item) => tf.scalar(item))
    },
  })
  return queue
}

export async function until(condition) {
  while (!condition()) await new Promise((resolve) => setTimeout(resolve, 1))
}
