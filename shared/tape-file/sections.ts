// The sections of version 1, other than recordings. A field that is added later must be optional here.
import { z } from 'zod'
import { FINDING_CAUSES, FINDING_KINDS, type Finding } from '../findings/finding.ts'
import { NONE } from '../recording/format.ts'
import type { RunInfo } from '../recording/messages.ts'
import type { PathShares } from '../recording/paths.ts'
import { columnsOf, MEASURES, ROW_COLUMNS, type TrainingHistory } from '../recording/training.ts'
import { absentOr, anyNumber, float32s, float64s, index, int32s, shapeSchema, siteSchema } from './recording-schema.ts'

export interface About {
  /** The recording to show first. */
  readonly opensAt: number | undefined
  /** Sentences that say what did not fit. */
  readonly leftOut: readonly string[]
}

/** The text of a cell or file, as it was from the run `since` until the next text of the same `source`. */
export interface SourceText {
  readonly source: string
  readonly label: string
  readonly since: number
  readonly text: string
}

/** What is stored of a summary beside its first element, in this order. */
export const STATISTICS = ['min', 'max', 'sum', 'sumOfSquares', 'zeros', 'nans', 'infinities'] as const

/** The numbers of one recording's values. */
export interface SavedValues {
  /** The first element of each. */
  readonly first: Float64Array
  /** The `STATISTICS` of each value that has more or fewer elements than one. */
  readonly statistics: Float64Array
  /** Where the bytes of each begin in the section `elements`, or NONE. */
  readonly offsets: Int32Array
}

export interface SavedPaths {
  readonly pass: number
  readonly source: number
  readonly shares: PathShares
}

export const aboutSchema: z.ZodType<About> = z.object({
  opensAt: absentOr(index),
  leftOut: z.array(z.string()).max(100),
})

export const sourcesSchema: z.ZodType<SourceText[]> = z.array(
  z.object({ source: z.string(), label: z.string(), since: index, text: z.string() }),
)

const recordingInfo = z.object({
  id: index,
  ordinal: index,
  step: absentOr(index),
  revision: index,
  ops: index,
  hasBackward: z.boolean(),
  target: absentOr(anyNumber),
  isShed: z.boolean(),
  isTruncated: z.boolean(),
  isWrong: absentOr(z.boolean()),
})

const valueOrNone = z.int().min(NONE)
const finding: z.ZodType<Finding> = siteSchema.extend({
  kind: z.enum(FINDING_KINDS),
  cause: absentOr(z.enum(FINDING_CAUSES)),
  op: absentOr(z.string()),
  sources: z.array(z.string()),
  message: z.string(),
  hint: z.string(),
  step: absentOr(index),
  at: absentOr(
    z.object({
      recording: index,
      value: index,
      element: absentOr(z.array(index)),
      pass: absentOr(index),
      direction: z.enum(['forward', 'backward']),
    }),
  ),
  gap: absentOr(z.object({ source: valueOrNone, target: valueOrNone, from: valueOrNone, to: valueOrNone })),
})

/** A later release may know more kinds. Its files still open, without those findings. */
const findings = z.array(z.unknown()).transform((all) => all.flatMap((it) => finding.safeParse(it).data ?? []))

export const runsSchema: z.ZodType<RunInfo[]> = z.array(
  z
    .object({
      id: index,
      source: z.string(),
      label: z.string(),
      recordings: z.array(recordingInfo),
      dropped: index,
      budgetBytes: index,
      findings: absentOr(findings),
    })
    .transform((run) => ({ ...run, isRunning: false })),
)

export const valuesSchema: z.ZodType<SavedValues> = z.object({ first: float64s, statistics: float64s, offsets: int32s })

const part = z.object({ amount: anyNumber, share: anyNumber })
const path = part
  .extend({ values: z.array(index), positions: z.array(index) })
  .refine(({ values, positions }) => values.length === positions.length + 1, 'a path needs a position for each hop')

export const pathsSchema: z.ZodType<SavedPaths[]> = z.array(
  z.object({
    pass: index,
    source: index,
    shares: z.object({
      paths: z.array(path).max(1000),
      remainder: part,
      total: anyNumber,
      count: anyNumber,
      log10Count: anyNumber,
      isExhaustive: z.boolean(),
    }),
  }),
)

function isWhole(history: TrainingHistory): boolean {
  const { step, steps, sources, tracked } = history
  const ascends = (column: Float64Array): boolean =>
    column.every((it, row) => Number.isSafeInteger(it) && it >= (column[row - 1] ?? 0) && it <= steps)
  return (
    ascends(step) &&
    ROW_COLUMNS.every((name) => history[name].length === step.length) &&
    sources.every((source) => MEASURES.every((name) => source[name].length === step.length)) &&
    tracked.every((series) => series.value.length === series.step.length && ascends(series.step))
  )
}

export const trainingSchema: z.ZodType<TrainingHistory> = z
  .object({
    run: index,
    steps: index,
    firstWrongStep: absentOr(index),
    ...columnsOf(ROW_COLUMNS, () => float64s),
    sources: z.array(
      z.object({
        name: z.string(),
        shape: shapeSchema,
        variable: z.int(),
        site: absentOr(siteSchema),
        ...columnsOf(MEASURES, () => float32s),
      }),
    ),
    hasOmittedSources: z.boolean(),
    tracked: z.array(z.object({ name: z.string(), step: float64s, value: float64s })),
  })
  .transform((history, context) => {
    if (!isWhole(history))
      context.addIssue({ code: 'custom', message: 'its columns differ in length or are out of order' })
    return history
  })
