import { describe, expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { NONE, Phase } from '../../shared/recording/format.ts'
import { attachRecorder } from '../debugger/recorded.ts'
import { bits, callsOf } from './support.ts'

/** Trains with dropout and a falling rate, and gives what a viewer would see of each kept step. */
function train(wrap, { steps = 23, poisonAt = -1, afterStep = (_step, _view) => {} } = {}) {
  const view = attachRecorder()
  const { cell, name, atLine } = view
  tf.setSeed(3)
  const w = name('w', tf.variable(tf.randomNormal([2, 3])))
  const optimizer = tf.train.adam(0.1)
  const step = wrap((x) =>
    optimizer.minimize(() => {
      atLine(7)
      const h = tf.scope('layer', () => name('h', tf.dropout(x.matMul(w).tanh(), 0.25)))
      atLine(8)
      return h.square().mean()
    }, true),
  )
  const take = (at) => {
    optimizer.learningRate = 0.1 / at
    return name('loss', step(name('x', tf.tensor(Array(8).fill(at === poisonAt ? NaN : at / 10), [4, 2])))).item()
  }
  const losses: number[] = []
  const calls = callsOf(() =>
    cell('train', () => {
      for (let at = 1; at <= steps; at++) {
        losses.push(take(at))
        afterStep(at, view)
      }
    }),
  )
  const before = bits(w)
  const kept = view.lastRun().recordings.filter((info) => info.step !== undefined)
  const pictures = kept.map(({ id, step: number }) => {
    const { ops, summary, named, history, recording } = view.open(id)
    const gradientOf = (label) => summary(history.gradientOf(named(label)).value)
    const h = named('h')
    const site = recording.sites[recording.ops.site[recording.values.producer[h]]]
    const figures = { h: summary(h), dh: gradientOf('h'), dw: gradientOf('w'), loss: summary(named('loss')) }
    return { number, line: site.line, ops: [Phase.Forward, Phase.Backward].map(ops), figures }
  })
  // Looking at a step changes nothing.
  expect([bits(w), optimizer.iterations]).toEqual([before, steps])
  const { history } = view.ask({ type: 'training', run: view.lastRun().id, maxRows: 100 })
  view.recorder.detach()
  const flow = [history.loss, history.sources[0].gradientRms, history.sources[0].updateRms, history.firstWrongStep]
  return { view, calls, kept, again: take, seen: { losses, pictures, flow, weights: before } }
}

const eagerly = (step) => step

describe('a traced step under the recorder', () => {
  test('runs natively, and each kept step opens as the eager one does', () => {
    const [eager, traced] = [train(eagerly), train(tf.trace)]
    expect(traced.calls.programs).toBe(23)
    expect(traced.seen.pictures.map(({ number }) => number)).toEqual(expect.arrayContaining([1, 6, 22, 23]))
    expect(traced.seen).toEqual(eager.seen)
  })

  test('is a group, with its scopes inside', () => {
    const { view } = train((step) => tf.trace(step, { name: 'update' }))
    const { recording, named } = view.open(view.lastRun().recordings.findLast(({ step }) => step)!.id)
    const path: string[] = []
    let scope = recording.ops.scope[recording.values.producer[named('h')]]
    for (; scope !== NONE; scope = recording.scopes[scope].parent) path.unshift(recording.scopes[scope].name)
    expect(path).toEqual(['traced update', 'layer'])
  })

  test('the first step that goes non-finite is kept, and opens op by op', () => {
    const [eager, traced] = [eagerly, tf.trace].map((wrap) => train(wrap, { poisonAt: 11 }))
    expect(traced.kept.find(({ isWrong }) => isWrong)!.step).toBe(11)
    expect(traced.seen).toEqual(eager.seen)
    expect(traced.calls.programs).toBe(23)
  })

  test('a step can be opened while it is still being recorded', () => {
    const afterStep = (_, { recorder }) => recorder.segments()
    expect(train(tf.trace, { afterStep }).seen).toEqual(train(eagerly).seen)
  })

  test('going back to a step restores the weights, the optimizer and the random numbers', () => {
    const { view, kept, seen, again } = train(tf.trace)
    view.recorder.attach()
    const { restoration } = view.ask({ type: 'restore', recording: kept.find(({ step }) => step === 22)!.id })
    expect([restoration.step, restoration.batch]).toEqual([22, ['x']])
    expect(view.cell('again', () => [again(22), again(23)])).toEqual(seen.losses.slice(21))
  })

  test('a breakpoint that is set in the middle of training sees each op and each backward step', () => {
    const heardBy = (wrap) => {
      const heard: string[] = []
      const watcher = {
        passStarted() {},
        afterOp: ({ op }) => heard.push(op.name),
        afterStep: ({ op }) => heard.push(`back through ${op.name}`),
      }
      train(wrap, { afterStep: (at, { recorder }) => recorder.watch(at === 10 ? watcher : undefined) })
      return heard
    }
    const heard = heardBy(tf.trace)
    expect(heard).toEqual(expect.arrayContaining(['Tanh', 'back through Tanh', 'ApplyAdam']))
    expect(heard).toEqual(heardBy(eagerly))
  })

  test('an error in the middle of a step leaves the recorder able to go on', () => {
    const { cell, lastRun } = attachRecorder()
    const table = tf.variable(tf.ones([3]))
    const optimizer = tf.train.sgd(0.5)
    const step = tf.trace((index) => optimizer.minimize(() => table.gather(index).sum()))
    cell('train', () => {
      for (let at = 0; at < 6; at++) step(tf.tensor([0], [1], 'int32'))
      expect(() => step(tf.tensor([9], [1], 'int32'))).toThrow(/GatherV2/)
      for (let at = 0; at < 3; at++) step(tf.tensor([1], [1], 'int32'))
    })
    expect([table.arraySync(), optimizer.iterations]).toEqual([[-2, -0.5, 1], 9])
    expect(lastRun().recordings.at(-1)!.step).toBe(9)
  })
})
