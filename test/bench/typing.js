// How typing feels in a long notebook that has been run, in headless Chromium against the real server and kernel.
// Run `npm run bench -- typing` on a quiet machine. It exits with 1 if a figure misses its bar.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { runnerImport } from 'vite'
import { newCell, newNotebook } from '../../dist/shared/notebook/document.js'
import { serializeNotebook } from '../../dist/shared/notebook/ipynb.js'

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url))
const { launchChromium } = (await runnerImport(pathOf('../e2e/chromium.ts'), { configFile: false })).module

const TYPED = 'const probe = tf.matMul(x1, x1).relu().mean(); console.log(probe.item(), step1(x1).shape); '.repeat(2)
/** 150 words a minute. */
const KEY_INTERVAL_MS = 80

/** One cell in five is Markdown with maths. Each of the others reads from the one before, and has outputs. */
function cellAt(index) {
  if (index % 5 === 0)
    return newCell(`c${index}`, 'markdown', `## Part ${index}\n\nHere $y = \\tanh(Wx + b_{${index}})$.`)
  const input = index === 1 ? 'tf.ones([4, 4])' : `x${index % 5 === 1 ? index - 2 : index - 1}`
  const source = `function step${index}(x: tf.Tensor) {
  const scaled = x.mul(1.01)
  return scaled.add(0.1).tanh()
}
const x${index} = step${index}(${input})
console.log('cell', ${index})
x${index}`
  return newCell(`c${index}`, 'code', source)
}

function report(what, figure, bar) {
  const isMissed = bar !== undefined && !(figure <= bar)
  const verdict = bar === undefined ? '' : `≤ ${bar}  ${isMissed ? 'MISSED' : 'met'}`
  console.log(`  ${what.padEnd(44)}${figure.toFixed(1).padStart(8)} ms  ${verdict}`)
  if (isMissed) process.exitCode = 1
}

/** Runs in the page. Times each key from its event to the end of the frame that shows it. */
function watchKeys() {
  const delays = (globalThis.delays = [])
  const note = ({ timeStamp }) =>
    requestAnimationFrame(() => setTimeout(() => delays.push(performance.now() - timeStamp)))
  addEventListener('keydown', note, true)
}

async function timed(action) {
  const start = performance.now()
  await action()
  return performance.now() - start
}

async function measure(page, url, count) {
  const session = await page.context().newCDPSession(page)
  await session.send('Performance.enable', { timeDomain: 'threadTicks' })
  const threadTime = async () =>
    1000 * (await session.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration').value
  const editors = page.locator('.cell .editor')
  report('open the page', await timed(() => page.goto(url).then(() => editors.last().waitFor())))
  await page.locator('.top-bar .button.primary:enabled').first().click()
  await page
    .locator('.cell[data-state=done]')
    .nth(0.8 * count - 1)
    .waitFor()

  await editors.nth(0.4 * count).click()
  await page.keyboard.press('ControlOrMeta+End')
  const complete = () => page.keyboard.type('\nx1.').then(() => page.locator('.cm-tooltip-autocomplete').waitFor())
  report('first completions, with the start-up', await timed(complete))
  await page.keyboard.type('shape;')
  report('later completions', await timed(complete))
  await page.keyboard.type('shape;\n')

  await page.evaluate(watchKeys)
  const before = await threadTime()
  await page.keyboard.type(TYPED, { delay: KEY_INTERVAL_MS })
  const spent = (await threadTime()) - before
  const delays = (await page.evaluate(() => globalThis.delays)).sort((a, b) => a - b)
  report("the page's processor time for a key", spent / TYPED.length, 16)
  report('key to frame, median', delays[delays.length >> 1], 33)
  report('key to frame, 95th percentile', delays[Math.floor(0.95 * delays.length)], 50)
}

const browser = await launchChromium()
for (const count of [5, 200]) {
  const folder = mkdtempSync(join(tmpdir(), 'tapescope-bench-'))
  const cells = Array.from({ length: count }, (_, index) => cellAt(index))
  writeFileSync(join(folder, 'long.ipynb'), serializeNotebook({ ...newNotebook(), cells }))
  const args = [pathOf('../../bin/tapescope.js'), 'long.ipynb', '--port', '0', '--no-open']
  const server = spawn(process.execPath, args, { cwd: folder, stdio: ['ignore', 'pipe', 'inherit'] })
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 } })
  page.setDefaultTimeout(120_000)
  try {
    console.log(`${count} cells, ${TYPED.length} keys`)
    await measure(page, /http:\S+/.exec(String(await once(server.stdout, 'data')))[0], count)
  } finally {
    await page.close()
    server.kill()
    await once(server, 'exit')
    rmSync(folder, { recursive: true })
  }
}
await browser.close()
