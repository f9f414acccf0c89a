// Every command, with its keys. The palette, the menus and the keyboard all read this table.
import { confirm } from '../app/Confirmation.tsx'
import { send } from '../connection/socket.ts'
import { useStatus } from '../connection/status.ts'
import { downloadFile } from '../files/api.ts'
import { chooseUploads, createFile, perform, showFiles, startRenaming, useFiles } from '../files/store.ts'
import { openFind } from '../find/store.ts'
import { copyCells, cutCells, pasteCells } from '../notebook/clipboard.ts'
import { focusCell, type FocusMode, setCollapsed, useFocus } from '../notebook/focus.ts'
import * as running from '../notebook/running.ts'
import * as selection from '../notebook/selection.ts'
import * as structure from '../notebook/structure.ts'
import { redo, undo } from '../notebook/undo.ts'
import { openPalette } from './palette-store.ts'

/** Keys are written as in `Mod-Shift-k`, where Mod is Ctrl, or Cmd on a Mac. `d d` is two presses. */
export interface Command {
  readonly label: string
  /** While a cell is selected as a whole. */
  readonly keys?: readonly string[]
  /** There, and also in a cell's editor. */
  readonly cellKeys?: readonly string[]
  /** Anywhere in the page. */
  readonly pageKeys?: readonly string[]
  /** Whether holding its key down does it again. */
  readonly repeats?: boolean
  readonly run: () => unknown
}

const notebookPath = (): string => useStatus.getState().name

function focusCurrent(mode: FocusMode): void {
  const cell = selection.currentCell()
  if (cell) focusCell(cell.id, mode)
}

function toggleOutputs(): void {
  const ids = selection.selectedCells().map(({ id }) => id)
  setCollapsed(ids, !useFocus.getState().collapsed.has(ids[0]))
}

/** A slip of a finger must not cost an afternoon's training. */
async function restartIfSure(): Promise<void> {
  const question = { title: 'Restart the kernel?', detail: 'Its variables will be lost.', action: 'Restart' }
  if (await confirm(question)) send({ type: 'restart' })
}

function heading(level: number): Command {
  return { label: `Turn into a heading of level ${level}`, keys: [`${level}`], run: () => structure.makeHeading(level) }
}

