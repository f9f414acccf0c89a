// Kills the server, fills the disk and floods the output, and looks at what is left.
import { once } from 'node:events'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { readJournal } from '../../kernel/server/recovery.ts'
import { applyEdit } from '../../shared/notebook/edits.ts'
import { parseNotebook } from '../../shared/notebook/ipynb.ts'
import { changesBetween, mergeText } from '../../shared/notebook/merge-text.ts'
import { withoutApplied } from '../../shared/notebook/resending.ts'
import { encodeMessage } from '../../shared/protocol/codec.ts'
import { Client } from './client.ts'
import { notebookText, PATIENTLY, serve, type Served, serveFolder, temporaryFolder } from './served.ts'

const NAME = 'work.ipynb'

async function open(folder: string, shell?: string) {
  const server = await serveFolder(folder, NAME, { shell })
  onTestFinished(() => server.close())
  return { server, page: await Client.connect(server.url) }
}

const sourcesOf = ({ cells }) => cells.map((cell) => cell.source)
const onDisk = (folder: string) => sourcesOf(parseNotebook(readFileSync(join(folder, NAME), 'utf8')))

describe('after the server is killed', () => {
  test('every edit that a page saw confirmed is back, and is then saved', async () => {
    const folder = temporaryFolder({ [NAME]: notebookText(['one', 'two']) })
    const first = await open(folder)
    first.page.edit({ type: 'delete', cell: 'c2' })
    first.page.edit({ type: 'insert', cell: 'new', index: 0, cellType: 'markdown', source: '' })
    first.page.edit({ type: 'set-source', cell: 'new', source: 'typed' })
    await first.page.until(() => first.page.cell('new')?.source === 'typed')
    await first.server.stop('SIGKILL')

    const { page } = await open(folder)
    expect(sourcesOf(page.state.notebook)).toEqual(['typed', 'one'])
    await page.until(() => page.state.save.state === 'saved')
    expect([onDisk(folder), readdirSync(folder)]).toEqual([['typed', 'one'], [NAME]])
  })

  test('edits that were held up by a conflict are back, and the file is still not overwritten', async () => {
    const folder = temporaryFolder({ [NAME]: notebookText(['old']) })
    const first = await open(folder)
    writeFileSync(join(folder, NAME), '<<<<<<< HEAD\n')
    await first.page.until(() => first.page.state.save.state === 'conflict')
    first.page.edit({ type: 'set-source', cell: 'c1', source: 'ours' })
    await first.page.until(() => first.page.cell('c1').source === 'ours')
    await first.server.stop('SIGKILL')
    writeFileSync(join(folder, NAME), notebookText(['theirs']))

    const { page } = await open(folder)
    await page.until(() => page.state.save.state === 'conflict')
    expect([page.cell('c1').source, ...onDisk(folder)]).toEqual(['ours', 'theirs'])
  })

  test('typing that it had kept but not confirmed is not applied twice', () => {
    const typed = (cell: string, base: string, source: string) =>
      ({ edit: { type: 'set-source', cell, base, source } }) as const
    const pending = [typed('c1', 'a', 'ab'), typed('c2', '', 'x'), typed('c1', 'ab', 'abc'), typed('c1', 'abc', 'abcd')]
    const recovered = parseNotebook(notebookText(['abc', '']))
    const after = withoutApplied(recovered, pending).reduce(
      (notebook, { edit }) => applyEdit(notebook, edit),
      recovered,
    )
    expect(sourcesOf(after)).toEqual(['abcd', 'x'])
  })

  test('a journal of version 1 is read up to the line that was cut short', () => {
    const { base, notebook } = readJournal(readFileSync(new URL('fixtures/journal-1.jsonl', import.meta.url), 'utf8'))
    expect([base, notebook.cells[0].id, ...sourcesOf(notebook)]).toEqual(['0123abcd', 'kept-id', 'let a = 12'])
  })
})

test('a file that is broken for a while is loaded once it is whole', async () => {
  const folder = temporaryFolder({ [NAME]: notebookText(['old']) })
  const { page } = await open(folder)
  writeFileSync(join(folder, NAME), '{')
  await page.until(() => page.state.save.state === 'conflict')
  writeFileSync(join(folder, NAME), notebookText(['merged']))
  await page.until(() => page.state.save.state === 'saved' && page.cell('c1').source === 'merged')
})

// A limit on the size of files makes a write stop part of the way, as a full disk does.
test.skipIf(process.platform === 'win32')('a disk that fills is reported, and the old file stays whole', async () => {
  const folder = temporaryFolder({ [NAME]: notebookText(['old']) })
  const { page } = await open(folder, 'ulimit -f 64')
  page.edit({ type: 'set-source', cell: 'c1', source: 'x'.repeat(100_000) })
  await page.until(() => page.state.save.state === 'failed')
  expect(page.state.save).toEqual({ state: 'failed', reason: expect.stringContaining('EFBIG') })
  expect([readFileSync(join(folder, NAME), 'utf8'), readdirSync(folder)]).toEqual([notebookText(['old']), [NAME]])

  page.edit({ type: 'set-source', cell: 'c1', source: 'fits' })
  page.send({ type: 'save' })
  await expect.poll(() => onDisk(folder), PATIENTLY).toEqual(['fits'])
})

