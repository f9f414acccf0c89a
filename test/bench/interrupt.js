// How long Interrupt takes, from the page's message to the end of the cell, against the real server and kernel.
// Run `npm run bench -- interrupt` on a quiet machine. It exits with 1 if a figure misses its bar.
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { WebSocket } from 'ws'
import { startServer } from '../../dist/kernel/server/server.js'
import { decodeMessage, encodeMessage } from '../../dist/shared/protocol/codec.js'

const BAR_MS = 1000
const ROUNDS = 3
const RUNNING_MS = 600

const CASES = {
  'a synchronous loop': 'for (;;);',
  'an async loop': 'for (;;) await null',
  'a loop that prints': 'for (;;) console.log("x".repeat(100))',
  'a long matrix product': 'tf.matMul(square, square)',
  'a long convolution': 'tf.conv2d(picture, tf.ones([1000, 1000, 1, 8]), 1, "same")',
  'a regular expression, by force': '/(a+)+$/.test("a".repeat(99) + "b")',
}

const root = mkdtempSync(join(tmpdir(), 'tapescope-bench-'))
const server = await startServer({ root, notebook: 'bench.ipynb', ports: [0] })
const { origin, host, search } = new URL(server.url)
const socket = new WebSocket(`ws://${host}/socket${search}`, { origin })
const send = (message) => socket.send(encodeMessage(message))

function nextEntry(isWanted) {
  return new Promise((resolve) => {
    socket.on('message', function listen(data) {
      const { entry } = decodeMessage(data)
      if (entry === undefined || !isWanted(entry)) return
      socket.off('message', listen)
      resolve()
    })
  })
}

const done = () => nextEntry(({ type }) => type === 'done')

async function timeToStop(code) {
  const finished = done()
  const hasStopped = nextEntry(({ output }) => output?.ename === 'Interrupted').then(() => true)
  send({ type: 'evaluate', code: `console.log('started'); ${code}` })
  await nextEntry(({ type }) => type === 'output')
  await sleep(RUNNING_MS)
  const start = performance.now()
  send({ type: 'interrupt' })
  await finished
  // Code that ended by itself measures nothing.
  return (await Promise.race([hasStopped, Promise.resolve(false)])) ? performance.now() - start : NaN
}

try {
  await once(socket, 'message')
  send({ type: 'evaluate', code: 'const square = tf.ones([8000, 8000]), picture = tf.ones([1, 2000, 2000, 1])' })
  await done()
  for (const [name, code] of Object.entries(CASES)) {
    let worst = 0
    for (let round = 0; round < ROUNDS; round++) worst = Math.max(worst, await timeToStop(code))
    const isMet = worst <= BAR_MS
    console.log(`${name.padEnd(34)}${worst.toFixed(0).padStart(6)} ms  ≤ ${BAR_MS}  ${isMet ? 'met' : 'MISSED'}`)
    if (!isMet) process.exitCode = 1
  }
} finally {
  server.close()
  rmSync(root, { recursive: true })
}
