import { DTYPES } from '../../shared/dtype.ts'
import { NONE, Origin, type Site, type ValueTable } from '../../shared/recording/format.ts'
import type { Summary } from '../../shared/recording/summary.ts'
import type { Shape } from '../../shared/shape.ts'
import type { Operand } from '../runtime/native/launch.ts'
import type { Storage } from '../runtime/storage.ts'
import { ColumnBuilder, Interned } from './columns.ts'
import { summarize } from './elements.ts'
import type { Frozen } from './journal.ts'
import { type Provenance, provenanceOf } from './provenance.ts'
import { sites } from './sites.ts'

/** Gives each tensor of a recording a row, and holds its elements or, once they are released, its summary. */
export class ValueIndex {
  readonly strings: Interned<string, string> = new Interned()
  readonly sites: Interned<Site, Site> = new Interned()
  readonly shapes: Interned<string, Shape> = new Interned()
  readonly table: ColumnBuilder<Exclude<keyof ValueTable, 'tensor' | 'name'>> = new ColumnBuilder(
    'origin',
    'producer',
    'isEarlier',
    'variable',
    'site',
    'dtype',
    'shape',
    'device',
  )
  private readonly rows: Map<number, number> = new Map()
  private readonly provenances: (Provenance | undefined)[] = []
  private readonly contents: (Storage | Summary)[] = []

  string(text: string | undefined): number {
    return this.strings.indexOf(text, (key) => key)
  }

  site(id: number | undefined): number {
    return this.sites.indexOf(sites.get(id ?? NONE), (site) => site)
  }

  /** The row of the tensor with this runtime id, if it has one. */
  find(id: number): number | undefined {
    return this.rows.get(id)
  }

  /** The tensor's row. One that is first met in use, and not as it is made, comes from before the recording. */
  rowOf(tensor: Frozen | null | undefined, isNew: boolean = false): number {
    if (tensor == null) return NONE
    let row = this.rows.get(tensor.id)
    if (row !== undefined) return row
    const provenance = provenanceOf(tensor)
    row = this.table.add({
      origin: tensor.variable === undefined ? (provenance?.origin ?? Origin.Unknown) : Origin.Variable,
      producer: NONE,
      isEarlier: isNew || provenance === undefined ? 0 : 1,
      variable: tensor.variable?.serial ?? NONE,
      site: this.site(provenance?.site),
      dtype: DTYPES.indexOf(tensor.dtype),
      shape: this.shapes.indexOf(tensor.dims.join(), () => tensor.dims),
      device: this.string(tensor.home.name),
    })
    this.rows.set(tensor.id, row)
    this.provenances.push(provenance)
    this.contents.push(tensor.storage)
    return row
  }

  /** The value's elements, unless they were released. */
  operand(row: number): Operand | undefined {
    const storage = this.contents[row]
    if (!ArrayBuffer.isView(storage)) return undefined
    const { table } = this
    return { dtype: DTYPES[table.get(row, 'dtype')], dims: this.shapes.rows[table.get(row, 'shape')], storage }
  }

  summary(row: number): Summary {
    const operand = this.operand(row)
    return operand === undefined ? (this.contents[row] as Summary) : summarize(operand)
  }

  collectBuffers(into: Set<ArrayBufferLike>): void {
    for (const content of this.contents) if (ArrayBuffer.isView(content)) into.add(content.buffer)
  }

  /** Keeps only a summary of each value that lies in one of these buffers. */
  release(buffers: ReadonlySet<ArrayBufferLike>): void {
    this.contents.forEach((content, row) => {
      if (ArrayBuffer.isView(content) && buffers.has(content.buffer)) this.contents[row] = this.summary(row)
    })
  }

  build(): ValueTable {
    return {
      ...this.table.build(),
      tensor: Float64Array.from(this.rows.keys()),
      // Read late, because a tensor gets its name after it is made.
      name: Int32Array.from(this.provenances, (provenance) => this.string(provenance?.name)),
    }
  }
}
