import { unpackColumns } from '../../shared/protocol/packed-columns.ts'
import { TapeLog } from '../../shared/recording/log.ts'
import type { TapeEvent, TapeResponse } from '../../shared/recording/messages.ts'
import type { TapeSource } from '../tape/index.ts'
import { onMessage, send, useConnection } from './socket.ts'

const NOT_CONNECTED = 'The server cannot be reached.'

const log = new TapeLog()
const listeners = new Set<(event: TapeEvent) => void>()
const replies = new Map<number, (response: TapeResponse) => void>()
let lastRequest = 0

function publish(event: TapeEvent): void {
  log.apply(event)
  for (const listener of listeners) listener(event)
}

function reply(id: number, response: TapeResponse): void {
  if (response.type === 'restore' && response.restoration.batch.length > 0) send({ type: 'evaluate', code: '$batch' })
  replies.get(id)?.(response)
  replies.delete(id)
}

onMessage((message) => {
  if (message.type === 'snapshot') message.tape.forEach(publish)
  if (message.type === 'tape') publish(message.event)
  if (message.type === 'tape-response') reply(message.id, unpackColumns(message.response))
  if (message.type === 'tape-failure') reply(message.id, { type: 'unavailable', message: message.reason })
})

useConnection.subscribe(({ state }) => {
  if (state !== 'open') for (const id of replies.keys()) reply(id, { type: 'unavailable', message: NOT_CONNECTED })
})

/** The recordings of the notebook's kernel. */
export const liveTape: TapeSource = {
  subscribe(listener) {
    log.snapshot().forEach((event) => listener(event))
    listeners.add(listener)
    return () => listeners.delete(listener)
  },
  request(request) {
    return new Promise((resolve) => {
      const id = ++lastRequest
      replies.set(id, resolve)
      if (!send({ type: 'tape-request', id, request })) reply(id, { type: 'unavailable', message: NOT_CONNECTED })
    })
  },
}
