import { inspect } from 'node:util'
import { type DType, isDType } from '../../shared/dtype.ts'
import { isRecord } from '../autodiff/structure.ts'
import { parseDeviceSpec } from '../runtime/device-spec.ts'
import { settled } from '../runtime/dispatch.ts'
import { describeValue, invalid, TapescopeError } from '../runtime/errors.ts'
import type { Attrs, Op } from '../runtime/op.ts'
import { findOp } from '../runtime/registry.ts'
import { checkInferredAttrs, checkInputs, resolveAttrs } from '../runtime/signature.ts'
import { assertTensor, Tensor, typeOf } from '../runtime/tensor.ts'
import { Variable } from '../runtime/variable.ts'
import { functionOf } from './cutting.ts'
import { addGradients } from './gradients.ts'
import { inferOutputs, type Sketch, sketchOfConstant } from './inference.ts'
import { type ComposedOp, type Endpoint, GraphNode, type NodeFields, sketchOf, tensorName } from './node.ts'
import { type GraphStage, runPasses } from './passes/pipeline.ts'
import { Const, Placeholder, ReadVariable } from './primitives.ts'
import { Frame, schedule } from './run.ts'
import { areCompatible, formatType, isPartialShape, type PartialShape, type TensorType } from './tensor-type.ts'
import { typeKnownOf } from './tracing/symbolic.ts'
import type { TracedFunction } from './tracing/traced-function.ts'

/** What any new node may be given. */
export interface NodeOptions {
  /** It must be new to the graph. By default it is the op's name, with a number if that is taken. */
  readonly name?: string
  /** The names of nodes that must run first. */
  readonly controlInputs?: readonly string[]
  /** A full or partial device name. */
  readonly device?: string
  /** The name of a tensor on whose device the node is to run. */
  readonly colocateWith?: string
}

export interface NodeSpec extends NodeOptions {
  /** A raw op name, as `tf.execute` takes it. */
  readonly op: string
  /** Tensor names. */
  readonly inputs?: readonly string[]
  readonly attrs?: Attrs
}

/** @internal */
export interface ComposedSpec extends Omit<NodeSpec, 'op'> {
  readonly op: ComposedOp
  readonly outputs: readonly TensorType[]
}

/** For each target, a tensor or the name of one, or null for ones. */
type GraphSeeds = Tensor | string | readonly (Tensor | string | null)[]

const MAX_SUGGESTED = 8

/** One item may stand for a list of one. */
function listed<Item>(items: Item | readonly Item[]): readonly Item[] {
  return Array.isArray(items) ? (items as readonly Item[]) : [items as Item]
}

function checkNames(role: string, names: unknown): readonly string[] {
  if (Array.isArray(names)) return Array.from(names as string[])
  throw invalid(`${role} must be an array of names, as in ['y:0'], not ${describeValue(names)}.`)
}

/**
 * Named nodes, each an op on the outputs of earlier ones. A tensor goes by its node's name and its position among that
 * node's outputs, as in `'dense/MatMul:0'`, and `':0'` may be left out.
 */
export class Graph {
  /** What the graph is called in the debugger. */
  name: string = 'graph'
  /** The names in `inputMap` that matched nothing in the latest import. */
  unusedMappings: readonly string[] = []
  /** Set where the results are not simply the tensors that nothing uses. @internal */
  results: readonly Endpoint[] | undefined = undefined
  /** @internal */
  readonly list: GraphNode[] = []
  private readonly byName: Map<string, GraphNode> = new Map()
  /** The last number put after each name that was wanted twice. */
  private readonly suffixes: Map<string, number> = new Map()
  private slots: number = 0
  /** @internal */
  nextPosition: number = 0
  /** The nodes of a trace that no call runs. They are listed only in the stage before the first pass. */
  private dropped: readonly GraphNode[] = []
  private droppedNames: ReadonlySet<string> = new Set()

  /** Every node comes after those that it depends on. */
  get nodes(): GraphNode[] {
    return this.list.slice()
  }

