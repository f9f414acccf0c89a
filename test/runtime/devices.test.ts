import { expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { expectError, values, watching } from '../autodiff/support.ts'

const x = tf.scalar(3)
const cpu = (index) => `/job:localhost/replica:0/task:0/device:CPU:${index}`
const placed = (...scopes) =>
  scopes.reduceRight(
    (body, name) => () => tf.device(name, body),
    () => x.neg().device,
  )()

test('D1: there are four CPU devices, with full names', () => {
  expect(tf.listDevices()).toEqual([0, 1, 2, 3].map((index) => ({ name: cpu(index), type: 'CPU', index })))
})

test('D2: scopes take partial names, with fields in any order', () => {
  for (const name of ['CPU:1', '/cpu:1', '/device:CPU:1', '/device:CPU:1/job:localhost', cpu(1)])
    expect(placed(name)).toBe(cpu(1))
  expect(placed('CPU:*')).toBe(cpu(0))
  for (const name of ['CPU:x', 'CPU:1/CPU:2', '/task:a', 1])
    expectError(() => placed(name), 'INVALID_ARGUMENT', /not a device name/)
})

test('D3: an inner scope overrides field by field, and null clears all', () => {
  expect([placed('CPU:1', 'CPU:2'), placed('CPU:1', '/job:localhost'), placed('CPU:1', null)]).toEqual([
    cpu(2),
    cpu(1),
    cpu(0),
  ])
  expectError(() => placed('CPU:1', 'GPU'), 'INVALID_ARGUMENT', /GPU:1/)
})

test('D4, D6: an op runs on the default device, and a misplaced input is copied and stays put', () => {
  const away = x.to('CPU:1')
  expect([away.mul(away).device, away.device, values(away.mul(away))]).toEqual([cpu(0), cpu(1), 9])
  expect(away.storage).not.toBe(x.storage)
})

test('D5: a missing device fails at the op, and the error lists the devices', () => {
  expect(tf.device('CPU:9', () => 1)).toBe(1)
  expectError(() => placed('CPU:9'), 'INVALID_ARGUMENT', /CPU:9.*CPU:0, CPU:1, CPU:2, CPU:3/)
})

test('D11: a variable stays where it was made', () => {
  const v = tf.device('CPU:1', () => tf.variable(x))
  tf.device('CPU:2', () => v.assignAdd(x))
  expect([v.device, v.mul(2).device, v.item()]).toEqual([cpu(1), cpu(0), 6])
})

test('D12: each gradient arrives on the device of its source', () => {
  const tape = watching(x)
  const h = tape.record(() => tf.device('CPU:1', () => x.square()))
  const y = tape.record(() => h.mul(x))
  const gradients = tf.device('CPU:2', () => tape.gradient(y, [x, h]))
  expect([values(gradients), gradients.map((gradient) => gradient!.device)]).toEqual([
    [27, 3],
    [cpu(0), cpu(1)],
  ])
})

test('tangents cross devices', () => {
  const accumulator = new tf.ForwardAccumulator(x, tf.scalar(1))
  const tangent = accumulator.jvp(accumulator.record(() => tf.device('CPU:3', () => x.square())))!
  expect([tangent.item(), tangent.device]).toEqual([6, cpu(3)])
})

test('a scope cannot span an await, and ends when it throws', () => {
  expectError(() => tf.device('CPU:1', async () => x), 'INVALID_ARGUMENT', /promise/)
  expect(placed()).toBe(cpu(0))
})
