import { readFileSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { serve } from '../server/served.ts'
import { openNotebook, openPage, PATIENTLY } from './harness.ts'

test('a tape saved from the page opens with no kernel, beside the code that made it', async () => {
  const code = `const tape = new tf.GradientTape()
const loss = tape.record(() => {
  const h = x.mul(w).tanh() // <img src=x>
  return h.add(x).square()
})
tape.gradient(loss, { x, w })`
  const live = await openNotebook(['const x = tf.variable(tf.scalar(1.5))\nconst w = tf.variable(tf.scalar(2))', code])
  await live.runAll()
  await live.tape.getByRole('region', { name: 'Results' }).getByText('∂ 5.089').waitFor()
  await live.write(2, '// edited after the run')
  const [download] = await Promise.all([
    live.page.waitForEvent('download'),
    live.tape.getByRole('button', { name: 'Save as a .tape file' }).click(),
  ])
  expect(download.suggestedFilename()).toBe('test.tape')

  const server = await serve({ 'my run.tape': readFileSync(await download.path()) }, 'my run.tape')
  onTestFinished(() => server.close())
  const { page, tape, cell } = await openPage(server)
  const h = Math.tanh(3)
  const gradient = 2 * (h + 1.5)
  await tape
    .getByText(`∂ ${(gradient * (1 + 2 * (1 - h * h))).toFixed(3)}`)
    .first()
    .waitFor()
  await tape.getByRole('tab', { name: 'Ops' }).click()
  await tape.getByRole('row').filter({ hasText: 'Tanh' }).first().click()
  const line = cell(2).locator('.cm-line.line-selected')
  await expect
    .poll(() => line.textContent(), PATIENTLY)
    .toBe(`${code.split('\n')[2]}∂ ${gradient.toFixed(2)}f32[] ${h.toFixed(4)}`)

  await tape.getByRole('tab', { name: 'Graph' }).click()
  await line.click()
  await page.keyboard.type('typed')
  expect(await cell(2).textContent()).not.toContain('typed')
  expect(await page.getByRole('button', { name: /Run all|Save as|Differentiate|across cells|Break/ }).count()).toBe(0)
})
