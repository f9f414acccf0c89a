import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Locator } from 'playwright'
import { expect, onTestFinished, test } from 'vitest'
import { notebookText, serve } from '../server/served.ts'
import { openNotebook, openPage, PATIENTLY } from './harness.ts'

const textOf = (locator: Locator) => expect.poll(() => locator.innerText(), PATIENTLY)

test('"Run all" in the welcome notebook trains on the iris data, beside its tape', async () => {
  const { page, server, tape, cell, output, runAll } = await openNotebook()
  await page.getByRole('heading', { name: 'Welcome to Tapescope' }).waitFor()
  await runAll()

  expect(await output(1).innerText()).toBe('{ x: 5.089, w: 0.07385 }')
  expect(
    Number(/accuracy ([\d.]+)%/.exec(await page.getByRole('region', { name: 'Notebook' }).innerText())?.[1]),
  ).toBeGreaterThanOrEqual(95)
  const plot = page.getByRole('figure')
  expect(await plot.getAttribute('aria-label')).toMatch(/^Plot of loss: 1\.\d+ → 0\.0\d+, 400 values/)
  expect(await plot.locator('canvas').count()).toBe(1)
  await textOf(page.getByRole('status', { name: 'Kernel' })).toMatch(/^idle · \S+ × \d+ threads?$/)

  // The page has followed the run down to the plot, and the tape ends on the last step.
  const [box, pane] = [await plot.boundingBox(), await page.getByRole('region', { name: 'Notebook' }).boundingBox()]
  expect(box!.y > pane!.y && box!.y + box!.height < pane!.y + pane!.height).toBe(true)
  await textOf(tape.getByRole('combobox').first().locator('option:checked')).toContain('step 400')
  await tape.getByRole('tab', { name: 'Ops' }).click()
  await textOf(tape.getByRole('row').filter({ hasText: 'MatMul' }).first()).toMatch(/\[150,16\][^]*CPU:0/)

  // The code and the tape share one selection.
  await cell(1).getByRole('textbox').click()
  await tape
    .getByRole('row')
    .filter({ hasText: /Tanh[^]*0\.995/ })
    .first()
    .click()
  await textOf(cell(1).locator('.cm-line.line-selected')).toMatch(/const h = z\.tanh\(\)[^]*4\.99/)

  await output(2).locator('summary').click()
  await textOf(output(2)).toMatch(/f32\[150,4\][^]*std\s+1\s/)
  await textOf(page.getByRole('status', { name: 'File' })).toBe('saved')
  expect(readFileSync(join(server.folder, 'welcome.ipynb'), 'utf8')).toMatch(/Training accuracy \d/)
})

test('output, a plot and tapes arrive while a cell runs, outlast a reload, and Interrupt keeps the variables', async () => {
  const { page, tape, cell, output } = await openNotebook([
    `const weight = tf.variable(tf.scalar(3)), sgd = tf.train.sgd(1e-9), curve = plot({ loss: [] })
     console.log('training')
     for (;;) curve.append({ loss: sgd.minimize(() => weight.square(), true) })`,
  ])
  await page.getByRole('button', { name: 'Run all' }).click()
  const points = async () =>
    Number(/(\d+) values/.exec((await page.getByRole('figure').getAttribute('aria-label'))!)?.[1])
  await expect.poll(points, PATIENTLY).toBeGreaterThan(0)
  await page.reload()
  await expect.poll(points, PATIENTLY).toBeGreaterThan(await points())
  await textOf(output(1)).toContain('training')
  await tape.getByRole('tab', { name: 'Ops' }).click()
  await tape.getByRole('row').filter({ hasText: 'Square' }).first().waitFor()
  expect(await cell(1).getAttribute('aria-busy')).toBe('true')

  await page.getByRole('button', { name: 'Interrupt' }).click()
  await textOf(output(1)).toContain('Interrupted')
  await page.getByRole('textbox', { name: 'Console input' }).focus()
  await page.keyboard.type('Math.round(weight.item()) * 111\n')
  await textOf(page.getByRole('region', { name: 'Console' })).toMatch(/^333\s*$/m)
})

test('cells are written, run, moved and deleted by keyboard, and a second tab follows', async () => {
  const { page, server, cell, output } = await openNotebook([''])
  const other = await openPage(server)
  await cell(1).getByRole('textbox').click()
  await page.keyboard.type('const six: number = 6')
  await page.keyboard.press('Shift+Enter')
  await page.keyboard.type('six * 7\nsix.nope')
  await page.keyboard.type('()')
  await page.keyboard.press('Control+Enter')
  await textOf(other.output(2)).toContain('six.nope is not a function')
  await textOf(cell(2).locator('.cm-line.line-failed')).toBe('six.nope()')

  for (const key of ['Escape', 'Alt+ArrowUp']) await page.keyboard.press(key)
  await textOf(other.cell(2).getByRole('textbox')).toBe('const six: number = 6')
  for (const key of ['d', 'd']) await page.keyboard.press(key)
  await other.cell(2).waitFor({ state: 'detached' })
  await page.keyboard.press('z')
  await textOf(output(1)).toContain('six.nope is not a function')

  await page.getByRole('button', { name: 'Add a Markdown cell' }).click()
  await page.keyboard.type('# Notes')
  await page.keyboard.press('Control+Enter')
  await other.page.getByRole('heading', { name: 'Notes' }).waitFor()
})

