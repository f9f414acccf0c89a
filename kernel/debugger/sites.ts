import { NONE, type Site } from '../../shared/recording/format.ts'

/** Numbers the places in user code that may run an op, because taking a stack trace would cost more than the op. */
class SiteRegistry {
  /** The site of the call in progress. Transformed code sets it before each call. */
  current: number = NONE
  private readonly all: Site[] = []
  private readonly ids: Map<string, number> = new Map()

  /** The same place always gets the same id, so running a cell again adds nothing. */
  register({ source, line, column }: Site): number {
    const key = `${line}:${column}:${source}`
    let id = this.ids.get(key)
    if (id === undefined) {
      id = this.all.push({ source, line, column }) - 1
      this.ids.set(key, id)
    }
    return id
  }

  get(id: number): Site | undefined {
    return this.all[id]
  }
}

export const sites: SiteRegistry = new SiteRegistry()
