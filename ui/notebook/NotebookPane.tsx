import { Plus, Undo2 } from 'lucide-react'
import { type ReactNode, useMemo } from 'react'
import { type Staleness, staleCells } from '../../shared/notebook/staleness.ts'
import { FindBar } from '../find/FindBar.tsx'
import { useLanguageFailure } from '../language/index.ts'
import { CellView } from './CellView.tsx'
import { followDrag, useDrag } from './dragging.ts'
import { useFocus } from './focus.ts'
import './notebook.css'
import { useNotebook } from './store.ts'
import { insertCell, restoreDeleted } from './structure.ts'

function describe(staleness: Staleness | undefined, numbers: ReadonlyMap<string, number>): string | undefined {
  if (staleness === undefined || staleness.why === 'edited') return staleness?.why
  const { why, name, cell } = staleness
  return `stale: ${name} ${why === 'rerun' ? 'changed' : 'is out of date'} in cell ${numbers.get(cell)}`
}

function Cells(): ReactNode {
  const cells = useNotebook((store) => store.notebook?.cells)
  const canRestore = useNotebook((store) => Boolean(store.notebook?.deleted?.at(-1)?.cell.source))
  const anchor = useFocus((focus) => focus.anchor)
  const head = useFocus((focus) => focus.anchor && focus.current)
  const dropIndex = useDrag((drag) => drag.index)
  const stale = useMemo(() => staleCells(cells ?? []), [cells])
  if (cells === undefined) return null

  const numbers = new Map(cells.filter(({ type }) => type === 'code').map(({ id }, index) => [id, index + 1]))
  const ends = [anchor, head].map((id) => cells.findIndex((cell) => cell.id === id)).sort((a, b) => a - b)
  return (
    <>
      {cells.map((cell, index) => (
        <CellView
          key={cell.id}
          cell={cell}
          number={numbers.get(cell.id)}
          staleness={describe(stale.get(cell.id), numbers)}
          isSelected={ends[0] >= 0 && ends[0] <= index && index <= ends[1]}
          isDropTarget={index === dropIndex}
        />
      ))}
      <div className="notebook-end" data-drop-target={dropIndex === cells.length}>
        <button
          className="quiet-button"
          aria-label="Add a code cell"
          onClick={() => insertCell(cells.length, 'code', 'edit')}
        >
          <Plus size={14} /> Code
        </button>
        <button
          className="quiet-button"
          aria-label="Add a Markdown cell"
          onClick={() => insertCell(cells.length, 'markdown', 'edit')}
        >
          <Plus size={14} /> Markdown
        </button>
        {canRestore && (
          <button className="quiet-button" onClick={restoreDeleted}>
            <Undo2 size={14} /> Restore deleted cell
          </button>
        )}
      </div>
    </>
  )
}

export function NotebookPane(): ReactNode {
  const failure = useLanguageFailure(({ reason }) => reason)
  return (
    <div className="notebook-pane">
      <FindBar />
      <section
        className="notebook"
        aria-label="Notebook"
        tabIndex={-1}
        onDragOverCapture={followDrag}
        onDropCapture={followDrag}
      >
        <Cells />
      </section>
      {failure && (
        <p className="language-failure" role="status">
          No completions or type warnings, because TypeScript's language server failed: {failure}
        </p>
      )}
    </div>
  )
}
