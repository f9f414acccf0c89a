import { create } from 'zustand'

export type FocusMode = 'edit' | 'select'

interface FocusStore {
  /** The cell that commands apply to. It stays current while the keyboard is elsewhere. */
  readonly current: string | undefined
  /** A cell that is to take the keyboard. A new object is a new request. */
  readonly request: { readonly cell: string; readonly mode: FocusMode } | undefined
  /** The Markdown cells that show their source. */
  readonly unrendered: ReadonlySet<string>
  /** Whether the page scrolls to each cell as it runs. "Run all" turns this on, and the user's next move turns it off. */
  readonly isFollowing: boolean
}

export const useFocus = create<FocusStore>(() => ({
  current: undefined,
  request: undefined,
  unrendered: new Set(),
  isFollowing: false,
}))

for (const type of ['wheel', 'pointerdown', 'keydown']) {
  addEventListener(type, () => useFocus.setState({ isFollowing: false }), { capture: true, passive: true })
}

export function setRendered(cell: string, isRendered: boolean): void {
  const unrendered = new Set(useFocus.getState().unrendered)
  if (isRendered) unrendered.delete(cell)
  else unrendered.add(cell)
  useFocus.setState({ unrendered })
}

/** `edit` puts the caret in the cell's editor; `select` focuses the cell as a whole, where letters are commands. */
export function focusCell(cell: string, mode: FocusMode): void {
  if (mode === 'edit') setRendered(cell, false)
  useFocus.setState({ current: cell, request: { cell, mode } })
}
