import { expect, onTestFinished, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { bytesOf } from '../../kernel/debugger/elements.ts'
import { FlightRecorder } from '../../kernel/debugger/index.ts'
import { planeOf } from '../../shared/recording/elements.ts'
import { MB } from './recorded.ts'

const side = (count: number, stride: number, step: number = 1) => ({ count, stride, step })

test.each(['float16', 'bfloat16'] as const)('every %s reads as the engine reads it', (dtype) => {
  const tensor = tf.zeros([1]).cast(dtype).tile([65536])
  tensor.storage.set(Uint16Array.from({ length: 65536 }, (_, bits) => bits) as any)
  const plane = planeOf(bytesOf(tensor), { offset: 0, rows: side(256, 256), columns: side(256, 1) }, false)!
  expect([...plane.elements]).toEqual([...tensor.dataSync()])
})

test('a sample takes the first element of each block, unless the block has a NaN, or else an Inf', () => {
  const tensor = bytesOf(tf.tensor([0, 1, 2, 3, Infinity, NaN, 6, -Infinity]))
  const plane = planeOf(tensor, { offset: 0, rows: side(1, 0), columns: side(8, 1, 3) }, true)!
  expect([[...plane.elements], [...plane.places]]).toEqual([
    [0, NaN, -Infinity],
    [0, 5, 7],
  ])
  expect(planeOf(tensor, { offset: 1, rows: side(1, 0), columns: side(8, 1) }, true)).toBeUndefined()
  expect(planeOf(tensor, { offset: 0, rows: side(2 ** 40, 0, 2 ** 40), columns: side(1, 1) }, true)).toBeUndefined()
})

test('a tensor that is too large for the budget can be inspected for as long as the program holds it', () => {
  const held: tf.Tensor[] = []
  const recorder = new FlightRecorder({ emit: () => {}, budgetBytes: MB, alive: () => held })
  recorder.attach()
  onTestFinished(() => recorder.detach())
  recorder.beginRun({ source: 'a', label: 'a' })
  held.push(tf.range(0, MB))
  recorder.endRun()
  const { recording, value } = recorder.answer({ type: 'locate', tensor: held[0].id }) as any
  const read = () => recorder.answer({ type: 'window', recording, value, start: [123456], rows: 1, columns: 1 })
  expect(read()).toMatchObject({ window: { elements: Float64Array.of(123456) } })
  held.pop()
  expect(read()).toMatchObject({ message: expect.stringContaining('released') })
})
