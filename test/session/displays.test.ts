import { decode } from 'fast-png'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { Meter } from '../../kernel/session/display/progress.ts'
import { PLOT_MIME, TENSOR_MIME } from '../../shared/notebook/displays.ts'
import type { RichOutput } from '../../shared/notebook/outputs.ts'
import { PROGRESS_MIME, progressFigures } from '../../shared/notebook/progress-display.ts'
import { SLIDER_MIME } from '../../shared/notebook/slider-display.ts'
import { TABLE_MIME } from '../../shared/notebook/table-display.ts'
import { TapeLog } from '../../shared/recording/log.ts'
import { Client } from '../server/client.ts'
import { serve, type Served } from '../server/served.ts'

let server: Served
let page: Client

beforeAll(async () => {
  const rows = Array.from({ length: 1000 }, (_, row) => `${row},${row * row}`)
  server = await serve(
    { 'a.csv': 'city,n,n\n東京,1,2\n<b>&,30,4.5\n', 'long.csv': `a,b\n${rows.join('\n')}` },
    'new.ipynb',
  )
  page = await Client.connect(server.url)
})
afterAll(() => server.close())

const dataIn = (cell: string, at = 0): any => (page.cell(cell)?.outputs[at] as RichOutput | undefined)?.data

async function dataOf(source: string) {
  const { id, outputs, text } = await page.run(source)
  expect(outputs, text).toHaveLength(1)
  expect(dataIn(id), text).toBeDefined()
  return dataIn(id)
}

describe('a tensor', () => {
  const heatmapOf = async (source: string) => (await dataOf(source))[TENSOR_MIME].heatmap

  test('has a heatmap of its first matrix, in any dtype', async () => {
    const rows = [
      [1, -2],
      [null, 4],
    ]
    expect(await heatmapOf('tf.tensor([[1, -2], [NaN, 4]]).cast("float16")')).toEqual({ name: '', shape: [2, 2], rows })
    expect(await heatmapOf('tf.range(0, 12).cast("int64").reshape([3, 2, 2, 1])')).toMatchObject({
      name: '[0, :, :, 0]',
      rows: [
        [0, 1],
        [2, 3],
      ],
    })
    for (const source of ['tf.ones([5, 1])', 'tf.ones([0, 2, 2])']) expect(await heatmapOf(source)).toBeUndefined()
  })

  test('that is large is averaged down', async () => {
    const { shape, rows } = await heatmapOf('tf.eye(480)')
    expect([shape, rows.length, rows[7].slice(6, 9)]).toEqual([[480, 480], 48, [0, 0.1, 0]])
  })
})

describe('a table', () => {
  test('shows a CSV file, aligned by width as text, and escaped as HTML', async () => {
    const data = await dataOf('await tf.io.readCsv("a.csv")')
    expect(data['text/plain']).toBe('   city   n    n\n0  東京   1    2\n1  <b>&  30  4.5\n2 rows × 3 columns')
    expect(data['text/html']).toContain('<tr><th>1</th><td>&#60;b&#62;&#38;</td><td>30</td><td>4.5</td></tr>')
  })

  test('keeps the ends of a long one', async () => {
    expect((await dataOf('await tf.io.readCsv("long.csv")'))['text/plain']).toMatch(
      /\n +7 +7 +49\n +… +… +…\n996 +996 +992016\n[^]*\n1,000 rows × 2 columns$/,
    )
  })

  test('shows objects that are alike, and nothing else', async () => {
    const records = '[{ step: 1, loss: tf.scalar(0.5) }, { step: 2, loss: 1 / 3, note: "a\\nb" }]'
    const data = await dataOf(records)
    expect(data[TABLE_MIME].rows.map(({ cells }) => cells)).toEqual([
      ['1', '0.5', ''],
      ['2', '0.3333333', 'a b'],
    ])
    expect(data['text/plain']).toContain('{ step: 1, loss: 0.5 }')
    expect((await dataOf(`display(${records})`))['text/plain']).toMatch(/^ +step +loss +note\n/)
    const others = ['[{ a: 1 }]', '[{ a: 1 }, { b: 2 }]', '[{ a: {} }, { a: {} }]', '[{}, {}]', '[{ a: 1 }, null]']
    for (const source of [...others, '[{ get a() { throw 1 } }, { a: 1 }]']) {
      expect(Object.keys(await dataOf(source)), source).toEqual(['text/plain'])
    }
  })
})

