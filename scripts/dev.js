// `npm run dev [-- DIR or NOTEBOOK] [--port N] [--no-open]`: serves the real build, and builds it again on each change.
// A change to ui/ reloads the pages and keeps the kernels. Any other also restarts the server, at the same URL.
import { fork, spawnSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import { fingerprint, ROOT, setUp } from './setup.js'

const FOLDERS = ['kernel', 'native', 'shared', 'ui']
const POLL_MS = 300
/** Long enough for a new server to start and for pages to find it. */
const RECONNECT_MS = 4000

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

/** @param {string[]} changed */
async function rebuild(changed) {
  // In a process of its own, so that a failed build leaves this one watching.
  if (spawnSync(process.execPath, [join(ROOT, 'scripts/setup.js')], { stdio: 'inherit' }).status !== 0) return false
  if (changed.some((folder) => folder !== 'ui') || !server.connected) {
    if (server.connected) {
      server.send('stop')
      await once(server, 'exit')
    }
    server = startServer()
    await sleep(RECONNECT_MS)
  }
  if ((changed.includes('ui') || changed.includes('shared')) && server.connected) server.send('reload')
  return true
}

setUp()
let server = startServer()
// Polling, because on Linux fs.watch loses track of a file that an editor saves by renaming.
let seen = FOLDERS.map((folder) => fingerprint([folder]))
let built = seen
for (;;) {
  await sleep(POLL_MS)
  const now = FOLDERS.map((folder) => fingerprint([folder]))
  if (String(now) === String(seen)) continue
  seen = now
  if (await rebuild(FOLDERS.filter((_, index) => now[index] !== built[index]))) built = now
}
