// Starts the built `tapescope` command on a temporary folder, as a user would.
import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { newCell, newNotebook } from '../../shared/notebook/document.ts'
import { serializeNotebook } from '../../shared/notebook/ipynb.ts'

export const BIN = fileURLToPath(new URL('../../bin/tapescope.js', import.meta.url))

/** For `expect.poll` and `vi.waitFor`. Generous, so that only a hang fails on a loaded machine. */
export const PATIENTLY = { timeout: 60_000, interval: 20 }

export type CellSource = string | { markdown: string }

/** The text of a notebook whose cells have the ids c1, c2, … */
export function notebookText(sources: readonly CellSource[]) {
  const cells = sources.map((source, index) =>
    typeof source === 'string'
      ? newCell(`c${index + 1}`, 'code', source)
      : newCell(`c${index + 1}`, 'markdown', source.markdown),
  )
  return serializeNotebook({ ...newNotebook(), cells })
}

export function temporaryFolder(files: Record<string, string | Buffer> = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'tapescope test ')))
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), content)
  }
  return folder
}

export function removeFolder(folder: string) {
  for (const path of [folder, `${folder} data`]) rmSync(path, { recursive: true, force: true, maxRetries: 10 })
}

export interface Served {
  readonly folder: string
  /** As the command printed it. */
  readonly url: string
  readonly process: ChildProcess
  /** Ends the server, and leaves the folder. */
  stop(signal?: NodeJS.Signals): Promise<void>
  /** Ends the server, and removes the folder. */
  close(): Promise<void>
}

/** Serves `files`. `path` is the command's argument, within their folder. */
export function serve(files: Record<string, string | Buffer> = {}, path = '.') {
  return serveFolder(temporaryFolder(files), path)
}

/** `shell` is run first, to set limits. On Linux, what a killed server leaves stays out of the user's home. */
export async function serveFolder(folder: string, path: string, { port = '0', shell = '' } = {}): Promise<Served> {
  const command = [process.execPath, BIN, path, '--port', port, '--no-open']
  const [file, ...args] = shell ? ['sh', '-c', `${shell} && exec "$@"`, 'sh', ...command] : command
  const child = spawn(file, args, { cwd: folder, env: { ...process.env, XDG_DATA_HOME: `${folder} data` } })
  const exited = once(child, 'exit')
  let printed = ''
  const url = await new Promise<string>((resolve, reject) => {
    child.stderr.on('data', (chunk) => (printed += chunk))
    child.stdout.on('data', (chunk) => {
      const found = /(http:\S+)\s/.exec((printed += chunk))
      if (found) resolve(found[1])
    })
    child.on('close', () => reject(new Error(`tapescope ended before it served anything:\n${printed}`)))
  })
  const stop = async (signal: NodeJS.Signals = 'SIGTERM') => {
    child.kill(signal)
    await exited
  }
  return { folder, url, process: child, stop, close: () => stop().then(() => removeFolder(folder)) }
}
