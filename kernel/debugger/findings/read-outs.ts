// Finds where values left for JavaScript and came back as a new tensor, which no recorded path shows.
import { Origin } from '../../../shared/recording/format.ts'
import { sizeOf } from '../../../shared/shape.ts'
import type { Frozen } from '../journal.ts'
import { provenanceOf } from '../provenance.ts'
import { type Holder, holderOf } from './pass.ts'
import type { Past } from './past.ts'

/** Only the latest read-outs are traced, and few of them for one line, because a loop may make thousands. */
const MAX_READ_OUTS = 64
const MAX_FOR_A_SITE = 6

export interface ReadOut {
  readonly tensor: Frozen
  readonly site: number
  readonly time: number
  /** What it was computed from. */
  readonly ancestors: ReadonlyMap<Holder, Frozen>
  /** The tensor that was built from JS data afterwards and that the targets depend on, if there is one. */
  readonly rebuilt: Frozen | undefined
}

/** The latest read-outs. Those most likely to have been rebuilt, by size and by nearness in time, come first. */
export function readOutsIn(past: Past, ancestorsOfTargets: readonly Frozen[]): ReadOut[] {
  const built = ancestorsOfTargets
    .filter((tensor) => tensor.owner === undefined && provenanceOf(tensor)?.origin === Origin.Data)
    .sort((a, b) => a.id - b.id)
  const counts = new Map<number, number>()
  const found: (ReadOut & { unlikeliness: number })[] = []
  for (let time = past.entries.length - 1; time >= 0 && found.length < MAX_READ_OUTS; time--) {
    const entry = past.entries[time]
    if (entry.kind !== 'readOut' || past.isDerivative(time)) continue
    const { tensor, site } = entry
    const count = counts.get(site) ?? 0
    if (count >= MAX_FOR_A_SITE) continue
    counts.set(site, count + 1)
    const later = built.filter((it) => past.timeOf(it) > time)
    const size = sizeOf(tensor.dims)
    const alike = later.find(({ dims }) => sizeOf(dims) === size)
    const rebuilt = alike ?? later.find(({ dims }) => sizeOf(dims) > 1) ?? later.at(0)
    // A single number is most often read out to be logged.
    const rank = 2 * Number(size === 1) + Number(alike === undefined)
    const unlikeliness = rebuilt === undefined ? 4 : rank + (past.timeOf(rebuilt) - time) / past.entries.length
    const ancestors = new Map([...past.ancestorsOf([tensor]).values()].map((it) => [holderOf(it), it]))
    found.push({ tensor, site, time, ancestors, rebuilt, unlikeliness })
  }
  return found.sort((a, b) => a.unlikeliness - b.unlikeliness)
}
