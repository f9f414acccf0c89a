/**
 * A training step that runs natively while the recorder is on. The recorder hears of its gradients and updates at once.
 * Its ops come later, if anyone asks: the call keeps its inputs, the variables before it and its place in the random
 * numbers, and the engine gives the same bits each time.
 */
import { hooks } from '../../runtime/hooks.ts'
import { dispatch } from '../../runtime/dispatch.ts'
import type { Attrs, Op } from '../../runtime/op.ts'
import { onDevice } from '../../runtime/placement.ts'
import { randomState, type RandomStream, restoreRandomState } from '../../runtime/random.ts'
import { withRunner } from '../../runtime/runner.ts'
import { reserveTensorIds, type Tensor, withTensorIds } from '../../runtime/tensor.ts'
import type { State } from '../../runtime/tracing.ts'
import type { Variable } from '../../runtime/variable.ts'
import { type ComposedOp, type Endpoint, type GraphNode, slotOf } from '../node.ts'
import { AssignVariable, Const, HostEffect, ReadState, ReadVariable, WriteState } from '../primitives.ts'
import type { Invocation } from '../program/program.ts'
import { type Playlist, Replay } from './replay.ts'
import type { Script } from './script.ts'

/** The reports that tell one step from the next, and carry its loss and gradients. */
const OUTLINE = new Set([
  'recordingStarted',
  'recordingEnded',
  'backwardStarted',
  'backwardEnded',
  'updateStarted',
  'updateEnded',
])

/** A node's outputs have the same ids in the native call and in its replay. Two to spare serve an assignment. */
function idOffset({ firstSlot, position }: GraphNode): number {
  return firstSlot + 2 * position
}

class NumberedReplay extends Replay {
  constructor(
    script: Script,
    protected readonly call: Invocation,
    protected readonly firstId: number,
  ) {
    super(script, call.inputs, call.bindings)
  }

  protected override playNode(node: GraphNode): void {
    withTensorIds(this.firstId + idOffset(node), () => super.playNode(node))
  }
}

/** Tells the recorder of a step that has run. The random numbers stand as before it until it assigns a variable. */
class Outline extends NumberedReplay {
  readonly randomAfter: RandomStream = randomState()

  /** These nodes only put values away, so they need no device and no observer. */
  protected override playNode(node: GraphNode): void {
    const { operation, sources, attrs } = node
    if (operation === AssignVariable) restoreRandomState(this.randomAfter)
    this.cursor?.moveTo(node.bookmark)
    withTensorIds(this.firstId + idOffset(node), () =>
      (operation as ComposedOp).run(sources.map(this.get), attrs, this),
    )
  }
}

/** Takes the library's state as the call found it, and leaves the present state alone. */
class Reenactment extends NumberedReplay {
  private readonly states: Map<unknown, readonly Tensor[]> = new Map()

  protected override perform(node: GraphNode): readonly Tensor[] {
    const { operation, attrs, sources, name } = node
    const taken = this.call.taken!.get(name)
    if (operation === HostEffect) return []
    if (operation === WriteState) return (this.states.set(attrs.state, sources.map(this.get)), [])
    if (operation === ReadState) {
      const values = (taken as Tensor[] | undefined) ?? this.states.get(attrs.state) ?? (attrs.state as State).read()
      this.states.set(attrs.state, values)
      return values
    }
    if (node.attrsNow === undefined || taken === undefined) return super.perform(node)
    return dispatch(operation as Op, sources.map(this.get), taken as Attrs)
  }
}

export class Folding {
  /** What the native call must give, by the script's own nodes. */
  readonly fetches: readonly Endpoint[]
  private readonly playlist: Playlist
  private readonly variables: readonly Variable[]
  private readonly aliases: readonly Endpoint[]
  private readonly ops: number

  constructor(
    private readonly script: Script,
    stores: readonly GraphNode[],
  ) {
    const notes = script.notes.filter(({ event }) => event !== undefined && OUTLINE.has(event.method))
    const mentioned = notes.flatMap(({ mentions }) => mentions)
    const all = [...mentioned, ...script.results, ...stores.flatMap(({ sources }) => sources)]
    this.fetches = [...new Map(all.map((endpoint) => [slotOf(endpoint), endpoint])).values()]
    const nodes = script.nodes.filter((node) => node.operation === HostEffect || stores.includes(node))
    this.playlist = { nodes, releases: [], notes }
    const variables = script.nodes.map(({ attrs }) => attrs.variable as Variable | undefined)
    this.variables = [...new Set(variables.filter((variable) => variable !== undefined))]
    this.aliases = this.fetches.filter(
      ({ node }) => node.op === 'Identity' && node.sources[0].node.operation === ReadVariable,
    )
    this.ops = script.nodes.filter(({ operation }) => 'definition' in operation).length
  }

  /** Puts away what the native call gave, and tells the recorder. */
  deliver(group: string, call: Invocation, values: readonly Tensor[]): Tensor[] {
    const { script, fetches } = this
    const idCount = idOffset(script.nodes.at(-1)!) + script.nodes.at(-1)!.sketches.length + 2
    const firstId = reserveTensorIds(idCount)
    const variables = this.variables.map((variable) => call.bindings?.get(variable) ?? variable)
    const before = variables.map(({ contents, id }) => ({ contents, id }))
    const replay = new Outline(script, call, firstId)
    fetches.forEach((endpoint, index) => {
      const { node } = endpoint
      if (replay.has(slotOf(endpoint))) return
      const isCaptured = node.operation === Const && node.attrs.kind === undefined
      values[index].id = firstId + idOffset(node) + endpoint.index
      replay.set(endpoint, isCaptured ? (node.attrs.value as Tensor) : values[index])
    })
    const results = script.results.map(replay.get)
    const unfold = (): void => {
      const now = variables.map(({ contents, id }) => ({ contents, id }))
      const again = new Reenactment(script, call, firstId)
      try {
        variables.forEach((variable, index) => Object.assign(variable, before[index]))
        restoreRandomState(call.random)
        const twins = withRunner(undefined, () => onDevice(call.device, () => again.play(group), call.reason))
        // The caller has had time to name what it got.
        twins.forEach((twin, index) => hooks.calls!.adopt(twin, results[index]))
      } finally {
        variables.forEach((variable, index) => Object.assign(variable, now[index]))
      }
    }
    const made = values.filter((value, index) => replay.get(fetches[index]) === value)
    const aliases = this.aliases.map(
      (alias) => [replay.get(alias), replay.bound(alias.node.sources[0].node.attrs.variable as Variable)] as const,
    )
    // The recorder must find the optimizer and the random numbers as they were before the step.
    call.undo()
    try {
      hooks.calls!.folded({ ops: this.ops, made, aliases, unfold }, () => replay.play(group, this.playlist))
    } finally {
      restoreRandomState(replay.randomAfter)
    }
    return results
  }
}
