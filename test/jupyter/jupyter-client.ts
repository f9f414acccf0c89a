import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { BIN, removeFolder, temporaryFolder } from '../server/served.ts'
import { JUPYTER_PYTHON } from './python.ts'

/** Installs the kernel in a temporary folder, and starts it there by name. `ask` calls a function of client.py. */
export function startJupyterClient() {
  const folder = temporaryFolder()
  execFileSync(process.execPath, [BIN, 'jupyter', 'install', '--prefix', folder])
  const env = {
    ...process.env,
    JUPYTER_PATH: join(folder, 'share', 'jupyter'),
    JUPYTER_RUNTIME_DIR: folder,
    PYTHONUTF8: '1',
  }
  const python = spawn(JUPYTER_PYTHON!, [fileURLToPath(new URL('client.py', import.meta.url))], { cwd: folder, env })
  const exited = once(python, 'exit')
  const answers = createInterface({ input: python.stdout })[Symbol.asyncIterator]()
  let log = ''
  python.stderr.on('data', (chunk) => (log += chunk))
  return {
    folder,
    log: () => log,
    async ask(...command: unknown[]): Promise<any> {
      python.stdin.write(`${JSON.stringify(command)}\n`)
      const { value, error } = JSON.parse((await answers.next()).value ?? '{ "error": "Python ended." }')
      if (error) throw new Error(`${error}\n${log}`)
      return value
    },
    async close() {
      python.stdin.end()
      await exited
      removeFolder(folder)
    },
  }
}
