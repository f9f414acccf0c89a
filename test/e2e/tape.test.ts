import type { Locator } from 'playwright'
import { expect, test } from 'vitest'
import { watchCanvas } from './canvas.ts'
import { openNotebook, openPage, PATIENTLY } from './harness.ts'
import { SKIP_CONNECTION } from './skip-connection.ts'

/** A number as the viewer rounds it, worked out here without the viewer's code. */
const rounded = (value: number, digits = 4) => String(Number(value.toPrecision(digits)))
const eventually = <T>(read: () => Promise<T>) => expect.poll(read, PATIENTLY)

/** The text of each cell of each row. A typeset formula gives its TeX. */
function rowsOf(table: Locator) {
  return table
    .locator('tbody tr')
    .evaluateAll((rows) =>
      rows.map((row) => [...row.children].map((cell) => (cell.querySelector('annotation') ?? cell).textContent)),
    )
}

test('graph, code, table, timeline and chain rule agree on the numbers of a skip connection', async () => {
  const h = Math.tanh(1.5 * 2)
  const y = h + 1.5
  const dz = 2 * y * (1 - h * h)
  const [dx, dw] = [2 * y + dz * 2, dz * 1.5]

  const { page, tape, cell, runAll } = await openNotebook(SKIP_CONNECTION, { viewport: { width: 1600, height: 960 } })
  const canvas = await watchCanvas(page)
  await tape.getByText('Nothing recorded yet').waitFor()
  await runAll()
  const gradients = [dx, dw, dz, 2 * y].map((gradient) => `∂ ${rounded(gradient)}`)
  const expected = ['x', 'w', 'z', 'h', 'y', 'loss', 'Tanh', 'CPU:1', rounded(h), rounded(y * y), ...gradients]
  await eventually(canvas.texts).toEqual(expect.arrayContaining(expected))
  expect(await canvas.texts()).not.toContain('Copy')

  await canvas.click('h')
  const line = cell(2).locator('.cm-line.line-selected')
  await eventually(() => line.textContent()).toContain('return z.tanh()')
  await eventually(() => line.locator('.line-value').textContent()).toBe(`f32[] ${rounded(h)}`)
  expect(await line.locator('.line-gradient').textContent()).toBe(`∂ ${rounded(2 * y)}`)
  await eventually(() => rowsOf(tape.getByRole('group', { name: 'To z' }))).toEqual([
    ['arrives', '∂loss/∂h', rounded(2 * y)],
    ['× local', expect.stringContaining(rounded(h, 5)), rounded(1 - h * h)],
    ['= leaves', '∂loss/∂z', rounded(dz)],
  ])
  expect(await rowsOf(tape.getByRole('region', { name: 'Value and gradient' }))).toEqual([
    ['h', 'f32[]', rounded(h, 5)],
    ['∂h', 'f32[]', rounded(2 * y, 5)],
  ])

  await canvas.click('x')
  await eventually(() => rowsOf(tape.getByRole('table', { name: 'Sum over uses' }))).toEqual([
    ['from', 'y AddV2', rounded(2 * y)],
    // Its fourth digit lies on a tie, which float32 may break either way.
    ['+ from', 'z Mul', expect.stringContaining((2 * dz).toFixed(5).slice(0, -1))],
    ['= sum', '∂x', rounded(dx)],
  ])
  await page.keyboard.press('ArrowRight')
  await eventually(() => line.textContent()).toContain('const z = x.mul(w)')

  const slider = tape.getByRole('slider', { name: 'Moment' })
  await page.keyboard.press(']')
  await page.keyboard.press(',')
  await eventually(() => slider.getAttribute('aria-valuetext')).toBe('backward, step 3 of 4')
  await eventually(canvas.texts).toEqual(expect.arrayContaining([`∂ ${rounded(2 * y)} so far`, '∂ not yet']))
  await tape.getByRole('button', { name: 'Play' }).click()
  await eventually(canvas.texts).toContain(`∂ ${rounded(dw)}`)
  await tape.getByRole('button', { name: 'Go to start' }).click()
  await eventually(canvas.texts).not.toContain(rounded(h))

  await tape.getByRole('tab', { name: 'Ops' }).click()
  await tape.getByRole('cell', { name: 'Square', exact: true }).click()
  await eventually(() => line.textContent()).toContain('return y.square()')
  const rows = (await rowsOf(tape.getByRole('table', { name: 'Ops' }))).map((row) => row.slice(1))
  expect(rows).toContainEqual(['h', 'Tanh', 'f32[]', rounded(h), rounded(2 * y), 'CPU:1', 'scope', '5', 'forward'])
  expect(rows).toContainEqual(['∂z', 'TanhGrad', 'f32[]', rounded(dz), '', 'CPU:1', 'gradient', '5', 'backward'])
})

