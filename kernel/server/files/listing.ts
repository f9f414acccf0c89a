import { readdir, stat } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { type FileEntry, type Listing, MAX_LISTED_FILES } from '../../../shared/protocol/files.ts'
import { resolveTarget } from '../served-folder.ts'
import { opensAs } from './openers.ts'
import { reasonOf } from './refusal.ts'

/** "run 2" comes before "run 10". */
const byName = new Intl.Collator('en', { numeric: true })

async function describe(root: string, folder: string, name: string, isLink: boolean): Promise<FileEntry> {
  try {
    const path = join(folder, name)
    const stats = await stat(isLink ? resolveTarget(root, path) : path)
    if (stats.isDirectory()) return { name, kind: 'folder', modified: stats.mtimeMs }
    if (!stats.isFile()) throw new Error('it is not an ordinary file')
    return { name, kind: 'file', size: stats.size, modified: stats.mtimeMs, opensAs: opensAs(name) }
  } catch (error) {
    return { name, kind: 'unavailable', reason: reasonOf(error) }
  }
}

export async function listFolder(root: string, name: string): Promise<Omit<Listing, 'running'>> {
  const folder = resolveTarget(root, name)
  const found = await readdir(folder, { withFileTypes: true })
  // Among a data set's many thousand files, it is the folders and notebooks that must not be left out.
  const rank = (entry: (typeof found)[number]): number =>
    entry.isDirectory() ? 0 : opensAs(entry.name) === 'notebook' ? 1 : 2
  found.sort((a, b) => rank(a) - rank(b) || byName.compare(a.name, b.name))
  const kept = found.slice(0, MAX_LISTED_FILES)
  const entries = await Promise.all(kept.map((entry) => describe(root, folder, entry.name, entry.isSymbolicLink())))
  entries.sort((a, b) => Number(b.kind === 'folder') - Number(a.kind === 'folder') || byName.compare(a.name, b.name))
  return { root: basename(root) || root, entries, omitted: found.length - kept.length }
}
