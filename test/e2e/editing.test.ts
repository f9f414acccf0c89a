import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Locator, Page } from 'playwright'
import { expect, test } from 'vitest'
import { openNotebook, PATIENTLY } from './harness.ts'

const textOf = (locator: Locator) => expect.poll(() => locator.innerText(), PATIENTLY)

/** Each cell's text, with `|` between cells. */
const outline = (page: Page) =>
  expect.poll(
    () =>
      page
        .getByRole('article')
        .evaluateAll((cells) =>
          cells.map((cell) => cell.querySelector<HTMLElement>('.cm-content, .markdown')!.innerText.trim()).join('|'),
        ),
    PATIENTLY,
  )

async function press(page: Page, keys: string) {
  for (const key of keys.split(' ')) await page.keyboard.press(key)
}

async function command(page: Page, text: string) {
  await press(page, 'ControlOrMeta+k')
  await page.getByRole('combobox', { name: 'Command' }).fill(text)
  await press(page, 'Enter')
}

test('completions, signatures, documentation and type warnings reach across cells', async () => {
  const { page, cell, output, runAll } = await openNotebook([
    '/** Makes it *larger*. */\nfunction enlarge(x: tf.Tensor, factor: number) { return x.mul(factor) }',
    '',
  ])
  await cell(2).getByRole('textbox').click()
  await page.keyboard.type('const size: string = enl')
  await page.getByRole('option', { name: 'enlarge', selected: true }).waitFor()
  await textOf(cell(2).locator('.cm-completionInfo')).toContain('Makes it larger.')
  await page.getByRole('option', { name: 'enlarge' }).click()
  await page.keyboard.type('(tf.scalar(2), ')
  await textOf(cell(2).locator('.signature mark')).toBe('factor: number')
  await page.keyboard.type('21).item(); size')
  await cell(2).locator('.signature').waitFor({ state: 'detached' })

  const warning = cell(2).locator('.cm-lintRange-warning')
  await textOf(warning).toBe('size')
  await warning.hover()
  await textOf(cell(2).locator('.cm-tooltip-hover')).toMatch(/not assignable to type 'string'/)
  await runAll()
  expect(await output(2).innerText()).toBe('42')

  await cell(1).getByRole('textbox').click()
  await press(page, 'ControlOrMeta+End ArrowLeft ArrowLeft ArrowLeft ArrowLeft')
  await cell(1)
    .locator('.cm-line', { hasText: 'function enlarge' })
    .hover({ position: { x: 100, y: 10 } })
  await textOf(cell(1).locator('.cm-tooltip')).toContain('Makes it larger.')
  // The answer to a key takes the place of the one under the pointer.
  await press(page, 'Shift+Tab')
  await textOf(cell(1).locator('.cm-tooltip')).toBe('(parameter) factor: number')
})

test("Jupyter's keys add, move, split, merge, cut and paste cells, and each can be undone", async () => {
  const { page, cell, output, runAll } = await openNotebook(['1\n2', '3', '4'])
  await runAll()
  await cell(1).getByRole('textbox').click()
  await press(page, 'ControlOrMeta+Home End Control+Shift+Minus')
  await outline(page).toBe('1|2|3|4')
  await textOf(output(2)).toBe('2')
  await press(page, 'Escape Shift+j Alt+ArrowDown')
  await outline(page).toBe('1|4|2|3')
  await press(page, 'x Home Shift+v')
  await outline(page).toBe('2|3|1|4')
  await textOf(output(2)).toBe('3')
  await press(page, 'Shift+m c j v')
  await outline(page).toMatch(/^2\s+3\|1\|2\s+3\|4$/)
  await press(page, 'End 2')
  await page.getByRole('heading', { name: '4', level: 2 }).waitFor()
  await press(page, 'a b ControlOrMeta+a d d')
  await outline(page).toBe('')

  await press(page, Array(10).fill('z').join(' '))
  await outline(page).toBe('1\n2|3|4')
  expect(await Promise.all([1, 2, 3].map((number) => output(number).innerText()))).toEqual(['2', '3', '4'])
  await press(page, 'Shift+z')
  await outline(page).toBe('1|2|3|4')

  await cell(4).hover()
  await cell(4)
    .getByTitle('Drag to move')
    .dragTo(cell(1), { targetPosition: { x: 100, y: 4 } })
  await outline(page).toBe('4|1|2|3')
  await press(page, 'd d')
  await textOf(page.getByRole('status', { name: 'File' })).toBe('saved')
  await page.reload()
  await cell(1).focus()
  await press(page, 'z')
  await outline(page).toBe('4|1|2|3')
})

