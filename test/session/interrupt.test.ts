// Each of these would run for many minutes or for ever, so a test that ends has seen it stopped.
import { afterAll, beforeAll, expect, test } from 'vitest'
import { Client } from '../server/client.ts'
import { serve, type Served } from '../server/served.ts'

let server: Served
let page: Client

beforeAll(async () => {
  const stuck = `
    exports.spin = () => { for (;;); }
    exports.spinAsync = async () => { for (;;) await null }
    exports.retry = (attempt) => { for (;;) try { attempt() } catch {} }
    exports.later = () => new Promise(() => setTimeout(exports.spin))`
  server = await serve({ 'node_modules/stuck/index.js': stuck }, 'new.ipynb')
  page = await Client.connect(server.url)
  await page.run("import stuck from 'stuck'; const kept = tf.variable(tf.scalar(3))")
})
afterAll(() => server.close())

async function interrupt(setUp: string, endless: string) {
  const cell = page.start(`${setUp}; console.log('started');\n${endless}`)
  await page.until(() => page.text(cell) === 'started')
  // Lets the code get past its last probe, and into the call.
  await new Promise((resolve) => setTimeout(resolve, 100))
  page.send({ type: 'interrupt' })
  const result = await page.finished(cell)
  expect(result.text).toMatch(/^started\nInterrupted: /)
  expect(await page.evaluate('tf.grad((x) => x.mul(kept))(tf.scalar(1)).item()')).toBe('3')
  return result
}

test.each([
  ['a convolution', 'tf.conv2d(big, tf.ones([1000, 1000, 1, 2]).tile([1, 1, 1, 4]), 1, "same")'],
  ['a depthwise convolution', 'tf.depthwiseConv2d(big, tf.ones([1500, 1500, 1, 1]), 1, "same")'],
  ['a pool', 'tf.maxPool(big, 1000, 1, "same")'],
  [
    'a batch of products',
    'tf.matMul(tf.ones([1, 1, 1500, 1500], "int32").tile([1, 8, 1, 1]), tf.ones([8, 1, 1500, 1500], "int32"))',
  ],
])('%s stops in the middle', async (_, op) => {
  const { text, run } = await interrupt('const big = tf.ones([1, 2000, 2000, 1])', op)
  expect(text).not.toContain('by force')
  expect(run?.errorLine).toBe(2)
})

test.each([
  ['a loop in a package', 'stuck.spin()', [2]],
  ['one after an await', 'await null; stuck.spin()', [2]],
  // V8 knows the line that awaits it only if the stop comes in the package's own code, and not in a promise hook.
  ['a loop of microtasks in a package', 'await stuck.spinAsync()', [2, undefined]],
  ['a package that catches the interrupt', 'stuck.retry(() => 1)', [2]],
  ["a package's timer", 'await stuck.later()', [undefined]],
  ['a regular expression', '/(a+)+$/.test("a".repeat(99) + "b")', [2]],
  ['evaluated text', 'new Function("for (;;);")()', [2]],
  ['a wait that blocks', 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)', [2]],
])('%s is stopped by force', async (_, source, lines) => {
  const { text, run } = await interrupt('', source)
  expect(text).toContain('by force')
  expect(lines).toContain(run?.errorLine)
})

test('the scopes around code that was stopped by force are left', async () => {
  const source = 'tf.device("CPU:1", () => tape.record(() => tf.step(() => stuck.spin())))'
  await interrupt('const tape = new tf.GradientTape()', source)
  const check = `let freed = false
    tf.step(() => tf.resource('r', () => 1, { perStep: true, dispose: () => (freed = true) }))
    void [kept.square().device.slice(-5), tape.watchedVariables().length, freed].forEach((it) => console.log(it))`
  expect(await page.evaluate(check)).toBe('CPU:0\n0\ntrue')
})
