// What pages, the server and the kernel say about breakpoints, pauses and the notebook's variables.
import { z } from 'zod'
import type { DType } from '../dtype.ts'
import type { Site } from '../recording/format.ts'
import type { Shape } from '../shape.ts'
import { type Breakpoints, breakpointsSchema } from './settings.ts'

export type PauseReason =
  | { readonly kind: 'step' | 'op' | 'line' }
  /** `heldBy` names the input that brought it, if the op did not make it. */
  | { readonly kind: 'non-finite'; readonly what: 'NaN' | 'Inf'; readonly heldBy?: string; readonly input?: string }
  | { readonly kind: 'copy'; readonly from: string; readonly to: string }
  | { readonly kind: 'above' | 'below'; readonly bound: number; readonly size: number; readonly input: string }

/** Code is paused just after an op ran, or just after the backward pass went through it. */
export interface Pause {
  readonly id: number
  readonly reason: PauseReason
  readonly direction: 'forward' | 'backward'
  readonly op: string
  readonly site: Site | undefined
  /** The op's output in the recording so far. Absent if the recorder has reached its limit. */
  readonly place: { readonly recording: number; readonly value: number } | undefined
}

const value = z.int().nonnegative()

/** The node that is selected in the panel, as values of a recording. */
export const selectedNodeSchema = z.object({
  recording: value,
  op: z.string(),
  inputs: z.array(value),
  output: value,
  outputs: z.array(value),
  gradient: value.nullable(),
  inputGradients: z.array(value.nullable()),
})

export type SelectedNode = z.infer<typeof selectedNodeSchema>

/** A tensor that the notebook's scope keeps alive. */
export interface LiveTensor {
  /** As in `layers[0].w`. */
  readonly path: string
  readonly tensor: number
  readonly kind: 'tensor' | 'variable' | 'frozen variable'
  readonly dtype: DType
  readonly shape: Shape
  readonly device: string
  readonly bytes: number
  /** The path of an earlier row that has the same elements. */
  readonly sharesWith: string | undefined
}

/** The last that is known of the process behind a device. */
export interface WorkerHealth {
  readonly state: 'alive' | 'unresponsive' | 'lost'
  readonly address: string
  readonly detail?: string
}

/** A device that keeps its tensors outside the kernel's heap, as TensorFlow's do. */
export interface ExternalDevice {
  readonly device: string
  readonly bytesInUse?: number
  readonly health?: WorkerHealth
}

export interface LiveTensors {
  /** The largest, if there are too many to list. */
  readonly rows: readonly LiveTensor[]
  readonly count: number
  /** Shared elements count once. */
  readonly bytesByDevice: readonly { readonly device: string; readonly bytes: number }[]
  readonly engines?: readonly ExternalDevice[]
  /** The scope holds more objects than were searched. */
  readonly isPartial: boolean
}

export const debugRequestSchema = z.discriminatedUnion('type', [
  /** Replaces the fields that are given. */
  z.object({ type: z.literal('set'), breakpoints: breakpointsSchema.partial() }),
  /** It names the pause, so that two tabs which answer the same one do not skip the next. */
  z.object({ type: z.literal('resume'), pause: z.int(), action: z.enum(['step', 'continue', 'abort']) }),
  z.object({ type: z.literal('list-tensors') }),
])

export type DebugRequest = z.infer<typeof debugRequestSchema>

export interface DebugState {
  readonly breakpoints: Breakpoints
  readonly pause: Pause | undefined
  /** The raw ops that the kernel knows. */
  readonly opNames: readonly string[]
}

export type DebugCommand =
  | { readonly type: 'set'; readonly breakpoints: Breakpoints }
  | { readonly type: 'resume'; readonly action: 'step' | 'continue' }
  /** Console input, to run at once beside the paused code. */
  | { readonly type: 'evaluate'; readonly run: number; readonly code: string }
  | { readonly type: 'stop-evaluating' }
  | { readonly type: 'list-tensors' }

export type DebugEvent =
  | { readonly type: 'paused'; readonly pause: Pause }
  | { readonly type: 'resumed' }
  | { readonly type: 'evaluated' }
  | { readonly type: 'op-names'; readonly opNames: readonly string[] }
  | { readonly type: 'tensors'; readonly tensors: LiveTensors }
