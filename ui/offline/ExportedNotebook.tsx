import { type ReactNode, useMemo, useState } from 'react'
import { Group, Panel, Separator } from 'react-resizable-panels'
import type { Cell, Notebook } from '../../shared/notebook/document.ts'
import { openSavedTape } from '../../shared/notebook/saved-tape.ts'
import type { TapeFile } from '../../shared/tape-file/reader.ts'
import '../app/app.css'
import { Boundary } from '../app/Boundary.tsx'
import '../notebook/notebook.css'
import { Markdown } from '../outputs/Markdown.tsx'
import { Outputs } from '../outputs/Outputs.tsx'
import '../saved/saved.css'
import { Listing } from '../saved/Listing.tsx'
import { TapePanel } from '../tape/index.ts'
import './offline.css'

function hasBackward({ runs }: TapeFile): boolean {
  return runs.some(({ recordings }) => recordings.some((recording) => recording.hasBackward))
}

function TextCell({ cell: { type, source, otherFields } }: { cell: Cell }): ReactNode {
  return (
    <article className="cell" aria-label={`${type} cell`} data-rendered>
      {type === 'raw' ? (
        <pre className="terminal-text">{source}</pre>
      ) : (
        <Markdown source={source} attachments={otherFields.attachments} />
      )}
    </article>
  )
}

function TapeButton({ tape, isShown, show }: { tape: TapeFile; isShown: boolean; show: () => void }): ReactNode {
  const findings = tape.runs.flatMap((run) => run.findings ?? []).length
  return (
    <div className="cell-tape">
      <button className="tape-link" aria-pressed={isShown} onClick={show}>
        {isShown ? 'Its tape is on display' : 'Step through its tape'}
        {findings > 0 && ` · ${findings} ${findings === 1 ? 'finding' : 'findings'}`}
      </button>
    </div>
  )
}

/** A notebook to read, beside the tape that was saved with the chosen cell. */
export function ExportedNotebook({ name, notebook: { cells } }: { name: string; notebook: Notebook }): ReactNode {
  // The command that wrote the page has left out any tape that does not open.
  const tapes = useMemo(() => new Map(cells.map((cell) => [cell, openSavedTape(cell)])), [cells])
  const [shown, setShown] = useState(() => {
    const all = [...tapes.values()].filter((tape) => tape !== undefined)
    return all.find(hasBackward) ?? all.at(0)
  })
  const codeCells = cells.filter(({ type }) => type === 'code')

  const listing = (cell: Cell): ReactNode => {
    const tape = tapes.get(cell)
    const show = (): void => tape && setShown(tape)
    // A cell's id may have changed since it ran: older notebooks store none.
    const id = (tape === shown && tape?.runs.at(-1)?.source) || cell.id
    // Line numbers from a tape mean nothing in a cell that was edited after it ran.
    const recorded = shown?.textsAt(Infinity).find(({ source }) => source === id)?.text
    const isEdited = recorded !== undefined && recorded !== cell.source
    const text = { source: isEdited ? '' : id, label: `cell ${codeCells.indexOf(cell) + 1}`, text: cell.source }
    return (
      <Listing key={cell.id} text={text} isCurrent={tape !== undefined && tape === shown} onFocus={show}>
        <Outputs outputs={cell.outputs} />
        {tape && <TapeButton tape={tape} isShown={tape === shown} show={show} />}
        {tape === shown && isEdited && <p className="cell-tape">The code was edited after this tape was recorded.</p>}
      </Listing>
    )
  }
  const pane = (
    <section className="notebook" aria-label="Notebook">
      {cells.map((cell) => (cell.type === 'code' ? listing(cell) : <TextCell key={cell.id} cell={cell} />))}
    </section>
  )
  return (
    <div className="app exported">
      <header className="top-bar">
        <span className="brand">Tapescope</span>
        <span className="file-status">
          <span className="file-name">{name}</span>
        </span>
        <span className="saved-note">exported notebook · {shown ? 'read-only' : 'no tapes were saved with it'}</span>
      </header>
      {shown === undefined ? (
        pane
      ) : (
        <Group className="workbench">
          <Panel id="notebook" defaultSize="42%" minSize={200}>
            {pane}
          </Panel>
          <Separator className="divider" aria-label="Resize the notebook" />
          <Panel id="tape" minSize={320}>
            <Boundary what="The tape">
              <TapePanel source={shown} />
            </Boundary>
          </Panel>
        </Group>
      )}
    </div>
  )
}
