// How the viewer copes with long tapes, in headless Chromium against the real server and kernel.
// Run `npm run bench -- scale` on a quiet machine. It exits with 1 if a figure misses its bar.
import { launchChromium, paintedAt, recurrence, report, runAll, seconds, withNotebook } from './workbench.js'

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
  await withNotebook(browser, [recurrence(ops)], async (page) => {
    await runAll(page)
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
  })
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