describe('image', () => {
  /** The colour in the middle of each of a row's pixels. */
  async function pixelsOf(source: string, across: number) {
    const { width, data } = decode(Buffer.from((await dataOf(source))['image/png'], 'base64'))
    const starts = Array.from({ length: across }, (_, x) => 4 * Math.floor(((x + 0.5) * width) / across))
    return starts.map((start) => Array.from(data.subarray(start, start + 4)))
  }

  test.each([
    ['tf.tensor([[0.2, 0.4]])', [51, 102]],
    ['tf.tensor([[0, 1]], undefined, "uint8")', [0, 1]],
    ['tf.tensor([[7, 200]], undefined, "int32")', [7, 200]],
    ['tf.tensor([[false, true]])', [0, 255]],
    ['tf.tensor([[-5, -3, 5]])', [0, 51, 255]],
    ['tf.fill([1, 2], 9)', [255, 255]],
    ['tf.tensor([[-5, 1, 5]]), { range: [0, 5] }', [0, 51, 255]],
  ])('%s has the greys %j', async (source, greys) => {
    expect(await pixelsOf(`image(${source})`, greys.length)).toEqual(greys.map((grey) => [grey, grey, grey, 255]))
  })

  test('shows colours, marks NaN, and sets a batch side by side', async () => {
    expect(await pixelsOf('image(tf.tensor([1, 0, 0.2, 0, NaN, 0], [2, 1, 1, 3]))', 3)).toEqual([
      [255, 0, 51, 255],
      [0, 0, 0, 0],
      [224, 33, 154, 255],
    ])
  })

  test('is drawn in characters as text, says what it left out, and is updated with the value of that moment', async () => {
    const text = async (source: string) => (await dataOf(source))['text/plain']
    expect(await text('image(tf.eye(2))')).toBe('Image f32[2,2] · 0 to 1\n@@\n  @@')
    expect(await text('image(tf.zeros([70, 200, 8]))')).toMatch(/^Image .* · the first 64 · at 1\/2 size\n/)
    const updated = 'const v = tf.variable(tf.ones([1, 1])); image(tf.eye(2)).update(v); void v.assign(v.mul(0))'
    expect(await text(updated)).toBe('Image f32[1,1] · 0 to 1\n@@')
  })
})

