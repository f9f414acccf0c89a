import { type ReactNode, useEffect } from 'react'
import { liveTape } from '../connection/live-tape.ts'
import { showSource, TapePanel } from '../tape/index.ts'
import { useSavedTape } from './saved-tapes.ts'
import { useNotebook } from './store.ts'

/** The tape panel of a notebook. */
export function NotebookTape(): ReactNode {
  const { saved, wanted } = useSavedTape()
  const number = useNotebook(({ notebook }) =>
    saved ? notebook!.cells.filter(({ type }) => type === 'code').findIndex(({ id }) => id === saved.cell) + 1 : 0,
  )
  // This runs after the panel's own effect has connected it to the kernel again.
  useEffect(() => {
    if (wanted !== undefined) showSource(wanted)
  }, [wanted])

  if (saved === undefined) return <TapePanel source={liveTape} />
  if (typeof saved.file === 'string') {
    return <TapePanel source={liveTape} note={`The tape saved with cell ${number} cannot be opened: ${saved.file}.`} />
  }
  const note = `This tape of cell ${number} was saved with the notebook. Run the cell to see every step and value.`
  return <TapePanel source={saved.file} note={note} />
}
