import { spawnSync } from 'node:child_process'
import { existsSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, onTestFinished, test } from 'vitest'
import { PACKAGE_ROOT } from '../../kernel/runtime/package-root.ts'

const RUNTIME = pathToFileURL(join(PACKAGE_ROOT, 'dist', 'kernel', 'runtime')).href

/** Defines add(), which adds a million floats into new memory on three threads. */
const PRELUDE = `
  const { configureEngine, engine } = await import('${RUNTIME}/native/addon.js')
  const { Kernel, MapOp } = await import('${RUNTIME}/native/enums.js')
  const { launch } = await import('${RUNTIME}/native/launch.js')
  const { allocate } = await import('${RUNTIME}/storage.js')
  configureEngine(engine.instructionSet, 3)
  const fresh = () => ({ dtype: 'float32', dims: [1e6], storage: allocate('float32', 1e6) })
  const x = fresh()
  x.storage.fill(1)
  const add = (out = fresh()) => (launch(Kernel.Map, [x, x], [out], [MapOp.AddV2]), out.storage)
`

function node(args: string[], env = {}) {
  return spawnSync(process.execPath, args, { encoding: 'utf8', env: { ...process.env, ...env } })
}

/** Runs a module in a process of its own, and returns what it prints. */
function printedBy(source: string) {
  const { status, stdout, stderr } = node(['--input-type=module', '--eval', source])
  expect(status, stderr).toBe(0)
  return stdout.trim()
}

test('idle threads sleep', () => {
  const milliseconds = printedBy(`${PRELUDE}
    add()
    await new Promise((resolve) => setTimeout(resolve, 200))
    const before = process.cpuUsage()
    await new Promise((resolve) => setTimeout(resolve, 500))
    const { user, system } = process.cpuUsage(before)
    console.log((user + system) / 1000)`)
  expect(Number(milliseconds)).toBeLessThan(100)
})

test('workers share the pool, and the addon loads again after the last one has gone', () => {
  const worker = `${PRELUDE}
    for (let round = 0; round < 200; round++) {
      const storage = add()
      if (storage[round * 4999] !== 2) throw new Error('wrong sum')
      storage.fill(0)
    }`
  const codes = printedBy(`
    import { once } from 'node:events'
    import { Worker } from 'node:worker_threads'
    const url = new URL(${JSON.stringify(`data:text/javascript,${encodeURIComponent(worker)}`)})
    const run = () => once(new Worker(url), 'exit')
    console.log([await Promise.all([run(), run(), run()]), await run()].join())`)
  expect(codes).toBe('0,0,0,0')
})

test.skipIf(process.platform === 'win32').for([
  ['a C++ compiler', 'CXX'],
  ['make', 'MAKE'],
  ['Python 3', 'NODE_GYP_FORCE_PYTHON'],
])('a build without %s says how to get it', ([tool, variable]) => {
  const folder = mkdtempSync(join(tmpdir(), 'tapescope-test-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const target = join(folder, 'addon.node')
  const { status, stderr } = node([join(PACKAGE_ROOT, 'native', 'compile.js'), target], {
    [variable]: join(folder, 'absent'),
  })
  expect(stderr).toContain(`Tapescope needs ${tool} to build its native engine`)
  expect(stderr).toMatch(/apt install|xcode-select/)
  expect([status, existsSync(target)]).toEqual([1, false])
})
