// Moving cells with the pointer, by the grip in a cell's toolbar.
import type { DragEvent } from 'react'
import { create } from 'zustand'
import { focusCell } from './focus.ts'
import { selectedCells } from './selection.ts'
import { moveSelectedTo } from './structure.ts'

const DRAGGED = 'application/x-tapescope-cells'

/** `index` is where the cells would land. */
export const useDrag = create<{ isDragging: boolean; index?: number }>(() => ({ isDragging: false }))

export function startDrag(cell: string, event: DragEvent): void {
  if (!selectedCells().some(({ id }) => id === cell)) focusCell(cell, 'select')
  event.dataTransfer.setData(DRAGGED, cell)
  event.dataTransfer.effectAllowed = 'move'
  useDrag.setState({ isDragging: true })
}

export function endDrag(): void {
  useDrag.setState({ isDragging: false, index: undefined })
}

/** For the list of cells, as the pointer passes over it and as it lets go. */
export function followDrag(event: DragEvent<HTMLElement>): void {
  if (!useDrag.getState().isDragging) return
  event.preventDefault()
  event.stopPropagation()
  const boxes = [...event.currentTarget.querySelectorAll(':scope > .cell')].map((cell) => cell.getBoundingClientRect())
  const index = boxes.filter(({ top, height }) => top + height / 2 < event.clientY).length
  if (event.type !== 'drop') return useDrag.setState({ index })
  endDrag()
  moveSelectedTo(index)
}
