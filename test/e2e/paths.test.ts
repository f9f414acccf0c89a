import type { Locator } from 'playwright'
import { expect, test } from 'vitest'
import { openNotebook, PATIENTLY } from './harness.ts'
import { SKIP_CONNECTION } from './skip-connection.ts'

const rounded = (value: number) => String(Number(value.toPrecision(4)))
const percent = (share: number) => `${(100 * share).toFixed(1)}%`
const eventually = <T>(read: () => Promise<T>) => expect.poll(read, PATIENTLY)

/** Each path's route and figures, and then the remainder and the sum. */
const listed = (paths: Locator) => () => paths.locator('.paths-route, b, dt, dd').allTextContents()

test('the paths of a skip connection, a cut, 2^50 paths, and a code line that selects its op', async () => {
  const { page, tape, cell, runAll } = await openNotebook([
    ...SKIP_CONNECTION,
    'const frozen = tf.stopGradient(x)\nbackward(frozen.mul(x))',
    'let deep = x\nfor (let block = 0; block < 50; block++) deep = deep.add(deep.div(64))\nbackward(deep)',
  ])
  const paths = tape.getByRole('region', { name: 'Paths' })
  await runAll()
  const total = (1 + 1 / 64) ** 50
  const rest = total - 1 - 7 / 64
  await eventually(async () => (await listed(paths)()).filter((text) => !text.startsWith('deep'))).toEqual([
    `1 · ${percent(1 / total)}`,
    ...Array(7).fill(`${rounded(1 / 64)} · ${percent(1 / 64 / total)}`),
    'The others',
    `${rounded(rest)} · ${percent(rest / total)}`,
    'Sum of 1.126e15 paths',
    rounded(total),
  ])

  expect(new Set(await paths.locator('.paths-route').allTextContents()).size).toBe(8)

  await cell(3).getByRole('textbox').focus()
  await paths.getByText('Cut at frozen. stopGradient lets no gradient through.').waitFor()

  await cell(2).getByText('return z.tanh()').click()
  await tape.getByText('h = Tanh(z)').waitFor()
  await page.keyboard.press('ArrowUp')
  await tape.getByText('z = Mul(x, w)').waitFor()
  await cell(1).getByText('const x').click()
  await tape.getByText('x · line 1').waitFor()
  await cell(2).getByText('const tape').click()

  const direct = 2 * (Math.tanh(3) + 1.5)
  const dz = direct * (1 - Math.tanh(3) ** 2)
  const dx = direct + 2 * dz
  await eventually(listed(paths)).toEqual([
    'loss → y → x',
    `${rounded(direct)} · ${percent(direct / dx)}`,
    'loss → y → h → z → x',
    // Its fourth digit lies on a tie, which float32 may break either way.
    expect.stringMatching(`^${(2 * dz).toFixed(5).slice(0, -1)}\\d? · ${percent((2 * dz) / dx)}$`),
    'Sum of 2 paths',
    rounded(dx),
  ])
  await paths.getByRole('combobox', { name: 'Source' }).selectOption({ label: 'w' })
  await eventually(listed(paths)).toEqual([
    'loss → y → h → z → w',
    `${rounded(1.5 * dz)} · 100.0%`,
    'Sum of 1 path',
    rounded(1.5 * dz),
  ])
  await tape.getByRole('region', { name: 'Results' }).getByRole('button', { name: 'x', exact: true }).click()
  await paths.getByText('x is grey. No op in this graph leads to it from w.').waitFor()
})

test('an expression built one cell at a time is drawn, and differentiated from code and from the panel', async () => {
  const { tape, output, runAll } = await openNotebook([
    'const a = tf.scalar(2)\nconst b = tf.scalar(-3)',
    'const e = a.mul(b)\nconst d = e.add(10)',
    'const L = d.mul(a)\n;({ n: 8, L })',
    'const slopes = backward(L)\ngraph(L)\nslopes',
    'const logged = e.log()',
    'logged.neg()',
  ])
  await runAll()
  await output(4).getByText('Map(2) { a => -2, b => 4 }').waitFor()
  expect(await output(4).getByRole('figure', { name: 'Graph of L' }).locator('g').allTextContents()).toEqual([
    'aData2∂ -2',
    'bData-3∂ 4',
    'eMul-6∂ 2',
    'dAddV2(·, 10)4∂ 2',
    'LMul8∂ 1',
  ])

  await output(6).locator('summary').click()
  await tape.getByText('It starts at logged (Log), line 1.').waitFor()

  const picked = tape.getByRole('combobox', { name: 'Recording' }).locator('option:checked')
  await output(3).getByRole('button', { name: '8' }).click()
  await eventually(() => picked.textContent()).toBe('history of L · 3 ops')
  await tape.getByRole('region', { name: 'Derivation' }).getByRole('button', { name: 'd', exact: true }).click()
  await tape.getByRole('button', { name: 'Differentiate from here' }).click()
  await eventually(() => picked.textContent()).toBe('gradient of d · tape')
  await tape.getByRole('application').press('Escape')
  await eventually(listed(tape.getByRole('region', { name: 'Paths' }))).toEqual([
    'd → e → a',
    '-3 · 100.0%',
    'Sum of 1 path',
    '-3',
  ])
})
