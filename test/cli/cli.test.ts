import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { type AddressInfo, createServer } from 'node:net'
import { describe, expect, onTestFinished, test } from 'vitest'
import { BIN, notebookText, removeFolder, temporaryFolder } from '../server/served.ts'

function tapescope(args: string[], files: Record<string, string> = {}) {
  const cwd = temporaryFolder(files)
  onTestFinished(() => removeFolder(cwd))
  return new Promise<{ status: unknown; stdout: string; stderr: string }>((resolve) => {
    execFile(process.execPath, [BIN, ...args], { cwd }, (error, stdout, stderr) => {
      resolve({ status: error?.code ?? 0, stdout, stderr })
    })
  })
}

describe('tapescope run', () => {
  test('runs a TypeScript module with tf, its imports and its timers', async () => {
    const files = {
      'package.json': '{ "type": "commonjs" }',
      'lib.ts': "import { Tensor, square } from 'tapescope'\nexport const f = (x: Tensor): Tensor => square(x)",
      'main.ts': `#!/usr/bin/env tapescope
        import { f } from './lib.js'
        export const slope: number = (await tf.grad(f)(tf.scalar(3)).data())[0]
        setTimeout(() => console.log('late', import.meta.url.endsWith('main.ts')))
        display({ slope })
        plot({ loss: [4, 2] }).append({ loss: 0 })`,
    }
    expect(await tapescope(['run', 'main.ts'], files)).toEqual({
      status: 0,
      stdout: '{ slope: 6 }\nlate true\nloss: █▅▁ 4 → 0, 3 values, min 0, max 4\n',
      stderr: '',
    })
  })

  test('prints tables, images, bars and sliders as text, in order', async () => {
    const source = `for (const i of progress(2, { label: 'steps' })) for (const j of progress(3)) if (j === 0) console.log(i)
      display([{ a: 1 }, { a: 20 }])
      slider({ label: 'x', min: 0, max: 4, value: 3 }, (x) => { console.log('at', x); return 2 * x })
      image(tf.eye(2))`
    const { stdout, stderr } = await tapescope(['run', 'a.ts'], { 'a.ts': source })
    expect(stderr).toBe('')
    expect(stdout.replace(/done in .*/, 'done')).toBe(
      `0\n1\nsteps ${'█'.repeat(20)} 2/2 · done\n` +
        '    a\n0   1\n1  20\n2 rows × 1 column\n' +
        'x = 3 (a slider from 0 to 4)\nat 3\n6\n' +
        'Image f32[2,2] · 0 to 1\n@@\n  @@\n',
    )
  })

  test('prints what was tracked', async () => {
    const { stdout } = await tapescope(['run', 'a.ts'], { 'a.ts': 'for (const rate of [4, 2, 0]) track({ rate })' })
    expect(stdout).toBe('rate: █▅▁ 4 → 0, 3 values, min 0, max 4\n')
  })

  test('exits with 1 and a code frame on an uncaught error', async () => {
    const source = "console.log('first')\r\nconst a: tf.Tensor = tf.ones([2]).matMul(tf.ones([3, 3]))\r\n"
    const { status, stdout, stderr } = await tapescope(['run', 'bad.ts'], { 'bad.ts': source })
    expect([status, stdout]).toEqual([1, 'first\n'])
    expect(stderr).toMatch(
      /^TapescopeError: [^]*\n> 2 \| const a: tf.Tensor = .*\n {4}\| {35}\^\n {4}at bad.ts:2:35\n$/,
    )
  })

  test.each([
    ['a.js', 'setTimeout(() => {\n  null.x\n})', /TypeError[^]*> 2 \|   null.x/],
    ['a.ts', 'const ok = 1\nlet = = 2', /SyntaxError[^]*a\.ts:2:/],
    ['a.ts', "\nimport { nope } from 'node:fs'\nnope()", /SyntaxError.*nope[^]*> 2 \| import/],
    ['a.ts', 'await new Promise(() => {})', /can no longer settle/],
    ['a.ipynb', notebookText(['const a = 1', 'a.b.c', 'console.log("never")']), /TypeError[^]*at cell 2:1:5/],
    ['a.ipynb', '{', /^tapescope: a.ipynb cannot be opened: it is not valid JSON/],
    ['a.ipynb', notebookText(['print(1)']).replaceAll('"typescript"', '"python"'), /is a python notebook/],
    ['a.txt', '', /is not a .ts, .js or .ipynb file/],
  ])('fails clearly for %s (%#)', async (name, content, message) => {
    expect(await tapescope(['run', name], { [name]: content })).toEqual({
      status: 1,
      stdout: '',
      stderr: expect.stringMatching(message),
    })
  })

  test('trains the welcome notebook to at least 95%', async () => {
    const welcome = readFileSync(new URL('../../notebooks/welcome.ipynb', import.meta.url), 'utf8')
    const { status, stdout } = await tapescope(['run', 'w.ipynb'], { 'w.ipynb': welcome })
    expect(status).toBe(0)
    expect(stdout).toContain('{ x: 5.089, w: 0.07385 }')
    expect(Number(/accuracy ([\d.]+)%/.exec(stdout)?.[1])).toBeGreaterThanOrEqual(95)
  })
})

test.each([
  [['run', 'missing.ts'], 'There is no file named missing.ts'],
  [['missing'], 'There is no folder named missing'],
  [['script.ts'], 'use "tapescope run script.ts"'],
  [['--port', '80x'], 'A port is from 0 to 65535'],
])('tapescope %j says what is wrong', async (args, message) => {
  expect(await tapescope(args, { 'script.ts': '' })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(message),
  })
})

test('a port that is in use is reported', async () => {
  const other = createServer().listen(0, '127.0.0.1')
  onTestFinished(() => void other.close())
  await once(other, 'listening')
  const { port } = other.address() as AddressInfo
  const { status, stderr } = await tapescope(['--no-open', '--port', String(port)])
  expect([status, stderr]).toEqual([1, expect.stringContaining(`port ${port}: it is in use`)])
})
