// The server owns the notebook. This page shows the server's version with its own unconfirmed edits on top, so typing
// never waits, and an edit made without a connection is sent when there is one again.
import { create } from 'zustand'
import { applyEdit, type EditedNotebook, type UserEdit } from '../../shared/notebook/edits.ts'
import { onMessage, PAGE_ID, send } from '../connection/socket.ts'

/** Outputs come in bursts, which are drawn once. */
const OUTPUT_REDRAW_MS = 40

interface PendingEdit {
  readonly edit: UserEdit
  readonly serial: number
}

interface NotebookStore {
  /** Absent until the server has sent it. */
  readonly notebook: EditedNotebook | undefined
  readonly pending: readonly PendingEdit[]
}

export const useNotebook = create<NotebookStore>(() => ({ notebook: undefined, pending: [] }))

let confirmed: EditedNotebook | undefined
let revision = 0
let lastSerial = 0
let redrawTimer: number | undefined

function show(pending: readonly PendingEdit[]): void {
  clearTimeout(redrawTimer)
  redrawTimer = undefined
  const notebook = confirmed && pending.reduce((edited, { edit }) => applyEdit(edited, edit), confirmed)
  useNotebook.setState({ notebook, pending })
}

function pendingAfter(serial: number): PendingEdit[] {
  return useNotebook.getState().pending.filter((item) => item.serial > serial)
}

export function editNotebook(edit: UserEdit): void {
  const pending = [...useNotebook.getState().pending]
  const last = pending.at(-1)?.edit
  if (edit.type === 'set-source' && last?.type === 'set-source' && last.cell === edit.cell) pending.pop()
  const item = { edit, serial: ++lastSerial }
  send({ type: 'edit', ...item })
  show([...pending, item])
}

onMessage((message) => {
  if (message.type === 'snapshot') {
    confirmed = message.notebook
    revision = message.revision
    const unconfirmed = pendingAfter(message.acknowledged)
    for (const item of unconfirmed) send({ type: 'edit', ...item })
    show(unconfirmed)
  } else if (message.type === 'edit' && confirmed && message.revision > revision) {
    confirmed = applyEdit(confirmed, message.edit)
    revision = message.revision
    if (message.edit.type === 'output') redrawTimer ??= window.setTimeout(() => show(pendingAfter(0)), OUTPUT_REDRAW_MS)
    else show(pendingAfter(message.origin?.page === PAGE_ID ? message.origin.serial : 0))
  }
})

addEventListener('beforeunload', (event) => {
  if (useNotebook.getState().pending.length > 0) event.preventDefault()
})
