import { randomUUID } from 'node:crypto'
import { access, constants, mkdir, open, realpath, rename, rm, stat, writeFile } from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { TapescopeError } from '../../runtime/errors.ts'
import { checkFileLength, collect } from './file-length.ts'
import { quote } from './failures.ts'

/** One call reads less than 2 GiB. */
const READ_BYTES = 2 ** 30

function toPath(url: string): string {
  return /^file:\/\//i.test(url) ? fileURLToPath(url) : url
}

function isMissing(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).code === 'ENOENT'
}

export async function readLocalFile(url: string): Promise<Uint8Array> {
  const path = toPath(url)
  const file = await open(path).catch((error: unknown) => {
    throw isMissing(error) ? new TapescopeError('NOT_FOUND', `There is no file ${quote(resolve(path), 300)}.`) : error
  })
  try {
    const status = await file.stat()
    // A pipe has no length until it ends.
    if (!status.isFile() || status.size === 0) return await collect(file.createReadStream({ autoClose: false }))
    checkFileLength(status.size)
    const bytes = Buffer.allocUnsafeSlow(status.size)
    let filled = 0
    while (filled < bytes.length) {
      const { bytesRead } = await file.read(bytes, filled, Math.min(READ_BYTES, bytes.length - filled))
      if (bytesRead === 0) break
      filled += bytesRead
    }
    return bytes.subarray(0, filled)
  } finally {
    await file.close()
  }
}

/** Writes beside the target and renames, so that neither a full disk nor a crash leaves half a file. */
export async function writeLocalFile(url: string, bytes: Uint8Array): Promise<void> {
  const path = toPath(url)
  const old = await stat(path).catch((error: unknown) => (isMissing(error) ? undefined : Promise.reject(error)))
  // Renaming would replace a pipe or a device, not write to it.
  if (old !== undefined && !old.isFile()) return writeFile(path, bytes)
  // It would also replace a link, and ignore that the old file is read-only.
  const target = old === undefined ? path : await realpath(path)
  if (old === undefined) await mkdir(dirname(target), { recursive: true })
  else await access(target, constants.W_OK)

  const draft = join(dirname(target), `.tapescope-${randomUUID()}.tmp`)
  const file = await open(draft, 'wx', old?.mode)
  try {
    try {
      // The umask narrowed the mode given to open. Some disks, such as FAT, have no modes to keep.
      if (old !== undefined) await file.chmod(old.mode).catch(() => {})
      await file.writeFile(bytes)
      await file.sync()
    } finally {
      await file.close()
    }
    await rename(draft, target)
  } catch (error) {
    await rm(draft, { force: true })
    throw error
  }
}