export const COMMANDS = {
  runAndAdvance: { label: 'Run and go to the next cell', cellKeys: ['Shift-Enter'], run: running.runAndAdvance },
  run: { label: 'Run and stay', cellKeys: ['Mod-Enter', 'Ctrl-Enter'], run: running.runSelected },
  runAndInsert: { label: 'Run and add a new cell', cellKeys: ['Alt-Enter'], run: running.runAndInsert },
  runAll: { label: 'Run all cells', run: running.runAll },
  runAbove: { label: 'Run the cells above', run: running.runAbove },
  runBelow: { label: 'Run this cell and all below', run: running.runBelow },
  runStale: { label: 'Run the stale cells', run: running.runStale },
  interrupt: { label: 'Interrupt the kernel', keys: ['i i'], run: () => send({ type: 'interrupt' }) },
  restart: { label: 'Restart the kernel…', keys: ['0 0'], run: restartIfSure },
  restartAndRun: { label: 'Restart and run all cells', run: running.restartAndRunAll },
  shutDown: { label: 'Shut down the kernel', run: () => perform({ type: 'shut-down', path: notebookPath() }) },

  find: { label: 'Find and replace', keys: ['f'], cellKeys: ['Mod-f'], run: openFind },
  undo: { label: 'Undo a change to cells', keys: ['z', 'Mod-z'], run: undo },
  redo: { label: 'Redo a change to cells', keys: ['Shift-z', 'Mod-Shift-z'], run: redo },
  addAbove: { label: 'Add a cell above', keys: ['a'], run: () => structure.insertBeside('above', 'select') },
  addBelow: { label: 'Add a cell below', keys: ['b'], run: () => structure.insertBeside('below', 'select') },
  delete: { label: 'Delete cell', keys: ['d d'], run: structure.deleteSelected },
  cut: { label: 'Cut cell', keys: ['x'], run: cutCells },
  copy: { label: 'Copy cell', keys: ['c'], run: copyCells },
  paste: { label: 'Paste cell below', keys: ['v'], run: () => pasteCells('below') },
  pasteAbove: { label: 'Paste cell above', keys: ['Shift-v'], run: () => pasteCells('above') },
  moveUp: {
    label: 'Move up',
    keys: ['Alt-ArrowUp', 'Mod-Shift-ArrowUp'],
    repeats: true,
    run: () => structure.moveSelected(-1),
  },
  moveDown: {
    label: 'Move down',
    keys: ['Alt-ArrowDown', 'Mod-Shift-ArrowDown'],
    repeats: true,
    run: () => structure.moveSelected(1),
  },
  split: { label: 'Split at the caret', cellKeys: ['Ctrl-Shift--'], run: structure.splitAtCaret },
  merge: {
    label: 'Merge with the cell below',
    keys: ['Shift-m', 'Mod-Shift-m'],
    run: () => structure.mergeSelected('below'),
  },
  mergeAbove: {
    label: 'Merge with the cell above',
    keys: ['Mod-Backspace'],
    run: () => structure.mergeSelected('above'),
  },
  toCode: { label: 'Turn into code', keys: ['y'], run: () => structure.setSelectedType('code') },
  toMarkdown: { label: 'Turn into Markdown', keys: ['m'], run: () => structure.setSelectedType('markdown') },
  toRaw: { label: 'Turn into raw text', keys: ['r'], run: () => structure.setSelectedType('raw') },
  toggleOutputs: { label: 'Hide or show the output', keys: ['o'], run: toggleOutputs },
  clearOutputs: { label: 'Clear the output', run: () => structure.clearOutputs(selection.selectedCells()) },
  clearAllOutputs: { label: 'Clear all outputs', run: () => structure.clearOutputs(selection.cells()) },

  save: { label: 'Save now', keys: ['s'], pageKeys: ['Mod-s'], run: () => send({ type: 'save' }) },
  files: {
    label: 'Show or hide the files',
    pageKeys: ['Mod-Shift-f'],
    run: () => showFiles(!useFiles.getState().isOpen),
  },
  newNotebook: { label: 'New notebook', run: () => createFile('notebook') },
  rename: { label: 'Rename this notebook', run: () => startRenaming(notebookPath()) },
  duplicate: {
    label: 'Duplicate this notebook',
    run: () => (showFiles(true), perform({ type: 'duplicate', path: notebookPath() })),
  },
  download: { label: 'Download this notebook', run: () => downloadFile(notebookPath()) },
  upload: { label: 'Upload files…', run: chooseUploads },
  palette: { label: 'Show commands and keys', keys: ['p', 'h'], pageKeys: ['Mod-k', 'Mod-Shift-c'], run: openPalette },

  edit: { label: 'Edit the cell', keys: ['Enter'], run: () => focusCurrent('edit') },
  leave: { label: 'Select the cell as a whole', cellKeys: ['Escape'], run: () => focusCurrent('select') },
  up: {
    label: 'Select the cell above',
    keys: ['ArrowUp', 'k'],
    repeats: true,
    run: () => selection.focusNeighbour(-1, 'select'),
  },
  down: {
    label: 'Select the cell below',
    keys: ['ArrowDown', 'j'],
    repeats: true,
    run: () => selection.focusNeighbour(1, 'select'),
  },
  extendUp: {
    label: 'Extend the selection up',
    keys: ['Shift-ArrowUp', 'Shift-k'],
    repeats: true,
    run: () => selection.extendSelection(-1),
  },
  extendDown: {
    label: 'Extend the selection down',
    keys: ['Shift-ArrowDown', 'Shift-j'],
    repeats: true,
    run: () => selection.extendSelection(1),
  },
  first: { label: 'Select the first cell', keys: ['Home'], run: () => selection.focusIndex(0) },
  last: { label: 'Select the last cell', keys: ['End'], run: () => selection.focusIndex(-1) },
  selectAll: {
    label: 'Select all cells',
    keys: ['Mod-a'],
    run: () => selection.selectCells(selection.cells().map(({ id }) => id)),
  },
  heading1: heading(1),
  heading2: heading(2),
  heading3: heading(3),
  heading4: heading(4),
  heading5: heading(5),
  heading6: heading(6),
} as const satisfies Record<string, Command>

export const ALL_COMMANDS: readonly Command[] = Object.values(COMMANDS)
