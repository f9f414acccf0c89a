import { RECORDED_DTYPES, shortNameOf } from '../dtype.ts'
import { formatShape, type Shape } from '../shape.ts'
import { listAt, NONE, type OpType, Origin, type Pass, type Recording, type Site } from './format.ts'
import { buildGraph, type ValueGraph } from './graph.ts'

/** A contribution as it reaches a value. */
export interface Arrival {
  readonly step: number
  readonly contribution: number
}

/** How much of a value's gradient is known at some time. `value` holds it, and is NONE while nothing has arrived. */
export interface GradientState {
  readonly value: number
  readonly status: 'none' | 'unconnected' | 'pending' | 'partial' | 'complete'
}

const NO_GRADIENT: GradientState = { value: NONE, status: 'none' }

/**
 * A recording read as a story: the drawn ops one by one, and then the steps of one backward pass. Each is a moment,
 * and a time is the number of the last moment that has happened. Infinity is the end.
 */
export class History {
  readonly recording: Recording
  readonly graph: ValueGraph
  readonly passIndex: number
  readonly pass: Pass | undefined
  /** The op of each moment. */
  readonly momentOps: Int32Array
  /** The moments from this one on are backward. */
  readonly forwardCount: number
  /** For each op, its step in this pass or NONE. */
  readonly stepOf: Int32Array
  private readonly opMoments: Int32Array
  private readonly stepMoments: Int32Array
  private readonly arrivals: Map<number, Arrival[]> = new Map()
  private readonly seeds: Map<number, number> = new Map()
  private readonly results: Map<number, number> = new Map()
  private readonly tangents: Map<number, number> = new Map()
  /** For each value, the one whose gradient it is, or NONE. */
  private readonly gradientOwners: Int32Array
  private numbers: Int32Array | undefined

  /** Without `passIndex`, the pass is the last one that the user's code asked for. */
  constructor(recording: Recording, passIndex?: number, graph: ValueGraph = buildGraph(recording)) {
    const { ops, steps, contributions, passes, values } = recording
    this.recording = recording
    this.graph = graph
    this.passIndex = passIndex ?? passes.findLastIndex(({ within }) => within === NONE)
    this.pass = passes[this.passIndex]
    this.opMoments = new Int32Array(ops.type.length).fill(NONE)
    this.stepOf = this.opMoments.slice()
    this.stepMoments = new Int32Array(steps.op.length).fill(NONE)

    this.gradientOwners = new Int32Array(values.origin.length).fill(NONE)

    const moments: number[] = []
    for (const value of graph.values) {
      const op = values.producer[value]
      if (op !== NONE && graph.isDrawn[op] && this.opMoments[op] === NONE) this.opMoments[op] = moments.push(op) - 1
    }
    this.forwardCount = moments.length
    steps.op.forEach((op, step) => {
      if (steps.pass[step] !== this.passIndex) return
      // A copy is an edge, so its step belongs to the moment of the op at the edge's end.
      if (graph.isDrawn[op]) moments.push(op)
      this.stepOf[op] = step
      this.stepMoments[step] = moments.length - 1
      const { starts, items } = steps.contributions
      for (let at = starts[step]; at < starts[step + 1]; at++) {
        const contribution = items[at]
        const input = ops.inputs.items[ops.inputs.starts[op] + contributions.input[contribution]]
        const arrivals = this.arrivals.get(this.keyOf(input))
        if (arrivals === undefined) this.arrivals.set(this.keyOf(input), [{ step, contribution }])
        else arrivals.push({ step, contribution })
        this.gradientOwners[contributions.value[contribution]] = input
        this.gradientOwners[contributions.total[contribution]] = input
      }
    })
    this.momentOps = Int32Array.from(moments)
    this.noteEndpoints()
    this.noteTangents()
  }

  private noteEndpoints(): void {
    for (const { target, gradient } of this.pass?.seeds ?? []) {
      this.seeds.set(this.keyOf(target), gradient)
      if (this.gradientOwners[gradient] === NONE) this.gradientOwners[gradient] = target
    }
    this.pass?.gradients?.forEach((gradient, index) => {
      const source = this.pass!.sources[index]
      this.results.set(this.keyOf(source), gradient)
      if (gradient !== NONE) this.gradientOwners[gradient] = source
    })
  }

  private noteTangents(): void {
    const { tangents, watches, ops } = this.recording
    const note = (value: number, tangent: number): void => {
      if (tangent !== NONE && !this.tangents.has(value)) this.tangents.set(value, tangent)
    }
    watches.value.forEach((value, row) => note(value, watches.tangent[row]))
    tangents.op.forEach((op, row) => {
      listAt(tangents.outputs, row).forEach((tangent, position) => note(listAt(ops.outputs, op)[position], tangent))
    })
  }

  /** A variable has one gradient, however many values it held. */
  private keyOf(value: number): number {
    const variable = this.recording.values.variable[value]
    return variable === NONE ? value : -2 - variable
  }

  typeOfOp(op: number): OpType {
    return this.recording.opTypes[this.recording.ops.type[op]]
  }

  inputsOf(op: number): Int32Array {
    return listAt(this.recording.ops.inputs, op)
  }

  outputsOf(op: number): Int32Array {
    return listAt(this.recording.ops.outputs, op)
  }

  shapeOf(value: number): Shape {
    return this.recording.shapes[this.recording.values.shape[value]]
  }

