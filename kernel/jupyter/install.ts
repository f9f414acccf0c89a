import { copyFileSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { PACKAGE_ROOT } from '../runtime/package-root.ts'
import { loadZeroMq } from './channels.ts'

/** Where Jupyter looks for one user's kernels. */
function userDataFolder(): string {
  const { JUPYTER_DATA_DIR, APPDATA, XDG_DATA_HOME } = process.env
  if (JUPYTER_DATA_DIR) return JUPYTER_DATA_DIR
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Jupyter')
  if (process.platform === 'win32') return APPDATA ? join(APPDATA, 'jupyter') : join(homedir(), '.jupyter', 'data')
  return join(XDG_DATA_HOME || join(homedir(), '.local', 'share'), 'jupyter')
}

function copyLogo(folder: string): void {
  const assets = join(PACKAGE_ROOT, 'dist', 'ui', 'assets')
  const icon = existsSync(assets) && readdirSync(assets).find((name) => /^icon-.*\.svg$/.test(name))
  if (icon) copyFileSync(join(assets, icon), join(folder, 'logo-svg.svg'))
}

/** Registers this copy of Tapescope, with the Node.js that is running it, and returns the folder of the kernelspec. */
export async function installKernelspec(prefix: string | undefined): Promise<string> {
  await loadZeroMq()
  const folder = resolve(
    prefix === undefined ? userDataFolder() : join(prefix, 'share', 'jupyter'),
    'kernels',
    'tapescope',
  )
  const spec = {
    argv: [process.execPath, join(PACKAGE_ROOT, 'dist', 'kernel', 'jupyter', 'main.js'), '{connection_file}'],
    display_name: 'Tapescope',
    language: 'typescript',
    // Windows has no signals.
    interrupt_mode: 'message',
  }
  try {
    mkdirSync(folder, { recursive: true })
    writeFileSync(join(folder, 'kernel.json'), `${JSON.stringify(spec, null, 2)}\n`)
    copyLogo(folder)
  } catch (error) {
    throw new Error(
      `The kernel cannot be installed in ${folder} (${(error as Error).message}). Choose a --prefix that you can write to.`,
    )
  }
  return folder
}
