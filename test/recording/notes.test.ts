import { describe, expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { notesAt, rivalsAt } from '../../shared/recording/notes/index.ts'
import { attachRecorder } from '../debugger/recorded.ts'

interface Kit {
  /** Names a tensor, for the notes to be listed under. */
  n: <T>(name: string, value: T) => T
  /** 3, and named x. */
  x: tf.Tensor
  tape: tf.GradientTape
  /** Watches x, and differentiates what `f` gives, as y, by x or by the given sources. */
  slope: (f: () => tf.Tensor, sources?: tf.Tensor[]) => unknown
}

/** Every note of a cell's recording, by the name of its node. */
function notesOf(body: (kit: Kit) => unknown, values: number | number[] | number[][] = 3) {
  const { cell, name, open, ask, recorder } = attachRecorder()
  cell('cell', () => {
    const [x, tape] = [name('x', tf.tensor(values)), new tf.GradientTape()]
    const slope = (f, sources = [x]) => {
      tape.watch(x)
      return tape.gradient(name('y', tape.record(f)) as tf.Tensor, sources)
    }
    body({ n: name, x, tape, slope })
  })
  recorder.detach()
  const { history, recording, summary } = open()
  return [...history.graph.values].flatMap((value) => {
    const [first, other] = rivalsAt(history, value) ?? []
    const ties =
      first === undefined ? undefined : ask({ type: 'ties', recording: recording.id, value: first, other }).count
    const notes = notesAt(history, value, { summary: (it) => (it < 0 ? undefined : summary(it)), ties })
    return notes.map((note) => ({ ...note, at: history.givenName(value) ?? history.makerOf(value) }))
  })
}

const topicsOf = (...args: Parameters<typeof notesOf>) => notesOf(...args).map(({ at, topic }) => `${at}: ${topic}`)
const variable = (value: number, trainable = true) => tf.variable(tf.scalar(value), trainable)
const one = () => tf.scalar(1)
const NULL = 'null-is-not-zero'

type Case = [title: string, body: (kit: Kit) => unknown, topics: string[], x?: Parameters<typeof notesOf>[1]]

const TAPE_CASES: Case[] = [
  [
    'an unwatched tensor',
    ({ x, tape }) =>
      tape.gradient(
        tape.record(() => x.square()),
        x,
      ),
    ['x: not-watched', `x: ${NULL}`],
  ],
  [
    'a late watch',
    ({ n, x, tape }) =>
      tape.gradient(
        tape.record(() => {
          const a = n('a', x.square())
          tape.watch(x)
          return a.mul(x)
        }),
        x,
      ),
    ['a: watched-too-late'],
  ],
  [
    'an op after the scope',
    ({ n, x, tape }) => {
      tape.watch(x)
      tape.gradient(n('y', tape.record(() => x.square()).add(1)), x)
    },
    [`x: ${NULL}`, 'y: outside-the-tape'],
  ],
  [
    'a frozen variable',
    ({ n, slope }) => {
      const [v, u] = [variable(3), n('u', variable(2, false))]
      slope(() => v.mul(u), [v, u])
    },
    ['u: frozen-variable', `u: ${NULL}`],
  ],
  [
    'a reset',
    ({ n, tape, slope }) => {
      const v = variable(2)
      slope(() => {
        const a = n('a', v.square())
        tape.reset()
        return a.add(v.exp())
      }, [v])
    },
    ['y: reset'],
  ],
  [
    'a pause',
    ({ n, x, tape, slope }) => slope(() => tape.pause(() => n('a', x.square())).mul(x)),
    ['a: paused-or-reset'],
  ],
  [
    'an inner gradient after the outer scope',
    ({ n, x, tape }) => {
      const inner = new tf.GradientTape()
      for (const it of [tape, inner]) it.watch(x)
      const cube = tape.record(() => inner.record(() => x.pow(3)))
      tape.gradient(n('g', inner.gradient(cube, x)!), x)
    },
    ['x: gradient-outside-the-tape', `x: ${NULL}`, 'g: gradient-outside-the-tape'],
  ],
  [
    'a constant derivative',
    ({ x, slope }) => slope(() => tf.grad((it) => it.mul(2))(x)),
    ['x: constant-derivative', `x: ${NULL}`],
  ],
  ['a target of several elements', ({ x, slope }) => slope(() => x.square()), ['y: summed-target'], [1, 2]],
  [
    'an output gradient',
    ({ n, x }) => tf.grad((it) => n('y', it.square()))(x, tf.tensor([10, 100])),
    ['y: output-gradient'],
    [1, 2],
  ],
  ['a connected zero', ({ x, slope }) => slope(() => x.mul(0)), ['x: connected-zero']],
  [
    'an assignment',
    ({ n, x, slope }) => slope(() => n('v', variable(0)).assign(x.mul(2)).square()),
    [`x: ${NULL}`, 'v: assignment'],
  ],
  [
    'a read-out',
    ({ n, x, slope }) => slope(() => n('b', tf.scalar(n('a', x.exp()).item())).mul(x)),
    ['a: read-out', 'b: read-out'],
  ],
  [
    'an op with no rule',
    ({ n, x, slope }) => {
      tf.registerOp({ name: 'Ruleless', inputs: { x: 'T' }, outputs: { y: 'T' }, compute: ([it]) => it.neg() })
      expect(() => slope(() => n('a', tf.execute('Ruleless', [x])[0]).exp())).toThrow('no gradient rule')
    },
    ['a: no-rule'],
  ],
  [
    'a batch jacobian',
    ({ n, x, tape }) => {
      tape.watch(x)
      tape.batchJacobian(
        tape.record(() => n('y', x.reverse(0))),
        x,
      )
    },
    ['y: batch-jacobian'],
    [[1], [2]],
  ],
  [
    'a tensor in the closure of a custom gradient',
    ({ n, x, slope }) => {
      const scaled = tf.customGrad((it: tf.Tensor) => ({ value: it.mul(x), gradFunc: (dy) => dy.mul(x) }))
      slope(() => scaled(n('a', x.exp())))
    },
    ['y: closed-over'],
  ],
  [
    'a variable that changes before it is recomputed',
    ({ n, x, tape }) => {
      const v = variable(2)
      tape.watch(x)
      const y = tape.record(() => n('y', tf.recomputeGrad((it: tf.Tensor) => it.square().mul(v))(x)))
      v.assign(tf.scalar(10))
      tape.gradient(y, x)
    },
    ['y: recomputed-with-new-values'],
  ],
  [
    'an integer cast',
    ({ n, x, slope }) => slope(() => n('k', x.cast('int32')).cast('float32')),
    [`x: ${NULL}`, 'k: integer'],
  ],
]

const ACCUMULATOR_CASES: Case[] = [
  [
    'a variable that is no primal',
    ({ n, x }) => {
      const v = n('v', variable(2))
      new tf.ForwardAccumulator(x, one()).record(() => v.mul(x))
    },
    ['v: not-a-primal'],
  ],
  [
    'an assigned primal',
    ({ n }) => {
      const v = n('v', variable(2))
      new tf.ForwardAccumulator(v, one()).record(() => v.assign(tf.scalar(10)).square())
    },
    ['v: tangent-kept'],
  ],
  [
    'an op after the scope, and an integer',
    ({ n, x }) => {
      const [a] = new tf.ForwardAccumulator(x, one()).record(() => [x.square(), n('k', x.cast('int32'))])
      n('y', a.add(1))
    },
    ['k: no-tangent', 'y: no-tangent'],
  ],
  [
    'two accumulators',
    ({ n, x }) => {
      const [outer, inner] = [1, 2].map(() => new tf.ForwardAccumulator(x, one()))
      outer.record(() => inner.record(() => n('y', x.sin())))
    },
    ['y: nested-accumulators'],
  ],
  [
    'a gradient after the scope',
    ({ n, x, tape }) => {
      tape.watch(x)
      tape.gradient(
        new tf.ForwardAccumulator(x, one()).record(() => tape.record(() => n('y', x.sin()))),
        x,
      )
    },
    ['x: gradient-outside-accumulator', 'y: gradient-outside-accumulator'],
  ],
  [
    'a tape inside the accumulator',
    ({ n, x, tape }) => {
      const accumulator = new tf.ForwardAccumulator(x, one())
      tape.watch(x)
      tape.gradient(n('j', accumulator.jvp(accumulator.record(() => tape.record(() => x.sin())))!), x)
    },
    ['x: tape-inside-accumulator', `x: ${NULL}`, 'j: tape-inside-accumulator'],
  ],
  [
    'a custom gradient',
    ({ n, x }) => {
      const steep = tf.customGrad((it: tf.Tensor) => ({ value: it.square(), gradFunc: (dy) => dy.mul(10) }))
      new tf.ForwardAccumulator(x, one()).record(() => n('y', steep(x)))
    },
    ['y: custom-tangent'],
  ],
]

const kink = (f: (x: tf.Tensor) => tf.Tensor) => (kit: Kit) => kit.slope(() => f(kit.x).sum())

const KINK_CASES: Case[] = [
  [
    'a tie',
    kink((x) => x.maximum([1, 5])),
    ['Maximum: tie'],
    [
      [2, 3],
      [1, 9],
    ],
  ],
  ['a pole', kink((x) => x.sqrt().add(x.log())), ['Sqrt: pole', 'Log: pole'], [0, 4]],
  ['a negative root', kink((x) => x.sqrt()), ['Sqrt: domain'], -1],
  ['a power of zero', kink((x) => x.pow(x)), ['Pow: power-of-zero', 'Pow: log-of-base'], [0, 2]],
  ['a norm at zero', kink((x) => x.norm()), ['Sqrt: norm-at-zero'], [0, 0]],
  ['a deviation at zero', kink((x) => tf.moments(x).variance.sqrt()), ['Sqrt: norm-at-zero'], [1, 1]],
  ['a zero in a product', kink((x) => x.cumprod()), ['Cumprod: product-with-zero'], [2, 0, 3]],
  ['step functions', kink((x) => x.floor().add(x.sign()).add(x)), ['Floor: step-function', 'Sign: step-function']],
  [
    'an untaken branch',
    kink((x) => tf.where(tf.tensor([false, true]), x.log(), 0)),
    ['Log: pole', 'SelectV2: untaken-branch'],
    [0, 4],
  ],
  [
    'labels that sum to 2',
    kink((x) => tf.execute('SoftmaxCrossEntropyWithLogits', [x, tf.ones([1, 2])])[0]),
    ['SoftmaxCrossEntropyWithLogits: labels-not-normalized'],
    [[0, 1]],
  ],
  ['softplus by hand', kink((x) => x.exp().add(1).log()), ['Log: unfused']],
  ['the log of a softmax', kink((x) => x.softmax().log()), ['Log: unfused'], [1, 2]],
]

describe.each(Object.entries({ tapes: TAPE_CASES, accumulators: ACCUMULATOR_CASES, kinks: KINK_CASES }))(
  '%s',
  (_, cases) => {
    test.each(cases)('%s', (_title, body, topics, x) => expect(topicsOf(body, x)).toEqual(topics))
  },
)

test('devices', () => {
  const body = ({ n, x, slope }: Kit) => slope(() => tf.device('CPU:1', () => n('a', x.exp())).square())
  expect(topicsOf(body)).toEqual(['a: gradient-follows-op', 'y: placed-by-scope'])
})

test('a note has the numbers that it rests on', () => {
  const [{ text }] = notesOf(
    kink((x) => x.minimum([[1], [2]])),
    [1, 2, 2],
  )
  expect(text).toContain('equal in 3 places. Minimum gives a tie wholly to its first argument, `x`')
})

test.each<[string, (kit: Kit) => unknown]>([
  ['no tie, pole or zero', kink((x) => x.maximum(0).sqrt().log().pow(2).add(x.prod()).add(x.logSumExp()))],
  [
    'a jacobian',
    ({ x, tape }) => {
      tape.watch(x)
      tape.jacobian(
        tape.record(() => x.sin()),
        x,
      )
    },
  ],
  [
    'a second derivative',
    ({ x }) =>
      tf.grad((it) =>
        tf
          .grad((inner) => inner.sin().sum())(it)
          .sum(),
      )(x),
  ],
  [
    'a custom gradient of its arguments',
    kink(tf.customGrad((it: tf.Tensor) => ({ value: it.exp(), gradFunc: (dy) => dy }))),
  ],
  [
    'a training step',
    ({ x }) => {
      const model = tf.sequential()
      model.add(tf.layers.dense({ units: 4, activation: 'tanh', inputShape: [1] }))
      model.add(tf.layers.layerNormalization())
      model.add(tf.layers.dense({ units: 1 }))
      const input = x.reshape([2, 1])
      tf.train.adam().minimize(() => model.apply(input).sub(input).square().mean())
    },
  ],
])('%s gets no note', (_, body) => expect(topicsOf(body, [1.5, 2])).toEqual([]))

describe('ops that do not simply run when they are called', () => {
  test('a number in a traced function is frozen, and the same one outside it is not', () => {
    const scale = tf.trace((x: tf.Tensor) => x.mul(2).tanh())
    expect(topicsOf(({ x }) => scale(x).sub(2))).toEqual(['Mul: frozen-by-trace'])
  })

  test('the gradient of a parallel tensor is per component', () => {
    const parallel = new tf.ParallelDevice(['CPU:0', 'CPU:1'])
    const topics = topicsOf(({ n, tape }) => {
      const p = n('p', parallel.pack([tf.scalar(1), tf.scalar(2)]))
      tape.watch(p)
      tf.device(parallel.name, () =>
        tape.gradient(
          tape.record(() => p.square()),
          p,
        ),
      )
    })
    expect(topics).toContain('p: per-component')
  })

  test('a failure poisons its own result, and not an earlier one', () => {
    const executor = new tf.Executor({ async: true })
    const topics = topicsOf(({ n, x }) =>
      tf.withExecutor(executor, () => {
        n('early', x.square())
        n('bad', tf.floorDiv(tf.scalar(6, 'int32'), tf.scalar(0, 'int32')))
      }),
    )
    executor.clearError()
    expect(topics).toEqual(['bad: poisoned'])
  })
})
