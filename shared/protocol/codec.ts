// Messages travel as CBOR, because JSON has no typed arrays, turns NaN and Infinity into null, and turns -0 into 0.
import { Tokenizer } from 'cborg'
import { decode, encode } from 'cborg/extended'

export function encodeMessage(message: object): Uint8Array<ArrayBuffer> {
  return encode(message) as Uint8Array<ArrayBuffer>
}

/** One byte can ask for a whole object, so this counts a message's values before any is built. */
export function hasMoreValuesThan(limit: number, bytes: Uint8Array): boolean {
  const tokens = new Tokenizer(bytes, { allowUndefined: true, allowBigInt: true, allowNaN: true, allowInfinity: true })
  for (let count = 0; !tokens.done(); tokens.next()) if (++count > limit) return true
  return false
}

export function decodeMessage(bytes: Uint8Array): unknown {
  return decode(bytes)
}
