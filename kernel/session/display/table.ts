import { types } from 'node:util'
import stringWidth from 'string-width'
import { escapeMarkup } from '../../../shared/html.ts'
import type { MimeBundle } from '../../../shared/notebook/outputs.ts'
import {
  isRightAligned,
  TABLE_MIME,
  tableCaption,
  type TableDisplay,
  tableLines,
} from '../../../shared/notebook/table-display.ts'
import { isCsvTable } from '../../api/io/csv.ts'
import { Tensor } from '../../runtime/tensor.ts'

const MAX_WHOLE_ROWS = 50
const [FIRST_ROWS, LAST_ROWS] = [8, 4]
const MAX_COLUMNS = 40
const MAX_CELL_LENGTH = 80
const NUMBER = /^([-+]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?|NaN|-?Infinity|)$/i

/** Puts a value that is not a string on one line. */
type Format = (value: unknown) => string

function shownRows(count: number): number[] {
  const length = count > MAX_WHOLE_ROWS ? FIRST_ROWS + LAST_ROWS : count
  return Array.from({ length }, (_, at) => (at < FIRST_ROWS ? at : count - length + at))
}

function oneLine(text: string): string {
  const characters = Array.from(text.slice(0, 2 * MAX_CELL_LENGTH + 2).replace(/[\p{Cc}\u2028\u2029]+/gu, ' '))
  return characters.length > MAX_CELL_LENGTH
    ? `${characters.slice(0, MAX_CELL_LENGTH - 1).join('')}…`
    : characters.join('')
}

function tableFrom(
  names: readonly string[],
  rowCount: number,
  cellAt: (row: number, column: number) => string,
): TableDisplay {
  const kept = names.slice(0, MAX_COLUMNS)
  const rows = shownRows(rowCount).map((index) => ({
    index,
    cells: kept.map((_, column) => oneLine(cellAt(index, column))),
  }))
  const columns = kept.map((name, column) => ({
    name: oneLine(name),
    isNumeric: rows.every(({ cells }) => NUMBER.test(cells[column])),
  }))
  return { columns, rows, rowCount, columnCount: names.length }
}

function isPrimitive(value: unknown): boolean {
  return value === null || (typeof value !== 'object' && typeof value !== 'function')
}

function fitsInCell(value: unknown): boolean {
  if (Array.isArray(value)) return value.length <= 8 && value.every(isPrimitive)
  return isPrimitive(value) || (value instanceof Tensor && value.rank === 0)
}

/** The fields of a plain object, if each fits in a cell. It runs no getter. */
function fieldsOf(row: unknown): Map<string, unknown> | undefined {
  if (typeof row !== 'object' || row === null || types.isProxy(row)) return undefined
  if (![Object.prototype, null].includes(Reflect.getPrototypeOf(row))) return undefined
  const fields = Object.keys(row).map((key) => [key, Reflect.getOwnPropertyDescriptor(row, key)!] as const)
  if (!fields.every(([, field]) => 'value' in field && fitsInCell(field.value))) return undefined
  return new Map(fields.map(([key, field]) => [key, field.value]))
}

function recordTable(records: readonly unknown[], format: Format): TableDisplay | undefined {
  const rows = new Map<number, Map<string, unknown>>()
  for (const index of shownRows(records.length)) {
    const fields = fieldsOf(records[index])
    if (fields === undefined) return undefined
    rows.set(index, fields)
  }
  const keys = [...rows.values()].flatMap((fields) => [...fields.keys()])
  const names = [...new Set(keys)]
  // Objects that share few of their keys are a list of different things.
  if (keys.length * 2 <= names.length * rows.size) return undefined
  return tableFrom(names, records.length, (row, column) => {
    const value = rows.get(row)!.get(names[column])
    return typeof value === 'string' ? value : value === undefined ? '' : format(value)
  })
}

/** The table that a value is, if it is one: a CSV file, or an array of two or more flat objects that are alike. */
export function tableOf(value: unknown, format: Format): TableDisplay | undefined {
  if (isCsvTable(value)) return tableFrom(value.columns, value.rowCount, (row, column) => value.cell(row, column))
  return Array.isArray(value) && !types.isProxy(value) && value.length > 1 ? recordTable(value, format) : undefined
}

function tableAsText(table: TableDisplay): string {
  const lines = tableLines(table)
  const widths = lines[0].map((_, column) => Math.max(...lines.map((line) => stringWidth(line[column]))))
  const padded = (cell: string, column: number): string => {
    const padding = ' '.repeat(widths[column] - stringWidth(cell))
    return isRightAligned(table, column) ? padding + cell : cell + padding
  }
  return [...lines.map((line) => line.map(padded).join('  ').trimEnd()), tableCaption(table)].join('\n')
}

function tableAsHtml(table: TableDisplay): string {
  const row = (line: string[], at: number): string => {
    const tagOf = (column: number): string => (at === 0 || column === 0 ? 'th' : 'td')
    return `<tr>${line.map((cell, column) => `<${tagOf(column)}>${escapeMarkup(cell)}</${tagOf(column)}>`).join('')}</tr>`
  }
  const [head, ...body] = tableLines(table).map(row)
  return [`<table><thead>${head}</thead><tbody>`, ...body, `</tbody></table><p>${tableCaption(table)}</p>`].join('\n')
}

export function renderTable(table: TableDisplay): MimeBundle {
  return { [TABLE_MIME]: table, 'text/html': tableAsHtml(table), 'text/plain': tableAsText(table) }
}
