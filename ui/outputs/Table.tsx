import type { ReactNode } from 'react'
import { isRightAligned, tableCaption, type TableDisplay, tableLines } from '../../shared/notebook/table-display.ts'
import './table.css'

export function Table({ table }: { table: TableDisplay }): ReactNode {
  const [head, ...body] = tableLines(table)
  const cells = (line: string[], scope: 'col' | 'row'): ReactNode =>
    line.map((text, column) => {
      const Cell = text !== '' && (scope === 'col' || column === 0) ? 'th' : 'td'
      return (
        <Cell key={column} scope={Cell === 'th' ? scope : undefined} data-numeric={isRightAligned(table, column)}>
          {text}
        </Cell>
      )
    })
  return (
    <figure className="table-output">
      <div>
        <table>
          <thead>
            <tr>{cells(head, 'col')}</tr>
          </thead>
          <tbody>
            {body.map((line, row) => (
              <tr key={row}>{cells(line, 'row')}</tr>
            ))}
          </tbody>
        </table>
      </div>
      <figcaption>{tableCaption(table)}</figcaption>
    </figure>
  )
}
