import { MAX_TENSOR_BYTES } from '../../runtime/storage.ts'
import { formatBytes, tooLarge } from './failures.ts'

/** A file is read whole, so it has a tensor's limit. */
export function checkFileLength(length: number): void {
  if (length > MAX_TENSOR_BYTES) throw tooLarge(`The file is over the limit of ${formatBytes(MAX_TENSOR_BYTES)}.`)
}

/** Reads a stream whose length is not known, or not to be trusted. */
export async function collect(stream: AsyncIterable<Uint8Array>): Promise<Uint8Array> {
  const chunks: Uint8Array[] = []
  let length = 0
  for await (const chunk of stream) {
    checkFileLength((length += chunk.length))
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}
