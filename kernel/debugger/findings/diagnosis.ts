import type { FindingCause, FindingKind } from '../../../shared/findings/finding.ts'

/** What a detector concludes. It becomes a `Finding` once it is placed in the code and in a recording. */
export interface Diagnosis {
  readonly kind: FindingKind
  readonly cause?: FindingCause
  readonly op?: string
  /** The place to blame, as an id in `sites`. */
  readonly site: number
  readonly sources: readonly string[]
  readonly message: string
  readonly hint: string
  /** The runtime id of the tensor to select. */
  readonly tensor?: number
  /** The index of that tensor's element which shows the fault. */
  readonly element?: readonly number[]
  /** The op's gradient rule is at fault, and not its result. */
  readonly isBackward?: boolean
  /** As in a `FindingGap`, with runtime ids. */
  readonly gap?: { readonly source: number; readonly from: number; readonly to: number | undefined }
}

/** How a suspicion has fared over the passes of its loop. */
export interface Course {
  /** It has held since the loop's first pass. */
  readonly isFromStart: boolean
  /** How many examined passes in a row have shown it. */
  readonly sightings: number
  /** The best recent loss. */
  readonly loss: number
  /** That loss as a share of the first one. It is negative where a loss has fallen by more than its size. */
  readonly remaining: number
  /** A later pass had a NaN or Inf, or training diverged. */
  readonly endedBadly: boolean
}

/** A diagnosis from one pass, which later passes may confirm or clear. */
export interface Suspicion extends Diagnosis {
  /** Whether it deserves a finding, given how training went. */
  holds(course: Course): boolean
}
