import { once } from 'node:events'
import { readdirSync, readFileSync, rmSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { get, type IncomingMessage } from 'node:http'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { parseNotebook } from '../../shared/notebook/ipynb.ts'
import { MAX_CLIENT_MESSAGE_BYTES } from '../../shared/protocol/client.ts'
import { decodeMessage, encodeMessage } from '../../shared/protocol/codec.ts'
import { Client, openSocket } from './client.ts'
import { notebookText, PATIENTLY, removeFolder, serve, type Served, temporaryFolder } from './served.ts'

let server: Served
let notebooks = 0

beforeAll(async () => {
  server = await serve({ 'welcome.ipynb': notebookText(['"mine"']), 'broken.ipynb': '{\n "cells": [,' })
})
afterAll(() => server.close())

/** Opens a new notebook, which has a kernel of its own. */
async function open(cells: string[]) {
  const notebook = `notebook-${++notebooks}.ipynb`
  const path = join(server.folder, notebook)
  writeFileSync(path, notebookText(cells))
  return { notebook, path, page: await Client.connect(server.url, { notebook }) }
}

function sourcesIn(path: string) {
  return parseNotebook(readFileSync(path, 'utf8')).cells.map((cell) => cell.source)
}

/** A process that has ended but was not yet reaped, as in a container with no init, counts as gone. */
function isAlive(pid: number) {
  try {
    process.kill(pid, 0)
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))
  } catch {
    return false
  }
}

test('the codec keeps what JSON loses', () => {
  const message = {
    values: [NaN, -0, Infinity, -Infinity, 2n ** 63n],
    array: new Float32Array([1, NaN, -0]).subarray(1),
  }
  expect(decodeMessage(encodeMessage(message))).toEqual(message)
})

describe('access', () => {
  async function request(path: string, headers = {}) {
    const { hostname, port } = new URL(server.url)
    const [response] = (await once(get({ hostname, port, path, headers }), 'response')) as [IncomingMessage]
    return { status: response.statusCode, headers: response.headers, body: (await response.toArray()).join('') }
  }
  const token = () => new URL(server.url).searchParams.get('token')!

  test('the page and its assets need the token', async () => {
    const page = await request(`/?token=${token()}`)
    const script = /src="([^"]+)"/.exec(page.body)![1]
    expect(page.headers['content-security-policy']).toContain("default-src 'none'; script-src 'self';")
    expect((await request(script)).status).toBe(200)
    for (const path of [
      '/',
      '/?token=',
      '/?token=wrong',
      script.replace(`/t/${token()}`, ''),
      script.replace(token(), 'x'),
    ]) {
      expect((await request(path)).status, path).toBe(401)
    }
  })

  test('another Host or Origin is refused even with the token', async () => {
    expect((await request(`/?token=${token()}`, { host: 'other.test' })).status).toBe(403)
    expect((await request(`/?token=${token()}`, { origin: 'http://127.0.0.1:1' })).status).toBe(403)
  })

  test('only the bundle is served', async () => {
    for (const path of [
      '/assets/../../../package.json',
      '/assets/..%2F..%2Fkernel%2Fcli%2Fmain.js',
      '/welcome.ipynb',
    ]) {
      expect((await request(`${path}?token=${token()}`)).status, path).toBe(404)
    }
  })

  test('a socket needs the token and our origin', async () => {
    const refusal = async (socket) => String((await once(socket, 'error'))[0])
    expect(await refusal(openSocket(server.url, { token: 'wrong' }))).toContain('401')
    expect(await refusal(openSocket(server.url, {}, 'http://other.test'))).toContain('403')
    expect(await refusal(openSocket(server.url, {}, ''))).toContain('403')
  })

  test('a malformed or oversized message closes only its own socket', async () => {
    const bystander = await Client.connect(server.url)
    const cases = [
      ['not CBOR', 1007],
      [encodeMessage({ type: 'run', cells: [7] }), 1007],
      [new Uint8Array(MAX_CLIENT_MESSAGE_BYTES + 1), 1009],
    ] as const
    for (const [bytes, code] of cases) {
      const { socket } = await Client.connect(server.url)
      socket.send(bytes)
      expect((await once(socket, 'close'))[0]).toBe(code)
    }
    expect(await bystander.evaluate('1 + 1')).toBe('2')
  })

  test('notebooks outside the folder are refused, through links too', async () => {
    const outside = temporaryFolder({ 'secret.ipynb': notebookText(['1']) })
    onTestFinished(() => removeFolder(outside))
    symlinkSync(outside, join(server.folder, 'link'), 'junction')
    for (const notebook of [join(outside, 'secret.ipynb'), '../new.ipynb', 'link/secret.ipynb', 'link/new.ipynb']) {
      const { messages } = await Client.connect(server.url, { notebook })
      expect(messages).toEqual([{ type: 'refused', reason: expect.stringContaining('outside the served folder') }])
    }
  })
})

