import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { BIN, PATIENTLY, removeFolder, temporaryFolder } from '../server/served.ts'
import { startJupyterClient } from './jupyter-client.ts'
import { JUPYTER_PYTHON } from './python.ts'

test('install writes a kernelspec for the user, and names a folder that it cannot write to', () => {
  const folder = temporaryFolder({ file: '' })
  onTestFinished(() => removeFolder(folder))
  const options = { cwd: folder, env: { ...process.env, JUPYTER_DATA_DIR: folder }, encoding: 'utf8' } as const
  const install = (...args: string[]) => spawnSync(process.execPath, [BIN, 'jupyter', 'install', ...args], options)
  expect(install()).toMatchObject({ status: 0, stdout: expect.stringContaining(join(folder, 'kernels', 'tapescope')) })
  const { argv, language } = JSON.parse(readFileSync(join(folder, 'kernels', 'tapescope', 'kernel.json'), 'utf8'))
  expect([argv[0], argv[2], language]).toEqual([process.execPath, '{connection_file}', 'typescript'])
  expect(spawnSync(argv[0], [argv[1], 'file'], options).stderr).toMatch(
    /^tapescope: The connection file file cannot be used/,
  )
  expect(install('--prefix', 'file')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^tapescope: The kernel cannot be installed in .*file.*--prefix/),
  })
})

