import { expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { summarize } from '../../kernel/debugger/elements.ts'
import { addDevice, hostDevice, removeDevice } from '../../kernel/runtime/device-list.ts'
import { HOST_ADDRESS } from '../../kernel/runtime/device-spec.ts'
import { Handle } from '../../kernel/runtime/handle.ts'
import { divertingLaunches, launch } from '../../kernel/runtime/native/launch.ts'
import { statisticsOf } from '../../kernel/runtime/native/statistics.ts'
import { Tensor } from '../../kernel/runtime/tensor.ts'
import { expectError, values } from '../autodiff/support.ts'

class FarHandle extends Handle {
  reads = 0
  elements
  constructor(elements) {
    super(elements.dtype, elements.storage.length)
    this.elements = elements
  }
  read() {
    this.reads++
    return this.elements.storage
  }
  override statistics() {
    return statisticsOf(this.elements)
  }
}

const far = {
  name: '/job:localhost/replica:0/task:0/device:FAR:0',
  spec: { ...HOST_ADDRESS, type: 'FAR', index: 0 },
  adopt: (elements) => new FarHandle(elements),
  execute: (op, inputs, attrs) =>
    hostDevice.execute(op, inputs, attrs).map((it) => new Tensor(it.dims, it.dtype, new FarHandle(it), far)),
}

test('a device can come and go, and its tensors are summarised without being read', () => {
  addDevice(far)
  tf.setDefaultDevice('FAR:0')
  const x = tf.tensor([1, 2, 3])
  const [y, gradient] = [x.square(), tf.grad((it) => it.square().sum())(x)]
  expect([y.device, summarize(y).sum, (y.contents as FarHandle).reads]).toEqual([far.name, 14, 0])
  removeDevice(far)
  expect([y.add(1).device, ...values([y.add(1), gradient])]).toEqual([hostDevice.name, [2, 5, 10], [2, 4, 6]])
  expectError(() => x.to('FAR:0'), 'INVALID_ARGUMENT', /no device/)
})

test('diverted launches run only when they are launched again', () => {
  const launches: any[] = []
  const sink = { add: (it) => launches.push(it), beforeRead() {} }
  const joined = divertingLaunches(sink, () => tf.concat([tf.tensor([1]), tf.tensor([2])]).neg())
  joined.storage.fill(0 as never)
  for (const { kernel, inputs, outputs, parameters } of launches) launch(kernel, inputs, outputs, parameters)
  expect(values(joined)).toEqual([-1, -2])
})
