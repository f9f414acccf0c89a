import { describe, expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { randomState } from '../../kernel/runtime/random.ts'
import type { Change, ReplayDType } from '../../shared/recording/experiments.ts'
import { tapeRequestSchema } from '../../shared/recording/messages.ts'
import { CASES } from '../ops/cases.ts'
import { attachRecorder, MB } from './recorded.ts'

type Name = <Value>(name: string, value: Value) => Value

/** Records a cell, and gives the experiments on its last recording, with values by name. */
function laboratory(budget?: number) {
  const recorder = attachRecorder(budget)
  return (body: (name: Name) => unknown) => {
    recorder.cell('cell', () => body(recorder.name))
    const { history, named, recording } = recorder.open()
    const subject = { recording: recording.id, pass: history.pass && history.passIndex }
    const ask: typeof recorder.ask = (request) => recorder.ask(tapeRequestSchema.parse(request) as typeof request)
    return {
      named,
      nameOf: (value) => history.nameOf(value),
      makerOf: (value) => history.makerOf(value),
      value: (name: string, element = 0) => ask({ type: 'check-value', ...subject, value: named(name), element }),
      sources: () => ask({ type: 'check-sources', ...subject }).gradients,
      remarks() {
        let { tally } = ask({ type: 'check-rules', ...subject, from: 0 })
        const remarks = [...tally.remarks]
        while (tally.next < tally.steps && remarks.at(-1)?.verdict !== 'disagrees') {
          tally = ask({ type: 'check-rules', ...subject, from: tally.next }).tally
          remarks.push(...tally.remarks)
        }
        return remarks.map((remark) => ({ ...remark, op: history.makerOf(remark.value) }))
      },
      whatIf: (changes: Change[], ...names: string[]) =>
        ask({ type: 'what-if', ...subject, changes, report: names.map(named) }),
      precision: (dtype: ReplayDType) => ask({ type: 'precision', ...subject, dtype }),
    }
  }
}

const recorded = (body: (name: Name) => unknown) => laboratory()(body)

/** Differentiates `f` at a watched tensor named x. The result is named loss. */
function atPoint(values, f: (x: tf.Tensor, name: Name) => tf.Tensor, dtype?: tf.DType) {
  return recorded((name) => {
    const x = name('x', tf.tensor(values, undefined, dtype))
    const tape = new tf.GradientTape()
    tape.watch(x)
    const loss = tape.record(() => name('loss', f(x, name)))
    tape.gradient(loss, x)
  })
}

function skipConnection(name: Name) {
  const [x, w] = [name('x', tf.variable(tf.scalar(1.5))), name('w', tf.variable(tf.scalar(2)))]
  const tape = new tf.GradientTape()
  const loss = tape.record(() => {
    const h = tf.device('CPU:1', () => name('h', name('z', x.mul(w)).tanh()))
    return name('loss', name('y', h.add(x)).square())
  })
  tape.gradient(loss, [x, w])
  return { x, w }
}

/** The loss and its slopes by x and w. */
function bySkipFormula(x, w) {
  const h = Math.tanh(x * w)
  return [(h + x) ** 2, 2 * (h + x) * (1 + (1 - h * h) * w), 2 * (h + x) * (1 - h * h) * x]
}

const cube = (factor: number) =>
  tf.customGrad((x: tf.Tensor, save: tf.GradSaveFunc) => {
    save([x])
    return { value: x.pow(3), gradFunc: (dy, [saved]) => dy.mul(saved.square().mul(factor)) }
  })

function trainNetwork(name: Name) {
  tf.setSeed(3)
  const model = tf.sequential()
  model.add(tf.layers.conv2d({ filters: 3, kernelSize: 3, activation: 'relu', inputShape: [8, 8, 1] }))
  model.add(tf.layers.maxPooling2d({ poolSize: 2 }))
  model.add(tf.layers.batchNormalization())
  model.add(tf.layers.reshape({ targetShape: [9, 3] }))
  model.add(tf.layers.multiHeadAttention({ numHeads: 2, keyDim: 2, causal: true }))
  model.add(tf.layers.lstm({ units: 4 }))
  model.add(tf.layers.dropout({ rate: 0.3 }))
  model.add(tf.layers.dense({ units: 3 }))
  const [images, labels] = [name('images', tf.randomNormal([4, 8, 8, 1])), tf.tensor([0, 1, 2, 1], [4], 'int32')]
  const optimizer = tf.train.adam(0.01)
  for (let step = 0; step < 2; step++) {
    const logits = () => model.apply(images, { training: true })
    optimizer.minimize(() => name('loss', tf.losses.sparseSoftmaxCrossEntropy(labels, logits())))
  }
  return model
}

describe('checking numerically', () => {
  test('a value and its rule agree with the formulas', () => {
    const lab = recorded(skipConnection)
    const [, dx, dw] = bySkipFormula(1.5, 2)
    expect(lab.sources()).toMatchObject(
      [dx, dw].map((slope) => ({
        verdict: 'agrees',
        recorded: expect.closeTo(slope, 4),
        analytic: expect.closeTo(slope, 12),
        numeric: expect.closeTo(slope, 8),
      })),
    )
    const { gradient, rules } = lab.value('h')
    expect(gradient.numeric).toBeCloseTo(2 * (Math.tanh(3) + 1.5), 8)
    expect(rules).toMatchObject([{ verdict: 'agrees', input: lab.named('z'), numeric: expect.closeTo(dw / 1.5, 7) }])
    expect(lab.remarks()).toEqual([])
  })

  test('every registered op passes, in float64 and as recorded in float32', () => {
    const record = laboratory()
    const isFloat = (tensor) => tensor.dtype.includes('float')
    const differentiable = new Set(tf.listOps().flatMap((op) => (op.differentiable ? [op.name] : [])))
    const cases = CASES.filter(({ op, inputs }) => differentiable.has(op) && inputs.some(isFloat))
    expect(cases.length).toBeGreaterThan(150)
    const remarks = cases.flatMap(({ op, inputs, attrs }, index) => {
      const given = inputs.map((input) => (isFloat(input) && index % 2 ? input.cast('float32') : input))
      const lab = record(() => {
        const tape = new tf.GradientTape()
        tape.watch(given.filter(isFloat))
        const results = tape.record(() => tf.execute(op, given, attrs).filter(isFloat))
        const outputGradients = results.map((result) => tf.randomNormal(result.shape).cast(result.dtype))
        tape.gradient(results, given.filter(isFloat), { outputGradients })
      })
      return lab.remarks()
    })
    expect(remarks).toEqual([])
  })

  test('a network with ties, masks and dropout has no fault, and nothing live is touched', () => {
    let model!: tf.Sequential
    const lab = recorded((name) => (model = trainNetwork(name)))
    const state = () => [randomState(), model.getWeights().map((weight) => weight.dataSync())]
    const before = state()
    expect(lab.remarks().filter(({ verdict }) => verdict !== 'kink')).toEqual([])
    expect(lab.sources().map(({ verdict }) => verdict)).toEqual(model.trainableWeights.map(() => 'agrees'))
    const same = lab.whatIf([{ kind: 'scale', value: lab.named('images'), amount: 1 }], 'loss', 'dense_Dense1/kernel')
    expect(same.outcomes.flatMap(({ forward, gradient }) => [forward.change, gradient.change])).toEqual([0, 0, 0, 0])
    for (const { difference, isNoise } of lab.precision('float64').results) {
      expect(isNoise || difference.change < 1e-4).toBe(true)
    }
    expect(lab.precision('float16').results[0].difference.change).toBeLessThan(0.02)
    expect(state()).toEqual(before)
  })

  test('the first wrong rule is named, with an element that shows it', () => {
    const lab = atPoint([0.5, 2, -1], (x, name) => name('outer', cube(3)(name('inner', cube(2)(x)).sin())).sum())
    const [fault, ...others] = lab.remarks()
    expect(others).toEqual([])
    expect(fault).toMatchObject({ verdict: 'disagrees', value: lab.named('inner'), input: lab.named('x') })
    expect(fault.analytic / fault.numeric).toBeCloseTo(2 / 3, 6)
    const { gradient } = lab.value('x', 1)
    expect(gradient.numeric).toBeCloseTo(3 * Math.sin(8) ** 2 * Math.cos(8) * 12, 6)
    expect(gradient).toMatchObject({ verdict: 'disagrees', culprit: { value: lab.named('inner') } })
    expect(lab.value('inner').gradient.verdict).toBe('agrees')
  })

  test('one wrong element among 10,000 is found, in a registered op that takes only float32', () => {
    const spike = tf
      .oneHot(tf.tensor([7321], [1], 'int32'), 10_000)
      .reshape([-1])
      .cast('float32')
    tf.registerOp({
      name: 'Doubled',
      inputs: { x: 'float32' },
      outputs: { y: 'float32' },
      compute: ([x]) => x.mul(2),
      vjp: { x: (g) => g.mul(spike.mul(40).add(2)) },
    })
    const lab = atPoint(Array(10_000).fill(1), (x) => tf.execute('Doubled', [x])[0].sum())
    expect(lab.remarks()).toMatchObject([{ op: 'Doubled', element: 7321, analytic: 42, numeric: expect.closeTo(2, 2) }])
    expect(lab.precision('float16').caveats).toContain('Doubled does not take float16, and ran as recorded.')
  })

  test.each([
    ['a kink', [0, 1], (x) => x.relu(), [{ op: 'Relu', verdict: 'kink', kinks: 1 }]],
    ['a tie', [3, 3, 1], (x) => x.max(), [{ op: 'Max', verdict: 'kink' }]],
    ['a stationary point', [0, 0], (x) => x.square().add(x.pow(3)), []],
    ['saturation', [9, -30], (x) => x.tanh().add(x.sigmoid()), []],
    ['tiny and huge values', [1e-20, 1e15], (x) => x.log().add(x.sqrt()), []],
    ['a mask of -Inf', [1, 2], (x) => x.add([0, -Infinity]).softmax().mul([1, 2]), []],
    ['a masked log', [0, 4], (x) => tf.where(x.greater(0), x.log(), 0), [{ op: 'Log', verdict: 'non-finite' }]],
    ['a recomputed function', [1, 2], (x) => tf.recomputeGrad((it: tf.Tensor) => tf.dropout(it, 0.5).exp())(x), []],
    ['a second derivative', [1, 2], (x) => tf.grad((it) => cube(3)(it).sin().sum())(x), []],
  ])('%s is no disagreement', (_, values, f, remarks) => {
    expect(atPoint(values, (x) => f(x).sum()).remarks()).toMatchObject(remarks)
  })

  test('a rule that is wrong only where the function is flat is found', () => {
    const flat = tf.customGrad((x: tf.Tensor) => ({ value: x.square(), gradFunc: (dy) => dy }))
    expect(atPoint(0, (x) => flat(x)).remarks()).toMatchObject([{ verdict: 'disagrees', analytic: 1, numeric: 0 }])
  })

  test('a difference that comes from stopGradient is put down to it, and to no rule', () => {
    const lab = atPoint(3, (x, name) => x.mul(name('frozen', tf.stopGradient(x))).add(x.greater(0).cast('float32')))
    expect(lab.value('x').gradient).toMatchObject({
      verdict: 'disagrees',
      analytic: 3,
      numeric: expect.closeTo(6, 8),
      untapedAt: lab.named('frozen'),
    })
    expect(lab.remarks()).toEqual([])
  })

  test('an unconnected source has the slope that it would have had', () => {
    const { gradient } = atPoint(3, (x) => tf.stopGradient(x).square()).value('x')
    expect(gradient).toMatchObject({
      recorded: undefined,
      numeric: expect.closeTo(6, 8),
      untapedAt: expect.any(Number),
    })
  })

  test('a function that works in JavaScript numbers is left unchecked', () => {
    const sine = tf.customGrad((x: tf.Tensor) => ({
      value: tf.tensor(x.dataSync().map(Math.sin)),
      gradFunc: (dy) => dy.mul(x.cos()),
    }))
    const lab = atPoint([1, 2], (x) => sine(x).sum())
    expect(lab.remarks()).toMatchObject([
      { verdict: 'unchecked', reason: expect.stringContaining('tf.checkGradients') },
    ])
    expect(lab.value('x').gradient.verdict).toBe('unchecked')
  })

  test('a variable that was read with two values has one slope', () => {
    const lab = recorded((name) => {
      const v = name('v', tf.variable(tf.scalar(3)))
      const tape = new tf.GradientTape()
      tape.gradient(
        tape.record(() => v.square().add(v.assign(tf.scalar(10)).square())),
        v,
      )
    })
    expect(lab.sources()).toMatchObject([{ verdict: 'agrees', recorded: 26, numeric: expect.closeTo(26, 6) }])
  })
})

describe('what if', () => {
  test('a changed variable gives the gradients of the formula, and the live one stays', () => {
    let live!: ReturnType<typeof skipConnection>
    const lab = recorded((name) => (live = skipConnection(name)))
    live.x.assign(tf.scalar(100))
    const { outcomes, caveats } = lab.whatIf([{ kind: 'set', value: lab.named('w'), amount: 0.25 }], 'loss', 'x', 'w')
    for (const [side, w] of [['before', 2] as const, ['after', 0.25] as const]) {
      const found = [outcomes[0].forward, outcomes[1].gradient, outcomes[2].gradient].map((it) => it[side]!.first)
      expect(found).toEqual(bySkipFormula(1.5, w).map((number) => expect.closeTo(number, 4)))
    }
    expect([live.x.item(), live.w.item(), caveats]).toEqual([100, 2, []])
  })

  test('a cut edge takes its paths away, and leaves the values', () => {
    const lab = recorded(skipConnection)
    const [loss, x, w] = lab.whatIf([{ kind: 'cut', value: lab.named('y'), position: 0 }], 'loss', 'x', 'w').outcomes
    expect(loss.forward.change).toBe(0)
    expect(x.gradient.after!.first).toBeCloseTo(2 * (Math.tanh(3) + 1.5), 5)
    expect(w.gradient.after).toBeUndefined()
  })

  test('changes apply on top of each other, through a custom gradient and what it saved', () => {
    const lab = atPoint([1, 2, 3], (x, name) => cube(3)(name('u', x.add(1))).sum())
    const changes: Change[] = [
      { kind: 'scale', value: lab.named('x'), amount: 2 },
      { kind: 'add', value: lab.named('u'), element: 0, amount: 7 },
    ]
    const [loss, x] = lab.whatIf(changes, 'loss', 'x').outcomes
    expect(loss.forward.after!.first).toBeCloseTo(10 ** 3 + 5 ** 3 + 7 ** 3, 2)
    expect(x.gradient.elements).toEqual([
      { element: 0, before: 12, after: 300 },
      { element: 2, before: 48, after: 147 },
      { element: 1, before: 27, after: 75 },
    ])
  })

  test('mending the element that made a NaN clears it, with the same dropout mask', () => {
    let mask!: number[]
    const lab = atPoint([0, ...Array(15).fill(4)], (x) => {
      const kept = tf.dropout(tf.ones([16]), 0.5)
      mask = Array.from(kept.dataSync())
      return tf.where(x.greater(0), x.log(), 0).mul(kept).sum()
    })
    const [{ gradient }] = lab.whatIf([{ kind: 'set', value: lab.named('x'), element: 0, amount: 4 }], 'x').outcomes
    expect([gradient.before!.nans, gradient.after!.nans]).toEqual([1, 0])
    expect(gradient.after!.sum).toBe(mask.reduce((sum, it) => sum + it / 4, 0))
  })

  test('a recording with no tape replays forward, and says what went through JavaScript', () => {
    const lab = recorded((name) => {
      const a = name('a', tf.scalar(2))
      name('b', a.square().add(tf.scalar(a.item())))
    })
    const { outcomes, caveats } = lab.whatIf([{ kind: 'set', value: lab.named('a'), amount: 5 }], 'b')
    expect(outcomes[0].forward.after!.first).toBe(27)
    expect(caveats).toEqual([expect.stringContaining('read out to JavaScript')])
    expect(() => lab.sources()).toThrow('no backward pass')
  })

  test('a change that cannot be made says why', () => {
    const lab = atPoint([1, 2], (x, name) => x.gather(name('at', tf.tensor([0], [1], 'int32'))).sum())
    const set = (name, amount, element?) => () => lab.whatIf([{ kind: 'set', value: lab.named(name), amount, element }])
    expect(set('at', 0.5)).toThrow('int32[1] cannot hold 0.5')
    expect(set('at', 9)).toThrow(/GatherV2/)
    expect(set('x', 1, 2)).toThrow('no element number 2')
    expect(() => lab.whatIf([{ kind: 'cut', value: lab.named('x'), position: 0 }])).toThrow('nothing to cut')
  })

  test('a recording that gave up its values is refused', () => {
    const lab = laboratory(MB)(() => tf.grad((x) => x.exp().sin().sum())(tf.ones([200_000])))
    expect(() => lab.precision('float16')).toThrow('TAPESCOPE_RECORDER_MB')
  })
})

describe('precision', () => {
  const worstOf = (lab, dtype) => {
    const { losses, worst } = lab.precision(dtype)
    return worst === undefined ? undefined : { ...losses[worst], op: lab.makerOf(losses[worst].value) }
  }

  test('a gradient underflows in float16 and not in bfloat16', () => {
    const lab = atPoint([1, 2], (x, name) => name('small', x.mul(1e-4)).mul(1e-4).sum().add(1))
    const underflows = lab.precision('float16').losses.filter(({ stage }) => stage === 'rule')
    expect(underflows).toMatchObject([
      { kind: 'underflow', value: lab.named('small'), count: 2, example: { exact: expect.closeTo(1e-8, 14), got: 0 } },
    ])
    expect(lab.precision('float16').results[1].difference).toMatchObject({ change: 1, after: { zeros: 2 } })
    expect(worstOf(lab, 'bfloat16')).toBeUndefined()
  })

  test('the op that overflows is named, and not those after it', () => {
    const lab = atPoint([1, 12], (x) => x.exp().add(1).log().sum())
    expect(lab.precision('float16').losses).toHaveLength(1)
    expect(worstOf(lab, 'float16')).toMatchObject({
      op: 'Exp',
      kind: 'non-finite',
      count: 1,
      example: { exact: expect.closeTo(Math.exp(12), 6), got: Infinity },
    })
  })

  test('float64 shows the cancellation in a float32 recording', () => {
    const values = [1000.1, 1000.2, 1000.4].map(Math.fround)
    const lab = atPoint(values, (x) => x.square().mean().sub(x.mean().square()))
    const mean = (values[0] + values[1] + values[2]) / 3
    const variance = values.reduce((sum, it) => sum + (it - mean) ** 2, 0) / 3
    expect(worstOf(lab, 'float64')).toMatchObject({ op: 'Sub', kind: 'rounding' })
    expect(lab.precision('float64').results[0].difference.before!.first).toBeCloseTo(variance, 8)
  })

  test('an epsilon that float16 cannot hold is named', () => {
    const lab = atPoint([1, 2], (x) => x.add(1e-9).log().sum())
    expect(worstOf(lab, 'float16')).toMatchObject({ op: 'Number', kind: 'underflow' })
  })

  test('a float16 recording is replayed wider, through its casts', () => {
    const lab = atPoint([300], (x) => x.cast('float16').square().cast('float32').sum())
    expect(worstOf(lab, 'float64')).toMatchObject({ op: 'Square', example: { exact: 90_000, got: Infinity } })
  })

  test('a gradient that is 0 in exact arithmetic is noise, and no loss', () => {
    const lab = atPoint([0.3], (x) => x.add([0.1, 0.7, 1.9]).softmax().mul([1.1, 2.3, 3.7]).sum())
    expect(lab.precision('float64')).toMatchObject({ losses: [], results: [{ isNoise: false }, { isNoise: true }] })
  })
})
