// What the server and a kernel process say to each other.
import { z } from 'zod'
import type { DebugCommand, DebugEvent, SelectedNode } from '../breakpoints/messages.ts'
import { outputSchema } from '../notebook/outputs.ts'
import type { SliderMove } from '../notebook/slider-display.ts'
import type { TapeEvent, TapeRequest, TapeResponse } from '../recording/messages.ts'
import { codeAnswerSchema, type CodeQuestion } from './completion.ts'

/** The server carries what the recorder says without looking inside it. */
const isObject = (value: unknown): boolean => typeof value === 'object' && value !== null

/** One execution of a cell or of a console input. */
export interface RunRequest {
  /** Unique in a kernel. Outputs carry it, however late they come. */
  run: number
  /** The cell's id, or a name for the console input. */
  source: string
  /** What the user calls it, as in "cell 3". */
  label: string
  code: string
  /** Null for console input. */
  executionCount: number | null
  /** What `$node` means in console input. */
  node?: SelectedNode
  /** The run is of this slider's callback, and `code` is empty. */
  slider?: SliderMove
}

export type KernelCommand =
  | ({ type: 'execute' } & RunRequest)
  | { type: 'interrupt' }
  | { type: 'debug'; command: DebugCommand }
  | { type: 'tape-request'; id: number; request: TapeRequest }
  | { type: 'code-question'; id: number; question: CodeQuestion }

const engineSchema = z.object({ instructionSet: z.string(), threads: z.number() })
export type Engine = z.infer<typeof engineSchema>

const run = z.number()

export const kernelEventSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready'), engine: engineSchema }),
  z.object({ type: z.literal('output'), run, output: outputSchema }),
  z.object({ type: z.literal('display-updated'), run, displayId: z.string(), data: z.record(z.string(), z.unknown()) }),
  z.object({
    type: z.literal('finished'),
    run,
    ok: z.boolean(),
    milliseconds: z.number(),
    errorLine: z.number().optional(),
  }),
  z.object({ type: z.literal('debug'), event: z.custom<DebugEvent>(isObject) }),
  z.object({ type: z.literal('tape'), event: z.custom<TapeEvent>(isObject) }),
  /** Follows `finished`, for a cell that recorded anything. It is a small `.tape` file, to keep in the notebook. */
  z.object({ type: z.literal('tape-saved'), run, bytes: z.custom<Uint8Array>((it) => it instanceof Uint8Array) }),
  z.object({ type: z.literal('tape-response'), id: z.number(), response: z.custom<TapeResponse>() }),
  z.object({ type: z.literal('code-answer'), id: z.number(), answer: codeAnswerSchema }),
  z.object({ type: z.literal('tape-failure'), id: z.number(), reason: z.string() }),
])

export type KernelEvent = z.infer<typeof kernelEventSchema>
