import type { EditorView, KeyBinding } from '@codemirror/view'
import type { MenuItem } from '../app/Menu.tsx'
import { useFocus } from '../notebook/focus.ts'
import { cells, focusNeighbour } from '../notebook/selection.ts'
import { ALL_COMMANDS, type Command } from './commands.ts'

const DOUBLE_PRESS_MS = 800
const IS_MAC = /Mac|iPhone|iPad/.test(navigator.userAgent)

const SHOWN_AS: Readonly<Record<string, string>> = {
  Mod: IS_MAC ? 'Cmd' : 'Ctrl',
  ArrowUp: '↑',
  ArrowDown: '↓',
  Escape: 'Esc',
  '-': 'Minus',
}

/** The first of a command's keys, as people write it. */
export function keysOf({ pageKeys = [], cellKeys = [], keys = [] }: Command): string | undefined {
  const show = (part: string): string => SHOWN_AS[part] ?? (/^\w( \w)?$/.test(part) ? part.toUpperCase() : part)
  return [...pageKeys, ...cellKeys, ...keys]
    .at(0)
    ?.split(/-(?!$)/)
    .map(show)
    .join('-')
}

export function menuItemOf(command: Command, startsGroup?: boolean): MenuItem {
  return { label: command.label, keys: keysOf(command), run: command.run, startsGroup }
}

function nameOf({ key, code, ctrlKey, metaKey, altKey, shiftKey }: KeyboardEvent): string {
  // On a Cyrillic or Greek keyboard, a letter's key is known by its place.
  const letter = /^\p{L}$/u.test(key) && !/^[a-z]$/i.test(key) ? code.replace(/^Key/, '') : key
  const [isMod, isOther] = IS_MAC ? [metaKey, ctrlKey] : [ctrlKey, metaKey]
  // A French keyboard types digits with Shift.
  const modifiers = [
    isMod && 'Mod',
    isOther && (IS_MAC ? 'Ctrl' : 'Meta'),
    altKey && 'Alt',
    shiftKey && !/^\d$/.test(key) && 'Shift',
  ]
  return [...modifiers.filter(Boolean), letter.length === 1 ? letter.toLowerCase() : letter].join('-')
}

/** With the keyboard nowhere else, it is the notebook's. */
function isOnCells(target: EventTarget | null): boolean {
  if (target instanceof Element && target.matches('.notebook, .notebook > .cell')) return true
  return target === document.body && (useFocus.getState().current !== undefined || cells().length === 0)
}

let previous = { name: '', time: -Infinity }

/** For every key that nothing else has used. */
export function handleKey(event: KeyboardEvent): void {
  // A browser's autofill sends key events that have no key.
  if (event.defaultPrevented || event.isComposing || !event.key || document.querySelector('dialog[open]')) return
  const name = nameOf(event)
  const isSecond = !event.repeat && event.timeStamp - previous.time < DOUBLE_PRESS_MS
  const names = isSecond ? [`${previous.name} ${name}`, name] : [name]
  const onCells = isOnCells(event.target)
  const command = ALL_COMMANDS.find(({ keys = [], cellKeys = [], pageKeys = [] }) =>
    [...pageKeys, ...(onCells ? [...keys, ...cellKeys] : [])].some((key) => names.includes(key)),
  )
  previous = { name, time: command || !onCells ? -Infinity : event.timeStamp }
  if (command === undefined) return
  event.preventDefault()
  if (command.repeats || !event.repeat) command.run()
}

/** Whether the caret is on the first or the last row, where a line that wraps has several. */
function isAtEdge(view: EditorView, by: 1 | -1): boolean {
  const { doc, selection } = view.state
  const { head, empty } = selection.main
  const [caret, edge] = [head, by === 1 ? doc.length : 0].map((offset) => view.coordsAtPos(offset)?.top)
  return empty && caret !== undefined && edge !== undefined && Math.abs(caret - edge) < view.defaultLineHeight / 2
}

/** The keys that reach out of a cell's editor. */
export function editorKeys(): KeyBinding[] {
  return [
    ...ALL_COMMANDS.flatMap(({ cellKeys = [], run }) => cellKeys.map((key) => ({ key, run: () => (run(), true) }))),
    { key: 'ArrowUp', run: (view) => isAtEdge(view, -1) && focusNeighbour(-1, 'edit') },
    { key: 'ArrowDown', run: (view) => isAtEdge(view, 1) && focusNeighbour(1, 'edit') },
  ]
}
