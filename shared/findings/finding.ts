import type { Site } from '../recording/format.ts'

export const FINDING_KINDS = [
  'disconnected',
  'non-finite-forward',
  'non-finite-backward',
  'zero-gradient',
  'vanishing',
  'exploding',
  'suspicious-broadcast',
  'probabilities-as-logits',
  'symmetric-units',
  'wrong-custom-gradient',
  'device-copies',
] as const
export type FindingKind = (typeof FINDING_KINDS)[number]

/** Why a source is `disconnected`. */
export const FINDING_CAUSES = [
  'not-watched',
  'non-trainable',
  'outside-tape',
  'left-the-tape',
  'integer-dtype',
  'non-differentiable',
  'stop-gradient',
  'assigned',
  'unused',
] as const
export type FindingCause = (typeof FINDING_CAUSES)[number]

/** Where a recording shows a finding. The recording may since have been dropped to meet the memory budget. */
export interface FindingPlace {
  readonly recording: number
  /** The output of the op to blame, or else the variable or tensor. */
  readonly value: number
  /** The index of its element that shows the fault. */
  readonly element?: readonly number[]
  /** The backward pass in which the fault showed. */
  readonly pass?: number
  /** Whether the op's result is at fault, or its gradient rule. */
  readonly direction: 'forward' | 'backward'
}

/** The path that a disconnected source would have had, as values of the finding's recording, or NONE if not in it. */
export interface FindingGap {
  readonly source: number
  readonly target: number
  /** The last value before the cut: the source or a descendant of it. */
  readonly from: number
  /** The first value after the cut: the target or an ancestor of it. NONE if the source is simply unused. */
  readonly to: number
}

/** One root cause of trouble with gradients, at the place in the user's code that is to blame. */
export interface Finding extends Site {
  readonly kind: FindingKind
  readonly cause?: FindingCause
  /** The raw name of the forward op to blame. */
  readonly op?: string
  /** The names of the variables or tensors whose gradient suffers. */
  readonly sources: readonly string[]
  /** What happened, with the numbers that show it. Plain text, with code between backticks. */
  readonly message: string
  /** What to change, in the same form. */
  readonly hint: string
  /** The step in which it first showed, from 1, if the run took steps. */
  readonly step?: number
  readonly at?: FindingPlace
  readonly gap?: FindingGap
}

const TITLES: Record<FindingKind, string> = {
  disconnected: 'No gradient',
  'non-finite-forward': 'NaN or Inf in the forward pass',
  'non-finite-backward': 'NaN or Inf in the backward pass',
  'zero-gradient': 'Zero gradient',
  vanishing: 'Vanishing gradient',
  exploding: 'Exploding gradient',
  'suspicious-broadcast': 'Suspicious broadcast',
  'probabilities-as-logits': 'Probabilities used as logits',
  'symmetric-units': 'Identical units',
  'wrong-custom-gradient': 'Wrong custom gradient',
  'device-copies': 'Repeated copies between devices',
}

/** A few words for a heading. */
export function titleOf({ kind }: Pick<Finding, 'kind'>): string {
  return TITLES[kind]
}

export function isFindingKind(text: string): text is FindingKind {
  return Object.hasOwn(TITLES, text)
}