  /** As in `f32[2,3]`. */
  typeOf(value: number): string {
    return shortNameOf(RECORDED_DTYPES[this.recording.values.dtype[value]]) + formatShape(this.shapeOf(value))
  }

  /** As in `CPU:1`. A device of another process keeps its job and task. */
  deviceOf(value: number): string {
    const name = this.recording.strings[this.recording.values.device[value]]
    return name.replace('/job:localhost/replica:0/task:0/device:', '')
  }

  /** The line that made a value. The ops of a gradient rule go by the line of the op that they differentiate. */
  siteOf(value: number): Site | undefined {
    const { values, ops, steps, sites } = this.recording
    const op = values.producer[value]
    const step = op === NONE ? NONE : ops.step[op]
    return sites[step === NONE ? values.site[value] : ops.site[steps.op[step]]]
  }

  /** The value whose node stands for this one: the original, if this is a copy, and otherwise itself. */
  originalOf(value: number): number {
    const node = this.graph.nodeOf[value]
    return node === NONE ? value : this.graph.values[node]
  }

  /** The argument of `tf.grad` if the value is the alias that is drawn in its place, and otherwise the value. */
  argumentOf(value: number): number {
    const op = this.recording.values.producer[value]
    const input = op === NONE ? undefined : this.inputsOf(op)[0]
    const isAlias = input !== undefined && input !== NONE && this.originalOf(input) === value
    return isAlias ? input : value
  }

  /** The name that the code gave a value, or failing that one such as `∂h` for a gradient. */
  givenName(value: number): string | undefined {
    const { strings, values } = this.recording
    const name = strings[values.name[value]] ?? strings[values.name[this.argumentOf(this.originalOf(value))]]
    const owner = this.gradientOwners[value] ?? NONE
    return name ?? (owner === NONE || owner >= value ? undefined : `∂${this.nameOf(owner)}`)
  }

  /** A name for any value. Those that the code did not name are numbered in the order of the graph: t1, t2… */
  nameOf(value: number): string {
    const node = this.graph.nodeOf[value]
    const targets = this.recording.passes.at(-1)?.targets
    if (targets?.length === 1 && targets[0] === value) return this.givenName(value) ?? 'target'
    return this.givenName(value) ?? (node === NONE ? this.makerOf(value) : `t${this.numberOf(node)}`)
  }

  private numberOf(node: number): number {
    let unnamed = 0
    const { name } = this.recording.values
    this.numbers ??= this.graph.values.map((value) => (name[value] === NONE ? ++unnamed : 0))
    return this.numbers[node]
  }

  /** The raw name of the op that made a value, or else what kind of value it is. */
  makerOf(value: number): string {
    const { producer, origin, isEarlier } = this.recording.values
    if (this.argumentOf(value) !== value) return this.makerOf(this.argumentOf(value))
    if (producer[value] !== NONE) return this.typeOfOp(producer[value]).name
    if (origin[value] === Origin.Variable) return 'Variable'
    if (origin[value] === Origin.Literal) return 'Number'
    return isEarlier[value] ? 'Earlier' : 'Data'
  }

  /** The moment at which an op ran, or NONE if it is not drawn. */
  momentOfOp(op: number): number {
    return op === NONE ? NONE : this.opMoments[op]
  }

  momentOfStep(step: number): number {
    return step === NONE ? NONE : this.stepMoments[step]
  }

  exists(value: number, time: number): boolean {
    return this.momentOfOp(this.recording.values.producer[this.originalOf(value)]) <= time
  }

  /** The contributions to a value's gradient, in the order of their arrival. More than one is a fan-out. */
  arrivalsAt(value: number): readonly Arrival[] {
    return this.arrivals.get(this.keyOf(value)) ?? []
  }

  /** The contribution that an op's step sends to the input at a position, or NONE. */
  contributionOf(op: number, position: number): number {
    const { steps, contributions } = this.recording
    const step = this.stepOf[op]
    if (step === NONE) return NONE
    const { starts, items } = steps.contributions
    // Usually every input gets one, in order.
    const likely = items[starts[step] + position]
    if (starts[step] + position < starts[step + 1] && contributions.input[likely] === position) return likely
    return listAt(steps.contributions, step).find((row) => contributions.input[row] === position) ?? NONE
  }

  gradientOf(value: number, time: number = Infinity): GradientState {
    const key = this.keyOf(value)
    const arrivals = this.arrivalsAt(value)
    const seed = this.seeds.get(key) ?? NONE
    const result = this.results.get(key)
    if (result === NONE) return { value: NONE, status: 'unconnected' }
    if (arrivals.length === 0 && seed === NONE) return NO_GRADIENT
    if (time < this.forwardCount) return { value: NONE, status: 'pending' }
    const arrived = arrivals.findLastIndex(({ step }) => this.stepMoments[step] <= time)
    const total = arrived < 0 ? seed : this.recording.contributions.total[arrivals[arrived].contribution]
    // In a pass that was cut short, only a gradient that went on through its op is known to be whole.
    const isWhole = this.pass?.gradients !== undefined || this.stepOf[this.recording.values.producer[value]] >= 0
    if (arrived === arrivals.length - 1 && isWhole) return { value: result ?? total, status: 'complete' }
    return { value: total, status: total === NONE ? 'pending' : 'partial' }
  }

  /** The tangent that an accumulator gave a value, or NONE. Of a batch, it is the first row. */
  tangentOf(value: number): number {
    return this.tangents.get(value) ?? NONE
  }
}
