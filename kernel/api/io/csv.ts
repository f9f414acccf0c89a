import { type DType, DTYPES, isDType, isFloat } from '../../../shared/dtype.ts'
import { formatShape } from '../../../shared/shape.ts'
import { describeValue, invalid, type TapescopeError } from '../../runtime/errors.ts'
import { encode, leaf } from '../../runtime/leaves.ts'
import type { Operand } from '../../runtime/native/launch.ts'
import { allocate } from '../../runtime/storage.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { valuesOf } from '../../runtime/values.ts'
import { cellsOf, findTable, isNumericColumn, type Table } from './csv-layout.ts'
import { type DecimalMark, isAmbiguous, isMissing, isNumber, provenMark, spellNumber } from './csv-numbers.ts'
import type { CsvOptions } from './csv-options.ts'
import { splitRows } from './csv-rows.ts'
import { identify, quote, wrongFormat } from './failures.ts'
import { decodeText } from './text.ts'

/** A table from `tf.io.readCsv`. A name that matches no column exactly may differ from one in letter case. */
export interface CsvTable {
  /** The names of the columns, in the file's order. */
  readonly columns: string[]
  readonly rowCount: number
  /** A column's values: numbers if at least half of them are numbers, and otherwise strings. */
  column<Value extends number | string = number | string>(name: string): Value[]
  /** A column's cells as strings, whatever they hold. */
  text(name: string): string[]
  /** The named columns, or all, with shape `[rows, columns]`. One name outside an array gives shape `[rows]`. */
  tensor(names?: string | readonly string[], dtype?: DType): Tensor
}

/** The least and the greatest value of each dtype. */
const RANGES: Readonly<Record<DType, readonly [number | bigint, number | bigint]>> = {
  float64: [-Number.MAX_VALUE, Number.MAX_VALUE],
  float32: [-3.4028235e38, 3.4028235e38],
  bfloat16: [-3.39e38, 3.39e38],
  float16: [-65504, 65504],
  int64: [-(2n ** 63n), 2n ** 63n - 1n],
  int32: [-(2 ** 31), 2 ** 31 - 1],
  uint8: [0, 255],
  bool: [0, 1],
}

const MAX_NAMES_SHOWN = 20

function listNames(names: readonly string[]): string {
  const shown = names.slice(0, MAX_NAMES_SHOWN).map((name) => quote(name))
  return shown.join(', ') + (names.length > MAX_NAMES_SHOWN ? ', …' : '')
}

/** The value of a number's spelling, or undefined if the dtype cannot hold it. */
function valueAs(spelling: string, dtype: DType): number | bigint | undefined {
  const value = dtype === 'int64' && /^[+-]?\d{1,20}$/.test(spelling) ? BigInt(spelling) : Number(spelling)
  const isInRange = value >= RANGES[dtype][0] && value <= RANGES[dtype][1]
  if (isFloat(dtype)) return isInRange || /NaN|Infinity/.test(spelling) ? value : undefined
  if (!isInRange || (typeof value === 'number' && !Number.isSafeInteger(value))) return undefined
  return dtype === 'int64' ? BigInt(value) : value
}

/** Cells stay text until they are asked for, so a flaw in a column that nobody uses is no error. */
class ParsedCsv implements CsvTable {
  readonly columns: string[]
  readonly rowCount: number
  readonly #table: Table
  readonly #delimiter: string
  readonly #options: CsvOptions
  readonly #call: string
  #marksInFile: Set<DecimalMark | undefined> | undefined

  constructor(table: Table, delimiter: string, options: CsvOptions, call: string) {
    this.columns = [...table.columns]
    this.rowCount = table.rows.length
    this.#table = table
    this.#delimiter = delimiter
    this.#options = { ...options }
    this.#call = call
  }

