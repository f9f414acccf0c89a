import { expect, test } from 'vitest'
import { watchCanvas } from './canvas.ts'
import { openNotebook, openPage, PATIENTLY } from './harness.ts'

const eventually = <T>(read: () => Promise<T>) => expect.poll(read, PATIENTLY)

test("dragging a slider moves the tape's numbers, and the selection, replay and camera stay", async () => {
  const { page, server, tape, output, runAll } = await openNotebook([
    `const w = tf.variable(tf.scalar(1).add(1))
slider({ label: 'input', min: 0, max: 2, step: 0.25, value: 0.5 }, (value) => {
  const x = tf.scalar(value)
  const tape = new tf.GradientTape()
  const loss = tape.record(() => {
    const h = x.mul(w).tanh()
    return h.square()
  })
  console.log('slope', tape.gradient(loss, w).item().toFixed(3))
})`,
  ])
  const h = (x: number) => Math.tanh(2 * x)
  const slope = (x: number) => `slope ${(2 * h(x) * (1 - h(x) ** 2) * x).toFixed(3)}`
  const canvas = await watchCanvas(page)
  await runAll()
  await canvas.click('h')
  for (const key of ['-', 'Shift+ArrowRight', '.', '.']) await page.keyboard.press(key)
  const moment = () => tape.getByRole('slider', { name: 'Moment' }).getAttribute('aria-valuetext')
  await eventually(moment).toMatch(/^backward, step 1 /)
  await eventually(canvas.texts).toContain('∂ not yet')
  const place = await canvas.placeOf('h')

  const slider = output(1).getByRole('slider', { name: 'input' })
  const box = (await slider.boundingBox())!
  await page.mouse.move(box.x + box.width / 4, box.y + box.height / 2)
  await page.mouse.down()
  await page.mouse.move(box.x + box.width * 0.75, box.y + box.height / 2, { steps: 8 })
  await eventually(canvas.texts).toContainEqual(expect.stringMatching(`^${h(1.5).toFixed(3)}`))
  await page.mouse.up()
  await eventually(() => output(1).innerText()).toMatch(new RegExp(`^input\\s+1.5\\s+${slope(1.5)}\\s*$`))
  expect(await canvas.placeOf('h')).toEqual(place)
  expect(await moment()).toMatch(/^backward, step 1 /)
  expect(await page.locator('.cm-line.line-selected').textContent()).toContain('h.square()')

  const other = await openPage(server)
  await other.output(1).getByRole('slider').press('ArrowLeft')
  await eventually(() => slider.inputValue()).toBe('1.25')
  await output(1).getByText(slope(1.25)).waitFor()
  await page.getByRole('button', { name: 'Restart' }).click()
  await output(1).getByText('Run the cell to move it').waitFor()
  expect(await slider.isDisabled()).toBe(true)
})

test('a heatmap, a table, an image and a bar are drawn', async () => {
  const { page, output, runAll } = await openNotebook([
    'tf.tensor([[1, -2], [3, 4]])',
    "[{ name: '<i>a</i>', loss: 0.5 }, { name: 'b', loss: 12 }]",
    'image(tf.eye(28))',
    "for (const step of progress(4, { label: 'steps' })) if (step === 3) throw new Error('early')",
  ])
  await runAll()
  await output(1).locator('summary').click()
  const heatmap = output(1).getByRole('figure', { name: 'Heatmap' })
  await heatmap.locator('canvas').hover({ position: { x: 48, y: 16 } })
  await heatmap.getByText('[0, 1] -2').waitFor()
  expect(await output(2).locator('tbody').getByRole('cell').allTextContents()).toEqual(['<i>a</i>', '0.5', 'b', '12'])
  const image = page.getByRole('img', { name: 'Image of f32[28,28] · 0 to 1' })
  expect(await image.evaluate((element: HTMLImageElement) => element.naturalWidth)).toBe(224)
  const bar = output(4).getByRole('progressbar', { name: 'steps' })
  expect(await bar.getAttribute('aria-valuenow')).toBe('75')
  expect(await bar.innerText()).toContain('3/4 · stopped after')
})
