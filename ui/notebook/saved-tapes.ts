// Chooses what the tape panel shows: the kernel's recordings, or the tape that was saved with a cell that has not run.
import { create } from 'zustand'
import type { Cell } from '../../shared/notebook/document.ts'
import { savedTapeOf, unpackTape } from '../../shared/notebook/saved-tape.ts'
import { TapeFile } from '../../shared/tape-file/reader.ts'
import { useStatus } from '../connection/status.ts'
import { showSource } from '../tape/index.ts'
import { useNotebook } from './store.ts'

interface SavedTape {
  readonly cell: string
  /** As it is stored. */
  readonly packed: string
  /** Or else why it cannot be opened. */
  readonly file: TapeFile | string
}

interface Choice {
  readonly saved: SavedTape | undefined
  /** The cell whose live recordings are to be shown, once the panel has them. */
  readonly wanted?: string
}

export const useSavedTape = create<Choice>(() => ({ saved: undefined }))

function cells(): readonly Cell[] {
  return useNotebook.getState().notebook?.cells ?? []
}

function open(cell: Cell): void {
  const packed = savedTapeOf(cell)!
  if (useSavedTape.getState().saved?.packed === packed) return
  let file: TapeFile | string
  try {
    file = new TapeFile(unpackTape(packed))
  } catch (error) {
    file = (error as Error).message
  }
  useSavedTape.setState({ saved: { cell: cell.id, packed, file }, wanted: undefined })
}

/** Shows a cell's latest recording, whether this kernel made it or it was saved. */
export function showTapeOf(id: string): void {
  const cell = cells().find((it) => it.id === id)
  if (cell?.lastRun === undefined && cell && savedTapeOf(cell) !== undefined) return open(cell)
  if (useSavedTape.getState().saved === undefined) return showSource(id)
  if (cell?.lastRun !== undefined) useSavedTape.setState({ saved: undefined, wanted: id })
}

/** The text that a cell had in the saved tape on display. */
export function useSourceAsSaved(id: string): string | undefined {
  return useSavedTape(({ saved }) =>
    typeof saved?.file === 'object'
      ? saved.file.textsAt(Infinity).find(({ source }) => source === id)?.text
      : undefined,
  )
}

useNotebook.subscribe(({ notebook }, before) => {
  const { saved } = useSavedTape.getState()
  const shown = saved && cells().find(({ id }) => id === saved.cell)
  if (saved && (shown === undefined || savedTapeOf(shown) !== saved.packed)) useSavedTape.setState({ saved: undefined })
  // The page has just opened, or the kernel has just ended.
  const hasRun = (all: readonly Cell[]): boolean => all.some(({ lastRun }) => lastRun !== undefined)
  if (notebook === undefined || (before.notebook && !hasRun(before.notebook.cells)) || hasRun(notebook.cells)) return
  const first = notebook.cells.find((cell) => savedTapeOf(cell) !== undefined)
  if (first) open(first)
})

useStatus.subscribe(({ kernel }, before) => {
  if (kernel.state === 'busy' && kernel !== before.kernel)
    useSavedTape.setState({ saved: undefined, wanted: undefined })
})
