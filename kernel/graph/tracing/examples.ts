/** What a trace can learn from the call that caused it: open sizes, and the first values of new variables. */
import type { Shape } from '../../../shared/shape.ts'
import { badState } from '../../runtime/errors.ts'
import { hooks, type Recorder } from '../../runtime/hooks.ts'
import { withObservers } from '../../runtime/observers.ts'
import { currentPlacement, onDevice, type Placement } from '../../runtime/placement.ts'
import { replayDraws } from '../../runtime/random.ts'
import { Tensor } from '../../runtime/tensor.ts'
import type { Tracer as TracerHook } from '../../runtime/tracing.ts'
import type { Graph } from '../graph.ts'
import { type Endpoint, type GraphNode, isComposed, sketchOf } from '../node.ts'
import { Placeholder } from '../primitives.ts'
import { Frame, neededNodes } from '../run.ts'
import { isFullyKnown, type PartialShape, type TensorType } from '../tensor-type.ts'
import { type Assumer, type Assumption, productOf, RANK, UnknownSize } from './sizes.ts'
import { knowledgeOf, pendingOf, type SizeSource } from './symbolic.ts'
import { currentTracer, type Tracer } from './tracer.ts'

function hasLastingEffect({ effect, operation, attrs }: GraphNode): boolean {
  return effect === 'writes' && (isComposed(operation) || !('seed' in attrs))
}

export class Examples implements SizeSource, Assumer {
  /** The nodes that have run to give variables their first values. */
  readonly initializers: Set<GraphNode> = new Set()
  private readonly initial: Frame = new Frame()
  /** What is computed only for its shape must not become a variable's value, because its draws are taken back. */
  private readonly sampled: Frame = new Frame()
  private outer: { tracer: TracerHook | undefined; recorder: Recorder | undefined; placement: Placement } | undefined

  constructor(private readonly tracer: Tracer) {}

  get graph(): Graph {
    return this.tracer.graph
  }

  get isOpen(): boolean {
    return this.tracer.isOpen
  }

  noteSurroundings(): void {
    this.outer = { tracer: hooks.tracer, recorder: hooks.recorder, placement: currentPlacement() }
  }

  give(parameter: Endpoint, example: Tensor | TensorType): void {
    const { dtype, shape } = example
    if (!isFullyKnown(sketchOf(parameter).shape)) knowledgeOf(parameter).example = { dtype, shape }
    if (example instanceof Tensor) for (const frame of [this.initial, this.sampled]) frame.set(parameter, example)
  }

  /** Lets go of the call's tensors, which the trace would otherwise keep for as long as it is cached. */
  release(): void {
    this.initial.values.length = this.sampled.values.length = 0
  }

  initialValue(endpoint: Endpoint): Tensor {
    const nodes = neededNodes([endpoint], [], this.initial.has)
    const obstacle = nodes.find((node) => node.operation === Placeholder || hasLastingEffect(node))
    if (obstacle !== undefined) {
      throw badState(
        `A variable that is made in a traced function needs its first value at once, but this one depends on ` +
          `'${obstacle.name}', which has not run. Make the variable before calling the function.`,
      )
    }
    for (const node of nodes) this.initializers.add(node)
    const value = this.outside(this.outer!.recorder, () => this.evaluate(this.initial, nodes, endpoint))
    return this.outer!.tracer === undefined
      ? value
      : this.outside(this.outer!.recorder, () => hooks.tracer!.initialValue(value))
  }

  dimsOf(tensor: Tensor): Shape {
    const knowledge = knowledgeOf(pendingOf(tensor)!.endpoint)
    if (knowledge.dims !== undefined) return knowledge.dims
    if (knowledge.sketch.shape === null) {
      const rank = this.exampleSize(tensor, RANK)
      if (rank === undefined) throw this.unknowable(tensor)
      this.assume({ sides: [{ scale: 1, factors: [{ tensor, axis: RANK }] }, productOf(rank)], isEqual: true })
      knowledge.sketch = { dtype: tensor.dtype, shape: Array<null>(rank).fill(null) }
    }
    const open = (axis: number): number => new UnknownSize(1, [{ tensor, axis }], () => this) as unknown as number
    return (knowledge.dims = knowledge.sketch.shape!.map((size, axis) => size ?? open(axis)))
  }

  /** Null marks what a signature left open. A size that an op decides as it runs is taken to stay as it is now. */
  shapeOf(tensor: Tensor): PartialShape {
    const { shape } = knowledgeOf(pendingOf(tensor)!.endpoint).sketch
    const isOpen = this.tracer.parameters.some((parameter) => !isFullyKnown(sketchOf(parameter).shape))
    return isOpen || !this.isOpen ? shape && [...shape] : this.dimsOf(tensor).map(Number)
  }

  exampleSize(tensor: Tensor, axis: number): number | undefined {
    const { endpoint } = pendingOf(tensor)!
    const knowledge = knowledgeOf(endpoint)
    const sizeNow = (): number | undefined => {
      const { shape } = knowledge.example
      return (axis === RANK ? shape?.length : shape?.[axis]) ?? undefined
    }
    if (sizeNow() !== undefined || !this.isOpen || this.outer!.tracer !== undefined) return sizeNow()
    // Only running the ops can tell, as for one that was registered with no shape rule.
    const nodes = neededNodes([endpoint], [], this.sampled.has)
    if (nodes.some((node) => node.operation === Placeholder || hasLastingEffect(node))) return undefined
    const [value] = replayDraws({ ops: [], weights: [] }, () =>
      this.outside(undefined, () => this.evaluate(this.sampled, nodes, endpoint)),
    )
    knowledge.example = { dtype: value.dtype, shape: value.shape }
    return sizeNow()
  }

  assume(assumption: Assumption): void {
    currentTracer()?.assume(assumption)
  }

  unknowable(tensor: Tensor): Error {
    const pending = pendingOf(tensor)!
    if (currentTracer() === undefined) return pending.refusal()
    return badState(
      `The shape of ${pending.describe()} is needed while tracing, and is not known. Give the op that makes it a ` +
        'shape rule, give the signature more sizes, or pass graphFor an example of the arguments.',
    )
  }

  private evaluate(frame: Frame, nodes: readonly GraphNode[], endpoint: Endpoint): Tensor {
    for (const node of nodes) frame.runNode(node)
    return frame.get(endpoint)
  }

  /** Runs `body` as the caller of the traced function would. */
  private outside<T>(recorder: Recorder | undefined, body: () => T): T {
    const inner = { tracer: hooks.tracer, recorder: hooks.recorder }
    const { tracer, placement } = this.outer!
    Object.assign(hooks, { tracer, recorder })
    try {
      return withObservers([], () => onDevice(placement.device, body, placement.reason))
    } finally {
      Object.assign(hooks, inner)
    }
  }
}
