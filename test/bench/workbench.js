// What the benchmarks of the page share: a real server, kernel and browser, and a clock on what is painted.
import { spawn } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { runnerImport } from 'vite'

export const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url))
export const { launchChromium } = (await runnerImport(pathOf('../e2e/chromium.ts'), { configFile: false })).module

/** A recurrence of `ops` forward ops in calls of five, and its backward pass. */
export const recurrence = (ops) => `const w = tf.variable(tf.scalar(0.5)), b = tf.variable(tf.scalar(0.1))
function cell(h) {
  const gate = h.mul(w).add(b).tanh()
  return h.add(gate.mul(w))
}
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  let h = tf.scalar(0)
  for (let t = 0; t < ${ops / 5}; t++) h = cell(h)
  return h.neg()
})
tape.gradient(loss, [w, b])
console.log('ran to the end')`

export function report(what, figure, unit, bar) {
  const isMissed = bar !== undefined && !(unit === 'fps' ? figure >= bar : figure <= bar)
  const verdict = bar === undefined ? '' : `${unit === 'fps' ? '≥' : '≤'} ${bar}  ${isMissed ? 'MISSED' : 'met'}`
  console.log(
    `  ${what.padEnd(50)}${figure.toFixed(unit === 's' || unit === '×' ? 2 : 0).padStart(7)} ${unit.padEnd(4)} ${verdict}`,
  )
  if (isMissed) process.exitCode = 1
}

/** Runs in the page. Notes when the cell starts and ends, and when each text is first painted on the graph. */
function watchPage() {
  const times = (globalThis.times = { painted: new Map() })
  new MutationObserver(() => {
    if (document.querySelector('article[aria-busy=true]')) times.started ??= performance.now()
    else if (times.started) times.ended ??= performance.now()
  }).observe(document.body, { subtree: true, attributeFilter: ['aria-busy'] })
  const { prototype } = CanvasRenderingContext2D
  const fillText = Reflect.get(prototype, 'fillText')
  prototype.fillText = function (text, ...rest) {
    times.onPaint?.(text)
    if (!times.painted.has(text)) times.painted.set(text, performance.now())
    fillText.call(this, text, ...rest)
  }
}

export async function paintedAt(page, pattern) {
  const find = (source) => [...globalThis.times.painted].find(([text]) => new RegExp(source).test(text))?.[1]
  return (await page.waitForFunction(find, pattern.source, { polling: 50 })).jsonValue()
}

export async function seconds(action) {
  const started = performance.now()
  await action()
  return (performance.now() - started) / 1000
}

export function notebookOf(sources) {
  const cells = sources.map((source) => ({
    cell_type: 'code',
    source,
    metadata: {},
    outputs: [],
    execution_count: null,
  }))
  return JSON.stringify({ nbformat: 4, nbformat_minor: 4, metadata: {}, cells })
}

export async function inFolder(body) {
  const folder = mkdtempSync(join(tmpdir(), 'tapescope-bench-'))
  try {
    return await body(folder)
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}

export const runAll = (page) => page.getByRole('button', { name: 'Run all' }).and(page.locator(':enabled')).click()

/** Serves a notebook of these cells. `body` gets its page, and the time at which the server was launched. */
export function withNotebook(browser, sources, body) {
  return inFolder(async (folder) => {
    const file = join(folder, 'bench.ipynb')
    writeFileSync(file, notebookOf(sources))
    const page = await browser.newPage({ viewport: { width: 1600, height: 960 } })
    page.setDefaultTimeout(180_000)
    const launched = performance.now()
    const server = spawn(process.execPath, [pathOf('../../bin/tapescope.js'), file, '--no-open', '--port', '0'])
    const exited = new Promise((resolve) => server.once('exit', resolve))
    try {
      const url = await new Promise((resolve, reject) => {
        const look = (chunk) => /http:\S+/.exec(chunk)?.forEach(resolve)
        for (const stream of [server.stdout, server.stderr]) stream.on('data', look)
        void exited.then(() => reject(new Error('The server ended before it gave its address.')))
      })
      await page.goto(url)
      await page.evaluate(watchPage)
      return await body(page, launched)
    } finally {
      await page.close()
      server.kill()
      await exited
    }
  })
}
