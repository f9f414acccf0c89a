// Which cells would compute something else if they were run now. It goes by names, so it does not see a value that is
// changed in place, or by the console.
import type { Cell } from './document.ts'
import { type Names, namesOf } from './names.ts'

export type Staleness =
  /** Its own text has changed. */
  | { readonly why: 'edited' }
  /** `cell` gave `name` a new value after this one ran, or is itself out of date. */
  | { readonly why: 'rerun' | 'upstream'; readonly name: string; readonly cell: string }

type Ran = Cell & Required<Pick<Cell, 'lastRun'>>

/** Only text that was run is parsed, so typing costs nothing here. */
const namesByRun = new WeakMap<object, Names>()

function namesAsRun({ lastRun }: Ran): Names {
  if (!namesByRun.has(lastRun)) namesByRun.set(lastRun, namesOf(lastRun.source))
  return namesByRun.get(lastRun)!
}

/**
 * A cell's input is the nearest cell above that sets the name, so a cell below that uses the name again for something
 * else makes nothing stale. Only with none above is it the first below.
 */
export function staleCells(cells: readonly Cell[]): Map<string, Staleness> {
  const ran = cells.filter((cell): cell is Ran => cell.lastRun !== undefined)
  const setBy = (cell: Ran): string[] => {
    const { declared, assigned } = namesAsRun(cell)
    return [...[...declared.keys()].filter((name) => declared.get(name) !== 'type'), ...assigned]
  }
  const first = new Map<string, Ran>()
  for (const cell of ran.toReversed()) for (const name of setBy(cell)) first.set(name, cell)

  const stale = new Map<string, Staleness>()
  const above = new Map<string, Ran>()
  /** What each cell's functions read from cells below it. That is an input of whoever uses those functions. */
  const awaited = new Map<Ran, Set<string>>()
  for (const cell of ran) {
    const { read, deferred } = namesAsRun(cell)
    const inputs = new Set(read)
    const later = new Set<string>()
    if (cell.source !== cell.lastRun.source) stale.set(cell.id, { why: 'edited' })
    for (const name of inputs) {
      const isDeferred = deferred.has(name) || !read.has(name)
      const input = above.get(name) ?? first.get(name)
      if (input === undefined || input === cell) continue
      if (isDeferred && !above.has(name)) later.add(name)
      else {
        for (const needed of awaited.get(input) ?? []) inputs.add(needed)
        const why = input.lastRun.count > cell.lastRun.count ? 'rerun' : stale.has(input.id) ? 'upstream' : undefined
        if (why && !stale.has(cell.id)) stale.set(cell.id, { why, name, cell: input.id })
      }
    }
    awaited.set(cell, later)
    for (const name of setBy(cell)) above.set(name, cell)
  }
  return stale
}
