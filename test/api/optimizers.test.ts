import { afterEach, describe, expect, test, vi } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { hooks, type Recorder } from '../../kernel/runtime/hooks.ts'
import { expectSame, tfjs } from './reference.ts'

type Make = (t: any) => tf.Optimizer

const SHARED: Record<string, Make> = {
  sgd: (t) => t.train.sgd(0.1),
  momentum: (t) => t.train.momentum(0.05, 0.9),
  nesterov: (t) => t.train.momentum(0.05, 0.8, true),
  rmsprop: (t) => t.train.rmsprop(0.02),
  'centered rmsprop with momentum': (t) => t.train.rmsprop(0.02, 0.8, 0.5, 1e-9, true),
  adam: (t) => t.train.adam(),
  'tuned adam': (t) => t.train.adam(0.1, 0.7, 0.9, 1e-2),
  adamax: (t) => t.train.adamax(0.05, 0.8, 0.9, null, 0.1),
  adagrad: (t) => t.train.adagrad(0.3),
  adadelta: (t) => t.train.adadelta(0.5, 0.9, 1e-3),
}
const ALL: Record<string, Make> = { ...SHARED, adamw: (t) => t.train.adamw({ learningRate: 0.1, weightDecay: 0.1 }) }

/** A small regression. Its two variables have one shape, so that state restored to the wrong one goes unrefused. */
function problem(t: any, names: (string | undefined)[] = []) {
  const w = t.variable(t.tensor([0.5, -1]), true, names[0])
  const b = t.variable(t.tensor([0.1, 0.2]), true, names[1])
  const x = t.tensor([
    [1, 2],
    [-1, 0.5],
    [0.3, -2],
  ])
  return { w, b, loss: () => x.mul(w).add(b).tanh().sub(x.cos()).square().mean() }
}

function train(optimizer: tf.Optimizer, loss: () => tf.Tensor, steps: number, varList?: tf.Variable[]) {
  return Array.from({ length: steps }, () => optimizer.minimize(loss, true, varList))
}

const scalarVariable = (value: number, name?: string) => tf.variable(tf.scalar(value), true, name)

afterEach(() => {
  hooks.recorder = undefined
})

describe('trajectories', () => {
  test.for(Object.keys(SHARED))('%s follows TensorFlow.js', (name) => {
    const run = (t: any) => {
      const { w, b, loss } = problem(t)
      const optimizer = SHARED[name](t)
      return [train(optimizer, loss, 15), w, b, optimizer.iterations]
    }
    expectSame(run(tf), run(tfjs))
  })

  test('adamw is adam on variables that have first been shrunk, unless they are excluded', () => {
    const excluding: ((b: tf.Variable) => tf.AdamWOptions['exclude'])[] = [
      (b) => [b],
      () => ['bias'],
      () => [/as$/g],
      (b) => (v) => v === b,
    ]
    for (const exclude of excluding) {
      const [ours, theirs] = [problem(tf, ['kernel', 'layer/bias']), problem(tfjs)]
      train(tf.train.adamw({ learningRate: 0.1, weightDecay: 0.5, exclude: exclude(ours.b) }), ours.loss, 5)
      const adam = tfjs.train.adam(0.1)
      for (let step = 0; step < 5; step++) {
        const { grads } = adam.computeGradients(theirs.loss)
        theirs.w.assign(theirs.w.mul(0.95))
        adam.applyGradients(grads)
      }
      expectSame([ours.w, ours.b], [theirs.w, theirs.b])
    }
  })

  test.for(Object.keys(ALL))('%s trains every float dtype and keeps it', (name) => {
    const trained = (dtype: tf.DType) => {
      const w = tf.variable(tf.zeros([1], dtype))
      train(ALL[name](tf), () => w.mul(2).sum(), 3)
      return w
    }
    for (const dtype of ['float64', 'float16', 'bfloat16'] as const) {
      const w = trained(dtype)
      expect([w.dtype, w.item() / trained('float32').item()]).toEqual([dtype, expect.closeTo(1, 1)])
    }
  })

  test('the learning rate can change between steps', () => {
    const w = scalarVariable(0)
    const optimizer = tf.train.sgd(1)
    expect(optimizer.minimize(() => w)).toBeNull()
    optimizer.learningRate = 0.25
    optimizer.minimize(() => w)
    optimizer.setLearningRate(2)
    optimizer.minimize(() => w)
    expect([w.item(), optimizer.learningRate]).toEqual([-3.25, 2])
  })

  test('variables with one name keep their own state, also when they are trained in turns', () => {
    const [a, b, alone] = [scalarVariable(1, 'w'), scalarVariable(-5, 'w'), scalarVariable(1)]
    const shared = tf.train.momentum(0.1, 0.9)
    for (let step = 0; step < 3; step++) for (const v of [a, b]) shared.minimize(() => v.square())
    train(tf.train.momentum(0.1, 0.9), () => alone.square(), 3)
    expect(a.item()).toBe(alone.item())
  })
})

