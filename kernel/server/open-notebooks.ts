import type { RunningNotebook } from '../../shared/protocol/files.ts'
import { OpenNotebook } from './open-notebook.ts'
import { isWithin, nameWithin, resolveNotebook } from './served-folder.ts'

/** The notebooks that a server has open, by real path. Each has its own kernel. */
export class OpenNotebooks {
  private readonly root: string
  private readonly byPath: Map<string, OpenNotebook> = new Map()

  constructor(root: string) {
    this.root = root
  }

  all(): OpenNotebook[] {
    return [...this.byPath.values()]
  }

  at(path: string): OpenNotebook | undefined {
    return this.byPath.get(path)
  }

  /** Throws if the file is not a notebook. A page that was offline through a rename still finds its own. */
  open(name: string, pageId: string): OpenNotebook {
    const renamed = this.all().find((notebook) => notebook.wasKnownAs(name, pageId))
    if (renamed) return renamed
    const path = resolveNotebook(this.root, name)
    const notebook = this.byPath.get(path) ?? new OpenNotebook(path, nameWithin(this.root, path))
    this.byPath.set(path, notebook)
    return notebook
  }

  running(): RunningNotebook[] {
    return this.all()
      .filter((notebook) => notebook.kernelStatus.state !== 'dead')
      .map((notebook) => ({ path: notebook.name, state: notebook.kernelStatus.state }))
  }

  /** Follows a file that has just been renamed within its folder. */
  renamed(from: string, to: string): void {
    const notebook = this.byPath.get(from)
    if (notebook === undefined) return
    this.byPath.delete(from)
    this.byPath.set(to, notebook)
    notebook.followRename(to, nameWithin(this.root, to))
  }

  /** Closes the notebooks at or under a path, so that it can be moved or deleted. Throws if one is in use. */
  release(path: string): void {
    for (const [file, notebook] of this.byPath) {
      if (!isWithin(path, file)) continue
      const subject = file === path ? 'it' : notebook.name
      if (notebook.hasPages) throw new Error(`${subject} is open in a page. Open another notebook there first`)
      if (notebook.kernelStatus.state !== 'dead') throw new Error(`${subject} has a kernel. Shut that down first`)
      notebook.saveNow()
      notebook.close()
      this.byPath.delete(file)
    }
  }

  /** Returns a warning for each notebook that could not be saved. */
  close(): string[] {
    const warnings = this.all().flatMap((notebook) => notebook.close() ?? [])
    this.byPath.clear()
    return warnings
  }
}
