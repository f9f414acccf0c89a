import axe from 'axe-core'
import type { Page } from 'playwright'
import { expect, test } from 'vitest'
import { openNotebook, PATIENTLY } from './harness.ts'

const CELLS = [
  { markdown: '# A notebook\nWith $x^2$ and [a link](#A-notebook).' },
  `plot({ loss: [3, 2, 1] })
display([{ rate: 0.1, loss: 3 }, { rate: 0.01, loss: 5 }])
image(tf.eye(4))
for (const _ of progress(3));
slider({ label: 'x', min: 0, max: 2 }, (x) => x + 1)
graph(tf.scalar(2).exp())
tf.randomNormal([8, 8])`,
  'tf.trace((x) => x.square().add(0)).graphFor(tf.scalar(1))',
  `const w = tf.variable(tf.fill([3, 2], 0.5).mul([1, 0]), true, 'w')
const sgd = tf.train.sgd(0.1)
for (let step = 0; step < 5; step++) sgd.minimize(() => tf.ones([4, 3]).matMul(w).sqrt().mean())`,
  'tf.ones([2]).add(tf.ones([3]))',
]

/** Each as "where: rule: element". */
async function violationsIn(page: Page, where: string) {
  await page.evaluate(`globalThis.axe ?? void (() => { ${axe.source} })()`)
  await page.evaluate(() => document.getAnimations().forEach((it) => it.finish()))
  const { violations } = await page.evaluate(() => (globalThis as any).axe.run() as Promise<axe.AxeResults>)
  return violations.flatMap(({ id, nodes }) =>
    nodes.map(({ html, failureSummary }) => `${where}: ${id}: ${html.slice(0, 120)} ${failureSummary}`),
  )
}

test.each(['light', 'dark'] as const)('axe finds nothing in the %s theme', async (colorScheme) => {
  const { page, tape, cell, runAll } = await openNotebook(CELLS, {
    colorScheme,
    viewport: { width: 1440, height: 900 },
  })
  await cell(1).waitFor()
  const found = await violationsIn(page, 'empty')
  await runAll()
  found.push(...(await violationsIn(page, 'run')))
  await cell(3).getByRole('textbox').click()
  await tape.getByRole('tab', { name: 'Findings' }).waitFor()
  for (const tab of await tape.getByRole('tab').all()) {
    await tab.click()
    await page.waitForTimeout(300)
    found.push(...(await violationsIn(page, await tab.innerText())))
  }
  await page.keyboard.press('ControlOrMeta+Shift+f')
  await page.keyboard.press('ControlOrMeta+k')
  await page.getByRole('combobox', { name: 'Command' }).waitFor()
  found.push(...(await violationsIn(page, 'palette')))
  await page.keyboard.press('Escape')
  found.push(...(await violationsIn(page, 'files')))
  expect(found).toEqual([])
})

test('axe finds nothing on the start page', async () => {
  const { page } = await openNotebook()
  await expect.poll(() => page.getByRole('navigation', { name: 'Lessons' }).isVisible(), PATIENTLY).toBe(true)
  expect(await violationsIn(page, 'start')).toEqual([])
})

test('on a projector, the top bar and the tape keep all their controls in sight', async () => {
  const { page, runAll } = await openNotebook(undefined, { viewport: { width: 1024, height: 640 } })
  await runAll()
  await page.getByRole('combobox', { name: 'Recording' }).waitFor()
  const boxes = await page
    .locator(':is(.top-bar, .tape-header) :is(button, select, [role=status], .file-name)')
    .evaluateAll((all) =>
      all
        .filter((it) => it.checkVisibility())
        .map((it) => ({ text: it.textContent, ...it.getBoundingClientRect().toJSON() })),
    )
  expect(boxes.length).toBeGreaterThan(15)
  expect(boxes.filter(({ right, width }) => right > 1024 || width < 20)).toEqual([])
})
