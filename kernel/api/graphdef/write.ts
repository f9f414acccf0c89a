/** Writes a graph as a GraphDef that TensorFlow can load, with each variable as a constant. */
import { isDType } from '../../../shared/dtype.ts'
import type { Graph } from '../../graph/graph.ts'
import { type GraphNode, isComposed } from '../../graph/node.ts'
import { neededNodes } from '../../graph/run.ts'
import { TapescopeError } from '../../runtime/errors.ts'
import { declaredIndex, type Op } from '../../runtime/op.ts'
import { encodeGraphDef, type NodeDef } from '../../runtime/protos/graph-def.ts'
import type { AttrValue } from '../../runtime/protos/schema.ts'
import { tensorToProto } from '../../runtime/protos/tensors.ts'
import { dtypeToProto, shapeToProto } from '../../runtime/protos/types.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import type { Variable } from '../../runtime/variable.ts'
import { encodeAttr } from './attrs.ts'
import { originalNodes } from './read.ts'
import { WAS_VARIABLE } from './weights.ts'

type Content = Pick<NodeDef, 'op' | 'attrs'> & { readonly inputCount?: number }

/** Ours take this attr, and TensorFlow's do not. */
const NO_EXPLICIT_PADDINGS = new Set(['AvgPool', 'AvgPoolGrad', 'MaxPoolGradGrad'])

function constant(value: Tensor, extra: Record<string, AttrValue> = {}): Content {
  const attrs = { dtype: encodeAttr('type', value.dtype), value: { tensor: tensorToProto(value) }, ...extra }
  return { op: 'Const', attrs: new Map(Object.entries(attrs)) }
}

function registered(op: Op, { sources, attrs: given }: GraphNode): Content | undefined {
  const { foreign, stateful, kernel } = op.definition
  if (foreign !== undefined && !stateful) {
    const types = sources.map(({ node, index }) => node.sketches[index].dtype)
    return { op: op.name, attrs: foreign.encodeAttrs(types, given) }
  }
  if (typeof kernel === 'object') return undefined
  const attrs = new Map<string, AttrValue>()
  sources.forEach(({ node, index }, position) => {
    const { type, count } = op.inputs[declaredIndex(op, position, sources.length)]
    if (!isDType(type)) attrs.set(type, encodeAttr('type', node.sketches[index].dtype))
    if (count !== undefined) attrs.set(count, encodeAttr('int', sources.length - op.inputs.length + 1))
  })
  for (const [name, { type }] of Object.entries(op.definition.attrs ?? {}))
    attrs.set(name, encodeAttr(type, given[name]))
  if (NO_EXPLICIT_PADDINGS.has(op.name)) {
    if (given.padding === 'EXPLICIT') return undefined
    attrs.delete('explicit_paddings')
  }
  return { op: op.name === 'Copy' ? 'Identity' : op.name, attrs }
}

/** Undefined for a node that TensorFlow has no op for. */
function contentOf(node: GraphNode): Content | undefined {
  const { operation, attrs, outputs } = node
  if (originalNodes.has(operation)) return originalNodes.get(operation)
  if (!isComposed(operation)) return registered(operation, node)
  switch (operation.name) {
    case 'Const':
      return isDType(outputs[0].dtype) ? constant(attrs.value as Tensor) : undefined
    case 'Variable':
      return constant(attrs.variable as Variable, { [WAS_VARIABLE]: { b: (attrs.variable as Variable).trainable } })
    case 'Placeholder': {
      const [{ dtype, shape }] = outputs
      const type = { dtype: encodeAttr('type', dtype), shape: { shape: shapeToProto(shape) } }
      return { op: 'Placeholder', attrs: new Map(Object.entries(type)) }
    }
    // Neither a device nor a gradient that is a JS function is written, so only the values pass.
    case 'MoveGradient':
    case 'CustomGradient':
    case 'RecomputeGradient': {
      const types = { list: { type: outputs.map(({ dtype }) => dtypeToProto(dtype)) } }
      return { op: 'IdentityN', attrs: new Map([['T', types]]), inputCount: outputs.length }
    }
    default:
      return undefined
  }
}

/** TensorFlow takes fewer characters in a name than we do. */
function portableNames(nodes: readonly GraphNode[]): Map<GraphNode, string> {
  const taken = new Set(nodes.map(({ name }) => name))
  return new Map(
    nodes.map((node) => {
      const plain = node.name.replace(/[^\w./>-]/g, '_').replace(/^(?![A-Za-z\d.])/, 'n')
      let name = plain
      for (let suffix = 1; name !== node.name && taken.has(name); suffix++) name = `${plain}_${suffix}`
      taken.add(name)
      return [node, name]
    }),
  )
}

export function writeGraphDef(graph: Graph): Uint8Array {
  // Gradients that were added to a traced graph are no results of it, and are written all the same.
  const pure = graph.list.filter(({ isStateful }) => !isStateful)
  const needed = new Set(graph.results === undefined ? graph.list : neededNodes(graph.results, pure, () => false))
  const nodes = graph.list.filter((node) => needed.has(node) || node.op === 'Placeholder')
  const contents = nodes.map(contentOf)
  const refused = new Set(nodes.filter((_, at) => contents[at] === undefined).map(({ op }) => op))
  if (graph.list.some(({ op }) => op === 'AssignVariable')) refused.add('AssignVariable')
  if (refused.size > 0) {
    throw new TapescopeError(
      'UNIMPLEMENTED',
      `A GraphDef cannot hold these nodes: ${[...refused].join(', ')}. Its variables are constants and its ops are ` +
        "TensorFlow's, so export a function that only computes, such as the model's forward pass." +
        (refused.has('SymbolicGradient') ? ' A gradient can be written only if all its sizes are known.' : ''),
    )
  }
  const names = portableNames(nodes)
  return encodeGraphDef(
    nodes.map((node, at) => {
      const { op, attrs, inputCount } = contents[at]!
      const inputs = node.sources.slice(0, inputCount).map((source) => `${names.get(source.node)}:${source.index}`)
      return { name: names.get(node)!, op, attrs, inputs, controlInputs: node.after.map((it) => names.get(it)!) }
    }),
  )
}