  /** The names of the placeholders' tensors. */
  get inputs(): string[] {
    return this.list.filter(({ operation }) => operation === Placeholder).map(({ name }) => `${name}:0`)
  }

  /** The names of a traced function's results. For another graph, those of the nodes that nothing uses. */
  get outputs(): string[] {
    if (this.results !== undefined) return this.results.map(tensorName)
    const used = new Set(this.list.flatMap(({ sources }) => sources.map(({ node }) => node)))
    const ends = this.list.filter((node) => !used.has(node) && node.sketches.length > 0)
    return ends.filter(({ sources }) => sources.length > 0).map(({ name }) => `${name}:0`)
  }

  /** The variables that it reads or assigns. */
  get variables(): Variable[] {
    const all = this.list.map(({ attrs }) => attrs.variable)
    return [...new Set(all.filter((variable) => variable instanceof Variable))]
  }

  /** The node of this name, if there is one. */
  node(name: string): GraphNode | undefined {
    return this.byName.get(name)
  }

  /** The dtype of a tensor, and what is known of its shape. */
  typeOf(tensor: string): TensorType {
    const { node, index } = this.endpoint(tensor)
    return node.outputs[index]
  }

  /** Adds an input, which `run` must be given a value for. */
  addPlaceholder(dtype: DType, shape: PartialShape, options: NodeOptions = {}): GraphNode {
    if (!isDType(dtype) || !isPartialShape(shape)) {
      throw invalid(
        `A placeholder takes a dtype and a shape, as in ('float32', [null, 3]), ` +
          `but got ${describeValue(dtype)} and ${describeValue(shape)}.`,
      )
    }
    const type = { dtype, shape: shape && [...shape] }
    return this.addChecked(Placeholder, [], type, [type], options)
  }

  addConstant(value: Tensor, options: NodeOptions = {}): GraphNode {
    assertTensor(value, 'The value of a constant')
    const frozen = settled(value)
    return this.addChecked(Const, [], { value: frozen }, [sketchOfConstant(frozen)], options)
  }

  /** Adds a node that gives the value that the variable has when the node runs. */
  addVariable(variable: Variable, options: NodeOptions = {}): GraphNode {
    if (!(variable instanceof Variable)) throw invalid(`addVariable takes a variable, not ${describeValue(variable)}.`)
    return this.addChecked(ReadVariable, [], { variable }, [{ dtype: variable.dtype, shape: variable.dims }], options)
  }

  /** Adds an op. It is checked as `tf.execute` would check it, as far as the shapes are known. */
  addNode(spec: NodeSpec): GraphNode {
    const op = findOp(spec?.op)
    if (op === undefined) {
      throw new TapescopeError('NOT_FOUND', `There is no op named ${describeValue(spec?.op)}. See tf.listOps().`)
    }
    return this.addOp(op, spec)
  }

  /** @internal */
  addOp(op: Op, spec: Omit<NodeSpec, 'op'>): GraphNode {
    const sources = this.endpoints('The inputs', spec.inputs ?? [])
    const inputs = sources.map(sketchOf)
    let attrs, sketches
    try {
      // These look only at dtypes.
      checkInputs(op, inputs as unknown as Tensor[])
      checkInferredAttrs(op, inputs as unknown as Tensor[], spec.attrs ?? {})
      attrs = resolveAttrs(op, spec.attrs ?? {})
      sketches = inferOutputs(op, inputs, attrs)
    } catch (error) {
      if (!(error instanceof TapescopeError)) throw error
      const call = `${op.name}(${inputs.map(formatType).join(', ')})`
      const where = spec.name === undefined ? '' : ` (At the node '${spec.name}' of the graph.)`
      throw new TapescopeError(error.code, `${call}: ${error.message}${where}`, { op: op.name })
    }
    return this.addChecked(op, sources, attrs, sketches, spec)
  }