describe('two changes of one text', () => {
  test.each([
    ['a b', 'Xa b', 'a bY', 'Xa bY'],
    ['a', 'ab', 'ax', 'abx'],
    ['one two three', 'one three', 'one twelve three', 'one elvethree'],
    ['let a, ab', 'let ab', 'let a, aXb', 'let aXb'],
    ['f(a, a)', 'f(b, b)', 'f(a, 0, a)', 'f(b, 0, b)'],
    ['😀', '😁', '😀!', '😁!'],
    ['a\r\nb', 'a\nb!', '?a\r\nb', '?a\nb!'],
    ['a', 'ab', 'ab', 'ab'],
  ])('%j, as %j and as %j', (base, ours, theirs, merged) => {
    expect(mergeText(base, ours, theirs)).toBe(merged)
    expect(mergeText(base, ours, base)).toBe(ours)
    expect(mergeText(base, base, theirs)).toBe(theirs)
  })

  test('keep all that either typed, in order, and split no character', () => {
    const text = (letters: string) => fc.array(fc.constantFrom(...Array.from(letters)), { maxLength: 12 })
    const typed = (letters: string) =>
      fc.array(fc.tuple(fc.nat(), fc.constantFrom(...Array.from(letters))), { maxLength: 6 })
    const type = (base: string[], keys: [number, string][]) =>
      keys.reduce((now, [at, key]) => now.toSpliced(at % (now.length + 1), 0, key), base).join('')
    const property = fc.property(text('ab\n😀'), typed('12😁'), typed('xy😂'), (base, ourKeys, theirKeys) => {
      const [ours, theirs] = [type(base, ourKeys), type(base, theirKeys)]
      const merged = mergeText(base.join(''), ours, theirs)
      expect([merged.replace(/[xy😂]/gu, ''), merged.replace(/[12😁]/gu, '')]).toEqual([ours, theirs])
    })
    fc.assert(property, { seed: 6, numRuns: 300 })
  })

  test('count as one replacement when they have little in common', () => {
    expect(changesBetween(`<${'a'.repeat(1e5)}>`, `<${'b'.repeat(1e5)}>`)).toEqual([
      { from: 1, to: 100_001, insert: 'b'.repeat(1e5) },
    ])
  })
})

describe('one server', () => {
  let server: Served
  let page: Client
  beforeAll(async () => {
    server = await serve({ [NAME]: notebookText(['middle']) }, NAME)
    page = await Client.connect(server.url)
  })
  afterAll(() => server.close())

  test('merges what two pages typed into one cell at the same moment', async () => {
    const other = await Client.connect(server.url)
    page.edit({ type: 'set-source', cell: 'c1', base: 'middle', source: 'left middle' })
    other.edit({ type: 'set-source', cell: 'c1', base: 'middle', source: 'middle right' })
    for (const client of [page, other]) await client.until(() => client.cell('c1').source === 'left middle right')

    other.edit({ type: 'delete', cell: 'c1' })
    await page.until(() => !page.cell('c1'))
    page.edit({ type: 'set-source', cell: 'c1', base: 'left middle right', source: 'left middle right!' })
    page.edit({ type: 'undelete', cell: 'c1', index: 0 })
    await other.until(() => other.cell('c1')?.source === 'left middle right!')
    other.socket.close()
  })

  test.each([
    ['a great many small values', encodeMessage({ type: 'run', cells: Array(1_000_000).fill(0) }), 1009],
    ['lists nested without end', new Uint8Array(100_000).fill(0x81), 1007],
    ['a list that claims to be huge', Uint8Array.of(0x9a, 0x7f, 0xff, 0xff, 0xff), 1007],
  ])('refuses %s, and ignores what follows it', async (_, bytes, code) => {
    const sender = await Client.connect(server.url)
    sender.socket.send(bytes)
    sender.edit({ type: 'insert', cell: 'after', index: 0, cellType: 'raw', source: '' })
    expect((await once(sender.socket, 'close'))[0]).toBe(code)
    expect([await page.evaluate('1 + 1'), page.cell('after')]).toEqual(['2', undefined])
  })

  test.each([
    ['console.log', 'console.log(`${i} ${chunk}`)'],
    ['the file descriptor', 'require("node:fs").writeFileSync(1, `${i} ${chunk}\\n`)'],
    ['display', 'display(`${i} ${chunk}`)'],
  ])('takes 1 GB through %s, and sends on little of it', async (_, print) => {
    const { text } = await page.run(`const chunk = 'x'.repeat(1e6); for (let i = 0; i < 1000; i++) ${print}`)
    expect(text.length).toBeLessThan(1_100_000)
    expect(text).toMatch(/^0 xxx[^]*… too m/)
    if (process.platform !== 'linux') return
    const peakKb = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${server.process.pid}/status`, 'utf8'))![1])
    expect(peakKb).toBeLessThan(500_000)
  })
})
