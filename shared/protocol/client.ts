// What a page and the server say to each other. The server checks every message that it receives against its schema.
import { z } from 'zod'
import { debugRequestSchema, type DebugState, type LiveTensors, selectedNodeSchema } from '../breakpoints/messages.ts'
import { cellIdSchema, type Edit, type EditedNotebook, userEditSchema } from '../notebook/edits.ts'
import type { MimeBundle, Output } from '../notebook/outputs.ts'
import { sliderMoveSchema } from '../notebook/slider-display.ts'
import { type TapeEvent, tapeRequestSchema, type TapeResponse } from '../recording/messages.ts'
import { type CodeAnswer, MAX_QUESTION_LENGTH } from './completion.ts'
import type { Engine } from './kernel.ts'
import { type LanguageAnswer, languageRequestSchema } from './language.ts'

export const SOCKET_PATH = '/socket'
/** Where a server that was started on a `.tape` file serves it. */
export const TAPE_FILE_PATH = '/tape'
export const MAX_CLIENT_MESSAGE_BYTES = 8 * 1024 * 1024

/** The close code for a notebook that cannot be opened. Trying again would not help. */
export const CLOSE_REFUSED = 4000

export const clientMessageSchema = z.discriminatedUnion('type', [
  /** A page numbers its edits from 1, so that one sent again after a lost connection applies only once. */
  z.object({ type: z.literal('edit'), edit: userEditSchema, serial: z.number().int().positive() }),
  z.object({ type: z.literal('run'), cells: z.array(cellIdSchema).max(100_000) }),
  z.object({ type: z.literal('evaluate'), code: z.string(), node: selectedNodeSchema.optional() }),
  /** Asks for the names that could end this console input. */
  z.object({ type: z.literal('complete'), id: z.number().int(), code: z.string().max(MAX_QUESTION_LENGTH) }),
  z.object({ type: z.literal('slide'), move: sliderMoveSchema }),
  z.object({ type: z.literal('debug'), request: debugRequestSchema }),
  z.object({ type: z.literal('interrupt') }),
  z.object({ type: z.literal('restart') }),
  z.object({ type: z.literal('save') }),
  z.object({ type: z.literal('resolve-conflict'), keep: z.enum(['page', 'disk']) }),
  z.object({ type: z.literal('language-request'), id: z.number().int(), request: languageRequestSchema }),
  z.object({ type: z.literal('tape-request'), id: z.number().int(), request: tapeRequestSchema }),
])

export type ClientMessage = z.infer<typeof clientMessageSchema>

export type KernelStatus =
  | { state: 'starting' }
  | { state: 'idle' | 'busy' | 'interrupting'; engine: Engine }
  | { state: 'dead'; reason: string }

export type SaveStatus = { state: 'saved' | 'unsaved' | 'conflict' } | { state: 'failed'; reason: string }

/** One item of the console's transcript. */
export type ConsoleEntry = { type: 'input'; code: string } | { type: 'output'; output: Output } | { type: 'done' }

/** All that a page needs to catch up. It is the first message on a socket, and is sent again to a page that fell behind. */
export interface Snapshot {
  type: 'snapshot'
  name: string
  /** Tells this notebook from one of the same name in another folder. */
  key: string
  notebook: EditedNotebook
  /** The number of the last edit that `notebook` includes. */
  revision: number
  /** The serial of the last edit from this page that it includes. */
  acknowledged: number
  kernel: KernelStatus
  save: SaveStatus
  console: readonly ConsoleEntry[]
  tape: readonly TapeEvent[]
  debug: DebugState
}

export type ServerMessage =
  | Snapshot
  | { type: 'edit'; revision: number; edit: Edit; origin?: { page: string; serial: number } }
  | { type: 'kernel'; status: KernelStatus }
  | { type: 'save'; status: SaveStatus }
  | { type: 'console'; entry: ConsoleEntry }
  | { type: 'console-display'; displayId: string; data: MimeBundle }
  | { type: 'completions'; id: number; answer: CodeAnswer }
  | { type: 'debug'; state: DebugState }
  | { type: 'tensors'; tensors: LiveTensors }
  | { type: 'language-answer'; id: number; answer?: LanguageAnswer; failure?: string }
  | { type: 'tape'; event: TapeEvent }
  | { type: 'tape-response'; id: number; response: TapeResponse }
  | { type: 'tape-failure'; id: number; reason: string }
  /** The notebook cannot be opened. The socket closes next. */
  | { type: 'refused'; reason: string }
  /** The UI was rebuilt. */
  | { type: 'reload' }
