import { expect, test } from 'vitest'
import { watchCanvas } from './canvas.ts'
import { openNotebook, PATIENTLY } from './harness.ts'

const eventually = <T>(read: () => Promise<T>) => expect.poll(read, PATIENTLY)

const READ_OUT = `const w = tf.variable(tf.tensor([1, 2]))
const bias = tf.variable(tf.scalar(0.5))
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  const scores = w.div(3).tanh()
  const values = scores.arraySync()
  const sorted = tf.tensor(values.toReversed())
  return sorted.add(bias).square().mean()
})
tape.gradient(loss, { w, bias })`

const MODEL = `const w = tf.variable(tf.ones([3]))
const adam = tf.train.adam(0.01)
let before`

const NAN_AT_STEP_30 = `for (let step = 1; step <= 60; step++) {
  const x = tf.tensor([2, 3, step === 30 ? 0 : 4])
  if (step === 30) before = w.arraySync()
  adam.minimize(() => {
    const scaled = x.mul(w)
    const logs = scaled.log()
    return tf.where(x.greater(0), logs, 0).sum()
  })
}`

test('a cut shows under its cell, in the gutter, in its tab and on the graph, until it is mended', async () => {
  const { page, tape, cell, write, runAll } = await openNotebook([READ_OUT, 'tf.scalar(1).exp()'])
  const canvas = await watchCanvas(page)
  const listed = cell(1).getByRole('list', { name: 'Findings' })
  await runAll()
  await listed.getByText(/w gets no gradient: scores was read out to JavaScript/).waitFor()

  await tape.getByRole('tab', { name: 'Findings 1' }).click()
  await tape
    .getByRole('region', { name: /^Findings of/ })
    .getByText('No gradient', { exact: true })
    .waitFor()

  await cell(1)
    .getByTitle(/^No gradient: w gets/)
    .click()
  await tape.getByRole('group', { name: 'Finding' }).getByText('No gradient', { exact: true }).waitFor()
  await eventually(canvas.texts).toEqual(expect.arrayContaining(['w', 'scores', 'sorted', 'loss', '!']))

  await write(1, READ_OUT.replace('tf.tensor(values.toReversed())', 'scores.reverse()'))
  await runAll()
  await listed.waitFor({ state: 'detached' })
  await eventually(() =>
    cell(1)
      .getByTitle(/^No gradient/)
      .count(),
  ).toBe(0)
})

test('one click goes to the step and op of a NaN, and another restores the state before it', async () => {
  const { page, tape, cell, runAll } = await openNotebook([MODEL, NAN_AT_STEP_30], { colorScheme: 'dark' })
  const listed = cell(2).getByRole('list', { name: 'Findings' })
  const evaluate = async (code: string, answer: string) => {
    await page.getByRole('textbox', { name: 'Console input' }).fill(code)
    await page.keyboard.press('Enter')
    await page.getByRole('region', { name: 'Console' }).getByText(answer).waitFor()
  }
  await runAll()
  await listed.getByText(/^At step 30, 0 × Inf gave NaN in element \[2\]/).waitFor()
  await listed.getByRole('button', { name: /^Show/ }).click()
  await tape.getByText(/logs = Log\(scaled/).waitFor()
  expect(await tape.getByRole('combobox', { name: 'Recording' }).locator(':checked').textContent()).toContain('step 30')
  await tape.getByRole('row', { name: '= leaves ∂scaled[2] NaN' }).waitFor({ state: 'attached' })

  await listed.getByRole('button', { name: 'Restore to before this step' }).click()
  const notice = tape.getByRole('status', { name: 'Restored' })
  await notice.getByText('Restored 1 variable, 1 optimizer and the random state to before step 30.').waitFor()
  await evaluate(
    '[`${w.arraySync()}` === `${before}`, adam.iterations, ...$batch.x.arraySync()].join()',
    'true,29,2,3,0',
  )

  await notice.getByRole('button', { name: 'Undo' }).click()
  await notice.waitFor({ state: 'detached' })
  await evaluate('[w.arraySync()[2], adam.iterations].join()', 'NaN,60')
})
