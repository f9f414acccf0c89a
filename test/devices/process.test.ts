// Queued work never holds up an exit or an interrupt. The kernels here would run for many minutes.
import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { PACKAGE_ROOT } from '../../kernel/runtime/package-root.ts'
import { Client } from '../server/client.ts'
import { serve, type Served } from '../server/served.ts'

const DEFINITIONS = `
  const slow = () => tf.maxPool(tf.ones([1, 2000, 2000, 1]), 1000, 1, 'same')
  const queued = (body, inFlightLimit) => tf.withExecutor(new tf.Executor({ async: true, inFlightLimit }), body)
  tf.registerOp({ name: 'Never', inputs: {}, outputs: { y: 'float32' }, shape: () => [[]], compute: () => new Promise(() => {}) })
`
const PRELUDE = `const tf = await import('${pathToFileURL(join(PACKAGE_ROOT, 'dist', 'kernel', 'api', 'index.js')).href}')
  ${DEFINITIONS}`

function run(source: string) {
  const options = { encoding: 'utf8', timeout: 50_000, killSignal: 'SIGKILL' } as const
  return spawnSync(process.execPath, ['--input-type=module', '--eval', source], options)
}

test.each([
  ['reaches its end', 'queued(slow)', 0],
  ['calls exit', 'void queued(slow).data(); setTimeout(() => process.exit(7), 20)', 7],
  ['throws', 'queued(slow); throw new Error("unrelated")', 1],
  ['has a callback that never settles', 'queued(() => tf.execute("Never", [])[0].exp())', 0],
  ['has busy components', 'tf.device(new tf.ParallelDevice(["CPU:0", "CPU:1"], { async: true }).name, slow)', 0],
])('a process that %s with ops queued exits', (_, code, expected) => {
  const { status, stderr } = run(`${PRELUDE}; ${code}`)
  expect(status, stderr).toBe(expected)
})

test('a worker with ops queued can be terminated', () => {
  const worker = `${PRELUDE}
    void queued(slow).data()
    ;(await import('node:worker_threads')).parentPort.postMessage('queued')`
  const { status, stdout, stderr } = run(`
    import { once } from 'node:events'
    import { Worker } from 'node:worker_threads'
    const worker = new Worker(new URL(${JSON.stringify(`data:text/javascript,${encodeURIComponent(worker)}`)}))
    await once(worker, 'message')
    console.log(await worker.terminate())`)
  expect([status, stdout.trim()], stderr).toEqual([0, '1'])
})

describe('an interrupt stops', () => {
  let server: Served
  let page: Client
  beforeAll(async () => {
    server = await serve({}, 'new.ipynb')
    page = await Client.connect(server.url)
    await page.run(`${DEFINITIONS}; const kept = tf.variable(3)`)
  })
  afterAll(() => server.close())

  test.each([
    ['a blocking read', 'queued(() => (slow(), kept.assign(tf.scalar(9)), slow())).dataSync()'],
    ['the wait at the end of a cell', 'void queued(slow)'],
    ['an awaited read', 'await queued(slow).data()'],
    ['a call at the in-flight limit', 'queued(slow, 1)'],
    ['a wait for a callback', 'queued(() => tf.execute("Never", [])); await tf.asyncWait()'],
    ['an op on a parallel device', 'tf.device(new tf.ParallelDevice(["CPU:0", "CPU:1"]).name, slow)'],
  ])(
    '%s',
    async (_, endless) => {
      const cell = page.start(`console.log('started');\n${endless}`)
      await page.until(() => page.text(cell) === 'started')
      // Lets the code get into the wait.
      await new Promise((resolve) => setTimeout(resolve, 100))
      page.send({ type: 'interrupt' })
      const { text } = await page.finished(cell)
      expect(text).toMatch(/^started\nInterrupted/)
      expect(text).not.toContain('by force')
      expect(await page.evaluate('await tf.asyncWait(), queued(() => kept.mul(2)).item()')).toBe('6')
    },
    20_000,
  )
})
