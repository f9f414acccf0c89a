// Adding, removing, moving, splitting and merging cells. Each command is one step to undo.
import { type Cell, type CellType, newCellId } from '../../shared/notebook/document.ts'
import { attachmentsSchema, type UserEdit } from '../../shared/notebook/edits.ts'
import { MAX_SOURCE_LENGTH } from '../editor/extensions.ts'
import { editorOf } from './editors.ts'
import { focusCell, type FocusMode, focusRange, setRendered, useFocus } from './focus.ts'
import { cells, currentCell, focusIndex, indexOf, selectedCells, selectedSpan } from './selection.ts'
import { useNotebook } from './store.ts'
import { change, rewrite } from './undo.ts'

/** The edits that give `cell` the images that `source` shows, of those attached to another cell. */
export function carryAttachments(attached: unknown, source: string, cell: string): UserEdit[] {
  return Object.entries(attachmentsSchema.safeParse(attached).data ?? {})
    .filter(([name]) => [name, encodeURI(name)].some((it) => source.includes(`attachment:${it}`)))
    .map(([name, bundle]) => ({ type: 'attach', cell, attachments: { [name]: bundle } }))
}

/** Gives the keyboard back to the selected cells, which lose it when they move or change their type. */
function keepSelection(): void {
  const cell = currentCell()?.id
  if (cell) focusRange(useFocus.getState().anchor ?? cell, cell)
}

export function insertCell(index: number, cellType: CellType, mode: FocusMode): void {
  const cell = newCellId()
  change([{ type: 'insert', cell, index, cellType, source: '' }])
  focusCell(cell, mode)
}

export function insertBeside(side: 'above' | 'below', mode: FocusMode): void {
  insertCell(selectedSpan()[side === 'above' ? 0 : 1], 'code', mode)
}

export function deleteSelected(): void {
  const [from] = selectedSpan()
  change(selectedCells().map(({ id }) => ({ type: 'delete', cell: id })))
  focusIndex(Math.min(from, cells().length - 1))
}

export function restoreDeleted(): void {
  const last = useNotebook.getState().notebook?.deleted?.at(-1)
  if (last === undefined) return
  change([{ type: 'undelete', cell: last.cell.id, index: last.index }])
  focusCell(last.cell.id, 'select')
}

/** Puts the selected cells before the one that is now at `index`. */
export function moveSelectedTo(index: number): void {
  const [from, to] = selectedSpan()
  if (index < 0 || index > cells().length || (index >= from && index <= to)) return
  const moved = selectedCells()
  useFocus.setState({ current: currentCell()!.id })
  change(moved.map(({ id }, at) => ({ type: 'move', cell: id, index: index < from ? index + at : index - 1 })))
  keepSelection()
}

export function moveSelected(by: 1 | -1): void {
  moveSelectedTo(selectedSpan()[by === 1 ? 1 : 0] + by)
}

export function setSelectedType(cellType: CellType): void {
  const changed = selectedCells().filter(({ type }) => type !== cellType)
  change(changed.map(({ id }) => ({ type: 'set-type', cell: id, cellType })))
  setRendered(
    changed.map(({ id }) => id),
    true,
  )
  keepSelection()
}

export function makeHeading(level: number): void {
  change(
    selectedCells().flatMap((cell) => [
      { type: 'set-type', cell: cell.id, cellType: 'markdown' },
      rewrite(cell, `${'#'.repeat(level)} ${cell.source.replace(/^\s*(#+[ \t]*)?/, '')}`),
    ]),
  )
  keepSelection()
}

/** Selected text becomes a cell of its own. The outputs stay with the last part, whose end made the result. */
export function splitAtCaret(): void {
  const cell = currentCell()
  const state = editorOf(cell?.id)?.state
  if (cell === undefined || state === undefined) return
  const { from, to, empty } = state.selection.main
  const [before, selected, after] = [state.sliceDoc(0, from), state.sliceDoc(from, to), state.sliceDoc(to)]
  const parts = (empty ? [before, after] : [before, selected, after].filter((part) => part.trim() !== '')).map((part) =>
    part.replace(/^\s*\n|\n\s*$/g, ''),
  )
  if (parts.length < 2) return
  const index = indexOf(cell.id)
  const added = parts.slice(0, -1).flatMap((source, at): UserEdit[] => {
    const id = newCellId()
    const insert: UserEdit = { type: 'insert', cell: id, index: index + at, cellType: cell.type, source }
    return [insert, ...carryAttachments(cell.otherFields.attachments, source, id)]
  })
  change([...added, rewrite(cell, parts.at(-1)!)])
  focusCell(cell.id, 'edit', 'start')
}

function joinSources(merged: readonly Cell[]): string {
  const sources = merged.map(({ source }) => source.replace(/^\s*\n|\n\s*$/g, '')).filter((source) => source !== '')
  // After a line with no semicolon, one that starts with a bracket would continue it.
  const guard = (source: string, at: number): string => (at > 0 && /^[([`]/.test(source) ? `;${source}` : source)
  return (merged[0].type === 'code' ? sources.map(guard) : sources).join('\n\n')
}

/** Merges the selected cells, or else the one that is selected with its neighbour. The first gives the type. */
export function mergeSelected(side: 'above' | 'below'): void {
  const [from, to] = selectedSpan()
  const start = to - from === 1 && side === 'above' ? from - 1 : from
  const merged = start < 0 ? [] : cells().slice(start, start + Math.max(2, to - from))
  if (merged.length < 2) return
  const [first, ...rest] = merged
  const source = joinSources(merged)
  if (source.length > MAX_SOURCE_LENGTH) return alert('These cells are too long to be one.')
  change([
    rewrite(first, source),
    ...rest.flatMap((cell) => carryAttachments(cell.otherFields.attachments, cell.source, first.id)),
    ...rest.map(({ id }): UserEdit => ({ type: 'delete', cell: id })),
  ])
  focusCell(first.id, 'select')
}

export function clearOutputs(cleared: readonly Cell[]): void {
  change(cleared.filter(({ type }) => type === 'code').map(({ id }) => ({ type: 'clear-outputs', cell: id })))
}
