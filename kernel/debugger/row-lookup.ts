import { NONE } from '../../shared/recording/format.ts'

const PAGE_SIZE = 256
/** A page's array, its buffer and its entry in the map. */
const PAGE_BYTES = 4 * PAGE_SIZE + 240

/** From tensors' ids to rows. The ids of a recording come in runs, so pages of them are much faster than one big Map. */
export class RowLookup {
  private readonly pages: Map<number, Int32Array> = new Map()
  private lastNumber: number = NONE
  private lastPage: Int32Array | undefined = undefined

  get bytes(): number {
    return this.pages.size * PAGE_BYTES
  }

  get(id: number): number | undefined {
    const row = this.pageOf(id)?.[id % PAGE_SIZE]
    return row === NONE ? undefined : row
  }

  set(id: number, row: number): void {
    if (this.pageOf(id) === undefined) {
      this.lastPage = new Int32Array(PAGE_SIZE).fill(NONE)
      this.pages.set(this.lastNumber, this.lastPage)
    }
    this.lastPage![id % PAGE_SIZE] = row
  }

  /** The id of each of `count` rows. */
  ids(count: number): Float64Array {
    const ids = new Float64Array(count)
    for (const [number, page] of this.pages) {
      for (let at = 0; at < PAGE_SIZE; at++) if (page[at] !== NONE) ids[page[at]] = number * PAGE_SIZE + at
    }
    return ids
  }

  private pageOf(id: number): Int32Array | undefined {
    const number = Math.floor(id / PAGE_SIZE)
    if (number !== this.lastNumber) {
      this.lastNumber = number
      this.lastPage = this.pages.get(number)
    }
    return this.lastPage
  }
}
