// What buttons and keys do to cells.
import { type Cell, type CellType, newCellId } from '../../shared/notebook/document.ts'
import { send } from '../connection/socket.ts'
import { showSource } from '../tape/index.ts'
import { focusCell, type FocusMode, setRendered, useFocus } from './focus.ts'
import { editNotebook, useNotebook } from './store.ts'

function cells(): readonly Cell[] {
  return useNotebook.getState().notebook?.cells ?? []
}

function indexOf(id: string): number {
  return cells().findIndex((cell) => cell.id === id)
}

export function runAll(): void {
  useFocus.setState({ unrendered: new Set(), isFollowing: true })
  send({ type: 'run', cells: cells().map(({ id }) => id) })
}

/** Running a Markdown cell renders it. */
export function runCell(id: string): void {
  if (cells()[indexOf(id)].type === 'code') return void send({ type: 'run', cells: [id] })
  setRendered(id, true)
  focusCell(id, 'select')
}

export function runAndAdvance(id: string): void {
  runCell(id)
  const next = cells()[indexOf(id) + 1] as Cell | undefined
  if (next === undefined) appendCell('code')
  else focusCell(next.id, next.type === 'markdown' ? 'select' : 'edit')
}

function insertCell(index: number, cellType: CellType): void {
  const cell = newCellId()
  editNotebook({ type: 'insert', cell, index, cellType, source: '' })
  focusCell(cell, 'edit')
}

export function appendCell(type: CellType): void {
  insertCell(cells().length, type)
}

export function insertBeside(id: string, side: 'above' | 'below'): void {
  insertCell(indexOf(id) + (side === 'below' ? 1 : 0), 'code')
}

export function deleteCell(id: string): void {
  const index = indexOf(id)
  editNotebook({ type: 'delete', cell: id })
  const neighbour = cells()[index] ?? cells().at(-1)
  if (neighbour) focusCell(neighbour.id, 'select')
}

export function undeleteCell(): void {
  const last = useNotebook.getState().notebook?.deleted?.at(-1)
  if (last === undefined) return
  editNotebook({ type: 'undelete' })
  focusCell(last.cell.id, 'select')
}

export function moveCell(id: string, by: 1 | -1): void {
  const index = indexOf(id) + by
  if (index < 0 || index >= cells().length) return
  editNotebook({ type: 'move', cell: id, index })
  focusCell(id, 'select')
}

export function setCellType(id: string, cellType: CellType): void {
  editNotebook({ type: 'set-type', cell: id, cellType })
  setRendered(id, true)
  focusCell(id, 'select')
}

/** Returns false at either end of the notebook. */
export function focusNeighbour(id: string, by: 1 | -1, mode: FocusMode): boolean {
  const neighbour = cells()[indexOf(id) + by] as Cell | undefined
  if (neighbour === undefined) return false
  focusCell(neighbour.id, neighbour.type === 'markdown' ? 'select' : mode)
  showSource(neighbour.id)
  return true
}
