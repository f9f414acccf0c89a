import type { KeyboardEvent } from 'react'
import type { KeyBinding } from '@codemirror/view'
import * as commands from './commands.ts'
import { focusCell } from './focus.ts'

const DOUBLE_PRESS_MS = 800

let lastDPress = -Infinity

function deleteOnSecondPress(id: string): void {
  const isSecond = performance.now() - lastDPress < DOUBLE_PRESS_MS
  lastDPress = isSecond ? -Infinity : performance.now()
  if (isSecond) commands.deleteCell(id)
}

/** Jupyter's keys for a cell that is selected as a whole. */
const SELECTED_KEYS: Readonly<Record<string, (id: string) => unknown>> = {
  Enter: (id) => focusCell(id, 'edit'),
  'Shift-Enter': commands.runAndAdvance,
  'Mod-Enter': commands.runCell,
  ArrowUp: (id) => commands.focusNeighbour(id, -1, 'select'),
  ArrowDown: (id) => commands.focusNeighbour(id, 1, 'select'),
  'Alt-ArrowUp': (id) => commands.moveCell(id, -1),
  'Alt-ArrowDown': (id) => commands.moveCell(id, 1),
  a: (id) => commands.insertBeside(id, 'above'),
  b: (id) => commands.insertBeside(id, 'below'),
  d: deleteOnSecondPress,
  z: commands.undeleteCell,
  m: (id) => commands.setCellType(id, 'markdown'),
  y: (id) => commands.setCellType(id, 'code'),
}

export function handleSelectedKey(id: string, event: KeyboardEvent): void {
  if (event.target !== event.currentTarget || (event.repeat && event.key === 'd')) return
  const modifiers = [(event.ctrlKey || event.metaKey) && 'Mod', event.altKey && 'Alt', event.shiftKey && 'Shift']
  const action = SELECTED_KEYS[[...modifiers.filter(Boolean), event.key].join('-')]
  if (action === undefined) return
  event.preventDefault()
  event.stopPropagation()
  action(id)
}

/** The keys that reach out of a cell's editor. */
export function editorKeys(id: string): KeyBinding[] {
  const bind = (key: string, action: () => void): KeyBinding => ({ key, run: () => (action(), true) })
  return [
    bind('Shift-Enter', () => commands.runAndAdvance(id)),
    bind('Mod-Enter', () => commands.runCell(id)),
    bind('Ctrl-Enter', () => commands.runCell(id)),
    bind('Escape', () => focusCell(id, 'select')),
    { key: 'ArrowUp', run: ({ state }) => state.selection.main.to === 0 && commands.focusNeighbour(id, -1, 'edit') },
    {
      key: 'ArrowDown',
      run: ({ state }) => state.selection.main.from === state.doc.length && commands.focusNeighbour(id, 1, 'edit'),
    },
  ]
}
