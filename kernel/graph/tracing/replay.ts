/** Runs a trace op by op, and tells the recorder all that it would have heard from the function itself. */
import { isRecord } from '../../autodiff/structure.ts'
import { hooks, type Recorder } from '../../runtime/hooks.ts'
import { type Observer, observers, withObservers } from '../../runtime/observers.ts'
import type { OpCall } from '../../runtime/op.ts'
import { Tensor } from '../../runtime/tensor.ts'
import type { Cursor } from '../../runtime/tracing.ts'
import type { Variable } from '../../runtime/variable.ts'
import { type GraphNode, slotOf } from '../node.ts'
import { Frame, type Schedule, schedule } from '../run.ts'
import { effectsIn, isOpCall, type Note, type RecorderEvent, type Script } from './script.ts'
import { holds, Misfit } from './sizes.ts'
import { pendingOf } from './symbolic.ts'
import { currentTracer } from './tracer.ts'

/** The nodes to run and the notes to act on between them. */
export interface Playlist extends Schedule {
  readonly notes: readonly Note[]
}

/** What ends each pair of reports, and how many of the first one's arguments it repeats. */
const CLOSERS: Partial<Record<keyof Recorder, readonly [keyof Recorder, number]>> = {
  recordingStarted: ['recordingEnded', 1],
  backwardStarted: ['backwardEnded', 1],
  updateStarted: ['updateEnded', 1],
  tangentStarted: ['tangentEnded', 2],
}

function playlistOf({ nodes, parameters, results, notes }: Script, isRecorded: boolean): Playlist {
  const wanted = notes.filter(({ event }) => event === undefined || isRecorded)
  // An op that was only taped is dropped like any other that nothing uses.
  const mentioned = wanted.flatMap(({ event, mentions }) => (event?.method === 'taped' ? [] : mentions))
  const fed = new Set(parameters.map(slotOf))
  const order = schedule([...results, ...mentioned], effectsIn(nodes), (slot) => fed.has(slot))
  const running = new Set([...order.nodes, ...parameters.map(({ node }) => node)])
  return { ...order, notes: wanted.filter(({ mentions }) => mentions.every(({ node }) => running.has(node))) }
}

const playlists = new WeakMap<Script, [plain?: Playlist, recorded?: Playlist]>()

export function playlistFor(script: Script, isRecorded: boolean): Playlist {
  let both = playlists.get(script)
  if (both === undefined) playlists.set(script, (both = []))
  return (both[Number(isRecorded)] ??= playlistOf(script, isRecorded))
}

export class Replay extends Frame {
  protected cursor: Cursor | undefined
  private readonly calls: Map<GraphNode, OpCall> = new Map()
  /** The two reports of a pair must name the same request, and each call's tapes are its own. */
  private readonly translated: Map<object, unknown> = new Map()
  private readonly unclosed: RecorderEvent[] = []
  private lastCall: OpCall | undefined
  private readonly catcher: Observer = { variableRead() {}, observe: (call) => void (this.lastCall = call) }
  private catchesCalls: boolean = false

  constructor(
    protected readonly script: Script,
    inputs: readonly Tensor[],
    bindings?: ReadonlyMap<Variable, Variable>,
  ) {
    super([], bindings)
    script.parameters.forEach((parameter, index) => this.set(parameter, inputs[index]))
  }

