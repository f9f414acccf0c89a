import { describe, expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import type { Batch } from '../../kernel/debugger/recovery/restore.ts'
import { randomState } from '../../kernel/runtime/random.ts'
import { attachRecorder, MB } from './recorded.ts'

function workbench(budget?: number) {
  const handed: Batch[] = []
  const recorded = attachRecorder(budget, { handOver: (batch) => void handed.push(batch) })
  const { log, ask } = recorded
  const recordings = (source: string) => log.runs().findLast((run) => run.source === source)!.recordings
  const restore = (source: string, step: number) =>
    ask({ type: 'restore', recording: recordings(source).find((it) => it.restoresTo === step)!.id }).restoration
  return { ...recorded, recordings, restore, batch: () => handed.at(-1)! }
}

const bitsOf = (tensor: tf.Tensor) => Array.from(new Uint8Array(tensor.dataSync().buffer))

/** A network with dropout and batch normalization, whose batches are drawn at random as it trains. */
function trainer(optimizer: tf.Optimizer, name = <T>(_: string, value: T) => value) {
  tf.setSeed(5)
  const model = tf.sequential()
  model.add(tf.layers.dense({ units: 8, activation: 'relu', inputShape: [3] }))
  model.add(tf.layers.batchNormalization())
  model.add(tf.layers.dropout({ rate: 0.25 }))
  model.add(tf.layers.dense({ units: 1 }))
  return {
    model,
    /** Gives the loss. */
    step(isPoisoned = false) {
      const clean = tf.randomNormal([6, 3])
      const x = name('x', isPoisoned ? clean.mul([1, NaN, 1]) : clean)
      const y = name('y', clean.sum(1, true).sin())
      return optimizer.minimize(() => model.apply(x, { training: true }).sub(y).square().mean(), true).item()
    },
    async state() {
      const remembered = (await optimizer.getWeights()).map(({ tensor }) => tensor)
      return [...[...model.getWeights(), ...remembered].map(bitsOf), randomState(), optimizer.learningRate]
    },
  }
}

const times = <T>(count: number, body: (step: number) => T) => Array.from({ length: count }, (_, at) => body(at + 1))

describe('restoring to before a step', () => {
  test('after a NaN at step 300, Adam with dropout goes on bit for bit as if it had not come', async () => {
    const sound = trainer(tf.train.adam(0.01))
    times(299, () => sound.step())
    const [before, losses, after] = [await sound.state(), times(50, () => sound.step()), await sound.state()]

    const { cell, name, recordings, restore, batch } = workbench()
    const run = cell('model', () => trainer(tf.train.adam(0.01), name))
    expect(cell('train', () => times(400, (step) => run.step(step === 300))).at(-1)).toBeNaN()
    expect(recordings('train').find(({ isWrong }) => isWrong)).toMatchObject({ step: 300, restoresTo: 300 })
    expect(restore('train', 300)).toEqual({
      step: 300,
      variables: 8,
      optimizers: 1,
      batch: ['x', 'y'],
      lost: [],
      spoilt: [],
    })
    expect(await run.state()).toEqual(before)
    expect(batch().x.isNaN().cast('int32').sum(0).arraySync()).toEqual([0, 6, 0])
    expect(cell('again', () => times(50, () => run.step()))).toEqual(losses)
    expect(await run.state()).toEqual(after)
  })

  test.each(['momentum', 'rmsprop', 'adagrad'])('%s: any kept step, in any order, and back again', async (kind) => {
    const { cell, recordings, restore, ask } = workbench()
    const optimizer = tf.train[kind](0.01, 0.9)
    const { run, states } = cell('train', () => {
      const made = trainer(optimizer)
      const before = times(40, () => {
        optimizer.learningRate *= 0.99
        const weights = made.model.getWeights().map(bitsOf)
        const state = [weights, randomState(), optimizer.iterations, optimizer.learningRate]
        made.step()
        return state
      })
      return { run: made, states: before }
    })
    const trained = await run.state()
    const kept = recordings('train').map(({ restoresTo }) => restoresTo!)
    expect(kept.length).toBeLessThan(25)
    for (const step of [...kept.toReversed(), ...kept]) {
      restore('train', step)
      const state = [run.model.getWeights().map(bitsOf), randomState(), optimizer.iterations, optimizer.learningRate]
      expect(state).toEqual(states[step - 1])
    }
    ask({ type: 'undo-restore' })
    expect(await run.state()).toEqual(trained)
    restore('train', 1)
    expect(await optimizer.getWeights()).toHaveLength(1)
    cell('more', () => run.step())
    expect(() => ask({ type: 'undo-restore' })).toThrow('the restore stands')
  })

  test('a traced step is restored like any other', () => {
    const traced = () => {
      const [w, optimizer] = [tf.variable(tf.tensor([1, 2])), tf.train.adam(0.1)]
      const step = tf.trace((x) => optimizer.minimize(() => w.mul(x).square().sum(), true))
      return (count: number, poisoned?: number) =>
        times(count, (at) => step(tf.scalar(at === poisoned ? NaN : 1)).item())
    }
    const losses = traced()(40)
    const { cell, restore } = workbench()
    const train = cell('model', traced)
    cell('train', () => train(50, 31))
    expect(restore('train', 31)).toMatchObject({ variables: 1, optimizers: 1, spoilt: [] })
    expect(cell('again', () => train(10))).toEqual(losses.slice(30))
  })

  test('what only dropped steps and later cells changed is put back too', () => {
    const { cell, restore } = workbench()
    const [w, rare, later] = cell('model', () => times(3, () => tf.variable(tf.scalar(1))))
    const slow = tf.train.adam(0.1)
    cell('train', () =>
      times(200, (step) => {
        const tape = new tf.GradientTape()
        w.assignSub(
          tape
            .gradient(
              tape.record(() => w.square()),
              w,
            )!
            .mul(0.25),
        )
        if (step === 101) slow.applyGradients([[tf.scalar(1), rare]])
      }),
    )
    const newcomer = cell('other', () => (later.assign(tf.scalar(7)), tf.variable(tf.scalar(1)).assign(tf.scalar(2))))
    restore('train', 3)
    expect([w, rare, later, newcomer].map((it) => it.item())).toEqual([0.25, 1, 1, 2])
    expect(slow.iterations).toBe(0)
    restore('train', 200)
    expect([rare.item(), later.item(), slow.iterations]).toEqual([expect.closeTo(0.9, 5), 1, 1])
  })

  test('a step of several tapes goes back to before the first, and gives the batch that went wrong', () => {
    const { cell, name, restore, batch } = workbench()
    const [w, sum] = [tf.variable(tf.scalar(1)), tf.variable(tf.scalar(0), false)]
    const optimizer = tf.train.sgd(0.125)
    cell('train', () =>
      times(30, (step) => {
        for (const part of [1, 2, 3]) {
          const x = name('x', tf.tensor([part, step === 20 && part === 2 ? Infinity : 0]))
          sum.assignAdd(tf.grad((it) => it.mul(x).sum())(w))
        }
        optimizer.applyGradients([[sum, w]])
        sum.assign(tf.scalar(0))
      }),
    )
    restore('train', 20)
    expect([w.item(), sum.item(), batch().x.arraySync()]).toEqual([1 - 19 * 0.75, 0, [2, Infinity]])
  })

  test('the batch of fit is the rows that it picked, and a state that was spoilt already is said to be', async () => {
    const { recorder, restore, batch } = workbench()
    recorder.beginRun({ source: 'fit', label: 'fit' })
    const model = tf.sequential()
    model.add(tf.layers.dropout({ rate: 0.5, inputShape: [2, 1] }))
    model.add(tf.layers.simpleRNN({ units: 1 }))
    model.compile({ optimizer: 'adam', loss: 'meanSquaredError' })
    const [x, y] = [tf.range(0, 24).reshape([12, 2, 1]), tf.tensor(times(12, (row) => [row === 6 ? NaN : row]))]
    await model.fit(x, y, { batchSize: 4, shuffle: false })
    expect(() => restore('fit', 1)).toThrow()
    recorder.endRun()
    expect(restore('fit', 3).spoilt).toHaveLength(3)
    expect(restore('fit', 2).spoilt).toEqual([])
    expect(Object.values(batch()).map((it) => Array.from(it.dataSync()))).toEqual([
      [8, 9, 10, 11, 12, 13, 14, 15],
      [5, NaN, 7, 8],
    ])
  })

  test('it is refused while code runs, and for a tape that led to no step', () => {
    const { cell, ask, restore, recordings } = workbench()
    const w = tf.variable(tf.scalar(1))
    cell('train', () => tf.train.sgd(0.25).minimize(() => w.square()))
    cell('busy', () => expect(() => restore('train', 1)).toThrow('Interrupt it first'))
    cell('tape', () => tf.grad((x) => x.square())(w))
    expect(() => ask({ type: 'restore', recording: recordings('tape')[0].id })).toThrow('of no step')
    expect(w.item()).toBe(0.5)
  })

  test('the state counts toward the budget, and is kept before the activations', () => {
    const { cell, recorder, recordings, restore } = workbench(8 * MB)
    const [w, big] = [tf.variable(tf.scalar(1)), tf.variable(tf.zeros([4 * MB]))]
    const optimizer = tf.train.sgd(0.25)
    cell('train', () => times(4, () => optimizer.minimize(() => tf.ones([MB]).mul(w).square().mean())))
    expect(recordings('train').at(-1)).toMatchObject({ isShed: true, restoresTo: 4 })
    expect(restore('train', 4).variables).toBe(1)
    expect(w.item()).toBe(0.125)
    cell('overwrite', () => big.assign(tf.ones([4 * MB])))
    expect(recorder.bytes).toBeLessThanOrEqual(8 * MB)
    expect(recordings('train').flatMap(({ restoresTo }) => restoresTo ?? [])).toEqual([])
  })

  test('a loop that makes a variable and an optimizer at every step does not keep them', async () => {
    const { cell } = workbench()
    const made = cell('sweep', () =>
      times(200, () => {
        const w = tf.variable(tf.scalar(1))
        tf.train.adam().minimize(() => w.square())
        return new WeakRef(w)
      }),
    )
    await new Promise((resolve) => setTimeout(resolve))
    globalThis.gc!()
    expect(made.filter((ref) => ref.deref() !== undefined).length).toBeLessThan(60)
  })
})
