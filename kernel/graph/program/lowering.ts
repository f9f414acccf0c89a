/** Turns a graph whose shapes are all known into a list of native launches, by running its kernels on stand-ins. */
import type { DType } from '../../../shared/dtype.ts'
import type { Shape } from '../../../shared/shape.ts'
import { isHandle } from '../../runtime/handle.ts'
import { divertingLaunches, type Launch } from '../../runtime/native/launch.ts'
import type { Attrs, Op } from '../../runtime/op.ts'
import { replayDraws } from '../../runtime/random.ts'
import type { Storage } from '../../runtime/storage.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import type { State } from '../../runtime/tracing.ts'
import type { Graph } from '../graph.ts'
import { ElementsNeeded, mannequin } from '../inference.ts'
import { type GraphNode, isComposed, slotOf } from '../node.ts'
import { AssignVariable, Const, HostEffect, Placeholder, ReadState, ReadVariable, WriteState } from '../primitives.ts'
import { isFullyKnown } from '../tensor-type.ts'
import { drawsFreshNumbers } from '../tracing/tracer.ts'

/** What JavaScript must do for a node before each native call, in the order of the nodes. */
export type Preparation =
  /** Fetch the elements that come into the graph there. */
  | { readonly kind: 'input'; readonly node: GraphNode; readonly storages: readonly Storage[] }
  | { readonly kind: 'effect'; readonly node: GraphNode }
  /** Run the kernel again, because its launches' parameters change: a random stream, or a learning rate. */
  | { readonly kind: 'parameters'; readonly node: GraphNode; readonly first: number; run(attrs: Attrs): void }

/** Storage is known by identity. Apart from that of constants, it is stand-ins and kernels' own scratch. */
export interface Lowered {
  readonly launches: readonly Launch[]
  readonly preparations: readonly Preparation[]
  readonly results: readonly { readonly dtype: DType; readonly dims: Shape; readonly storage: Storage }[]
}

/** The graph needs JavaScript between its launches. */
class NotNative extends Error {}

class Lowering {
  readonly launches: Launch[] = []
  readonly preparations: Preparation[] = []
  readonly tensors: Tensor[] = []
  /** The value of each variable and state, as of the node that is being lowered. */
  private readonly held: Map<unknown, readonly Tensor[]> = new Map()
  private readonly written: Set<Storage> = new Set()

  lower(node: GraphNode): void {
    const inputs = node.sources.map((source) => this.tensors[slotOf(source)])
    const { operation } = node
    const outputs = isComposed(operation) ? this.lowerComposed(node, inputs) : this.lowerOp(node, operation, inputs)
    node.sketches.forEach((_, index) => (this.tensors[node.firstSlot + index] = outputs[index]))
  }

  private blanks({ sketches }: GraphNode): Tensor[] {
    return sketches.map(({ dtype, shape }) => {
      if (!isFullyKnown(shape)) throw new NotNative()
      return mannequin(dtype, shape)
    })
  }

  private input(node: GraphNode): Tensor[] {
    const tensors = this.blanks(node)
    this.preparations.push({ kind: 'input', node, storages: tensors.map(({ storage }) => storage) })
    return tensors
  }

  private lowerComposed(node: GraphNode, inputs: readonly Tensor[]): readonly Tensor[] {
    const { operation, attrs } = node
    const holder = attrs.variable ?? attrs.state
    switch (operation) {
      case Placeholder:
        return this.input(node)
      case Const:
        if (isHandle((attrs.value as Tensor).contents)) throw new NotNative()
        return [attrs.value as Tensor]
      case ReadVariable:
      case ReadState:
        // State that is never written, such as a learning rate, may be changed by an effect between two reads.
        if (operation === ReadState && (holder as State).write === undefined) return this.input(node)
        if (!this.held.has(holder)) this.held.set(holder, this.input(node))
        return this.held.get(holder)!
      case AssignVariable:
      case WriteState:
        this.held.set(holder, inputs)
        return []
      case HostEffect:
        this.preparations.push({ kind: 'effect', node })
        return []
      default:
        if (isComposed(operation) && operation.isPassThrough) return inputs
        throw new NotNative()
    }
  }

  private lowerOp(node: GraphNode, op: Op, inputs: readonly Tensor[]): readonly Tensor[] {
    const { kernel } = op.definition
    if (typeof kernel === 'object') throw new NotNative()
    const outputs = this.blanks(node)
    if (kernel === 'view') return [mannequin(outputs[0].dtype, outputs[0].dims, inputs[0].contents)]
    const first = this.launches.length
    const run = (attrs: Attrs): void => kernel(inputs, outputs, attrs)
    const add = (launch: Launch): void => {
      this.launches.push(launch)
      for (const { storage } of launch.outputs) this.written.add(storage)
    }
    const beforeRead = ({ storage }: { storage: Storage }): void => {
      if (!ArrayBuffer.isView(storage) || this.written.has(storage)) throw new NotNative()
    }
    divertingLaunches({ add, beforeRead }, () => run(node.attrs))
    if (node.attrsNow !== undefined || drawsFreshNumbers(op, node.attrs)) {
      this.preparations.push({ kind: 'parameters', node, first, run })
    }
    return outputs
  }
}

/** Undefined if the graph cannot run without JavaScript, as one with a user's op or a check of values cannot. */
export function lower(graph: Graph): Lowered | undefined {
  const lowering = new Lowering()
  try {
    // Random kernels take a stream as they are lowered, and this gives it back.
    replayDraws({ ops: [], weights: [] }, () => graph.list.forEach((node) => lowering.lower(node)))
  } catch (error) {
    if (error instanceof NotNative || error instanceof ElementsNeeded) return undefined
    throw error
  }
  const { launches, preparations, tensors } = lowering
  const results = graph.results!.map((result) => {
    const { dtype, dims, storage } = tensors[slotOf(result)]
    return { dtype, dims, storage }
  })
  return { launches, preparations, results }
}
