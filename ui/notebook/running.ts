// The ways to run cells.
import type { Cell } from '../../shared/notebook/document.ts'
import { staleCells } from '../../shared/notebook/staleness.ts'
import { send } from '../connection/socket.ts'
import { focusCell, setCollapsed, setRendered, useFocus } from './focus.ts'
import { cells, selectedCells, selectedSpan } from './selection.ts'
import { insertCell } from './structure.ts'

/** Running a Markdown cell renders it. */
function run(chosen: readonly Cell[]): void {
  const ids = chosen.map(({ id }) => id)
  const { current, unrendered } = useFocus.getState()
  // Its editor is about to go, and the keyboard with it.
  if (chosen.some(({ id, type }) => id === current && type === 'markdown' && unrendered.has(id))) {
    focusCell(current!, 'select')
  }
  setRendered(ids, true)
  setCollapsed(ids, false)
  if (chosen.some(({ type }) => type === 'code')) send({ type: 'run', cells: ids })
}

function runAndFollow(chosen: readonly Cell[]): void {
  run(chosen)
  useFocus.setState({ isFollowing: true })
}

export function runSelected(): void {
  run(selectedCells())
}

export function runAndAdvance(): void {
  const [, to] = selectedSpan()
  runSelected()
  if (to === cells().length) insertCell(to, 'code', 'edit')
  else focusCell(cells()[to].id, 'select')
}

export function runAndInsert(): void {
  const [, to] = selectedSpan()
  runSelected()
  insertCell(to, 'code', 'edit')
}

export function runAll(): void {
  runAndFollow(cells())
}

export function runAbove(): void {
  run(cells().slice(0, selectedSpan()[0]))
}

export function runBelow(): void {
  runAndFollow(cells().slice(selectedSpan()[0]))
}

export function runStale(): void {
  const stale = staleCells(cells())
  runAndFollow(cells().filter(({ id }) => stale.has(id)))
}

export function restartAndRunAll(): void {
  send({ type: 'restart' })
  runAll()
}
