import { z } from 'zod'
import type { Finding } from '../findings/finding.ts'
import type { Plane } from './elements.ts'
import { experimentRequestSchemas, type ExperimentResponse } from './experiments.ts'
import type { Recording } from './format.ts'
import type { PathShares } from './paths.ts'
import { recoveryRequestSchemas, type RecoveryResponse } from './recovery.ts'
import type { Summary } from './summary.ts'
import type { TrainingHistory } from './training.ts'

/** What a list of recordings shows of one. */
export interface RecordingInfo {
  readonly id: number
  /** Its place among the recordings of its run, from 1. */
  readonly ordinal: number
  /** The update of the variables that it led to, from 1, if it led to one. */
  readonly step: number | undefined
  /** Changes whenever its content does. */
  readonly revision: number
  readonly ops: number
  readonly hasBackward: boolean
  /** The target of its last backward pass, if that is one number. */
  readonly target: number | undefined
  /** Its largest tensors gave up their elements to fit the budget. Their summaries remain. */
  readonly isShed: boolean
  /** It reached the recorder's limit, and what ran afterwards is missing. */
  readonly isTruncated: boolean
  /** A backward pass in it had a NaN or Inf in a target or a gradient. */
  readonly isWrong?: boolean
  /** The step that it is part of, if the kernel can put back the state before that. */
  readonly restoresTo?: number
}

/** One execution of a cell, a console input or a file. */
export interface RunInfo {
  readonly id: number
  readonly source: string
  readonly label: string
  readonly isRunning: boolean
  /** Those that are kept, oldest first. */
  readonly recordings: readonly RecordingInfo[]
  /** How many recordings were made and are no longer kept. */
  readonly dropped: number
  readonly budgetBytes: number
  /** Changes whenever its training history does. It is 0 or absent if the run has no step and tracked nothing. */
  readonly historyRevision?: number
  /** The earliest cause first. While the run goes on, one may be withdrawn because the fault cleared by itself. */
  readonly findings?: readonly Finding[]
}

/** The kernel announces only what exists. A viewer asks for the content, so an absent one costs nothing. */
export type TapeEvent =
  | { readonly type: 'reset' }
  /** Replaces whatever was known of the run. */
  | { readonly type: 'run'; readonly run: RunInfo }
  | { readonly type: 'forget'; readonly run: number }

export const MAX_SUMMARIES = 4096
export const MAX_WINDOW_SIDE = 256
export const MAX_HISTORY_ROWS = 1 << 20

const index = z.int().nonnegative()
const side = z.int().min(1).max(MAX_WINDOW_SIDE)
const planeSide = z
  .object({ count: z.int().positive(), stride: index, step: z.int().positive() })
  .refine(({ count, step }) => count <= step * MAX_WINDOW_SIDE)

export const tapeRequestSchema = z.discriminatedUnion('type', [
  /** The structure of a recording. The kernel keeps the last few that were opened for as long as it can. */
  z.object({ type: z.literal('open'), recording: index }),
  z.object({ type: z.literal('summaries'), recording: index, values: z.array(index).max(MAX_SUMMARIES) }),
  /** A block of the last two axes, whose first element is at `start`, which has an index for each axis. */
  z.object({
    type: z.literal('window'),
    recording: index,
    value: index,
    start: z.array(index).max(32),
    rows: side,
    columns: side,
  }),
  /** A grid of elements along any two axes, whose first is at the row-major position `offset`. */
  z.object({
    type: z.literal('plane'),
    recording: index,
    value: index,
    offset: index,
    rows: planeSide,
    columns: planeSide,
  }),
  /** A histogram of the finite elements, from the least to the greatest. */
  z.object({ type: z.literal('bins'), recording: index, value: index }),
  /** A histogram of the elements' sizes, on the log scale of `countMagnitudes`. */
  z.object({ type: z.literal('magnitudes'), recording: index, value: index }),
  /** For each position on the last axis, the share of its elements that are at most `low` or at least `high`. */
  z.object({ type: z.literal('units'), recording: index, value: index, low: z.number(), high: z.number() }),
  /** At how many places two values are equal, when they are broadcast together. */
  z.object({ type: z.literal('ties'), recording: index, value: index, other: index }),
  /** The local derivative of a backward step's elementwise op by one input, at a row-major position of its output. */
  z.object({ type: z.literal('slope'), recording: index, step: index, input: index, position: index }),
  /** A hash of the elements. */
  z.object({ type: z.literal('digest'), recording: index, value: index }),
  /** A run's per-step history, as `sampleHistory` cuts it down. */
  z.object({
    type: z.literal('training'),
    run: index,
    maxRows: z.int().min(1).max(MAX_HISTORY_ROWS),
    from: index.optional(),
    to: index.optional(),
  }),
  /** Makes a `.tape` file of what is kept, which opens at this recording. */
  z.object({ type: z.literal('save'), recording: index }),
  /** Where the tensor with this runtime id was made. */
  z.object({ type: z.literal('locate'), tensor: index }),
  /** Makes a recording of all that a tensor was computed from, across runs. The answer is a `locate`. */
  z.object({ type: z.literal('lineage'), tensor: index }),
  /** Makes a recording of a backward pass through all that a tensor was computed from. The answer is a `locate`. */
  z.object({ type: z.literal('differentiate'), tensor: index }),
  /** Splits the gradient that a value got in a pass by the paths along which it came. */
  z.object({ type: z.literal('paths'), recording: index, pass: index, source: index }),
  /** Where a value's NaN or Inf first appeared. The answer is a `locate`. */
  z.object({ type: z.literal('origin'), recording: index, value: index }),
  ...experimentRequestSchemas,
  ...recoveryRequestSchemas,
])

export type TapeRequest = z.infer<typeof tapeRequestSchema>

/** Elements in row-major order. It is smaller than was asked where the tensor ends. */
export interface ElementWindow {
  readonly rows: number
  readonly columns: number
  readonly elements: Float64Array | BigInt64Array
}

export type LocatingRequest = Extract<TapeRequest, { type: 'locate' | 'lineage' | 'differentiate' | 'origin' }>

/** The answer to a request, when there is one. */
export type ResponseTo<Request extends TapeRequest> = Extract<
  TapeResponse,
  { type: Request extends LocatingRequest ? 'locate' : Request['type'] }
>

export type TapeResponse =
  | ExperimentResponse
  | RecoveryResponse
  | { readonly type: 'open'; readonly recording: Recording; readonly info: RecordingInfo }
  | { readonly type: 'summaries'; readonly summaries: readonly Summary[] }
  | { readonly type: 'window'; readonly window: ElementWindow }
  | { readonly type: 'plane'; readonly plane: Plane }
  | { readonly type: 'bins'; readonly counts: Float64Array }
  | { readonly type: 'paths'; readonly shares: PathShares }
  | { readonly type: 'magnitudes'; readonly counts: Float64Array }
  | { readonly type: 'units'; readonly shares: Float64Array }
  | { readonly type: 'ties'; readonly count: number }
  | { readonly type: 'slope'; readonly slope: number }
  | { readonly type: 'digest'; readonly digest: number }
  | { readonly type: 'training'; readonly history: TrainingHistory }
  | { readonly type: 'save'; readonly bytes: Uint8Array; readonly leftOut: readonly string[] }
  | { readonly type: 'locate'; readonly recording: number; readonly value: number }
  /** `message` is a sentence for the user: what was asked for is no longer kept, or never existed. */
  | { readonly type: 'unavailable'; readonly message: string }
