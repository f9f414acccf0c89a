import type { Text } from '@codemirror/state'
import { create } from 'zustand'
import type { LanguageAnswer, LanguageAnswers, LanguageRequest, Position } from '../../shared/protocol/language.ts'
import { onMessage, send, useConnection } from '../connection/socket.ts'

/** Why the last request failed, if it did. */
export const useLanguageFailure = create<{ reason?: string }>(() => ({}))

const replies = new Map<number, (answer: LanguageAnswer) => void>()
let lastRequest = 0

function reply(id: number, answer: LanguageAnswer): void {
  replies.get(id)?.(answer)
  replies.delete(id)
}

onMessage((message) => {
  if (message.type !== 'language-answer') return
  useLanguageFailure.setState({ reason: message.failure })
  reply(message.id, message.answer)
})

useConnection.subscribe(({ state }) => {
  if (state !== 'open') for (const id of replies.keys()) reply(id, undefined)
})

/** It follows this page's edits on the socket, so the answer is about the text as it is now. It never fails. */
export function ask<Request extends LanguageRequest>(
  request: Request,
): Promise<LanguageAnswers[Request['type']] | undefined> {
  return new Promise((resolve) => {
    const id = ++lastRequest
    replies.set(id, resolve as (answer: LanguageAnswer) => void)
    if (!send({ type: 'language-request', id, request })) reply(id, undefined)
  })
}

export function positionAt(doc: Text, offset: number): Position {
  const { number, from } = doc.lineAt(offset)
  return { line: number - 1, character: offset - from }
}

export function offsetAt(doc: Text, { line, character }: Position): number {
  if (line < 0) return 0
  if (line >= doc.lines) return doc.length
  const { from, to } = doc.line(line + 1)
  return Math.min(from + character, to)
}
