import { ArrowDown, ArrowUp, Check, Code, type LucideIcon, Pencil, Play, Plus, Trash2, Type } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Cell } from '../../shared/notebook/document.ts'
import { deleteCell, insertBeside, moveCell, runCell, setCellType } from './commands.ts'
import { focusCell } from './focus.ts'

type Tool = readonly [icon: LucideIcon, label: string, keys: string, action: () => void]

function mainTool({ id, type }: Cell, isRendered: boolean): Tool {
  if (type === 'code') return [Play, 'Run cell', 'Shift-Enter', () => runCell(id)]
  if (isRendered) return [Pencil, 'Edit', 'Enter', () => focusCell(id, 'edit')]
  return [Check, 'Done', 'Shift-Enter', () => runCell(id)]
}

/** Each tool has a key, so the toolbar stays out of the tab order. */
export function CellToolbar({ cell, isRendered }: { cell: Cell; isRendered: boolean }): ReactNode {
  const { id, type } = cell
  const tools: Tool[] = [
    mainTool(cell, isRendered),
    [Plus, 'Add a cell below', 'B', () => insertBeside(id, 'below')],
    [ArrowUp, 'Move up', 'Alt-↑', () => moveCell(id, -1)],
    [ArrowDown, 'Move down', 'Alt-↓', () => moveCell(id, 1)],
    type === 'code'
      ? [Type, 'Turn into Markdown', 'M', () => setCellType(id, 'markdown')]
      : [Code, 'Turn into code', 'Y', () => setCellType(id, 'code')],
    [Trash2, 'Delete cell', 'D D; Z brings it back', () => deleteCell(id)],
  ]
  return (
    <div className="cell-toolbar">
      {tools.map(([Icon, label, keys, action]) => (
        <button key={label} tabIndex={-1} aria-label={label} title={`${label} (${keys})`} onClick={action}>
          <Icon size={13} />
        </button>
      ))}
    </div>
  )
}
