// A page without a browser: it speaks the protocol, and keeps the notebook as the UI does.
import { once } from 'node:events'
import { stripVTControlCharacters } from 'node:util'
import { expect, vi } from 'vitest'
import { WebSocket } from 'ws'
import { newCellId } from '../../shared/notebook/document.ts'
import { applyEdit, type UserEdit } from '../../shared/notebook/edits.ts'
import { plainTextOf } from '../../shared/notebook/outputs.ts'
import type { ClientMessage, ServerMessage, Snapshot } from '../../shared/protocol/client.ts'
import { decodeMessage, encodeMessage } from '../../shared/protocol/codec.ts'
import { unpackColumns } from '../../shared/protocol/packed-columns.ts'
import type { TapeRequest } from '../../shared/recording/messages.ts'
import { PATIENTLY } from './served.ts'

export function openSocket(pageUrl: string, query: Record<string, string> = {}, origin = new URL(pageUrl).origin) {
  const url = new URL(pageUrl.replace('http:', 'ws:'))
  url.pathname = '/socket'
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value)
  return new WebSocket(url, { origin })
}

export class Client {
  readonly socket: WebSocket
  readonly messages: ServerMessage[] = []
  /** The last snapshot, with every later message applied. */
  state!: Snapshot
  private serial = 0

  private constructor(socket: WebSocket) {
    this.socket = socket
    socket.on('error', () => {})
    socket.on('message', (data: Buffer) => this.receive(decodeMessage(data) as ServerMessage))
  }

  static async connect(url: string, query: Record<string, string> = {}) {
    const client = new Client(openSocket(url, query))
    await once(client.socket, 'message')
    return client
  }

  send(message: ClientMessage) {
    this.socket.send(encodeMessage(message))
  }

  edit(edit: UserEdit) {
    this.send({ type: 'edit', edit, serial: ++this.serial })
  }

  cell(id: string) {
    return this.state.notebook.cells.find((cell) => cell.id === id)!
  }

  /** All of a cell's outputs, as plain text. */
  text(id: string) {
    return stripVTControlCharacters(this.cell(id)?.outputs.map(plainTextOf).join('') ?? '').trimEnd()
  }

  until(isDone: () => unknown) {
    return vi.waitFor(() => expect(isDone(), String(isDone)).toBeTruthy(), { ...PATIENTLY, interval: 5 })
  }

  /** Runs `source` in a new cell at the end, and returns its id at once. */
  start(source: string) {
    const cell = newCellId()
    this.edit({ type: 'insert', cell, index: 10_000, cellType: 'code', source })
    this.send({ type: 'run', cells: [cell] })
    return cell
  }

  async finished(id: string) {
    await this.until(() => ['done', 'failed'].includes(this.cell(id)?.run?.state ?? ''))
    return { ...this.cell(id), text: this.text(id) }
  }

  run(source: string) {
    return this.finished(this.start(source))
  }

  async evaluate(source: string) {
    return (await this.run(source)).text
  }

  async askTape(request: TapeRequest) {
    const id = ++this.serial
    const answer = () => this.messages.find((message) => message.type === 'tape-response' && message.id === id)
    this.send({ type: 'tape-request', id, request })
    await this.until(answer)
    return unpackColumns((answer() as Extract<ServerMessage, { type: 'tape-response' }>).response)
  }

  private receive(message: ServerMessage) {
    const { state } = this
    this.messages.push(message)
    if (message.type === 'snapshot') this.state = { ...message }
    if (message.type === 'edit') state.notebook = applyEdit(state.notebook, message.edit)
    if (message.type === 'kernel') state.kernel = message.status
    if (message.type === 'debug') state.debug = message.state
    if (message.type === 'save') state.save = message.status
    if (message.type === 'console') state.console = [...state.console, message.entry]
    if (message.type === 'tape') state.tape = [...state.tape, message.event]
  }
}
