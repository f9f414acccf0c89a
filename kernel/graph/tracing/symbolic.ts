/** The tensors that a traced function sees. They have a type, and no elements. */
import { inspect } from 'node:util'
import type { Shape } from '../../../shared/shape.ts'
import type { Device } from '../../runtime/device.ts'
import { hostDevice } from '../../runtime/device-list.ts'
import { badState, type TapescopeError } from '../../runtime/errors.ts'
import { Handle } from '../../runtime/handle.ts'
import { Tensor } from '../../runtime/tensor.ts'
import type { Graph } from '../graph.ts'
import type { Sketch } from '../inference.ts'
import { type Endpoint, type GraphNode, tensorName } from '../node.ts'
import { formatType, type PartialShape, type TensorType } from '../tensor-type.ts'

/** What a trace knows of a node's output, which can be more than its graph says. */
export interface Knowledge {
  sketch: Sketch
  /** How it is in the call that caused the trace. */
  example: Sketch
  dims?: Shape
}

const known = new WeakMap<GraphNode, Knowledge[]>()

export function knowledgeOf({ node, index }: Endpoint): Knowledge {
  let all = known.get(node)
  if (all === undefined) known.set(node, (all = node.sketches.map((sketch) => ({ sketch, example: sketch }))))
  return all[index]
}

/** Stands for wherever a node will run: where the caller does, on a named device, or beside another tensor. */
export class Spot implements Device {
  readonly spec: Device['spec'] = hostDevice.spec

  constructor(
    readonly name: string = '',
    readonly companion?: Tensor,
  ) {}

  execute(): never {
    throw badState('A tensor from inside a traced function was used after its trace. Return it from the function.')
  }
}

export const CALLERS_SPOT: Spot = new Spot()

/** Answers for a symbolic tensor's sizes. */
export interface SizeSource {
  readonly graph: Graph
  readonly isOpen: boolean
  dimsOf(tensor: Tensor): Shape
  shapeOf(tensor: Tensor): PartialShape
}

/** What a symbolic tensor holds in place of elements. */
export class Pending extends Handle {
  constructor(
    readonly endpoint: Endpoint,
    readonly source: SizeSource,
  ) {
    super(knowledgeOf(endpoint).sketch.dtype, 0)
  }

  describe(): string {
    return `'${tensorName(this.endpoint)}' (${formatType(knowledgeOf(this.endpoint).sketch)})`
  }

  refusal(): TapescopeError {
    const { graph, isOpen } = this.source
    return badState(
      isOpen
        ? `${this.describe()} has no value while ${graph.name} is being traced, so JavaScript cannot read it or branch ` +
            'on it. Choose with tf.where, or return the tensor and read it after the call.'
        : `${this.describe()} is a symbolic tensor from the trace of ${graph.name}, and is used after that trace. ` +
            'Return it from the function, or assign it to a variable there.',
    )
  }

  read(): never {
    throw this.refusal()
  }

  override settle(): never {
    throw this.refusal()
  }
}

export function pendingOf({ contents }: Tensor): Pending | undefined {
  return contents instanceof Pending ? contents : undefined
}

export class SymbolicTensor extends Tensor {
  declare contents: Pending

  constructor(pending: Pending, home: Device) {
    super([], pending.dtype, pending, home)
  }

  override get shape(): number[] {
    return this.contents.source.shapeOf(this) as number[]
  }

  override get rank(): number {
    return this.dims.length
  }

  override item(): never {
    throw this.contents.refusal()
  }

  override toString(): string {
    return `symbolic tensor ${this.contents.describe()}`
  }

  override [inspect.custom](): string {
    return this.toString()
  }

  override [Symbol.toPrimitive](hint: string): string {
    if (hint === 'string') return this.toString()
    throw this.contents.refusal()
  }
}

// Looking at a size that is not known ties the trace to it, so sizes are worked out only when they are asked for.
// The base constructor assigns both.
Object.defineProperties(SymbolicTensor.prototype, {
  dims: {
    get(this: SymbolicTensor) {
      return this.contents.source.dimsOf(this)
    },
    set() {},
  },
  size: {
    get(this: SymbolicTensor) {
      return this.dims.reduce((count, size) => count * size, 1)
    },
    set() {},
  },
})

/** What is known of a tensor's type, without tying a trace to its sizes. */
export function typeKnownOf(tensor: Tensor): TensorType {
  const pending = pendingOf(tensor)
  return pending === undefined ? tensor : knowledgeOf(pending.endpoint).sketch
}
