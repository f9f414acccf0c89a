import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Locator, WebSocketRoute } from 'playwright'
import { expect, onTestFinished, test } from 'vitest'
import { parseNotebook } from '../../shared/notebook/ipynb.ts'
import { savedTapeOf } from '../../shared/notebook/saved-tape.ts'
import { notebookText, serve, serveFolder } from '../server/served.ts'
import { openNotebook, openPage, PATIENTLY } from './harness.ts'

const cellsIn = (folder: string) => parseNotebook(readFileSync(join(folder, 'test.ipynb'), 'utf8')).cells
const textOf = (locator: Locator) => expect.poll(() => locator.innerText(), PATIENTLY)

test('two tabs that type in one cell at once both keep their text', async () => {
  const first = await openNotebook(['// middle'])
  const second = await openPage(first.server)
  const [left, right] = ['// the left tab types this ', ' and the right one this']
  for (const [tab, key] of [
    [first, 'Home'],
    [second, 'End'],
  ] as const) {
    await tab.cell(1).locator('.editor').click()
    await tab.page.keyboard.press(key)
  }
  await Promise.all([first.page.keyboard.type(left), second.page.keyboard.type(right)])
  const whole = `${left}// middle${right}`
  for (const tab of [first, second]) await textOf(tab.cell(1).getByRole('textbox')).toBe(whole)
  await expect.poll(() => cellsIn(first.server.folder)[0].source, PATIENTLY).toBe(whole)
})

test('output and typing survive a socket that drops in the middle of a run', async () => {
  const { page, cell, output, server } = await openNotebook([
    'console.log("before")\nwhile (!require("node:fs").existsSync("go")) await new Promise((done) => setTimeout(done, 10))\nconsole.log("after")',
    '',
  ])
  let socket: WebSocketRoute
  let isDown = false
  await page.routeWebSocket(/\/socket/, (route) => (isDown ? route.close() : (socket = route).connectToServer()))
  await page.reload()
  await page.getByRole('button', { name: 'Run all' }).click()
  await textOf(output(1)).toContain('before')
  isDown = true
  await socket!.close()
  await cell(2).locator('.editor').click()
  await page.keyboard.type('// offline')
  writeFileSync(join(server.folder, 'go'), '')
  await expect.poll(() => JSON.stringify(cellsIn(server.folder)[0].outputs), PATIENTLY).toContain('after')
  isDown = false
  await textOf(output(1)).toMatch(/^before\nafter\s*$/)
  await expect.poll(() => cellsIn(server.folder)[1].source, PATIENTLY).toBe('// offline')
})

test('what is typed before and after the server is killed reaches the file', async () => {
  const { page, cell, server } = await openNotebook([''])
  await cell(1).locator('.editor').click()
  await page.keyboard.type('// before')
  await page
    .getByText(/^(unsaved|saving)/i)
    .or(page.getByText(/^saved/i))
    .first()
    .waitFor()
  await server.stop('SIGKILL')
  await page.getByText('The server cannot be reached.').waitFor()
  await page.keyboard.type(' and after')

  const again = await serveFolder(server.folder, 'test.ipynb', { port: new URL(server.url).port })
  onTestFinished(() => again.close())
  await (await page.context().newPage()).goto(again.url)
  await expect.poll(() => cellsIn(server.folder)[0].source, PATIENTLY).toBe('// before and after')
})

test('the page takes typing and an interrupt while a cell prints without end', async () => {
  const { page, cell, output } = await openNotebook([
    'const line = "x".repeat(999)\nfor (let i = 0; ; i++) console.log(i, line)',
    '',
  ])
  await page.getByRole('button', { name: 'Run all' }).click()
  await textOf(output(1)).toContain('too much output')
  await cell(2).locator('.editor').click()
  await page.keyboard.type('// still here')
  await textOf(cell(2).getByRole('textbox')).toBe('// still here')
  await page.getByRole('button', { name: 'Interrupt' }).click()
  await textOf(output(1)).toContain('Interrupted')
})

