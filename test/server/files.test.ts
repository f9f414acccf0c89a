import { once } from 'node:events'
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { request as httpRequest } from 'node:http'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { parseNotebook } from '../../shared/notebook/ipynb.ts'
import { type FileAction, type Listing, MAX_ACTION_BYTES, MAX_UPLOAD_BYTES } from '../../shared/protocol/files.ts'
import { Client } from './client.ts'
import { notebookText, PATIENTLY, removeFolder, serve, type Served, temporaryFolder } from './served.ts'

let server: Served
let outside: string

beforeAll(async () => {
  outside = temporaryFolder({ 'secret.txt': 'secret' })
  const files = { 'data/run 10.csv': '10', 'data/run 2.csv': '2', 'data/z/a.tape': 'tape', 'data/b.ipynb': '' }
  server = await serve({ ...files, 'kept.txt': 'kept', 'other.txt': 'other' })
  symlinkSync(outside, join(server.folder, 'out'), 'junction')
  symlinkSync(join(outside, 'secret.txt'), join(server.folder, 'secret.txt'))
  symlinkSync(join(outside, 'absent.txt'), join(server.folder, 'dangling.txt'))
})
afterAll(async () => {
  await server.close()
  removeFolder(outside)
})

function urlOf(route: string, query: Record<string, string> = {}) {
  const url = new URL(server.url)
  url.pathname = route
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value)
  return url
}
const answer = async (sent: Promise<Response>) => `${(await sent).status} ${await (await sent).text()}`
const list = async (path = '') => (await (await fetch(urlOf('/files', { path }))).json()) as Listing
const act = (action: FileAction) => answer(fetch(urlOf('/files'), { method: 'POST', body: JSON.stringify(action) }))
const made = (path: string) => `200 ${JSON.stringify({ path })}`
const get = (path: string) => fetch(urlOf('/files/content', { path }))
const put = (path: string, body: string | Uint8Array, headers = {}) =>
  fetch(urlOf('/files/content', { path }), { method: 'PUT', body, headers })
const read = (name: string) => readFileSync(join(server.folder, name), 'utf8')
const write = (name: string, content: string) => writeFileSync(join(server.folder, name), content)

