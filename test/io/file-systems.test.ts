import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import * as fs from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterEach, beforeEach, expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { expectFailure, fixtureBytes } from './files.ts'

let folder: string
beforeEach(() => void (folder = fs.mkdtempSync(join(tmpdir(), 'tapescope-io-'))))
afterEach(() => fs.rmSync(folder, { recursive: true }))

const valuesAt = async (path: string | URL) => (await tf.io.readNpy(path)).arraySync()

test('paths, file URLs and memory URLs all round-trip, and folders are made', async () => {
  const paths = [join(folder, 'new #1', 'é.npy'), pathToFileURL(join(folder, 'a b.npy')), 'memory://a.npy']
  for (const [index, path] of paths.entries()) await tf.io.writeNpy(path, tf.tensor([index]))
  expect(await Promise.all(paths.map(valuesAt))).toEqual([[0], [1], [2]])
  expect(fs.readdirSync(folder).sort()).toEqual(['a b.npy', 'new #1'])
})

test('failures have their canonical codes', async () => {
  await expectFailure(tf.io.readText(join(folder, 'none.txt')), 'NOT_FOUND', /no file ".*none.txt"/)
  await expectFailure(tf.io.readText('memory://none'), 'NOT_FOUND', /Nothing has been written/)
  await expectFailure(tf.io.readText(folder), 'FAILED_PRECONDITION', /is a folder/)
  await expectFailure(tf.io.readText('nowhere://a'), 'UNIMPLEMENTED', /registerFileSystem/)
  await expectFailure(() => tf.registerFileSystem('file', { read: () => Buffer.of() }), 'ALREADY_EXISTS', /built in/)
  await expectFailure(() => tf.registerFileSystem('s3://', { read: () => Buffer.of() }), 'INVALID_ARGUMENT', /scheme/)
})

test.skipIf(process.platform === 'win32')('a write goes through a link, and keeps the mode', async () => {
  const [target, link] = [join(folder, 'target'), join(folder, 'link')]
  fs.writeFileSync(target, '', { mode: 0o600 })
  fs.symlinkSync(target, link)
  await tf.io.writeNpy(link, tf.tensor([1]))
  expect(await valuesAt(target)).toEqual([1])
  expect(fs.statSync(target).mode & 0o777).toBe(0o600)
})

const limitFileSize = (limit: string) =>
  spawnSync('prlimit', [`--pid=${process.pid}`, `--fsize=${limit}:`]).status === 0

test.runIf(limitFileSize('unlimited'))('a write that the system cuts short leaves the old file whole', async () => {
  const path = join(folder, 'weights.npy')
  await tf.io.writeNpy(path, tf.tensor([1, 2]))
  limitFileSize(String(2 ** 22))
  try {
    await expectFailure(tf.io.writeNpy(path, tf.zeros([2 ** 21])), 'RESOURCE_EXHAUSTED', /EFBIG/)
  } finally {
    limitFileSize('unlimited')
  }
  expect(await valuesAt(path)).toEqual([1, 2])
  expect(fs.readdirSync(folder)).toEqual(['weights.npy'])
})

test("a short write to a user's file system leaves the old file whole", async () => {
  const files = new Map<string, Uint8Array>()
  tf.registerFileSystem('small', {
    read: async (url) => files.get(url)!,
    write: (url, bytes) => files.set(url, bytes.subarray(0, 200)).get(url)!.length,
    rename: (from, to) => void files.set(to, files.get(from)!).delete(from),
    remove: (url) => void files.delete(url),
  })
  await tf.io.writeNpy('small://w', tf.tensor([1, 2]))
  await expectFailure(tf.io.writeNpy('small://w', tf.zeros([100])), 'RESOURCE_EXHAUSTED', /Only 200 of 528 bytes/)
  expect(await valuesAt('small://w')).toEqual([1, 2])
  expect([...files.keys()]).toEqual(['small://w'])
})

test('http reads, follows redirects and reports what went wrong', async () => {
  const server = createServer(({ url }, response) => {
    if (url === '/scalar.npy') response.end(fixtureBytes('scalar.npy'))
    else if (url === '/moved') response.writeHead(302, { location: '/scalar.npy' }).end()
    else if (url === '/cut') response.writeHead(200, { 'content-length': 99 }).write('a,b', () => response.destroy())
    else if (url === '/huge') response.writeHead(200, { 'content-length': 2 ** 40 }).write('a')
    else response.writeHead(404).end()
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const base = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  try {
    expect(await valuesAt(`${base}/moved`)).toBe(2.5)
    await expectFailure(tf.io.readCsv(`${base}/none?token=secret`), 'NOT_FOUND', /none\?…"\): .*status 404/)
    await expectFailure(tf.io.readCsv(`${base}/cut`), 'UNAVAILABLE', /download failed/)
    await expectFailure(tf.io.readCsv(`${base}/huge`), 'RESOURCE_EXHAUSTED', /over the limit/)
    await expectFailure(tf.io.writeNpy(`${base}/a`, tf.scalar(1)), 'UNIMPLEMENTED', /read-only/)
  } finally {
    server.close().closeAllConnections()
  }
})
