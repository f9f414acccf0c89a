import { deflateRawSync } from 'node:zlib'
import { expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { decodeMessage, encodeMessage } from '../../shared/protocol/codec.ts'
import { packColumns, unpackColumns } from '../../shared/protocol/packed-columns.ts'
import { attachRecorder } from '../debugger/recorded.ts'

const sent = (response) => encodeMessage(packColumns(response, deflateRawSync))

test('a long recording arrives as it was, in a fraction of its bytes', () => {
  const { cell, open, ask, recorder } = attachRecorder()
  cell('cell', () => tf.grad((x) => Array.from({ length: 20_000 }).reduce((h: tf.Tensor) => h.sin(), x))(tf.scalar(1)))
  recorder.detach()
  const response = ask({ type: 'open', recording: open().recording.id })
  const [plain, packed] = [encodeMessage(response), sent(response)]
  expect(Buffer.compare(encodeMessage(unpackColumns(decodeMessage(packed))), plain)).toBe(0)
  expect(packed.length).toBeLessThan(plain.length / 4)
})

test('differences that overflow come back whole', () => {
  const extremes = Int32Array.from({ length: 20_000 }, (_, row) => [-(2 ** 31), 2 ** 31 - 1, -1][row % 3])
  const arrived = unpackColumns(decodeMessage(sent({ type: 'open', recording: { extremes } })))
  expect(arrived.recording.extremes).toEqual(extremes)
})
