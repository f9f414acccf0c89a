import { type ExecutionTable, TICKS_PER_MS } from '../../shared/recording/format.ts'
import { Outcome } from '../../shared/recording/placement.ts'
import { isHandle, type Timing } from '../runtime/handle.ts'
import type { OpCall } from '../runtime/op.ts'
import { ColumnBuilder } from './columns.ts'
import type { ValueIndex } from './value-index.ts'

const MAX_TICKS = 2 ** 31 - 1
/** Their outputs share the handles, and so the times, of other ops. */
const REPACKING_OPS = new Set(['ParallelPack', 'ParallelUnpack'])

/** When ops really ran, where that was not during their calls: on an executor's thread, or on several components. */
export class ExecutionIndex {
  private readonly values: ValueIndex
  private readonly table = new ColumnBuilder('op', 'device', 'start', 'ticks', 'outcome')
  /** The rows of ops that were still queued when they were last looked at, with their outputs' ids. */
  private unfinished: { readonly row: number; readonly timing: Timing; readonly tensor: number }[] = []

  constructor(values: ValueIndex) {
    this.values = values
  }

  get bytes(): number {
    return this.table.bytes
  }

  add(op: number, { op: { name }, outputs: [output], start, ticks = 0 }: OpCall): void {
    if (output === undefined || !isHandle(output.contents) || !start || REPACKING_OPS.has(name)) return
    const { components } = output.contents
    for (const { contents, home, id } of components ?? [output]) {
      const timing = isHandle(contents) ? contents.timing?.() : undefined
      if (timing === undefined && components === undefined) continue
      const row = this.table.add({ op, device: this.values.string(home.name), start, ticks, outcome: Outcome.done })
      if (timing !== undefined && !this.fill(row, timing)) this.unfinished.push({ row, timing, tensor: id })
    }
  }

  /** Says whether the op is over. */
  private fill(row: number, { state, start, end }: Timing): boolean {
    this.table.set(row, 'outcome', Outcome[state])
    this.table.set(row, 'start', (start * TICKS_PER_MS) | 0)
    this.table.set(row, 'ticks', Math.min(MAX_TICKS, (end - start) * TICKS_PER_MS) | 0)
    return state !== 'queued'
  }

  /**
   * It waits for queued ops where it can, as the summaries that a viewer asks for next would. It also puts the time of
   * each op in `ticks`, where so far there is only how long its call took.
   */
  build(ticks: Int32Array): ExecutionTable | undefined {
    if (this.table.length === 0) return undefined
    for (const { tensor } of this.unfinished) this.values.operand(this.values.find(tensor)!)
    this.unfinished = this.unfinished.filter(({ row, timing }) => !this.fill(row, timing))
    const table = this.table.build()
    table.op.forEach((op, row) => {
      ticks[op] = Math.max(table.ticks[row], table.op[row - 1] === op ? ticks[op] : 0)
    })
    return table
  }
}
