/** Gives each temporary a place in one buffer, which others take over once it is no longer read. */

/** A cache line, so that no two threads write to the same one and vector loads are aligned alike. */
const ALIGNMENT = 64

export interface Temporary {
  readonly bytes: number
  /** The first and the last launch that use it. */
  readonly first: number
  readonly last: number
}

interface Gap {
  start: number
  end: number
}

export function aligned(bytes: number): number {
  return Math.ceil(bytes / ALIGNMENT) * ALIGNMENT
}

class Arena {
  size: number = 0
  /** In order, and never touching each other. */
  private readonly gaps: Gap[] = []

  /** The tightest gap is taken, which leaves the large ones whole. */
  take(bytes: number): number {
    let best: Gap | undefined
    for (const gap of this.gaps) {
      const room = gap.end - gap.start
      if (room >= bytes && (best === undefined || room < best.end - best.start)) best = gap
    }
    if (best === undefined) {
      const start = this.gaps.at(-1)?.end === this.size ? this.gaps.pop()!.start : this.size
      this.size = start + bytes
      return start
    }
    best.start += bytes
    if (best.start === best.end) this.gaps.splice(this.gaps.indexOf(best), 1)
    return best.start - bytes
  }

  give(start: number, end: number): void {
    const { gaps } = this
    let at = gaps.findIndex((gap) => gap.start >= end)
    if (at < 0) at = gaps.length
    const gap = { start, end }
    if (gaps[at]?.start === end) gap.end = gaps.splice(at, 1)[0].end
    if (gaps[at - 1]?.end === start) gaps[at - 1].end = gap.end
    else gaps.splice(at, 0, gap)
  }
}

/** The temporaries come in the order of their first use. Two that one launch uses never overlap. */
export function planMemory(temporaries: readonly Temporary[]): { offsets: number[]; bytes: number } {
  const arena = new Arena()
  const offsets = temporaries.map(() => 0)
  const byEnd = [...temporaries.keys()].sort((a, b) => temporaries[a].last - temporaries[b].last)
  let ended = 0
  temporaries.forEach(({ bytes, first }, index) => {
    for (; temporaries[byEnd[ended]].last < first; ended++) {
      const [start, size] = [offsets[byEnd[ended]], aligned(temporaries[byEnd[ended]].bytes)]
      if (size > 0) arena.give(start, start + size)
    }
    if (bytes > 0) offsets[index] = arena.take(aligned(bytes))
  })
  return { offsets, bytes: arena.size }
}
