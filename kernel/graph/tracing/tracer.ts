/** Takes the place of the devices while a function is traced, and appends a node for each op. */
import { Reason } from '../../../shared/recording/placement.ts'
import type { Shape } from '../../../shared/shape.ts'
import { customBodies } from '../../autodiff/rules.ts'
import { Copy, Identity } from '../../ops/identity.ts'
import { onScopesAbandoned } from '../../runtime/abandon.ts'
import type { Device } from '../../runtime/device.ts'
import { hostDevice } from '../../runtime/device-list.ts'
import { formatDeviceSpec } from '../../runtime/device-spec.ts'
import { apply, settled } from '../../runtime/dispatch.ts'
import { TapescopeError } from '../../runtime/errors.ts'
import { isHandle } from '../../runtime/handle.ts'
import { hooks, type LeafKind, type Recorder } from '../../runtime/hooks.ts'
import { notifyObservers, type Observer, observers, withObservers } from '../../runtime/observers.ts'
import type { Attrs, Op, OpCall } from '../../runtime/op.ts'
import { currentPlacement, currentSpec, device } from '../../runtime/placement.ts'
import { drawingTokens, nextStream, type RandomStream } from '../../runtime/random.ts'
import { checkInputs, resolveAttrs } from '../../runtime/signature.ts'
import { Tensor } from '../../runtime/tensor.ts'
import type { HostChange, Rule, State, Tracer as TracerHook } from '../../runtime/tracing.ts'
import type { Variable } from '../../runtime/variable.ts'
import type { Graph } from '../graph.ts'
import { inferOutputs, type Sketch, sketchOfConstant } from '../inference.ts'
import { type ComposedOp, type Endpoint, endpointsOf, type GraphNode, type NodeFields } from '../node.ts'
import {
  AssignVariable,
  Const,
  HostEffect,
  MoveGradient,
  Placeholder,
  ReadState,
  ReadVariable,
  WriteState,
} from '../primitives.ts'
import { neededNodes } from '../run.ts'
import { formatType, isFullyKnown, type TensorType } from '../tensor-type.ts'
import { claimNode } from './claims.ts'
import { deferRule } from './deferred.ts'
import { Examples } from './examples.ts'
import { journalFor, type JournalHost } from './journal.ts'
import { type Note, type Script, tensorsIn } from './script.ts'
import { settingOfSizes } from './size-nodes.ts'
import type { Assumption } from './sizes.ts'
import { CALLERS_SPOT, knowledgeOf, Pending, pendingOf, Spot, SymbolicTensor } from './symbolic.ts'

export interface TracerOptions {
  /** A finished graph whose symbolic tensors may be used, as a custom gradient uses those of its forward pass. */
  readonly within?: Graph
  /** Is told of each variable that is used, and may throw. */
  readonly onVariable?: (variable: Variable, use: 'made' | 'used' | 'optimized') => void
}

/** The draws made so far, by the token that stood for their stream. A recomputed function asks for them again. */
const draws = new WeakMap<RandomStream, readonly Tensor[]>()

onScopesAbandoned(() => (hooks.tracer = undefined))

export function drawsFreshNumbers(op: Op, attrs: Attrs): boolean {
  return op.definition.stateful === true && attrs.seed === 0 && attrs.seed2 === 0
}

export function currentTracer(): Tracer | undefined {
  return hooks.tracer as Tracer | undefined
}

export class Tracer implements TracerHook, JournalHost {
  readonly path: string[] = []
  readonly examples: Examples = new Examples(this)
  /** The node of another graph that is being copied, whose name the new nodes take. */
  copying: GraphNode | undefined = undefined
  isCopying: boolean = false
  isOpen: boolean = false
  readonly parameters: Endpoint[] = []
  private readonly notes: Note[] = []
  private readonly constants: Map<Tensor, Endpoint> = new Map()
  private readonly spots: Map<string, Spot> = new Map([['', CALLERS_SPOT]])
  private readonly reads: Map<Variable, Endpoint> = new Map()
  /** The latest node that changed each variable or state, and under `this` the latest other effect. */
  private readonly writes: Map<object, GraphNode> = new Map()
  private readonly undos: (() => void)[] = []
  private readonly bookmark: (() => unknown) | undefined
  private readonly enclosingBodies: number = customBodies.open
  /** It is active wherever the tapes around a call would be. */
  private readonly outermost: Observer = { variableRead() {}, observe() {} }

