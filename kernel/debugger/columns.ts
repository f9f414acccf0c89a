import { type Columns, type Lists, NONE } from '../../shared/recording/format.ts'

/** Spare room counts against the budget, so tables grow by less than the usual doubling. */
const GROWTH = 1.25

/** A growing table of integers. */
export class ColumnBuilder<Name extends string> {
  length: number = 0
  private readonly names: readonly Name[]
  private cells: Int32Array

  constructor(...names: Name[]) {
    this.names = names
    this.cells = new Int32Array(16 * names.length)
  }

  get bytes(): number {
    return this.cells.byteLength
  }

  /** Appends a row, and gives its index. */
  add(row: Readonly<Record<Name, number>>): number {
    const { names } = this
    const start = this.length * names.length
    if (start === this.cells.length) {
      const grown = new Int32Array(Math.ceil(GROWTH * this.length) * names.length)
      grown.set(this.cells)
      this.cells = grown
    }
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
    const built = names.map((name, column) => {
      const copy = new Int32Array(length)
      for (let row = 0; row < length; row++) copy[row] = cells[row * names.length + column]
      return [name, copy]
    })
    return Object.fromEntries(built) as Columns<Name>
  }
}

/** Collects a list of integers for each row of a table. Rows may get their lists in any order. */
export class ListsBuilder {
  private readonly pairs: ColumnBuilder<'row' | 'item'> = new ColumnBuilder('row', 'item')

  get bytes(): number {
    return this.pairs.bytes
  }

  add(row: number, item: number): void {
    this.pairs.add({ row, item })
  }

  build(rows: number): Lists {
    const { row, item } = this.pairs.build()
    const starts = new Int32Array(rows + 1)
    for (let index = 0; index < row.length; index++) starts[row[index] + 1]++
    for (let index = 0; index < rows; index++) starts[index + 1] += starts[index]
    const next = starts.slice()
    const items = new Int32Array(item.length)
    for (let index = 0; index < item.length; index++) items[next[row[index]]++] = item[index]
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
