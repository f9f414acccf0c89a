import { readFileSync, statSync } from 'node:fs'
import { checkTapeSize, TapeFileError } from '../../shared/tape-file/container.ts'
import { TapeFile } from '../../shared/tape-file/reader.ts'
import type { WrittenTape } from '../../shared/tape-file/writer.ts'
import { CommandError } from './command-error.ts'
import { fileWriter } from './output-file.ts'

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

/** Like `fileWriter`, and also says what did not fit in the file. */
export function tapeWriter(given: string): (make: () => WrittenTape) => boolean {
  if (!isTapePath(given)) throw new CommandError(`The name after --tape must end in .tape, but is ${given}.`)
  const write = fileWriter(given)
  return (make) =>
    write(() => {
      const { bytes, leftOut } = make()
      for (const note of leftOut) process.stderr.write(`${given}: ${note}\n`)
      return bytes
    })
}
