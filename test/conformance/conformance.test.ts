import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'

const here = (name) => fileURLToPath(new URL(name, import.meta.url))

test.each([[[]], [['--device', 'CPU:2']]])("the built package gives TensorFlow's answers %j", (options) => {
  const { stdout, stderr } = spawnSync(process.execPath, [here('check.mjs'), here('vectors.jsonl.gz'), ...options], {
    cwd: here('../..'),
    encoding: 'utf8',
  })
  expect(stdout + stderr).toMatch(/^1808 passed, 0 failed$/m)
})
