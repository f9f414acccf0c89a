import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'

const NAMES = ['python3', 'python', 'python.exe']
const PROBE =
  'import importlib.util as u, sys; sys.exit(not (u.find_spec("jupyter_client") and u.find_spec("nbformat")))'

function hasJupyter(python: string) {
  return spawnSync(python, ['-c', PROBE]).status === 0
}

function findPython() {
  const given = process.env.TAPESCOPE_JUPYTER_PYTHON
  if (given) {
    if (hasJupyter(given)) return given
    throw new Error(`TAPESCOPE_JUPYTER_PYTHON is "${given}", which is not a Python with jupyter_client and nbformat.`)
  }
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean)
  const candidates = folders.flatMap((folder) => NAMES.map((name) => join(folder, name)))
  return candidates.filter(existsSync).find(hasJupyter)
}

/** A Python with jupyter_client and nbformat. Without one, the tests that need it are skipped. */
export const JUPYTER_PYTHON = findPython()
