import { readFile } from 'node:fs/promises'
import { expect, test } from 'vitest'
import { watchCanvas } from './canvas.ts'
import { openNotebook, PATIENTLY } from './harness.ts'

const rounded = (value: number, digits = 4) => String(Number(value.toPrecision(digits)))
const eventually = <T>(read: () => Promise<T>) => expect.poll(read, PATIENTLY)
const showing = (...texts: unknown[]) => expect.arrayContaining(texts)
const WIDE = { viewport: { width: 1600, height: 960 } }

test('a loop of calls folds, opens in place, replays, is searched and coloured, and shows the right numbers', async () => {
  let [h, dw] = [1, 0]
  for (let turn = 0; turn < 50; turn++) {
    const next = Math.tanh(1.5 * h)
    ;[h, dw] = [next, (1 - next * next) * (h + 1.5 * dw)]
  }
  const source = `const w = tf.variable(tf.scalar(1.5))
function cell(h) {
  const scaled = h.mul(w)
  return scaled.tanh()
}
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  let h = tf.scalar(1)
  for (let t = 0; t < 50; t++) h = cell(h)
  return h.square()
})
tape.gradient(loss, w)`
  const { page, tape, cell, runAll } = await openNotebook([source], WIDE)
  const canvas = await watchCanvas(page)
  const graphOf = (nodes: number) => tape.getByRole('application', { name: `Graph of ${nodes} nodes` }).waitFor()
  await runAll()
  const numbers = [rounded(h), `∂ ${rounded(2 * h)}`, `∂ ${rounded(2 * h * dw)}`]
  await eventually(canvas.texts).toEqual(showing('w', 'cell ×50', '100 ops', 'loss', ...numbers))

  await canvas.click('cell ×50')
  await page.keyboard.press('Enter')
  await graphOf(53)
  await eventually(canvas.texts).toEqual(showing('− cell ×50', 'cell 50', 'cell 49'))
  await page.keyboard.press('ArrowLeft')
  await page.keyboard.press('Enter')
  await eventually(canvas.texts).toEqual(showing('− cell 49', 'scaled'))
  await page.keyboard.press('Backspace')
  await graphOf(53)
  await eventually(canvas.texts).not.toContain('− cell 49')
  await canvas.click('− cell ×50')
  await graphOf(4)

  await page.keyboard.press('[')
  await page.keyboard.press('.')
  await eventually(canvas.texts).toEqual(showing('cell ×50', 'at Tanh'))

  await page.keyboard.press('/')
  await page.keyboard.type('line 3')
  await tape.getByText('50 matches').waitFor()
  await page.keyboard.press('ArrowDown')
  await page.keyboard.press('Enter')
  await eventually(canvas.texts).toEqual(showing('− cell 2', 'scaled', rounded(1.5 * Math.tanh(1.5))))
  await eventually(() => cell(1).locator('.cm-line.line-selected').textContent()).toContain('const scaled')
  await tape.locator('.graph-minimap').click({ position: { x: 143, y: 26 } })
  await eventually(canvas.texts).toContain('loss')

  await tape.getByRole('button', { name: 'Refold' }).click()
  await tape.getByLabel('Colour by').selectOption('memory')
  await eventually(canvas.texts).toEqual(showing('400 B', '4 B'))
  await tape.getByLabel('Colour by').selectOption('time')
  await eventually(canvas.texts).toEqual(showing(expect.stringMatching(/^[\d.]+ [µm]?s$/)))
  await tape.getByLabel('Colour by').selectOption('device')
  await tape.getByRole('list', { name: 'Legend' }).getByText('CPU:0').waitFor()
})

test('a transformer of plain functions shows both blocks at first sight, and exports with names kept as text', async () => {
  const source = `const matrix = (rows, columns) => tf.variable(tf.randomNormal([rows, columns]).mul(0.1))
const blocks = [0, 1].map(() => ({ q: matrix(8, 8), k: matrix(8, 8), up: matrix(8, 16), down: matrix(16, 8) }))
const norm = (x) => x.div(x.square().mean(-1, true).sqrt())
const attention = (x, p) => x.matMul(p.q).matMul(x.matMul(p.k).transpose()).softmax().matMul(x)
const mlp = (x, p) => x.matMul(p.up).relu().matMul(p.down)
tf.train.sgd(0.1).minimize(() => {
  let x = tf.ones([5, 8])
  for (const p of blocks) {
    x = x.add(attention(norm(x), p))
    x = x.add(mlp(norm(x), p))
  }
  return tf.scope('<b>&\\0', () => x.square().mean())
})`
  const { page, tape, runAll } = await openNotebook([source], WIDE)
  const canvas = await watchCanvas(page)
  await runAll()
  await eventually(canvas.texts).toEqual(showing('attention + mlp 1', 'attention + mlp 2', 'f32[5,8]', '∂ 1'))
  expect(await tape.locator('.graph-minimap').isVisible()).toBe(false)

  const exported = async (format: string) => {
    const download = page.waitForEvent('download')
    await tape.getByRole('button', { name: `Export as ${format}` }).click()
    return readFile(await (await download).path())
  }
  const svg = await page.evaluate(
    (text) => {
      const root = new DOMParser().parseFromString(text, 'image/svg+xml').documentElement
      const tags = [...new Set([...root.children].map(({ tagName }) => tagName))].sort()
      const texts = [...root.querySelectorAll('text')].map(({ textContent }) => textContent)
      return { tags, texts, size: ['width', 'height'].map((side) => Number(root.getAttribute(side))) }
    },
    String(await exported('SVG')),
  )
  expect(svg.tags).toEqual(['path', 'rect', 'text'])
  expect(svg.texts).toEqual(showing('attention + mlp 2', '<b>&\uFFFD', '∂ 1'))
  const png = await exported('PNG')
  expect(String(png.subarray(1, 4))).toBe('PNG')
  expect([png.readUInt32BE(16), png.readUInt32BE(20)]).toEqual(svg.size.map((side) => 2 * side))
})
