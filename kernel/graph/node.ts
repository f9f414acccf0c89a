import type { Attrs, Op } from '../runtime/op.ts'
import type { Tensor } from '../runtime/tensor.ts'
import type { Sketch } from './inference.ts'
import type { Frame } from './run.ts'
import type { TensorType } from './tensor-type.ts'

/** Pure nodes may be merged and moved. One that reads state keeps its place, and one with an effect is never dropped. */
export type Effect = 'pure' | 'reads' | 'writes'

/** A kind of node that is no registered op. It dispatches whatever ops it needs, so tapes and the recorder see those. */
export interface ComposedOp {
  readonly name: string
  /** By default it is pure. */
  readonly effect?: Effect
  /** It runs no op, and so opens no scope. @internal */
  readonly isSource?: boolean
  /** Its outputs have the elements of its first inputs. @internal */
  readonly isPassThrough?: boolean
  /** What takes its place in a graph that passes have rewritten. @internal */
  readonly rewritten?: ComposedOp
  run(inputs: readonly Tensor[], attrs: Attrs, frame: Frame): readonly Tensor[]
}

/** One output of a node. */
export interface Endpoint {
  readonly node: GraphNode
  readonly index: number
}

/** What a graph settles about a node as it adds it. @internal */
export interface NodeFields {
  readonly name: string
  readonly operation: Op | ComposedOp
  readonly sources: readonly Endpoint[]
  readonly attrs: Attrs
  readonly sketches: readonly Sketch[]
  readonly after?: readonly GraphNode[]
  readonly device?: string
  readonly companion?: Endpoint | undefined
  readonly isHidden?: boolean
  readonly isInCustomBody?: boolean
  readonly attrsNow?: () => Attrs
  readonly bookmark?: unknown
}

export function isComposed(operation: Op | ComposedOp): operation is ComposedOp {
  return 'run' in operation
}

export function tensorName({ node, index }: Endpoint): string {
  return `${node.name}:${index}`
}

/** Where a run keeps the tensor. */
export function slotOf({ node, index }: Endpoint): number {
  return node.firstSlot + index
}

export function sketchOf({ node, index }: Endpoint): Sketch {
  return node.sketches[index]
}

export function endpointsOf(node: GraphNode): Endpoint[] {
  return node.sketches.map((_, index) => ({ node, index }))
}

/** One op in a graph. Nodes never change. */
export class GraphNode {
  /** Unique in its graph. The parts before each `/` are scopes. */
  readonly name: string
  /** The raw name of the op, such as `'MatMul'`, `'Placeholder'`, `'Const'` or `'Variable'`. */
  readonly op: string
  /** A `Const` has its tensor under `value`, and a `Variable` or `AssignVariable` its variable under `variable`. */
  readonly attrs: Attrs
  /** The full or partial name of the device that it must run on. If this is empty, it runs where the caller does. */
  readonly device: string
  /** @internal */
  readonly operation: Op | ComposedOp
  /** @internal */
  readonly sources: readonly Endpoint[]
  /** @internal */
  readonly sketches: readonly Sketch[]
  /** The nodes that must run first. @internal */
  readonly after: readonly GraphNode[]
  /** The tensor on whose device it runs. @internal */
  readonly companion: Endpoint | undefined
  /** The tapes around a call do not see it, as they would not see an optimizer's arithmetic. @internal */
  readonly isHidden: boolean
  /** A custom gradient replaces its derivative, so it need not have one. @internal */
  readonly isInCustomBody: boolean
  /** Gives attrs that change between runs, as a learning rate does. @internal */
  readonly attrsNow: (() => Attrs) | undefined
  /** The recorder's note of where in the user's code it was traced. @internal */
  readonly bookmark: unknown
  /** It grows with each node of the graph. Nodes run in this order. @internal */
  readonly position: number
  /** @internal */
  readonly firstSlot: number

  /** @internal */
  constructor(fields: NodeFields, position: number, firstSlot: number) {
    this.name = fields.name
    this.op = fields.operation.name
    this.attrs = fields.attrs
    this.device = fields.device ?? ''
    this.operation = fields.operation
    this.sources = fields.sources
    this.sketches = fields.sketches
    this.after = fields.after ?? []
    this.companion = fields.companion
    this.isHidden = fields.isHidden ?? false
    this.isInCustomBody = fields.isInCustomBody ?? false
    this.attrsNow = fields.attrsNow
    this.bookmark = fields.bookmark
    this.position = position
    this.firstSlot = firstSlot
  }

  /** The names of the tensors that it takes, as in `'dense/MatMul:0'`. */
  get inputs(): string[] {
    return this.sources.map(tensorName)
  }

  /** The names of the nodes that must run before it. */
  get controlInputs(): string[] {
    return this.after.map(({ name }) => name)
  }

  /** The name of the tensor on whose device it runs, if it is tied to one. */
  get colocateWith(): string | undefined {
    return this.companion && tensorName(this.companion)
  }

  /** The dtype of each output, and what is known of its shape. */
  get outputs(): TensorType[] {
    return this.sketches.map(({ dtype, shape }) => ({ dtype, shape: shape && [...shape] }))
  }

  /** Whether it draws random numbers, or reads or changes something, so that two such nodes are not interchangeable. */
  get isStateful(): boolean {
    return this.effect !== 'pure'
  }

  /** What a copy of it is made from. @internal */
  get fields(): NodeFields {
    const { name, operation, sources, attrs, sketches, after, device, companion } = this
    const { isHidden, isInCustomBody, attrsNow, bookmark } = this
    return {
      name,
      operation,
      sources,
      attrs,
      sketches,
      after,
      device,
      companion,
      isHidden,
      isInCustomBody,
      attrsNow,
      bookmark,
    }
  }

  /** @internal */
  get effect(): Effect {
    const { operation } = this
    if (isComposed(operation)) return operation.effect ?? 'pure'
    if (operation.definition.stateful) return 'writes'
    return this.attrsNow === undefined ? 'pure' : 'reads'
  }
}
