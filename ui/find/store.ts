import { useMemo } from 'react'
import { create } from 'zustand'
import type { Cell } from '../../shared/notebook/document.ts'
import { type Match, matchesIn, patternOf, type Query, replaceIn } from '../../shared/notebook/search.ts'
import type { Highlights } from '../editor/highlights.ts'
import { editorOf } from '../notebook/editors.ts'
import { focusCell, useFocus } from '../notebook/focus.ts'
import { cells, indexOf } from '../notebook/selection.ts'
import { change, rewrite } from '../notebook/undo.ts'

export interface Found extends Match {
  readonly cell: string
}

interface FindStore {
  /** Counts the times that it was asked for, each of which takes the keyboard. 0 while it is closed. */
  readonly openings: number
  readonly query: Query
  readonly replacement: string
  /** Absent while the bar is closed, or the query is empty or malformed. */
  readonly pattern: RegExp | undefined
  readonly problem: string | undefined
  readonly active: Found | undefined
  /** How many "Replace all" has just replaced. */
  readonly replaced: number | undefined
}

export const useFind = create<FindStore>(() => ({
  openings: 0,
  query: { text: '', matchesCase: false, isWholeWord: false, isPattern: false },
  replacement: '',
  pattern: undefined,
  problem: undefined,
  active: undefined,
  replaced: undefined,
}))

export function findAll(searched: readonly Cell[], pattern: RegExp | undefined): Found[] {
  return pattern
    ? searched.flatMap(({ id, source }) => matchesIn(source, pattern).map((it) => ({ ...it, cell: id })))
    : []
}

/** Goes to the first match at or after a place, or the last before it, around the notebook's ends. */
function goFrom(cell: string | undefined, offset: number, by: 1 | -1): void {
  const found = findAll(cells(), useFind.getState().pattern)
  const order = new Map(cells().map(({ id }, index) => [id, index]))
  const after = found.findIndex((it) => (order.get(it.cell)! - (order.get(cell ?? '') ?? 0) || it.from - offset) >= 0)
  useFind.setState({ active: found.at(Math.max(after, 0) + Math.min(by, 0)), replaced: undefined })
}

function start(): [cell: string | undefined, offset: number] {
  const { active } = useFind.getState()
  const { current } = useFocus.getState()
  if (active && indexOf(active.cell) >= 0) return [active.cell, active.from]
  return [current, editorOf(current)?.state.selection.main.from ?? 0]
}

export function setQuery(changes: Partial<Query>): void {
  const query = { ...useFind.getState().query, ...changes }
  try {
    useFind.setState({ query, pattern: patternOf(query), problem: undefined })
  } catch (error) {
    useFind.setState({ query, pattern: undefined, problem: (error as Error).message.replace(/^.*: /, '') })
  }
  goFrom(...start(), 1)
}

export function goToMatch(by: 1 | -1): void {
  const [cell, offset] = start()
  goFrom(cell, offset + (by === 1 && useFind.getState().active ? 1 : 0), by)
}

/** Text that is selected on one line becomes the query. */
export function openFind(): void {
  const view = editorOf(useFocus.getState().current)
  const { from = 0, to = 0 } = view?.hasFocus ? view.state.selection.main : {}
  const text = view?.state.sliceDoc(from, to) ?? ''
  useFind.setState(({ openings }) => ({ openings: openings + 1, active: undefined }))
  setQuery(text === '' || text.includes('\n') ? {} : { text, isPattern: false })
}

/** The caret goes to the match. */
export function closeFind(): void {
  const { active } = useFind.getState()
  const { current } = useFocus.getState()
  useFind.setState({ openings: 0, pattern: undefined, active: undefined })
  if (active) focusCell(active.cell, 'edit', [active.from, active.to])
  else if (current) focusCell(current, 'select')
}

export function replaceMatch(): void {
  const { active, query, replacement, pattern } = useFind.getState()
  const cell = cells().find(({ id }) => id === active?.cell)
  // Typing may have moved the match since it was found.
  const isThere =
    cell && pattern && matchesIn(cell.source, pattern).some((it) => it.from === active!.from && it.to === active!.to)
  if (!isThere) return goFrom(...start(), 1)
  const source = replaceIn(cell.source, query, replacement, active!.from)
  change([rewrite(cell, source)])
  const end = active!.to + source.length - cell.source.replaceAll('\r\n', '\n').length
  goFrom(cell.id, active!.from === active!.to ? end + 1 : end, 1)
}

export function replaceAll(): void {
  const { query, replacement, pattern } = useFind.getState()
  const found = findAll(cells(), pattern)
  const touched = new Set(found.map(({ cell }) => cell))
  if (found.length === 0) return
  change(cells().flatMap((it) => (touched.has(it.id) ? rewrite(it, replaceIn(it.source, query, replacement)) : [])))
  useFind.setState({ active: undefined, replaced: found.length })
}

export function useHighlights({ id, source }: Cell): Highlights | undefined {
  const pattern = useFind((find) => find.pattern)
  const active = useFind((find) => (find.active?.cell === id ? find.active.from : undefined))
  return useMemo(() => {
    const matches = pattern ? matchesIn(source, pattern) : []
    return matches.length > 0 ? { matches, active } : undefined
  }, [source, pattern, active])
}
