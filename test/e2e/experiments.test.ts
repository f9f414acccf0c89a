import type { Locator } from 'playwright'
import { expect, test } from 'vitest'
import { openNotebook, PATIENTLY } from './harness.ts'
import { SKIP_CONNECTION } from './skip-connection.ts'

const eventually = <T>(read: () => Promise<T>) => expect.poll(read, PATIENTLY)

/** The cells of each row of an experiment's table, as numbers where they are. */
const rowsOf = (experiment: Locator) => async () => {
  const rows = await experiment
    .locator('tbody tr')
    .evaluateAll((all) => all.map((row) => [...row.children].map((cell) => cell.textContent)))
  return rows.map((row) => row.filter(Boolean).map((text) => (Number.isNaN(Number(text)) ? text : Number(text))))
}

/** Matches a number that is shown with this many significant digits. */
const shownAs = (value: number, digits: number) =>
  expect.closeTo(value, digits - 2 - Math.floor(Math.log10(Math.abs(value))))

/** The skip connection's loss, and its slopes by x and w. */
function byFormula(x: number, w: number) {
  const h = Math.tanh(x * w)
  return {
    loss: (h + x) ** 2,
    dx: 2 * (h + x) * (1 + (1 - h * h) * w),
    dw: 2 * (h + x) * (1 - h * h) * x,
    dy: 2 * (h + x),
  }
}

test('a tape is checked, changed, cut and narrowed, and its variables stay', async () => {
  const { page, tape, cell, runAll } = await openNotebook(SKIP_CONNECTION)
  const experiment = tape.getByRole('region', { name: 'Experiment' })
  const [rows, was] = [rowsOf(experiment), byFormula(1.5, 2)]
  await runAll()

  await tape.getByRole('button', { name: 'Check numerically' }).click()
  await experiment.getByText('Every rule agrees with finite differences, in 7 backward steps.').waitFor()
  await eventually(rows).toEqual([
    ['∂x', shownAs(was.dx, 7), shownAs(was.dx, 7), 'agree'],
    ['∂w', shownAs(was.dw, 7), shownAs(was.dw, 7), 'agree'],
  ])
  await cell(2).getByText('return z.tanh()').click()
  await eventually(rows).toEqual([
    ['∂h', shownAs(was.dy, 7), shownAs(was.dy, 7), 'agree'],
    ['What Tanh sends on'],
    ['to z', shownAs(was.dw / 1.5, 7), shownAs(was.dw / 1.5, 7), 'agree'],
  ])

  await experiment.getByRole('button', { name: 'Check the whole tape' }).click()
  await experiment.getByRole('button', { name: '∂w' }).click()
  await experiment.getByRole('button', { name: 'What if' }).click()
  await experiment.getByRole('textbox', { name: 'Number' }).fill('a quarter')
  await experiment.getByText('Type a number').waitFor()
  await experiment.getByRole('textbox', { name: 'Number' }).fill('0.25')
  await page.keyboard.press('Enter')
  const now = byFormula(1.5, 0.25)
  const compared = (name, key) => [name, shownAs(was[key], 5), shownAs(now[key], 5), expect.any(String)]
  await eventually(rows).toEqual([
    ['loss', shownAs(was.loss, 5), shownAs(now.loss, 5), `${Math.round(100 * (1 - now.loss / was.loss))}%`],
    ['w', 2, 0.25, '88%'],
    compared('∂w', 'dw'),
    compared('∂x', 'dx'),
  ])

  await cell(2).getByText('const y').click()
  await experiment.getByRole('button', { name: 'Cut to h' }).click()
  await eventually(async () => (await rows()).slice(-2)).toEqual([
    ['∂x', shownAs(was.dx, 5), shownAs(now.dy, 5), expect.any(String)],
    ['∂w', shownAs(was.dw, 5), 'null'],
  ])
  await experiment.getByRole('button', { name: 'Take back w = 0.25' }).click()
  await eventually(async () => (await rows())[0]).toEqual(['loss', shownAs(was.loss, 5), shownAs(was.loss, 5), 'none'])
  await experiment.getByRole('textbox', { name: 'Number' }).fill('-inf')
  await page.keyboard.press('Enter')
  await eventually(async () => (await rows())[0]).toEqual(['loss', shownAs(was.loss, 5), 'Inf'])

  // In bfloat16, tanh(3) is 255/256, which leaves little of 1 − tanh².
  await experiment.getByRole('button', { name: 'Precision' }).click()
  await experiment.getByRole('button', { name: 'bfloat16' }).click()
  await experiment.getByText(/The gradient for z from Tanh on line 5 loses accuracy/).waitFor()
  const narrowed = 1.5 * 5 * (1 - (255 / 256) ** 2)
  await eventually(async () => (await rows())[2]).toEqual(['∂w', shownAs(was.dw, 5), shownAs(narrowed, 3), '21%'])

  await page.getByRole('textbox', { name: 'Console input' }).fill('`x and w are ${x.item()} ${w.item()}`')
  await page.keyboard.press('Enter')
  await page.getByRole('region', { name: 'Console' }).getByText('x and w are 1.5 2').waitFor()
})

test('a wrong custom gradient is named, and a gradient that underflows in float16', async () => {
  const { tape, runAll } = await openNotebook([
    `const cube = tf.customGrad((x) => ({ value: x.pow(3), gradFunc: (dy) => dy.mul(x.square().mul(2)) }))
const w = tf.variable(tf.tensor([0.5, 2]))
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  const cubed = cube(w)
  const scaled = cubed.mul(1e-4)
  return scaled.sum().mul(1e-4)
})
tape.gradient(loss, w)`,
  ])
  const experiment = tape.getByRole('region', { name: 'Experiment' })
  await runAll()
  await tape.getByRole('button', { name: 'Check numerically' }).click()
  await eventually(() => experiment.getByRole('status').textContent()).toMatch(
    /^At backward step 4 of 4, the rule of CustomGradient on line \d disagrees: it sends 5e-9 to w\[0\], where finite differences give 7.5e-9.$/,
  )
  await eventually(rowsOf(experiment)).toEqual([['∂w[1]', shownAs(8e-8, 6), shownAs(12e-8, 6), 'disagree']])

  await experiment.getByRole('button', { name: 'Precision' }).click()
  await eventually(() => experiment.getByRole('status').textContent()).toBe(
    'The gradient for cubed from Mul on line 6 underflows in 2 of 2 elements: 1e-8 becomes 0.',
  )
  await experiment.getByRole('button', { name: 'Elements of ∂w' }).click()
  await eventually(async () => (await rowsOf(experiment)()).slice(2)).toEqual([
    ['[1]', 8e-8, 0],
    ['[0]', 5e-9, 0],
  ])
  await experiment.getByRole('button', { name: 'Mul on line 6' }).click()
  await tape.getByText(/scaled = Mul\(cubed/).waitFor()
})
