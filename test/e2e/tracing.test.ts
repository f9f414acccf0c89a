import { expect, test } from 'vitest'
import { watchCanvas } from './canvas.ts'
import { openNotebook, PATIENTLY } from './harness.ts'

const SMALL = `const f = tf.trace(function f(x: tf.Tensor) {
  x.cos()
  return x.mul(tf.scalar(0).exp()).sin().add(x.sin())
}, { signature: [{ dtype: 'float32', shape: [null, 3] }] })
f.graphFor()`

const TRAINING = `const hidden = tf.layers.dense({ units: 8, activation: 'tanh', name: 'hidden' })
const out = tf.layers.dense({ units: 1, name: 'out' })
const optimizer = tf.train.adam(0.01)
const step = tf.trace(function step(x: tf.Tensor, y: tf.Tensor) {
  return optimizer.minimize(() => out.apply(hidden.apply(x)).sub(y).square().mean(), true)
})
const [x, y] = [tf.randomNormal([16, 2]), tf.randomNormal([16, 1])]
graph(step.graphFor(x, y))`

test('a graph is drawn before it has run, and before and after each pass', async () => {
  const { output, tape, runAll } = await openNotebook([SMALL])
  await runAll()
  const button = (name) => output(1).getByRole('button', { name })
  const cards = () =>
    output(1)
      .locator('g[role=button]')
      .evaluateAll((all) => all.map((it) => it.ariaLabel!.split(':')[0]).join(' '))
  await expect.poll(cards, PATIENTLY).toBe('x Cos Exp Mul Sin Sin_1 AddV2')
  await tape.getByText('Nothing recorded yet').waitFor()

  await button(/^dead-node/i).click()
  expect(await cards()).toBe('Exp x Mul Sin Sin_1 AddV2')
  await button('Before').last().click()
  expect(await cards()).toContain('Cos, removed')
  await button(/^common/i).click()
  expect(await cards()).toBe('x Sin Sin_1, removed AddV2')
  await button('After').click()
  await button('AddV2').press('Enter')
  expect(await output(1).locator('figcaption').innerText()).toBe(
    'AddV2 = AddV2(Sin, Sin) · f32[?,3]\nThis pass removed 1 node.',
  )
})

test('a traced step has scopes that open, and its native calls open op by op in a group', async () => {
  const { page, output, tape, runAll } = await openNotebook([TRAINING, 'for (let i = 0; i < 99; i++) step(x, y)'])
  const canvas = await watchCanvas(page)
  await runAll()
  await output(1).getByRole('button', { name: 'Open hidden' }).click()
  await output(1).getByRole('button', { name: 'hidden/MatMul' }).waitFor()
  await output(1).getByRole('button', { name: 'step', exact: true }).click()
  await output(1).getByRole('button', { name: 'Open gradients' }).waitFor()

  await expect.poll(() => tape.getByLabel('Recording').locator(':checked').innerText(), PATIENTLY).toMatch(/step 99/)
  await tape.getByRole('button', { name: 'Fit' }).click()
  await expect.poll(canvas.texts, PATIENTLY).toContain('Square')
  await canvas.click('− traced step')
  await expect.poll(canvas.texts, PATIENTLY).toEqual(expect.arrayContaining(['traced step', '8 ops']))
  expect(await canvas.texts()).not.toContain('Square')
  await tape.getByRole('application').press('Enter')
  await expect.poll(canvas.texts, PATIENTLY).toContain('− traced step')
})

test('a line of a traced step has its finding, and pauses at a breakpoint long after it was traced', async () => {
  const training = `const w = tf.variable(tf.ones([2]))
const sgd = tf.train.sgd(0.01)
const step = tf.trace((x: tf.Tensor) => sgd.minimize(() => {
  const h = x.mul(w).log()
  return h.square().sum()
}))
for (let i = 1; i < 30; i++) step(tf.fill([2], i === 21 ? 0 : 2))`
  const { page, cell, runAll } = await openNotebook([training, 'step(tf.ones([2]))'])
  await runAll()
  await expect.poll(() => cell(1).innerText(), PATIENTLY).toMatch(/At step 21, log\(0\) gave -Inf/)

  await cell(1).locator('.cm-lineNumbers').getByText('5', { exact: true }).click()
  await page.getByRole('button', { name: 'Break on 1 line' }).waitFor()
  await cell(2).getByRole('textbox').press('Control+Enter')
  await page.getByText('Paused after Square on line 5 of cell 1.').waitFor()
})
