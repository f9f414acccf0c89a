// `npm run bench` runs the comparison with the peers and the interactive figures; `npm run bench -- NAME …` runs one file.
import { spawnSync } from 'node:child_process'
import { join } from 'node:path'

const BENCHMARKS = [
  'peers',
  'interactive',
  'sweep',
  'recorder',
  'scale',
  'paths',
  'typing',
  'interrupt',
  'tracing',
  'parallel',
  'tensorflow',
]
const [chosen, ...args] = process.argv.slice(2)
if (chosen !== undefined && !BENCHMARKS.includes(chosen)) {
  console.error(`There is no benchmark named ${chosen}. They are ${BENCHMARKS.join(', ')}.`)
  process.exit(1)
}
for (const name of chosen === undefined ? BENCHMARKS.slice(0, 2) : [chosen]) {
  const { status } = spawnSync(process.execPath, [join(import.meta.dirname, `${name}.js`), ...args], {
    stdio: 'inherit',
  })
  if (status !== 0) process.exitCode = 1
}
