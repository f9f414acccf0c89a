/** Turns the nodes of a GraphDef into nodes of ours, and refuses the file if any cannot run. */
import { BYTES_PER_ELEMENT, isDType, isFloat } from '../../../shared/dtype.ts'
import { sizeOf } from '../../../shared/shape.ts'
import { type FoundNode, nodeOf } from '../../graph/assemble.ts'
import { isPartialShape, type TensorType } from '../../graph/tensor-type.ts'
import { invalid } from '../../runtime/errors.ts'
import { leaf } from '../../runtime/leaves.ts'
import type { Attrs, Op } from '../../runtime/op.ts'
import { decodeGraphDef, type NodeDef } from '../../runtime/protos/graph-def.ts'
import { describeTensorProto, tensorFromProto } from '../../runtime/protos/tensors.ts'
import { dtypeToProto } from '../../runtime/protos/types.ts'
import { findOp } from '../../runtime/registry.ts'
import { Tensor } from '../../runtime/tensor.ts'
import { Variable } from '../../runtime/variable.ts'
import { formatBytes, located, quote, tooLarge } from '../io/failures.ts'
import { rememberVariable } from '../named-variables.ts'
import { foreignType, plainAttrs } from './attrs.ts'
import { CHANNELS_FIRST_OPS, COMPOSED_OPS, type Composition, RENAMED_OPS } from './composed-ops.ts'
import { foreignNode } from './foreign-nodes.ts'
import { Refusals } from './refusals.ts'
import { Weights } from './weights.ts'

/** A constant may list one value for all its elements, so a tiny file could ask for any amount of memory. */
const MAX_EXPANSION_BYTES = 2 ** 30
/** The attrs that say how many outputs a node has. */
const OUTPUT_COUNTS = ['num', 'num_split']
const MAX_LISTED_OUTPUTS = 1_000_000
/** Up to this GraphDef version, a placeholder with no axes stood for one of any shape. */
const LAST_SHAPELESS_PRODUCER = 21

/** Whether a float constant, by its node's name, is to become a variable. */
export type Trainable = boolean | ((name: string) => boolean)

/** What each node of a composed op was in its file, so that it can be written again. */
export const originalNodes: WeakMap<object, NodeDef> = new WeakMap()

/** Text has no dtype here, and in a model it is only ever the message of an assertion. The condition takes its place. */
function withoutMessages(nodes: readonly NodeDef[]): NodeDef[] {
  const attrs = new Map([['T', { list: { type: [dtypeToProto('bool')] } }]])
  const trimmed = nodes.map((node) =>
    node.op === 'Assert' ? { ...node, inputs: node.inputs.slice(0, 1).flatMap((it) => [it, it]), attrs } : node,
  )
  const used = new Set(trimmed.flatMap(({ inputs, controlInputs }) => [...inputs.map(nodeOf), ...controlInputs]))
  return trimmed.filter((node) => node.op !== 'Const' || used.has(node.name) || foreignType(node) === undefined)
}

/** The nodes that have other attrs than `OUTPUT_COUNTS` for that. */
type OutputCounts = Map<NodeDef, readonly string[]>

function checkSizes(nodes: readonly NodeDef[], fileBytes: number, outputCounts: OutputCounts): void {
  let bytes = 0
  let outputs = 0
  for (const node of nodes) {
    const { name, op, attrs } = node
    for (const count of outputCounts.get(node) ?? OUTPUT_COUNTS) outputs += Math.abs(Number(attrs.get(count)?.i ?? 0))
    if (op !== 'Const') continue
    try {
      const { dtype, dims } = describeTensorProto(attrs.get('value')?.tensor ?? {})
      bytes += sizeOf(dims) * BYTES_PER_ELEMENT[dtype]
    } catch (error) {
      throw located(error, `The node '${name}'`)
    }
  }
  if (outputs > MAX_LISTED_OUTPUTS) throw tooLarge(`Its splits have ${outputs} outputs; the limit is a million.`)
  if (bytes > fileBytes + MAX_EXPANSION_BYTES) {
    throw tooLarge(`Its constants would take ${formatBytes(bytes)}, and may take only 1 GiB more than the file does.`)
  }
}

function constant(node: NodeDef, label: string | undefined): FoundNode['add'] {
  return (graph, wiring) => {
    const { dtype, dims, storage } = tensorFromProto(node.attrs.get('value')!.tensor!)
    const value = leaf(storage, dims, dtype, dims.length === 0 ? 'literal' : 'data')
    if (label === undefined) return graph.addConstant(value, wiring)
    const variable = new Variable(value, true, wiring.name, label)
    rememberVariable(variable)
    return graph.addVariable(variable, wiring)
  }
}