  constructor(
    readonly graph: Graph,
    private readonly options: TracerOptions = {},
  ) {
    this.bookmark = hooks.calls?.bookmarks(graph.name)
  }

  /** Runs `body`, whose ops become nodes. Tapes and device scopes that are open around this do not reach into it. */
  capture<T>(body: () => T): T {
    const { tracer, recorder } = hooks
    this.examples.noteSurroundings()
    hooks.tracer = this
    hooks.recorder = journalFor(this, recorder)
    this.isOpen = true
    try {
      return withObservers([this.outermost], () => device(null, () => drawingTokens(body)))
    } finally {
      this.isOpen = false
      hooks.tracer = tracer
      hooks.recorder = recorder
      while (this.undos.length > 0) this.undos.pop()!()
    }
  }

  /** Ends the trace. The nodes that only gave new variables their first values are left out. */
  finish(outputs: readonly Tensor[]): Script {
    const { graph, parameters, notes, constants } = this
    const results = outputs.map((output) => this.endpointOf(output))
    const mentioned = notes.flatMap(({ event, mentions }) => (event?.method === 'taped' ? [] : mentions))
    const kept = graph.list.filter((node) => !this.examples.initializers.has(node))
    const nodes = neededNodes([...parameters, ...results, ...mentioned], kept, () => false)
    return { graph, nodes, parameters, results, notes, constants }
  }

  /** `example` is the argument of the call that causes the trace, or as much as is known of it. */
  parameter(name: string, type: TensorType, example?: Tensor | TensorType): Tensor {
    const sketch = { dtype: type.dtype, shape: type.shape }
    const node = this.append(Placeholder, [], sketch, [sketch], { name: this.graph.uniqueName(name) })
    const endpoint = { node, index: 0 }
    this.parameters.push(endpoint)
    if (example !== undefined) this.examples.give(endpoint, example)
    return this.tensorAt(endpoint, new Spot('', this.tensorAt(endpoint)))
  }

  tensorAt(endpoint: Endpoint, home: Device = this.spotOf(endpoint.node)): Tensor {
    return new SymbolicTensor(new Pending(endpoint, this.examples), home)
  }

  endpointOf(tensor: Tensor): Endpoint {
    const pending = pendingOf(tensor)
    if (pending?.source.graph === this.graph) return pending.endpoint
    if (pending !== undefined && !pending.source.isOpen && pending.source.graph !== this.options.within) {
      throw pending.refusal()
    }
    return this.constants.get(tensor) ?? this.addConstant(tensor)
  }

  dispatch(op: Op, given: readonly Tensor[], givenAttrs: Attrs | undefined, attrsNow?: () => Attrs): Tensor[] {
    const inputs = given.map(settled)
    if (op === Copy && this.isUntapedGradient()) return this.addLike(MoveGradient, inputs, {}, inputs)
    const sources = inputs.map((input) => this.endpointOf(input))
    const knowledge = sources.map(knowledgeOf)
    const sketches = knowledge.map(({ sketch }) => sketch)
    let attrs, home, outputSketches, examples
    try {
      checkInputs(op, inputs)
      attrs = resolveAttrs(op, givenAttrs)
      home = this.spot()
      outputSketches = inferOutputs(op, sketches, attrs)
      const hasExamples = knowledge.some(({ sketch, example }) => sketch !== example)
      const shown = knowledge.map(({ example }) => example)
      examples = hasExamples ? inferOutputs(op, shown, attrs) : undefined
    } catch (error) {
      if (!(error instanceof TapescopeError)) throw error
      const message = `${op.name}(${sketches.map(formatType).join(', ')}): ${error.message}`
      throw new TapescopeError(error.code, message, { op: op.name })
    }
    const token = drawsFreshNumbers(op, attrs) ? nextStream() : undefined
    const drawn = token && draws.get(token)
    if (drawn !== undefined) return drawn.map((tensor) => this.tensorAt(this.endpointOf(tensor)))
    const after = op.definition.stateful && !('seed' in attrs) ? this.after(this) : undefined
    const node = this.append(op, sources, attrs, outputSketches, { ...this.placement(), attrsNow, after })
    if (after !== undefined) this.writes.set(this, node)
    const outputs = this.outputsOf(node, examples)
    if (token !== undefined) draws.set(token, outputs)
    notifyObservers({ op, inputs, outputs, attrs, device: home, reason: Reason.Default })
    return outputs
  }

