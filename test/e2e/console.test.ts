import { expect, test } from 'vitest'
import { openNotebook, PATIENTLY, type Workbench } from './harness.ts'

async function consoleOf({ page }: Pick<Workbench, 'page'>) {
  const region = page.getByRole('region', { name: 'Console' })
  const input = page.getByRole('textbox', { name: 'Console input' })
  const rows = async () =>
    (await region.locator('.xterm-rows > div').allTextContents()).map((row) => row.replaceAll('\u00a0', ' ').trimEnd())
  const screen = () => expect.poll(async () => (await rows()).join('\n').trimEnd(), PATIENTLY)
  await screen().toMatch(/›$/)
  await input.focus()
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key)
  }
  return { region, input, screen, press, type: (text: string) => page.keyboard.type(text) }
}

test('Tab completes from the live variables, and input, results and live displays have their place', async () => {
  const bench = await openNotebook(['const net = { weightA: 1, weightB: 2, get trap() { globalThis.ran = true } }'])
  await bench.runAll()
  const { region, input, screen, press, type } = await consoleOf(bench)
  await type('net.w\t')
  await screen().toMatch(/› net.weight\nweightA {2}weightB$/)
  await press('Tab', 'Tab')
  await screen().toMatch(/› net.weightB\nweightA {2}weightB$/)
  await press('Shift+Tab', 'Enter')
  await screen().toMatch(/› net.weightA\n1\n›$/)

  await type('net.trap.\t')
  await press('Control+u')
  await type('typeof ran + tf.linsp\t')
  await screen().toMatch(/tf.linspace$/)
  await type('.name\n')
  await screen().toMatch(/\n'undefinedlinspace'\n›$/)
  expect(await region.locator('.xterm-fg-5').allTextContents()).toEqual(['typeof'])
  expect(await region.locator('.xterm-fg-2').allTextContents()).toEqual(["'undefinedlinspace'"])

  await press('Control+l')
  await type('for (const i of progress(4)) while (i === 2);\n')
  await screen().toMatch(/;\n█{10}░{10} 2\/4 .* left\n›$/)
  await type('Math.hyp\t')
  await screen().toMatch(/left\n› Math.hypot$/)
  await press('Control+c', 'Control+c')
  await screen().toMatch(/\n█{10}░{10} 2\/4 · stopped after .*\nInterrupted/)

  await press('Tab')
  expect(await input.evaluate((element) => element === document.activeElement)).toBe(false)
})

test('wide characters are edited whole, through a resize, and history is shared by tabs', async () => {
  const bench = await openNotebook([''])
  const { page } = bench
  const { region, screen, press, type } = await consoleOf(bench)
  const tab = await page.context().newPage()
  await tab.goto(bench.server.url)
  const other = await consoleOf({ page: tab })
  await other.type('40 + 2\n')
  await screen().toMatch(/42\n›$/)

  await page.keyboard.insertText("'a😀👩‍🔬字b'")
  await press('ArrowLeft', 'ArrowLeft', 'ArrowLeft', 'Backspace')
  await screen().toMatch(/› 'a😀字b'$/)
  // The prompt, the quote and the letter take four cells, and the face two.
  const cell = (await region.locator('.xterm-cursor').boundingBox())!
  const left = (await region.locator('.xterm-rows').boundingBox())!.x
  expect((cell.x - left) / (cell.width / 2)).toBeCloseTo(6, 0)

  // Taller than the pane, though by its length it would fit.
  await page.keyboard.insertText('語'.repeat(240))
  await page.setViewportSize({ width: 900, height: 640 })
  await type('X')
  await screen().toMatch(/語\n?X/)
  await press('End')
  await type('.length\n')
  await screen().toMatch(/\n246\n›$/)
  await page.setViewportSize({ width: 1600, height: 2400 })
  await screen().toMatch(/^Console.*\n› 40 \+ 2\n42\n› 'a😀(\s*語){240}\s*X\s*字\s*b\s*'[\s.length]+\n246\n›$/u)

  await page.reload()
  const again = await consoleOf(bench)
  await again.press('ArrowUp', 'ArrowUp')
  await again.screen().toMatch(/246\n› 40 \+ 2$/)
})
