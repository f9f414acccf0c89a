import { describe, expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { DTYPES } from '../../shared/dtype.ts'
import type { TapeRequest } from '../../shared/recording/messages.ts'
import { TapeFile } from '../../shared/tape-file/reader.ts'
import { attachRecorder, MB } from '../debugger/recorded.ts'
import { CASES } from '../ops/cases.ts'
import { requestsFor } from './questions.ts'

function expectSameAnswers({ recorder }: ReturnType<typeof attachRecorder>) {
  const { bytes, leftOut } = recorder.save()
  const file = new TapeFile(bytes)
  expect(leftOut).toEqual([])
  const requests = requestsFor(file)
  for (const request of requests) {
    const live = recorder.answer(request)
    // Only a kernel has variables to restore.
    if (live.type === 'open') Object.assign(live.info, { restoresTo: undefined })
    if (live.type === 'unavailable') expect(file.answer(request).type).toBe('unavailable')
    else expect(file.answer(request), JSON.stringify(request)).toEqual(live)
  }
  return new Set(requests.map((request) => file.answer(request).type))
}

describe('a file answers as the kernel did', () => {
  test('for training, a NaN across cells, every dtype, nested tapes and forward mode', () => {
    const recorded = attachRecorder()
    const { cell } = recorded
    const w = cell('setup', () => tf.variable(tf.randomNormal([3, 4])))
    cell('train', () => {
      const optimizer = tf.train.adam(0.1)
      for (let step = 0; step < 3; step++) optimizer.minimize(() => tf.ones([2, 3]).matMul(w).tanh().mean())
    })
    const logs = cell('logs', () => tf.tensor([[1, -1, 0, -0]]).log())
    cell('later', () =>
      logs
        .mul(w)
        .sum()
        .add(tf.zeros([0, 2]).sum()),
    )
    cell('dtypes', () => DTYPES.map((dtype) => tf.tensor([0, 1.5, 1e-7, 200]).cast(dtype).reshape([2, 2])))
    cell('nested', () => tf.grad((x) => tf.grad((y) => y.sin().mul(y))(x))(tf.scalar(2)))
    cell('forward', () => {
      const x = tf.tensor([1, 2])
      const accumulator = new tf.ForwardAccumulator(x, tf.tensor([1, 0]))
      accumulator.jvp(accumulator.record(() => x.exp().sum()))
    })
    expect([...expectSameAnswers(recorded)]).toEqual(
      expect.arrayContaining(['open', 'summaries', 'window', 'plane', 'bins', 'paths', 'training', 'locate']),
    )
  })

  test('every op can be saved and read again, with both of its derivatives', () => {
    const { recorder, cell } = attachRecorder()
    for (const { op, inputs, attrs } of CASES) {
      cell('op', () => {
        const floats = inputs.filter((input) => input instanceof tf.Tensor && input.dtype.includes('float'))
        const tape = new tf.GradientTape()
        const accumulator = new tf.ForwardAccumulator(floats, floats.map(tf.onesLike))
        tape.watch(floats)
        const [output] = accumulator.record(() => tape.record(() => tf.execute(op, inputs, attrs)))
        if (output.dtype.includes('float')) tape.gradient(output, floats)
      })
      const file = new TapeFile(recorder.save().bytes)
      const opened = file.runs[0].recordings.map(({ id }) => file.answer({ type: 'open', recording: id }))
      expect(opened.flatMap((it: any) => it.recording.opTypes.map(({ name }) => name))).toContain(op)
    }
  })
})

test('past its limit a file gives up large tensors first, says so, and keeps their statistics', () => {
  const { recorder, cell, name, open } = attachRecorder()
  cell('a', () => name('total', name('large', tf.fill([MB], 2)).sum()).add(name('small', tf.range(0, 1000))))
  const { recording, named } = open()
  const { bytes, leftOut } = recorder.save(undefined, MB)
  const file = new TapeFile(bytes)
  expect(bytes.length).toBeLessThan(MB)
  expect(leftOut).toEqual(['Left out to fit 1 MB: the elements, but not the statistics, of 1 tensor.'])
  expect(file.about.leftOut).toEqual(leftOut)
  const window = (value: number): TapeRequest => {
    return { type: 'window', recording: recording.id, value, start: [999], rows: 1, columns: 1 }
  }
  expect(file.answer(window(named('small')))).toMatchObject({ window: { elements: Float64Array.of(999) } })
  expect(file.answer(window(named('large')))).toMatchObject({ message: expect.stringContaining('not in this file') })
  expect(file.answer({ type: 'summaries', recording: recording.id, values: [named('large')] })).toMatchObject({
    summaries: [{ size: MB, sum: 2 * MB }],
  })
})

test('when not all recordings fit, the one on display and the newest stay, and the file is within its limit', () => {
  const { recorder, cell, log } = attachRecorder()
  for (const id of ['a', 'b', 'c', 'd']) {
    cell(id, () => Array.from({ length: 300 }).reduce((x: tf.Tensor) => x.sin(), tf.scalar(1)))
  }
  const ids = log.runs().map(({ recordings }) => recordings[0].id)
  const limit = Math.round(recorder.save().bytes.length * 0.7)
  const { bytes, leftOut } = recorder.save(ids[0], limit)
  expect(bytes.length).toBeLessThanOrEqual(limit)
  expect(leftOut[0]).toContain('2 recordings')
  expect(new TapeFile(bytes).runs.map(({ recordings, dropped }) => [recordings.length, dropped])).toEqual([
    [1, 0],
    [0, 1],
    [0, 1],
    [1, 0],
  ])
})

test('a recording is saved with the text that made it, and an earlier run only if it is on display', () => {
  const { recorder, cell, lastRun } = attachRecorder()
  const run = (source: string, text: string) =>
    cell(source, () => {
      recorder.noteSource(source, source, text)
      if (text.includes('tf')) tf.scalar(1).sin()
    })
  run('secrets', 'const password = 1')
  run('a', 'tf before')
  const before = lastRun()
  run('a', 'tf after')
  const texts = (file: TapeFile) => file.runs.map(({ id }) => file.textsAt(id).map(({ text }) => text))
  expect(texts(new TapeFile(recorder.save().bytes))).toEqual([['tf after']])
  expect(texts(new TapeFile(recorder.save(before.recordings[0].id).bytes))).toEqual([['tf before'], ['tf after']])
})
