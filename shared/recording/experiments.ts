/** What a viewer may ask the kernel to try on a recording, and what comes of it. Values are rows of that recording. */
import { z } from 'zod'
import type { Summary } from './summary.ts'

export const MAX_CHANGES = 64
export const MAX_REPORTED = 256
export const REPLAY_DTYPES = ['float64', 'float16', 'bfloat16'] as const
export type ReplayDType = (typeof REPLAY_DTYPES)[number]

const index = z.int().nonnegative()
/** `pass` is absent for a recording with no backward pass. */
const subject = { recording: index, pass: index.optional() }
const anyNumber = z.custom<number>((value) => typeof value === 'number')

const changeSchema = z.discriminatedUnion('kind', [
  /** `element` is a row-major position. Without it, every element changes. */
  z.object({ kind: z.enum(['set', 'scale', 'add']), value: index, element: index.optional(), amount: anyNumber }),
  /** No gradient goes back from the op that made `value` to its input at `position`. */
  z.object({ kind: z.literal('cut'), value: index, position: index }),
])
export type Change = z.infer<typeof changeSchema>

export const experimentRequestSchemas = [
  /** Checks one element of a value's gradient, and the rule of the op that made it. */
  z.object({ type: z.literal('check-value'), ...subject, value: index, element: index }),
  /** Checks the rules of a pass from its step number `from` on, for a second or so. */
  z.object({ type: z.literal('check-rules'), ...subject, from: index }),
  /** Checks the largest element of each source's gradient. */
  z.object({ type: z.literal('check-sources'), ...subject }),
  z.object({
    type: z.literal('what-if'),
    ...subject,
    changes: z.array(changeSchema).max(MAX_CHANGES),
    report: z.array(index).max(MAX_REPORTED),
  }),
  z.object({ type: z.literal('precision'), ...subject, dtype: z.enum(REPLAY_DTYPES) }),
] as const

export type ExperimentRequest = z.infer<(typeof experimentRequestSchemas)[number]>

export function isExperiment(request: { readonly type: string }): request is ExperimentRequest {
  return experimentRequestSchemas.some(({ shape }) => shape.type.value === request.type)
}

/**
 * `kink`: the slopes on the two sides differ, or one is not finite. `non-finite`: the rule makes a NaN or Inf from finite
 * gradients. `unchecked`: finite differences cannot tell.
 */
export type Verdict = 'agrees' | 'disagrees' | 'kink' | 'non-finite' | 'unchecked'

/** One element of a gradient by both methods, in float64. */
export interface Slopes {
  readonly verdict: Verdict
  readonly element: number
  readonly analytic: number
  readonly numeric: number
}

/** What the rule of the op that made `value` sends to `input`. The element is one at fault, if any is. */
export interface RuleCheck extends Slopes {
  readonly value: number
  readonly input: number
  /** How many elements of the op's result lay on a kink, and were left out. */
  readonly kinks: number
  /** Why it is unchecked. */
  readonly reason?: string
}

/** The target's gradient by one element of a value. */
export interface ValueCheck extends Slopes {
  readonly value: number
  /** What the pass itself gave, or undefined if no gradient arrived. */
  readonly recorded: number | undefined
  /** If all of the difference goes by ways that the tape does not follow, the first value on one of them. */
  readonly untapedAt?: number
  /** Otherwise the first rule on the way that is to blame. */
  readonly culprit?: RuleCheck
}

export interface RuleTally {
  /** How many backward steps the pass has, and the number of the first that is still to check. */
  readonly steps: number
  readonly next: number
  /** The rules that did not simply agree, in the order of the pass. A disagreement ends the check. */
  readonly remarks: readonly RuleCheck[]
}

/** A tensor as recorded and as replayed. A gradient that did not arrive is absent. */
export interface Difference {
  readonly before: Summary | undefined
  readonly after: Summary | undefined
  /** ‖after − before‖ / ‖before‖. */
  readonly change: number
  /** The elements that moved most, by row-major position. */
  readonly elements: readonly { readonly element: number; readonly before: number; readonly after: number }[]
}

export interface Outcome {
  readonly value: number
  readonly forward: Difference
  readonly gradient: Difference
}

/** A place where a replay parts from the one in float64. */
export interface AccuracyLoss {
  readonly kind: 'non-finite' | 'underflow' | 'rounding'
  /** The value that suffers or, going backward, the output of the op whose rule it is. */
  readonly value: number
  /** `sum` is the addition of the gradients that meet at a value. */
  readonly stage: 'value' | 'rule' | 'sum'
  /** The value that the rule sends to. */
  readonly input?: number
  /** How many of `size` elements became NaN, Inf or 0. */
  readonly count: number
  readonly size: number
  /** The relative error of what went in, and of what came out. */
  readonly errorBefore: number
  readonly error: number
  readonly example: { readonly exact: number; readonly got: number }
}

/** A result in float64 (`before`) and in the other dtype (`after`). */
export interface Accuracy {
  readonly value: number
  readonly isGradient: boolean
  readonly difference: Difference
  /** It is 0 in exact arithmetic, so both are rounding errors. */
  readonly isNoise: boolean
}

/** `caveats` are sentences about what the replay could not follow. */
export type ExperimentResponse =
  | { readonly type: 'check-value'; readonly gradient: ValueCheck; readonly rules: readonly RuleCheck[] }
  | { readonly type: 'check-rules'; readonly tally: RuleTally }
  | { readonly type: 'check-sources'; readonly gradients: readonly ValueCheck[] }
  | { readonly type: 'what-if'; readonly outcomes: readonly Outcome[]; readonly caveats: readonly string[] }
  | {
      readonly type: 'precision'
      readonly results: readonly Accuracy[]
      /** The gravest few of `lossCount`, in the order in which they ran. `worst` is an index among them. */
      readonly losses: readonly AccuracyLoss[]
      readonly worst: number | undefined
      readonly lossCount: number
      readonly caveats: readonly string[]
    }
