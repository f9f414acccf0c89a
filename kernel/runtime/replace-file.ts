import { randomUUID } from 'node:crypto'
import * as fs from 'node:fs'
import { dirname, join } from 'node:path'

/** Some disks, such as FAT, have no modes or owners, and only root may give a file away. */
function keepRights(file: number, old: fs.Stats): void {
  try {
    fs.fchmodSync(file, old.mode)
    fs.fchownSync(file, old.uid, old.gid)
  } catch {
    // The content matters more.
  }
}

/** Writes beside the file and renames, so that neither a full disk nor a crash leaves half of one. */
export function replaceFile(path: string, content: Uint8Array | string): void {
  const old = fs.statSync(path, { throwIfNoEntry: false })
  // Renaming would replace a link, and ignore that the old file is read-only.
  const target = old === undefined ? path : fs.realpathSync(path)
  if (old !== undefined) fs.accessSync(target, fs.constants.W_OK)
  const draft = join(dirname(target), `.tapescope-${randomUUID()}.tmp`)
  const file = fs.openSync(draft, 'wx', old?.mode)
  try {
    try {
      if (old !== undefined) keepRights(file, old)
      // Unlike one call of writeSync, this fails if the disk takes only a part.
      fs.writeFileSync(file, content)
      fs.fsyncSync(file)
    } finally {
      fs.closeSync(file)
    }
    fs.renameSync(draft, target)
  } catch (error) {
    fs.rmSync(draft, { force: true })
    throw error
  }
}

const REASONS: Readonly<Record<string, string>> = {
  ENOSPC: 'the disk is full',
  EDQUOT: 'your disk quota is used up',
  EFBIG: 'the file would be larger than the system allows',
  EROFS: 'the disk is read-only',
  EACCES: 'the file or its folder is read-only',
  EPERM: 'the file is read-only, or another program holds it',
  ENOENT: 'its folder does not exist',
}

/** Completes "The file cannot be written: …". */
export function whyNotWritten(error: unknown): string {
  const { code = '', message } = error as NodeJS.ErrnoException
  return code in REASONS ? `${REASONS[code]} (${code})` : message
}
