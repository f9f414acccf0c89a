import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'

const LOOP = 'test/runtime/temporaries.js'

test.each([
  ['30 GB in 4 MB tensors, as a library', [LOOP], 1_000_000, 7500],
  ['3 GB in 16 KB tensors, as a library', [LOOP], 4096, 200_000],
  ['30 GB in 4 MB tensors, with the recorder on', ['bin/tapescope.js', 'run', LOOP], 1_000_000, 7500],
])('a synchronous loop stays under 400 MB without dispose: %s', (_, command, size, rounds) => {
  const env = { ...process.env, SIZE: String(size), ROUNDS: String(rounds) }
  const { last, peak } = JSON.parse(execFileSync(process.execPath, command, { encoding: 'utf8', env }))
  expect(last).toBe(rounds)
  expect(peak).toBeLessThan(400e6)
})
