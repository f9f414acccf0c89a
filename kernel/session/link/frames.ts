// The server and a kernel talk over a pipe. Each message is its length, then its bytes in V8's serialization, which
// keeps typed arrays, NaN, Infinity and -0.
import { deserialize, serialize } from 'node:v8'

/** The kernel's file descriptor for the pipe. */
export const LINK_FD = 3

const HEADER_BYTES = 4
/** Twice the largest tape file. A greater length means that something else wrote to the pipe. */
const MAX_FRAME_BYTES = 512 * 2 ** 20

/** The result has an ArrayBuffer of its own, so that it can be transferred to another thread. */
export function encodeFrame(message: object): Uint8Array<ArrayBuffer> {
  const body = serialize(message)
  const frame = new Uint8Array(HEADER_BYTES + body.length)
  new DataView(frame.buffer).setUint32(0, body.length, true)
  frame.set(body, HEADER_BYTES)
  return frame
}

/** Returns a function that takes the pipe's chunks, and calls `receive` with each message that they complete. */
export function frameReader(receive: (message: unknown) => void): (chunk: Buffer) => void {
  let chunks: Buffer[] = []
  let buffered = 0
  let needed = HEADER_BYTES
  return (chunk) => {
    chunks.push(chunk)
    buffered += chunk.length
    if (buffered < needed) return
    let rest = Buffer.concat(chunks)
    for (;;) {
      needed = HEADER_BYTES + (rest.length < HEADER_BYTES ? 0 : rest.readUInt32LE(0))
      if (needed > MAX_FRAME_BYTES) throw new Error(`it is larger than ${MAX_FRAME_BYTES / 2 ** 20} MiB`)
      if (rest.length < needed) break
      receive(deserialize(rest.subarray(HEADER_BYTES, needed)))
      rest = rest.subarray(needed)
    }
    chunks = [rest]
    buffered = rest.length
  }
}
