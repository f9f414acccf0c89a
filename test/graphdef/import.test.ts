import fc from 'fast-check'
import { describe, expect, test, vi } from 'vitest'
import { encodeAttr } from '../../kernel/api/graphdef/attrs.ts'
import * as tf from '../../kernel/api/index.ts'
import { shapeToProto } from '../../kernel/runtime/protos/types.ts'
import { constant, fixture, FLOAT, graphDef, input, node } from './files.ts'

function failure(action: () => unknown): string {
  try {
    action()
  } catch (error) {
    if (error instanceof tf.TapescopeError) return `${error.code}: ${error.message}`
    throw error
  }
  return 'no error'
}

const NEGATION = graphDef(input('a'), node('b', 'Neg', ['a'], { T: FLOAT }))
const namesIn = (graph) => graph.nodes.map(({ name }) => name)
const text = (value: string) => encodeAttr('string', value)
const integers = (...values: number[]) => encodeAttr('list(int)', values)

describe('prefixes and input mappings', () => {
  test('G9: a prefix renames, a mapping rewires, and the replaced node is still imported', () => {
    const graph = tf.importGraphDef(graphDef(constant('c', tf.scalar(5))))
    tf.importGraphDef(NEGATION, { into: graph, prefix: 'p', inputMap: { 'a:0': 'c' } })
    expect(namesIn(graph)).toEqual(['c', 'p/a', 'p/b'])
    expect(graph.node('p/b')!.inputs).toEqual(['c:0'])
    expect(graph.run({}, ['p/b:0'])[0].item()).toBe(-5)
  })

  test('G9: a mapped tensor gets its gradient, and a mapped variable stays live', () => {
    const [c, v] = [tf.scalar(3), tf.variable(tf.scalar(1))]
    const gradient = tf.grad((x) => tf.importGraphDef(NEGATION, { inputMap: { a: x } }).run({}, ['b'])[0])(c)
    expect(gradient.item()).toBe(-1)
    const graph = tf.importGraphDef(NEGATION, { inputMap: { 'a:0': v } })
    v.assign(tf.scalar(7))
    expect(graph.run({}, ['b'])[0].item()).toBe(-7)
  })

  test('G10: mappings that match nothing are reported, and are not fatal', () => {
    const warn = vi.spyOn(console, 'warn').mockImplementation(() => {})
    const c = tf.scalar(2)
    const graph = tf.importGraphDef(NEGATION, { inputMap: { 'a:0': c, 'a:3': c, 'zz:0': c, 'b:0': c } })
    expect(graph.unusedMappings).toEqual(['a:3', 'zz:0'])
    expect(warn.mock.calls).toEqual([['These names in inputMap match nothing in the graph: a:3, zz:0.']])
    warn.mockRestore()
  })

  test('G11: a clash, a dangling input and a wrong dtype are refused, and add nothing', () => {
    const graph = tf.importGraphDef(graphDef(constant('b', tf.scalar(1))))
    const dangling = graphDef(input('first'), node('n', 'Neg', ['gone'], { T: FLOAT }))
    const wrong = { 'a:0': tf.scalar(1, 'int32') }
    expect(failure(() => tf.importGraphDef(NEGATION, { into: graph }))).toMatch(/^INVALID_ARGUMENT.*already.*'b'/)
    expect(failure(() => tf.importGraphDef(dangling, { into: graph }))).toMatch(/^INVALID_ARGUMENT.*'n' takes 'gone'/)
    expect(failure(() => tf.importGraphDef(NEGATION, { into: graph, prefix: 'p', inputMap: wrong }))).toBe(
      "INVALID_ARGUMENT: inputMap gives int32 for 'a:0', which is float32.",
    )
    expect(namesIn(graph)).toEqual(['b'])
    expect(graph.node('a')).toBeUndefined()

    tf.importGraphDef(NEGATION, { into: graph, uniquifyNames: true })
    tf.importGraphDef(dangling, { into: graph, inputMap: { gone: 'b_1' } })
    expect(namesIn(graph)).toEqual(['b', 'a', 'b_1', 'first', 'n'])
    expect(graph.run({ a: tf.scalar(4) }, ['n'])[0].item()).toBe(4)
  })

  test.each([
    ['model.pb', {}, /its bytes/],
    [NEGATION, { trainble: true }, /one of prefix/],
    [NEGATION, { inputMap: { a: 3 } }, /inputMap/],
    [NEGATION, { prefix: 'a:0' }, /no colon/],
  ])('bad arguments name the cause (%#)', (bytes: any, options: any, message) => {
    expect(failure(() => tf.importGraphDef(bytes, options))).toMatch(message)
  })
})