  column<Value extends number | string>(name: string): Value[] {
    const column = this.#indexOf(name)
    if (!isNumericColumn(this.#table.rows, column)) return this.text(name) as Value[]
    const values: (number | bigint)[] = []
    this.#readNumbers(column, 'float64', (row, value) => (values[row] = value))
    return values as Value[]
  }

  text(name: string): string[] {
    return cellsOf(this.#table.rows, this.#indexOf(name)).map((cell) => cell.normalize())
  }

  /** By position, because names may repeat. */
  cell(row: number, column: number): string {
    return this.#table.rows[row].cells[column] ?? ''
  }

  tensor(names?: string | readonly string[], dtype: DType = 'float32'): Tensor {
    if (!isDType(dtype))
      throw this.#error(`The dtype must be one of ${DTYPES.join(', ')}, not ${describeValue(dtype)}.`)
    const columns =
      names === undefined ? [...this.#table.columns.keys()] : [names].flat().map((name) => this.#indexOf(name))
    const wide = dtype === 'float16' || dtype === 'bfloat16' ? 'float64' : dtype
    const storage = allocate(wide, this.#table.rows.length * columns.length)
    columns.forEach((column, at) => {
      this.#readNumbers(column, dtype, (row, value) => (storage[row * columns.length + at] = value))
    })
    const dims = typeof names === 'string' ? [this.#table.rows.length] : [this.#table.rows.length, columns.length]
    return leaf(wide === dtype ? storage : encode(storage, dtype), dims, dtype)
  }

  #error(message: string): TapescopeError {
    return invalid(`${this.#call}: ${message}`)
  }

  #indexOf(name: string): number {
    if (typeof name !== 'string') throw this.#error(`A column's name is a string, not ${describeValue(name)}.`)
    const { columns } = this.#table
    const wanted = name.trim().normalize()
    let matches = [...columns.keys()].filter((column) => columns[column] === wanted)
    if (matches.length === 0) {
      matches = [...columns.keys()].filter((column) => columns[column].toLowerCase() === wanted.toLowerCase())
    }
    if (matches.length === 1) return matches[0]
    if (matches.length > 1) {
      throw this.#error(`Columns ${matches[0] + 1} and ${matches[1] + 1} are both named ${quote(name)}. Rename one.`)
    }
    const row = this.#table.rows.slice(0, 10).find(({ cells }) => cells.includes(wanted))
    const advice = row ? ` If the header is row ${row.number}, pass { skipRows: ${row.number - 1} }.` : ''
    throw this.#error(`There is no column ${quote(name)}. The columns are ${listNames(columns)}.${advice}`)
  }

  /** The column's own cells decide, then the other columns, and last the delimiter. */
  #decimalMark(cells: readonly string[], column: number): DecimalMark {
    const own = this.#options.decimal ?? provenMark(cells)
    if (own !== undefined) return own
    const doubtful = cells.findIndex(isAmbiguous)
    if (doubtful < 0) return '.'
    const hasComma = cells.some((cell) => cell.includes(',') && isAmbiguous(cell))
    const { columns, rows } = this.#table
    const marks = (this.#marksInFile ??= new Set(
      columns.map((_, other) => (isNumericColumn(rows, other) ? provenMark(cellsOf(rows, other)) : undefined)),
    ))
    if (marks.has('.') !== marks.has(',')) return marks.has('.') ? '.' : ','
    if (!hasComma && !marks.has(',') && this.#delimiter !== ';') return '.'
    throw this.#cellError(
      doubtful,
      column,
      "could have a decimal mark or a thousands separator. Pass { decimal: '.' } or { decimal: ',' }.",
    )
  }

  #readNumbers(column: number, dtype: DType, store: (row: number, value: number | bigint) => void): void {
    const cells = cellsOf(this.#table.rows, column)
    const mark = this.#decimalMark(cells, column)
    const { missing } = this.#options
    cells.forEach((cell, row) => {
      let spelling = spellNumber(cell, mark)
      if (spelling === undefined && /^(true|false)$/i.test(cell)) spelling = cell.length === 4 ? '1' : '0'
      if (spelling === undefined && missing !== undefined && isMissing(cell)) spelling = String(missing)
      if (spelling === undefined) throw this.#cellError(row, column, this.#whyNoNumber(row, column, mark))
      const value = valueAs(spelling, dtype)
      if (value === undefined) throw this.#cellError(row, column, `does not fit ${dtype}.`)
      store(row, value)
    })
  }

  #whyNoNumber(row: number, column: number, mark: DecimalMark): string {
    const { columns, rows } = this.#table
    const { cells, number } = rows[row]
    const skip = `If the row is not data, pass { skipRows: [${number}] }.`
    if (isMissing(cells[column]))
      return `is a missing value. Pass { missing: NaN } or another number to fill such cells. ${skip}`
    if (isNumber(cells[column])) return `does not use the decimal mark '${mark}' that the column is read with.`
    if (row === 0 && number > 1 && !cells.some(isNumber) && isNumericColumn(rows.slice(1), column)) {
      return `is not a number. If it is the header, under a title, pass { skipRows: ${number - 1} }. ${skip}`
    }
    if (isNumericColumn(rows, column)) return `is not a number. ${skip} For the cells as strings, use text(name).`
    const numeric = columns.filter((_, other) => isNumericColumn(rows.slice(0, 200), other))
    const choice =
      numeric.length > 0 ? ` The columns of numbers are ${listNames(numeric)}: name those that you want.` : ''
    return `is not a number. For the cells as strings, use text(name).${choice}`
  }

  #cellError(row: number, column: number, fault: string): TapescopeError {
    const { cells, number } = this.#table.rows[row]
    return this.#error(
      `In row ${number}, column ${quote(this.#table.columns[column])}, ${quote(cells[column])} ${fault}`,
    )
  }
}

