/** TensorFlow's own ops in traced functions and in GraphDef files. */
import { existsSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { encodeAttr } from '../../kernel/api/graphdef/attrs.ts'
import * as tf from '../../kernel/api/index.ts'
import { decodeGraphDef } from '../../kernel/runtime/protos/graph-def.ts'
import { dataTypeNumber, shapeToProto } from '../../kernel/runtime/protos/types.ts'
import { expectError } from '../autodiff/support.ts'
import { constant, fixture, FLOAT, graphDef, input, node } from '../graphdef/files.ts'
import { describeUnless, NO_LIBRARY } from './support.ts'

const first = (...call: Parameters<typeof tf.execute>) => tf.execute(...call)[0]
const type = (name) => ({ type: dataTypeNumber(name) })
const text = (value) => encodeAttr('string', value)
const values = (tensors) => tensors.map((tensor) => [tensor.dtype, tensor.arraySync()])

const folder = mkdtempSync(join(tmpdir(), 'tapescope-graphs-'))
afterAll(() => rmSync(folder, { recursive: true }))

describeUnless(NO_LIBRARY, 'graphs with libtensorflow', () => {
  test('an imported op that we lack runs there, and gradients flow around it', () => {
    const graph = tf.importGraphDef(
      graphDef(
        input('x'),
        node('unique', 'Unique', ['x'], { T: FLOAT, out_idx: type('int64'), _output_shapes: { list: {} } }),
        node('weights', 'Cast', ['unique:1'], { SrcT: type('int64'), DstT: FLOAT }),
        node('y', 'Mul', ['x', 'weights'], { T: FLOAT }),
      ),
    )
    const x = tf.tensor([4, 7, 4, 9])
    expect(graph.typeOf('unique:1').dtype).toBe('int64')
    expect(values(graph.run({ x }, ['unique:0']))).toEqual([['float32', [4, 7, 9]]])
    expect(
      tf
        .grad((t) => graph.run({ x: t }, ['y'])[0])(x)
        .arraySync(),
    ).toEqual([0, 1, 0, 2])
    expectError(() => tf.grad((t) => graph.run({ x: t }, ['unique'])[0])(x), 'FAILED_PRECONDITION', /no gradient rule/)
  })

  test('so does one of ours, on a dtype that we lack', () => {
    const complex = type('complex64')
    const graph = tf.importGraphDef(
      graphDef(
        input('x'),
        node('z', 'Cast', ['x'], { SrcT: FLOAT, DstT: complex }),
        node('spectrum', 'FFT', ['z'], { Tcomplex: complex }),
        node('twice', 'Add', ['spectrum', 'spectrum'], { T: complex }),
        node('y', 'ComplexAbs', ['twice'], { T: complex }),
      ),
    )
    const x = tf.tensor([1, 0, -1, 0])
    for (const run of [graph, tf.importGraphDef(graph.toGraphDef())].map((it) => it.toFunction(['x'], ['y']))) {
      expect(values(run(x))).toEqual([['float32', [0, 4, 0, 4]]])
    }
  })

  test('a traced function has them, with their dtypes and lists, and is exported with all their attrs', () => {
    const f = (x) => {
      const bins = first('Bucketize', [x], { boundaries: [0.5, 2] })
      return [bins.add(1), ...tf.execute('DynamicPartition', [x.neg(), bins], { num_partitions: 3 })]
    }
    const [x, traced] = [tf.tensor([3, 0, 1, 5]), tf.trace(f)]
    const expected = values(f(x))
    expect([values(traced(x)), values(traced(x))]).toEqual([expected, expected])

    const graph = traced.graphFor(x)
    const bytes = graph.toGraphDef()
    const { attrs } = decodeGraphDef(bytes).nodes.find(({ op }) => op === 'DynamicPartition')!
    expect(Object.fromEntries(attrs)).toMatchObject({ T: FLOAT, num_partitions: { i: '3' } })
    expect(values(tf.importGraphDef(bytes).run({ [graph.inputs[0]]: x }, graph.outputs))).toEqual(expected)
  })

  const path = join(folder, 'written')
  test.each([
    ['ReadFile', {}, 'on string'],
    ['WriteFile', {}, 'with an effect'],
    ['MatchingFiles', {}, 'on string'],
    ['AsString', { T: FLOAT }, 'on string'],
    ['Unique', { T: type('string') }, 'on string'],
    ['Identity', { T: type('resource') }, 'on resource'],
    ['DatasetFromGraph', {}, 'on string'],
    [
      'ImmutableConst',
      { dtype: FLOAT, shape: { shape: shapeToProto([1]) }, memory_region_name: text(path) },
      'with the attr memory_region_name',
    ],
    ['DebugIdentity', { T: FLOAT, debug_urls: { list: { s: [Buffer.from(`file://${path}`)] } } }, 'with the attr'],
    ['PartitionedCall', {}, 'with the attr f'],
    ['CollectiveReduceV2', { T: FLOAT }, 'with an effect'],
    ['InplaceAdd', { T: FLOAT }, 'with an effect'],
    ['HostConst', { dtype: FLOAT }, 'with the attr value'],
    ['Lgamma', { T: FLOAT, base: { i: 2 } }, 'with the attr base'],
  ])('a file with %s is refused', (op, attrs, reason) => {
    const bytes = graphDef(input('x'), node('y', op, ['x'], attrs))
    expectError(() => tf.importGraphDef(bytes), 'UNIMPLEMENTED', new RegExp(`^  ${op} ${reason}.*: 'y'$`, 'm'))
    expect(existsSync(path)).toBe(false)
  })

  test("TensorFlow's internal ops and its loops stay refused", () => {
    expectError(() => tf.importGraphDef(graphDef(input('x'), node('y', '_Send', ['x']))), 'UNIMPLEMENTED', /_Send/)
    expectError(() => tf.importGraphDef(fixture('looped.pb')), 'UNIMPLEMENTED', /unroll=True/)
  })

  test('their outputs count towards the limit', () => {
    const attrs = { T: FLOAT, num_partitions: { i: 600_000 } }
    const parts = ['a', 'b'].map((name) => node(name, 'DynamicPartition', ['x', 'at'], attrs))
    const bytes = graphDef(input('x'), constant('at', tf.scalar(0, 'int32')), ...parts)
    expectError(() => tf.importGraphDef(bytes), 'RESOURCE_EXHAUSTED', /1200000 outputs/)
  })
})
