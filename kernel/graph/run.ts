/** Runs a graph op by op through dispatch, so that tapes differentiate it and the recorder sees it. */
import { asCustomBody } from '../autodiff/custom-gradient.ts'
import { dispatch } from '../runtime/dispatch.ts'
import { invalid, TapescopeError } from '../runtime/errors.ts'
import { hooks, type Recorder } from '../runtime/hooks.ts'
import { withObservers } from '../runtime/observers.ts'
import { device, onDevice } from '../runtime/placement.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { dispatchLive } from '../runtime/tracing.ts'
import type { Variable } from '../runtime/variable.ts'
import { type Endpoint, endpointsOf, type GraphNode, isComposed, slotOf, tensorName } from './node.ts'
import { Placeholder } from './primitives.ts'
import { formatType } from './tensor-type.ts'

/** The nodes that a run needs, in order. */
export interface Schedule {
  readonly nodes: readonly GraphNode[]
  /** For each of the nodes, the slots that nothing reads after it. */
  readonly releases: readonly (readonly number[] | undefined)[]
}

function operandsOf({ sources, companion }: GraphNode): readonly Endpoint[] {
  return companion === undefined ? sources : [...sources, companion]
}

/** The nodes that the fetches and targets depend on, short of the tensors that are fed. */
export function neededNodes(
  fetches: readonly Endpoint[],
  targets: readonly GraphNode[],
  isFed: (slot: number) => boolean,
): GraphNode[] {
  const needed = new Set<GraphNode>(targets)
  const need = (endpoint: Endpoint): void => {
    if (!isFed(slotOf(endpoint))) needed.add(endpoint.node)
  }
  fetches.forEach(need)
  for (const node of needed) {
    operandsOf(node).forEach(need)
    for (const earlier of node.after) {
      const isReplaced = earlier.sketches.length > 0 && endpointsOf(earlier).map(slotOf).every(isFed)
      if (!isReplaced) needed.add(earlier)
    }
  }
  return [...needed].sort((a, b) => a.position - b.position)
}

/** It throws if a placeholder is needed and not fed. */
export function schedule(
  fetches: readonly Endpoint[],
  targets: readonly GraphNode[],
  isFed: (slot: number) => boolean,
): Schedule {
  const nodes = neededNodes(fetches, targets, isFed)
  const unfed = nodes.filter(({ operation }) => operation === Placeholder)
  if (unfed.length > 0) {
    const listed = unfed.map((node) => `'${tensorName({ node, index: 0 })}' (${formatType(node.sketches[0])})`)
    throw invalid(`The result depends on ${listed.join(', ')}, which must be given a value.`)
  }
  const seen = new Set(fetches.map(slotOf))
  const releases: (number[] | undefined)[] = nodes.map(() => undefined)
  for (let at = nodes.length - 1; at >= 0; at--) {
    for (const slot of [...endpointsOf(nodes[at]), ...operandsOf(nodes[at])].map(slotOf)) {
      if (!seen.has(slot)) (releases[at] ??= []).push(slot)
      seen.add(slot)
    }
  }
  return { nodes, releases }
}

/** Keeps the recorder's scopes in step with the names of the nodes that run. */
class OpenScopes {
  private readonly names: string[] = []

  constructor(private readonly recorder: Recorder) {}

  moveTo(nodeName: string): void {
    const wanted = nodeName.split('/').slice(0, -1)
    let shared = 0
    while (shared < wanted.length && this.names[shared] === wanted[shared]) shared++
    for (; this.names.length > shared; this.names.pop()) this.recorder.scopeEnded()
    for (const name of wanted.slice(shared)) {
      this.recorder.scopeStarted(name)
      this.names.push(name)
    }
  }
}

function atNode({ name }: GraphNode, error: unknown): unknown {
  if (!(error instanceof TapescopeError) || error.message.endsWith('of the graph.)')) return error
  return new TapescopeError(error.code, `${error.message} (At the node '${name}' of the graph.)`, { op: error.op })
}

const NO_BINDINGS: ReadonlyMap<Variable, Variable> = new Map()

/** The tensors of one run, by slot. */
export class Frame {
  /** Keeps every tensor to the end, for a gradient rule that may ask for one later. */
  keepsAll: boolean = false

  /** `bindings` gives the variables that were passed in place of those that the graph names. */
  constructor(
    readonly values: (Tensor | undefined)[] = [],
    readonly bindings: ReadonlyMap<Variable, Variable> = NO_BINDINGS,
  ) {}

  readonly has = (slot: number): boolean => this.values[slot] !== undefined

  readonly get = (endpoint: Endpoint): Tensor => this.values[slotOf(endpoint)]!

  set(endpoint: Endpoint, value: Tensor): void {
    this.values[slotOf(endpoint)] = value
  }

  bound(variable: Variable): Variable {
    return this.bindings.get(variable) ?? variable
  }

  /** The parts of the nodes' names open scopes. */
  run({ nodes, releases }: Schedule): void {
    const scopes = hooks.recorder && new OpenScopes(hooks.recorder)
    try {
      for (let at = 0; at < nodes.length; at++) {
        const node = nodes[at]
        if (scopes !== undefined && !(isComposed(node.operation) && node.operation.isSource)) scopes.moveTo(node.name)
        this.runNode(node)
        if (!this.keepsAll) for (const slot of releases[at] ?? []) this.values[slot] = undefined
      }
    } finally {
      scopes?.moveTo('')
    }
  }

  runNode(node: GraphNode): readonly Tensor[] {
    let outputs
    try {
      if (node.isHidden) outputs = withObservers([], () => this.runPlaced(node))
      else outputs = node.isInCustomBody ? asCustomBody(() => this.runPlaced(node)) : this.runPlaced(node)
    } catch (error) {
      throw atNode(node, error)
    }
    // An output that was fed keeps the value that it was given.
    for (let index = 0; index < node.sketches.length; index++) this.values[node.firstSlot + index] ??= outputs[index]
    return outputs
  }

  private runPlaced(node: GraphNode): readonly Tensor[] {
    if (node.companion !== undefined) return onDevice(this.get(node.companion).home, () => this.perform(node))
    return node.device === '' ? this.perform(node) : device(node.device, () => this.perform(node))
  }

  protected perform(node: GraphNode): readonly Tensor[] {
    const { operation, sources, attrs, attrsNow } = node
    const inputs = sources.map(this.get)
    if (isComposed(operation)) return operation.run(inputs, attrs, this)
    return attrsNow === undefined ? dispatch(operation, inputs, attrs) : dispatchLive(operation, inputs, attrsNow)
  }
}
