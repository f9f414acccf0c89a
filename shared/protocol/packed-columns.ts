// A recording of 100,000 ops has 35 MB of columns, which are copied a dozen times between the kernel and the page. They
// mostly count up or repeat, so their differences deflate to a small part of that.
import { inflateSync } from 'fflate'
import type { TapeResponse } from '../recording/messages.ts'

const LEAST_PACKED_LENGTH = 16_384

interface PackedColumn {
  readonly deflatedDifferences: Uint8Array
  readonly length: number
}

/** Columns sit in plain objects. Arrays hold only names, shapes and attrs. */
function replacing(tree: unknown, replace: (branch: object) => object | undefined): unknown {
  if (typeof tree !== 'object' || tree === null || Array.isArray(tree)) return tree
  const replaced = replace(tree)
  if (replaced !== undefined || ArrayBuffer.isView(tree)) return replaced ?? tree
  return Object.fromEntries(Object.entries(tree).map(([key, branch]) => [key, replacing(branch, replace)]))
}

function withColumns(response: TapeResponse, replace: (branch: object) => object | undefined): TapeResponse {
  return response.type === 'open' ? (replacing(response, replace) as TapeResponse) : response
}

/** The result is only for sending. `deflate` makes a raw DEFLATE stream. */
export function packColumns(response: TapeResponse, deflate: (bytes: Uint8Array) => Uint8Array): TapeResponse {
  return withColumns(response, (column): PackedColumn | undefined => {
    if (!(column instanceof Int32Array) || column.length < LEAST_PACKED_LENGTH) return undefined
    const differences = column.slice()
    for (let row = 1; row < column.length; row++) differences[row] -= column[row - 1]
    return { deflatedDifferences: deflate(new Uint8Array(differences.buffer)), length: column.length }
  })
}

export function unpackColumns(response: TapeResponse): TapeResponse {
  return withColumns(response, (branch) => {
    if (!('deflatedDifferences' in branch)) return undefined
    const { deflatedDifferences, length } = branch as PackedColumn
    const column = new Int32Array(length)
    inflateSync(deflatedDifferences, { out: new Uint8Array(column.buffer) })
    for (let row = 1; row < length; row++) column[row] += column[row - 1]
    return column
  })
}
