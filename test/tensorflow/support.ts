import { spawnSync } from 'node:child_process'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { describe } from 'vitest'

/** vitest.config.ts hides the library from all other tests, whose lists of ops and devices it would change. */
export const LIBRARY = process.env.TAPESCOPE_TESTED_LIBTENSORFLOW ?? ''
process.env.TAPESCOPE_LIBTENSORFLOW = LIBRARY

export const ROOT = fileURLToPath(new URL('../..', import.meta.url))
export const BIN = `${ROOT}bin/tapescope.js`
export const PACKAGE = pathToFileURL(`${ROOT}dist/kernel/api/index.js`).href

/** A suite that is skipped, with the reason in its name, if there is one. */
export function describeUnless(reason, name, body) {
  if (reason) describe.skip(`${name} (skipped: ${reason})`, body)
  else describe(name, body)
}

export const NO_LIBRARY = LIBRARY === '' && 'TAPESCOPE_LIBTENSORFLOW is not set'

export function runNode(args, env = {}) {
  return spawnSync(process.execPath, args, { cwd: ROOT, encoding: 'utf8', env: { ...process.env, ...env } })
}

/** Runs a plain Node script that imports the built package. */
export function runScript(code, env = {}) {
  return runNode(['--input-type=module', '--eval', `import * as tf from 'tapescope'\n${code}`], env)
}