describe('nodes', () => {
  test('may come in any order, and a long chain needs no recursion', () => {
    const links = Array.from({ length: 20_001 }, (_, at) => node(`n${at + 1}`, 'Neg', [`n${at}`]))
    const graph = tf.importGraphDef(graphDef(input('n0', []), ...links.toReversed()))
    expect(graph.run({ n0: tf.scalar(2) })[0].item()).toBe(-2)
  })

  test('a control input runs first', () => {
    const check = node('check', 'CheckNumerics', ['a'], { message: text('a') })
    const graph = tf.importGraphDef(graphDef(input('a'), check, node('y', 'ZerosLike', ['a', '^check'])))
    expect(failure(() => graph.run({ a: tf.scalar(NaN) }, ['y']))).toMatch(/found 1 NaN/)
  })

  test.each([
    [{ dtype: 1, floatVal: [1, 2] }, [1, 2, 2]],
    [{ dtype: 1 }, [0, 0, 0]],
    [{ dtype: 19, halfVal: [0x3c00] }, [1, 1, 1]],
    [{ dtype: 9, int64Val: ['-9007199254740993'] }, Array(3).fill(-9007199254740993n)],
    [{ dtype: 10, tensorContent: Uint8Array.of(0, 7, 1) }, [0, 1, 1]],
  ])('a constant may list its values (%#)', (tensor, expected) => {
    const value = { tensor: { ...tensor, tensorShape: shapeToProto([3]) } }
    const graph = tf.importGraphDef(graphDef(node('c', 'Const', [], { value })))
    expect([...graph.run({}, ['c'])[0].dataSync()]).toEqual(expected)
  })

  test.each([
    ['Div', [-3, 3, -3, 3]],
    ['Mod', [-1, 1, 1, -1]],
  ])('%s of integers truncates', (op, expected) => {
    const graph = tf.importGraphDef(
      graphDef(input('x', null, 'int32'), input('y', null, 'int32'), node('z', op, ['x', 'y'])),
    )
    const [x, y] = [tf.tensor1d([-7, 7, 7, -7], 'int32'), tf.tensor1d([2, 2, -2, -2], 'int32')]
    expect(graph.run({ x, y })[0].arraySync()).toEqual(expected)
  })

  test('images may have their channels first', () => {
    const [x, filter] = [tf.randomNormal([1, 5, 7, 2]), tf.randomNormal([2, 3, 2, 4])] as tf.Tensor4D[]
    const attrs = { data_format: text('NCHW'), padding: text('SAME'), strides: integers(1, 1, 1, 2) }
    const graph = tf.importGraphDef(graphDef(input('x'), constant('w', filter), node('y', 'Conv2D', ['x', 'w'], attrs)))
    const [y] = graph.run({ x: x.transpose([0, 3, 1, 2]) })
    expect(y.transpose([0, 2, 3, 1]).arraySync()).toEqual(tf.conv2d(x, filter, [1, 2], 'same').arraySync())
  })

  test("a user's op fills a gap", () => {
    const bytes = graphDef(input('x'), node('y', 'Twice', ['x'], { T: FLOAT }))
    expect(failure(() => tf.importGraphDef(bytes))).toMatch(/Twice: 'y'/)
    tf.registerOp({ name: 'Twice', inputs: { x: 'T' }, outputs: { y: 'T' }, compute: ([x]) => x.mul(2) })
    expect(
      tf
        .importGraphDef(bytes)
        .run({ x: tf.scalar(4) })[0]
        .item(),
    ).toBe(8)
  })
})

