import { afterEach, describe, expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { Graph } from '../../kernel/graph/graph.ts'
import { hooks } from '../../kernel/runtime/hooks.ts'
import { expectError, gradientOf, values } from '../autodiff/support.ts'

const ints = (list) => tf.tensor(list, undefined, 'int32')

/** y = relu(x w), with a batch of any size. */
function dense(w = tf.variable(tf.tensor([[1], [-2]]))) {
  const graph = new Graph()
  graph.addPlaceholder('float32', [null, 2], { name: 'x' })
  graph.addVariable(w, { name: 'net/dense/w' })
  graph.addNode({ name: 'net/dense/MatMul', op: 'MatMul', inputs: ['x', 'net/dense/w:0'] })
  graph.addNode({ name: 'net/y', op: 'Relu', inputs: ['net/dense/MatMul'] })
  return { graph, w }
}

afterEach(() => {
  hooks.recorder = undefined
})

describe('running a graph', () => {
  test('it lists its inputs, outputs and variables, and variables are live', () => {
    const { graph, w } = dense()
    expect([graph.inputs, graph.outputs, graph.variables]).toEqual([['x:0'], ['net/y:0'], [w]])
    expect(values(graph.run({ x: tf.tensor([[5, 1]]) }, ['net/y:0']))).toEqual([[[3]]])
    w.assign(tf.tensor([[2], [0]]))
    expect(values(graph.run({ x: tf.tensor([[5, 1]]) }))).toEqual([[[10]]])
  })

  test('tapes see it', () => {
    const { graph, w } = dense()
    const x = tf.tensor([[5, 1]])
    expect(gradientOf([x, w], () => graph.run({ x })[0])).toEqual([[[1, -2]], [[5], [1]]])
  })

  test('any tensor can be fed, and then its ancestors are not needed', () => {
    expect(values(dense().graph.run({ 'net/dense/MatMul:0': tf.tensor([[-1], [4]]) }))).toEqual([[[0], [4]]])
  })

  test('one output of a node can be fed while the other is computed', () => {
    const graph = new Graph()
    graph.addConstant(tf.tensor([1, 2]), { name: 'pair' })
    graph.addNode({ name: 'parts', op: 'Unpack', inputs: ['pair'], attrs: { num: 2 } })
    expect(values(graph.run({ 'parts:0': tf.scalar(7) }, ['parts:0', 'parts:1']))).toEqual([7, 2])
  })

  test('control inputs and composed nodes run', () => {
    const graph = new Graph()
    const log: string[] = []
    const Note = { name: 'Note', run: (_, { text }) => (log.push(text), []) }
    graph.addComposed({ name: 'needed', op: Note, attrs: { text: 'needed' }, outputs: [] })
    graph.addComposed({ name: 'unused', op: Note, attrs: { text: 'unused' }, outputs: [] })
    graph.addConstant(tf.scalar(1), { name: 'one', controlInputs: ['needed'] })
    graph.run({}, ['one'])
    expect(log).toEqual(['needed'])
  })

  test('nodes run on their device, or beside another tensor', () => {
    const graph = new Graph()
    graph.addPlaceholder('float32', [], { name: 'x' })
    graph.addNode({ name: 'placed', op: 'Neg', inputs: ['x'], device: 'CPU:2' })
    graph.addNode({ name: 'beside', op: 'Neg', inputs: ['x'], colocateWith: 'placed' })
    graph.addNode({ name: 'free', op: 'Neg', inputs: ['placed'] })
    const results = tf.device('CPU:1', () => graph.run({ x: tf.scalar(1) }, ['placed', 'beside', 'free']))
    expect(results.map(({ device }) => device.slice(-5))).toEqual(['CPU:2', 'CPU:2', 'CPU:1'])
  })

  test('the parts of names open scopes', () => {
    const { graph } = dense()
    const x = tf.ones([1, 2])
    const events: string[] = []
    const heard = {
      scopeStarted: (name) => events.push(`${name} {`),
      scopeEnded: () => events.push('}'),
      op: ({ op }) => events.push(op.name),
    }
    hooks.recorder = new Proxy(heard, { get: (target, key) => target[key] ?? (() => {}) }) as any
    graph.run({ x })
    expect(events.join(' ')).toBe('net { dense { MatMul } Relu }')
  })

  test('a long chain needs no deep stack', () => {
    const graph = new Graph()
    let last = graph.addPlaceholder('float32', []).name
    for (let link = 0; link < 15_001; link++) last = graph.addNode({ op: 'Neg', inputs: [last] }).name
    expect(last).toBe('Neg_15000')
    expect(values(graph.run({ Placeholder: tf.scalar(2) }))).toEqual([-2])
  })

  test('mistakes are named', () => {
    const { graph } = dense()
    const code = 'INVALID_ARGUMENT'
    expectError(() => graph.run({}), code, /depends on 'x:0' \(float32\[\?,2\]\)/)
    expectError(() => graph.run({ x: tf.ones([2, 3]) }), code, /'x' is float32\[\?,2\], but was given float32\[2,3\]/)
    expectError(() => graph.run({}, ['z']), code, /no node named 'z'. Its inputs are x:0, its outputs are net\/y:0/)
    expectError(() => graph.run({}, ['x:1']), code, /the node has 1 output/)
    expectError(() => graph.addNode({ name: 'x', op: 'Neg', inputs: ['x'] }), code, /already has a node/)
    expectError(() => graph.addNode({ op: 'Nope' }), 'NOT_FOUND', /no op named "Nope"/)
    const clash = { name: 'bad', op: 'MatMul', inputs: ['net/dense/w', 'net/dense/w'] }
    expectError(() => graph.addNode(clash), code, /MatMul\(float32\[2,1\], float32\[2,1\]\).*node 'bad'/)
    expect(graph.nodes).toHaveLength(4)
  })
})

describe('shapes before a run', () => {
  function flattening(shape) {
    const graph = new Graph()
    graph.addPlaceholder('float32', shape, { name: 'x' })
    for (const [name, value] of Object.entries({ zero: [0], one: [1], rest: -1 }))
      graph.addConstant(ints(value), { name })
    graph.addNode({ name: 'shape', op: 'Shape', inputs: ['x'] })
    const inputs = ['shape', 'zero', 'one', 'one']
    graph.addNode({ name: 'batch', op: 'StridedSlice', inputs, attrs: { shrink_axis_mask: 1 } })
    graph.addNode({ name: 'wanted', op: 'Pack', inputs: ['batch', 'rest'] })
    graph.addNode({ name: 'y', op: 'Reshape', inputs: ['x', 'wanted'] })
    return graph
  }

  test.each([
    [
      [5, 2, 3],
      [5, 6],
    ],
    [
      [null, 2, 3],
      [null, 6],
    ],
    [
      [5, null, 3],
      [5, null],
    ],
    [null, null],
  ])('a shape computed from %j is %j', (shape, expected) => {
    const graph = flattening(shape)
    expect(graph.typeOf('y')).toEqual({ dtype: 'float32', shape: expected })
    expect(graph.run({ x: tf.ones([5, 2, 3]) }, ['y'])[0].shape).toEqual([5, 6])
  })

  test('a setting that is fed leaves only the rank', () => {
    const graph = new Graph()
    graph.addPlaceholder('float32', [5, 3, 3], { name: 'x' })
    graph.addPlaceholder('int32', [], { name: 'axis' })
    expect(graph.addNode({ op: 'Sum', inputs: ['x', 'axis'] }).outputs[0].shape).toEqual([null, null])
  })

  test('an error at run time names the node', () => {
    const graph = new Graph()
    graph.addPlaceholder('float32', [null, null], { name: 'x' })
    graph.addNode({ name: 'square', op: 'MatMul', inputs: ['x', 'x'] })
    expectError(() => graph.run({ x: tf.ones([2, 3]) }), 'INVALID_ARGUMENT', /3 columns.*node 'square'/)
  })
})
