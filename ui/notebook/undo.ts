// Undo and redo for changes to whole cells. Typing has its own, in each editor. A page undoes only what it did itself.
import type { Cell } from '../../shared/notebook/document.ts'
import { inverseOf, type UserEdit } from '../../shared/notebook/edits.ts'
import { focusCell } from './focus.ts'
import { cells, focusIndex, indexOf, selectedSpan } from './selection.ts'
import { editNotebook, useNotebook } from './store.ts'

const DEPTH = 200

let undoable: (readonly UserEdit[])[] = []
let redoable: (readonly UserEdit[])[] = []

// What was deleted before this page loaded can still be brought back.
const stopWaiting = useNotebook.subscribe(({ notebook }) => {
  if (notebook === undefined) return
  stopWaiting()
  undoable = (notebook.deleted ?? []).map(({ cell, index }) => [{ type: 'undelete', cell: cell.id, index }])
})

/** Gives the edits that would take these back. */
function apply(edits: readonly UserEdit[]): UserEdit[] {
  const inverses = edits.flatMap((edit) => {
    const inverse = inverseOf(useNotebook.getState().notebook!, edit)
    editNotebook(edit)
    return inverse ?? []
  })
  return inverses.reverse()
}

export function rewrite(cell: Cell, source: string): UserEdit {
  return { type: 'set-source', cell: cell.id, source }
}

/** Makes the edits, as one step to undo. */
export function change(edits: readonly UserEdit[]): void {
  if (useNotebook.getState().notebook === undefined) return
  const inverse = apply(edits)
  if (inverse.length === 0) return
  undoable = [...undoable.slice(1 - DEPTH), inverse]
  redoable = []
}

function replay(from: (readonly UserEdit[])[], to: (readonly UserEdit[])[]): void {
  const [place] = selectedSpan()
  let inverse: UserEdit[] = []
  // Another tab may have taken a step back already.
  while (inverse.length === 0 && from.length > 0) inverse = apply(from.pop()!)
  if (inverse.length === 0) return
  to.push(inverse)
  const touched = inverse.findLast(({ cell }) => indexOf(cell) >= 0)?.cell
  const removed = inverse.find((edit) => edit.type === 'undelete')
  if (touched) focusCell(touched, 'select')
  else focusIndex(Math.min(removed?.index ?? place, cells().length - 1))
}

export function undo(): void {
  replay(undoable, redoable)
}

export function redo(): void {
  replay(redoable, undoable)
}