describe('files that cannot be imported', () => {
  test('one error lists every unsupported op', () => {
    const bytes = graphDef(
      input('x'),
      node('a', 'Mystery', ['x']),
      node('b', 'Mystery', ['a']),
      node('c', 'ReadFile', ['x']),
      node('d', 'Neg', ['x'], { T: { type: 8 } }),
      node('e', 'Relu', ['x'], { slope: { f: 2 } }),
    )
    const [title, ...lines] = failure(() => tf.importGraphDef(bytes)).split('\n')
    expect(title).toBe('UNIMPLEMENTED: The graph has ops that cannot run here:')
    expect(lines.slice(0, 4)).toEqual([
      "  Mystery: 'a' and 1 more",
      "  Neg on complex64: 'd'",
      "  ReadFile: 'c'",
      "  Relu with the attr slope: 'e'",
    ])
  })

  test('a recurrent layer that was not unrolled gets the remedy', () => {
    expect(failure(() => tf.importGraphDef(fixture('looped.pb')))).toMatch(/^UNIMPLEMENTED.*unroll=True/s)
  })

  const splat = (name: string, size: number) =>
    node(name, 'Const', [], { value: { tensor: { dtype: 1, tensorShape: shapeToProto([size]), floatVal: [1] } } })
  const short = { tensor: { dtype: 1, tensorShape: shapeToProto([3]), tensorContent: new Uint8Array(8) } }
  const latin = (start: string) => Buffer.from(start, 'latin1')

  test.each([
    ['an empty file', new Uint8Array(), /^INVALID_ARGUMENT.*It is empty/],
    ['a SavedModel', latin('\x08\x01\x12\x80'), /SavedModel.*Freeze/],
    ['a .keras file', latin('PK\x03\x04'), /Keras model/],
    ['the text form', latin('node {\n name: "x" }'), /text form/],
    ['a file cut short', fixture('dense.pb').subarray(0, 1000), /^DATA_LOSS.*cut short/],
    ['a cycle', graphDef(node('a', 'Neg', ['b']), node('b', 'Neg', ['a'])), /cycle: 'a' needs 'b' needs 'a'/],
    ['a cycle of control inputs', graphDef(node('a', 'NoOp', ['^a'])), /cycle: 'a' needs 'a'/],
    ['a name used twice', graphDef(input('a'), input('a')), /Two nodes are named 'a'/],
    ['a name with an escape code', graphDef(input('\x1b[2J')), /^DATA_LOSS.*node 1 of 1/],
    ['an output that is not there', graphDef(input('a'), node('b', 'Neg', ['a:2'])), /no tensor 'a:2'/],
    ['too few inputs', graphDef(input('a'), node('b', 'FusedBatchNormV3', ['a'])), /has 1 inputs.*takes 5/],
    ['shapes that clash', graphDef(input('a', [2]), input('b', [3]), node('c', 'Add', ['a', 'b'])), /node 'c'/],
    ['a constant that lies', graphDef(node('c', 'Const', [], { value: short })), /'c'.*float32\[3\].*8 bytes/],
    ['a vast constant', graphDef(splat('c', 2 ** 50)), /^RESOURCE_EXHAUSTED/],
    ['many large constants', graphDef(splat('a', 2e8), splat('b', 2e8)), /^RESOURCE_EXHAUSTED.*1 GiB more/],
    ['a vast split', graphDef(input('a'), node('b', 'Unpack', ['a'], { num: { i: 2e9 } })), /^RESOURCE_EXHAUSTED/],
    ['millions of empty nodes', Buffer.alloc(12e6, latin('\x0a\x00')), /^RESOURCE_EXHAUSTED.*5,000,000/],
  ])('%s gets a clear error', (_, bytes, message) => {
    expect(failure(() => tf.importGraphDef(bytes))).toMatch(message)
  })

  test('damage never gives anything but a result or an error of ours', () => {
    const files = [fixture('dense.pb'), fixture('older.pb')]
    const samples = [tf.ones([2, 6]), tf.ones([2, 4, 4, 3])]
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 3 })
    const property = fc.property(fc.nat(1), edits, (which, changes) => {
      const bytes = Uint8Array.from(files[which])
      for (const [at, byte] of changes) bytes[at % bytes.length] = byte
      const outcome = failure(() => tf.importGraphDef(bytes, { trainable: true }).run({ x: samples[which] }))
      expect(outcome).not.toMatch(/^INTERNAL/)
    })
    fc.assert(property, { seed: 1, numRuns: Number(process.env.TAPESCOPE_FUZZ_RUNS ?? 500) })
  })
})
