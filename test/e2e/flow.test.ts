import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Locator } from 'playwright'
import { expect, test } from 'vitest'
import { openNotebook, PATIENTLY } from './harness.ts'

const eventually = <T>(read: () => Promise<T>) => expect.poll(read, PATIENTLY)
const rounded = (value: number, digits: number) => String(Number(value.toPrecision(digits)))
const rowsOf = (table: Locator) =>
  table.locator('tbody tr').evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent)))

/** Each step multiplies a by 1 - 2·rate and b by 1 - rate, so every figure has a closed form. */
const descent = (rate: number) => `const a = tf.variable(tf.tensor([3, 4], [2], 'float64'))
const b = tf.variable(tf.scalar(2, 'float64'))
const optimizer = tf.train.sgd(${rate})
for (let step = 1; step <= 100; step++) {
  optimizer.minimize(() => a.square().sum().add(b.square().mul(0.5)))
  track({ '<b>': b })
}`
const expected = (rate: number, step: number) => {
  const [a, b] = [(1 - 2 * rate) ** (step - 1), 2 * (1 - rate) ** (step - 1)]
  return { loss: 25 * a * a + 0.5 * b * b, a: (2 * 5 * a) / Math.SQRT2, b }
}

test('the flow shows each step of a run, holds it against a pinned one, and opens the nearest tape', async () => {
  const { page, tape, runAll, write } = await openNotebook([descent(0.01)])
  await runAll()
  await tape.getByRole('tab', { name: 'Gradient flow' }).click()
  const loss = tape.getByRole('region', { name: 'Loss' })
  const depth = () => rowsOf(tape.getByRole('table', { name: 'Gradient by depth' }))
  const gradientsAt = (rate: number, step: number) => [
    ['a', rounded(expected(rate, step).a, 3)],
    ['b', rounded(expected(rate, step).b, 3)],
  ]
  await eventually(() => loss.textContent()).toContain(`step 100${rounded(expected(0.01, 100).loss, 4)}`)
  expect(await depth()).toEqual(gradientsAt(0.01, 100))
  const tracked = tape.getByRole('region', { name: 'Tracked <b>' })
  expect(await tracked.textContent()).toBe(`<b>${rounded(expected(0.01, 101).b, 4)}`)

  await tape.getByRole('button', { name: 'Pin this run' }).click()
  await tape.getByRole('button', { name: 'Unpin' }).waitFor()
  await write(1, descent(0.02))
  await runAll()
  await eventually(depth).toEqual(gradientsAt(0.02, 100))
  await tape.getByRole('slider', { name: 'Step' }).focus()
  for (const key of ['Home', 'PageDown', 'ArrowDown']) await page.keyboard.press(key)
  await eventually(depth).toEqual(gradientsAt(0.02, 17))
  const [own, pinned] = [0.02, 0.01].map((rate) => rounded(expected(rate, 17).loss, 4))
  expect(await loss.textContent()).toContain(`step 17${own} pinned ${pinned}Click to open step 16`)
  expect(await tape.getByRole('region', { name: 'Update to weight ratio' }).textContent()).toContain(
    'a 0.04, pinned 0.02',
  )

  await page.keyboard.press('Enter')
  await tape.getByRole('tab', { name: 'Graph', selected: true }).waitFor()
  const picked = tape.getByRole('combobox', { name: 'Recording' }).locator('option:checked')
  await eventually(() => picked.textContent()).toBe(`cell 1 · step 16 · ${rounded(expected(0.02, 16).loss, 3)}`)
})

const network = (scale: number, activation: string) => `const x = tf.tensor([[1, 2], [3, -1]])
const w = tf.variable(tf.tensor([[1, -1, 0], [0, -1, 1]]))
const v = tf.variable(tf.tensor([[5, 0.1], [0, 0], [0, 0.1]]))
tf.train.sgd(0.1).minimize(() => {
  const hidden = x.matMul(w).relu()
  const out = hidden.matMul(v).${activation}()
  return out.sum().mul(${scale})
})`

