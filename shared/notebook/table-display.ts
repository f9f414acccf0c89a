// A table under a cell. It is saved in notebooks, so a change that older files do not fit needs a new version.
import { z } from 'zod'
import { formatCount } from '../format-count.ts'

export const TABLE_MIME = 'application/vnd.tapescope.table.v1+json'

export const tableDisplaySchema = z.object({
  /** The first columns. */
  columns: z.array(z.object({ name: z.string(), isNumeric: z.boolean() })),
  /** The rows at both ends, each with its place in the whole. */
  rows: z.array(z.object({ index: z.int(), cells: z.array(z.string()) })),
  rowCount: z.int(),
  columnCount: z.int(),
})

export type TableDisplay = z.infer<typeof tableDisplaySchema>

/** The lines to draw, the heading first. Each starts with its index, and `…` stands for what is left out. */
export function tableLines({ columns, rows, columnCount }: TableDisplay): string[][] {
  const more = columnCount > columns.length ? ['…'] : []
  const body = rows.flatMap(({ index, cells }, at) => {
    const line = [String(index), ...cells, ...more]
    return at > 0 && index > rows[at - 1].index + 1 ? [line.map(() => '…'), line] : [line]
  })
  return [['', ...columns.map(({ name }) => name), ...more], ...body]
}

/** Whether a column of `tableLines` is aligned to the right. */
export function isRightAligned({ columns }: TableDisplay, column: number): boolean {
  return columns[column - 1]?.isNumeric ?? true
}

export function tableCaption({ rowCount, columnCount }: TableDisplay): string {
  return `${formatCount(rowCount, 'row')} × ${formatCount(columnCount, 'column')}`
}
