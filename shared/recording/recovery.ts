/** Putting the live variables back to how they were before a recorded step. */
import { z } from 'zod'

export const recoveryRequestSchemas = [
  z.object({ type: z.literal('restore'), recording: z.int().nonnegative() }),
  /** Takes back the restores since the last update. */
  z.object({ type: z.literal('undo-restore') }),
] as const

export type RecoveryRequest = z.infer<(typeof recoveryRequestSchemas)[number]>

export interface Restoration {
  readonly step: number
  /** How many were put back. */
  readonly variables: number
  readonly optimizers: number
  /** The names in `$batch`, and those of the step's data that did not fit the memory budget. */
  readonly batch: readonly string[]
  readonly lost: readonly string[]
  /** The variables that had a NaN or Inf already, in their values or in their optimizer's state. */
  readonly spoilt: readonly string[]
}

export type RecoveryResponse =
  { readonly type: 'restore'; readonly restoration: Restoration } | { readonly type: 'undo-restore' }
