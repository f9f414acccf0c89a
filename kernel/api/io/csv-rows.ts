import { getHeapStatistics } from 'node:v8'
import type Papa from 'papaparse'
import { invalid } from '../../runtime/errors.ts'
import { isNumber } from './csv-numbers.ts'
import type { CsvOptions } from './csv-options.ts'
import { tooLarge } from './failures.ts'

/** A row that is not empty. Its number is the one that a spreadsheet shows, so empty rows count. */
export interface Row {
  readonly number: number
  readonly cells: string[]
}

/** In order of preference: commas also turn up inside numbers and names, and the others seldom do. */
const DELIMITERS = ['\t', ';', '|', ',']
/** Stands for the delimiter of a file with one column. */
const NO_DELIMITER = '\x1f'
const SAMPLE_ROWS = 200
const SAMPLE_CHARACTERS = 2 ** 20

const HEAP_BYTES_PER_ROW = 300
const HEAP_BYTES_PER_CELL = 40

/** The most common value, and of those the latest: what comes first in a file may be a title. */
export function commonest(values: readonly number[]): { value: number; count: number } {
  const counts = new Map<number, number>()
  let best = { value: 0, count: 0 }
  for (const value of values) {
    const count = (counts.get(value) ?? 0) + 1
    counts.set(value, count)
    if (count >= best.count) best = { value, count }
  }
  return best
}

/** Running out of heap ends the process, so the cells are counted before any is made. */
function checkRoom(text: string, delimiter: string): void {
  let room = getHeapStatistics().total_available_size
  const separator = delimiter.charCodeAt(0)
  for (let index = 0; index < text.length && room > 0; index++) {
    const code = text.charCodeAt(index)
    if (code === separator) room -= HEAP_BYTES_PER_CELL
    else if (code === 10) room -= HEAP_BYTES_PER_ROW
  }
  if (room > 0) return
  throw tooLarge("The table has more cells than fit in JavaScript's heap. Split the file, or convert it to .npy.")
}

function split(papa: typeof Papa, text: string, delimiter: string): { rows: Row[]; badQuoteRow: number | undefined } {
  // Papa Parse takes a quote for text unless it is the first character of its cell, so `a, "b"` needs help.
  const separator = `\\u${delimiter.charCodeAt(0).toString(16).padStart(4, '0')}`
  const quotedCell = new RegExp(`(^|${separator}) *("[^"]*(?:""[^"]*){0,10000}")`, 'gm')
  const tidy = text.includes(' "') ? text.replace(quotedCell, '$1$2') : text
  const { data, errors } = papa.parse<string[]>(tidy, { delimiter, newline: '\n' })
  const rows: Row[] = []
  data.forEach((cells, index) => {
    for (let column = 0; column < cells.length; column++) cells[column] = cells[column].trim()
    if (cells.some((cell) => cell !== '')) rows.push({ number: index + 1, cells })
  })
  return { rows, badQuoteRow: errors.length > 0 ? (errors[0].row ?? 0) + 1 : undefined }
}

function guessDelimiter(papa: typeof Papa, text: string, options: CsvOptions, keep: (row: Row) => boolean): string {
  const sample = text.slice(0, SAMPLE_CHARACTERS)
  const sampleRows = (delimiter: string): Row[] =>
    split(papa, sample, delimiter).rows.filter(keep).slice(0, SAMPLE_ROWS)
  const candidates = DELIMITERS.filter(
    (delimiter) => sample.includes(delimiter) && (delimiter !== options.decimal || sample.includes('"')),
  )
  let best = { delimiter: NO_DELIMITER, score: 0 }
  for (const delimiter of candidates) {
    const rows = sampleRows(delimiter)
    const widths = rows.map((row) => row.cells.length)
    const { value: width, count } = commonest(widths)
    // A delimiter that splits only the first row still beats none: the other rows are then reported as short.
    const score = width > 1 ? count / rows.length : Number(widths[0] > 1) / (2 * SAMPLE_ROWS)
    if (score > best.score) best = { delimiter, score }
  }
  if (best.score > 1 / SAMPLE_ROWS) return best.delimiter

  const lines = sampleRows(NO_DELIMITER).map((row) => row.cells[0].split(/[ \t]+/))
  const numericLines = lines.filter((words) => words.length > 1 && words.every(isNumber))
  return numericLines.length > 0 && numericLines.length >= (lines.length - 1) / 2 ? ' ' : best.delimiter
}

/** Splits text into rows of trimmed cells, without the empty rows and those that the options skip. */
export async function splitRows(source: string, options: CsvOptions): Promise<{ rows: Row[]; delimiter: string }> {
  const { default: papa } = await import('papaparse')
  // Excel's "sep=" line and a Markdown code fence become empty rows, so that the rest keep their numbers.
  const declared = /^"?sep=([^\w\n"])"?(?=\n)/i.exec(source)
  let text = source.slice(declared?.[0].length ?? 0)
  if (text.trimStart().startsWith('```')) text = text.replace(/^```\w*$/gm, '')

  const { skipRows = 0, skipFooter = 0 } = options
  const skipped = new Set(typeof skipRows === 'number' ? [] : skipRows)
  const keep = (row: Row): boolean => (typeof skipRows === 'number' ? row.number > skipRows : !skipped.has(row.number))
  const delimiter = options.delimiter ?? declared?.[1] ?? guessDelimiter(papa, text, options, keep)
  checkRoom(text, delimiter)
  if (delimiter === ' ') {
    text = text.replace(/"[^"]*"|[ \t]+/g, (match, at: number) => {
      if (match[0] === '"') return match
      const isAtEdge = (text[at - 1] ?? '\n') === '\n' || (text[at + match.length] ?? '\n') === '\n'
      return isAtEdge ? '' : '\t'
    })
    // NumPy's savetxt starts its header with "# ", which is not a cell.
    text = text.replace(/^#\t/gm, '# ')
  }

  const { rows, badQuoteRow } = split(papa, text, delimiter === ' ' ? '\t' : delimiter)
  if (badQuoteRow !== undefined) {
    throw invalid(
      `A quoted cell in row ${badQuoteRow} is not closed, or has text after its closing quote. ` +
        'Write a quote inside a cell as "".',
    )
  }
  const kept = rows.filter(keep)
  return { rows: kept.slice(0, Math.max(0, kept.length - skipFooter)), delimiter }
}
