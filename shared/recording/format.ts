import type { OpFormula } from '../formula.ts'
import type { Shape } from '../shape.ts'

/** Stands in an index column for "no such row". */
export const NONE = -1

/** Durations are whole tenths of a microsecond, which an integer column holds for up to three minutes. */
export const TICKS_PER_MS = 10_000

/** The name of the scope around a call of a traced function starts with this. */
export const TRACED_SCOPE = 'traced '

/** A place in the user's code. `source` is a cell's id or a file's path, and lines count from 1. */
export interface Site {
  readonly source: string
  readonly line: number
  readonly column: number
}

/** How a value came to be. `Unknown` is a tensor that the runtime made for itself. */
export const Origin = { Op: 0, Data: 1, Literal: 2, Variable: 3, Unknown: 4 } as const
export type Origin = (typeof Origin)[keyof typeof Origin]

/** What an op ran for: the user's computation, a gradient, a tangent, or an update of the variables. */
export const Phase = { Forward: 0, Backward: 1, Tangent: 2, Update: 3 } as const
export type Phase = (typeof Phase)[keyof typeof Phase]

/** A list of integers for each row: row `r` has `items[starts[r]]` up to `items[starts[r + 1]]`. */
export interface Lists {
  readonly starts: Int32Array
  readonly items: Int32Array
}

export function listAt({ starts, items }: Lists, row: number): Int32Array {
  return items.subarray(starts[row], starts[row + 1])
}

export type Columns<Name extends string> = Readonly<Record<Name, Int32Array>>

export type AttrValue = boolean | number | string | readonly number[]

export interface OpType {
  readonly name: string
  /** The names of the declared inputs. */
  readonly inputs: readonly string[]
  /** The position of the list among the declared inputs, or -1. */
  readonly listAt: number
  readonly formula?: OpFormula
}

/** One row a tensor. A variable has a row for each value that it held. */
export interface ValueTable extends Columns<
  | 'origin'
  /** The op that made it, or NONE if that op is not in this recording. */
  | 'producer'
  /** 1 if it was made before this recording began. */
  | 'isEarlier'
  /** The same for all values of one variable, and NONE for other tensors. */
  | 'variable'
  /** In `strings`, or NONE. */
  | 'name'
  | 'site'
  /** In `RECORDED_DTYPES`. */
  | 'dtype'
  | 'shape'
  /** The full name, in `strings`. */
  | 'device'
> {
  /** The runtime's id. Ids grow with time, so they order any graph topologically. */
  readonly tensor: Float64Array
}

/**
 * One row an op, in the order of execution. The exception is an op from an earlier recording that a backward pass in
 * this one went through: it is listed where the pass reached it, and its outputs are marked `isEarlier`.
 */
export interface OpTable extends Columns<
  | 'type'
  | 'phase'
  /** The backward step that ran it, or NONE. */
  | 'step'
  | 'site'
  | 'scope'
  | 'device'
  | 'attrs'
  /** How long the device took, in `TICKS_PER_MS`. */
  | 'ticks'
> {
  /** Values, by position. A setting such as an axis is NONE here, and is found among the attrs. */
  readonly inputs: Lists
  readonly outputs: Lists
  /** Why it ran on its device, as a `Reason`, or NONE. Older files lack this column and the next. */
  readonly reason?: Int32Array
  /** When it was called, in `TICKS_PER_MS` modulo 2³², or 0 if that is unknown. */
  readonly start?: Int32Array
}

/**
 * One row for each device on which an op ran apart from its call: on an executor's thread, or on a component of a
 * parallel device. `start` and `ticks` are as in `OpTable`, and `outcome` is an `Outcome`. Rows are sorted by op.
 */
export type ExecutionTable = Columns<'op' | 'device' | 'start' | 'ticks' | 'outcome'>

/** One call of `tape.gradient`. Tensors are given as values. */
export interface Pass {
  readonly tape: number
  /** The backward step that this pass ran inside, as a custom gradient's may, or NONE. */
  readonly within: number
  readonly site: number
  readonly targets: readonly number[]
  readonly sources: readonly number[]
  readonly seeds: readonly { readonly target: number; readonly gradient: number }[]
  /** One a source, with NONE where it is unconnected. Absent if the pass failed or has not ended. */
  readonly gradients?: readonly number[]
}

/** One row each time a backward pass takes the gradient through an op. */
export interface StepTable extends Columns<'pass' | 'op'> {
  /** The gradients that arrive, one an output. */
  readonly cotangents: Lists
  /** Rows of `contributions`. */
  readonly contributions: Lists
}

/** One row each time an accumulator pushes a batch row of tangents through an op. NONE stands for zeros. */
export interface TangentTable extends Columns<'tape' | 'op'> {
  readonly inputs: Lists
  readonly outputs: Lists
}

/**
 * The structure of a stretch of execution, without any tensor's elements. It is plain data in columns, and rows refer
 * to each other by index. `at` columns tell how many ops had been listed when the event took place.
 */
export interface Recording {
  readonly id: number
  readonly strings: readonly string[]
  readonly sites: readonly Site[]
  readonly shapes: readonly Shape[]
  readonly opTypes: readonly OpType[]
  readonly attrs: readonly Readonly<Record<string, AttrValue>>[]
  /** One for each time that `tf.scope` was entered or a named function was called, if it ran an op. */
  readonly scopes: readonly { readonly name: string; readonly parent: number; readonly isTraced?: boolean }[]
  readonly tapes: readonly { readonly kind: 'tape' | 'accumulator'; readonly name: string | undefined }[]
  readonly values: ValueTable
  readonly ops: OpTable
  readonly passes: readonly Pass[]
  readonly steps: StepTable
  /** What a step sends to the input at position `input`: before and after undoing a broadcast, and the sum so far. */
  readonly contributions: Columns<'input' | 'raw' | 'value' | 'total'>
  readonly tangents: TangentTable
  /** The ops for which a tape made an entry. */
  readonly taped: Columns<'tape' | 'op'>
  /** When each tape was open. `isOpen` is 1 at the start and 0 at the end. */
  readonly spans: Columns<'tape' | 'isOpen' | 'site' | 'at'>
  /** `tangent` is the first batch row of an accumulator's primal, and otherwise NONE. */
  readonly watches: Columns<'tape' | 'value' | 'tangent' | 'site' | 'at'>
  /** A variable took the elements of `from`, which gave `value`. */
  readonly assignments: Columns<'value' | 'from' | 'isInitial' | 'site' | 'at'>
  readonly readOuts: Columns<'value' | 'site' | 'at'>
  readonly executions?: ExecutionTable
  /** The components of each parallel value, in order. The value's own row has the shape and elements of the first. */
  readonly components?: Columns<'value' | 'component'>
}

/** Which declared input the `position`th of a call's `count` flattened inputs belongs to. */
export function declaredInput({ inputs, listAt }: OpType, position: number, count: number): number {
  if (listAt < 0 || position <= listAt) return position
  return Math.max(listAt, position - (count - inputs.length))
}
