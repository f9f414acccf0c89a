// `npm run dev [-- DIR or NOTEBOOK] [--port N] [--no-open]`: serves the real build, and builds it again on each change.
// A change to ui/ reloads the pages and keeps the kernels. Any other also restarts the server, at the same URL.
import { fork, spawnSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { watch } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { ROOT, setUp } from './setup.js'

const SETTLE_MS = 150

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { port: { type: 'string' }, 'no-open': { type: 'boolean' } },
})
const options = {
  port: values.port === undefined ? undefined : Number(values.port),
  open: !values['no-open'],
  token: randomBytes(24).toString('hex'),
}

function startServer() {
  const child = fork(join(ROOT, 'scripts/dev-server.js'), { cwd: process.env.INIT_CWD })
  child.send({ path: positionals[0] ?? '.', options })
  child.once('message', (port) => Object.assign(options, { port, open: false }))
  return child
}

setUp()
let server = startServer()
const changed = new Set()

async function rebuild() {
  if (changed.size === 0) return
  const isUiOnly = changed.size === 1 && changed.has('ui')
  const reloads = changed.has('ui') || changed.has('shared')
  changed.clear()
  // In a process of its own, so that a failed build leaves this one watching.
  if (spawnSync(process.execPath, [join(ROOT, 'scripts/setup.js')], { stdio: 'inherit' }).status !== 0) return
  if (reloads && server.connected) server.send('reload')
  if (isUiOnly && server.connected) return
  if (server.connected) {
    server.send('stop')
    await once(server, 'exit')
  }
  server = startServer()
}

let rebuilt = Promise.resolve()
/** @type {NodeJS.Timeout | undefined} */
let timer
for (const folder of ['kernel', 'native', 'shared', 'ui']) {
  watch(join(ROOT, folder), { recursive: true }, (_, file) => {
    if (!/\.(tsx?|css|html|svg|cc|h|gyp)$/.test(file ?? '')) return
    changed.add(folder)
    clearTimeout(timer)
    timer = setTimeout(() => (rebuilt = rebuilt.then(rebuild)), SETTLE_MS)
  })
}
