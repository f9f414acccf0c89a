import { invalid } from '../../runtime/errors.ts'
import { isMissing, isMostlyNumbers, isNumber, provenMark, spellNumber } from './csv-numbers.ts'
import type { CsvOptions } from './csv-options.ts'
import { commonest, type Row } from './csv-rows.ts'
import { quote } from './failures.ts'

/** Every row has a cell for each column. */
export interface Table {
  readonly columns: readonly string[]
  readonly rows: readonly Row[]
}

const SAMPLE_ROWS = 200
const TOTAL_LABEL = /^((grand |sub-?)?totals?|sum|summe|gesamt|totale|totaal|average|mean|итого|合计|合計):?$/i

export function cellsOf(rows: readonly Row[], column: number): string[] {
  return rows.map((row) => row.cells[column] ?? '')
}

function filledCells(row: Row): string[] {
  return row.cells.filter((cell) => cell !== '')
}

/** The number of cells up to the last that is not empty. */
function extentOf(row: Row): number {
  return row.cells.findLastIndex((cell) => cell !== '') + 1
}

function isComment(row: Row, next: Row, width: number): boolean {
  if (!row.cells[0].startsWith('#')) return false
  // "#,name" and NumPy's "# x,y" are headers when data follows them.
  return row.cells.length < width || (/^#[ #]/.test(row.cells[0]) && !next.cells.some(isNumber))
}

function isTitle(row: Row, next: Row, width: number): boolean {
  const filled = filledCells(row)
  // pandas leaves the name of its index column empty.
  if (row.cells[0] === '' && filled.length === width - 1) return false
  // A header that leaves columns unnamed is as wide as the table, and has data below it.
  const numbersBelow = next.cells.filter(isNumber)
  if (row.cells.length >= width && numbersBelow.length > 0 && !countsUp(numbersBelow)) return false
  return filled.length <= width / 2 && !filled.every(isNumber)
}

/** Whether the cells count up as years do, or as the 0, 1, 2… that pandas gives unnamed columns. */
function countsUp(cells: readonly string[]): boolean {
  const first = Number(cells[0])
  const startsRight = first === 0 || (first >= 1800 && first <= 2200)
  return cells.length > 1 && startsRight && cells.every((cell, index) => cell === String(first + index))
}

function detectHeader([first, ...rest]: readonly Row[]): boolean {
  const numbers = first.cells.filter(isNumber)
  if (numbers.length === 0) return true
  const body = rest.slice(0, SAMPLE_ROWS)
  const words = [...first.cells.keys()].filter((at) => !isNumber(first.cells[at]) && !isMissing(first.cells[at]))
  if (countsUp(numbers)) {
    if (numbers.length < filledCells(first).length || first.cells[0] === '') {
      if (!words.some((at) => cellsOf(body, at).includes(first.cells[at]))) return true
    }
  } else if (words.every((at) => cellsOf(body, at).includes(first.cells[at]))) {
    // Any text in the row turns up again below it, as a class label does and a column's name does not.
    return false
  }
  throw invalid(
    `Row ${first.number} could be data or the names of the columns, since it has the number ${quote(numbers[0])}. ` +
      `Pass { header: false } or { header: true }, or { skipRows: ${first.number} } if the table starts below it.`,
  )
}

function checkWidths(rows: readonly Row[], width: number, model: Row, delimiter: string): void {
  for (const row of rows) {
    const isShort = row.cells.length < width
    if (!isShort && extentOf(row) <= width) continue
    const cause = isShort
      ? 'The file may be cut short there'
      : `A cell that holds ${quote(delimiter)} must be in quotes${delimiter === ',' ? ', as must a decimal comma' : ''}`
    throw invalid(
      `Row ${row.number} has ${isShort ? row.cells.length : extentOf(row)} cells, but row ${model.number} has ${width}. ` +
        `${cause}. If a row is not part of the table, name it, as in { skipRows: [${row.number}] }.`,
    )
  }
}

/** Whether the last row holds the sum of every numeric column. */
function addsUp({ columns, rows }: Table): boolean {
  const last = rows.at(-1)!
  const numeric = [...columns.keys()].filter((column) => isNumber(last.cells[column]))
  // In a few rows, or among numbers alone, it happens by chance.
  if (rows.length < 5 || numeric.length === 0 || numeric.length === columns.length) return false
  return numeric.every((column) => {
    const cells = cellsOf(rows, column)
    const mark = provenMark(cells) ?? '.'
    const values = cells.map((cell) => Number(spellNumber(cell, mark) ?? 0))
    const total = values.pop()!
    const sum = values.reduce((a, b) => a + b, 0)
    return values.filter((value) => value !== 0).length > 2 && Math.abs(sum - total) < 1e-6 * Math.abs(total)
  })
}

function checkForTotals(table: Table): void {
  const { rows } = table
  const last = rows.at(-1)
  if (last === undefined || rows.length < 2 || !last.cells.some(isNumber)) return
  const label = last.cells.findIndex((cell) => cell !== '' && !isNumber(cell))
  const isLabelled =
    label >= 0 &&
    TOTAL_LABEL.test(last.cells[label]) &&
    cellsOf(rows, label).indexOf(last.cells[label]) === rows.length - 1
  if (!isLabelled && !addsUp(table)) return
  throw invalid(
    `Row ${last.number} looks like a row of totals, not data. ` +
      'Pass { skipFooter: 1 } to leave it out, or { skipFooter: 0 } to keep it.',
  )
}

/** Finds the header and the data among a file's rows. Where two readings are plausible, it asks for an option. */
export function findTable(all: readonly Row[], delimiter: string, options: CsvOptions): Table {
  if (all.length === 0) throw invalid('The file has no rows.')
  const sample = all.slice(0, SAMPLE_ROWS)
  const usualLength = commonest(sample.map((row) => row.cells.length)).value
  const usualWidth = Math.min(usualLength, Math.max(...sample.map(extentOf)))

  let start = 0
  while (start + 1 < all.length && isComment(all[start], all[start + 1], usualWidth)) start++
  const titleStart = start
  while (start + 1 < all.length && isTitle(all[start], all[start + 1], usualWidth)) start++
  const first = all[start]
  if (start > titleStart && first.cells.some(isNumber) && (options.header ?? detectHeader(all.slice(start))) !== true) {
    const title = all[start - 1]
    const advice =
      delimiter === ',' && usualWidth === 2 ? " If it heads one column of decimals, pass { decimal: ',' }." : ''
    throw invalid(
      `Row ${title.number} has ${title.cells.length} cells, but row ${first.number} has ${first.cells.length}. ` +
        `If it is a title, pass { skipRows: ${title.number} }.${advice}`,
    )
  }

  const hasHeader = options.header ?? detectHeader(all.slice(start))
  const rows = all.slice(hasHeader ? start + 1 : start)
  // Separators at the end of every row make columns with neither a name nor a value.
  const width = Math.min(
    first.cells.length,
    rows.reduce((widest, row) => Math.max(widest, extentOf(row)), extentOf(first)),
  )
  checkWidths(rows, width, first, delimiter)
  const names = hasHeader ? first.cells.with(0, first.cells[0].replace(/^# +/, '')) : []
  const columns = Array.from({ length: width }, (_, column) => names[column]?.normalize() || `column${column + 1}`)
  const table = { columns, rows }
  if (options.skipFooter === undefined) checkForTotals(table)
  return table
}

export function isNumericColumn(rows: readonly Row[], column: number): boolean {
  return isMostlyNumbers(cellsOf(rows, column))
}
