import { expect, test } from 'vitest'
import { openNotebook, PATIENTLY } from './harness.ts'

test('one element is followed through a matrix product, transposed or not, and through forward mode', async () => {
  const { tape, cell, runAll } = await openNotebook([
    `const a = tf.tensor([[1, 2, 3], [4, 5, 6]])
const b = tf.tensor([[7, 8], [9, 10], [11, 12]])
const [at, bt] = [a.transpose(), b.transpose()]
const g = tf.tensor([[2, -3], [5, 13]])
const tape = new tf.GradientTape()
tape.watch([a, b, at, bt])
tape.gradient(tape.record(() => {
  const plain = a.matMul(b)
  const turned = tf.matMul(at, bt, true, true)
  return plain.add(turned).mul(g).sum()
}), [a, b, at, bt])`,
    `const acc = new tf.ForwardAccumulator(a, tf.fill([2, 3], 0.5))
acc.record(() => {
  const scaled = a.mul(tf.tensor([10, 20, 30]))
  return scaled
})`,
  ])
  await runAll()
  const visit = (number: number, name: string) =>
    cell(number)
      .locator('.cm-line', { hasText: `const ${name}` })
      .click()
  const lastRows = (name: string) => {
    const rows = tape.getByRole('group', { name: `To ${name}`, exact: true }).locator('tr')
    return expect.poll(async () => (await rows.allTextContents()).slice(-2), PATIENTLY)
  }

  await visit(1, 'plain')
  await tape.getByLabel('Index on axis 0').fill('1')
  await tape.getByLabel('Axis 1 of a', { exact: true }).fill('2')
  await lastRows('a').toEqual([`element∂a[]${5 * 11 + 13 * 12}`, '= 5·11 + 13·12'])
  await lastRows('b').toEqual([`element∂b[]${2 * 1 + 5 * 4}`, '= 2·1 + 5·4'])

  await visit(1, 'turned')
  await tape.getByLabel('Axis 0 of bt').fill('1')
  await tape.getByLabel('Axis 1 of bt').fill('2')
  await lastRows('at').toEqual([`element∂at[]${5 * 7 + 13 * 8}`, '= 5·7 + 13·8'])
  await lastRows('bt').toEqual([`element∂bt[]${-3 * 3 + 13 * 6}`, '= (-3)·3 + 13·6'])

  await visit(2, 'scaled')
  await tape.getByText('scaled = Mul').waitFor()
  await tape.getByLabel('Index on axis 1').fill('2')
  const tangent = tape.getByRole('group', { name: 'Tangent of the element' }).locator('annotation')
  await expect
    .poll(() => tangent.textContent(), PATIENTLY)
    .toContain('\\text{[1,2]} = {0.5} \\cdot {30} + {0} \\cdot {6} = 15')
})
