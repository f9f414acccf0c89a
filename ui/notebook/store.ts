// The server owns the notebook. This page shows the server's version with its own unconfirmed edits on top, so typing
// never waits, and an edit made without a connection is sent when there is one again.
import { create } from 'zustand'
import { applyEdit, type EditedNotebook, type UserEdit } from '../../shared/notebook/edits.ts'
import { withoutApplied } from '../../shared/notebook/resending.ts'
import { MAX_CLIENT_MESSAGE_BYTES } from '../../shared/protocol/client.ts'
import { onMessage, PAGE_ID, send, useConnection } from '../connection/socket.ts'
import { keepUnsent, onUnsentTaken, takeUnsent } from './unsent-edits.ts'

/** Outputs come in bursts, which are drawn once. */
const OUTPUT_REDRAW_MS = 40
/** A UTF-16 code unit takes at most three bytes. */
const MAX_MERGED_LENGTH = MAX_CLIENT_MESSAGE_BYTES / 4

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
let notebookKey = ''
let revision = 0
let lastSerial = 0
let lastSent = 0
let redrawTimer: number | undefined

function show(pending: readonly PendingEdit[]): void {
  clearTimeout(redrawTimer)
  redrawTimer = undefined
  const notebook = confirmed && pending.reduce((edited, { edit }) => applyEdit(edited, edit), confirmed)
  useNotebook.setState({ notebook, pending })
  storePending()
}

function storePending(): void {
  const isLost = useConnection.getState().state === 'lost'
  keepUnsent(notebookKey, isLost ? useNotebook.getState().pending.map(({ edit }) => edit) : [])
}

function sendEdit(item: PendingEdit): void {
  if (send({ type: 'edit', ...item })) lastSent = item.serial
}

function pendingAfter(serial: number): PendingEdit[] {
  return useNotebook.getState().pending.filter((item) => item.serial > serial)
}

export function editNotebook(given: UserEdit): void {
  const { notebook, pending: earlier } = useNotebook.getState()
  const pending = [...earlier]
  let edit = given
  if (edit.type === 'set-source') {
    let base = edit.base ?? notebook?.cells.find(({ id }) => id === given.cell)?.source
    const last = pending.at(-1)
    // Typing without a connection adds up to one edit.
    const unsent = last && last.serial > lastSent ? last.edit : undefined
    if (unsent?.type === 'set-source' && unsent.cell === edit.cell && unsent.source === base) {
      base = unsent.base
      pending.pop()
    }
    edit = { ...edit, base: (base?.length ?? 0) + edit.source.length <= MAX_MERGED_LENGTH ? base : undefined }
  }
  const item = { edit, serial: ++lastSerial }
  sendEdit(item)
  show([...pending, item])
}

onMessage((message) => {
  if (message.type === 'snapshot') {
    confirmed = message.notebook
    revision = message.revision
    notebookKey = message.key
    const inherited = takeUnsent(notebookKey).map((edit) => ({ edit, serial: ++lastSerial }))
    const unconfirmed = withoutApplied(confirmed, [...pendingAfter(message.acknowledged), ...inherited])
    unconfirmed.forEach(sendEdit)
    show(unconfirmed)
  } else if (message.type === 'edit' && confirmed && message.revision > revision) {
    confirmed = applyEdit(confirmed, message.edit)
    revision = message.revision
    if (message.edit.type === 'output') redrawTimer ??= window.setTimeout(() => show(pendingAfter(0)), OUTPUT_REDRAW_MS)
    else show(pendingAfter(message.origin?.page === PAGE_ID ? message.origin.serial : 0))
  }
})

useConnection.subscribe(storePending)

// Another page has sent them, so this one must not do so too.
onUnsentTaken(() => {
  confirmed = useNotebook.getState().notebook
  show([])
})

addEventListener('beforeunload', (event) => {
  if (useNotebook.getState().pending.length > 0) event.preventDefault()
})
