// Which cells a command applies to, and moving among them.
import type { Cell } from '../../shared/notebook/document.ts'
import { focusCell, type FocusMode, focusRange, useFocus } from './focus.ts'
import { showTapeOf } from './saved-tapes.ts'
import { useNotebook } from './store.ts'

export function cells(): readonly Cell[] {
  return useNotebook.getState().notebook?.cells ?? []
}

export function indexOf(id: string | undefined): number {
  return cells().findIndex((cell) => cell.id === id)
}

/** Until a cell has been chosen, it is the first. */
function currentIndex(): number {
  return Math.max(0, indexOf(useFocus.getState().current))
}

/** Where the selected cells start, and the index after their last. */
export function selectedSpan(): [from: number, to: number] {
  const [current, anchor] = [currentIndex(), indexOf(useFocus.getState().anchor)]
  const other = anchor < 0 ? current : anchor
  return [Math.min(current, other), Math.min(Math.max(current, other) + 1, cells().length)]
}

export function selectedCells(): Cell[] {
  return cells().slice(...selectedSpan())
}

export function currentCell(): Cell | undefined {
  return cells()[currentIndex()]
}

export function selectCells(ids: readonly string[]): void {
  if (ids.length > 0) focusRange(ids[0], ids.at(-1)!)
}

/** Returns false at either end of the notebook. Rendered Markdown is selected, and stays rendered. */
export function focusNeighbour(by: 1 | -1, mode: FocusMode): boolean {
  const neighbour = cells()[currentIndex() + by] as Cell | undefined
  if (neighbour === undefined) return false
  const isRendered = neighbour.type === 'markdown' && !useFocus.getState().unrendered.has(neighbour.id)
  focusCell(neighbour.id, isRendered ? 'select' : mode, by === 1 ? 'start' : 'end')
  showTapeOf(neighbour.id)
  return true
}

export function focusIndex(index: number): void {
  const cell = cells().at(index)
  if (cell) focusCell(cell.id, 'select')
}

export function extendSelectionTo(cell: string): void {
  focusRange(useFocus.getState().anchor ?? currentCell()!.id, cell)
}

export function extendSelection(by: 1 | -1): void {
  const neighbour = cells()[currentIndex() + by] as Cell | undefined
  if (neighbour) extendSelectionTo(neighbour.id)
}
