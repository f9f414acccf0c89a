// Cut, copy and paste of whole cells. They are kept in the browser's storage, so that they cross to other notebooks.
import { z } from 'zod'
import { CELL_TYPES, newCellId } from '../../shared/notebook/document.ts'
import type { UserEdit } from '../../shared/notebook/edits.ts'
import { selectCells, selectedCells, selectedSpan } from './selection.ts'
import { useNotebook } from './store.ts'
import { carryAttachments, deleteSelected } from './structure.ts'
import { change } from './undo.ts'

const KEY = 'tapescope.cells.v1'

const copiedSchema = z.array(
  z.object({ id: z.string(), type: z.enum(CELL_TYPES), source: z.string(), attachments: z.unknown().optional() }),
)

/** For cells that are too large for the storage. */
let unstored = '[]'

export function copyCells(): void {
  const copied = selectedCells().map(({ id, type, source, otherFields: { attachments } }) => ({
    id,
    type,
    source,
    attachments,
  }))
  if (copied.length === 0) return
  unstored = JSON.stringify(copied)
  localStorage.removeItem(KEY)
  try {
    localStorage.setItem(KEY, unstored)
  } catch {
    // They can still be pasted in this page.
  }
}

export function cutCells(): void {
  copyCells()
  deleteSelected()
}

/** A cell that was cut from this notebook comes back whole, with its outputs. */
export function pasteCells(side: 'above' | 'below'): void {
  const copied = copiedSchema.safeParse(JSON.parse(localStorage.getItem(KEY) ?? unstored)).data ?? []
  const start = selectedSpan()[side === 'above' ? 0 : 1]
  const deleted = useNotebook.getState().notebook?.deleted ?? []
  const edits = copied.map(({ id, type, source, attachments }, at): UserEdit[] => {
    const index = start + at
    if (deleted.some(({ cell }) => cell.id === id && cell.source === source))
      return [{ type: 'undelete', cell: id, index }]
    const cell = newCellId()
    return [{ type: 'insert', cell, index, cellType: type, source }, ...carryAttachments(attachments, source, cell)]
  })
  change(edits.flat())
  selectCells(edits.map(([{ cell }]) => cell))
}