  /** @internal */
  addComposed(spec: ComposedSpec): GraphNode {
    const sources = this.endpoints('The inputs', spec.inputs ?? [])
    return this.addChecked(spec.op, sources, spec.attrs ?? {}, spec.outputs, spec)
  }

  /**
   * Computes the fetched tensors, op by op, so open tapes record them. Any tensor may be fed, and then what it was made
   * from does not run.
   *
   * ```ts
   * const [y] = graph.run({ 'x:0': tf.ones([1, 4]) }, ['y:0'])
   * ```
   */
  run(feeds: Readonly<Record<string, Tensor>>, fetches: readonly string[] = this.outputs): Tensor[] {
    if (!isRecord(feeds)) {
      throw invalid(`graph.run takes the feeds as an object, as in { 'x:0': x }, but got ${describeValue(feeds)}.`)
    }
    const frame = new Frame()
    for (const [name, value] of Object.entries(feeds)) frame.set(this.endpoint(name), this.checkedFeed(name, value))
    const wanted = this.endpoints('The fetches', fetches)
    frame.run(schedule(wanted, [], frame.has))
    return wanted.map(frame.get)
  }

  /**
   * Adds the nodes that compute the gradient of the sum of `ys` by each of `xs`, and gives the names of the gradients,
   * with null where there is none. `outputGradients` replace the ones that the gradients of `ys` start from.
   */
  addGradients(
    ys: string | readonly string[],
    xs: string | readonly string[],
    outputGradients?: GraphSeeds | { readonly outputGradients?: GraphSeeds },
  ): (string | null)[] {
    const [targets, sources] = [this.endpoints('ys', listed(ys)), this.endpoints('xs', listed(xs))]
    const given = isRecord(outputGradients) ? outputGradients.outputGradients : outputGradients
    const { length } = this.list
    try {
      const seeds = (given == null ? targets.map(() => null) : listed(given as GraphSeeds)).map((seed) => {
        if (!(seed instanceof Tensor)) return seed === null ? null : this.endpoint(seed)
        return { node: this.addConstant(seed, { name: this.uniqueName('gradients/seed') }), index: 0 }
      })
      // The gradients are not to become the graph's outputs.
      this.results ??= this.endpoints('The outputs', this.outputs)
      return addGradients(this, targets, sources, seeds)
    } catch (error) {
      this.truncate(length)
      throw error
    }
  }

  /**
   * The part of the graph between some tensors, as a traced function. It takes a tensor for each of `inputs`, and
   * gives one for each of `outputs`.
   */
  toFunction(
    inputs: readonly string[],
    outputs: readonly string[],
  ): TracedFunction<Tensor[] | [readonly Tensor[]], Tensor[]> {
    return functionOf(
      this,
      this.endpoints('The inputs', listed(inputs)),
      this.endpoints('The outputs', listed(outputs)),
    )
  }

  /** The graph before any pass, and after each in turn. The graph itself does not change. */
  stages(): GraphStage[] {
    const nodes = [...this.list, ...this.dropped].sort((a, b) => a.position - b.position)
    return runPasses(this.fork(nodes, this.endpoints('The outputs', this.outputs)))
  }

  /** @internal */
  [inspect.custom](): string {
    return `Graph ${this.name} (${this.list.length} ${this.list.length === 1 ? 'node' : 'nodes'})`
  }

  /** A graph that shares these nodes, and can be added to on its own. @internal */
  fork(nodes: readonly GraphNode[] = this.list, results: readonly Endpoint[] | undefined = this.results): Graph {
    const fork = new Graph()
    Object.assign(fork, { name: this.name, results, slots: this.slots, nextPosition: this.nextPosition })
    fork.keepOnly(nodes, nodes)
    return fork
  }

  /** Lists only the `kept` among `all` the nodes. @internal */
  keepOnly(kept: readonly GraphNode[], all: readonly GraphNode[]): void {
    this.list.length = 0
    this.byName.clear()
    for (const node of kept) {
      this.list.push(node)
      this.byName.set(node.name, node)
    }
    this.dropped = all.filter((node) => !this.byName.has(node.name))
    this.droppedNames = new Set(this.dropped.map(({ name }) => name))
  }

