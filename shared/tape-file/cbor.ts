import { Tokenizer, Type } from 'cborg'
import { decode, encode } from 'cborg/extended'

/** One byte of CBOR can ask for a whole object, so a file's size alone does not bound its memory. */
export const MAX_ITEMS = 8_000_000

/** The tags of RFC 8746 for little-endian int32, float32 and float64 arrays. */
const COLUMN_TAGS: ReadonlySet<unknown> = new Set([78, 85, 86])
const OPTIONS = { allowIndefinite: false, allowUndefined: true, allowBigInt: true }

export function encodeSection(content: object): Uint8Array {
  return encode(content)
}

/** How many values a section holds, without building any. It stops just past `limit`. A column counts as two. */
export function countItems(bytes: Uint8Array, limit: number = MAX_ITEMS): number {
  const tokens = new Tokenizer(bytes, OPTIONS)
  let count = 0
  for (; !tokens.done() && count <= limit; count++) {
    const { type, value } = tokens.next() as { type: Type; value: unknown }
    if (Type.equals(type, Type.tag) && !COLUMN_TAGS.has(value)) throw new Error(`Tag ${String(value)} is not allowed.`)
  }
  return count
}

export function decodeSection(bytes: Uint8Array): unknown {
  return decode(bytes, OPTIONS)
}
