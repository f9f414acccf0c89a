// Reads and writes Jupyter's notebook format, versions 4.0 to 4.5, laid out as Jupyter does so that diffs are small.
import { z } from 'zod'
import { type Cell, CELL_ID, CELL_TYPES, type Notebook } from './document.ts'
import { JsonText, Lines, Moved, withoutPythonWords } from './json-text.ts'
import { isRich, type MimeBundle, type Output } from './outputs.ts'

/** A file that is not a notebook. The message completes "The file cannot be opened: …". */
export class NotebookFormatError extends Error {}

const FIRST_VERSION_WITH_IDS = 5
/** Deeper values would overflow the stack of whatever copies or sends them. */
const MAX_DEPTH = 200

/** A notebook keeps its file's text under this key of `otherFields`. As a symbol it is copied, but never sent. */
const ORIGINAL = Symbol('original')

interface Original {
  readonly text: JsonText
  /** Each cell's index in the text, by id. */
  readonly places: ReadonlyMap<string, number>
}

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
/** The object is passed on as it is: a copy would lose a key named `__proto__`. */
const fields = z.custom<Record<string, unknown>>(
  (value) => typeof value === 'object' && value !== null && !Array.isArray(value),
  'expected an object',
)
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
    return JSON.parse(withoutPythonWords(content))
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

function checkDepth(json: unknown): void {
  let level = [json]
  for (let depth = 0; level.length > 0; depth++) {
    if (depth > MAX_DEPTH) throw new NotebookFormatError(`its JSON is nested more than ${MAX_DEPTH} deep`)
    level = level.flatMap((value) =>
      Object.values(value as object).filter((it) => typeof it === 'object' && it !== null),
    )
  }
}

/** The same at each reading (FNV-1a), so that a cell is still known after a reload of a file that stores no ids. */
function idFor(source: string, taken: ReadonlySet<string>): string {
  let hash = 0x811c9dc5
  for (let at = 0; at < source.length; at++) hash = Math.imul(hash ^ source.charCodeAt(at), 0x01000193)
  for (; ; hash++) {
    const id = (hash >>> 0).toString(16).padStart(8, '0')
    if (!taken.has(id)) return id
  }
}

/** `ids` gives the cells the ids that they had before they were written. */
export function parseNotebook(given: string, ids: readonly string[] = []): Notebook {
  const content = given.replace(/^\uFEFF/, '')
  const json = parseJson(content)
  checkVersion(json)
  checkDepth(json)
  const parsed = file.safeParse(json)
  if (!parsed.success) throw new NotebookFormatError(describeIssue(parsed.error.issues[0]))

  const taken = new Set<string>()
  const { nbformat: _, nbformat_minor, metadata, cells, ...otherFields } = parsed.data
  const read = cells.map(({ cell_type, id: stored, source, outputs, execution_count, ...rest }, index): Cell => {
    const id = ids[index] ?? stored
    const ownId = typeof id === 'string' && CELL_ID.test(id) && !taken.has(id) ? id : idFor(source, taken)
    taken.add(ownId)
    const saved = outputs.map((output) => (isRich(output) ? { ...output, transient: undefined } : output))
    return { id: ownId, type: cell_type, source, outputs: saved, executionCount: execution_count, otherFields: rest }
  })
  // Some tools write ids under an older version, which Jupyter's validator refuses.
  const hasIds = cells.some(({ id }) => id !== undefined)
  const minorVersion = hasIds ? Math.max(nbformat_minor, FIRST_VERSION_WITH_IDS) : nbformat_minor
  const original: Original = { text: new JsonText(content), places: new Map(read.map(({ id }, index) => [id, index])) }
  return { cells: read, metadata, minorVersion, otherFields: Object.assign(otherFields, { [ORIGINAL]: original }) }
}

function writeOutput(output: Output): object {
  if (output.output_type === 'stream') return { ...output, text: new Lines(output.text) }
  if (!isRich(output)) return output
  const isText = (mime: string): boolean => /^(text\/|image\/svg\+xml$|application\/javascript$)/.test(mime)
  const data = mapBundle(output.data, (mime, value) =>
    typeof value === 'string' && !isJsonMime(mime) ? new Lines(value, isText(mime)) : value,
  )
  return { ...output, data, transient: undefined }
}

function writeCell(cell: Cell, hasId: boolean): object {
  return {
    ...cell.otherFields,
    cell_type: cell.type,
    source: new Lines(cell.source),
    ...(hasId && { id: cell.id }),
    ...(cell.type === 'code' && { execution_count: cell.executionCount, outputs: cell.outputs.map(writeOutput) }),
  }
}

/** What has not changed since the notebook was read keeps its text. */
export function serializeNotebook({ cells, metadata, minorVersion, otherFields }: Notebook): string {
  const original = (otherFields as { [ORIGINAL]?: Original })[ORIGINAL]
  const written = cells.map(
    (cell) => new Moved(writeCell(cell, minorVersion >= FIRST_VERSION_WITH_IDS), original?.places.get(cell.id)),
  )
  const json = { ...otherFields, cells: written, metadata, nbformat: 4, nbformat_minor: minorVersion }
  return (original?.text ?? new JsonText('')).rewrite(json, (key) => key.startsWith('application/vnd.tapescope.'))
}