describe('minimize', () => {
  test('updates only the listed, trainable and connected variables', () => {
    const [listed, unlisted, unused] = [1, 1, 1].map((value) => scalarVariable(value))
    const frozen = tf.variable(1, false)
    tf.train.sgd(0.5).minimize(() => listed.mul(unlisted).mul(frozen), false, [listed, listed, frozen, unused])
    expect([listed, unlisted, frozen, unused].map((v) => v.item())).toEqual([0.5, 1, 1, 1])
  })

  test('throws when no variable has a gradient, and counts no step', () => {
    const w = scalarVariable(1)
    const optimizer = tf.train.adam()
    expect(() => optimizer.minimize(() => w.round())).toThrow(tf.TapescopeError)
    expect(() => optimizer.minimize(() => tf.scalar(1))).toThrow(/gradient/)
    expect(optimizer.iterations).toBe(0)
  })

  test("updates on the variable's device, between the recorder's marks and unseen by tapes", () => {
    const w = tf.device('CPU:2', () => scalarVariable(3))
    const events: string[] = []
    const heard: Partial<Recorder> = {
      op: ({ op, device }) => void events.push(`${op.name} ${device.spec.index}`),
      taped: () => void events.push('taped'),
      assigned: () => void events.push('assigned'),
      updateStarted: (_, variables) => void events.push(`started ${variables[0] === w}`),
      updateEnded: () => void events.push('ended'),
    }
    const gradient = tf.scalar(1)
    const tape = new tf.GradientTape()
    tape.record(() => {
      hooks.recorder = new Proxy(heard, { get: (target, name) => target[name] ?? (() => {}) }) as Recorder
      tf.train.sgd(1).applyGradients([[gradient, w]])
      hooks.recorder = undefined
    })
    expect(events.slice(0, 1).concat(events.slice(2))).toEqual([
      'started true',
      'ApplyGradientDescent 2',
      'assigned',
      'ended',
    ])
    expect([w.item(), w.device.slice(-5), tape.watchedVariables()]).toEqual([2, 'CPU:2', []])
  })
})

describe('applyGradients', () => {
  test('takes pairs, named entries and maps, and skips nulls', () => {
    const [w, b] = [scalarVariable(0, 'slope'), scalarVariable(0)]
    const [optimizer, one] = [tf.train.sgd(1), tf.scalar(1)]
    optimizer.applyGradients([
      [one, w],
      [null, b],
    ])
    optimizer.applyGradients([
      { name: 'slope', tensor: one },
      { name: b.name, tensor: one },
    ])
    optimizer.applyGradients({ slope: one, absent: null })
    optimizer.applyGradients(tf.variableGrads(() => w.add(b)).grads)
    optimizer.applyGradients(optimizer.computeGradients(() => w.add(b), [b]).grads)
    optimizer.applyGradients(tf.clipByGlobalNorm([[tf.scalar(50), b]], 1))
    optimizer.applyGradients(tf.clipByGlobalNorm({ slope: tf.scalar(50) }, 1))
    optimizer.applyGradients(tf.clipByGlobalNorm([{ name: 'slope', tensor: tf.scalar(50) }], 1))
    expect([w.item(), b.item()]).toEqual([-6, -4])
  })

  test('a name means the latest variable that is still alive', async () => {
    const [older, newer] = [scalarVariable(0, 'twin'), scalarVariable(0, 'twin')]
    const dropped = new WeakRef(scalarVariable(0, 'twin'))
    await vi.waitFor(() => {
      gc!()
      expect(dropped.deref() === undefined).toBe(true)
    }, 60_000)
    tf.train.sgd(1).applyGradients({ twin: tf.scalar(1) })
    expect([older.item(), newer.item()]).toEqual([0, -1])
  })

  test('gradients computed for an older namesake go back to it', () => {
    const [older, newer] = [scalarVariable(0, 'pair'), scalarVariable(0, 'pair')]
    const optimizer = tf.train.sgd(1)
    optimizer.applyGradients(tf.clipByGlobalNorm(optimizer.computeGradients(() => older.mul(5)).grads, 1))
    expect([older.item(), newer.item()]).toEqual([-1, 0])
    expect(() => optimizer.computeGradients(() => older.add(newer))).toThrow('two variables are named "pair"')
  })

  test('changes nothing if one gradient does not fit', () => {
    const [w, b] = [scalarVariable(0), scalarVariable(0, 'b')]
    const apply = () =>
      tf.train.sgd(1).applyGradients([
        [tf.scalar(1), w],
        [tf.ones([2]), b],
      ])
    expect(apply).toThrow('"b" is float32[], but its gradient is float32[2]')
    expect(w.item()).toBe(0)
  })
})