  read(variable: Variable): Tensor {
    this.options.onVariable?.(variable, 'used')
    let endpoint = this.reads.get(variable)
    if (endpoint === undefined) {
      const sketch = { dtype: variable.dtype, shape: variable.dims }
      const label = variable.hasGivenName ? variable.name.replaceAll(/[:^]/g, '_') : 'Variable'
      const fields = { name: this.graph.uniqueName(label), after: this.after(variable) }
      endpoint = { node: this.append(ReadVariable, [], { variable }, [sketch], fields), index: 0 }
      this.reads.set(variable, endpoint)
    }
    const read = this.tensorAt(endpoint, variable.home)
    read.owner = variable
    return read
  }

  assign(variable: Variable, value: Tensor): void {
    this.options.onVariable?.(variable, 'used')
    const fields = { after: this.after(variable), isHidden: true }
    this.writes.set(variable, this.append(AssignVariable, [this.endpointOf(settled(value))], { variable }, [], fields))
    // Another variable may turn out to be this one, when it is passed as an argument.
    this.reads.clear()
  }

  initialValue(initial: Tensor): Tensor {
    const placed = withObservers([], () => apply(Identity, [initial]))
    return this.examples.initialValue(this.endpointOf(placed))
  }

  readState(state: State): Tensor[] {
    const fields = { ...this.placement(), after: this.after(state) }
    return this.outputsOf(this.append(ReadState, [], { name: state.name, state }, state.types, fields))
  }

  writeState(state: State, values: readonly Tensor[]): void {
    const sources = values.map((value) => this.endpointOf(value))
    const fields = { after: this.after(state) }
    this.writes.set(state, this.append(WriteState, sources, { name: state.name, state }, [], fields))
  }

  changeHost(name: string, change: HostChange): void {
    this.append(HostEffect, [], { name, change }, [], {})
    // The rest of the function sees the change, as it would at a call.
    this.undos.push(change())
  }

  setting(values: readonly number[], dims: Shape): Tensor {
    return settingOfSizes(values, dims)
  }

  claim(op: Op, inputs: readonly Tensor[], results: readonly Tensor[], attrs: Attrs): Tensor[] {
    return claimNode(this, op, inputs, results, attrs)
  }

  defer(
    rule: Rule,
    call: OpCall,
    given: readonly (Tensor | null)[],
    models: readonly (Tensor | null)[],
    isBroadcast: boolean,
  ): (Tensor | null)[] | undefined {
    return deferRule(this, rule, call, given, models, isBroadcast)
  }

  /** Adds a node whose outputs are like `models`, except that nothing is known of the shapes that are `isLoose`. */
  addLike(
    operation: ComposedOp,
    inputs: readonly Tensor[],
    attrs: Attrs,
    models: readonly Tensor[],
    isLoose: boolean = false,
  ): Tensor[] {
    const knowledge = models.map((model) => knowledgeOf(this.endpointOf(model)))
    const typeOf = ({ dtype, shape }: Sketch): Sketch => ({ dtype, shape: isLoose ? null : shape })
    const sketches = knowledge.map(({ sketch }) => typeOf(sketch))
    const sources = inputs.map((input) => this.endpointOf(input))
    const node = this.append(operation, sources, attrs, sketches, this.placement())
    return this.outputsOf(
      node,
      knowledge.map(({ example }) => typeOf(example)),
    )
  }

  created(tensor: Tensor, kind: LeafKind): void {
    if (isHandle(tensor.contents)) return
    if (tensor.home instanceof Spot) Object.assign(tensor, { home: hostDevice })
    // It is made again at each call, on the device of that call.
    const node = this.append(Const, [], { value: tensor, kind }, [sketchOfConstant(tensor)], this.placement())
    tensor.provenance = node.bookmark
    this.constants.set(tensor, { node, index: 0 })
  }