test('cells whose inputs changed are marked and do not run, until the palette runs them', async () => {
  const { page, cell, output, write, runAll } = await openNotebook([
    'const rate = 1',
    'const twice = rate * 2; twice',
    { markdown: '## Results' },
    'twice + 1',
    'globalThis.runs = (globalThis.runs ?? 0) + 1',
  ])
  const label = (number: number) => textOf(cell(number).locator('.cell-label'))
  await runAll()
  await write(1, 'const rate = 5')
  await label(1).toBe('cell 1 · edited')
  await press(page, 'Shift+Enter')
  await label(2).toContain('stale: rate changed in cell 1')
  await label(3).toContain('stale: twice is out of date in cell 2')
  expect(await output(3).innerText()).toBe('3')
  await command(page, 'run stale')
  await textOf(output(3)).toBe('11')
  await label(3).toBe('cell 3')
  expect(await output(4).innerText()).toBe('1')

  await command(page, 'clear all')
  await output(4).waitFor({ state: 'detached' })
  await command(page, '# results')
  await command(page, 'run below')
  await textOf(output(4)).toBe('2')
  expect(await output(2).count()).toBe(0)
  await command(page, 'run above')
  await textOf(output(2)).toBe('10')
  expect(await output(4).innerText()).toBe('2')
})

test('find and replace goes through code and Markdown', async () => {
  const { page, cell } = await openNotebook(['const lr = 1, clr = lr', { markdown: 'The LR' }, 'lr'])
  const bar = page.getByRole('search', { name: 'Find in cells' })
  await cell(1).getByRole('textbox').press('ControlOrMeta+f')
  await page.keyboard.type('lr')
  await textOf(bar.getByRole('status')).toBe('1 of 5')
  await bar.getByRole('button', { name: 'Whole word' }).click()
  await bar.getByRole('textbox', { name: 'Find' }).press('Shift+Enter')
  await textOf(bar.getByRole('status')).toBe('4 of 4')
  await textOf(cell(2).locator('.match.is-active')).toBe('lr')
  await press(page, 'Tab')
  await page.keyboard.type('rate\n')
  await outline(page).toBe('const lr = 1, clr = lr|The LR|rate')
  await bar.getByRole('button', { name: 'Replace all' }).click()
  await outline(page).toBe('const rate = 1, clr = rate|The rate|rate')
  await bar.getByRole('button', { name: 'Undo' }).click()
  await outline(page).toBe('const lr = 1, clr = lr|The LR|rate')
  await bar.getByRole('button', { name: 'Regular expression' }).click()
  await bar.getByRole('textbox', { name: 'Find' }).fill('(')
  await textOf(bar.getByRole('status')).toBe('Unterminated group')
  await bar.getByRole('textbox', { name: 'Find' }).fill('c.r')
  await press(page, 'Escape 7')
  await outline(page).toBe('const lr = 1, 7 = lr|The LR|rate')
})

test('Markdown typesets maths, leaves prices and code alone, and keeps a pasted image', async () => {
  const markdown = String.raw`It costs $5 or $6, and ${'`$a$`'} is code. \[1\]

Inline $a_1 * b_1 < c$, $ d $ and \(e\).

$$
f
- g
$$

$$h$$, then **text**.

\begin{align}
i &= j \\ k &= l
\end{align}

$\href{javascript:alert(1)}{m} \nope$`
  const { page, server } = await openNotebook([{ markdown }])
  const cell = page.getByRole('article')
  await cell.locator('strong', { hasText: 'text' }).waitFor()
  const formulas = await cell.locator('.katex annotation').allTextContents()
  expect(formulas.slice(0, 5).map((tex) => tex.trim())).toEqual(['a_1 * b_1 < c', 'd', 'e', 'f\n- g', 'h'])
  expect(formulas[5]).toMatch(/^\\begin\{align\}/)
  expect(await cell.locator('.katex-display').count()).toBe(3)
  expect(await cell.locator('p').first().innerText()).toBe('It costs $5 or $6, and $a$ is code. [1]')
  expect(await cell.locator('a').count()).toBe(0)

  await cell.press('Enter')
  await cell.getByRole('textbox').evaluate(async (editor) => {
    const canvas = Object.assign(document.createElement('canvas'), { width: 7, height: 7 })
    const clipboardData = new DataTransfer()
    const blob = await new Promise<Blob>((resolve) => canvas.toBlob(resolve))
    clipboardData.items.add(new File([blob], 'a.png', { type: 'image/png' }))
    editor.dispatchEvent(new ClipboardEvent('paste', { clipboardData }))
  })
  await textOf(cell).toContain('attachment:')
  await press(page, 'Control+Enter')
  await expect.poll(() => cell.locator('img').evaluate((it: HTMLImageElement) => it.naturalWidth), PATIENTLY).toBe(7)
  await expect.poll(() => readFileSync(join(server.folder, 'test.ipynb'), 'utf8'), PATIENTLY).toContain('"image/png"')
})
