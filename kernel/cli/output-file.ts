import { accessSync, constants, statSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { replaceFile, whyNotWritten } from '../runtime/replace-file.ts'
import { CommandError } from './command-error.ts'

/**
 * Gives a function that replaces the file in one step, and says whether it could. A bad path is refused now, and not
 * after hours of training.
 */
export function fileWriter(given: string): (make: () => Uint8Array) => boolean {
  const path = resolve(given)
  const failure = (reason: string): string => `${given} cannot be written: ${reason}.`
  try {
    const [folder, existing] = [dirname(path), path].map((it) => statSync(it, { throwIfNoEntry: false }))
    if (!folder?.isDirectory()) throw new Error('its folder does not exist')
    if (existing && !existing.isFile()) throw new Error('it is not a file')
    accessSync(dirname(path), constants.W_OK)
    // Renaming over a read-only file would succeed.
    if (existing) accessSync(path, constants.W_OK)
  } catch (error) {
    throw new CommandError(failure((error as Error).message))
  }
  return (make) => {
    try {
      replaceFile(path, make())
      return true
    } catch (error) {
      process.stderr.write(`tapescope: ${failure(whyNotWritten(error))}\n`)
      return false
    }
  }
}
