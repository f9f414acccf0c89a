import type { WebSocket } from 'ws'
import {
  type ClientMessage,
  clientMessageSchema,
  type ServerMessage,
  type Snapshot,
} from '../../shared/protocol/client.ts'
import { decodeMessage, encodeMessage } from '../../shared/protocol/codec.ts'

const MAX_BACKLOG_BYTES = 8 * 1024 * 1024
const CLOSE_MALFORMED = 1007

/** One page's socket. A page that cannot keep up misses messages and then gets a snapshot, so nothing waits for it. */
export class PageConnection {
  /** Chosen by the page, and kept when it reconnects. */
  readonly id: string
  private readonly socket: WebSocket
  private readonly snapshot: () => Snapshot
  private backlog: number = 0
  private isBehind: boolean = false

  constructor(id: string, socket: WebSocket, snapshot: () => Snapshot, receive: (message: ClientMessage) => void) {
    this.id = id
    this.socket = socket
    this.snapshot = snapshot
    socket.on('message', (data: Buffer) => {
      let message: ClientMessage
      try {
        message = clientMessageSchema.parse(decodeMessage(data))
      } catch {
        return socket.close(CLOSE_MALFORMED, 'The message is malformed.')
      }
      receive(message)
    })
    this.send(snapshot())
  }

  /** For news that a snapshot also carries. `bytes` is an encoded `ServerMessage`. */
  notify(bytes: Uint8Array): void {
    this.isBehind ||= this.backlog > MAX_BACKLOG_BYTES
    if (!this.isBehind) this.write(bytes)
  }

  /** For answers, which are never skipped. */
  send(message: ServerMessage): void {
    this.write(encodeMessage(message))
  }

  private write(bytes: Uint8Array): void {
    this.backlog += bytes.length
    this.socket.send(bytes, (error) => {
      this.backlog -= bytes.length
      if (error || !this.isBehind || this.backlog > 0) return
      this.isBehind = false
      this.send(this.snapshot())
    })
  }
}