  /** The value to feed, if it fits the tensor. @internal */
  checkedFeed(name: string, value: unknown): Tensor {
    assertTensor(value, `The value for '${name}'`)
    const type = sketchOf(this.endpoint(name))
    if (value.dtype === type.dtype && areCompatible(typeKnownOf(value).shape, type.shape)) return settled(value)
    throw invalid(`'${name}' is ${formatType(type)}, but was given ${typeOf(value)}.`)
  }

  /** @internal */
  endpoint(name: string): Endpoint {
    if (typeof name !== 'string') {
      const advice =
        (name as unknown) instanceof Tensor ? ' A tensor that has been computed is in no graph: use a tape.' : ''
      throw invalid(`A graph's tensors go by names such as 'x:0', but got ${describeValue(name)}.${advice}`)
    }
    const [, nodeName, digits = '0'] = /^(.*?)(?::(\d+))?$/s.exec(name)!
    const node = this.nodeNamed(nodeName)
    const count = node.sketches.length
    if (Number(digits) < count) return { node, index: Number(digits) }
    throw invalid(`There is no tensor '${name}': the node has ${count} ${count === 1 ? 'output' : 'outputs'}.`)
  }

  /** @internal */
  endpoints(role: string, names: readonly string[]): Endpoint[] {
    return checkNames(role, names).map((name) => this.endpoint(name))
  }

  /** @internal */
  nodeNamed(name: string): GraphNode {
    const node = this.byName.get(name)
    if (node !== undefined) return node
    const brief = (names: string[]): string =>
      names.slice(0, MAX_SUGGESTED).join(', ') + (names.length > MAX_SUGGESTED ? ', …' : '') || 'none'
    throw invalid(
      `The graph has no node named '${name}'. Its inputs are ${brief(this.inputs)}, ` +
        `its outputs are ${brief(this.outputs)}, and graph.nodes lists the rest.`,
    )
  }

  /** The name itself, or if that is taken, the name with the next free number. @internal */
  uniqueName(wanted: string): string {
    let name = wanted
    let suffix = this.suffixes.get(wanted) ?? 0
    while (this.byName.has(name) || this.droppedNames.has(name)) name = `${wanted}_${++suffix}`
    if (name !== wanted) this.suffixes.set(wanted, suffix - 1)
    return name
  }

  /** Adds a node whose name is free and whose parts are known to fit. @internal */
  append(fields: NodeFields): GraphNode {
    const node = new GraphNode(fields, this.nextPosition++, this.slots)
    this.slots += node.sketches.length
    this.list.push(node)
    this.byName.set(node.name, node)
    return node
  }

  /** Takes back the nodes from this position on. @internal */
  truncate(length: number): void {
    this.slots = this.list[length]?.firstSlot ?? this.slots
    for (const { name } of this.list.splice(length)) this.byName.delete(name)
  }

  private addChecked(
    operation: Op | ComposedOp,
    sources: readonly Endpoint[],
    attrs: Attrs,
    sketches: readonly Sketch[],
    { name = this.uniqueName(operation.name), controlInputs = [], device = '', colocateWith }: NodeOptions,
  ): GraphNode {
    if (typeof name !== 'string' || !/^[^:^][^:]*$/.test(name)) {
      throw invalid(`A node's name is text with no colon, such as 'dense/bias', but got ${describeValue(name)}.`)
    }
    if (this.byName.has(name) || this.droppedNames.has(name))
      throw invalid(`The graph already has a node named '${name}'.`)
    parseDeviceSpec(device)
    const after = checkNames('The control inputs', controlInputs).map((earlier) => this.nodeNamed(earlier))
    const companion = colocateWith === undefined ? undefined : this.endpoint(colocateWith)
    return this.append({ name, operation, sources, attrs, sketches, after, device, companion })
  }
}
