/** What needs no library: the advice when it is missing, and the checks that come before it is loaded. */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { expectError } from '../autodiff/support.ts'
import { BIN, describeUnless, NO_LIBRARY, runNode, runScript } from './support.ts'

process.env.TAPESCOPE_LIBTENSORFLOW = ''

const folder = mkdtempSync(join(tmpdir(), 'tapescope-absent-'))
afterAll(() => rmSync(folder, { recursive: true }))

const ADVICE = /micromamba create .* set TAPESCOPE_LIBTENSORFLOW/
const SPEC = { worker: ['127.0.0.1:2222'] }

test('its devices, its ops and clusters each say how to get it', async () => {
  for (const name of ['TF_CPU:0', 'GPU:0']) expectError(() => tf.scalar(1).to(name), 'INVALID_ARGUMENT', ADVICE)
  expectError(() => tf.execute('Svd', [tf.eye(2)]), 'NOT_FOUND', ADVICE)
  await expect(tf.connectCluster(SPEC)).rejects.toMatchObject({
    code: 'FAILED_PRECONDITION',
    message: expect.stringMatching(ADVICE),
  })
})

test('the doctor reports the engine, and fails only if the library was asked for', () => {
  const without = runNode([BIN, 'doctor'])
  expect(without.stdout).toMatch(
    /^Addon .*\.node\nInstruction set +\w+[^]*^libtensorflow +not found[^]*^Devices +CPU:0/m,
  )
  expect([without.status, ADVICE.test(without.stdout)]).toEqual([0, true])
  const misled = runNode([BIN, 'doctor'], { TAPESCOPE_LIBTENSORFLOW: folder })
  expect([misled.status, misled.stdout]).toEqual([1, expect.stringMatching(/FAILED: .* holds no libtensorflow/)])
})

test.each([
  [['127.0.0.1:2222'], {}, /lists each job's addresses/],
  [{ worker: [] }, {}, /at least one task/],
  [{ worker: '127.0.0.1:2222' }, {}, /must be a list of addresses/],
  [{ worker: ['127.0.0.1'] }, {}, /task 0 of worker must be a host and a port/],
  [{ worker: ['127.0.0.1:70000'] }, {}, /a host and a port/],
  [{ worker: ['127.0.0.1:1', '127.0.0.1:1'] }, {}, /Two tasks/],
  [{ localhost: ['127.0.0.1:1'] }, {}, /job's name/],
  [SPEC, { timeout: 5 }, /no option timeout. It has timeoutMs/],
  [SPEC, { timeoutMs: 0 }, /timeoutMs must be a positive/],
  [SPEC, { address: 'a b' }, /address must be a host/],
])('connectCluster refuses %j with %j', async (spec: any, options, message) => {
  await expect(tf.connectCluster(spec, options)).rejects.toMatchObject({
    code: 'INVALID_ARGUMENT',
    message: expect.stringMatching(message),
  })
})

test.each([
  ['{ worker', '0', /cannot be read as JSON/],
  [JSON.stringify(SPEC), '1', /no task 1 .* It has --job worker --task 0/],
  [JSON.stringify(SPEC), '0', ADVICE],
])('a worker with %s and task %s says what is wrong', (text, task, message) => {
  const path = join(folder, 'cluster.json')
  writeFileSync(path, text)
  const { status, stderr } = runNode([BIN, 'worker', '--cluster', path, '--job', 'worker', '--task', task])
  expect([status, stderr]).toEqual([1, expect.stringMatching(message)])
})

// It needs the host program, which is built only for those who have the library.
describeUnless(NO_LIBRARY, 'a file that is no library', () => {
  test('is reported once, and the built-in engine carries on', () => {
    const path = join(folder, 'broken.so')
    writeFileSync(path, 'not a library')
    const script = `console.log(tf.listDevices().length, tf.listOps().length < 500, tf.add(1, 2).item())`
    const { stdout, stderr } = runScript(script, { TAPESCOPE_LIBTENSORFLOW: path })
    expect([stdout, stderr]).toEqual(['4 true 3\n', expect.stringMatching(/^[^\n]*broken\.so did not load: [^\n]*\n$/)])
  })
})