describe("a plot's picture for other viewers", () => {
  const svgOf = async (source: string) => (await dataOf(source))['image/svg+xml']

  test('has the line with its gap, its ticks, and its name as text', async () => {
    const svg = await svgOf('plot({ "<a>": [0, 4, NaN, 2, 2] })')
    expect(svg).toContain('d="M60 196h0L180 30M420 113h0L540 113"')
    expect(svg).toContain('>&#60;a&#62;</text>')
    expect(svg).toContain('<text x="54" y="34" text-anchor="end">4</text>')
  })

  test.each(['line', 'scatter', 'histogram', 'heatmap'])('of a %s has only finite places', async (kind) => {
    for (const values of ['[]', '[0]', '[NaN]', '[-1e308, 1e308]', '[1e-320, 2e-320]', '[5, 5, 5]']) {
      for (const log of [false, true]) {
        const svg = await svgOf(`plot(${values}, { kind: "${kind}", log: ${log} })`)
        expect(svg.replace(/base64,[^"]*/g, ''), values).not.toMatch(/="[^"]*(NaN|Infinity|undefined)/)
      }
    }
  })
})

describe('progress', () => {
  test('estimates what is left from the pace of late, and not from a slow start', () => {
    const meter = new Meter('', 1000, 0)
    expect(progressFigures(meter.read(500))).toBe('0/1,000')
    meter.count(50_000)
    expect(progressFigures(meter.read(50_000))).toBe('1/1,000 · 50 s each · 13 h 52 min left')
    for (let step = 1; step < 400; step++) meter.count(50_000 + step * 100)
    expect(progressFigures(meter.read(90_000))).toBe('400/1,000 · 10/s · 1 min 0 s left')
  })

  test('passes on the items of counts, collections and generators', async () => {
    const { id, text } = await page.run(`function* two() { yield 5; yield 6 }
      const seen = [...progress(3), ...progress(new Set('ab')), ...progress(two()), ...progress(0)]
      for await (const item of progress((async function* () { yield 7 })(), { total: 1, label: 'late' })) seen.push(item)
      for (const item of progress(10)) if (item === 4) break
      seen.join()`)
    expect(text).toMatch(/'0,1,2,a,b,5,6,7'$/)
    const bars = [0, 1, 2, 3, 4, 5].map((at) => dataIn(id, at)[PROGRESS_MIME].bars[0])
    expect(bars.map(({ label, done, total, state }) => [label, done, total, state].join())).toEqual([
      ',3,3,done',
      ',2,2,done',
      ',2,,done',
      ',0,0,done',
      'late,1,1,done',
      ',4,10,stopped',
    ])
  })

  test('shows inner loops in one display while they run, and stops with an interrupt', async () => {
    const cell = page.start(`for (const epoch of progress(5, { label: 'epochs' }))
      for (const batch of progress(4)) while (epoch === 2 && batch === 3);`)
    await page.until(() => /^epochs █{8}░{12} 2\/5 · .* left\n█{15}░{5} 3\/4 · .* left$/.test(page.text(cell)))
    page.send({ type: 'interrupt' })
    expect((await page.finished(cell)).text).toMatch(/^epochs \S+ 2\/5 · stopped after .*\nInterrupted/)
  })
})

describe('slider', () => {
  const sliderIn = (cell: string, at = 0) => dataIn(cell, at)[SLIDER_MIME]
  const idIn = (cell: string, at = 0) => (page.cell(cell).outputs[at] as RichOutput).transient!.displayId!
  const send = (displayId: string, value: number) => page.send({ type: 'slide', move: { displayId, value } })
  async function slide(cell: string, value: number, at = 0) {
    send(idIn(cell, at), value)
    await page.until(() => sliderIn(cell, at).value === value && page.state.kernel.state === 'idle')
  }

  test("replaces its callback's outputs, and leaves the cell's others and its count", async () => {
    const { id, executionCount } = await page.run(`console.log('before')
      slider({ label: 'x', min: -1, max: 3, value: 2 }, (x) => {
        console.log('at', x)
        plot({ y: [x] }).append({ y: 2 * x })
        return tf.grad((t) => t.square())(tf.scalar(x)).item()
      })
      'after'`)
    expect(sliderIn(id, 1)).toMatchObject({ label: 'x', min: -1, max: 3, step: 0.01, value: 2 })
    expect(page.text(id)).toMatch(/^before\nx = 2 \(a slider from -1 to 3\)\nat 2\ny: .*\n4\n'after'$/)
    await slide(id, -0.5, 1)
    expect(page.text(id)).toMatch(/^before\nx = -0.5 .*\nat -0.5\ny: .*\n-1\n'after'$/)
    expect(sliderIn(id, 1).outputs[1].data[PLOT_MIME].series[0].y).toEqual([-0.5, -1])
    expect(dataIn(id, 1)['text/html']).toMatch(/<pre>at -0.5<\/pre>\n<img src="data:image\/svg/)
    expect(page.cell(id)).toMatchObject({ executionCount, run: { state: 'done' } })
  })

  test('skips the positions that it passed while busy, and keeps to its range', async () => {
    const { id } = await page.run('const values = []; slider({ min: 0, max: 50 }, (value) => void values.push(value))')
    const busy = page.start('for (;;);')
    await page.until(() => page.cell(busy)?.run?.state === 'running')
    for (const value of [1, 2, 3]) send(idIn(id), value)
    page.send({ type: 'interrupt' })
    await page.finished(busy)
    page.start('await new Promise((done) => setTimeout(done, 300))')
    for (const value of [4, 5, 99]) send(idIn(id), value)
    await page.until(() => sliderIn(id).value === 50)
    expect(await page.evaluate('values')).toBe('[ 0, 50 ]')
  })

  test('shows an error or an interrupt in place of the outputs, and moves on afterwards', async () => {
    const { id } = await page.run(`slider({ min: 0, max: 3, step: 1 }, async (n) => {
      await null
      if (n === 1) throw new RangeError('one')
      while (n === 2) console.log('spinning')
      return n
    })`)
    await slide(id, 1)
    expect(page.text(id)).toMatch(/RangeError: one[^]*at cell \d+:3:/)
    send(idIn(id), 2)
    await page.until(() => page.text(id).includes('spinning'))
    page.send({ type: 'interrupt' })
    await page.until(() => page.text(id).includes('Interrupted'))
    await slide(id, 3)
    expect(page.text(id)).toBe('value = 3 (a slider from 0 to 3)\n3')
  })

  test('records its first call as it does a move, and a long drag keeps few runs', async () => {
    const { id } = await page.run(`const base = tf.ones([2]).add(1)
      slider({ min: 0, max: 30 }, (x) => void tf.grad((t) => t.mul(base).sum())(tf.scalar(x)))`)
    const runs = () => {
      const log = new TapeLog()
      for (const event of page.state.tape) log.apply(event)
      return log.runs().filter(({ source }) => source === id)
    }
    const { ops } = runs()[0].recordings.at(-1)!
    for (let value = 1; value <= 20; value++) await slide(id, value)
    expect(runs().length).toBeLessThan(10)
    expect(runs().at(-1)).toMatchObject({ label: expect.stringMatching(/^cell \d+ · slider$/), recordings: [{ ops }] })
    expect(runs().filter(({ label }) => !label.includes('slider'))).toHaveLength(1)
  })
})

test.each([
  ['image([[1]])', 'image: it takes a tensor, not an array of 1'],
  ['image(tf.ones([784]))', 'float32[784], but must be [height, width]'],
  ['image(tf.ones([2, 3, 8, 8]))', 'Try transpose([0, 2, 3, 1])'],
  ['image(tf.ones([0, 3]))', 'not empty'],
  ['image(tf.eye(2), { range: [1, 1] })', 'range must be two different numbers'],
  ['image(tf.eye(2), { size: 3 })', 'there is no option "size". The only option is range'],
  ['progress(2.5)', 'it takes an iterable, or a whole number of 0 or more, not 2.5'],
  ['progress(Promise.resolve([]))', 'is an await missing?'],
  ['progress(3, "epochs")', 'the options must be an object, as in { label, total }, not "epochs"'],
  ['slider({ min: 0 }, () => {})', 'max must be a finite number, not undefined'],
  ['slider({ min: 1, max: 1 }, () => {})', 'min must be less than max'],
  ['slider({ min: 0, max: 1, step: 0 }, () => {})', 'step must be above 0'],
  ['slider({ min: 0, max: 1, value: 2 }, () => {})', 'the value 2 is not between 0 and 1'],
  ['slider({ min: 0, max: 1 })', 'must be a function of the value'],
  ['slider({ min: 0, max: 1 }, () => slider({ min: 0, max: 1 }, () => {}))', "cannot be made in another's callback"],
])('%s is refused', async (source, message) => {
  expect(await page.run(source)).toMatchObject({ run: { state: 'failed' }, text: expect.stringContaining(message) })
})
