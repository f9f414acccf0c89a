import { z } from 'zod'

const mimeBundle = z.record(z.string(), z.unknown())

/** The forms of one value, by MIME type. A viewer shows the richest that it knows. */
export type MimeBundle = z.infer<typeof mimeBundle>

const tensorSpan = z.object({ start: z.number(), end: z.number(), tensorId: z.number() })

/** Where a tensor is in the plain text of an object or array. */
export type TensorSpan = z.infer<typeof tensorSpan>

const richFields = {
  data: mimeBundle,
  metadata: mimeBundle,
  /** Means something only to the kernel that made the output, so it is never saved. */
  transient: z
    .object({
      displayId: z.string().optional(),
      tensorId: z.number().optional(),
      spans: z.array(tensorSpan).optional(),
    })
    .optional(),
}

/** An output as nbformat defines it, with its text in one string. Fields that we do not know are kept. */
export const outputSchema = z.discriminatedUnion('output_type', [
  z.object({ output_type: z.literal('stream'), name: z.string(), text: z.string() }),
  z.object({ output_type: z.literal('display_data'), ...richFields }),
  z.object({ output_type: z.literal('execute_result'), execution_count: z.number().nullable(), ...richFields }),
  z.object({ output_type: z.literal('error'), ename: z.string(), evalue: z.string(), traceback: z.array(z.string()) }),
])

export type Output = z.infer<typeof outputSchema>
export type RichOutput = Extract<Output, { data: MimeBundle }>
export type ErrorOutput = Extract<Output, { output_type: 'error' }>

const KEPT_HEAD = 20_000
const KEPT_TAIL = 80_000
const TEXT_CUT = '\n… too much output: only its start and end are kept …\n'

export const MAX_OUTPUTS = 500
export const KEPT_FIRST_OUTPUTS = 100
/** All the text of one cell together, which bounds a cell that prints between displays. */
const MAX_CELL_TEXT = 1_000_000
/** So a cell holds about 32 MB of images. */
const OTHER_DATA_FOR_TEXT = 32
const OUTPUTS_CUT = '… too many outputs: only the first and the latest are kept …\n'

/** Cuts the middle out of a text that is too long to show. Clipping again after appending keeps a single cut. */
export function clipText(text: string): string {
  if (text.length <= KEPT_HEAD + TEXT_CUT.length + KEPT_TAIL) return text
  // Half of a surrogate pair is not text that Python can write.
  const head = text.slice(0, KEPT_HEAD).replace(/[\uD800-\uDBFF]$/, ' ')
  return head + TEXT_CUT + text.slice(-KEPT_TAIL).replace(/^[\uDC00-\uDFFF]/, ' ')
}

function isCutNotice(output: Output): boolean {
  return output.output_type === 'stream' && output.text === OUTPUTS_CUT
}

/** Text costs a page far more to show than an image of the same length. */
function weightOf(output: Output): number {
  if (!isRich(output)) return plainTextOf(output).length
  let weight = 0
  for (const [mime, value] of Object.entries(output.data)) {
    if (typeof value === 'string') weight += value.length / (mime === 'text/plain' ? 1 : OTHER_DATA_FOR_TEXT)
  }
  return weight
}

/** Drops outputs from the middle, in place, until the rest are within the limits. */
function dropExcess(outputs: Output[]): Output[] {
  let weight = outputs.reduce((sum, output) => sum + weightOf(output), 0)
  const isOver = (): boolean => outputs.length > MAX_OUTPUTS || weight > MAX_CELL_TEXT
  if (!isOver() || outputs.length < 3) return outputs
  let cut = outputs.findIndex(isCutNotice)
  if (cut < 0) {
    cut = weight > MAX_CELL_TEXT ? 1 : KEPT_FIRST_OUTPUTS
    outputs.splice(cut, 0, { output_type: 'stream', name: 'stderr', text: OUTPUTS_CUT })
  }
  while (isOver() && cut + 2 < outputs.length) weight -= weightOf(outputs.splice(cut + 1, 1)[0])
  return outputs
}

/** Adds an output, joining it to a stream that it continues. The result is bounded however often this is called. */
export function appendOutput(outputs: readonly Output[], output: Output): Output[] {
  if (output.output_type !== 'stream') return dropExcess([...outputs, output])
  const last = outputs.at(-1)
  const continues = last?.output_type === 'stream' && last.name === output.name
  const text = clipText(continues ? last.text + output.text : output.text)
  return dropExcess([...(continues ? outputs.slice(0, -1) : outputs), { ...output, text }])
}

export function isRich(output: Output): output is RichOutput {
  return output.output_type === 'display_data' || output.output_type === 'execute_result'
}

/** What a terminal shows for an output. */
export function plainTextOf(output: Output): string {
  if (output.output_type === 'stream') return output.text
  if (output.output_type === 'error') return `${output.traceback.join('\n')}\n`
  const text = output.data['text/plain']
  return typeof text === 'string' ? `${text}\n` : ''
}

/** An error that comes from Tapescope itself and not from a line of the user's code. */
export function noticeOutput(ename: string, evalue: string): ErrorOutput {
  return { output_type: 'error', ename, evalue, traceback: `${ename}: ${evalue}`.split('\n') }
}