describe('files', () => {
  test("the user's own welcome.ipynb is not replaced", async () => {
    expect((await Client.connect(server.url)).cell('c1').source).toBe('"mine"')
  })

  test('a broken notebook gets a message and is left as it was', async () => {
    const { messages } = await Client.connect(server.url, { notebook: 'broken.ipynb' })
    expect(messages).toEqual([{ type: 'refused', reason: expect.stringMatching(/^broken.ipynb .*not valid JSON/) }])
    expect(readFileSync(join(server.folder, 'broken.ipynb'), 'utf8')).toBe('{\n "cells": [,')
  })

  test('edits and outputs are saved by themselves, and a change on disk is picked up', async () => {
    const { page, path } = await open([])
    await page.run('console.log("kept")')
    await page.until(() => page.state.save.state === 'saved')
    expect(JSON.parse(readFileSync(path, 'utf8')).cells[0].outputs).toEqual([
      { name: 'stdout', output_type: 'stream', text: ['kept\n'] },
    ])
    writeFileSync(path, notebookText(['from git']))
    await page.until(() => page.cell('c1')?.source === 'from git')
  })

  test.each([
    ['page', 'ours', 'from-disk', 'theirs'],
    ['disk', 'theirs', 'unsaved', 'ours'],
  ] as const)('in a conflict, keeping the %s loses neither version', async (keep, kept, suffix, copied) => {
    const { page, path } = await open(['old'])
    // A folder in the file's place makes saving fail, which holds the edit back for as long as the test needs.
    rmSync(path)
    mkdirSync(path)
    await page.until(() => page.state.save.state === 'conflict')
    page.edit({ type: 'set-source', cell: 'c1', source: 'ours' })
    page.send({ type: 'save' })
    await page.until(() => page.state.save.state === 'failed')
    rmSync(path, { recursive: true })
    writeFileSync(path, notebookText(['theirs']))
    page.send({ type: 'save' })
    await page.until(() => page.state.save.state === 'conflict')
    expect(sourcesIn(path)).toEqual(['theirs'])

    page.send({ type: 'resolve-conflict', keep })
    await page.until(() => page.state.save.state === 'saved')
    expect([page.cell('c1').source, ...sourcesIn(path)]).toEqual([kept, kept])
    expect(sourcesIn(path.replace('.ipynb', `.${suffix}.ipynb`))).toEqual([copied])
  })

  test.skipIf(process.platform === 'win32')('stopping the server saves what was just typed', async () => {
    const own = await serve({}, 'new.ipynb')
    onTestFinished(() => own.close())
    const page = await Client.connect(own.url)
    expect(readdirSync(own.folder)).toEqual([])
    page.edit({ type: 'insert', cell: 'a', index: 0, cellType: 'code', source: 'typed' })
    await page.until(() => page.cell('a'))
    await own.stop('SIGINT')
    expect(sourcesIn(join(own.folder, 'new.ipynb'))).toEqual(['typed', ''])
  })
})

