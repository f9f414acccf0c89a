import {
  ArrowDown,
  ArrowUp,
  Check,
  Code,
  Ellipsis,
  GripVertical,
  type LucideIcon,
  Pencil,
  Play,
  Plus,
  Trash2,
  Type,
} from 'lucide-react'
import type { ReactNode } from 'react'
import type { CellType } from '../../shared/notebook/document.ts'
import { Menu, type MenuItem } from '../app/Menu.tsx'
import { type Command, COMMANDS } from '../commands/commands.ts'
import { keysOf, menuItemOf } from '../commands/keys.ts'
import { endDrag, startDrag } from './dragging.ts'
import { useFocus } from './focus.ts'
import { selectedCells } from './selection.ts'
import { insertBeside } from './structure.ts'

type Tool = readonly [icon: LucideIcon, command: Command]

const MORE = [
  [COMMANDS.runAbove, COMMANDS.runBelow],
  [COMMANDS.addAbove, COMMANDS.split, COMMANDS.merge],
  [COMMANDS.cut, COMMANDS.copy, COMMANDS.paste],
  [COMMANDS.toggleOutputs, COMMANDS.clearOutputs],
  [COMMANDS.undo, COMMANDS.redo],
]

function mainTool(type: CellType, isRendered: boolean): Tool {
  if (isRendered) return [Pencil, { ...COMMANDS.edit, label: 'Edit' }]
  return type === 'code' ? [Play, { ...COMMANDS.run, label: 'Run cell' }] : [Check, { ...COMMANDS.run, label: 'Done' }]
}

/** Each tool has a key or is in the palette, so the toolbar stays out of the tab order. */
export function CellToolbar({ id, type, isRendered }: { id: string; type: CellType; isRendered: boolean }): ReactNode {
  const tools: Tool[] = [
    mainTool(type, isRendered),
    [Plus, { ...COMMANDS.addBelow, run: () => insertBeside('below', 'edit') }],
    [ArrowUp, COMMANDS.moveUp],
    [ArrowDown, COMMANDS.moveDown],
    type === 'code' ? [Type, COMMANDS.toMarkdown] : [Code, COMMANDS.toCode],
    [Trash2, COMMANDS.delete],
  ]
  // Safari does not focus a button that is clicked, so this cell may not be current yet.
  const here = (run: () => unknown): void => {
    if (!selectedCells().some((cell) => cell.id === id)) useFocus.setState({ current: id, anchor: undefined })
    run()
  }
  const more = (): MenuItem[] =>
    MORE.flatMap((group, index) =>
      group.map((command, at) => ({ ...menuItemOf(command, index > 0 && at === 0), run: () => here(command.run) })),
    )
  return (
    <div className="cell-toolbar">
      <span draggable title="Drag to move" onDragStart={(event) => startDrag(id, event)} onDragEnd={endDrag}>
        <GripVertical size={13} />
      </span>
      {tools.map(([Icon, command]) => (
        <button
          key={command.label}
          tabIndex={-1}
          aria-label={command.label}
          title={`${command.label} (${keysOf(command)})`}
          // The keyboard stays where it is, or goes where the command puts it.
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => here(command.run)}
        >
          <Icon size={13} />
        </button>
      ))}
      <Menu label="More for this cell" className="" tabIndex={-1} items={more}>
        <Ellipsis size={13} />
      </Menu>
    </div>
  )
}
