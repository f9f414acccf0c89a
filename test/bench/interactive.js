// How long the notebook makes a person wait. Arguments choose parts by name. It exits with 1 if a figure misses its bar.
import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { median } from './peers/sides.js'
import * as bench from './workbench.js'

const { inFolder, paintedAt, pathOf, recurrence, report, runAll, seconds, withNotebook } = bench
/** A person's pause between two actions. */
const PAUSE_MS = 300

async function medianOf(count, measure) {
  const figures = []
  for (let turn = 1; turn <= count; turn++) figures.push(await measure(turn))
  return median(figures)
}

/** Playwright's own waits back off, and would add up to half a second. */
function outputShows(page, pattern, except = '') {
  const find = ([source, except]) => {
    const found = new RegExp(source).exec(document.querySelector('[aria-label=Output]')?.textContent ?? '')?.[0]
    return found !== except && found
  }
  return page.waitForFunction(find, [pattern.source, except]).then((handle) => handle.jsonValue())
}

/** The milliseconds from a key press to the end of the frame in which the graph paints a text that matches. */
async function pressToPaint(page, key, pattern) {
  const waiting = await page.evaluateHandle((source) => {
    let pressed
    addEventListener('keydown', (event) => (pressed = event.timeStamp), { capture: true })
    const elapsed = new Promise((resolve) => {
      globalThis.times.onPaint = (text) => {
        if (pressed === undefined || !new RegExp(source).test(text)) return
        globalThis.times.onPaint = undefined
        setTimeout(() => resolve(performance.now() - pressed))
      }
    })
    return { elapsed }
  }, pattern.source)
  await page.keyboard.press(key)
  return waiting.evaluate(({ elapsed }) => elapsed)
}

const PID_CELL = 'console.log(`pid ${tf.scalar(process.pid).add(0).item()}.`)'
const PID = /pid \d+\./

async function launch(browser) {
  const measure = () =>
    withNotebook(browser, [PID_CELL], async (page, launched) => {
      await runAll(page)
      await outputShows(page, PID)
      return (performance.now() - launched) / 1000
    })
  report('launch to the first result', await medianOf(5, measure), 's', 1.5)
}

function restart(browser) {
  return withNotebook(browser, [PID_CELL], async (page) => {
    await runAll(page)
    let pid = await outputShows(page, PID)
    const measure = async () => {
      await sleep(10 * PAUSE_MS)
      return seconds(async () => {
        await page.evaluate(() => {
          const buttons = [...document.querySelectorAll('button')]
          for (const name of ['Restart', 'Run all']) buttons.find((button) => button.textContent === name).click()
        })
        pid = await outputShows(page, PID, pid)
      })
    }
    report('restart to a result from the new kernel', await medianOf(5, measure), 's', 0.5)
  })
}

function cell(browser) {
  const code =
    'const x = tf.variable(tf.scalar(++turn))\nconst { grads } = tf.variableGrads(() => x.mul(x).add(1).mul(50))'
  return withNotebook(browser, ['let turn = -1', code, ''], async (page) => {
    await runAll(page)
    await paintedAt(page, /^∂ 50$/)
    const measure = async (turn) => {
      await page.getByRole('article', { name: 'cell 2', exact: true }).getByRole('textbox').click()
      await sleep(PAUSE_MS)
      return pressToPaint(page, 'Shift+Enter', new RegExp(`^∂ ${100 * turn}$`))
    }
    report('Shift-Enter to the gradient painted', await medianOf(21, measure), 'ms', 50)
  })
}

function step(browser) {
  return withNotebook(browser, [recurrence(10_000)], async (page) => {
    await runAll(page)
    await paintedAt(page, /^∂ -?1$/)
    await page.getByRole('application').focus()
    const measure = async () => {
      await sleep(PAUSE_MS)
      return pressToPaint(page, ',', /./)
    }
    report('one step on a tape of 10,000 ops', await medianOf(21, measure), 'ms', 30)
  })
}

function build() {
  return inFolder(async (folder) => {
    const command = [pathOf('../../native/compile.js'), join(folder, 'engine.node')]
    const options = { stdio: 'ignore', env: { ...process.env, CCACHE_DISABLE: '1' } }
    report('first build of the addon', await seconds(() => execFileSync(process.execPath, command, options)), 's', 90)
  })
}

const training = (steps) => `const w = tf.variable(tf.ones([8, 8])), x = tf.ones([4, 8]), optimizer = tf.train.sgd(1e-4)
for (let step = 0; step < ${steps}; step++) optimizer.minimize(() => x.matMul(w).square().mean())`
const GROWTHS = {
  ops: [10_000, (ops) => [recurrence(ops)]],
  steps: [5000, (steps) => [training(steps)]],
  cells: [100, (cells) => ['let h = tf.ones([8])', ...Array(cells).fill('h = h.tanh()\nh.sum()')]],
}

/** The seconds that the cells take under the recorder, and the process's peak memory. */
function costOf(sources) {
  return inFolder((folder) => {
    const ending = 'console.log(`cost ${performance.now() - began} ${process.resourceUsage().maxRSS}`)'
    const file = join(folder, 'growth.ipynb')
    writeFileSync(file, bench.notebookOf(['const began = performance.now()', ...sources, ending]))
    const printed = execFileSync(process.execPath, [pathOf('../../bin/tapescope.js'), 'run', file], { stdio: 'pipe' })
    return /cost (\S+) (\S+)/.exec(printed).slice(1).map(Number)
  })
}

async function growth() {
  for (const [what, [count, sourcesFor]] of Object.entries(GROWTHS)) {
    const [small, large] = [await costOf(sourcesFor(count)), await costOf(sourcesFor(10 * count))]
    const title = `from ${count.toLocaleString('en-US')} ${what} to ten times as many`
    report(`time ${title}`, large[0] / small[0], '×', 12)
    report(`memory ${title}`, large[1] / small[1], '×', 12)
  }
}

const PARTS = { launch, restart, cell, step, build, growth }
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)
if (!chosen.every((name) => name in PARTS)) throw new Error(`The parts are ${Object.keys(PARTS).join(', ')}.`)
const browser = await bench.launchChromium()
try {
  for (const name of chosen) await PARTS[name](browser)
} finally {
  await browser.close()
}
