import type { Locator } from 'playwright'
import { expect, test } from 'vitest'
import { openNotebook, PATIENTLY } from './harness.ts'

const eventually = <T>(read: () => Promise<T>) => expect.poll(read, PATIENTLY)

/** One side of the Tensor tab. Places on its map are fractions of the way down and across. */
function sideOf(tape: Locator, name: string) {
  const figure = tape.getByRole('figure', { name, exact: true })
  const canvas = figure.locator('[aria-busy=false] canvas')
  const position = async (down: number, across: number) => {
    await canvas.waitFor()
    const { width, height } = (await canvas.boundingBox())!
    return { position: { x: across * width, y: down * height } }
  }
  return {
    title: () => figure.locator('.tensor-title').textContent(),
    reading: () => figure.locator('output').textContent(),
    bars: () => figure.getByRole('img').evaluateAll((bars) => bars.map((bar) => bar.ariaLabel!)),
    hover: async (down: number, across: number) => canvas.hover(await position(down, across)),
    colour: (down: number, across: number) =>
      canvas.evaluate(
        (it: HTMLCanvasElement, [y, x]) =>
          [...it.getContext('2d')!.getImageData(x * it.width, y * it.height, 1, 1).data].slice(0, 3),
        [down, across],
      ),
  }
}

test('a tensor is shown beside its gradient, in any slice, with exact numbers', async () => {
  const { page, tape, cell, runAll } = await openNotebook([
    `const picture = tf.tensor([255, 0, 0, 0, 255, 0, 0, 0, 255, 0, 0, 0]).reshape([2, 2, 3]).tile([3, 3, 1])
const wide = tf.sub(345678, tf.range(0, 1000 * 1000)).reshape([1000, 1000]).abs().sub(0.5).sqrt()
const x = tf.range(-40, 80).reshape([2, 3, 4, 5])
const tape = new tf.GradientTape()
tape.watch(x)
tape.gradient(tape.record(() => {
  const eighths = x.div(8)
  return eighths.square().sum()
}), x)`,
  ])
  await runAll()
  await tape.getByRole('region', { name: 'Results' }).waitFor()
  await tape.getByRole('tab', { name: 'Tensor' }).click()
  const inspect = (name: string) =>
    cell(1)
      .locator('.cm-line', { hasText: `const ${name}` })
      .click()
  const [value, gradient] = [sideOf(tape, 'Value'), sideOf(tape, 'Gradient')]
  const element = (...[a, b, c, d]: number[]) => (60 * a + 20 * b + 5 * c + d - 40) / 8

  await inspect('eighths')
  await tape.getByLabel('Slice of axis 1').fill('2')
  await eventually(gradient.title).toBe('∂eighths[0, 2, :, :]')
  await value.hover(3.5 / 4, 1.5 / 5)
  await eventually(value.reading).toBe(`[0,2,3,1] ${element(0, 2, 3, 1)}`)
  await eventually(gradient.reading).toBe(`[0,2,3,1] ${2 * element(0, 2, 3, 1)}`)
  // The element [0,2,0,0] is zero, which has the colour of the page although the tensor's range is lopsided.
  expect(await value.colour(0.02, 0.02)).toEqual([0xf6, 0xf7, 0xf9])
  const bars = await value.bars()
  expect(bars.map((bar) => bar.split(': ')[1])).toEqual(Array(40).fill('3 elements'))
  expect(bars[0]).toMatch(/^-5 to -4.63:/)

  await tape.getByLabel('Axis of the rows').selectOption('0')
  await tape.getByRole('application', { name: 'Elements' }).focus()
  for (const key of ['ArrowDown', 'ArrowRight', 'ArrowRight']) await page.keyboard.press(key)
  await eventually(value.reading).toBe(`[1,2,0,2] ${element(1, 2, 0, 2)}`)
  expect(await value.title()).toBe('eighths[:, 2, 0, :]')
  expect(await tape.getByLabel('Index on axis 3').inputValue()).toBe('2')

  // One element in a million is NaN, and the sample that stands for them has it.
  await inspect('wide')
  await eventually(value.title).toBe('wide[::8, ::8]')
  const [row, column] = [Math.floor(345678 / 1000), 345678 % 1000]
  const [down, across] = [row, column].map((index) => (Math.floor(index / 8) + 0.5) / 125)
  await eventually(() => value.colour(down, across + 0.005)).toEqual([0xd1, 0x12, 0x8b])
  await value.hover(down, across)
  await eventually(value.reading).toBe(`[${row},${column}] NaN`)

  await inspect('picture')
  await tape.getByLabel('Draw as').selectOption('Image')
  await eventually(() => value.colour(0.1, 0.25)).toEqual([0, 255, 0])
  expect(await value.colour(0.25, 0.1)).toEqual([0, 0, 255])
  await tape.getByLabel('Draw as').selectOption('Grey image')
  await tape.getByLabel('Slice of axis 2').fill('1')
  await eventually(() => value.colour(0.1, 0.25)).toEqual([255, 255, 255])
})
