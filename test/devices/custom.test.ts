import { readFileSync } from 'node:fs'
import { afterEach, expect, test, vi } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { expectError, survivors, values } from '../autodiff/support.ts'
import { cpu, until } from './support.ts'

const IA = 'INVALID_ARGUMENT'

class Box {
  tensor
  constructor(tensor) {
    this.tensor = tensor
  }
}

function boxing(name = 'BOX:0', hooks = {}) {
  const log: string[] = []
  const device = tf.registerDevice<Box>({
    name,
    copyTo: (tensor) => (log.push('on'), new Box(tensor)),
    copyFrom: (box) => (log.push('off'), box.tensor),
    execute(op, inputs, attrs) {
      log.push(`${op}(${inputs.map((input) => (input instanceof Box ? 'box' : 'plain')).join()})`)
      const opened = inputs.map((input) => (input instanceof Box ? input.tensor : input))
      return tf.execute(op, opened, attrs).map((output) => new Box(output))
    },
    ...hooks,
  })
  return { device, log, c: tf.scalar(3).to(name) }
}

afterEach(() => {
  for (const name of ['BOX:0', 'BOX:1', 'LOG:0']) tf.unregisterDevice(name)
  vi.restoreAllMocks()
})

test('C1: a short name is enough, the list has the device, and a failed registration still calls delete', () => {
  const { device } = boxing()
  expect(tf.listDevices()).toContainEqual({
    name: '/job:localhost/replica:0/task:0/device:BOX:0',
    type: 'BOX',
    index: 0,
  })
  const hooks = { delete: vi.fn() }
  for (const name of [device.name, 'CPU:1']) expectError(() => boxing(name, hooks), 'ALREADY_EXISTS', /already/)
  expectError(() => boxing('BOX:x', hooks), IA, /not a device name/)
  expectError(() => boxing('BOX:1', { ...hooks, copyTo: undefined }), IA, /copyTo must be a function/)
  expectError(() => boxing('BOX:1', { ...hooks, version: 2 }), 'UNIMPLEMENTED', /version 2.*version 1/)
  expect(hooks.delete).toHaveBeenCalledTimes(5)
})

test('C2: execute gets placed ops, and unplaced ones with an input on the device; plain inputs come uncopied', () => {
  const { device, log, c } = boxing()
  const [one, product] = [tf.scalar(1), c.mul(1)]
  const placed = tf.device('BOX:0', () => one.neg())
  expect([product.device, placed.device, log]).toEqual([
    device.name,
    device.name,
    ['on', 'Mul(box,plain)', 'Neg(plain)'],
  ])
  expect([product.item(), device.payloadOf(placed).tensor.item()]).toEqual([3, -1])
})

test("C2: a hook's error passes through", () => {
  const failure = new RangeError('mine')
  const { c } = boxing('BOX:0', {
    execute() {
      throw failure
    },
  })
  expect(() => c.neg()).toThrow(failure)
})

test('C3: reading and physical placement copy off, and a variable on the device keeps its updates there', () => {
  const { device, log, c } = boxing()
  const moved = tf.withPlacement('explicit', () => tf.device('CPU:1', () => c.mul(1)))
  expect([moved.device, moved.item(), c.item(), log]).toEqual([cpu(1), 3, 3, ['on', 'off', 'off']])
  const v = tf.device('BOX:0', () => tf.variable(c))
  tf.device('CPU:1', () => v.assignAdd(c))
  expect([log.at(-1), v.device, v.item()]).toEqual(['AddV2(box,box)', device.name, 6])
})

test('C4: inputs from two custom devices are an error, and a copy between them goes through both', () => {
  const [first, second] = [boxing('BOX:0'), boxing('BOX:1')]
  expectError(() => first.c.mul(second.c), IA, /two custom devices, BOX:0 and BOX:1/)
  expect([first.c.to('BOX:1').mul(second.c).item(), first.log]).toEqual([9, ['on', 'off']])
})

