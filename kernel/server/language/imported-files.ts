import { readFileSync, statSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { packageFolders } from './project.ts'

const RELATIVE_IMPORT = /(?:from|import|require)\s*\(?\s*['"](\.\.?\/[^'"\n]*)['"]/g
const MAX_SCANNED_BYTES = 2 ** 20

function spellingsOf(path: string): string[] {
  return [path, path.replace(/js$/, 'ts'), ...['.ts', '.js', '/index.ts', '/index.js'].map((ending) => path + ending)]
}

function attempt<T>(read: () => T): T | undefined {
  try {
    return read()
  } catch {
    return undefined
  }
}

/** The language server reads a file once. This notices when one that the cells import is written, made or removed. */
export class ImportedFiles {
  private readonly folder: string
  private readonly known: Map<string, { stamp: string; imports: string[] }> = new Map()

  constructor(folder: string) {
    this.folder = folder
  }

  /** Whether any has changed since the last call. Installing a package changes its `node_modules`. */
  haveChanged(sources: readonly string[]): boolean {
    const importsOf = (source: string, folder: string): string[] =>
      [...source.matchAll(RELATIVE_IMPORT)].flatMap(([, specifier]) => spellingsOf(resolve(folder, specifier)))
    const paths = new Set([...packageFolders(this.folder), ...sources.flatMap((it) => importsOf(it, this.folder))])
    let haveChanged = false
    for (const path of paths) {
      const stats = attempt(() => statSync(path, { throwIfNoEntry: false }))
      // Any other folder changes whenever the notebook is saved.
      const stamp = stats?.isFile() || path.endsWith('node_modules') ? `${stats?.size} ${stats?.mtimeMs}` : ''
      const before = this.known.get(path)
      if (before?.stamp !== stamp) {
        haveChanged ||= before !== undefined
        const isSource = stats?.isFile() && /\.[mc]?[jt]s$/.test(path) && stats.size <= MAX_SCANNED_BYTES
        const source = isSource ? attempt(() => readFileSync(path, 'utf8')) : undefined
        this.known.set(path, { stamp, imports: importsOf(source ?? '', dirname(path)) })
      }
      for (const imported of this.known.get(path)!.imports) paths.add(imported)
    }
    return haveChanged
  }
}
