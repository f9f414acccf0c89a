/** A recording by device: what ran where and when, and what was copied. Times are in ms from its first op. */
import { shortDeviceName } from '../../../shared/device-name.ts'
import { BYTES_PER_ELEMENT, DTYPES } from '../../../shared/dtype.ts'
import { listAt, NONE, Origin, type Recording, TICKS_PER_MS } from '../../../shared/recording/format.ts'
import { componentsByValue, Outcome, Reason } from '../../../shared/recording/placement.ts'
import { sizeOf } from '../../../shared/shape.ts'

/** One op on one device. */
export interface Bar {
  readonly op: number
  readonly lane: Lane
  /** When it was called. On an executor it then waited until `start`. */
  readonly called: number
  readonly start: number
  readonly end: number
  readonly outcome: number
  /** Its place among the bars of an op on a parallel device. */
  component?: number
}

export interface Lane {
  /** The full name. */
  readonly device: string
  readonly name: string
  /** By `start`. */
  readonly bars: Bar[]
  busy: number
  longestWait: number
  /** The size of the tensors that were made here. One that shares another's elements counts too. */
  madeBytes: number
}

/** Elements that went from one device to another, for the op of `bar`. */
export interface Transfer {
  readonly bar: Bar
  readonly from: Lane
  readonly bytes: number
  readonly kind: 'implicit' | 'explicit' | 'gradient' | 'collective'
}

export interface Activity {
  readonly lanes: readonly Lane[]
  readonly transfers: readonly Transfer[]
  readonly duration: number
}

/** A tape that was saved in a notebook has no times. */
export function isTimed(lanes: readonly Lane[]): boolean {
  return lanes.some(({ busy }) => busy > 0)
}

const REPACKING_OPS = new Set(['ParallelPack', 'ParallelUnpack'])

/** The clock's ticks wrap around, so only a difference between two nearby readings means anything. */
function between(earlier: number, later: number): number {
  return ((later - earlier) | 0) / TICKS_PER_MS
}

function bytesOf({ values, shapes }: Recording, value: number): number {
  return sizeOf(shapes[values.shape[value]]) * (BYTES_PER_ELEMENT[DTYPES[values.dtype[value]]] ?? 0)
}

class ActivityBuilder {
  private readonly recording: Recording
  private readonly components: Map<number, number[]>
  private readonly lanes: Map<number, Lane> = new Map()
  private readonly transfers: Transfer[] = []

  constructor(recording: Recording) {
    this.recording = recording
    this.components = componentsByValue(recording)
  }

  build(): Activity {
    const { ops, values, opTypes, executions } = this.recording
    const rowsByOp = new Map<number, number[]>()
    executions?.op.forEach((op, row) => rowsByOp.set(op, [...(rowsByOp.get(op) ?? []), row]))
    let lastTimed: { ticks: number; called: number } | undefined
    let lastEnd = 0
    for (let op = 0; op < ops.type.length; op++) {
      const [output] = listAt(ops.outputs, op)
      if (values.isEarlier[output] || REPACKING_OPS.has(opTypes[ops.type[op]].name)) continue
      // An op without a time, as in an old file or a replayed trace, is put right after the one before it.
      const ticks = ops.start?.[op] ?? 0
      const called: number =
        ticks !== 0 && lastTimed ? lastTimed.called + Math.max(0, between(lastTimed.ticks, ticks)) : lastEnd
      if (ticks !== 0) lastTimed = { ticks, called }
      lastEnd = called + Math.max(1, ops.ticks[op]) / TICKS_PER_MS
      const bars = rowsByOp.get(op)?.map((row) => {
        const start = called + Math.max(0, between(ticks, executions!.start[row]))
        return this.addBar(op, executions!.device[row], called, start, executions!.ticks[row], executions!.outcome[row])
      }) ?? [this.addBar(op, ops.device[op], called, called, ops.ticks[op], Outcome.done)]
      if (bars.length > 1) bars.forEach((bar, index) => (bar.component = index))
      this.addTransfers(op, bars)
    }
    this.addMemory()
    const lanes = [...this.lanes.values()].sort((a, b) => a.device.localeCompare(b.device, 'en', { numeric: true }))
    let duration = 0
    for (const { bars } of lanes) {
      bars.sort((a, b) => a.start - b.start)
      for (const { end } of bars) duration = Math.max(duration, end)
    }
    return { lanes, transfers: this.transfers, duration }
  }

  private lane(device: number): Lane {
    let lane = this.lanes.get(device)
    if (lane === undefined) {
      const name = this.recording.strings[device]
      lane = { device: name, name: shortDeviceName(name), bars: [], busy: 0, longestWait: 0, madeBytes: 0 }
      this.lanes.set(device, lane)
    }
    return lane
  }

  private addBar(op: number, device: number, called: number, start: number, ticks: number, outcome: number): Bar {
    const lane = this.lane(device)
    const bar = { op, lane, called, start, end: start + Math.max(0, ticks) / TICKS_PER_MS, outcome }
    lane.bars.push(bar)
    lane.busy += bar.end - start
    if (outcome === Outcome.done) lane.longestWait = Math.max(lane.longestWait, start - called)
    return bar
  }

  private partsOf(value: number): readonly number[] {
    return this.components.get(value) ?? [value]
  }

  private addTransfers(op: number, bars: readonly Bar[]): void {
    const { recording } = this
    const { ops, opTypes, values, attrs } = recording
    const { name } = opTypes[ops.type[op]]
    const [input = NONE] = listAt(ops.inputs, op)
    const isCollective = name.startsWith('Collective')
    if (input === NONE || (name !== 'Copy' && !isCollective)) return
    const reason = ops.reason?.[op]
    const copied = reason === Reason.ImplicitCopy ? 'implicit' : reason === Reason.Gradient ? 'gradient' : 'explicit'
    const { source } = attrs[ops.attrs[op]]
    const parts = this.partsOf(input).filter((_, index) => source === undefined || index === source)
    for (const bar of bars) {
      for (const part of parts) {
        const from = this.lane(values.device[part])
        if (from === bar.lane) continue
        this.transfers.push({ bar, from, bytes: bytesOf(recording, part), kind: isCollective ? 'collective' : copied })
      }
    }
  }

  private addMemory(): void {
    const { recording } = this
    const { values, ops, opTypes } = recording
    for (let value = 0; value < values.origin.length; value++) {
      const op = values.producer[value]
      const isMade = op === NONE ? values.origin[value] === Origin.Data : !REPACKING_OPS.has(opTypes[ops.type[op]].name)
      if (!isMade || values.isEarlier[value]) continue
      for (const part of this.partsOf(value)) this.lane(values.device[part]).madeBytes += bytesOf(recording, part)
    }
  }
}

export function activityOf(recording: Recording): Activity {
  return new ActivityBuilder(recording).build()
}