describe('pages', () => {
  test('one that comes late, or comes back, misses nothing and repeats nothing', async () => {
    const { notebook } = await open([])
    const first = await Client.connect(server.url, { notebook, page: 'one' })
    const cell = first.start('console.log("before"); tf.scalar(1).neg(); for (;;);')
    await first.until(() => first.text(cell) === 'before' && first.state.tape.length > 1)
    first.edit({ type: 'insert', cell: 'extra', index: 0, cellType: 'raw', source: '' })
    first.edit({ type: 'delete', cell: 'extra' })
    await first.until(() => first.state.notebook.deleted?.length)
    first.socket.terminate()

    const again = await Client.connect(server.url, { notebook, page: 'one' })
    expect(again.state).toMatchObject({ acknowledged: 3, kernel: { state: 'busy' }, notebook: first.state.notebook })
    expect(again.state.tape.at(-1)).toMatchObject({ type: 'run', run: { source: cell } })
    again.edit({ type: 'delete', cell })
    again.send({ type: 'interrupt' })
    expect((await again.finished(cell)).text).toMatch(/^before\nInterrupted/)
  })

  test('one that stops reading holds nothing up, and catches up later', async () => {
    const { notebook, page } = await open([''])
    const stalled = await Client.connect(server.url, { notebook })
    stalled.socket.pause()
    for (let turn = 0; turn < 30; turn++)
      page.edit({ type: 'set-source', cell: 'c1', source: String(turn).padEnd(1e6) })
    const { id } = await page.run('"done"')
    stalled.socket.resume()
    await stalled.until(() => stalled.text(id) === "'done'")
    expect(stalled.messages.filter(({ type }) => type === 'snapshot')).toHaveLength(2)
    expect(stalled.cell('c1').source.trim()).toBe('29')
  })
})

describe('kernels', () => {
  test('a failure cancels the cells queued after it, and a restart forgets the variables', async () => {
    const { page } = await open(['const known = 1', 'throw new Error("stop")', 'console.log("never")'])
    page.send({ type: 'run', cells: ['c1', 'c2', 'c3'] })
    page.send({ type: 'evaluate', code: 'known + 1' })
    await page.until(() => page.state.console.at(-1)?.type === 'done')
    expect(page.state.notebook.cells.map((cell) => cell.run?.state)).toEqual(['done', 'failed', undefined])
    expect(page.state.console[1]).toMatchObject({ output: { data: { 'text/plain': expect.stringContaining('2') } } })

    page.send({ type: 'restart' })
    expect(await page.evaluate('typeof known')).toBe("'undefined'")
    expect(page.state.tape.at(-1)).toEqual({ type: 'reset' })
  })

  test.each([
    ['process.exit(3)', 'The kernel exited with code 3.'],
    ...(process.platform === 'win32'
      ? []
      : [
          ['process.kill(process.pid, "SIGKILL")', 'The kernel was killed (SIGKILL)'],
          ['process.kill(process.pid, "SIGSEGV")', 'SIGSEGV'],
        ]),
  ])('%s ends only the kernel', async (source, reason) => {
    const { page } = await open([])
    const cell = page.start(source)
    await page.until(() => page.state.kernel.state === 'dead')
    expect(page.text(cell)).toContain(reason)
    expect(await page.evaluate('6 * 7')).toBe('42')
  })

  test.skipIf(process.platform === 'win32')(
    'a busy kernel and its children end when the server is killed',
    async () => {
      const own = await serve({}, 'new.ipynb')
      onTestFinished(() => own.close())
      const page = await Client.connect(own.url)
      const cell = page.start(`const child = require('node:child_process').spawn('sleep', ['100'])
      console.log(\`\${process.pid} \${child.pid}\`); for (;;);`)
      await page.until(() => page.text(cell))
      const pids = page.text(cell).split(' ').map(Number)
      expect(pids.map(isAlive)).toEqual([true, true])
      await own.stop('SIGKILL')
      await expect.poll(() => pids.map(isAlive), PATIENTLY).toEqual([false, false])
    },
  )
})
