// Reads and writes Jupyter's notebook format, versions 4.0 to 4.5, laid out as Jupyter does so that diffs are small.
import { z } from 'zod'
import { type Cell, CELL_ID, CELL_TYPES, newCellId, type Notebook } from './document.ts'
import { isRich, type MimeBundle, type Output } from './outputs.ts'

/** A file that is not a notebook. The message completes "The file cannot be opened: …". */
export class NotebookFormatError extends Error {}

const FIRST_VERSION_WITH_IDS = 5

function isLines(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((line) => typeof line === 'string')
}

function isJsonMime(mime: string): boolean {
  return /^application\/(.*\+)?json$/.test(mime)
}

function mapBundle(bundle: MimeBundle, map: (mime: string, value: unknown) => unknown): MimeBundle {
  return Object.fromEntries(Object.entries(bundle).map(([mime, value]) => [mime, map(mime, value)]))
}

const text = z
  .union([z.string(), z.array(z.string())], { error: 'expected a string or a list of strings' })
  .transform((value) => (typeof value === 'string' ? value : value.join('')))
const fields = z.record(z.string(), z.unknown())
const bundle = fields.transform((data) =>
  mapBundle(data, (mime, value) => (!isJsonMime(mime) && isLines(value) ? value.join('') : value)),
)
const count = z.number().int().nonnegative().nullable().default(null)
const metadata = fields.default({})

const fileOutput = z.discriminatedUnion('output_type', [
  z.looseObject({ output_type: z.literal('stream'), name: z.string(), text }),
  z.looseObject({ output_type: z.literal('display_data'), data: bundle, metadata }),
  z.looseObject({ output_type: z.literal('execute_result'), data: bundle, metadata, execution_count: count }),
  z.looseObject({
    output_type: z.literal('error'),
    ename: z.string(),
    evalue: z.string(),
    traceback: z.array(z.string()),
  }),
])

const fileCell = z.looseObject({
  cell_type: z.enum(CELL_TYPES),
  id: z.unknown().optional(),
  source: text,
  metadata,
  outputs: z.array(fileOutput).default([]),
  execution_count: count,
})

const file = z.looseObject({
  nbformat: z.literal(4),
  nbformat_minor: z.number().int().nonnegative().default(0),
  metadata,
  cells: z.array(fileCell),
})

function parseJson(content: string): unknown {
  if (content.trim() === '') throw new NotebookFormatError('it is empty')
  try {
    return JSON.parse(content)
  } catch (error) {
    const marker = /^<{7} /m.exec(content)
    const position = marker?.index ?? /position (\d+)/.exec(String(error))?.[1]
    const where = position === undefined ? '' : ` on line ${content.slice(0, Number(position)).split('\n').length}`
    if (marker) throw new NotebookFormatError(`it has an unresolved merge conflict${where}`)
    // The parser quotes the file, line breaks and control characters included.
    const detail = (error as Error).message.replace(/[\s\p{Cc}]+/gu, ' ')
    throw new NotebookFormatError(`it is not valid JSON${where} (${detail})`)
  }
}

function checkVersion(json: unknown): void {
  const version = (json as { nbformat?: unknown } | null)?.nbformat
  if (version === undefined) throw new NotebookFormatError('it is JSON, but not a notebook: it has no "nbformat" field')
  if (typeof version === 'number' && version !== 4) {
    const advice = version < 4 ? '. Convert it with "jupyter nbconvert --to notebook"' : ''
    throw new NotebookFormatError(`it is in nbformat ${version}, and Tapescope reads nbformat 4${advice}`)
  }
}

function describeIssue({ path, message }: z.core.$ZodIssue): string {
  const isInCell = path[0] === 'cells' && typeof path[1] === 'number'
  const field = z.core.toDotPath(isInCell ? path.slice(2) : path)
  const place = [isInCell && `cell ${Number(path[1]) + 1}`, field && `"${field}"`].filter(Boolean).join(', ')
  return `${place} is malformed (${message})`
}

export function parseNotebook(content: string): Notebook {
  const json = parseJson(content.replace(/^\uFEFF/, ''))
  checkVersion(json)
  const parsed = file.safeParse(json)
  if (!parsed.success) throw new NotebookFormatError(describeIssue(parsed.error.issues[0]))

  const taken = new Set<string>()
  const { nbformat: _, nbformat_minor, metadata, cells, ...otherFields } = parsed.data
  const readCell = ({ cell_type, id, source, outputs, execution_count, ...rest }: (typeof cells)[number]): Cell => {
    const ownId = typeof id === 'string' && CELL_ID.test(id) && !taken.has(id) ? id : newCellId()
    taken.add(ownId)
    const saved = outputs.map((output) => (isRich(output) ? { ...output, transient: undefined } : output))
    return { id: ownId, type: cell_type, source, outputs: saved, executionCount: execution_count, otherFields: rest }
  }
  return { cells: cells.map(readCell), metadata, minorVersion: nbformat_minor, otherFields }
}

function splitLines(value: string): string[] {
  return value === '' ? [] : value.split(/(?<=\n)/)
}

function writeOutput(output: Output): object {
  if (output.output_type === 'stream') return { ...output, text: splitLines(output.text) }
  if (!isRich(output)) return output
  const isText = (mime: string): boolean => /^(text\/|image\/svg\+xml$|application\/javascript$)/.test(mime)
  const data = mapBundle(output.data, (mime, value) =>
    typeof value === 'string' && isText(mime) ? splitLines(value) : value,
  )
  return { ...output, data, transient: undefined }
}

function writeCell(cell: Cell, hasId: boolean): object {
  return {
    ...cell.otherFields,
    cell_type: cell.type,
    source: splitLines(cell.source),
    ...(hasId && { id: cell.id }),
    ...(cell.type === 'code' && { execution_count: cell.executionCount, outputs: cell.outputs.map(writeOutput) }),
  }
}

/** JSON with sorted keys and an indent of one. Under our own MIME types a list of numbers takes one line, not thousands. */
function formatJson(value: unknown, indent: string, isOurs: boolean): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value) ?? 'null'
  const inner = `${indent} `
  if (Array.isArray(value)) {
    const isFlat = isOurs && value.every((item) => item === null || typeof item === 'number')
    if (value.length === 0 || isFlat) return JSON.stringify(value)
    return `[\n${value.map((item) => inner + formatJson(item, inner, isOurs)).join(',\n')}\n${indent}]`
  }
  const entries = Object.entries(value).filter(([, item]) => item !== undefined)
  if (entries.length === 0) return '{}'
  const lines = entries
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, item]) => {
      const formatted = formatJson(item, inner, isOurs || key.startsWith('application/vnd.tapescope.'))
      return `${inner}${JSON.stringify(key)}: ${formatted}`
    })
  return `{\n${lines.join(',\n')}\n${indent}}`
}

export function serializeNotebook({ cells, metadata, minorVersion, otherFields }: Notebook): string {
  const written = cells.map((cell) => writeCell(cell, minorVersion >= FIRST_VERSION_WITH_IDS))
  const json = { ...otherFields, cells: written, metadata, nbformat: 4, nbformat_minor: minorVersion }
  return `${formatJson(json, '', false)}\n`
}
