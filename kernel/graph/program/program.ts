/** A graph as one native call. It writes only to new tensors and its own arena, so a call that fails changes nothing. */
import type { Reason } from '../../../shared/recording/placement.ts'
import type { Device } from '../../runtime/device.ts'
import { unobserved } from '../../runtime/dispatch.ts'
import { runProgram } from '../../runtime/native/program.ts'
import { divertingLaunches, type LaunchSink } from '../../runtime/native/launch.ts'
import type { Attrs } from '../../runtime/op.ts'
import { currentPlacement, onDevice } from '../../runtime/placement.ts'
import { randomState, type RandomStream, restoreRandomState } from '../../runtime/random.ts'
import { allocate, MAX_TENSOR_BYTES, type Storage } from '../../runtime/storage.ts'
import { Tensor } from '../../runtime/tensor.ts'
import type { HostChange, State } from '../../runtime/tracing.ts'
import type { Variable } from '../../runtime/variable.ts'
import type { Graph } from '../graph.ts'
import type { GraphNode } from '../node.ts'
import { Placeholder, ReadState } from '../primitives.ts'
import { ARENA, layOut, type Layout } from './layout.ts'
import { lower, type Lowered } from './lowering.ts'

/** The working memory that the programs of one function share. Only one runs at a time. */
export class Workspace {
  private arena: Storage = new Uint8Array()

  reserve(bytes: number): Storage {
    // Never cut from a slab, whose other tensors an overrun would reach.
    if (this.arena.length < bytes) this.arena = allocate('uint8', Math.max(bytes, 1024))
    return this.arena
  }
}

/** One call of a program, with what it took from outside the graph. */
export class Invocation {
  readonly random: RandomStream = randomState()
  readonly reason: Reason = currentPlacement().reason
  readonly undos: (() => void)[] = []
  /** The state that was read and the attrs that were worked out, by the name of the node, if they are to be kept. */
  readonly taken: Map<string, readonly Tensor[] | Attrs> | undefined

  constructor(
    readonly inputs: readonly Tensor[],
    readonly bindings: ReadonlyMap<Variable, Variable> | undefined,
    readonly device: Device,
    keepsTaken: boolean,
  ) {
    this.taken = keepsTaken ? new Map() : undefined
  }

  /** Takes back the draws and the host effects. */
  undo(): void {
    while (this.undos.length > 0) this.undos.pop()!()
    restoreRandomState(this.random)
  }
}

type Step = (call: Invocation, buffers: (Storage | undefined)[]) => void

function areSame(attrs: Attrs, others: Attrs): boolean {
  for (const name in attrs) if (!Object.is(attrs[name], others[name])) return false
  return true
}

export class Program {
  private readonly steps: readonly Step[]
  private readonly results: readonly { dtype: Tensor['dtype']; dims: Tensor['dims']; buffer: number }[]
  /** The launch whose parameters are written next. */
  private patched: number = 0
  private readonly patcher: LaunchSink = {
    add: ({ parameters }) => {
      const { code, parametersAt } = this.layout
      const start = parametersAt[this.patched++]
      for (let index = 0; index < parameters.length; index++) code[start + index] = parameters[index]
    },
    beforeRead() {},
  }

  private constructor(
    lowered: Lowered,
    private readonly layout: Layout,
    private readonly workspace: Workspace,
    parameters: readonly string[],
  ) {
    this.results = lowered.results.map(({ dtype, dims, storage }) => ({
      dtype,
      dims,
      buffer: layout.bufferOf(storage),
    }))
    this.steps = lowered.preparations.map((preparation): Step => {
      const { node } = preparation
      if (preparation.kind === 'effect') return (call) => void call.undos.push((node.attrs.change as HostChange)())
      if (preparation.kind === 'input') {
        return inputStep(
          node,
          preparation.storages.map((storage) => layout.bufferOf(storage)),
          parameters,
        )
      }
      const draws = node.effect === 'writes'
      let written: Attrs | undefined
      return (call) => {
        const attrs = node.attrsNow?.() ?? node.attrs
        call.taken?.set(node.name, attrs)
        if (!draws && written !== undefined && areSame(attrs, written)) return
        written = attrs
        this.patched = preparation.first
        divertingLaunches(this.patcher, () => preparation.run(attrs))
      }
    })
  }

  /** `parameters` names the placeholders in the order of a call's inputs. Undefined if the graph cannot be one call. */
  static of(graph: Graph, parameters: readonly string[], workspace: Workspace): Program | undefined {
    const lowered = lower(graph)
    if (lowered === undefined) return undefined
    const layout = layOut(lowered)
    return layout.arenaBytes > MAX_TENSOR_BYTES ? undefined : new Program(lowered, layout, workspace, parameters)
  }

  /** The graph's results, or undefined if a kernel refused its inputs. Unless it succeeds, the call is undone. */
  run(call: Invocation): Tensor[] | undefined {
    const { code, arenaBytes, fresh } = this.layout
    const buffers = this.layout.buffers.slice()
    let isDone = false
    try {
      for (const step of this.steps) step(call, buffers)
      for (const { buffer, dtype, length } of fresh) buffers[buffer] = allocate(dtype, length)
      buffers[ARENA] = this.workspace.reserve(arenaBytes)
      isDone = runProgram(code, buffers as Storage[])
    } finally {
      if (!isDone) call.undo()
    }
    if (!isDone) return undefined
    return this.results.map(({ dtype, dims, buffer }) => new Tensor(dims, dtype, buffers[buffer]!, call.device))
  }
}

function inputStep(node: GraphNode, places: readonly number[], parameters: readonly string[]): Step {
  const [place] = places
  if (node.operation === Placeholder) {
    const position = parameters.indexOf(node.name)
    return (call, buffers) => void (buffers[place] = call.inputs[position].storage)
  }
  if (node.operation !== ReadState) {
    const variable = node.attrs.variable as Variable
    return (call, buffers) => void (buffers[place] = (call.bindings?.get(variable) ?? variable).storage)
  }
  const state = node.attrs.state as State
  return (call, buffers) => {
    // The first read makes the state's zeros, which are no part of what came before the call.
    const read = (): readonly Tensor[] => onDevice(call.device, () => state.read())
    const values = call.taken === undefined ? read() : unobserved(read)
    call.taken?.set(node.name, values)
    for (let index = 0; index < places.length; index++) buffers[places[index]] = values[index].storage
  }
}
