import { accessSync, constants, readFileSync, statSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { checkTapeSize, TapeFileError } from '../../shared/tape-file/container.ts'
import { TapeFile } from '../../shared/tape-file/reader.ts'
import type { WrittenTape } from '../../shared/tape-file/writer.ts'
import { replaceFile, whyNotWritten } from '../runtime/replace-file.ts'
import { CommandError } from './command-error.ts'

export function isTapePath(path: string): boolean {
  return /\.tape$/i.test(path)
}

/** The bytes of a tape file that has passed every check. */
export function readTape(given: string): Buffer {
  try {
    const stats = statSync(given, { throwIfNoEntry: false })
    if (!stats?.isFile()) throw new CommandError(`There is no file named ${given}.`)
    checkTapeSize(stats.size)
    const bytes = readFileSync(given)
    new TapeFile(bytes)
    return bytes
  } catch (error) {
    if (!(error instanceof TapeFileError) && !(error as NodeJS.ErrnoException).syscall) throw error
    throw new CommandError(`${given} cannot be opened: ${(error as Error).message}.`)
  }
}

/**
 * Gives a function that replaces the file in one step, and says whether it could. A bad path is refused now, and not
 * after hours of training.
 */
export function tapeWriter(given: string): (make: () => WrittenTape) => boolean {
  if (!isTapePath(given)) throw new CommandError(`The name after --tape must end in .tape, but is ${given}.`)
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
      const { bytes, leftOut } = make()
      replaceFile(path, bytes)
      for (const note of leftOut) process.stderr.write(`${given}: ${note}\n`)
      return true
    } catch (error) {
      process.stderr.write(`tapescope: ${failure(whyNotWritten(error))}\n`)
      return false
    }
  }
}
