import { invalid } from '../../runtime/errors.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { Graph, type NodeOptions, type NodeSpec } from '../graph.ts'
import { type Endpoint, type GraphNode, isComposed, sketchOf, slotOf, tensorName } from '../node.ts'
import { Placeholder } from '../primitives.ts'
import { areCompatible, formatType, type TensorType } from '../tensor-type.ts'

/** Rewrites graphs before they run. Add one with `tf.registerGraphPass`. */
export interface GraphPass {
  /** The version of this interface that the pass is written for. */
  readonly version: 1
  readonly name: string
  run(editor: GraphEditor): void
}

/** A graph as a pass sees it. The edits take effect together, when the pass returns. */
export class GraphEditor {
  /** The nodes as the pass found them. Each comes after those that it depends on. */
  readonly nodes: readonly GraphNode[]
  private readonly draft: Graph
  private readonly results: readonly Endpoint[]
  private readonly replacements: Map<number, Endpoint> = new Map()
  private readonly removed: Set<GraphNode> = new Set()
  private readonly firstNew: number

  /** @internal */
  constructor(private readonly original: Graph) {
    this.draft = original.fork()
    this.nodes = original.nodes
    this.results = original.endpoints('The outputs', original.outputs)
    this.firstNew = original.nextPosition
  }

  /** The names of the tensors that the graph must give. */
  get outputs(): string[] {
    return this.results.map((result) => tensorName(this.resolved(result)))
  }

  /** The names of a node's inputs, with the replacements so far. */
  inputsOf(node: GraphNode): string[] {
    return node.sources.map((source) => tensorName(this.sourceFor(node, source)))
  }

  /** The node that makes a tensor. */
  producer(tensor: string): GraphNode {
    return this.draft.endpoint(tensor).node
  }

  typeOf(tensor: string): TensorType {
    return this.draft.typeOf(tensor)
  }

  /** The value of a tensor, if a `Const` node makes it. */
  constantValue(tensor: string): Tensor | undefined {
    return sketchOf(this.draft.endpoint(tensor)).value
  }

  /** Adds an op, and gives the names of its outputs. It stays only if a replacement leads to it. */
  addNode(spec: NodeSpec): string[] {
    const node = this.draft.addNode({ ...spec, name: this.draft.uniqueName(spec?.name ?? spec?.op) })
    return node.sketches.map((_, index) => tensorName({ node, index }))
  }

  /** Adds a constant, and gives the name of its tensor. */
  addConstant(value: Tensor, options: NodeOptions = {}): string {
    return `${this.draft.addConstant(value, { ...options, name: this.draft.uniqueName(options.name ?? 'Const') }).name}:0`
  }

  /** Has the nodes that the pass found, and the outputs, use `replacement` in place of `tensor`. */
  replace(tensor: string, replacement: string): void {
    const [from, to] = [this.draft.endpoint(tensor), this.resolved(this.draft.endpoint(replacement))]
    const [old, next] = [sketchOf(from), sketchOf(to)]
    if (old.dtype !== next.dtype || !areCompatible(old.shape, next.shape)) {
      throw invalid(
        `'${replacement}' is ${formatType(next)}, and cannot replace '${tensor}', which is ${formatType(old)}.`,
      )
    }
    if (slotOf(from) !== slotOf(to)) this.replacements.set(slotOf(from), to)
  }

  /** Takes out a node that nothing uses any more. Placeholders and nodes with an effect must stay. */
  remove(name: string): void {
    const node = this.draft.nodeNamed(name)
    if (!this.isRemovable(node)) throw invalid(`'${name}' is an input or has an effect, so it cannot be removed.`)
    this.removed.add(node)
  }

  isRemovable(node: GraphNode): boolean {
    return node.effect !== 'writes' && node.operation !== Placeholder
  }

  /** The edited graph, or the original if nothing was edited. @internal */
  finish(): Graph {
    if (this.replacements.size === 0 && this.removed.size === 0) return this.original
    const graph = new Graph()
    graph.name = this.original.name
    const copies = new Map<GraphNode, GraphNode>()
    const copied = ({ node, index }: Endpoint): Endpoint => ({ node: copies.get(node)!, index })
    const results = this.results.map((result) => this.resolved(result))
    for (const node of this.inOrder(results.map(({ node }) => node))) {
      const { operation, sources, after, companion } = node
      const copy = graph.append({
        ...node.fields,
        operation: (isComposed(operation) && operation.rewritten) || operation,
        sources: sources.map((source) => copied(this.sourceFor(node, source))),
        after: after.map((earlier) => copies.get(earlier)!),
        companion: companion && copied(this.sourceFor(node, companion)),
      })
      copies.set(node, copy)
    }
    graph.results = results.map(copied)
    return graph
  }

  private resolved(endpoint: Endpoint): Endpoint {
    let current = endpoint
    for (let next; (next = this.replacements.get(slotOf(current)));) current = next
    return current
  }

  /** A new node keeps the inputs that it was given, so that it can wrap the tensor that it replaces. */
  private sourceFor(node: GraphNode, source: Endpoint): Endpoint {
    return node.position >= this.firstNew ? source : this.resolved(source)
  }

  private dependenciesOf(node: GraphNode): GraphNode[] {
    const operands = node.companion === undefined ? node.sources : [...node.sources, node.companion]
    return [...operands.map((source) => this.sourceFor(node, source).node), ...node.after]
  }

  /** The remaining nodes in their old order, with each new one just before its first use. */
  private inOrder(outputs: readonly GraphNode[]): GraphNode[] {
    const ordered = new Set<GraphNode>()
    const entered = new Set<GraphNode>()
    let lastStateful = -1
    for (const root of [...this.nodes.filter((node) => !this.removed.has(node)), ...outputs]) {
      for (const pending = [root]; pending.length > 0;) {
        const node = pending.at(-1)!
        if (this.removed.has(node)) throw invalid(`'${node.name}' was removed, but is still used.`)
        const waiting = ordered.has(node) ? [] : this.dependenciesOf(node).filter((other) => !ordered.has(other))
        if (waiting.length > 0) {
          if (entered.has(node)) throw invalid(`The replacements make '${node.name}' depend on itself.`)
          entered.add(node)
          for (const other of waiting.reverse()) pending.push(other)
          continue
        }
        if (!ordered.has(node) && node.isStateful && node.position < this.firstNew) {
          if (node.position < lastStateful) throw invalid(`The replacements change when '${node.name}' runs.`)
          lastStateful = node.position
        }
        ordered.add(pending.pop()!)
      }
    }
    return [...ordered]
  }
}
