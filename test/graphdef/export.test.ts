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

/** Traced models with a batch of any size, and a traced gradient, each with the results of running it eagerly. */
function tracedModels() {
  tf.setSeed(4)
  const { layers } = tf
  const stacks = {
    dense: [[5], [layers.dense({ units: 7, activation: 'relu' }), layers.dense({ units: 3, activation: 'softmax' })]],
    convolutional: [
      [6, 6, 2],
      [
        layers.conv2d({ filters: 3, kernelSize: 3 }),
        layers.batchNormalization(),
        layers.maxPooling2d({ poolSize: 2 }),
        layers.flatten(),
        layers.dense({ units: 2 }),
      ],
    ],
    recurrent: [
      [4, 3],
      [layers.gru({ units: 4, returnSequences: true }), layers.lstm({ units: 2 })],
    ],
  }
  return Object.entries<any>(stacks).flatMap(([title, [shape, stack]]) => {
    const predict = (x) => stack.reduce((h, layer) => layer.apply(h), x)
    const saliency = (x) => tf.grad((input) => predict(input).square().sum())(x)
    const x = tf.randomNormal([3, ...shape])
    const signature = [{ dtype: 'float32' as const, shape: [null, ...shape] }]
    const graphs = [tf.trace(predict, { signature }).graphFor(), tf.trace(saliency).graphFor(x)]
    return [predict, saliency].map((f, at) => {
      const { graph, outputs } = withOutputs(tf.importGraphDef(graphs[at].toGraphDef()), graphs[at].outputs)
      return { title: `traced ${title} ${f.name}`, feeds: { x }, graph, outputs, eager: f(x) }
    })
  })
}

test('a traced model, or its gradient, gives its eager numbers after it is written and read again', () => {
  for (const { title, graph, feeds, outputs, eager } of tracedModels()) {
    expect(graph.run(feeds, outputs)[0].arraySync(), title).toEqual(eager.arraySync())
  }
})

test('gradients that were added to a graph are written too', () => {
  const x = tf.tensor([1, 2])
  const graph = tf.trace((input: tf.Tensor) => input.pow(3).sum()).graphFor(x)
  const [gradient] = graph.addGradients(graph.outputs, graph.inputs)
  expect(tf.importGraphDef(graph.toGraphDef()).run({ input: x }, [gradient!])[0].arraySync()).toEqual([3, 12])
})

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
  const all = [...OP_GRAPHS, ...tracedModels(), ...(await Promise.all(models))]
  for (const [at, { graph, feeds }] of all.entries()) {
    writeFileSync(join(folder, `${at}.pb`), graph.toGraphDef())
    await tf.io.writeNpz(join(folder, `${at}.npz`), feeds)
  }
  const script = fileURLToPath(new URL('run.py', import.meta.url))
  // Otherwise the processor decides which of TensorFlow's kernels run, and so what they refuse.
  const env = { ...process.env, TF_ENABLE_ONEDNN_OPTS: '0' }
  const refused = JSON.parse(execFileSync(PYTHON!, [script, folder], { encoding: 'utf8', stdio: 'pipe', env }))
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
