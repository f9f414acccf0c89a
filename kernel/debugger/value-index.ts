import { DTYPES, RECORDED_DTYPES } from '../../shared/dtype.ts'
import { NONE, Origin, type Recording, type Site, type ValueTable } from '../../shared/recording/format.ts'
import { summarizeNumber, type Summary } from '../../shared/recording/summary.ts'
import type { Shape } from '../../shared/shape.ts'
import { type Contents, Handle, isHandle, type Memory, memoryOf, operandOf } from '../runtime/handle.ts'
import type { Operand } from '../runtime/native/launch.ts'
import { ColumnBuilder, Interned } from './columns.ts'
import { summarize } from './elements.ts'
import { type Frozen, frozen } from './journal.ts'
import { type Provenance, provenanceOf } from './provenance.ts'
import { RowLookup } from './row-lookup.ts'
import { sites } from './sites.ts'

// Bytes of JS heap on Node 20: a row's entries in the arrays, a typed array, a provenance, a summary.
const ROW_BYTES = 32
const STORAGE_BYTES = 104
const PROVENANCE_BYTES = 56
const SUMMARY_BYTES = 200
/** A tensor is named just after it is made, so only this many of the latest rows may still get a name. */
const NAMEABLE_ROWS = 256

function isHeld(content: Contents | Summary | number): content is Contents {
  return ArrayBuffer.isView(content) || content instanceof Handle
}

function describeSite(id: number): Site {
  return sites.get(id)!
}

/** Gives each tensor of a recording a row, and holds its elements or, once they are released, its summary. */
export class ValueIndex {
  readonly strings: Interned<string, string> = new Interned()
  readonly sites: Interned<number, Site> = new Interned()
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
  private readonly components: ColumnBuilder<'value' | 'component'> = new ColumnBuilder('value', 'component')
  private readonly rows: RowLookup = new RowLookup()
  /** A provenance, whose name may yet be set, or else the name. */
  private readonly names: (Provenance | string | undefined)[] = []
  private settledNames: number = 0
  /** The elements, or after their release the summary, or the number if there was just one. */
  private readonly contents: (Contents | Summary | number)[] = []
  private contentBytes: number = 0

  /** The memory of everything but elements. */
  get bytes(): number {
    const { length } = this.table
    const bytes = this.table.bytes + this.components.bytes
    return (
      bytes + this.rows.bytes + length * ROW_BYTES + (length - this.settledNames) * PROVENANCE_BYTES + this.contentBytes
    )
  }

  string(text: string | undefined): number {
    return this.strings.indexOf(text, String)
  }

  site(id: number | undefined): number {
    return id === NONE ? NONE : this.sites.indexOf(id, describeSite)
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
    const parts = isHandle(tensor.contents) ? tensor.contents.components : undefined
    const { dims, contents } = parts?.[0] ?? tensor
    row = this.table.add({
      origin: tensor.owner === undefined ? (provenance?.origin ?? Origin.Unknown) : Origin.Variable,
      producer: NONE,
      isEarlier: isNew || provenance === undefined ? 0 : 1,
      variable: tensor.owner?.serial ?? NONE,
      site: this.site(provenance?.site),
      dtype: RECORDED_DTYPES.indexOf(tensor.dtype),
      shape: this.shapes.indexOf(dims.length === 0 ? '' : dims.join(), () => dims),
      device: this.string(tensor.home.name),
    })
    this.rows.set(tensor.id, row)
    this.names.push(provenance)
    this.contentBytes += STORAGE_BYTES
    this.contents.push(contents)
    if (parts !== undefined) {
      for (const part of parts) this.components.add({ value: row, component: this.rowOf(frozen(part), true) })
    }
    return row
  }

  /** The value's elements in host memory, unless they were released or are not to be had. */
  operand(row: number): Operand | undefined {
    const content = this.contents[row]
    if (!isHeld(content)) return undefined
    const storage = isHandle(content) ? content.peek() : content
    return storage && this.presented(row, storage)
  }

  /** The value's elements where they lie, unless they were released. */
  held(row: number): Operand | undefined {
    const content = this.contents[row]
    return isHeld(content) ? this.presented(row, content) : undefined
  }

  private presented(row: number, contents: Contents): Operand {
    const { table } = this
    return operandOf(DTYPES[table.get(row, 'dtype')], this.shapes.rows[table.get(row, 'shape')], contents)
  }

  summary(row: number): Summary {
    const operand = this.held(row)
    if (operand !== undefined) return summarize(operand)
    const content = this.contents[row] as Summary | number
    return typeof content === 'number' ? summarizeNumber(content) : content
  }

  collectBuffers(into: Set<Memory>): void {
    for (const content of this.contents) if (isHeld(content)) into.add(memoryOf(content))
  }

  /** Keeps only a summary of each value that lies in one of these buffers. */
  release(buffers: ReadonlySet<Memory>): void {
    this.contents.forEach((content, row) => {
      if (!isHeld(content) || !buffers.has(memoryOf(content))) return
      const summary = this.summary(row)
      this.contents[row] = summary.size === 1 ? summary.first : summary
      this.contentBytes += (summary.size === 1 ? 0 : SUMMARY_BYTES) - STORAGE_BYTES
    })
    for (; this.settledNames < this.names.length - NAMEABLE_ROWS; this.settledNames++) {
      this.names[this.settledNames] = this.nameOf(this.settledNames)
    }
  }

  nameOf(row: number): string | undefined {
    const name = this.names[row]
    return typeof name === 'object' ? name.name : name
  }

  buildComponents(): Recording['components'] {
    return this.components.length > 0 ? this.components.build() : undefined
  }

  build(): ValueTable {
    const tensor = this.rows.ids(this.table.length)
    const name = new Int32Array(tensor.length)
    for (let row = 0; row < name.length; row++) name[row] = this.string(this.nameOf(row))
    return { ...this.table.build(), tensor, name }
  }
}
