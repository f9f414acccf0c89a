// What a page asks of TypeScript's language server. The server has the cells' text, so a request only points into one.
import { z } from 'zod'
import { cellIdSchema } from '../notebook/edits.ts'

export const MAX_CHECKED_CELLS = 100

const count = z.int32().nonnegative()
/** Both count from 0, and characters are UTF-16 code units. */
const positionSchema = z.object({ line: count, character: count })
const place = { cell: cellIdSchema, position: positionSchema }

export const languageRequestSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('complete'), ...place }),
  /** The type and documentation of one of the completions at a place. */
  z.object({ type: z.literal('describe'), ...place, label: z.string() }),
  z.object({ type: z.literal('hover'), ...place }),
  z.object({ type: z.literal('signature'), ...place }),
  z.object({ type: z.literal('check'), cells: z.array(cellIdSchema).max(MAX_CHECKED_CELLS) }),
])

export type LanguageRequest = z.infer<typeof languageRequestSchema>
export type Position = z.infer<typeof positionSchema>

export interface Range {
  readonly start: Position
  readonly end: Position
}

export interface Completion {
  readonly label: string
  readonly kind: string
  /** Lower comes first: a cell's own names before the globals. */
  readonly order: string
  /** Present if more than the word at the caret is replaced, or with other text than the label. */
  readonly edit?: { readonly range?: Range; readonly text: string }
}

export interface Description {
  /** TypeScript. */
  readonly code: string
  /** Markdown. */
  readonly documentation: string
}

export interface Signature extends Description {
  /** Where in `code` the argument at the caret is. */
  readonly parameter?: readonly [from: number, to: number]
  readonly overload: readonly [index: number, count: number]
}

export interface Problem {
  readonly range: Range
  readonly message: string
}

export interface LanguageAnswers {
  complete: readonly Completion[]
  describe: Description | undefined
  hover: (Description & { readonly range?: Range }) | undefined
  signature: Signature | undefined
  /** In the order of the request's cells. */
  check: readonly (readonly Problem[])[]
}

export type LanguageAnswer = LanguageAnswers[keyof LanguageAnswers]
