import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, onTestFinished, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { Graph } from '../../kernel/graph/graph.ts'
import { findOp } from '../../kernel/runtime/registry.ts'
import { CASES } from '../ops/cases.ts'
import { fixture, fixturePath } from './files.ts'

const PYTHON = process.env.TAPESCOPE_TENSORFLOW_PYTHON
/** What TensorFlow's CPU kernels say of the convolutions that ours run and they do not. */
const LACKING_ON_CPU = /support dilation|equal length strides|grouped convolutions|filter_size does not have enough/

/** Names the given tensors y0, y1… */
function withOutputs(graph: Graph, tensors: string[]) {
  const outputs = tensors.map((tensor, at) => graph.addNode({ name: `y${at}`, op: 'Identity', inputs: [tensor] }).name)
  return { graph, outputs }
}

/** A graph for each call that the registry's tests make, in float32, which TensorFlow has the most kernels for. */
const OP_GRAPHS = CASES.filter(({ op }) => !findOp(op)!.definition.stateful)
  .map(({ op, inputs, attrs }) => {
    const graph = new Graph()
    const narrowed = inputs.map((x) => (x.dtype === 'float64' ? x.cast('float32') : x))
    const node = graph.addNode({ op, attrs, inputs: narrowed.map((x) => graph.addConstant(x).name) })
    const tensors = node.outputs.map((_, index) => `${node.name}:${index}`)
    return { title: `${op} ${JSON.stringify(attrs ?? {})}`, feeds: {}, ...withOutputs(graph, tensors) }
  })
  .filter(({ title }) => !/^(AvgPool|MaxPoolGradGrad).*EXPLICIT/.test(title))

test('every op is written and read again with its attrs', () => {
  for (const { title, graph, outputs } of OP_GRAPHS) {
    const valuesOf = (it: Graph) => it.run({}, outputs).map((y) => y.arraySync())
    expect(valuesOf(tf.importGraphDef(graph.toGraphDef())), title).toEqual(valuesOf(graph))
  }
})

test('a variable is written with the value that it has then, and names are made portable', () => {
  const graph = new Graph()
  const w = tf.variable(tf.scalar(1))
  graph.addVariable(w, { name: 'layers[0].w' })
  graph.addConstant(tf.scalar(2), { name: 'layers_0_.w' })
  graph.addNode({ name: 'é', op: 'Mul', inputs: ['layers[0].w', 'layers_0_.w'] })
  w.assign(tf.scalar(21))
  const again = tf.importGraphDef(graph.toGraphDef(), { trainable: true })
  expect(again.nodes.map(({ name, op }) => `${op} ${name}`)).toEqual([
    'Variable layers_0_.w_1',
    'Const layers_0_.w',
    'Mul n_',
  ])
  expect(again.run({})[0].item()).toBe(42)
})

test("a user's op is refused by name", () => {
  tf.registerOp({ name: 'Halve', inputs: { x: 'T' }, outputs: { y: 'T' }, compute: ([x]) => x.div(2) })
  const graph = new Graph()
  graph.addNode({ op: 'Halve', inputs: [graph.addPlaceholder('float32', []).name] })
  expect(() => graph.toGraphDef()).toThrow(/cannot hold these nodes: Halve/)
})

test.skipIf(!PYTHON)('TensorFlow loads what is written, and gives the same numbers', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'tapescope-export-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const models = ['convolutional', 'attention', 'lstm', 'older'].map(async (title) => ({
    title,
    feeds: { x: (await tf.io.readNpz(fixturePath(`${title}.npz`))).x },
    ...withOutputs(tf.importGraphDef(fixture(`${title}.pb`), { trainable: true }), ['Identity']),
  }))
  const all = [...OP_GRAPHS, ...(await Promise.all(models))]
  for (const [at, { graph, feeds }] of all.entries()) {
    writeFileSync(join(folder, `${at}.pb`), graph.toGraphDef())
    await tf.io.writeNpz(join(folder, `${at}.npz`), feeds)
  }
  const script = fileURLToPath(new URL('run.py', import.meta.url))
  const refused = JSON.parse(execFileSync(PYTHON!, [script, folder], { encoding: 'utf8', stdio: 'pipe' }))
  for (const [at, { title, graph, feeds, outputs }] of all.entries()) {
    if (LACKING_ON_CPU.test(refused[at])) continue
    expect(refused[at], title).toBeUndefined()
    // These kernels take the attr and ignore it. The registry's tests check ours against finite differences.
    if (/^Depthwise\w+Backprop.*dilations/.test(title)) continue
    const theirs = await tf.io.readNpz(join(folder, `${at}.out.npz`))
    graph.run(feeds, outputs).forEach((ours, index) => {
      const expected = Array.from(theirs[outputs[index]].dataSync(), (value) => expect.closeTo(Number(value), 3))
      expect(Array.from(ours.dataSync(), Number), title).toEqual(expected)
    })
  }
})
