// Decides which of the user's files must run again when a cell imports them: those that were edited, and those that
// import one that was. The others keep their state.
import { statSync } from 'node:fs'
import { createRequire } from 'node:module'
import { fileURLToPath } from 'node:url'

const OWN_FOLDER = fileURLToPath(new URL('../..', import.meta.url))

interface LoadedFile {
  version: number
  stamp: string
  readonly importers: Set<LoadedFile>
}

function stampOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false })
  return `${stats?.mtimeMs} ${stats?.ctimeMs} ${stats?.size}`
}

/** For ES modules, whose cache cannot be cleared. */
export class ModuleVersions {
  private readonly files: Map<string, LoadedFile> = new Map()
  /** Those whose present version has not been asked for yet. */
  private readonly unused: Set<LoadedFile> = new Set()
  /** Those that were first asked for since the last refresh. */
  private readonly latest: Set<LoadedFile> = new Set()

  /** The version of a file to load. */
  use(path: string, importer: string): number {
    let file = this.files.get(path)
    if (file === undefined) {
      this.files.set(path, (file = { version: 0, stamp: stampOf(path), importers: new Set() }))
      this.unused.add(file)
    }
    if (this.unused.delete(file)) this.latest.add(file)
    const parent = this.files.get(importer)
    if (parent) file.importers.add(parent)
    return file.version
  }

  /** Node also remembers a module's failure, though its cause, such as a missing data file, may have been mended. */
  refresh(didLatestFail: boolean): void {
    const stale = new Set(didLatestFail ? this.latest : [])
    this.latest.clear()
    for (const [path, file] of this.files) {
      const stamp = stampOf(path)
      if (stamp !== file.stamp) stale.add(file)
      file.stamp = stamp
    }
    // A set's loop also visits what is added to it meanwhile.
    for (const file of stale) {
      file.version++
      this.unused.add(file)
      for (const importer of file.importers) stale.add(importer)
    }
  }
}

/** For CommonJS and JSON files, which are in the cache of `require` however they were loaded. */
export class RequiredFiles {
  private lastLook: number = Date.now()

  forgetEdited(): void {
    const { cache } = createRequire(import.meta.url)
    const own = Object.keys(cache).filter(
      (path) => !/[\\/]node_modules[\\/]|\.node$/.test(path) && !path.startsWith(OWN_FOLDER),
    )
    const isEdited = (path: string): boolean =>
      (statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? Infinity) >= this.lastLook
    const stale = new Set(own.filter(isEdited))
    this.lastLook = Date.now()
    for (const path of stale) {
      for (const other of own) if (cache[other]?.children.some(({ filename }) => filename === path)) stale.add(other)
    }
    for (const path of stale) delete cache[path]
  }
}
