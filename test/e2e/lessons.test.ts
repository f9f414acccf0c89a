import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Locator } from 'playwright'
import { expect, test } from 'vitest'
import { openNotebook, PATIENTLY } from './harness.ts'

const textOf = (locator: Locator) => expect.poll(() => locator.innerText(), PATIENTLY)

test('the start page offers the lessons, and one is copied, solved, and found again as it was left', async () => {
  const { page, server, output, write, cell, runAll } = await openNotebook()
  const offered = page.getByRole('navigation', { name: 'Lessons' }).getByRole('button')
  await expect.poll(() => offered.count(), PATIENTLY).toBe(12)
  const last = (await offered.last().boundingBox())!
  expect(last.y + last.height).toBeLessThan(720)

  await offered.first().click()
  await page.getByRole('heading', { name: '1. A derivative and a tape' }).waitFor()
  expect(readdirSync(join(server.folder, 'lessons'))).toEqual(['01-tape.ipynb', 'exercise.ts'])
  await runAll()
  await textOf(output(5)).toContain('Not yet')

  const fold = page.getByRole('group').filter({ has: page.getByText('Solution', { exact: true }) })
  expect(await fold.locator('pre').isVisible()).toBe(false)
  await fold.locator('summary').press('Enter')
  await write(4, `// mine\n${await fold.locator('pre').innerText()}`)
  await page.keyboard.press('Shift+Enter')
  await cell(5).getByRole('textbox').press('Shift+Enter')
  await textOf(output(5)).toContain('Solved')
  const copy = join(server.folder, 'lessons', '01-tape.ipynb')
  await expect.poll(() => readFileSync(copy, 'utf8'), PATIENTLY).toContain('// mine')

  await page.keyboard.press('ControlOrMeta+k')
  await page.getByRole('combobox', { name: 'Command' }).fill('lesson 7 digit')
  await page.keyboard.press('Enter')
  await page.getByRole('heading', { name: '7. Training a digit classifier' }).waitFor()
  await cell(1).getByRole('textbox').press('Shift+Enter')
  await textOf(output(1)).toContain('[20,28,28]')

  await page.getByRole('button', { name: 'Lessons' }).click()
  await page.getByRole('menuitem', { name: '1. A derivative and a tape' }).click()
  await page.waitForURL(/01-tape/)
  await cell(4).scrollIntoViewIfNeeded()
  await textOf(cell(4)).toContain('// mine')
})

test('a lesson that cannot be copied says why', async () => {
  const { page, server, problems } = await openNotebook()
  writeFileSync(join(server.folder, 'lessons'), 'a file')
  await page.getByRole('button', { name: 'The chain rule' }).click()
  await textOf(page.getByRole('alert')).toContain('a folder named lessons, and a file has that name')
  expect(problems.splice(0)).toEqual([expect.stringContaining('status of 400')])
})
