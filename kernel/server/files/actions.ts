// What the file list does to files. Nothing here replaces one.
import { constants, lstatSync, renameSync, rmdirSync, statSync, unlinkSync } from 'node:fs'
import { copyFile, mkdir, writeFile } from 'node:fs/promises'
import { basename, dirname, extname, join } from 'node:path'
import { newCell, newCellId, newNotebook } from '../../../shared/notebook/document.ts'
import { serializeNotebook } from '../../../shared/notebook/ipynb.ts'
import { type FileAction, STATUS_EXISTS } from '../../../shared/protocol/files.ts'
import type { OpenNotebooks } from '../open-notebooks.ts'
import { isWithin, nameWithin, resolveEntry, resolveNotebook, resolveTarget } from '../served-folder.ts'
import { provideLesson } from './lessons.ts'
import { opensAs, readyNotebookFor } from './openers.ts'
import { ignoreExisting, Refusal } from './refusal.ts'

/** On Windows a colon would name a hidden stream of another file. */
const FORBIDDEN_IN_NAMES = process.platform === 'win32' ? /[\p{Cc}<>:"|?*]/u : /\p{Cc}/u

export function checkNewName(path: string): void {
  const found = FORBIDDEN_IN_NAMES.exec(basename(path))
  if (found) throw new Error(`a name cannot have the character ${JSON.stringify(found[0])}`)
}

/** Makes `STEM.EXT`, or else `STEM 2.EXT` and so on. `make` must fail with EEXIST and not replace. */
async function makeUnderFreeName(
  notebooks: OpenNotebooks,
  stem: string,
  extension: string,
  make: (path: string) => Promise<unknown>,
): Promise<string> {
  for (let count = 1; ; count++) {
    const path = `${stem}${count === 1 ? '' : ` ${count}`}${extension}`
    // A new notebook is open before it has a file.
    if (notebooks.at(path)) continue
    try {
      await make(path)
      return path
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error
    }
  }
}

function create(notebooks: OpenNotebooks, folder: string, kind: 'notebook' | 'folder' | 'script'): Promise<string> {
  if (kind === 'folder') return makeUnderFreeName(notebooks, join(folder, 'Untitled folder'), '', mkdir)
  const [extension, content] = kind === 'notebook' ? ['.ipynb', serializeNotebook(newNotebook())] : ['.ts', '']
  const write = (path: string): Promise<void> => writeFile(path, content, { flag: 'wx' })
  return makeUnderFreeName(notebooks, join(folder, 'Untitled'), extension, write)
}

function duplicate(notebooks: OpenNotebooks, entry: string, target: string): Promise<string> {
  notebooks.at(target)?.saveNow()
  if (!statSync(target).isFile()) throw new Error('it is not a file')
  const extension = extname(entry)
  const stem = `${entry.slice(0, entry.length - extension.length).replace(/ copy( \d+)?$/, '')} copy`
  return makeUnderFreeName(notebooks, stem, extension, (path) => copyFile(target, path, constants.COPYFILE_EXCL))
}

/** Where a disk ignores case, `a.ts` can become `A.ts` although that seems to exist. */
function isRespelling(from: string, to: string): boolean {
  const [old, found] = [from, to].map((path) => lstatSync(path, { bigint: true }))
  return from.toLowerCase() === to.toLowerCase() && old.ino === found.ino
}

/** It does not wait between its check and the rename, so no other request can come between them. */
function rename(root: string, notebooks: OpenNotebooks, from: string, newName: string): string {
  const to = resolveEntry(root, newName)
  if (to === from) return to
  checkNewName(to)
  if (isWithin(from, to) && !isWithin(to, from)) throw new Error('a folder cannot go inside itself')
  if (notebooks.at(to) || (lstatSync(to, { throwIfNoEntry: false }) && !isRespelling(from, to))) {
    throw new Refusal(STATUS_EXISTS, `${nameWithin(root, to) || newName} exists already`)
  }
  // A kernel resolves imports from its notebook's folder, so it can follow only a rename within that.
  const canFollow = notebooks.at(from) && dirname(from) === dirname(to) && opensAs(to) === 'notebook'
  if (canFollow) notebooks.at(from)!.saveNow()
  else notebooks.release(from)
  renameSync(from, to)
  notebooks.renamed(from, to)
  return to
}

function remove(notebooks: OpenNotebooks, path: string): string {
  notebooks.release(path)
  if (lstatSync(path).isDirectory()) rmdirSync(path)
  else unlinkSync(path)
  return path
}

/** The notebook in which a file opens: `model.pb.ipynb` beside `model.pb`. It is made the first time, and then kept. */
export async function provideReadyNotebook(root: string, name: string): Promise<string> {
  const ready = readyNotebookFor(name)
  if (ready === undefined) throw new Error('no notebook is made for a file of this kind')
  const file = resolveTarget(root, name)
  if (!statSync(file).isFile()) throw new Error('it is not a file')
  const cells = ready(basename(name), file).map(({ type, source }) => newCell(newCellId(), type, source))
  const path = resolveNotebook(root, `${name}.ipynb`)
  await writeFile(path, serializeNotebook({ ...newNotebook(), cells }), { flag: 'wx' }).catch(ignoreExisting)
  return path
}

/** Gives the full path of what the action made or acted on. */
export async function act(root: string, notebooks: OpenNotebooks, action: FileAction): Promise<string> {
  if (action.type === 'new') return create(notebooks, resolveTarget(root, action.path), action.kind)
  if (action.type === 'lesson') return provideLesson(root, action.path)
  const entry = resolveEntry(root, action.path)
  if (entry === root) throw new Error('it is the served folder itself')
  switch (action.type) {
    case 'rename':
      return rename(root, notebooks, entry, action.to)
    case 'duplicate':
      return duplicate(notebooks, entry, resolveTarget(root, action.path))
    case 'delete':
      return remove(notebooks, entry)
    case 'open':
      return provideReadyNotebook(root, action.path)
    case 'shut-down':
      notebooks.at(resolveTarget(root, action.path))?.shutDown()
      return entry
  }
}