  note(method: keyof Recorder, given: unknown[]): void {
    const args = given.map((arg) => (Array.isArray(arg) ? [...(arg as unknown[])] : arg))
    const mentions: Endpoint[] = []
    for (const tensor of tensorsIn(args)) {
      if (tensor.owner !== tensor) mentions.push(this.endpointOf(tensor))
      else this.options.onVariable?.(tensor.owner, method === 'updateStarted' ? 'optimized' : 'used')
    }
    this.notes.push({
      position: this.graph.nextPosition,
      mentions,
      event: { method, args, bookmark: this.bookmark?.() },
    })
  }

  assume(assumption: Assumption): void {
    const mentions = assumption.sides.flatMap(({ factors }) => factors.map(({ tensor }) => this.endpointOf(tensor)))
    this.notes.push({ position: this.graph.nextPosition, mentions, assumption })
  }

  variableCreated(variable: Variable): void {
    this.options.onVariable?.(variable, 'made')
  }

  /** Where a node that is added now is to run. */
  spot(): Spot {
    const { device: chosen, reason } = currentPlacement()
    if (chosen instanceof Spot) return chosen
    if (reason === Reason.Default) return CALLERS_SPOT
    const isScoped = reason === Reason.Scope || reason === Reason.Fallback
    return this.spotNamed(isScoped ? formatDeviceSpec(currentSpec()) : chosen.name)
  }

  /** A tape that is open in the function needs an op to record. */
  private isUntapedGradient(): boolean {
    return currentPlacement().reason === Reason.Gradient && observers.active.every((it) => it === this.outermost)
  }

  private placement(): Pick<NodeFields, 'device' | 'companion' | 'isHidden' | 'isInCustomBody'> {
    const { name, companion } = this.spot()
    return {
      device: name,
      companion: companion && this.endpointOf(companion),
      isHidden: observers.active[0] !== this.outermost,
      isInCustomBody: customBodies.open > this.enclosingBodies,
    }
  }

  private spotNamed(name: string): Spot {
    if (!this.spots.has(name)) this.spots.set(name, new Spot(name))
    return this.spots.get(name)!
  }

  private spotOf({ device: name, companion }: GraphNode): Spot {
    return companion === undefined ? this.spotNamed(name) : new Spot('', this.tensorAt(companion, CALLERS_SPOT))
  }

  private after(resource: object): GraphNode[] {
    const latest = this.writes.get(resource)
    return latest === undefined ? [] : [latest]
  }

  private outputsOf(node: GraphNode, examples?: readonly Sketch[]): Tensor[] {
    const home = this.spot()
    return endpointsOf(node).map((endpoint) => {
      const { shape, elements } = node.sketches[endpoint.index]
      const isSettled = isFullyKnown(shape) && !elements?.includes(null)
      if (examples !== undefined && !isSettled) knowledgeOf(endpoint).example = examples[endpoint.index]
      const tensor = this.tensorAt(endpoint, home)
      // The name that the code gives the tensor lands in its provenance.
      if (node.sketches.length === 1) tensor.provenance = node.bookmark
      return tensor
    })
  }

  private addConstant(tensor: Tensor): Endpoint {
    const foreign = pendingOf(tensor)
    const knowledge = foreign && knowledgeOf(foreign.endpoint)
    const isSetting = foreign === undefined && tensor.home instanceof Spot
    const value = isSetting ? new Tensor(tensor.dims, tensor.dtype, tensor.contents, hostDevice) : tensor
    const endpoint = {
      node: this.append(Const, [], { value }, [knowledge?.sketch ?? sketchOfConstant(value)], {}),
      index: 0,
    }
    if (knowledge !== undefined) knowledgeOf(endpoint).example = knowledge.example
    this.constants.set(tensor, endpoint)
    return endpoint
  }

  private nameFor(op: string): string {
    const original = this.copying?.name
    const last = original === undefined ? op : this.copying!.op === op ? original : original.replace(/[^/]*$/, op)
    return this.graph.uniqueName([...this.path, last].join('/'))
  }

  private append(
    operation: Op | ComposedOp,
    sources: readonly Endpoint[],
    attrs: Attrs,
    sketches: readonly Sketch[],
    fields: Partial<NodeFields>,
  ): GraphNode {
    const name = fields.name ?? this.nameFor(operation.name)
    return this.graph.append({ ...fields, name, operation, sources, attrs, sketches, bookmark: this.bookmark?.() })
  }
}
