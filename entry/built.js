// Finds dist/, which a package lacks if it came from git with install scripts blocked.
import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const ROOT = fileURLToPath(new URL('..', import.meta.url))

/**
 * The path of a file in dist/, which is built first if need be.
 * @param {string} name
 */
export function builtFile(name) {
  const path = join(ROOT, 'dist', name)
  if (existsSync(path)) return path
  const { status, stdout } = spawnSync(process.execPath, [join(ROOT, 'scripts', 'first-use.js')], {
    stdio: ['ignore', 'pipe', 2],
    encoding: 'utf8',
    // A module that the user preloads may import Tapescope, and so come back here.
    env: { ...process.env, NODE_OPTIONS: '' },
  })
  if (status !== 0) throw new Error('Tapescope could not build itself; the reason is above.')
  return join(stdout, 'dist', name)
}