test('the console edits lines, waits for unfinished input, and remembers across a reload', async () => {
  const { page } = await openNotebook([''])
  const screen = page.getByRole('region', { name: 'Console' })
  const input = page.getByRole('textbox', { name: 'Console input' })
  await textOf(screen).toContain("shares the notebook's variables")
  await input.focus()
  await page.keyboard.type('Math.max(10,\n24)')
  for (const key of ['ArrowLeft', 'Backspace', '5', 'Enter']) await page.keyboard.press(key)
  await textOf(screen).toMatch(/›\sMath.max\(10,\s+·\s25\)\s+25\s+›/)

  await page.reload()
  await textOf(screen).toMatch(/25\)\s+25\s+›/)
  await input.press('ArrowUp')
  await page.keyboard.type(' * 4\n')
  await textOf(screen).toMatch(/^100\s*$/m)
  // Input that is taller than the pane scrolls with the caret.
  await input.evaluate(
    (element, text) => {
      const clipboardData = new DataTransfer()
      clipboardData.setData('text/plain', text)
      element.dispatchEvent(new ClipboardEvent('paste', { clipboardData }))
    },
    `1000 +${'\n1 +'.repeat(20)}\n77`,
  )
  await textOf(screen).toMatch(/^(·\s1\s\+\s+)+·\s77\s*$/)
  for (let line = 0; line < 21; line++) await page.keyboard.press('ArrowUp')
  await textOf(screen).toMatch(/›\s1000\s\+/)
  await page.keyboard.press('Enter')
  await textOf(screen).toMatch(/^1097\s*$/m)
  await page.keyboard.type("console.log('spin' + 'ning'); for (;;);\n")
  await textOf(screen).toContain('spinning')
  await input.press('Control+c')
  await textOf(screen).toContain('Interrupted')
})

test("a notebook's HTML runs nothing, loads nothing and cannot cover the page", async () => {
  const hostile = `<script>window.ran = 1</script><img src="http://127.0.0.1:1/a.png" onerror="window.ran = 1">
<style>body { display: none }</style><a href="javascript:window.ran = 1" style="position: fixed" class="app">link</a>`
  const notebook = JSON.parse(notebookText([{ markdown: hostile }, '']))
  notebook.cells[1].outputs = [
    { output_type: 'display_data', metadata: {}, data: { 'text/html': hostile } },
    { output_type: 'stream', name: 'stdout', text: '<b>text</b>' },
    {
      output_type: 'display_data',
      metadata: {},
      data: { 'application/vnd.tapescope.plot.v1+json': 1, 'text/plain': 'fallback' },
    },
  ]
  const server = await serve({ 'a.ipynb': JSON.stringify(notebook) }, 'a.ipynb')
  onTestFinished(() => server.close())
  const { page, output, problems } = await openPage(server)
  await textOf(output(1)).toMatch(/image not loaded[^]*<b>text<\/b>\s+fallback/)
  const unsafe = ':is(script, style, img, [style], [onerror], [class], [href^=javascript])'
  expect(await page.locator(`.markdown ${unsafe}`).count()).toBe(0)
  expect(await page.evaluate('window.ran')).toBeUndefined()
  // Chromium reports a handler as soon as it is parsed, even in the sanitizer's inert document.
  expect(problems.splice(0).filter((problem) => !problem.includes('inline event handler'))).toEqual([])
})

test('a broken file, a dead kernel and a conflict are each explained', async () => {
  const server = await serve({ 'a.ipynb': '{' }, 'a.ipynb')
  onTestFinished(() => server.close())
  const path = join(server.folder, 'a.ipynb')
  const { page, runAll } = await openPage(server)
  await textOf(page.getByRole('alert')).toContain('a.ipynb cannot be opened: it is not valid JSON')
  writeFileSync(path, notebookText(['process.exit(4)']))
  await page.getByRole('button', { name: 'Try again' }).click()

  await runAll()
  await textOf(page.getByRole('alert')).toContain('exited with code 4')
  await page.getByRole('button', { name: 'Start a new kernel' }).click()
  await textOf(page.getByRole('status', { name: 'Kernel' })).toMatch(/^idle/)

  await textOf(page.getByRole('status', { name: 'File' })).toBe('saved')
  writeFileSync(path, 'half written')
  await page.getByRole('button', { name: 'Keep this version' }).click()
  await textOf(page.getByRole('status', { name: 'File' })).toBe('saved')
  expect(readFileSync(path, 'utf8')).toContain('process.exit(4)')
})

test('what is typed without a connection is saved once there is one again', async () => {
  const { page, server, write } = await openNotebook(['old'])
  let isUp = true
  let drop = async () => {}
  await page.routeWebSocket(/socket/, async (socket) => {
    drop = () => socket.close()
    if (isUp) socket.connectToServer()
    else await drop()
  })
  await page.reload()
  await textOf(page.getByRole('status', { name: 'File' })).toBe('saved')
  isUp = false
  await drop()
  await textOf(page.getByRole('status', { name: 'Kernel' })).toBe('offline')
  await write(1, 'typed offline')
  await textOf(page.getByRole('status', { name: 'File' })).toBe('not saved')
  isUp = true
  await expect.poll(() => readFileSync(join(server.folder, 'test.ipynb'), 'utf8'), PATIENTLY).toContain('typed offline')
})
