import { DTYPES, isFloat } from '../../dtype.ts'
import { declaredInput, NONE } from '../format.ts'
import { EdgeKind } from '../graph.ts'
import type { History } from '../history.ts'
import type { Summary } from '../summary.ts'

/** A rule that often surprises, said where it applies. `text` has code between backticks. */
export interface Note {
  readonly topic: string
  readonly text: string
}

/** The numbers that a note may rest on. Each is undefined until it has loaded. */
export interface Evidence {
  summary(value: number): Summary | undefined
  /** How many elements of the selected op's first two inputs are equal. */
  readonly ties: number | undefined
}

/** What the notes need to know of a recording as a whole: when its tapes were open, and what leads where. */
export class Setting {
  readonly history: History
  /** The tape of the pass on display, or NONE. */
  readonly tape: number
  private readonly taped: ReadonlySet<number>
  private readonly sources: ReadonlySet<number>
  /** By node: it descends from a source; the tape follows it from one; it leads to a target. */
  private readonly marks: Record<'fromSource' | 'carried' | 'feedsTarget', Uint8Array>
  private readonly watchTimes: Map<string, number> = new Map()

  constructor(history: History) {
    const { recording, graph, pass } = history
    const { taped, watches, values } = recording
    this.history = history
    this.tape = pass?.tape ?? NONE
    this.taped = new Set(taped.op.filter((_, row) => taped.tape[row] === this.tape))
    this.sources = new Set(pass?.sources.map((source) => this.identityOf(source)))
    watches.value.forEach((value, row) => {
      const key = `${watches.tape[row]} ${this.identityOf(value)}`
      if (!this.watchTimes.has(key)) this.watchTimes.set(key, watches.at[row])
    })

    const fromSource = Uint8Array.from(graph.values, (value) => Number(this.isSource(value)))
    const feedsTarget = Uint8Array.from(graph.values, (value) => Number(pass?.targets.includes(value) ?? false))
    const carried = fromSource.slice()
    const { from, to, position, kind } = graph.edges
    for (let edge = 0; edge < from.length; edge++) {
      fromSource[to[edge]] |= fromSource[from[edge]]
      if (!carried[from[edge]] || (kind[edge] !== EdgeKind.Operand && kind[edge] !== EdgeKind.Copied)) continue
      const op = values.producer[graph.values[to[edge]]]
      const isFollowed = this.isTaped(op) && this.isTracked(graph.values[from[edge]], op)
      if (isFollowed && this.hasRule(op, position[edge])) carried[to[edge]] = 1
    }
    for (let edge = from.length - 1; edge >= 0; edge--) feedsTarget[from[edge]] |= feedsTarget[to[edge]]
    this.marks = { fromSource, carried, feedsTarget }
  }

  is(mark: keyof Setting['marks'], value: number): boolean {
    return this.marks[mark][this.history.graph.nodeOf[value]] === 1
  }

  /** The same for all values of a variable. */
  identityOf(value: number): number {
    const variable = this.history.recording.values.variable[value]
    return variable === NONE ? value : -2 - variable
  }

  isSource(value: number): boolean {
    return this.sources.has(this.identityOf(value))
  }

  isFloat(value: number): boolean {
    return isFloat(DTYPES[this.history.recording.values.dtype[value]])
  }

  isTaped(op: number): boolean {
    return this.taped.has(op)
  }

  /** How many ops had run when a tape began to watch a value, or undefined if it never did. */
  watchedAt(value: number, tape: number = this.tape): number | undefined {
    return this.watchTimes.get(`${tape} ${this.identityOf(value)}`)
  }

  /** Whether the tape knew of a value when an op ran. */
  isTracked(value: number, op: number): boolean {
    return this.isTaped(this.history.recording.values.producer[value]) || (this.watchedAt(value) ?? Infinity) <= op
  }

  hasRule(op: number, position: number): boolean {
    const type = this.history.typeOfOp(op)
    return (
      !type.formula || Boolean(type.formula.backward[declaredInput(type, position, this.history.inputsOf(op).length)])
    )
  }

  /** The rows of `spans` at which a tape opened and closed. One that is still open closes at Infinity. */
  spansOf(tape: number): [opened: number, closed: number][] {
    const { spans } = this.history.recording
    const found: [number, number][] = []
    spans.tape.forEach((owner, row) => {
      if (owner === tape && spans.isOpen[row]) found.push([row, Infinity])
      else if (owner === tape && found.length > 0) found.at(-1)![1] = row
    })
    return found
  }

  wasOpen(tape: number, op: number): boolean {
    const { at } = this.history.recording.spans
    return this.spansOf(tape).some(([opened, closed]) => at[opened] <= op && op < (at[closed] ?? Infinity))
  }

  /** Whether one tape or accumulator was opened while another was open. */
  isInside(inner: number, outer: number): boolean {
    return this.spansOf(inner).some(([row]) =>
      this.spansOf(outer).some(([opened, closed]) => opened < row && row < closed),
    )
  }

  /** The ops that took a value, or a copy of it. */
  usesOf(value: number): number[] {
    const { graph, recording } = this.history
    const { from, to, position } = graph.edges
    const uses = [...to.keys()].filter((edge) => from[edge] === graph.nodeOf[value] && position[edge] !== NONE)
    return uses.map((edge) => recording.values.producer[graph.values[to[edge]]])
  }

  /** The op that made a value in this recording's own time, or NONE. */
  opOf(value: number): number {
    const { producer, isEarlier } = this.history.recording.values
    return isEarlier[value] ? NONE : producer[this.history.argumentOf(value)]
  }

  /** An op's inputs as the graph shows them. Settings are NONE. */
  inputsOf(op: number): number[] {
    return op === NONE
      ? []
      : Array.from(this.history.inputsOf(op), (it) => (it === NONE ? NONE : this.history.originalOf(it)))
  }

  /** A value's name as code. */
  code(value: number): string {
    return `\`${this.history.nameOf(value).replaceAll('`', "'")}\``
  }
}
