// Every change to a notebook is an edit. The server puts them in order, and each page applies the same ones.
import { z } from 'zod'
import { type Cell, CELL_ID, CELL_TYPES, newCell, type Notebook } from './document.ts'
import { mergeText } from './merge-text.ts'
import { appendOutput, isRich, type MimeBundle, type Output } from './outputs.ts'
import { savesTapes, withSavedTape } from './saved-tape.ts'

export const cellIdSchema = z.string().regex(CELL_ID)
const cellType = z.enum(CELL_TYPES)
const index = z.number().int().nonnegative()

/** A text cell's images: base64 by MIME type, by name. */
export const attachmentsSchema = z.record(z.string(), z.record(z.string(), z.union([z.string(), z.array(z.string())])))

/** The edits that a page may ask for. */
export const userEditSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('insert'), cell: cellIdSchema, index, cellType, source: z.string() }),
  z.object({ type: z.literal('delete'), cell: cellIdSchema }),
  /** Brings back a deleted cell, with its outputs and metadata. */
  z.object({ type: z.literal('undelete'), cell: cellIdSchema, index }),
  z.object({ type: z.literal('move'), cell: cellIdSchema, index }),
  /** `base` is the text that was changed. With it, what another page did to the cell meanwhile is kept. */
  z.object({ type: z.literal('set-source'), cell: cellIdSchema, source: z.string(), base: z.string().optional() }),
  z.object({ type: z.literal('set-type'), cell: cellIdSchema, cellType }),
  z.object({ type: z.literal('attach'), cell: cellIdSchema, attachments: attachmentsSchema }),
  z.object({ type: z.literal('clear-outputs'), cell: cellIdSchema }),
])

export type UserEdit = z.infer<typeof userEditSchema>

/** The edits that running cells makes. */
export type RunEdit =
  | { type: 'queued'; cell: string; source: string }
  | { type: 'dequeued'; cell: string }
  | { type: 'started'; cell: string; source: string; executionCount: number }
  | { type: 'output'; cell: string; output: Output }
  | { type: 'display-updated'; cell: string; displayId: string; data: MimeBundle }
  | { type: 'finished'; cell: string; ok: boolean; milliseconds?: number; errorLine?: number }
  | { type: 'tape-saved'; cell: string; tape: string }
  | { type: 'kernel-ended' }

export type Edit = UserEdit | RunEdit | { type: 'replaced'; notebook: Notebook }

/** A notebook that is open, with what only lasts while it is. */
export interface EditedNotebook extends Notebook {
  readonly deleted?: readonly { readonly cell: Cell; readonly index: number }[]
}

const UNDELETE_DEPTH = 1000

function withType(cell: Cell, type: Cell['type']): Cell {
  if (type === cell.type) return cell
  // nbformat allows attachments on text cells only.
  const { attachments: _, ...codeFields } = cell.otherFields
  const { outputs, executionCount, otherFields } = withoutKernelState(cell)
  return {
    ...newCell(cell.id, type, cell.source),
    otherFields: type === 'code' ? codeFields : withSavedTape(cell, undefined).otherFields,
    ...cell.former?.[type],
    former: { ...cell.former, [type]: undefined, [cell.type]: { outputs, executionCount, otherFields } },
  }
}

function withoutKernelState(cell: Cell): Cell {
  if (!cell.run && !cell.lastRun && !cell.outputs.some((output) => isRich(output) && output.transient)) return cell
  const outputs = cell.outputs.map((output) => (isRich(output) ? { ...output, transient: undefined } : output))
  return { ...cell, run: undefined, lastRun: undefined, outputs }
}