describe.skipIf(!JUPYTER_PYTHON)('the kernel, through jupyter_client', () => {
  let jupyter: ReturnType<typeof startJupyterClient>
  beforeAll(() => void (jupyter = startJupyterClient()))
  afterAll(() => jupyter.close())

  const start = (code: string, options = {}) => jupyter.ask('send', 'execute_request', { code, ...options })
  const execute = async (code: string, options = {}) => jupyter.ask('finish', await start(code, options))
  const replyTo = async (...call: unknown[]) => (await jupyter.ask('call', ...call)).reply
  const valueOf = async (code: string) =>
    (await execute(code)).messages.find(({ type }) => type === 'execute_result')?.data['text/plain']

  test('says what it is, and runs a cell with its messages in order', async () => {
    expect(await replyTo('kernel_info')).toMatchObject({
      implementation: 'tapescope',
      language_info: { name: 'typescript' },
    })
    const { reply, messages } = await execute(
      'const n: number = await 6; console.log("é😀\\ud800"); display("a"); n * 7',
    )
    expect(reply).toEqual({ status: 'ok', execution_count: 1, payload: [], user_expressions: {} })
    expect(messages).toMatchObject([
      { type: 'status', execution_state: 'busy' },
      { type: 'execute_input', execution_count: 1 },
      { type: 'stream', name: 'stdout', text: 'é😀\ufffd\n' },
      { type: 'display_data', data: { 'text/plain': 'a' } },
      { type: 'execute_result', execution_count: 1, data: { 'text/plain': '42' } },
      { type: 'status', execution_state: 'idle' },
    ])
  })

  test('a silent request shows nothing and is not counted, and its expressions are evaluated', async () => {
    const { reply, messages } = await execute('console.log(n); n', {
      silent: true,
      user_expressions: { a: 'n + 1', b: 'nope' },
    })
    expect(messages.map(({ type }) => type)).toEqual(['status', 'status'])
    expect(reply).toMatchObject({
      execution_count: 1,
      user_expressions: { a: { data: { 'text/plain': '7' } }, b: { status: 'error', ename: 'ReferenceError' } },
    })
  })

  test('an interrupt stops a loop, drops the cells that waited, and keeps the variables', async () => {
    const looping = await start('let turns = 1; console.log("looping"); for (;;) turns++')
    const waiting = await start('turns = 0')
    await jupyter.ask('printed', 'looping')
    await jupyter.ask('interrupt')
    expect((await jupyter.ask('finish', looping)).reply).toMatchObject({ status: 'error', ename: 'Interrupted' })
    expect((await jupyter.ask('finish', waiting)).reply.status).toBe('aborted')
    expect(await valueOf('turns > 0')).toBe('true')
    await expect.poll(() => jupyter.ask('is_beating'), PATIENTLY).toBe(true)
  })

  test('an error has its line, and late output goes to its own cell', async () => {
    const { reply } = await execute('\nnull.x')
    expect(reply).toMatchObject({ status: 'error', ename: 'TypeError' })
    expect(reply.traceback.at(-1)).toBe(`    at In[${reply.execution_count}]:2:6`)
    const first = await start('new Promise((done) => (globalThis.go = done)).then(() => console.log("late"))')
    await start('go()')
    expect((await jupyter.ask('printed', 'late')).parent).toBe(first)
  })

  test('completes, inspects and judges code, counting characters as Jupyter does', async () => {
    await execute('const weights = tf.ones([2])')
    expect(await replyTo('complete', '"😀" + weights.arrayS + 1', 20)).toMatchObject({
      matches: ['arraySync'],
      cursor_start: 14,
      cursor_end: 20,
    })
    expect((await replyTo('inspect', 'weights', 3)).data['text/plain']).toContain('float32')
    expect(await replyTo('inspect', 'nothing', 3)).toMatchObject({ status: 'ok', found: false })
    expect(await replyTo('is_complete', 'if (a) {\n  f(')).toEqual({ status: 'incomplete', indent: '    ' })
    expect(await replyTo('is_complete', 'f()')).toEqual({ status: 'complete' })
  })

  test('a plot is a picture that is updated in place', async () => {
    const { messages } = await execute('plot({ loss: [4] }).append({ loss: 2 })')
    const [shown, updated] = messages.filter(({ data }) => data)
    expect([shown.type, updated.type]).toEqual(['display_data', 'update_display_data'])
    expect(updated.transient).toEqual({ display_id: shown.transient.display_id })
    expect(updated.data).toMatchObject({
      'image/svg+xml': expect.stringMatching(/^<svg/),
      'text/plain': expect.stringContaining('4 → 2'),
    })
  })

  test('a backward pass shows its tape, and a finding is text with the line of an earlier cell', async () => {
    const earlier = await execute('const cut = (t) => tf.stopGradient(t).square()\ncut(tf.scalar(1)).item()')
    expect(earlier.messages.filter(({ type }) => type === 'display_data')).toEqual([])
    const { messages } = await execute(
      'const w = tf.variable(tf.scalar(2)), tape = new tf.GradientTape()\nvoid tape.gradient(tape.record(() => cut(w)), w)',
    )
    expect(messages.find(({ type }) => type === 'display_data').data['text/html']).toMatch(
      /<iframe title="Tape" sandbox=/,
    )
    const text = stripVTControlCharacters(messages.find(({ name }) => name === 'stderr').text)
    expect(text).toContain(`[disconnected: stop-gradient] at In[${earlier.reply.execution_count}]:1:`)
    expect(text).toContain('> 1 | const cut =')
  })

  test('a wrong signature runs nothing, and a malformed or unknown request gets an error', async () => {
    await jupyter.ask('send_with_key', 'another key', 'globalThis.forged = 1')
    expect(await valueOf('typeof forged')).toBe("'undefined'")
    await expect.poll(jupyter.log, PATIENTLY).toContain('its signature is wrong')
    for (const type of ['execute_request', 'dance_request']) {
      const { reply } = await jupyter.ask('finish', await jupyter.ask('send', type, { code: 5 }))
      expect(reply).toMatchObject({ status: 'error', ename: 'BadRequest' })
    }
  })

  test('process.exit and a restart each give a fresh scope, and a shutdown ends every process', async () => {
    expect((await execute('process.exit(3)')).reply.evalue).toMatch(/exited with code 3/)
    expect(await valueOf('const kept = 1; typeof weights')).toBe("'undefined'")
    await jupyter.ask('restart')
    expect(await valueOf('typeof kept')).toBe("'undefined'")
    const pid = Number(await valueOf('process.pid'))
    await start('console.log("busy"); for (;;);')
    await jupyter.ask('printed', 'busy')
    expect(await jupyter.ask('shut_down')).toEqual({ reply: { status: 'ok', restart: false }, status: 0 })
    await expect.poll(() => isAlive(pid), PATIENTLY).toBe(false)
  })
})

function isAlive(pid: number) {
  try {
    process.kill(pid, 0)
    // In a container, nobody may collect an orphan that has ended.
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))
  } catch {
    return false
  }
}
