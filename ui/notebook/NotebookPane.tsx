import { Plus, Undo2 } from 'lucide-react'
import type { ReactNode } from 'react'
import { CellView } from './CellView.tsx'
import { appendCell, undeleteCell } from './commands.ts'
import './notebook.css'
import { useNotebook } from './store.ts'

export function NotebookPane(): ReactNode {
  const notebook = useNotebook((store) => store.notebook)
  const codeCells = notebook?.cells.filter((cell) => cell.type === 'code')
  const numbers = new Map(codeCells?.map((cell, index) => [cell.id, index + 1]))
  return (
    <main className="notebook" aria-label="Notebook">
      {notebook?.cells.map((cell) => (
        <CellView key={cell.id} cell={cell} number={numbers.get(cell.id)} />
      ))}
      {notebook && (
        <div className="notebook-end">
          <button className="quiet-button" aria-label="Add a code cell" onClick={() => appendCell('code')}>
            <Plus size={14} /> Code
          </button>
          <button className="quiet-button" aria-label="Add a Markdown cell" onClick={() => appendCell('markdown')}>
            <Plus size={14} /> Markdown
          </button>
          {Boolean(notebook.deleted?.length) && (
            <button className="quiet-button" onClick={undeleteCell}>
              <Undo2 size={14} /> Restore deleted cell
            </button>
          )}
        </div>
      )}
    </main>
  )
}