/** For showing a table. */
export function isCsvTable(value: unknown): value is CsvTable & { cell(row: number, column: number): string } {
  return value instanceof ParsedCsv
}

/** `call` starts the messages of the errors that the table's methods throw later. */
export async function decodeCsv(bytes: Uint8Array, options: CsvOptions, call: string): Promise<CsvTable> {
  if (bytes[0] !== 0x1f && identify(bytes) !== undefined) throw wrongFormat('a CSV file', bytes)
  const { rows, delimiter } = await splitRows(await decodeText(bytes, options.encoding), options)
  return new ParsedCsv(findTable(rows, delimiter, options), delimiter, options, call)
}

/** The shortest spelling that reads back as the same value. */
function spell(value: number | bigint, dtype: DType): string {
  if (Object.is(value, -0)) return '-0'
  if (typeof value === 'bigint' || dtype === 'float64' || !isFloat(dtype)) return String(value)
  for (let digits = 6; digits <= 9; digits++) {
    const rounded = Number(value.toPrecision(digits))
    if (Math.fround(rounded) === value) return String(rounded)
  }
  return String(value)
}

export async function encodeCsv(array: Operand, names: readonly string[] | undefined): Promise<Uint8Array> {
  const { dtype, dims } = array
  const [height, width = 1] = dims
  if (dims.length < 1 || dims.length > 2 || width === 0) {
    throw invalid(`A CSV file holds a vector, or a matrix with columns, but the shape is ${formatShape(dims)}.`)
  }
  if (names !== undefined && names.length !== width) {
    throw invalid(`There are ${names.length} names for the ${width} columns of shape ${formatShape(dims)}.`)
  }
  const values = valuesOf(array)
  const lines = Array.from({ length: height }, (_, row) => {
    const cells = Array.from({ length: width }, (_, column) => spell(values[row * width + column], dtype))
    return Buffer.from(`${cells.join(',')}\n`)
  })
  const { default: papa } = await import('papaparse')
  const header = names ?? Array.from({ length: width }, (_, column) => `column${column + 1}`)
  // A spreadsheet would run a name that starts with "=" as a formula.
  const quotes = header.map((name) => /[;|\t]/.test(name))
  return Buffer.concat([Buffer.from(`${papa.unparse([[...header]], { escapeFormulae: true, quotes })}\n`), ...lines])
}