describe('the file API', () => {
  test('lists folders first, counts as people do, and says how each file opens', async () => {
    expect((await list('data')).entries).toMatchObject([
      { name: 'z', kind: 'folder' },
      { name: 'b.ipynb', opensAs: 'notebook' },
      { name: 'run 2.csv', size: 1 },
      { name: 'run 10.csv', size: 2 },
    ])
    expect((await list('data/z')).entries).toMatchObject([{ opensAs: 'tape' }])
    expect(await answer(fetch(urlOf('/tape', { tape: 'data/z/a.tape' })))).toBe('200 tape')
  })

  test('new files and duplicates take names that are free', async () => {
    expect(await act({ type: 'new', path: '', kind: 'notebook' })).toBe(made('Untitled.ipynb'))
    expect(await act({ type: 'new', path: '', kind: 'notebook' })).toBe(made('Untitled 2.ipynb'))
    expect(parseNotebook(read('Untitled 2.ipynb')).cells).toHaveLength(1)
    expect(await act({ type: 'new', path: 'data/z', kind: 'folder' })).toBe(made('data/z/Untitled folder'))
    expect(await act({ type: 'duplicate', path: 'kept.txt' })).toBe(made('kept copy.txt'))
    expect(await act({ type: 'duplicate', path: 'kept copy.txt' })).toBe(made('kept copy 2.txt'))
    expect(read('kept copy 2.txt')).toBe('kept')
  })

  test('bytes and odd names survive an upload and a download, which is never shown as a page', async () => {
    const [name, bytes] = ['naïve #1 & 100%+.html', Uint8Array.from({ length: 300_000 }, (_, at) => at * 7)]
    expect(await answer(put(name, bytes))).toBe(made(name))
    const response = await get(name)
    expect(Buffer.from(await response.arrayBuffer()).equals(bytes)).toBe(true)
    expect(Object.fromEntries(response.headers)).toMatchObject({
      'content-type': 'application/octet-stream',
      'content-disposition': 'attachment',
      'x-content-type-options': 'nosniff',
    })
    await put('empty', '')
    expect(await answer(get('empty'))).toBe('200 ')
  })

  test('nothing is replaced unless the request says so', async () => {
    expect(await answer(put('kept.txt', 'new'))).toBe('412 kept.txt cannot be written: it exists already.')
    expect(await act({ type: 'rename', path: 'other.txt', to: 'kept.txt' })).toMatch(/^412 .*kept.txt exists already/)
    expect(await act({ type: 'delete', path: 'data' })).toMatch(/the folder is not empty/)
    expect([read('kept.txt'), read('other.txt')]).toEqual(['kept', 'other'])

    const version = (await put('edited.txt', 'one')).headers.get('etag')
    expect((await put('edited.txt', 'three', { 'If-Match': version })).status).toBe(200)
    expect(await answer(put('edited.txt', 'late', { 'If-Match': version }))).toMatch(/^412 .*changed on disk/)
    await put('edited.txt', 'any', { 'If-Match': '*' })
    expect(read('edited.txt')).toBe('any')
  })

  test('an upload that is too large or breaks off leaves nothing behind', async () => {
    const start = (length: number) => {
      const headers = { 'Content-Length': length, 'If-Match': '*' }
      const sent = httpRequest(urlOf('/files/content', { path: 'kept.txt' }), { method: 'PUT', headers })
      sent.on('error', () => {}).write('part')
      onTestFinished(() => void sent.destroy())
      return sent
    }
    expect((await once(start(MAX_UPLOAD_BYTES + 1), 'response'))[0].statusCode).toBe(413)
    const partials = () => readdirSync(server.folder).filter((name) => name.startsWith('.upload'))
    const broken = start(1000)
    await vi.waitFor(() => expect(partials()).toHaveLength(1), PATIENTLY)
    broken.destroy()
    await vi.waitFor(() => expect(partials()).toEqual([]), PATIENTLY)
    expect(read('kept.txt')).toBe('kept')
  })

  test('bad requests are explained', async () => {
    const post = (body: string) => answer(fetch(urlOf('/files'), { method: 'POST', body }))
    expect(await post('{"type":"rename"}')).toBe('400 The request cannot be read: it is malformed.')
    expect(await post(' '.repeat(MAX_ACTION_BYTES + 1))).toMatch(/^413/)
    expect(await answer(get('absent'))).toBe('404 absent cannot be read: it does not exist.')
    expect(await answer(get('data'))).toMatch(/not a file/)
    expect(await act({ type: 'rename', path: 'data', to: 'data/z/data' })).toMatch(/inside itself/)
    expect(await act({ type: 'rename', path: 'kept.txt', to: 'a\nb' })).toMatch(/cannot have the character "\\n"/)
    expect(await act({ type: 'rename', path: 'kept.txt', to: 'a'.repeat(300) })).toMatch(/too long/)
    expect(await act({ type: 'delete', path: '.' })).toMatch(/served folder itself/)
  })

  test('stays inside the served folder, through links too', async () => {
    const refused = /^400 .*(outside the served folder|leads nowhere)/
    for (const path of ['../a', join(outside, 'secret.txt'), 'out/secret.txt', 'out/a', 'secret.txt', 'dangling.txt']) {
      expect(await answer(get(path)), path).toMatch(refused)
      expect(await answer(put(path, 'x', { 'If-Match': '*' })), path).toMatch(refused)
      expect(await answer(fetch(urlOf('/tape', { tape: path }))), path).toMatch(refused)
      expect(await act({ type: 'duplicate', path }), path).toMatch(refused)
    }
    expect(await answer(fetch(urlOf('/files', { path: 'out' })))).toMatch(refused)
    expect(await act({ type: 'new', path: 'out', kind: 'notebook' })).toMatch(refused)
    expect(await act({ type: 'rename', path: 'kept.txt', to: 'out/kept.txt' })).toMatch(refused)
    expect(await act({ type: 'rename', path: 'out/secret.txt', to: 'taken.txt' })).toMatch(refused)
    expect(await act({ type: 'delete', path: 'out/secret.txt' })).toMatch(refused)
    expect((await list()).entries.find(({ name }) => name === 'secret.txt')).toEqual({
      name: 'secret.txt',
      kind: 'unavailable',
      reason: 'it is a link that leads outside the served folder',
    })
    expect(await act({ type: 'delete', path: 'secret.txt' })).toBe(made('secret.txt'))
    expect(readdirSync(outside)).toEqual(['secret.txt'])
    expect(readFileSync(join(outside, 'secret.txt'), 'utf8')).toBe('secret')
  })

  test('needs the token and our origin, and is absent when one tape is served', async () => {
    for (const [method, route] of Object.entries({ GET: '/files', POST: '/files', PUT: '/files/content' })) {
      expect((await fetch(urlOf(route, { token: 'wrong' }), { method })).status).toBe(401)
      expect((await fetch(urlOf(route), { method, headers: { origin: 'http://other.test' } })).status).toBe(403)
    }
    const viewer = await serve({ 'a.tape': readFileSync('test/tape-file/fixtures/version-1.tape') }, 'a.tape')
    onTestFinished(() => viewer.close())
    expect((await fetch(viewer.url.replace('/?', '/files?'))).status).toBe(404)
  })
})

