import { afterEach, expect, test, vi } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { expectError, values, watching } from '../autodiff/support.ts'
import { cpu } from './support.ts'

const x = tf.scalar(3)
const placed = (...scopes) =>
  scopes.reduceRight(
    (body, name) => () => tf.device(name, body),
    () => x.neg().device,
  )()

const sumOnOne = (a) => tf.device('CPU:1', () => a.add(a))

afterEach(() => {
  tf.setSoftPlacement(false)
  tf.setDefaultDevice('CPU:0')
  vi.restoreAllMocks()
})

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

test('D4: the default device can be changed, and a partial name prefers it', () => {
  tf.setDefaultDevice('CPU:2')
  expect([placed(), tf.ones([1]).device, placed('CPU'), placed('CPU:1', null)]).toEqual(Array(4).fill(cpu(2)))
  expect(placed('CPU:1')).toBe(cpu(1))
  expectError(() => tf.setDefaultDevice('CPU:9'), 'INVALID_ARGUMENT', /no device/)
  expect(placed()).toBe(cpu(2))
})

test('D5: soft placement falls back, but only within the address space', () => {
  tf.setSoftPlacement(true)
  expect([placed('CPU:9'), placed('TPU:3'), x.to('CPU:9').device, placed('CPU:1')]).toEqual([0, 0, 0, 1].map(cpu))
  expect(tf.device('CPU:9', () => tf.variable(x)).device).toBe(cpu(0))
  expectError(() => placed('/job:other'), 'INVALID_ARGUMENT', /no device \/job:other/)
  expectError(() => tf.setSoftPlacement('on' as any), 'INVALID_ARGUMENT', /true or false/)
})

test('D6: a copy has memory of its own, even of a view or between a variable and its value', () => {
  const v = tf.device('CPU:1', () => tf.variable(x))
  const four = tf.scalar(4)
  const view = tf.device('CPU:1', () => four.reshape([1]))
  expect([v.assign(four).item(), v.device, view.device]).toEqual([4, cpu(1), cpu(1)])
  for (const copy of [v, view]) expect(copy.storage).not.toBe(four.storage)
})

test('D7: warn copies, and logs once for each misplaced slot', () => {
  const warn = vi.spyOn(console, 'warn').mockImplementation(() => {})
  const sum = tf.withPlacement('warn', () => sumOnOne(x))
  expect([sum.item(), sum.device]).toEqual([6, cpu(1)])
  expect(warn.mock.calls).toEqual([0, 1].map((slot) => [expect.stringMatching(`AddV2: input ${slot}.*CPU:0.*CPU:1`)]))
})

test('D8: explicit names the slot and both devices, and lets Identity and explicit copies through', () => {
  const v = tf.device('CPU:1', () => tf.variable(x))
  tf.withPlacement('explicit', () => {
    for (const a of [x, x.cast('int32')]) expectError(() => sumOnOne(a), 'INVALID_ARGUMENT', /input 0.*CPU:0.*CPU:1/)
    expectError(() => v.assign(x), 'INVALID_ARGUMENT', /Assigning.*CPU:0.*CPU:1/)
    expect(tf.device('CPU:1', () => tf.execute('Identity', [x])[0].device)).toBe(cpu(1))
    const gradient = tf.grad((it) => tf.device('CPU:1', () => it.to('CPU:1').square().mul(2).sum()))(x)
    expect([gradient.item(), gradient.device]).toEqual([12, cpu(0)])
  })
})

test('D9: silentForInt32 copies int32 and nothing else', () => {
  const [int32, int64] = [x.cast('int32'), x.cast('int64')]
  tf.withPlacement('silentForInt32', () => {
    expect(sumOnOne(int32).item()).toBe(6)
    for (const a of [int64, x]) expectError(() => sumOnOne(a), 'INVALID_ARGUMENT', /silentForInt32/)
  })
})

test('D10: a policy holds for its own scope alone', async () => {
  const later = tf.withPlacement('explicit', () => {
    expect(tf.withPlacement('silent', () => sumOnOne(x).item())).toBe(6)
    return [Promise.resolve().then(() => sumOnOne(x).item())]
  })
  expect(await later[0]).toBe(6)
  expectError(() => tf.withPlacement('loud' as any, () => 1), 'INVALID_ARGUMENT', /'explicit', 'warn'/)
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
