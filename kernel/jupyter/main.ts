// The entry point that Jupyter starts, with the path of a connection file.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { PACKAGE_ROOT } from '../runtime/package-root.ts'
import { Channels } from './channels.ts'
import { readConnectionFile } from './connection-file.ts'
import { JupyterKernel } from './kernel.ts'

const PARENT_POLL_MS = 1000

/** Jupyter names itself in this variable when its kernels should not outlive it. On Windows it is a handle, not an id. */
function whenParentEnds(then: () => void): void {
  const { ppid } = process
  const parent = process.platform === 'win32' ? ppid : Number(process.env.JPY_PARENT_PID)
  if (!process.env.JPY_PARENT_PID || !(parent > 1)) return
  setInterval(() => {
    try {
      process.kill(parent, 0)
      if (parent === ppid && process.ppid !== ppid) then()
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ESRCH') then()
    }
  }, PARENT_POLL_MS).unref()
}

try {
  const { version } = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8')) as { version: string }
  const kernel = new JupyterKernel(await Channels.open(readConnectionFile(process.argv[2])), version)
  process.on('SIGINT', () => kernel.interrupt())
  process.on('SIGTERM', () => void kernel.shutDown())
  whenParentEnds(() => void kernel.shutDown())
  await kernel.serve()
} catch (error) {
  console.error(`tapescope: ${(error as Error).message}`)
  process.exit(1)
}
