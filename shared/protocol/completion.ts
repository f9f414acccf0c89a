// Questions about code that is being typed, which a kernel answers from its live variables.
import { z } from 'zod'

/** Only the end of the code matters, so a page need send no more than this. */
export const MAX_QUESTION_LENGTH = 10_000

/** `cursor` counts UTF-16 code units. */
export interface CodeQuestion {
  readonly kind: 'complete' | 'inspect'
  readonly code: string
  readonly cursor: number
}

export const codeAnswerSchema = z.object({
  /** Names, each of which could replace the code from `start` to the cursor. */
  matches: z.array(z.string()),
  start: z.int(),
  /** For `inspect`: what the name at the cursor holds, if it holds anything. */
  description: z.string().optional(),
})

export type CodeAnswer = z.infer<typeof codeAnswerSchema>
