import { setImmediate } from 'node:timers/promises'
import { expect, onTestFinished, test, vi } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { MAX_RUNS } from '../../shared/recording/log.ts'
import { attachRecorder, MB } from './recorded.ts'

/** What the process really holds, as opposed to what the recorder believes. */
async function liveBytes() {
  for (let round = 0; round < 3; round++) {
    gc!()
    await setImmediate()
  }
  const { heapUsed, arrayBuffers } = process.memoryUsage()
  return heapUsed + arrayBuffers
}

function train(steps: number, size: number, scale = (_step: number) => 1) {
  const w = tf.variable(tf.ones([size]))
  const optimizer = tf.train.sgd(0.001)
  for (let step = 1; step <= steps; step++) optimizer.minimize(() => w.tanh().mul(scale(step)).mean(), false, [w])
}

test('a long run keeps its first steps, its latest, an even sample, and where the loss went wrong', () => {
  const { cell, lastRun } = attachRecorder()
  cell('a', () => train(3000, 2, (step) => (step === 1001 ? NaN : 1)))
  const { recordings, dropped } = lastRun()
  const sample = Array.from({ length: 11 }, (_, index) => 256 * (index + 1))
  const expected = [1, 2, 3, ...sample, 1000, 1001, 2999, 3000].sort((a, b) => a - b)
  expect(recordings.map(({ step }) => step)).toEqual(expected)
  expect(dropped).toBe(3000 - expected.length)
})

test('large steps stay within the budget, and the first and the latest can still be opened', async () => {
  const before = await liveBytes()
  const { cell, lastRun, recorder, open } = attachRecorder(32 * MB)
  let peak = 0
  cell('a', () =>
    train(100, MB / 4, () => {
      peak = Math.max(peak, recorder.bytes)
      return 1
    }),
  )
  expect(peak).toBeLessThan(34 * MB)
  expect((await liveBytes()) - before).toBeLessThan(34 * MB)
  const { recordings } = lastRun()
  expect([recordings[0].step, recordings.at(-1)!.step]).toEqual([1, 100])
  expect(open(recordings[0].id).recording.passes).toHaveLength(1)
})

test('earlier runs of a cell make room for the samples of its latest', () => {
  const { cell, lastRun } = attachRecorder(32 * MB)
  const kept = Array.from({ length: 8 }, () => {
    cell('a', () => train(40, MB / 16))
    return lastRun().recordings.map(({ step }) => step)
  })
  expect(kept[0].length).toBeGreaterThan(8)
  expect(kept[7].length).toBeGreaterThan(8)
})

test('a long loop with no tape is bounded, and its result can be found', async () => {
  const before = await liveBytes()
  const { cell, lastRun, ask } = attachRecorder(16 * MB)
  const result = cell('a', () => {
    let x = tf.scalar(0)
    for (let count = 0; count < 100_000; count++) x = x.add(1)
    return x
  })
  expect((await liveBytes()) - before).toBeLessThan(16 * MB)
  expect(lastRun().dropped).toBeGreaterThan(10)
  const { recording, value } = ask({ type: 'locate', tensor: result.id })
  expect(ask({ type: 'summaries', recording, values: [value] }).summaries[0].first).toBe(100_000)
})

test('one tape that is larger than the budget keeps its structure and statistics', async () => {
  const before = await liveBytes()
  const { cell, lastRun, open, name, ask } = attachRecorder(16 * MB)
  cell('a', () => {
    const chain = (x: tf.Tensor) => {
      for (let link = 1; link <= 60; link++) x = name(`h${link}`, x.mul(link === 30 ? 3 : 1))
      return x.sum()
    }
    tf.grad(chain)(tf.ones([MB / 4]))
  })
  expect((await liveBytes()) - before).toBeLessThan(17 * MB)
  expect(lastRun().recordings.at(-1)).toMatchObject({ isShed: true, isTruncated: false, hasBackward: true })
  const { gradient, summary, named, recording } = open()
  expect([gradient('h29'), gradient('h30'), summary(named('h60')).max]).toEqual([3, 1, 3])
  const window = {
    type: 'window',
    recording: recording.id,
    value: named('h60'),
    start: [0],
    rows: 1,
    columns: 1,
  } as const
  expect(() => ask({ ...window, start: [0] })).toThrow('released to keep within the memory budget')
})

test('past the limit on one tape, recording stops and the program runs on', async () => {
  const before = await liveBytes()
  const { cell, lastRun, open } = attachRecorder(8 * MB)
  const slope = cell('a', () => {
    const chain = (x: tf.Tensor) => {
      for (let link = 0; link < 30_000; link++) x = x.neg()
      return x
    }
    return tf.grad(chain)(tf.scalar(1)).item()
  })
  expect(slope).toBe(1)
  expect((await liveBytes()) - before).toBeLessThan(9 * MB)
  const truncated = lastRun().recordings.find(({ isTruncated }) => isTruncated)!
  expect(open(truncated.id).nodes.length).toBeGreaterThan(10_000)
})

test('a data set that every step reads counts once', () => {
  const { cell, lastRun } = attachRecorder(32 * MB)
  cell('a', () => {
    const data = tf.ones([MB / 2])
    const w = tf.variable(tf.scalar(1))
    const optimizer = tf.train.sgd(0.1)
    for (let step = 0; step < 100; step++) optimizer.minimize(() => data.mean().mul(w), false, [w])
  })
  expect(lastRun().recordings.length).toBeGreaterThan(16)
})

test('the list of runs is bounded, and a cell that was run once outlasts the old runs of another', () => {
  const { cell, log } = attachRecorder()
  cell('once', () => tf.scalar(1).neg())
  for (let run = 0; run < 2 * MAX_RUNS; run++) cell('again', () => tf.scalar(1).neg())
  expect(log.runs()).toHaveLength(MAX_RUNS)
  expect(log.runs()[0].source).toBe('once')
})

test('the budget is read from the environment, and a bad one is refused by name', () => {
  onTestFinished(() => void vi.unstubAllEnvs())
  vi.stubEnv('TAPESCOPE_RECORDER_MB', 'lots')
  expect(() => attachRecorder()).toThrow(
    'TAPESCOPE_RECORDER_MB must be a number of megabytes, at least 1, but is "lots"',
  )
  vi.stubEnv('TAPESCOPE_RECORDER_MB', '64')
  const { cell, lastRun } = attachRecorder()
  cell('a', () => tf.scalar(1))
  expect(lastRun().budgetBytes).toBe(64 * MB)
})
