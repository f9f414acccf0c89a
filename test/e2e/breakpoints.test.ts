import type { Page } from 'playwright'
import { expect, test } from 'vitest'
import { openNotebook, PATIENTLY } from './harness.ts'
import { SKIP_CONNECTION } from './skip-connection.ts'

const eventually = <T>(read: () => Promise<T>) => expect.poll(read, PATIENTLY)
const pauseOf = (page: Page) => page.getByRole('region', { name: 'Pause' })
const pauseText = (page: Page) => eventually(() => pauseOf(page).getByRole('status').innerText())

/** Types an expression for a number, and waits for its first digits. */
async function expectInConsole(page: Page, code: string, expected: number) {
  await page.getByRole('textbox', { name: 'Console input' }).focus()
  await page.keyboard.insertText(`'is ' + ${code}.toFixed(4)`)
  await page.keyboard.press('Enter')
  await page
    .getByRole('region', { name: 'Console' })
    .getByText(`'is ${expected.toFixed(4)}'`)
    .waitFor()
}

const h = Math.tanh(3)
const dh = 2 * (h + 1.5)

test('a line pauses both ways, through a reload, and the console has its node', async () => {
  const { page, cell, output, tape } = await openNotebook(SKIP_CONNECTION)
  await cell(2).locator('.cm-lineNumbers').getByText('5', { exact: true }).click()
  await page.getByRole('button', { name: 'Break on 1 line' }).waitFor()
  await page.getByRole('button', { name: 'Run all' }).click()
  await pauseText(page).toBe('Paused after Tanh on line 5 of cell 2. This line has a breakpoint.')
  await eventually(() => page.locator('.cm-line.line-selected').allInnerTexts()).toEqual([
    expect.stringContaining('z.tanh()'),
  ])
  await expectInConsole(page, '$node.output.item()', h)

  await page.keyboard.press('F10')
  await pauseText(page).toBe('Paused after Copy on line 7 of cell 2.')
  await page.keyboard.press('F8')
  await pauseText(page).toContain('the backward step of Tanh')
  await page.reload()
  await pauseText(page).toContain('the backward step of Tanh on line 5 of cell 2')
  const derivation = tape.getByRole('region', { name: 'Derivation' })
  await eventually(() => derivation.innerText()).toMatch(/Chain rule\s+h = Tanh\(z\)/i)
  await eventually(() => derivation.innerText()).toContain((dh * (1 - h * h)).toPrecision(4))
  expect(await cell(2).locator('.cm-lineNumbers .line-breakpoint').allInnerTexts()).toEqual(['5'])
  await expectInConsole(page, '$node.gradient.item()', dh)
  await pauseOf(page).getByRole('button', { name: 'Continue' }).click()
  await eventually(() => output(2).innerText()).toContain('{ x: 5.089, w: 0.07385 }')
  await pauseOf(page).waitFor({ state: 'detached' })

  // With nothing paused, $node is the selection, and computing with it leaves the selection alone.
  await cell(2).getByText('const y = h.add(x)').click()
  await eventually(() => derivation.innerText()).toContain('y = AddV2')
  await expectInConsole(page, '$node.gradient.mul(3).item()', 3 * dh)
  await expectInConsole(page, '$node.inputs[1].item()', 1.5)
  await derivation.getByRole('button', { name: 'Break here' }).click()
  await page.getByRole('button', { name: 'Run all' }).click()
  await pauseText(page).toContain('after Tanh')
  await page.keyboard.press('F8')
  await pauseText(page).toContain('after AddV2 on line 7')
  await page.keyboard.press('Shift+F8')
  await eventually(() => output(2).innerText()).toContain('Interrupted')

  await cell(2).getByRole('textbox').getByText('return z.tanh()').click()
  await page.keyboard.press('F9')
  await page.keyboard.press('End')
  await page.keyboard.press('Enter')
  await eventually(() => cell(2).locator('.cm-lineNumbers .line-breakpoint').allInnerTexts()).toEqual(['8'])
})

test('the menu sets breakpoints and refuses bad ones, and the variables list leads to a tensor', async () => {
  const { page, tape } = await openNotebook(['const net = { w: tf.zeros([16, 32]) }\nconst logs = net.w.log()'])
  await page.getByRole('button', { name: 'Break on nothing' }).click()
  const menu = page.getByRole('dialog', { name: 'Breakpoints' })
  await menu.getByLabel('NaN or Inf').check()
  await menu.locator('option[value=MatMul]').waitFor({ state: 'attached' })
  await menu.getByLabel('Op type').fill('matm')
  await page.keyboard.press('Enter')
  expect(await menu.getByRole('alert').innerText()).toMatch(/no op named "matm"\. Try .*MatMul/)
  await menu.getByLabel('Op type').fill('matmul')
  await page.keyboard.press('Enter')
  await menu.getByLabel('Bound for gradient above').fill('lots')
  expect(await menu.getByRole('alert').innerText()).toContain('a number above 0')
  await page.keyboard.press('Escape')
  await page.getByRole('button', { name: 'Break on NaN or Inf, MatMul' }).waitFor()

  await page.getByRole('button', { name: 'Run all' }).click()
  await pauseText(page).toBe('Paused after Log on line 2 of cell 1. Inf first appears in its output.')
  await tape.getByRole('tab', { name: 'Variables' }).click()
  const cells = () => tape.getByRole('table', { name: 'Variables' }).getByRole('cell').allInnerTexts()
  await eventually(cells).toEqual(['net.w', 'tensor', 'f32[16,32]', 'CPU:0', '2 KB'])
  await page.keyboard.press('F8')
  await tape.getByText('2 tensors · 4 KB on CPU:0').waitFor()
  await pauseOf(page).waitFor({ state: 'detached' })
  await tape.getByRole('button', { name: 'logs' }).click()
  await tape.getByRole('tab', { name: 'Tensor', selected: true }).waitFor()
  await eventually(() => tape.getByRole('region', { name: 'Derivation' }).innerText()).toContain('logs = Log')
})