test('layers show their statistics and flat units, and a comparison leads to the edit', async () => {
  const { tape, runAll, write } = await openNotebook([network(1, 'tanh')])
  await runAll()
  await tape.getByRole('tab', { name: 'Gradient flow' }).click()
  const moments = (values: number[]) => {
    const mean = values.reduce((a, b) => a + b) / values.length
    return [mean, Math.hypot(...values.map((value) => value - mean)) / Math.sqrt(values.length)].map((it) =>
      rounded(it, 3),
    )
  }
  await eventually(() => rowsOf(tape.getByRole('table', { name: 'Layers' }))).toEqual([
    ['hidden · Relu', ...moments([1, 0, 2, 3, 0, 0]), expect.stringMatching(/^rms 0\.07/), '', '1 of 3 dead'],
    ['out · Tanh', ...moments([5, 0.3, 15, 0.3].map(Math.tanh)), 'rms 1', '', '1 of 2 saturated'],
  ])

  const differences = tape.getByRole('table', { name: 'Differences' })
  const compareWith = async (source: string) => {
    const before = await tape.getByRole('combobox', { name: 'Recording' }).inputValue()
    await write(1, source)
    await runAll()
    await eventually(() => tape.getByRole('combobox', { name: 'Tape B' }).inputValue()).not.toBe(before)
    await tape.getByRole('button', { name: 'Compare', exact: true }).click()
  }
  await compareWith(network(3, 'tanh'))
  await eventually(async () => (await rowsOf(differences))[0]).toEqual([
    'First difference',
    'operand of target: 1 line 7',
    'operand of target: 3 line 7',
  ])
  await compareWith(network(3, 'tanh'))
  await tape.getByText('The tapes are the same').waitFor()
  await compareWith(network(3, 'sigmoid'))
  await eventually(() => rowsOf(differences)).toEqual([
    ['First difference', 'Tanh(f32[2,2]) line 6', 'Sigmoid(f32[2,2]) line 6'],
  ])
  await differences.getByRole('button', { name: 'Tanh' }).click()
  await tape.getByRole('tab', { name: 'Graph', selected: true }).waitFor()
  await eventually(() => tape.textContent()).toMatch(/out = tanh\(/i)
})

test('the flow moves while a loop runs, and a page that stops answering does not hold the loop up', async () => {
  const { page, tape, output } = await openNotebook([
    `import { existsSync, writeFileSync } from 'node:fs'
const at = (name) => import.meta.dirname + '/' + name
const w = tf.variable(tf.scalar(1))
const optimizer = tf.train.sgd(0)
const train = (scale) => optimizer.minimize(() => w.mul(scale).sqrt())
console.log(import.meta.dirname)
while (!existsSync(at('frozen'))) train(1)
for (let step = 1; step <= 5000; step++) train(step === 2500 ? 0 : 1)
writeFileSync(at('done'), String(optimizer.iterations - 2500))`,
  ])
  await tape.getByRole('tab', { name: 'Gradient flow' }).click()
  await page.getByRole('button', { name: 'Run all' }).click()
  const progress = tape.getByText(/steps so far/)
  const seen = await progress.textContent()
  await eventually(() => progress.textContent()).not.toBe(seen)

  const folder = (await output(1).textContent())!.trim()
  const devTools = await page.context().newCDPSession(page)
  await devTools.send('Debugger.enable')
  await Promise.all([
    new Promise((paused) => devTools.once('Debugger.paused', paused)),
    devTools.send('Debugger.pause'),
  ])
  await writeFile(join(folder, 'frozen'), '')
  const read = () => readFile(join(folder, 'done'), 'utf8').catch(() => '')
  await eventually(read).not.toBe('')
  await devTools.send('Debugger.resume')

  const step = `step ${Number(await read()).toLocaleString('en-US')}`
  await tape.getByRole('button', { name: `First NaN or Inf: ${step}` }).click()
  const picked = tape.getByRole('combobox', { name: 'Recording' }).locator('option:checked')
  await eventually(() => picked.textContent()).toBe(`cell 1 · ${step} · 0`)
})
