import type { WebSocket } from 'ws'
import {
  type ClientMessage,
  clientMessageSchema,
  type ServerMessage,
  type Snapshot,
} from '../../shared/protocol/client.ts'
import { decodeMessage, encodeMessage, hasMoreValuesThan } from '../../shared/protocol/codec.ts'

const MAX_BACKLOG_BYTES = 8 * 1024 * 1024
/** Answers are never skipped, so a page that asks and does not read is dropped. The largest answer is a tape file. */
const MAX_UNREAD_BYTES = 512 * 1024 * 1024
const MAX_VALUES = 200_000
const CLOSE_MALFORMED = 1007
const CLOSE_TOO_LARGE = 1009
const CLOSE_FAILED = 1011

/** One page's socket. A page that cannot keep up misses messages and then gets a snapshot, so nothing waits for it. */
export class PageConnection {
  /** Chosen by the page, and kept when it reconnects. */
  readonly id: string
  private readonly socket: WebSocket
  private readonly snapshot: () => Snapshot
  private backlog: number = 0
  private isBehind: boolean = false
  private isRefused: boolean = false

  constructor(id: string, socket: WebSocket, snapshot: () => Snapshot, receive: (message: ClientMessage) => void) {
    this.id = id
    this.socket = socket
    this.snapshot = snapshot
    socket.on('message', (data: Buffer) => {
      // What a page sent after a refused message may depend on that one.
      if (this.isRefused) return
      let message: ClientMessage
      try {
        if (hasMoreValuesThan(MAX_VALUES, data))
          return this.refuse(CLOSE_TOO_LARGE, `The message has more than ${MAX_VALUES} values.`)
        message = clientMessageSchema.parse(decodeMessage(data))
      } catch {
        return this.refuse(CLOSE_MALFORMED, 'The message is malformed.')
      }
      try {
        receive(message)
      } catch (error) {
        console.error(`A page's "${message.type}" message failed:`, error)
        this.refuse(CLOSE_FAILED, 'The server could not act on the message.')
      }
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

  private refuse(code: number, reason: string): void {
    this.isRefused = true
    this.socket.close(code, reason)
  }

  private write(bytes: Uint8Array): void {
    if (this.backlog > MAX_UNREAD_BYTES) return this.socket.terminate()
    this.backlog += bytes.length
    this.socket.send(bytes, (error) => {
      this.backlog -= bytes.length
      if (error || !this.isBehind || this.backlog > 0) return
      this.isBehind = false
      this.send(this.snapshot())
    })
  }
}