test('tensors: statistics, elements, an undone broadcast, and the way back to an earlier cell', async () => {
  const { page, tape, cell, output, runAll } = await openNotebook([
    'const a = tf.range(0, 60).reshape([10, 6])',
    `const b = tf.variable(tf.tensor([1, 2, 3, 4, 5, 6]))
const tape = new tf.GradientTape()
const total = tape.record(() => {
  const p = a.mul(b)
  return p.square().sum()
})
tape.gradient(total, b)`,
    'const signs = tf.tensor([1, -1, 0])',
    'const logs = signs.log()\nlogs.neg().neg()',
  ])
  const canvas = await watchCanvas(page)
  await runAll()
  await eventually(canvas.texts).toContain('NaN ×1, Inf ×1')

  await cell(2).getByRole('textbox').click()
  await canvas.click('p')
  const p = Array.from({ length: 60 }, (_, index) => index * ((index % 6) + 1))
  const mean = p.reduce((sum, it) => sum + it) / 60
  const rms = Math.hypot(...p) / Math.sqrt(60)
  await eventually(() => rowsOf(tape.getByRole('region', { name: 'Value and gradient' }))).toEqual(
    expect.arrayContaining([
      ['max', '354', '708'],
      ['mean', rounded(mean), rounded(2 * mean)],
      ['rms', rounded(rms), rounded(2 * rms)],
    ]),
  )
  await tape.getByLabel('Index on axis 0').fill('7')
  await tape.getByLabel('Index on axis 1').fill('4')
  const picked = tape.getByRole('region', { name: 'Elements' }).getByRole('button', { pressed: true })
  await eventually(() => picked.locator('span').allTextContents()).toEqual(['230', '460'])
  const column = Array.from({ length: 10 }, (_, row) => 2 * 5 * (6 * row + 4) ** 2).reduce((sum, it) => sum + it)
  await eventually(() => rowsOf(tape.getByRole('group', { name: 'To b' }))).toEqual([
    ['arrives', '∂p[7,4]', '460'],
    ['× local', expect.stringContaining('46'), '46'],
    ['= leaves', expect.any(String), String(460 * 46)],
    ['Σ axis 0', '∂b[4]', String(column)],
  ])

  await canvas.click('a')
  await tape.getByRole('button', { name: 'Show where it was made' }).click()
  await tape.getByText('a = Reshape').waitFor()
  await output(4).locator('summary').click()
  await eventually(() => tape.locator('.inspector-grid span').allTextContents()).toEqual(['0', 'NaN', '-Inf'])
  await eventually(canvas.texts).toContain('Data')
  await tape.getByText('It starts at logs (Log), line 1.').waitFor()
  await tape.getByRole('button', { name: 'Find the first NaN' }).click()
  await tape.getByText('logs = Log(signs)').waitFor()
  await tape.getByText('The NaN starts here').waitFor()
})

