import { readFileSync } from 'node:fs'
import type { Locator } from 'playwright'
import { expect, onTestFinished, test } from 'vitest'
import { serve } from '../server/served.ts'
import { openNotebook, openPage, PATIENTLY } from './harness.ts'

async function rowsOf(tape: Locator, name: string) {
  const rows = await tape.getByRole('table', { name }).locator('tbody tr').allInnerTexts()
  return rows.map((row) => row.split('\t').map((cell) => cell.trim()))
}

const lanesOf = (tape: Locator) => tape.getByRole('list', { name: 'Lanes' }).getByRole('listitem').allInnerTexts()

test('the Devices tab has lanes, waits, copies and memory, and each op says why it ran there', async () => {
  const { page, tape, runAll, cell } = await openNotebook([
    `const x = tf.ones([64, 64])
const queue = new tf.Executor({ async: true })
for (let i = 0; i < 6; i++) tf.withExecutor(queue, () => tf.device('CPU:1', () => x.exp()))
const kept = x.to('CPU:2')`,
  ])
  await tape.getByRole('tab', { name: 'Devices' }).click()
  await tape.getByText('No op has run here yet').waitFor()
  await runAll()
  await expect.poll(() => lanesOf(tape), PATIENTLY).toEqual(['CPU:0', 'CPU:1', 'CPU:2'])
  expect(await rowsOf(tape, 'Copies')).toEqual([
    ['CPU:0 → CPU:1', 'implicit', '3', '6', '96 KB'],
    ['CPU:0 → CPU:2', 'explicit', '4', '1', '16 KB'],
  ])
  const time = expect.stringMatching(/\d [µm]?s$/)
  await expect
    .poll(async () => (await rowsOf(tape, 'Devices')).slice(1), PATIENTLY)
    .toEqual([
      ['CPU:1', '12', time, time, '192 KB', '0 B'],
      ['CPU:2', '1', time, '0', '16 KB', '16 KB'],
    ])

  const [caption, inspector] = [
    tape.getByRole('status', { name: 'Op' }),
    tape.getByRole('group', { name: 'Inspector' }),
  ]
  await tape.getByRole('button', { name: 'CPU:0 → CPU:1' }).click()
  await inspector.getByText('Copied from CPU:0 to CPU:1 implicitly').waitFor()
  expect(await caption.textContent()).toMatch(
    /^Copy on CPU:1 \(implicit\) · line 3 · 16 KB from CPU:0 · ran .* · waited/,
  )
  const lanes = tape.getByRole('application', { name: 'Ops over time' })
  await lanes.press('ArrowRight')
  await inspector.getByText('Ran on CPU:1, which the enclosing tf.device scope names.').waitFor()

  await tape.getByRole('combobox', { name: 'Spacing' }).selectOption('order')
  await lanes.press('+')
  await tape.getByRole('button', { name: 'Show all' }).click()
  const box = (await lanes.boundingBox())!
  await page.mouse.click(box.x + 12, box.y + 46)
  await expect.poll(() => caption.textContent(), PATIENTLY).toMatch(/ on CPU:0 \(default\) · line 1/)

  await tape.getByRole('tab', { name: 'Ops' }).click()
  expect(await tape.getByRole('table', { name: 'Ops' }).getByRole('row').last().innerText()).toMatch(
    /CPU:2\s*asked for/,
  )
  await cell(1).getByText('was copied 6 times from CPU:0 to CPU:1, 96 KB in all').waitFor()
})

test('a parallel tensor opens one component at a time, live and from a saved tape', async () => {
  const live = await openNotebook([
    `const parallel = new tf.ParallelDevice(['CPU:1', 'CPU:2'])
const p = parallel.pack([tf.tensor([1, 2]), tf.tensor([30, 40, 50])])
tf.device(parallel.name, () => tf.grad((x) => x.square().sum())(p))`,
  ])
  await live.runAll()
  const [download] = await Promise.all([
    live.page.waitForEvent('download'),
    live.tape.getByRole('button', { name: 'Save as a .tape file' }).click(),
  ])
  const server = await serve({ 'run.tape': readFileSync(await download.path()) }, 'run.tape')
  onTestFinished(() => server.close())

  for (const { tape } of [live, await openPage(server)]) {
    await tape.getByRole('tab', { name: 'Devices' }).click()
    await expect.poll(() => lanesOf(tape), PATIENTLY).toEqual(['CPU:0', 'CPU:1', 'CPU:2'])
    await tape.getByRole('tab', { name: 'Ops' }).click()
    await tape.getByRole('row').filter({ hasText: 'Square' }).click()
    await expect
      .poll(() => rowsOf(tape, 'Components'), PATIENTLY)
      .toEqual([
        ['CPU:1', '1 … 4'],
        ['CPU:2', '900 … 2500'],
      ])
    await tape.getByRole('tab', { name: 'Tensor' }).click()
    const reading = () => tape.getByRole('figure', { name: 'Value' }).getByRole('status').innerText()
    await expect.poll(reading, PATIENTLY).toBe('[0] 1')
    await tape.getByRole('table', { name: 'Components' }).getByRole('button', { name: 'CPU:2' }).click()
    await expect.poll(reading, PATIENTLY).toBe('[0] 900')
    await tape.getByRole('heading', { name: /Statistics\s*f32\[3\]/ }).waitFor()
    await tape.getByRole('group', { name: 'Component' }).getByRole('button', { name: 'CPU:1' }).click()
    await expect.poll(reading, PATIENTLY).toBe('[0] 1')
  }
})