describe('saved state', () => {
  const NAMINGS = {
    'the same names': [
      ['w', 'b'],
      ['w', 'b'],
    ],
    'no names': [[], []],
    'other names': [
      ['dense1/w', 'dense1/b'],
      ['dense2/w', 'dense2/b'],
    ],
    'one name twice': [
      ['w', 'w'],
      ['w', 'w'],
    ],
    'some names': [
      [undefined, 'b'],
      [undefined, 'b'],
    ],
  }

  test.for(Object.keys(ALL))('%s resumes exactly in a fresh optimizer', async (name) => {
    for (const [before, after] of Object.values(NAMINGS)) {
      const [original, optimizer] = [problem(tf, before), ALL[name](tf)]
      train(optimizer, original.loss, 4)
      const [copy, fresh] = [problem(tf, after), ALL[name](tf)]
      copy.w.assign(original.w)
      copy.b.assign(original.b)
      const weights = await optimizer.getWeights()
      await fresh.setWeights(weights)
      expectSame(
        await fresh.getWeights().then((saved) => saved.map((w) => w.name)),
        weights.map((w) => w.name),
      )
      train(optimizer, original.loss, 3)
      train(fresh, copy.loss, 3, [copy.b, copy.w])
      expect([copy.w.arraySync(), copy.b.arraySync()]).toEqual([original.w.arraySync(), original.b.arraySync()])
    }
  })

  test('an optimizer can be rewound', async () => {
    const [{ w, b, loss }, optimizer] = [problem(tf), tf.train.adam(0.1)]
    train(optimizer, loss, 2)
    const [weights, savedW, savedB] = [await optimizer.getWeights(), w.clone(), b.clone()]
    const losses = train(optimizer, loss, 3).map((value) => value.item())
    w.assign(savedW)
    b.assign(savedB)
    await optimizer.setWeights(weights)
    expect(train(optimizer, loss, 3).map((value) => value.item())).toEqual(losses)
  })

  test("the names and values are TensorFlow.js's", async () => {
    const run = async (t: any) => {
      const optimizer = t.train.adam(0.1)
      train(optimizer, problem(t, ['saved/w', 'saved/b']).loss, 3)
      return optimizer.getWeights()
    }
    const theirs = await run(tfjs)
    expectSame(
      await run(tf),
      theirs.filter(({ name }) => /^(iter|saved)/.test(name)),
    )
  })

  test('variables that a rerun cell replaced are not saved', async () => {
    const optimizer = tf.train.momentum(0.1, 0.9)
    for (const run of [problem(tf, ['w', 'b']), problem(tf, ['w', 'b'])]) train(optimizer, run.loss, 1)
    expect((await optimizer.getWeights()).map(({ name }) => name)).toEqual(['iter', 'w/momentum', 'b/momentum'])
  })

  test('state from another optimizer or model is refused', async () => {
    const adam = tf.train.adam()
    train(adam, problem(tf, ['w', 'b']).loss, 1)
    const weights = await adam.getWeights()
    await expect(tf.train.momentum(1, 0.9).setWeights(weights)).rejects.toThrow('"w/m" is unknown')
    await expect(tf.train.adam().setWeights(weights.slice(0, -1))).rejects.toThrow('"b/v" is missing')
    await expect(tf.train.adam().setWeights(weights.slice(1))).rejects.toThrow('"iter"')
    const [fresh, w] = [tf.train.adam(), scalarVariable(1, 'w')]
    await fresh.setWeights(weights)
    expect(() => fresh.minimize(() => w.square())).toThrow('is float32[2], but the variable "w" is float32[]')
  })
})