test('C5: a hook can decline an op, and pack is optional', () => {
  const { device, c } = boxing('BOX:0', { accepts: (op) => op !== 'Neg' })
  expect([c.neg().device, c.neg().item(), c.abs().device]).toEqual([cpu(0), -3, device.name])
  expectError(() => device.pack([c, c]), 'UNIMPLEMENTED', /no pack hook/)
  const packing = boxing('BOX:1', { pack: (inputs) => new Box(tf.addN(inputs)) })
  expect(packing.device.pack([tf.scalar(1), tf.scalar(2)]).item()).toBe(3)
})

test('C5: a payload is freed once, with its last tensor or with the device', async () => {
  const freed: Box[] = []
  const hooks = { free: (box) => freed.push(box), execute: (_, inputs) => inputs, delete: vi.fn() }
  const { device, c } = boxing('BOX:0', hooks)
  const held = [tf.scalar(5).to('BOX:0')]
  held.push(held[0].clone())
  const box = device.payloadOf(held[0])
  await survivors([new WeakRef(held.shift()!)])
  await survivors([])
  expect(freed).toEqual([])
  await survivors([new WeakRef(held.pop()!)])
  await until(() => freed.length > 0)
  expect([tf.unregisterDevice('BOX:0'), tf.unregisterDevice('BOX:0')]).toEqual([true, false])
  expect([freed, hooks.delete.mock.calls]).toEqual([[box, device.payloadOf(c)], [[]]])
  expectError(() => c.item(), 'FAILED_PRECONDITION', /unregistered/)
})

test('summarize spares a copy', () => {
  const { log, c } = boxing('BOX:0', { summarize: () => 'a box' })
  expect([c.summary(), log]).toEqual(['a box', ['on']])
})

test('gradients and optimizers run on the device, and a plain source gets its gradient back', () => {
  const { log, c } = boxing()
  const gradient = tf.grad((x) => x.mul(c).sum())(tf.tensor([1, 2]))
  expect([values(gradient), gradient.device]).toEqual([[3, 3], cpu(0)])
  const w = tf.device('BOX:0', () => tf.variable(1))
  tf.train.adam(0.5).minimize(() => w.mul(c))
  expect([values(w), log.at(-2)]).toEqual([0.5, 'ApplyAdam(box,box,box,box)'])
})

test('an async executor finishes its queue before a hook runs', () => {
  const { c } = boxing()
  const result = tf.withExecutor(new tf.Executor({ async: true }), () =>
    c
      .mul(tf.ones([99, 99]).sum())
      .to('CPU:0')
      .neg(),
  )
  expect(result.item()).toBe(-3 * 99 * 99)
})

test('a hook that gives the wrong thing is named', () => {
  const { c } = boxing('BOX:0', { execute: () => 7, copyFrom: () => tf.ones([2]) })
  expectError(() => c.neg(), IA, /execute hook of BOX:0.*1 here.*gave 7/)
  expectError(() => c.item(), IA, /copyFrom hook of BOX:0 gave float32\[2\]/)
  expectError(() => boxing('BOX:1', { copyTo: async () => 1 }), IA, /copyTo hook of BOX:1 returned a promise/)
})

test('the logging device of the manual prints what the manual says', () => {
  const manual = readFileSync('docs/devices.md', 'utf8')
  const [, code, printed] = /```js\n(tf\.unregisterDevice[^`]*(?:`[^`\n]*`[^`]*)*?)```\n[^`]*```text\n([^`]*)```/.exec(
    manual,
  )!
  const log = vi.spyOn(console, 'log').mockImplementation(() => {})
  // oxlint-disable-next-line typescript/no-implied-eval -- the manual's own example
  new Function('tf', code)(tf)
  expect(log.mock.calls.map((call) => call.join(' '))).toEqual(printed.trimEnd().split('\n'))
})
