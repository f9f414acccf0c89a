// Messages travel as CBOR, because JSON has no typed arrays, turns NaN and Infinity into null, and turns -0 into 0.
import { decode, encode } from 'cborg/extended'

export function encodeMessage(message: object): Uint8Array<ArrayBuffer> {
  return encode(message) as Uint8Array<ArrayBuffer>
}

export function decodeMessage(bytes: Uint8Array): unknown {
  return decode(bytes)
}
