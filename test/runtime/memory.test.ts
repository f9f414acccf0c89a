import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'

test.each([
  ['4 MB', 1_000_000, 7500],
  ['16 KB', 4096, 200_000],
])('a synchronous loop of %s temporaries stays under 400 MB without dispose', (_, size, rounds) => {
  const program = `
    import * as tf from 'tapescope'
    let x = tf.zeros([${size}])
    for (let round = 0; round < ${rounds}; round++) x = x.add(1)
    console.log(JSON.stringify({ last: x.max().item(), peak: process.resourceUsage().maxRSS * 1024 }))`
  const { last, peak } = JSON.parse(
    execFileSync(process.execPath, ['--input-type=module', '-e', program], { encoding: 'utf8' }),
  )
  expect(last).toBe(rounds)
  expect(peak).toBeLessThan(400e6)
})