test('tapes that were saved with a notebook show before it is run, and give way to new ones', async () => {
  const first = await openNotebook(['const x = tf.scalar(3)\ntf.grad((x) => x.square())(x)', 'tf.scalar(2).exp()'])
  await first.runAll()
  await expect.poll(() => cellsIn(first.server.folder).every(savedTapeOf), PATIENTLY).toBe(true)

  const server = await serve({ 'test.ipynb': readFileSync(join(first.server.folder, 'test.ipynb')) }, 'test.ipynb')
  onTestFinished(() => server.close())
  const { page, tape, cell } = await openPage(server)
  await tape.getByText('This tape of cell 1 was saved with the notebook').waitFor()
  await textOf(cell(1)).toContain('∂ 1')
  await tape.getByRole('tab', { name: 'Ops' }).click()
  await tape.getByRole('row', { name: /Square/ }).waitFor()
  await cell(2).locator('.editor').click()
  await tape.getByRole('row', { name: /Exp/ }).waitFor()

  await cell(2).getByRole('textbox').fill('tf.scalar(2).tanh()')
  await page.keyboard.press('Control+Enter')
  await tape.getByRole('row', { name: /Tanh/ }).waitFor()
  expect(await tape.getByText('was saved with the notebook').count()).toBe(0)
  await cell(1).locator('.editor').click()
  await tape.getByRole('row', { name: /Square/ }).waitFor()
  await cell(2).locator('.editor').click()
  await tape.getByRole('row', { name: /Tanh/ }).waitFor()
})

test("another tool's outputs and attachments are shown, and nothing in them runs or loads", async () => {
  const png = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=='
  const attack = 'document.title = 1'
  const svg = `<svg width="40" height="20" onload="${attack}"><script>${attack}</script><rect width="40" height="20"/></svg>`
  const shown = (data: object, metadata = {}) => ({ output_type: 'display_data', data, metadata })
  const notebook = JSON.parse(
    notebookText([{ markdown: '![pasted](attachment:a%20b.png) ![drawn](attachment:c.svg)' }, '', '']),
  )
  notebook.cells[0].attachments = { 'a b.png': { 'image/png': png }, 'c.svg': { 'image/svg+xml': [svg] } }
  notebook.cells[1] = { cell_type: 'raw', id: 'raw', metadata: {}, source: '<b>raw text</b>' }
  notebook.cells[2].outputs = [
    shown({ 'image/png': `${png}\n`, 'text/plain': 'figure' }, { 'image/png': { width: 30, height: 30 } }),
    shown({ 'image/svg+xml': svg, 'text/plain': 'drawing' }),
    shown({
      'text/html': `<table><tr><td onclick="${attack}">in a table</td></tr></table>${svg}<img src="/x" onerror="${attack}"><a href="javascript:${attack}">link</a><iframe srcdoc="x"></iframe>`,
    }),
    shown({
      'text/html': `<div id="chart"></div><script>${attack}</script>`,
      'text/plain': 'a chart that needs scripts',
    }),
    shown({ 'application/javascript': attack }),
    shown({ 'application/json': { key: ['<b>value</b>'] } }),
    shown({ 'text/latex': '$\\frac{1}{2}$', 'text/plain': '1/2' }),
    { output_type: 'error', ename: '<b>Name</b>', evalue: '', traceback: [] },
  ]
  const server = await serve({ 'test.ipynb': JSON.stringify(notebook) }, 'test.ipynb')
  onTestFinished(() => server.close())
  const { page, output, problems } = await openPage(server)

  const widths = () =>
    page.locator('article img').evaluateAll((all: any[]) => all.map((it) => it.naturalWidth && it.width))
  await expect.poll(widths, PATIENTLY).toEqual([1, 40, 30, 40, 40])
  await textOf(page.getByRole('article', { name: 'raw cell' })).toContain('<b>raw text</b>')
  await textOf(output(1)).toMatch(/in a table[^]*a chart that needs scripts[^]*"<b>value<\/b>"[^]*<b>Name<\/b>/)
  await output(1).locator('.katex').waitFor()
  await output(1).getByText('in a table').click()
  expect(await output(1).locator('script, iframe, [onclick], [onerror], [href^=javascript]').count()).toBe(0)
  expect(await page.title()).toBe('test.ipynb · Tapescope')
  // Chromium reports a handler as soon as it is parsed, even in an inert document.
  expect(problems.splice(0).filter((problem) => !problem.includes('inline event handler'))).toEqual([])
})