  /** `group` names the call in the debugger. It throws `Misfit` if an assumption of the trace does not hold. */
  play(
    group: string | undefined,
    playlist: Playlist = playlistFor(this.script, hooks.recorder !== undefined),
  ): Tensor[] {
    const { nodes, releases, notes } = playlist
    const tracer = currentTracer()
    const copied = tracer && { copying: tracer.copying, isCopying: tracer.isCopying }
    this.keepsAll = notes.length > 0 || observers.active.length > 0
    this.catchesCalls = notes.some(({ event }) => event !== undefined)
    this.cursor = hooks.recorder && hooks.calls?.enter(group)
    let noted = 0
    try {
      if (tracer !== undefined) tracer.isCopying = true
      for (let at = 0; at < nodes.length; at++) {
        const node = nodes[at]
        while (noted < notes.length && notes[noted].position <= node.position) this.actOn(notes[noted++])
        if (tracer !== undefined) tracer.copying = node
        if (node.sketches.length === 0 || !this.has(node.firstSlot)) this.playNode(node)
        if (!this.keepsAll) for (const slot of releases[at] ?? []) this.values[slot] = undefined
      }
      while (noted < notes.length) this.actOn(notes[noted++])
    } finally {
      this.closePairs()
      this.cursor?.leave()
      if (tracer !== undefined) Object.assign(tracer, copied)
    }
    return this.script.results.map(this.get)
  }

  protected playNode(node: GraphNode): void {
    this.cursor?.moveTo(node.bookmark)
    const outputs = this.runNode(node)
    if (outputs.length === 1) this.cursor?.label(outputs[0], node.bookmark)
  }

  protected override perform(node: GraphNode): readonly Tensor[] {
    if (!this.catchesCalls) return super.perform(node)
    const outputs = withObservers([...observers.active, this.catcher], () => super.perform(node))
    if (outputs.length > 0 && this.lastCall?.outputs[0] === outputs[0]) this.calls.set(node, this.lastCall)
    return outputs
  }

  /** The tensor that this call has in place of one of the trace's. */
  protected readonly actual = (tensor: Tensor): Tensor => {
    if (tensor.owner === tensor) return this.bound(tensor.owner)
    const pending = pendingOf(tensor)
    const endpoint = pending?.source.graph === this.script.graph ? pending.endpoint : this.script.constants.get(tensor)
    return (endpoint && this.get(endpoint)) ?? tensor
  }

  private actOn({ event, assumption }: Note): void {
    if (assumption !== undefined) {
      if (!holds(assumption, this.actual)) throw new Misfit()
      return
    }
    this.cursor?.moveTo(event.bookmark)
    if (event.method in CLOSERS) this.unclosed.push(event)
    else {
      // Tapes and updates nest, so the latest pair is the one that ends.
      const latest = this.unclosed.at(-1)
      if (latest !== undefined && CLOSERS[latest.method]![0] === event.method) this.unclosed.pop()
    }
    this.tell(event.method, event.args)
  }

  private closePairs(): void {
    for (let event = this.unclosed.pop(); event !== undefined; event = this.unclosed.pop()) {
      const [method, repeated] = CLOSERS[event.method]!
      this.tell(method, event.args.slice(0, repeated))
    }
  }

  /** The recorder is looked up each time, because setting a breakpoint replaces it. */
  private tell(method: keyof Recorder, args: readonly unknown[]): void {
    const recorder = hooks.recorder as unknown as Record<string, (...all: unknown[]) => void> | undefined
    recorder?.[method](...args.map((arg) => this.translate(arg)))
  }

  private translate(value: unknown): unknown {
    if (typeof value !== 'object' || value === null) return value
    if (value instanceof Tensor) return this.actual(value)
    if (Array.isArray(value)) return value.map((item) => this.translate(item))
    if (!this.translated.has(value)) this.translated.set(value, this.translateObject(value))
    return this.translated.get(value)
  }

  private translateObject(value: object): unknown {
    if (isOpCall(value)) {
      const node = pendingOf(value.outputs[0])?.endpoint.node
      if (node === undefined) return value
      const [inputs, outputs] = [value.inputs.map(this.actual), value.outputs.map(this.actual)]
      return this.calls.get(node) ?? { ...value, inputs, outputs, device: outputs[0].home }
    }
    if (isRecord(value)) {
      const copy: Record<string, unknown> = { ...value }
      for (const key in copy) if (typeof copy[key] === 'object') copy[key] = this.translate(copy[key])
      return copy
    }
    const isDifferentiator = 'kind' in value && (value.kind === 'tape' || value.kind === 'accumulator')
    return isDifferentiator ? Object.create(value) : value
  }
}
