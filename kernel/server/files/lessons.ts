import { constants } from 'node:fs'
import { chmod, copyFile, mkdir, stat } from 'node:fs/promises'
import { join, posix } from 'node:path'
import { LESSONS, LESSONS_FOLDER } from '../../../shared/lessons.ts'
import { PACKAGE_ROOT } from '../../runtime/package-root.ts'
import { resolveTarget } from '../served-folder.ts'
import { ignoreExisting, Refusal } from './refusal.ts'

const OWNER_WRITES = 0o200

async function provideFolder(root: string, name: string): Promise<void> {
  if (name === '.') return
  await provideFolder(root, posix.dirname(name))
  const folder = resolveTarget(root, name)
  await mkdir(folder).catch(ignoreExisting)
  if (!(await stat(folder)).isDirectory())
    throw new Error(`it goes in a folder named ${name}, and a file has that name`)
}

async function provideCopy(root: string, file: string): Promise<string> {
  const name = posix.join(LESSONS_FOLDER, file)
  await provideFolder(root, posix.dirname(name))
  const copy = resolveTarget(root, name)
  // A copy has its original's permissions, and an installed package may be read-only.
  const makeWritable = async (): Promise<void> => chmod(copy, (await stat(copy)).mode | OWNER_WRITES)
  await copyFile(join(PACKAGE_ROOT, 'notebooks', name), copy, constants.COPYFILE_EXCL).then(
    makeWritable,
    ignoreExisting,
  )
  return copy
}

/** Copies a lesson and what it needs into the served folder, and gives the notebook's path. It replaces nothing. */
export async function provideLesson(root: string, file: string): Promise<string> {
  const lesson = LESSONS.find((one) => one.file === file)
  if (lesson === undefined) throw new Refusal(404, 'there is no such lesson')
  for (const needed of lesson.needs) await provideCopy(root, needed)
  return provideCopy(root, file)
}
