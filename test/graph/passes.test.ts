import { describe, expect, onTestFinished, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { expectError, values } from '../autodiff/support.ts'
import { attachRecorder } from '../debugger/recorded.ts'
import { bits, opsOf } from './support.ts'

const INVALID = 'INVALID_ARGUMENT'
const awkward = tf.tensor([NaN, Infinity, -Infinity, -0, 0, 100])

/** The ops that are left after the passes, apart from inputs and constants. */
function opsLeft(f, x = awkward) {
  const traced = tf.trace(f)
  expect(bits(traced(x))).toEqual(bits(f(x)))
  return opsOf(traced.graphFor(x).stages().at(-1)!.graph).filter((op) => op !== 'Placeholder' && op !== 'Const')
}

function register(name, run) {
  const remove = tf.registerGraphPass({ version: 1, name, run })
  onTestFinished(remove)
  return remove
}

describe('the built-in passes', () => {
  test('each stage shows the work of one', () => {
    const f = tf.trace((x) => (x.cos(), x.mul(tf.scalar(0).exp()).sin().add(x.sin())))
    const stages = f.graphFor(awkward).stages()
    expect(stages.map(({ pass, graph }) => `${pass}: ${opsOf(graph).slice(1).join(' ')}`)).toEqual([
      'null: Cos Const Exp Mul Sin Sin AddV2',
      'dead-node removal: Const Exp Mul Sin Sin AddV2',
      'constant folding: Const Mul Sin Sin AddV2',
      'algebraic simplification: Sin Sin AddV2',
      'common subexpressions: Sin AddV2',
    ])
  })

  test('identities that always hold are used', () => {
    expect(opsLeft((x) => x.mul(1).div(1).sub(0).add(-0).neg().neg().clone())).toEqual([])
    expect(opsLeft((x) => x.reshape([2, 3]).transpose().transpose().reshape([3, 2]))).toEqual(['Reshape'])
  })

  test.each([
    ['x·0', (x) => x.mul(0), ['Mul']],
    ['x − x', (x) => x.sub(x), ['Sub']],
    ['x / x', (x) => x.div(x), ['RealDiv']],
    ['x + 0', (x) => x.add(0), ['AddV2']],
    ['x − (−0)', (x) => x.sub(-0), ['Sub']],
    ['log(exp(x))', (x) => x.exp().log(), ['Exp', 'Log']],
    ['ones that broadcast', (x) => x.mul(tf.ones([2, 6])), ['Mul']],
    ['0 and −0 as one constant', (x) => [x.mul(0), x.mul(-0)], ['Mul', 'Mul']],
  ])('%s is left alone', (_, f, ops) => {
    expect(opsLeft(f)).toEqual(ops)
  })

  test('draws and variables are neither merged nor folded', () => {
    const v = tf.variable(1)
    const f = tf.trace(() => [tf.randomNormal([]).sub(tf.randomNormal([])), v.square(), v.assignAdd(1).square()])
    const [first, second] = values([f(), f()])
    expect([first.slice(1), second.slice(1)].flat()).toEqual([1, 4, 4, 9])
    expect(new Set([0, first[0], second[0]]).size).toBe(3)
  })
})

describe('tf.registerGraphPass', () => {
  const replacing = (from, to) => (editor) => {
    for (const node of editor.nodes) {
      if (node.op === from) editor.replace(node.name, editor.addNode({ op: to, inputs: editor.inputsOf(node) })[0])
    }
  }

  test('a pass applies from the next call, can be replaced, and can be taken away', () => {
    const f = tf.trace((x) => x.neg())
    const result = () => f(tf.scalar(3)).item()
    expect(result()).toBe(-3)
    register('swap', replacing('Neg', 'Square'))
    expect(result()).toBe(9)
    const remove = register('swap', replacing('Neg', 'Sign'))
    const { pass, graph } = f.graphFor(tf.scalar(3)).stages().at(-1)!
    expect([result(), pass, opsOf(graph)]).toEqual([1, 'swap', ['Placeholder', 'Sign']])
    remove()
    expect(result()).toBe(-3)
  })

  test('the recorder makes no difference to it, and a tape around a call sees the ops as they were traced', () => {
    register('swap', replacing('Neg', 'Square'))
    const results = () => {
      const f = tf.trace((x) => x.neg())
      const [w, optimizer] = [tf.variable(0), tf.train.sgd(1)]
      const step = tf.trace((x) => optimizer.minimize(() => w.mul(f(x))))
      for (let at = 0; at < 10; at++) step(tf.scalar(3))
      return values([f(tf.scalar(3)), tf.valueAndGrad(f)(tf.scalar(3)), w])
    }
    const expected = [9, { value: -3, grad: -1 }, -90]
    expect(results()).toEqual(expected)
    expect(attachRecorder().cell('cell', results)).toEqual(expected)
  })

  test('a bad pass is refused, or named when it fails', () => {
    expectError(() => tf.registerGraphPass({ version: 2, name: 'new', run() {} } as any), INVALID, /version 2/)
    expectError(() => tf.registerGraphPass({ version: 1 } as any), INVALID, /takes \{ version: 1, name/)
    expectError(() => register('constant folding', () => {}), 'ALREADY_EXISTS', /built-in/)
    const call = () => tf.trace((x) => x.neg().exp())(awkward)
    register('bad', (editor) => editor.replace('Neg', editor.addConstant(tf.ones([2]))))
    expectError(call, INVALID, /The pass "bad" failed.*cannot replace 'Neg'/)
    register('bad', (editor) => editor.replace('Neg', 'Exp'))
    expectError(call, INVALID, /depend on itself/)
    register('bad', (editor) => editor.remove('Neg'))
    expectError(call, INVALID, /removed, but is still used/)
  })
})