function placeholder({ name }: NodeDef, { dtype, shape = null }: Attrs, producer: number): FoundNode['add'] {
  if (!isDType(dtype) || !isPartialShape(shape)) throw invalid(`The placeholder '${name}' lacks a dtype or a shape.`)
  const isUnknown = producer <= LAST_SHAPELESS_PRODUCER && producer > 0 && shape?.length === 0
  return (graph, wiring) => graph.addPlaceholder(dtype, isUnknown ? null : shape, wiring)
}

function composed(node: NodeDef, attrs: Attrs, composition: Composition): FoundNode['add'] {
  const { arity, outputs = ([{ dtype }]): TensorType[] => [{ dtype, shape: null }] } = composition
  const op = {
    name: node.op,
    run(inputs: readonly Tensor[]): readonly Tensor[] {
      const result = composition.run(inputs, attrs)
      return result instanceof Tensor ? [result] : result
    },
  }
  originalNodes.set(op, node)
  return (graph, wiring) => {
    const { length } = wiring.inputs
    if (arity === undefined ? length === 0 : length !== arity) {
      throw invalid(`The node '${node.name}' has ${length} inputs, but ${node.op} takes ${arity ?? 'at least 1'}.`)
    }
    const inputs = wiring.inputs.map((input) => graph.typeOf(input))
    const types = outputs(inputs, attrs)
    if (types.every(({ dtype, shape }) => isDType(dtype) && isPartialShape(shape))) {
      return graph.addComposed({ ...wiring, op, attrs, outputs: types })
    }
    throw invalid(`The attrs of the node '${node.name}' do not give ${node.op} a dtype and a shape.`)
  }
}

/** The attr that our op of the same name lacks, or lacks that value of. */
function unknownAttr(op: Op, attrs: Attrs): string | undefined {
  const specs = op.definition.attrs ?? {}
  for (const [name, value] of Object.entries(attrs)) {
    if (Object.hasOwn(specs, name)) {
      if (specs[name].allowed?.includes(value) === false) return `${name} ${quote(String(value))}`
    } else if (!op.inputs.some(({ type, count }) => type === name || count === name)) return `the attr ${name}`
  }
  return undefined
}

export function readGraphDef(bytes: Uint8Array, trainable: Trainable): FoundNode[] {
  const { nodes: all, producer } = decodeGraphDef(bytes)
  const nodes = withoutMessages(all)
  const weights = trainable === false ? undefined : new Weights(nodes)
  const refusals = new Refusals()
  const outputCounts: OutputCounts = new Map()

  function labelOf(node: NodeDef): string | undefined {
    if (weights === undefined) return undefined
    const { dtype } = plainAttrs(node)
    const isChosen =
      trainable === true
        ? weights.isTrainable(node)
        : isDType(dtype) && isFloat(dtype) && trainable && trainable(node.name)
    return isChosen ? weights.labelOf(node) : undefined
  }

  /** A node that we cannot run. `detail` says what is wrong with this use of the op, if we have the op. */
  function leftToTensorFlow(node: NodeDef, detail?: string): FoundNode['add'] | void {
    const foreign = foreignNode(node)
    if (typeof foreign !== 'object') return refusals.add(node, detail ?? foreign)
    outputCounts.set(node, foreign.outputCounts)
    return foreign.add
  }

  function adderOf(node: NodeDef): FoundNode['add'] | void {
    const attrs = plainAttrs(node)
    const type = foreignType(node)
    if (node.op === 'Const' || node.op === 'Placeholder') {
      if (type !== undefined) return refusals.add(node, `on ${type}`)
      return node.op === 'Const' ? constant(node, labelOf(node)) : placeholder(node, attrs, producer)
    }
    const composition =
      COMPOSED_OPS.get(node.op) ?? (attrs.data_format === 'NCHW' ? CHANNELS_FIRST_OPS.get(node.op) : undefined)
    if (composition)
      return type === undefined ? composed(node, attrs, composition) : leftToTensorFlow(node, `on ${type}`)
    const op = findOp(RENAMED_OPS.get(node.op) ?? node.op)
    if (op === undefined || op.definition.foreign !== undefined) return leftToTensorFlow(node)
    if (type !== undefined) return leftToTensorFlow(node, `on ${type}`)
    if (typeof op.definition.kernel === 'object' && op.definition.stateful) return refusals.add(node, 'with an effect')
    const unknown = unknownAttr(op, attrs)
    if (unknown !== undefined) return leftToTensorFlow(node, `with ${unknown}`)
    return (graph, wiring) => graph.addOp(op, { ...wiring, attrs })
  }

  const found = nodes.map((node) => ({ ...node, add: adderOf(node)! }))
  refusals.throwIfAny()
  checkSizes(nodes, bytes.length, outputCounts)
  return found
}