describe('open notebooks', () => {
  test('each has a kernel of its own, which can be shut down alone', async () => {
    // The server starts this one's kernel before any page asks.
    expect((await list()).running).toMatchObject([{ path: 'welcome.ipynb' }])
    await act({ type: 'shut-down', path: 'welcome.ipynb' })
    const [a, b] = await Promise.all(['a.ipynb', 'b.ipynb'].map((notebook) => Client.connect(server.url, { notebook })))
    const pid = Number(await a.evaluate('const mine = 1; process.pid'))
    expect(await b.evaluate('const kept = 7; typeof mine')).toContain('undefined')
    expect((await list()).running.map(({ path }) => path).sort()).toEqual(['a.ipynb', 'b.ipynb'])

    await act({ type: 'shut-down', path: 'a.ipynb' })
    await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow('ESRCH'), PATIENTLY)
    expect((await list()).running).toEqual([{ path: 'b.ipynb', state: 'idle' }])
    expect(await b.evaluate('kept')).toBe('7')
    expect(await a.evaluate('typeof mine')).toContain('undefined')
  })

  test('one that is renamed keeps its kernel and its edits, and a page that was offline finds it', async () => {
    write('old.ipynb', notebookText(['']))
    const offline = await Client.connect(server.url, { notebook: 'old.ipynb', page: 'offline' })
    offline.socket.close()
    const page = await Client.connect(server.url, { notebook: 'old.ipynb' })
    await page.run('const before = 41')
    expect(await act({ type: 'duplicate', path: 'old.ipynb' })).toBe(made('old copy.ipynb'))
    expect(read('old copy.ipynb')).toContain('const before')

    expect(await act({ type: 'rename', path: 'old.ipynb', to: 'new.ipynb' })).toBe(made('new.ipynb'))
    await page.until(() => page.state.name === 'new.ipynb')
    expect(await page.evaluate('before + 1')).toBe('42')
    expect(await (await get('new.ipynb')).text()).toContain('before + 1')
    expect(existsSync(join(server.folder, 'old.ipynb'))).toBe(false)
    expect((await Client.connect(server.url, { notebook: 'old.ipynb', page: 'offline' })).state.name).toBe('new.ipynb')
  })

  test('one that is in use is not deleted or moved away from its kernel', async () => {
    await act({ type: 'new', path: '', kind: 'folder' })
    const path = 'Untitled folder/used.ipynb'
    write(path, notebookText(['']))
    const page = await Client.connect(server.url, { notebook: path })
    expect(await act({ type: 'delete', path })).toMatch(/it is open in a page/)
    page.socket.close()
    const move = () => act({ type: 'rename', path: 'Untitled folder', to: 'moved' })
    await expect.poll(move, PATIENTLY).toMatch(/used.ipynb has a kernel/)
    await act({ type: 'shut-down', path })
    expect(await move()).toBe(made('moved'))
    expect(await act({ type: 'delete', path: 'moved/used.ipynb' })).toBe(made('moved/used.ipynb'))
    expect(readdirSync(join(server.folder, 'moved'))).toEqual([])
  })
})
