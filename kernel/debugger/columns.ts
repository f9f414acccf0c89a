import { type Columns, type Lists, NONE } from '../../shared/recording/format.ts'

/** Spare room counts against the budget, so tables grow by less than the usual doubling. */
const GROWTH = 1.25

const FIRST_ROWS = 16

function grown(cells: Int32Array, length: number): Int32Array {
  const larger = new Int32Array(length)
  larger.set(cells)
  return larger
}

/** A growing table of integers. */
export class ColumnBuilder<Name extends string> {
  length: number = 0
  private readonly names: readonly Name[]
  private cells: Int32Array

  constructor(...names: Name[]) {
    this.names = names
    this.cells = new Int32Array(FIRST_ROWS * names.length)
  }

  get bytes(): number {
    return this.cells.byteLength
  }

  /** Appends a row, and gives its index. */
  add(row: Readonly<Record<Name, number>>): number {
    const { names } = this
    const start = this.length * names.length
    if (start === this.cells.length) this.cells = grown(this.cells, Math.ceil(GROWTH * this.length) * names.length)
    // V8 reads a property several times faster by the key of a `for…in` than by one from an array.
    let column = 0
    for (const name in row) {
      this.cells[start + (name === names[column] ? column : names.indexOf(name))] = row[name]
      column++
    }
    return this.length++
  }

  get(row: number, name: Name): number {
    return this.cells[row * this.names.length + this.names.indexOf(name)]
  }

  set(row: number, name: Name, cell: number): void {
    this.cells[row * this.names.length + this.names.indexOf(name)] = cell
  }

  build(): Columns<Name> {
    const { cells, names, length } = this
    const columns = names.map(() => new Int32Array(length))
    // Row by row, so that the cells are read once and in order.
    for (let row = 0, cell = 0; row < length; row++) {
      for (let column = 0; column < columns.length; column++) columns[column][row] = cells[cell++]
    }
    return Object.fromEntries(names.map((name, column) => [name, columns[column]])) as Columns<Name>
  }
}

/** Collects a list of integers for each row of a table. Rows may get their lists in any order. */
export class ListsBuilder {
  /** A row and an item, and then the next pair. */
  private pairs: Int32Array = new Int32Array(2 * FIRST_ROWS)
  private end: number = 0

  get bytes(): number {
    return this.pairs.byteLength
  }

  add(row: number, item: number): void {
    if (this.end === this.pairs.length) this.pairs = grown(this.pairs, 2 * Math.ceil((GROWTH * this.end) / 2))
    this.pairs[this.end++] = row
    this.pairs[this.end++] = item
  }

  build(rows: number): Lists {
    const { pairs, end } = this
    const starts = new Int32Array(rows + 1)
    for (let at = 0; at < end; at += 2) starts[pairs[at] + 1]++
    for (let index = 0; index < rows; index++) starts[index + 1] += starts[index]
    const next = starts.slice()
    const items = new Int32Array(end / 2)
    for (let at = 0; at < end; at += 2) items[next[pairs[at]]++] = pairs[at + 1]
    return { starts, items }
  }
}

/** A table in which each distinct key has one row. */
export class Interned<Key, Row> {
  readonly rows: Row[] = []
  private readonly indices: Map<Key, number> = new Map()
  private lastKey: Key | undefined = undefined
  private lastIndex: number = NONE

  /** The key's row, which `describe` makes on first sight. An absent key gives NONE. */
  indexOf(key: Key | undefined, describe: (key: Key) => Row): number {
    if (key === undefined) return NONE
    if (key === this.lastKey) return this.lastIndex
    let index = this.indices.get(key)
    if (index === undefined) {
      const row = describe(key)
      index = this.rows.push(row) - 1
      this.indices.set(key, index)
    }
    this.lastKey = key
    return (this.lastIndex = index)
  }
}