function editCell(cell: Cell, edit: Exclude<Extract<Edit, { cell: string }>, { index: number }>): Cell {
  if (edit.type === 'set-source')
    return { ...cell, source: mergeText(edit.base ?? cell.source, edit.source, cell.source) }
  if (edit.type === 'set-type') return withType(cell, edit.cellType)
  if (edit.type === 'attach' && cell.type !== 'code') {
    const attachments = { ...(cell.otherFields.attachments as object), ...edit.attachments }
    return { ...cell, otherFields: { ...cell.otherFields, attachments } }
  }
  // A cell that became text while it ran takes no more outputs.
  if (cell.type !== 'code') return cell
  switch (edit.type) {
    case 'queued':
      return cell.run?.state === 'running' ? cell : { ...cell, run: { state: 'queued', source: edit.source } }
    case 'dequeued':
      return cell.run?.state === 'queued' ? { ...cell, run: undefined } : cell
    case 'started':
      return {
        ...withSavedTape(cell, undefined),
        outputs: [],
        executionCount: edit.executionCount,
        run: { state: 'running', source: edit.source },
        lastRun: { source: edit.source, count: edit.executionCount },
      }
    case 'clear-outputs':
      return { ...withSavedTape(cell, undefined), outputs: [], executionCount: null }
    case 'tape-saved':
      return withSavedTape(cell, edit.tape)
    case 'output':
      return { ...cell, outputs: appendOutput(cell.outputs, edit.output) }
    case 'display-updated': {
      const update = (output: Output): Output =>
        isRich(output) && output.transient?.displayId === edit.displayId ? { ...output, data: edit.data } : output
      return { ...cell, outputs: cell.outputs.map(update) }
    }
    case 'finished': {
      const { milliseconds, errorLine } = edit
      return { ...cell, run: cell.run && { ...cell.run, state: edit.ok ? 'done' : 'failed', milliseconds, errorLine } }
    }
    default:
      return cell
  }
}

/** The notebook after an edit. An edit to a cell that is gone, as when two pages race, changes nothing. */
export function applyEdit(notebook: EditedNotebook, edit: Edit): EditedNotebook {
  const { cells, deleted = [] } = notebook
  if (edit.type === 'replaced') return edit.notebook
  if (edit.type === 'kernel-ended') return { ...notebook, cells: cells.map(withoutKernelState) }

  const at = cells.findIndex((cell) => cell.id === edit.cell)
  if (edit.type === 'undelete') {
    const entry = deleted.findLast(({ cell }) => cell.id === edit.cell)
    if (entry === undefined || at >= 0) return notebook
    return {
      ...notebook,
      cells: cells.toSpliced(edit.index, 0, entry.cell),
      deleted: deleted.filter((it) => it !== entry),
    }
  }
  if (edit.type === 'insert') {
    if (at >= 0) return notebook
    return { ...notebook, cells: cells.toSpliced(edit.index, 0, newCell(edit.cell, edit.cellType, edit.source)) }
  }
  if (at < 0 && edit.type === 'set-source') {
    // Another page has just deleted the cell. Bringing it back brings this typing too.
    const typed = deleted.map((it) => (it.cell.id === edit.cell ? { ...it, cell: editCell(it.cell, edit) } : it))
    return { ...notebook, deleted: typed }
  }
  if (at < 0 || (edit.type === 'tape-saved' && !savesTapes(notebook))) return notebook
  if (edit.type === 'move') return { ...notebook, cells: cells.toSpliced(at, 1).toSpliced(edit.index, 0, cells[at]) }
  if (edit.type === 'delete') {
    const entry = { cell: withoutKernelState(cells[at]), index: at }
    return { ...notebook, cells: cells.toSpliced(at, 1), deleted: [...deleted, entry].slice(-UNDELETE_DEPTH) }
  }
  return { ...notebook, cells: cells.with(at, editCell(cells[at], edit)) }
}

/** The edit that would take this one back. There is none for one that changes nothing, attaches or clears. */
export function inverseOf({ cells, deleted }: EditedNotebook, edit: UserEdit): UserEdit | undefined {
  const { cell } = edit
  const index = cells.findIndex(({ id }) => id === cell)
  if (index < 0) {
    const isAdded = edit.type === 'insert' || (edit.type === 'undelete' && deleted?.some((it) => it.cell.id === cell))
    return isAdded ? { type: 'delete', cell } : undefined
  }
  const { source, type } = cells[index]
  switch (edit.type) {
    case 'delete':
      return { type: 'undelete', cell, index }
    case 'move':
      return { type: 'move', cell, index }
    case 'set-source':
      return source === edit.source ? undefined : { type: 'set-source', cell, source, base: edit.source }
    case 'set-type':
      return type === edit.cellType ? undefined : { type: 'set-type', cell, cellType: type }
    default:
      return undefined
  }
}

/** Whether an edit can change what is saved. */
export function changesFile(edit: Edit): boolean {
  return !['queued', 'dequeued', 'finished', 'kernel-ended', 'replaced'].includes(edit.type)
}
