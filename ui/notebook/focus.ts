import { create } from 'zustand'

export type FocusMode = 'edit' | 'select'
export type Caret = readonly [anchor: number, head: number] | 'start' | 'end'

interface FocusStore {
  /** The cell that commands apply to. It stays current while the keyboard is elsewhere. */
  readonly current: string | undefined
  /** The other end of a selection of several cells. */
  readonly anchor: string | undefined
  /** A cell that is to take the keyboard. A new object is a new request. */
  readonly request: { readonly cell: string; readonly mode: FocusMode; readonly caret?: Caret } | undefined
  /** The Markdown cells that show their source. */
  readonly unrendered: ReadonlySet<string>
  /** The cells whose outputs are hidden. */
  readonly collapsed: ReadonlySet<string>
  /** Whether the page scrolls to each cell as it runs. "Run all" turns this on, and the user's next move turns it off. */
  readonly isFollowing: boolean
}

export const useFocus = create<FocusStore>(() => ({
  current: undefined,
  anchor: undefined,
  request: undefined,
  unrendered: new Set(),
  collapsed: new Set(),
  isFollowing: false,
}))

function stopFollowing(): void {
  if (useFocus.getState().isFollowing) useFocus.setState({ isFollowing: false })
}

for (const type of ['wheel', 'pointerdown', 'keydown']) {
  addEventListener(type, stopFollowing, { capture: true, passive: true })
}

function setMembers(field: 'unrendered' | 'collapsed', cells: readonly string[], areIn: boolean): void {
  const members = new Set(useFocus.getState()[field])
  for (const cell of cells) members[areIn ? 'add' : 'delete'](cell)
  useFocus.setState({ [field]: members })
}

export function setRendered(cells: readonly string[], areRendered: boolean): void {
  setMembers('unrendered', cells, !areRendered)
}

export function setCollapsed(cells: readonly string[], areCollapsed: boolean): void {
  setMembers('collapsed', cells, areCollapsed)
}

/** `edit` puts the caret in the cell's editor; `select` focuses the cell as a whole, where letters are commands. */
export function focusCell(cell: string, mode: FocusMode, caret?: Caret): void {
  if (mode === 'edit') setRendered([cell], false)
  useFocus.setState({ current: cell, anchor: undefined, request: { cell, mode, caret } })
}

/** Selects these two cells and all between them. */
export function focusRange(anchor: string, cell: string): void {
  useFocus.setState({ current: cell, anchor: anchor === cell ? undefined : anchor, request: { cell, mode: 'select' } })
}
