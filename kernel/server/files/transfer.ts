// Uploads and downloads. Both are streams, so a large file costs the server no memory.
import { randomBytes } from 'node:crypto'
import { accessSync, constants, renameSync, type Stats, statSync } from 'node:fs'
import { open, rm, stat } from 'node:fs/promises'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { dirname, join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { MAX_UPLOAD_BYTES, STATUS_EXISTS } from '../../../shared/protocol/files.ts'
import { checkNewName } from './actions.ts'
import { Refusal } from './refusal.ts'

function versionOf({ size, mtimeMs }: Stats): string {
  return `"${size}-${mtimeMs}"`
}

/** A browser never shows the file as a page of ours, whatever is in it. */
export async function download(
  path: string,
  response: ServerResponse,
  checkSize?: (size: number) => void,
): Promise<void> {
  // Opening a pipe would wait for a writer.
  if (!(await stat(path)).isFile()) throw new Error('it is not a file')
  const file = await open(path)
  try {
    const stats = await file.stat()
    checkSize?.(stats.size)
    response.writeHead(200, {
      'Content-Type': 'application/octet-stream',
      'Content-Disposition': 'attachment',
      'Content-Length': stats.size,
      ETag: versionOf(stats),
    })
    // A log may grow while it is sent.
    if (stats.size > 0) await pipeline(file.createReadStream({ end: stats.size - 1 }), response)
    else response.end()
  } finally {
    await file.close()
  }
}

function checkReplaceable(path: string, expected: string | undefined): Stats | undefined {
  const stats = statSync(path, { throwIfNoEntry: false })
  if (stats === undefined) return undefined
  if (!stats.isFile()) throw new Error('something that is not a file has its name')
  if (expected === undefined) throw new Refusal(STATUS_EXISTS, 'it exists already')
  if (expected !== '*' && expected !== versionOf(stats)) throw new Refusal(STATUS_EXISTS, 'it changed on disk')
  // Renaming over a read-only file would succeed.
  accessSync(path, constants.W_OK)
  return stats
}

/** Gives the new file's ETag. It takes its name only once it is whole, so an upload that breaks off changes nothing. */
export async function upload(path: string, request: IncomingMessage): Promise<string> {
  const { 'content-length': length, 'if-match': expected } = request.headers
  // Node reads no more of a body than its stated length.
  if (length === undefined) throw new Refusal(411, 'the request does not give its length')
  if (Number(length) > MAX_UPLOAD_BYTES) {
    throw new Refusal(413, `it is larger than ${MAX_UPLOAD_BYTES / 2 ** 30} GiB. Copy it into the folder instead`)
  }
  checkNewName(path)
  const mode = checkReplaceable(path, expected)?.mode
  const partial = join(dirname(path), `.upload-${randomBytes(6).toString('hex')}`)
  try {
    const file = await open(partial, 'wx', mode)
    try {
      // The request stays open after a failed write, so that the page hears why.
      for await (const chunk of request.iterator({ destroyOnReturn: false })) await file.appendFile(chunk as Buffer)
      await file.sync()
    } finally {
      await file.close()
    }
    checkReplaceable(path, expected)
    renameSync(partial, path)
    return versionOf(statSync(path))
  } finally {
    await rm(partial, { force: true })
  }
}
