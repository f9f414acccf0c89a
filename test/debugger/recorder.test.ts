import { expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { NONE, Phase } from '../../shared/recording/format.ts'
import { attachRecorder } from './recorded.ts'

test('a skip connection across devices: nodes, edges, lines and the gradient at each moment', () => {
  const { cell, name, atLine, open } = attachRecorder()
  const [x, w] = cell('a', () => [name('x', tf.variable(tf.scalar(1.5))), name('w', tf.variable(tf.scalar(2)))])
  expect(open().nodes).toEqual(['x', 'w'])
  cell('b', () => {
    const tape = new tf.GradientTape()
    const loss = tape.record(() => {
      atLine(5)
      const h = tf.device('CPU:1', () => name('z', x.mul(w)).tanh())
      atLine(7)
      return name('y', name('h', h).add(x)).square()
    })
    tape.gradient(name('loss', loss), { x, w })
  })

  const { history, nodes, edges, named, gradient } = open()
  expect(nodes).toEqual(['x', 'w', 'z', 'h', 'y', 'loss'])
  expect(edges).toEqual(['x => z', 'w => z', 'z -> h', 'h => y', 'x -> y', 'y -> loss'])
  const moments = Array.from(history.momentOps, (op) => history.typeOfOp(op).name)
  expect(moments).toEqual(['Mul', 'Tanh', 'AddV2', 'Square', 'Square', 'AddV2', 'Tanh', 'Mul'])
  expect(history.siteOf(named('h'))).toMatchObject({ source: 'b', line: 5 })
  expect(history.deviceOf(named('h'))).toBe('CPU:1')

  const dy = 2 * (Math.tanh(3) + 1.5)
  const dz = dy * (1 - Math.tanh(3) ** 2)
  expect(gradient('h', 5)).toBeCloseTo(dy, 5)
  expect(gradient('z', 6)).toBeCloseTo(dz, 5)
  expect(gradient('x', 6)).toBeCloseTo(dy, 5)
  expect(['x', 'w', 'z'].map((it) => history.gradientOf(named(it), 6).status)).toEqual([
    'partial',
    'pending',
    'complete',
  ])
  expect(gradient('x')).toBeCloseTo(dy + 2 * dz, 5)
  expect(gradient('w')).toBeCloseTo(1.5 * dz, 5)
})

test('recording, and being questioned in the middle of it, changes no result', () => {
  function train(afterStep = () => {}) {
    tf.setSeed(5)
    const w = tf.variable(tf.randomNormal([4, 3]))
    const optimizer = tf.train.adam(0.05)
    for (let step = 0; step < 20; step++) {
      optimizer.minimize(() => tf.randomNormal([8, 4]).matMul(w).tanh().square().mean(), false, [w])
      afterStep()
    }
    return w.dataSync()
  }
  const plain = train()
  const { cell, recorder, open, lastRun } = attachRecorder()
  const look = () => {
    recorder.flush()
    expect(open().ops(Phase.Forward)).toContain('MatMul')
  }
  expect(cell('a', () => train(look))).toEqual(plain)
  expect(lastRun().recordings.at(-1)).toMatchObject({ step: 20 })
  expect(
    open()
      .ops(Phase.Forward)
      .filter((op) => op === 'MatMul'),
  ).toHaveLength(1)
})

test('ops with no tape are drawn, with literals and axes folded in and a link to the earlier cell', () => {
  const { cell, name, open, ask, lastRun } = attachRecorder()
  const a = cell('a', () => name('a', tf.tensor([1, 2, 3, 4], [2, 2]).exp()))
  const first = lastRun().recordings[0].id
  cell('b', () => name('b', a.mul(2).sum(1)))
  const { nodes, edges, recording, named, history } = open()
  expect([nodes, edges]).toEqual([
    ['a', 't1', 'b'],
    ['a -> t1', 't1 -> b'],
  ])
  expect(Object.values(recording.attrs[recording.ops.attrs[1]]).flat()).toContain(1)
  expect(history.makerOf(named('a'))).toBe('Earlier')
  const { recording: id, value } = ask({ type: 'locate', tensor: recording.values.tensor[named('a')] })
  expect([id, open(id).history.makerOf(value)]).toEqual([first, 'Exp'])
})

test('a tape that is differentiated in a later cell brings its ops along', () => {
  const { cell, name, open, atLine } = attachRecorder()
  const tape = new tf.GradientTape()
  const { x, y } = cell('a', () => {
    atLine(3)
    const x = name('x', tf.variable(tf.scalar(0.5)))
    return { x, y: tape.record(() => name('y', name('e', x.exp()).mul(x))) }
  })
  cell('b', () => tape.gradient(y, x))
  const { edges, gradient, history, named } = open()
  expect(edges).toEqual(['x -> e', 'e -> y', 'x -> y'])
  expect(Array.from(history.momentOps, (op) => history.typeOfOp(op).name)).toEqual(['Exp', 'Mul', 'Mul', 'Exp'])
  expect(history.siteOf(named('e'))).toMatchObject({ source: 'a', line: 3 })
  expect(gradient('x')).toBeCloseTo(1.5 * Math.exp(0.5), 5)
})

test('a lineage gathers an expression that was built one cell at a time, and nothing else', () => {
  const { cell, name, open, ask, lastRun } = attachRecorder()
  const a = cell('a', () => name('a', tf.scalar(2)))
  const b = cell('b', () => [name('b', a.exp()), name('other', a.neg())][0])
  const made = lastRun().recordings[0].id
  const c = cell('c', () => name('c', b.mul(a)))
  const { recording, value } = ask({ type: 'lineage', tensor: c.id })
  const { edges, history } = open(recording)
  expect(edges).toEqual(['a -> b', 'b -> c', 'a -> c'])
  expect([history.nameOf(value), lastRun().label]).toEqual(['c', 'history of c'])
  expect(ask({ type: 'locate', tensor: b.id }).recording).toBe(made)
  ask({ type: 'lineage', tensor: b.id })
  expect(open(ask({ type: 'lineage', tensor: c.id }).recording).ops(Phase.Forward)).toEqual(['Exp', 'Mul'])
})

test('a NaN is followed back through cells and assignments to the op that made it', () => {
  const { cell, name, open, ask } = attachRecorder()
  const w = cell('a', () => {
    const infinite = name('infinite', tf.tensor([1, 0]).log())
    return tf.variable(tf.zeros([2])).assign(name('culprit', infinite.mul(0)).exp())
  })
  cell('b', () => name('end', tf.ones([2]).add(w).sum()))
  const { recording, named } = open()
  const origin = ask({ type: 'origin', recording: recording.id, value: named('end') })
  expect(open(origin.recording).history.nameOf(origin.value)).toBe('culprit')
})

test('a hand-written update is a step, and each step keeps the value that its variable had', () => {
  const { cell, name, open, lastRun } = attachRecorder()
  cell('a', () => {
    const w = name('w', tf.variable(tf.scalar(8)))
    for (let step = 0; step < 3; step++) {
      const tape = new tf.GradientTape()
      const loss = tape.record(() => name('loss', w.square()))
      w.assign(w.sub(tape.gradient(loss, w)!.mul(0.25)))
    }
    w.abs()
  })
  const { recordings } = lastRun()
  expect(recordings.map(({ step, target }) => [step, target])).toEqual([
    [1, 64],
    [2, 16],
    [3, 4],
    [undefined, undefined],
  ])
  const { nodes, ops, summary, named, gradient } = open(recordings[1].id)
  expect([nodes, ops(Phase.Update)]).toEqual([
    ['w', 'loss'],
    ['Mul', 'Sub'],
  ])
  expect([summary(named('w')).first, gradient('w')]).toEqual([4, 8])
})

test('the inner backward pass of nested tapes is drawn as ops of the outer one', () => {
  const { cell, name, open } = attachRecorder()
  cell('a', () => {
    const x = name('x', tf.variable(tf.scalar(2)))
    const [outer, inner] = [new tf.GradientTape(), new tf.GradientTape()]
    const slope = outer.record(() => {
      const y = inner.record(() => x.mul(x).mul(x))
      return name('slope', inner.gradient(y, x)!)
    })
    outer.gradient(slope, x)
  })
  const { recording, summary, named, gradient } = open()
  expect(recording.passes).toHaveLength(2)
  expect([summary(named('slope')).first, gradient('x')]).toEqual([12, 12])
})

test('the argument of tf.grad is one node, with its name and its gradient', () => {
  const { cell, name, open } = attachRecorder()
  cell('a', () => tf.grad((x) => name('y', x.mul(x)))(name('x', tf.scalar(3))))
  const { edges, gradient } = open()
  expect(edges).toEqual(['x -> y', 'x -> y'])
  expect(gradient('x')).toBe(6)
})

test('the ops that a Jacobian runs for itself stay out of the graph', () => {
  const { cell, name, open, atLine } = attachRecorder()
  cell('a', () => {
    const x = name('x', tf.variable(tf.tensor([1, 2, 3])))
    const tape = new tf.GradientTape()
    atLine(2)
    const y = tape.record(() => name('y', x.square()))
    atLine(3)
    tape.jacobian(y, x)
  })
  const { nodes, recording } = open()
  expect([nodes, recording.passes.length]).toEqual([['x', 'y'], 3])
})

test('forward mode gives each value its tangent', () => {
  const { cell, name, open } = attachRecorder()
  cell('a', () => {
    const x = name('x', tf.scalar(3))
    new tf.ForwardAccumulator(x, tf.scalar(2)).record(() => name('y', x.square()))
  })
  const { nodes, history, named, summary } = open()
  expect(nodes).toEqual(['x', 'y'])
  expect(summary(history.tangentOf(named('y'))).first).toBe(12)
})

test('an unconnected source is drawn, and a failed backward pass leaves the recorder sound', () => {
  const { cell, name, open } = attachRecorder()
  cell('a', () => {
    const broken = tf.customGrad((x) => ({
      value: (x as tf.Tensor).exp(),
      gradFunc: () => {
        throw new Error('no gradient')
      },
    }))
    expect(() => tf.grad((x) => broken(x))(tf.scalar(1))).toThrow('no gradient')
    const [used, unused] = [tf.variable(tf.scalar(1)), tf.variable(tf.scalar(2))]
    const tape = new tf.GradientTape()
    const y = tape.record(() => name('y', used.neg()))
    tape.gradient(y, { used, unused })
  })
  const { history, named, gradient, ops } = open()
  expect(ops(Phase.Forward)).toEqual(['Neg'])
  expect(history.gradientOf(named('unused'))).toEqual({ value: NONE, status: 'unconnected' })
  expect(gradient('used')).toBe(-1)
})

test('variables in a container are named by their path, and no getter runs', () => {
  const { cell, name, open } = attachRecorder()
  cell('a', () => {
    const variable = (given?: string) => tf.variable(tf.scalar(1), true, given)
    name('net', {
      layers: [{ w: variable() }, { w: variable('head') }],
      get trap() {
        throw new Error('a getter ran')
      },
    })
  })
  expect(open().nodes).toEqual(['net.layers[0].w', 'head'])
})

test('summaries and windows keep NaN, infinities, -0 and large integers', () => {
  const { cell, name, open, ask } = attachRecorder()
  cell('a', () => {
    name('odd', tf.tensor([-0, 1, 2, 3, NaN, -Infinity, 6, 7, 8, 9, 10, 11], [2, 2, 3], 'float16'))
    name('big', tf.tensor([2n ** 60n + 1n], [1], 'int64'))
  })
  const { summary, named, recording } = open()
  const window = (of: string, start: number[]) =>
    ask({ type: 'window', recording: recording.id, value: named(of), start, rows: 5, columns: 5 }).window
  expect(summary(named('odd'))).toMatchObject({
    first: -0,
    min: expect.closeTo(0),
    max: 11,
    sum: 57,
    nans: 1,
    infinities: 1,
  })
  expect(window('odd', [0, 0, 1])).toEqual({ rows: 2, columns: 2, elements: Float64Array.of(1, 2, NaN, -Infinity) })
  expect(window('odd', [1, 1, 0]).elements).toEqual(Float64Array.of(9, 10, 11))
  expect(window('big', [0]).elements).toEqual(BigInt64Array.of(2n ** 60n + 1n))
  expect(() => window('odd', [2, 0, 0])).toThrow('shape [2,2,3] has no element [2,0,0]')
  expect(() => summary(99)).toThrow('no value number 99')
  expect(() => open(1e6)).toThrow('no longer kept')
})

test('ops outside any run are announced by themselves', async () => {
  const { log, open } = attachRecorder()
  tf.scalar(1).exp()
  await expect.poll(() => log.runs().length, { timeout: 60_000 }).toBe(1)
  expect(open().ops(Phase.Forward)).toEqual(['Exp'])
})

test('a loop that never yields is announced while it runs', () => {
  const { cell, log, open } = attachRecorder()
  cell('a', () => {
    const w = tf.variable(tf.scalar(1))
    const optimizer = tf.train.sgd(0.001)
    const step = () => optimizer.minimize(() => w.square(), false, [w])
    while (
      !log
        .runs()
        .at(0)
        ?.recordings.some(({ hasBackward }) => hasBackward)
    )
      step()
    const [{ isRunning, recordings }] = log.runs()
    for (let more = 0; more < 10; more++) step()
    expect(isRunning).toBe(true)
    expect(open(recordings.at(-1)!.id).ops(Phase.Forward)).toEqual(['Square'])
  })
})
