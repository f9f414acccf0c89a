import { spawnSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { describe, expect, onTestFinished, test } from 'vitest'
import { startJupyterClient } from '../jupyter/jupyter-client.ts'
import { JUPYTER_PYTHON } from '../jupyter/python.ts'
import { BIN, notebookText, removeFolder, temporaryFolder } from '../server/served.ts'
import { watchCanvas } from './canvas.ts'
import { openPage, PATIENTLY } from './harness.ts'
import { SKIP_CONNECTION } from './skip-connection.ts'

const eventually = <T>(read: () => Promise<T>) => expect.poll(read, PATIENTLY)
const BACKWARD_STEP = 'backward, step 4 of 4'

function folderWith(files: Record<string, string>) {
  const cwd = temporaryFolder(files)
  onTestFinished(() => removeFolder(cwd))
  return {
    path: (name: string) => join(cwd, name),
    tapescope: (...args: string[]) => spawnSync(process.execPath, [BIN, ...args], { cwd, encoding: 'utf8' }),
    open: (name: string) => openPage({ url: pathToFileURL(join(cwd, name)).href }, { offline: true }),
  }
}

test('an exported notebook shows its outputs and steps through its tapes, from one file and with no network', async () => {
  const { tapescope, open } = folderWith({
    'a.ipynb': notebookText([
      { markdown: '# Skip\n</script><img src="x" onerror="window.ran = 1"> <!--' },
      ...SKIP_CONNECTION,
      "slider({ label: 'k', min: 0, max: 2, value: 1 }, (k) => void plot({ y: [k, 2] }))",
      'let chain = x\nfor (let i = 0; i < 1100; i++) chain = chain.sin()\nbackward(chain).size',
    ]),
  })
  expect(tapescope('run', 'a.ipynb', '--output', 'ran.ipynb').status).toBe(0)
  expect(tapescope('export', 'ran.ipynb', '-o', 'out.html')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^Wrote out.html \(.* MB\), with \d tapes/),
    stderr: '',
  })

  const { page, tape, cell, output, problems } = await open('out.html')
  const canvas = await watchCanvas(page)
  await page.getByRole('heading', { name: 'Skip' }).waitFor()
  expect(await output(2).innerText()).toContain('x: 5.089')
  await output(3).getByRole('figure').waitFor()
  await tape.getByRole('button', { name: 'Go to start' }).click()
  const moment = tape.getByRole('slider', { name: 'Moment' })
  for (let step = 0; step < 7; step++) await page.keyboard.press('.')
  await eventually(() => moment.getAttribute('aria-valuetext')).toBe(BACKWARD_STEP)
  await eventually(canvas.texts).toContain('∂ 5.089')
  expect(await cell(2).locator('.cm-line.line-selected').textContent()).toContain('x.mul(w)')

  // Unfolded, this graph is large enough to be laid out in the worker.
  await cell(4).getByRole('button', { name: 'Step through its tape' }).click()
  const worker = page.waitForEvent('worker')
  await tape.getByRole('button', { name: 'Unfold all' }).click()
  expect((await worker).url()).toMatch(/^blob:/)
  await tape.getByRole('application', { name: /^Graph of 1,101 nodes/ }).waitFor()
  expect(await page.evaluate(() => 'ran' in window)).toBe(false)
  // Chromium reports a handler as soon as it is parsed, even in the sanitizer's inert document.
  expect(problems.splice(0)).toEqual([expect.stringContaining('inline event handler')])
})

test('a notebook with no usable tape exports all the same, without its metadata, and is told how to get them', async () => {
  const notebook = JSON.parse(notebookText(['process.exit(7) // never run']))
  notebook.metadata.author = notebook.cells[0].metadata.note = 'confidential'
  notebook.cells[0].metadata.tapescope = { tape: 'AAAA' }
  notebook.cells[0].outputs = [{ output_type: 'stream', name: 'stdout', text: 'printed before' }]
  const { tapescope, path, open } = folderWith({ 'a & b.ipynb': JSON.stringify(notebook) })
  const { status, stderr } = tapescope('export', 'a & b.ipynb')
  expect(status).toBe(0)
  expect(stderr).toMatch(/^The tape of cell 1 is left out, because .*\nNo tapes are saved .*tapescope run .* --output/)
  expect(readFileSync(path('a & b.html'), 'utf8')).not.toContain('confidential')
  const { page, cell, output } = await open('a & b.html')
  expect(await output(1).innerText()).toBe('printed before')
  expect(await cell(1).innerText()).toContain('// never run')
  expect(await page.title()).toBe('a & b.ipynb')
})

test('what cannot be exported is named, and nothing is overwritten', () => {
  const files = { 'a.ipynb': notebookText(['1']), 'broken.ipynb': '{', 'a.ts': '', 'old.html': 'old' }
  const { tapescope, path } = folderWith(files)
  for (const [args, message] of [
    [['none.ipynb'], 'There is no file named none.ipynb'],
    [['a.ts'], 'a.ts is not a notebook'],
    [['broken.ipynb', '-o', 'old.html'], 'broken.ipynb cannot be opened: it is not valid JSON'],
    [['a.ipynb', '-o', 'a.ipynb'], 'must end in .html'],
    [['a.ipynb', '-o', 'none/a.html'], 'its folder does not exist'],
  ] as const) {
    expect(tapescope('export', ...args)).toMatchObject({ status: 1, stderr: expect.stringContaining(message) })
  }
  for (const [name, content] of Object.entries(files)) expect(readFileSync(path(name), 'utf8')).toBe(content)
})

describe.skipIf(!JUPYTER_PYTHON)('in Jupyter', () => {
  test("a cell's tape can be stepped through inside its output", async () => {
    const jupyter = startJupyterClient()
    onTestFinished(() => jupyter.close())
    const { messages } = await jupyter.ask('call', 'execute', SKIP_CONNECTION.join('\n'))
    const { path, open } = folderWith({})
    writeFileSync(path('output.html'), messages.find(({ type }) => type === 'display_data').data['text/html'])
    const { page } = await open('output.html')
    const tape = page.frameLocator('iframe').getByRole('region', { name: 'Tape', exact: true })
    await tape.getByRole('button', { name: 'Go to start' }).click()
    for (let step = 0; step < 7; step++) await page.keyboard.press('.')
    await eventually(() => tape.getByRole('slider', { name: 'Moment' }).getAttribute('aria-valuetext')).toBe(
      BACKWARD_STEP,
    )
    await tape.getByText('0.07385').first().waitFor()
  })
})
