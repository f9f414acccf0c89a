// How the viewer copes with long tapes, in headless Chromium against the real server and kernel.
// Run `npm run bench:scale` on a quiet machine. It exits with 1 if a figure misses its bar.
import { spawn } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { runnerImport } from 'vite'

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url))
const { launchChromium } = (await runnerImport(pathOf('../e2e/chromium.ts'), { configFile: false })).module

/** A recurrence of `ops` forward ops in calls of five, and its backward pass. */
const program = (ops) => `const w = tf.variable(tf.scalar(0.5)), b = tf.variable(tf.scalar(0.1))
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

function report(what, figure, unit, bar) {
  const isMissed = bar !== undefined && !(unit === 'fps' ? figure >= bar : figure <= bar)
  const verdict = bar === undefined ? '' : `${unit === 'fps' ? '≥' : '≤'} ${bar}  ${isMissed ? 'MISSED' : 'met'}`
  console.log(`  ${what.padEnd(46)}${figure.toFixed(unit === 's' ? 2 : 0).padStart(7)} ${unit.padEnd(4)} ${verdict}`)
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
    if (!times.painted.has(text)) times.painted.set(text, performance.now())
    fillText.call(this, text, ...rest)
  }
}

/** Runs in the page. Turns the wheel once a frame for two seconds, and gives the frames a second. */
async function frameRate(canvas, isZoom) {
  const { x, y, width, height } = canvas.getBoundingClientRect()
  const started = performance.now()
  let frames = 0
  for (; performance.now() - started < 2000; frames++) {
    const turn = isZoom ? { deltaY: frames % 80 < 40 ? 120 : -120 } : { deltaX: frames % 80 < 40 ? -40 : 40 }
    canvas.dispatchEvent(new WheelEvent('wheel', { ...turn, clientX: x + width / 2, clientY: y + height / 2 }))
    await new Promise(requestAnimationFrame)
  }
  return (1000 * frames) / (performance.now() - started)
}

async function reportMotion(page, state) {
  const canvas = page.locator('.graph-canvas')
  report(`pan, ${state}`, await canvas.evaluate(frameRate, false), 'fps', 30)
  report(`zoom, ${state}`, await canvas.evaluate(frameRate, true), 'fps', 30)
}

async function paintedAt(page, pattern) {
  const find = (source) => [...globalThis.times.painted].find(([text]) => new RegExp(source).test(text))?.[1]
  return (await page.waitForFunction(find, pattern.source, { polling: 50 })).jsonValue()
}

async function seconds(action) {
  const started = performance.now()
  await action()
  return (performance.now() - started) / 1000
}

async function reportSearch(page) {
  const time = await seconds(async () => {
    await page.getByRole('combobox', { name: 'Search the graph' }).fill('gate')
    await page.keyboard.press('Enter')
    await paintedAt(page, /^gate$/)
  })
  report('search, and open the folds down to an op', time, 's', 2)
}

/** Runs the program in a new notebook, and hands `measure` the page once the cell has ended. */
async function withRun(browser, ops, measure) {
  console.log(`${ops.toLocaleString('en-US')} forward ops, and their backward pass`)
  const folder = mkdtempSync(join(tmpdir(), 'tapescope-bench-'))
  const file = join(folder, 'scale.ipynb')
  const cells = [{ cell_type: 'code', source: program(ops), metadata: {}, outputs: [], execution_count: null }]
  writeFileSync(file, JSON.stringify({ nbformat: 4, nbformat_minor: 4, metadata: {}, cells }))
  const server = spawn(process.execPath, [pathOf('../../bin/tapescope.js'), file, '--no-open', '--port', '0'])
  const exited = new Promise((resolve) => server.once('exit', resolve))
  const page = await browser.newPage({ viewport: { width: 1600, height: 960 } })
  try {
    const url = await new Promise((resolve, reject) => {
      const look = (chunk) => /http:\S+/.exec(chunk)?.forEach(resolve)
      for (const stream of [server.stdout, server.stderr]) stream.on('data', look)
      void exited.then(() => reject(new Error('The server ended before it gave its address.')))
    })
    page.setDefaultTimeout(180_000)
    await page.goto(url)
    await page.evaluate(watchPage)
    await page.getByRole('button', { name: 'Run all' }).and(page.locator(':enabled')).click()
    await page.waitForFunction(() => globalThis.times.ended, undefined, { polling: 100 })
    await page.getByRole('group', { name: 'Output' }).getByText('ran to the end').waitFor()
    const { started, ended } = await page.evaluate(() => globalThis.times)
    report('the cell ran for', (ended - started) / 1000, 's')
    const turns = (ops / 5).toLocaleString('en-US')
    await measure(page, async () => {
      const painted = Math.max(await paintedAt(page, new RegExp(`^cell ×${turns}$`)), await paintedAt(page, /^∂ -?1$/))
      return Math.max(0, painted - ended) / 1000
    })
    for (const notice of await page.locator('.tape-notice').allTextContents()) console.log(`  Notice: ${notice}`)
  } finally {
    await page.close()
    server.kill()
    await exited
    rmSync(folder, { recursive: true, force: true })
  }
}

const browser = await launchChromium()
try {
  await withRun(browser, 100_000, async (page, firstPicture) => {
    report('first picture with gradients, after its end', await firstPicture(), 's', 2)
    await reportMotion(page, 'folded')
    await reportSearch(page)
    await reportMotion(page, 'with folds open')
    const unfolding = await seconds(async () => {
      await page.getByRole('button', { name: 'Unfold all' }).click()
      await page.getByRole('application', { name: /^Graph of 100,0/ }).waitFor()
    })
    report('unfold all', unfolding, 's')
    await reportMotion(page, 'unfolded')
    await page.getByRole('button', { name: 'Fit', exact: true }).click()
    await reportMotion(page, 'unfolded and all in view')
  })
  await withRun(browser, 1_000_000, async (page, firstPicture) => {
    report('first picture with gradients, after its end', await firstPicture(), 's')
    await reportSearch(page)
    await reportMotion(page, 'with folds open')
  })
} finally {
  await browser.close()
}
