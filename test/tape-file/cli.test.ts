import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { WebSocket } from 'ws'
import { TapeFile } from '../../shared/tape-file/reader.ts'
import { BIN, notebookText, removeFolder, serve, temporaryFolder } from '../server/served.ts'

const SAMPLE = readFileSync(new URL('fixtures/version-1.tape', import.meta.url))

function tapescope(args: string[], files: Record<string, string | Buffer>) {
  const cwd = temporaryFolder(files)
  onTestFinished(() => removeFolder(cwd))
  return { cwd, ...spawnSync(process.execPath, [BIN, ...args], { cwd, encoding: 'utf8' }) }
}

test.each([
  ['an uncaught error', 'main.ts', 'null.x', 1],
  ['process.exit', 'main.ts', 'process.exit(3)', 3],
  ['a failed cell', 'in/main.ipynb', 'null.x', 1],
  ['the end of its timers', 'main.ts', '', 0],
])('run --tape saves what ran before %s', (_, name, ending, status) => {
  const start = "import { f } from './lib.ts'"
  const code = `await new Promise((resolve) => setTimeout(resolve))\ntf.grad(f)(tf.scalar(3))\n${ending}`
  const lib = 'export const f = (x) => x.square()'
  const main = name.endsWith('.ts') ? `${start}\n${code}` : notebookText([start, code])
  const files = { [name]: main, [join(name, '../lib.ts')]: lib, 'out.tape': 'old' }
  const result = tapescope(['run', name, '--tape', 'out.tape'], files)
  expect(result.status).toBe(status)
  const bytes = readFileSync(join(result.cwd, 'out.tape'))
  const file = new TapeFile(bytes)
  expect(file.runs.at(-1)!.recordings).toMatchObject([{ hasBackward: true, target: 9 }])
  expect(file.textsAt(Infinity)).toContainEqual(expect.objectContaining({ label: 'lib.ts', text: lib }))
  expect(bytes.includes(result.cwd)).toBe(false)
  expect(readdirSync(result.cwd).filter((it) => it.startsWith('out'))).toEqual(['out.tape'])
})

test.each([
  ['nowhere/out.tape', 'nowhere/out.tape cannot be written: its folder does not exist.'],
  ['main.ts', 'The name after --tape must end in .tape, but is main.ts.'],
])('run --tape %s is refused before anything runs', (path, message) => {
  const result = tapescope(['run', 'main.ts', '--tape', path], { 'main.ts': "console.log('ran')" })
  expect(result).toMatchObject({ status: 1, stdout: '', stderr: `tapescope: ${message}\n` })
})

test('a tape that cannot be written fails the command', () => {
  const files = { 'main.ts': "(await import('node:fs')).rmSync('out', { recursive: true })", 'out/a': '' }
  const result = tapescope(['run', 'main.ts', '--tape', 'out/a.tape'], files)
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining('out/a.tape cannot be written') })
})

test('a damaged or missing tape gets one sentence', () => {
  const cut = tapescope(['cut.tape', '--no-open'], { 'cut.tape': SAMPLE.subarray(0, -1) })
  expect(cut).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^tapescope: cut.tape cannot be opened: it is cut short .*\n$/),
  })
  expect(tapescope(['no.tape', '--no-open'], {}).stderr).toBe('tapescope: There is no file named no.tape.\n')
})

test('a server for a tape gives it only for the token, and opens no notebook', async () => {
  const server = await serve({ 'a.tape': SAMPLE, 'b.ipynb': notebookText(['1']) }, 'a.tape')
  onTestFinished(() => server.close())
  const { origin, host, search } = new URL(server.url)
  expect((await fetch(`${origin}/tape`)).status).toBe(401)
  expect(SAMPLE.equals(Buffer.from(await (await fetch(`${origin}/tape${search}`)).arrayBuffer()))).toBe(true)
  const [error] = await once(new WebSocket(`ws://${host}/socket${search}&notebook=b.ipynb`, { origin }), 'error')
  expect(error.message).toContain('404')
})
