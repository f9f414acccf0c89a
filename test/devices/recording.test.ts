// What a recording says of devices, live and from a file.
import { readFileSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { recordedTensor } from '../../kernel/debugger/breakpoints/node.ts'
import { listLiveTensors } from '../../kernel/session/live-tensors.ts'
import { componentsByValue, explainPlacement, Outcome, reasonWord } from '../../shared/recording/placement.ts'
import { TapeFile } from '../../shared/tape-file/reader.ts'
import { recordingSchema } from '../../shared/tape-file/recording-schema.ts'
import { activityOf } from '../../ui/tape/devices/activity.ts'
import { evenScale } from '../../ui/tape/devices/time-scale.ts'
import { attachRecorder } from '../debugger/recorded.ts'
import { bad, cpu, twelve } from './support.ts'

function record(body) {
  const recorded = attachRecorder()
  recorded.cell('a', body)
  const opened = recorded.open()
  const nameOf = (op) => opened.history.typeOfOp(op).name
  return { ...recorded, ...opened, nameOf, ...activityOf(opened.recording) }
}

function parallelDevice() {
  const device = new tf.ParallelDevice(['CPU:1', 'CPU:2'], { async: true })
  onTestFinished(() => device.close())
  return device
}

test('every op says why it ran where it did', () => {
  const v = tf.device('CPU:2', () => tf.variable([1, 2]))
  const x = tf.tensor([3, 4])
  onTestFinished(() => tf.setSoftPlacement(false))
  const { recording, nameOf } = record(() => {
    tf.setSoftPlacement(true)
    tf.grad((it) => tf.device('CPU:1', () => it.neg()))(x)
    x.abs()
    tf.device('CPU:9', () => x.exp())
    v.assignAdd(x.to('CPU:2'))
  })
  const told = [...recording.ops.type.keys()].map((op) => `${nameOf(op)} ${reasonWord(recording, op)}`)
  expect(told).toEqual(
    expect.arrayContaining(['Identity operand', 'Copy implicit', 'Neg scope', 'Neg gradient', 'Copy gradient']),
  )
  expect(told.slice(-4)).toEqual(['Abs default', 'Exp fallback', 'Copy asked for', 'AddV2 variable'])
  expect(explainPlacement(recording, told.indexOf('Copy implicit'))).toBe(
    'Copied from CPU:0 to CPU:1 implicitly, because an op there needed it.',
  )
})

test('copies are listed with their kind and bytes, and memory by the device that made it', () => {
  const x = tf.ones([16, 4])
  const { transfers, lanes } = record(() => tf.device('CPU:1', () => x.sum(0)).to('CPU:2'))
  expect(transfers.map(({ from, bar, kind, bytes }) => [from.name, bar.lane.name, kind, bytes])).toEqual([
    ['CPU:0', 'CPU:1', 'implicit', 256],
    ['CPU:1', 'CPU:2', 'explicit', 16],
  ])
  expect(lanes.map(({ madeBytes }) => madeBytes)).toEqual([0, 272, 16])
})

test('queued ops run after their calls and in order, and a failure shows with what it discarded', () => {
  const executor = new tf.Executor({ async: true })
  onTestFinished(() => executor.clearError())
  const x = tf.ones([200, 200])
  const { lanes, nameOf, duration } = record(() =>
    tf.withExecutor(executor, () => (x.matMul(x).reshape([-1]).tanh(), bad(), twelve())),
  )
  const [{ bars }] = lanes
  expect(bars.map(({ op, outcome }) => [nameOf(op), outcome])).toEqual([
    ['MatMul', Outcome.done],
    ['Reshape', Outcome.done],
    ['Tanh', Outcome.done],
    ['FloorDiv', Outcome.failed],
    ['AddV2', Outcome.discarded],
  ])
  // Times are rounded to ticks.
  for (const index of [1, 2]) expect(bars[index].start).toBeGreaterThan(bars[index - 1].end - 0.001)
  expect(bars[0].start).toBeGreaterThan(bars[0].called)
  const places = bars.map(({ start }) => evenScale({ lanes, duration, transfers: [] }).at(start))
  expect(places).toEqual(places.toSorted((a, b) => a - b))
})

test('a parallel op has a bar on each component, and each component opens, from a file too', () => {
  const device = parallelDevice()
  const p = device.pack([tf.tensor([1, 2]), tf.tensor([-3, 4, 5])])
  const { lanes, transfers, nameOf, recorder, recording, ask } = record(() =>
    tf.device(device.name, () => tf.collective.allReduce(p.log().sum(), 'sum')),
  )
  const ops = ['Log', 'Sum', 'CollectiveReduce']
  expect(lanes.map(({ device, bars }) => [device, bars.map(({ op }) => nameOf(op))])).toEqual([
    [cpu(1), ops],
    [cpu(2), ops],
  ])
  expect(transfers.map(({ kind, bytes }) => `${kind} ${bytes}`)).toEqual(['collective 4', 'collective 4'])

  const [logs, , total] = recording.ops.outputs.items
  expect(ask({ type: 'origin', recording: recording.id, value: total }).value).toBe(logs)
  for (const source of [recorder, new TapeFile(recorder.save().bytes)]) {
    const { recording: opened } = source.answer({ type: 'open', recording: recording.id }) as any
    const values = componentsByValue(opened).get(logs)!
    const { summaries } = source.answer({ type: 'summaries', recording: recording.id, values }) as any
    expect(summaries).toMatchObject([
      { size: 2, nans: 0, first: 0 },
      { size: 3, nans: 1 },
    ])
    expect(activityOf(opened).lanes.map(({ busy }) => busy)).toEqual(lanes.map(({ busy }) => busy))
  }
})

test('a file may lack the columns about devices, but they may not point at nothing', () => {
  const device = parallelDevice()
  const { recording } = record(() => tf.device(device.name, () => tf.ones([2]).exp()))
  const older = { ...recording, ops: { ...recording.ops, reason: undefined, start: undefined }, executions: undefined }
  const { lanes } = activityOf(recordingSchema.parse(older))
  expect(lanes.flatMap(({ bars }) => bars)).toHaveLength(recording.ops.type.length)
  for (const [table, column] of [
    ['executions', 'op'],
    ['executions', 'device'],
    ['components', 'component'],
  ]) {
    const damaged = {
      ...recording,
      [table]: { ...recording[table], [column]: recording[table][column].map(() => 999) },
    }
    expect(() => recordingSchema.parse(damaged)).toThrow(`${table}.${column}`)
  }
})

test('the memory of a parallel tensor is held by its components, once', () => {
  const device = parallelDevice()
  const p = device.pack([tf.ones([2]), tf.ones([3])])
  expect(listLiveTensors(Object.entries({ p, parts: device.unpack(p) })).bytesByDevice).toEqual([
    { device: cpu(1), bytes: 8 },
    { device: cpu(2), bytes: 12 },
  ])
})

test('a recorded parallel value comes back whole, and experiments say why they cannot run', () => {
  const device = parallelDevice()
  const p = device.pack([tf.tensor([1, 2]), tf.tensor([3, 4])])
  const { recorder, recording, ask, history } = record(() =>
    tf.device(device.name, () => tf.grad((x) => x.square().sum())(p)),
  )
  const [source] = history.pass!.sources
  const segment = (recorder as any).holdings().segments.find(({ id }) => id === recording.id)
  const gradient = recordedTensor(segment, history.gradientOf(source).value, 1)!
  expect(device.unpack(gradient).map((part) => part.arraySync())).toEqual([
    [2, 4],
    [6, 8],
  ])
  const about = { recording: recording.id, pass: 0 }
  expect(() => ask({ type: 'paths', ...about, source })).toThrow(/parallel device are not run again/)
  expect(() => ask({ type: 'precision', ...about, dtype: 'float64' })).toThrow(/parallel device are not run again/)
})

test('the stored sample keeps its lanes, copies and components', () => {
  const file = new TapeFile(readFileSync(new URL('../tape-file/fixtures/version-1-devices.tape', import.meta.url)))
  const { recording } = file.answer({ type: 'open', recording: file.runs[0].recordings[0].id }) as any
  const { lanes, transfers } = activityOf(recording)
  expect(lanes.map(({ name, longestWait }) => [name, longestWait > 0])).toEqual([
    ['CPU:0', true],
    ['CPU:1', true],
    ['CPU:2', false],
  ])
  expect(transfers.map(({ kind, bytes }) => `${kind} ${bytes}`)).toEqual([
    'explicit 12',
    'collective 4',
    'collective 4',
    'implicit 4',
  ])
  const values = [...componentsByValue(recording).values()].at(-1)!
  const { summaries } = file.answer({ type: 'summaries', recording: recording.id, values }) as any
  expect(summaries.map(({ first }) => first)).toEqual([55, 55])
})

test('a traced step that ran as one native call fills its lane, in order', () => {
  const [w, x, optimizer] = [tf.variable(tf.ones([3, 1])), tf.ones([2, 3]), tf.train.sgd(0.1)]
  const step = tf.trace(() => optimizer.minimize(() => x.matMul(w).square().mean(), true))
  const { lanes, nameOf, duration } = record(() => [0, 1, 2].forEach(() => step()))
  expect(lanes[0].bars.slice(0, 3).map(({ op }) => nameOf(op))).toEqual(['MatMul', 'Square', 'Mean'])
  expect(duration).toBeGreaterThan(0)
})