test('steps stream in while a cell trains, a picked one stays, and a second tab sees the last tape', async () => {
  const { page, server, tape, cell } = await openNotebook([
    `const w = tf.variable(tf.scalar(8))
const optimizer = tf.train.sgd(0.25)
while (true) optimizer.minimize(() => w.square())`,
    `w.assign(tf.scalar(8))
for (let step = 0; step < 5; step++) optimizer.minimize(() => w.square())
w.abs().item()`,
  ])
  const picker = tape.getByRole('combobox', { name: 'Recording' })
  const step = async (from = picker) => {
    const label = await from.locator('option:checked').textContent()
    return Number(/step ([\d,]+)/.exec(label!)?.[1].replaceAll(',', ''))
  }
  await page.getByRole('button', { name: 'Run all' }).click()
  await eventually(step).toBeGreaterThan(100)
  const earlier = await step()
  await eventually(step).toBeGreaterThan(earlier)

  await picker.selectOption({ label: 'cell 1 · step 2 · 16' })
  const results = tape.getByRole('region', { name: 'Results' })
  await eventually(() => rowsOf(results)).toContainEqual(['w', '∂ 8', 'f32[]', '4'])
  const notice = await tape.getByRole('note').textContent()
  expect(notice).toMatch(/Kept \d+ of [\d,]+ recordings/)
  await eventually(() => tape.getByRole('note').textContent()).not.toBe(notice)
  expect(await step()).toBe(2)
  await tape.getByRole('button', { name: 'Follow latest' }).click()
  await eventually(step).toBeGreaterThan(earlier)

  await page.getByRole('button', { name: 'Interrupt' }).click()
  await eventually(() => page.locator('article[aria-busy=true]').count()).toBe(0)
  await cell(2).getByRole('textbox').press('Shift+Enter')
  await eventually(() => rowsOf(results)).toContainEqual(['w', '∂ 1', 'f32[]', '0.5'])
  const late = await openPage(server)
  await eventually(() => step(late.tape.getByRole('combobox', { name: 'Recording' }))).toBe(5)
})

test('a long tape is laid out in a worker, opens at its result, and lists only the rows in view', async () => {
  const { page, tape, runAll } = await openNotebook([
    `const x = tf.variable(tf.scalar(0))
const tape = new tf.GradientTape()
const end = tape.record(() => {
  let sum = x
  for (let count = 0; count < 1000; count++) sum = sum.add(x).add(1)
  return sum.neg()
})
tape.gradient(end, x)`,
  ])
  const canvas = await watchCanvas(page)
  await runAll()
  await tape.getByRole('button', { name: 'Unfold all' }).click()
  await tape.getByRole('application', { name: 'Graph of 2,002 nodes' }).waitFor()
  await eventually(canvas.texts).toEqual(expect.arrayContaining(['end', '-1000']))
  expect((await canvas.texts()).length).toBeLessThan(100)
  await tape.getByRole('button', { name: 'Fit' }).click()
  await eventually(canvas.texts).toEqual([])
  await tape.getByRole('region', { name: 'Results' }).getByRole('button', { name: 'x', exact: true }).click()
  await eventually(canvas.texts).toContain('∂ -1001')

  await tape.getByRole('tab', { name: 'Ops' }).click()
  const table = tape.getByRole('table', { name: 'Ops' })
  expect(Number(await table.getAttribute('aria-rowcount'))).toBeGreaterThan(2001)
  expect(await table.getByRole('row').count()).toBeLessThan(60)
})

test('the chain rule shows both factors of a 0 × Inf', async () => {
  const code = `const x = tf.scalar(0)
tf.grad((x) => {
  const logged = x.log()
  return tf.where(x.greater(0), logged, 0)
})(x)`
  const { page, tape, runAll } = await openNotebook([code], { viewport: { width: 1600, height: 960 } })
  const canvas = await watchCanvas(page)
  await runAll()
  await eventually(canvas.texts).toContain('logged')
  await canvas.click('logged')
  await eventually(async () => (await rowsOf(tape.getByRole('group', { name: /^To / }))).map((row) => row[2])).toEqual([
    '0',
    'Inf',
    'NaN',
  ])
})
