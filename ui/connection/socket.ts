import { create } from 'zustand'
import { CLOSE_REFUSED, type ClientMessage, type ServerMessage, SOCKET_PATH } from '../../shared/protocol/client.ts'
import { decodeMessage, encodeMessage } from '../../shared/protocol/codec.ts'

const FIRST_RETRY_MS = 250
const LONGEST_RETRY_MS = 3000

/** Tells this page's edits from those of other tabs. */
export const PAGE_ID: string = crypto.randomUUID()

export type Connection = { state: 'connecting' | 'open' | 'lost' } | { state: 'refused'; reason: string }

export const useConnection = create<Connection>(() => ({ state: 'connecting' }))

const listeners = new Set<(message: ServerMessage) => void>()
let socket: WebSocket | undefined
let retryMs = FIRST_RETRY_MS

/** Each feature listens for the messages that concern it. A snapshot may come at any time, and replaces what it knew. */
export function onMessage(listener: (message: ServerMessage) => void): () => void {
  listeners.add(listener)
  return () => listeners.delete(listener)
}

/** Returns false, and drops the message, while there is no connection. */
export function send(message: ClientMessage): boolean {
  if (useConnection.getState().state !== 'open') return false
  socket!.send(encodeMessage(message))
  return true
}

function receive(message: ServerMessage): void {
  if (message.type === 'reload') return location.reload()
  if (message.type === 'refused') return useConnection.setState({ state: 'refused', reason: message.reason })
  if (message.type === 'snapshot') {
    retryMs = FIRST_RETRY_MS
    useConnection.setState({ state: 'open' })
  }
  for (const listener of listeners) listener(message)
}

/** Connects to the notebook that the page's URL names, and again whenever the connection drops. */
export function connect(): void {
  const query = new URLSearchParams(location.search)
  query.set('page', PAGE_ID)
  socket = new WebSocket(`ws://${location.host}${SOCKET_PATH}?${query}`)
  socket.binaryType = 'arraybuffer'
  socket.addEventListener('message', ({ data }: MessageEvent<ArrayBuffer>) => {
    receive(decodeMessage(new Uint8Array(data)) as ServerMessage)
  })
  socket.addEventListener('close', ({ code }) => {
    if (code === CLOSE_REFUSED) return
    useConnection.setState({ state: 'lost' })
    setTimeout(connect, retryMs)
    retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS)
  })
}
