// One real kernel runs all of these, through the server.
import { stripVTControlCharacters } from 'node:util'
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest'
import type { LiveTensors, Pause } from '../../shared/breakpoints/messages.ts'
import { type Breakpoints, followLine, NO_BREAKPOINTS } from '../../shared/breakpoints/settings.ts'
import { newCellId } from '../../shared/notebook/document.ts'
import { plainTextOf } from '../../shared/notebook/outputs.ts'
import { Client } from '../server/client.ts'
import { serve, type Served } from '../server/served.ts'

let server: Served
let page: Client

beforeAll(async () => {
  server = await serve({}, 'new.ipynb')
  page = await Client.connect(server.url)
})
afterAll(() => server.close())
beforeEach(() => set(NO_BREAKPOINTS))

function set(breakpoints: Partial<Breakpoints>) {
  page.send({ type: 'debug', request: { type: 'set', breakpoints } })
}

const isOver = (cell: string) => ['done', 'failed'].includes(page.cell(cell)?.run?.state ?? '')

async function paused() {
  await page.until(() => page.state.debug.pause)
  return page.state.debug.pause!
}

async function resume(action: 'step' | 'continue' | 'abort') {
  const { id } = await paused()
  page.send({ type: 'debug', request: { type: 'resume', pause: id, action } })
  await page.until(() => page.state.debug.pause?.id !== id)
}

/** Goes on from each pause until the cell ends. */
async function pausesOf(cell: string, action: 'step' | 'continue' = 'continue') {
  const pauses: Pause[] = []
  for (;;) {
    await page.until(() => page.state.debug.pause ?? isOver(cell))
    if (page.state.debug.pause === undefined) return pauses
    pauses.push(page.state.debug.pause)
    await resume(action)
  }
}

const brief = (pauses: Pause[]) => pauses.map(({ direction, op, site }) => `${direction} ${op} ${site?.line}`)

async function ask(code: string, meanwhile?: () => Promise<void>) {
  const from = page.state.console.length
  page.send({ type: 'evaluate', code })
  await meanwhile?.()
  await page.until(() => page.state.console.slice(from).some(({ type }) => type === 'done'))
  const outputs = page.state.console.slice(from).map((it) => (it.type === 'output' ? plainTextOf(it.output) : ''))
  return stripVTControlCharacters(outputs.join('')).trim()
}

function startWithLines(source: string, lines: number[]) {
  const cell = newCellId()
  page.edit({ type: 'insert', cell, index: 10_000, cellType: 'code', source })
  set({ lines: lines.map((line) => ({ source: cell, line })) })
  page.send({ type: 'run', cells: [cell] })
  return cell
}

const SKIP = `const x = tf.variable(tf.scalar(1.5)), w = tf.variable(tf.scalar(2)), tape = new tf.GradientTape()
const loss = tape.record(() => {
  const z = x.mul(w)
  const h = z.tanh()
  return h.add(x).square()
})
tape.gradient(loss, { x, w })`
const h = Math.tanh(3)
const dy = 2 * (h + 1.5)

describe('a NaN or Inf', () => {
  beforeEach(() => set({ nonFinite: true }))

  test('pauses where it first appears, and not where it is passed on', async () => {
    const cell = page.start('const a = tf.tensor([0, 1]).log()\nconst b = a.mul(2)\nconst c = b.sub(b)\nc.add(1).sum()')
    const pauses = await pausesOf(cell)
    expect(brief(pauses)).toEqual(['forward Log 1', 'forward Sub 3'])
    expect(pauses.map(({ reason }) => reason)).toMatchObject([{ what: 'Inf' }, { what: 'NaN' }])
  })

  test('that came with the data pauses at its first use, and a mask never does', async () => {
    const mask = 'tf.tensor([1, 2]).add(tf.tensor([0, -Infinity])).mul(2).softmax()'
    const pauses = await pausesOf(
      page.start(`${mask}\nconst data = tf.tensor([NaN])\ndata.reshape([1, 1])\ndata.exp()`),
    )
    expect(brief(pauses)).toEqual(['forward Reshape 3'])
    expect(pauses[0].reason).toMatchObject({ what: 'NaN', heldBy: 'data' })
  })

  test('in a gradient pauses at the step that made it', async () => {
    const pauses = await pausesOf(page.start('tf.grad((v) => v.mul(3)\n.sqrt()\n.add(1))(tf.scalar(0))'))
    expect(brief(pauses)).toEqual(['backward Sqrt 2'])
  })
})

test('an op type pauses in both directions, with its numbers in $node', async () => {
  set({ ops: ['Tanh'] })
  const cell = page.start(SKIP)
  expect(await paused()).toMatchObject({ direction: 'forward', op: 'Tanh', site: { source: cell, line: 4 } })
  expect(await ask('[$node.inputs[0].item(), $node.gradient]')).toBe('[ 3, null ]')
  expect(Number(await ask('$node.output.item()'))).toBeCloseTo(h, 6)
  await resume('continue')
  const { direction, place } = await paused()
  expect(direction).toBe('backward')
  expect(Number(await ask('$node.gradient.item()'))).toBeCloseTo(dy, 5)
  expect(Number(await ask('$node.inputGradients[0].item()'))).toBeCloseTo(dy * (1 - h * h), 5)
  const answer = await page.askTape({ type: 'summaries', recording: place!.recording, values: [place!.value] })
  expect(answer).toMatchObject({ summaries: [{ first: expect.closeTo(h, 6) }] })
  expect(isOver(cell)).toBe(false)
  await resume('continue')
  expect((await page.finished(cell)).text).toBe('{ x: 5.089, w: 0.07385 }')
})

test('a step goes to the next op or backward step, and ends with the cell', async () => {
  const pauses = await pausesOf(startWithLines(SKIP, [3]), 'step')
  const ops = ['Mul 3', 'Tanh 4', 'AddV2 5', 'Square 5']
  expect(brief(pauses)).toEqual([
    ...ops.map((it) => `forward ${it}`),
    ...ops.toReversed().map((it) => `backward ${it}`),
  ])
  expect(await pausesOf(page.start('tf.scalar(1).exp()'))).toEqual([])
})

test('a line pauses once each time that it is reached', async () => {
  expect(brief(await pausesOf(startWithLines(SKIP, [5])))).toEqual(['forward AddV2 5', 'backward Square 5'])
  set({ direction: 'forward' })
  const loop = 'let s = tf.scalar(1)\nfor (let i = 0; i < 3; i++) s = s.exp().log()\ntf.grad((v) => v.neg())(s)'
  expect(brief(await pausesOf(startWithLines(loop, [2, 3]))).slice(0, 4)).toEqual([
    ...Array(3).fill('forward Exp 2'),
    expect.stringMatching(/^forward \w+ 3$/),
  ])
})

test('a gradient pauses above and below its bounds', async () => {
  set({ gradientAbove: 5 })
  const [above, ...more] = await pausesOf(page.start(SKIP))
  const dx = dy + 2 * dy * (1 - h * h)
  expect([above, more]).toMatchObject([{ op: 'Mul', reason: { input: 'x', size: expect.closeTo(dx, 4) } }, []])
  set({ gradientAbove: null, gradientBelow: 0.06 })
  expect(await pausesOf(page.start(SKIP))).toMatchObject([
    { op: 'Tanh', reason: { kind: 'below', input: 'z', size: expect.closeTo(dy * (1 - h * h), 5) } },
  ])
})

test('a copy pauses on its way there, and its gradient on the way back', async () => {
  set({ copy: true })
  const pauses = await pausesOf(page.start("tf.grad((v) => tf.device('CPU:1', () => v.exp()))(tf.scalar(1))"))
  const ends = pauses.map(({ reason }) => reason.kind === 'copy' && [reason.from.slice(-5), reason.to.slice(-5)].join())
  expect(ends).toEqual(['CPU:0,CPU:1', 'CPU:1,CPU:0'])
})

test('the console leaves the tape, the recording, the random numbers and the device scope as they were', async () => {
  const source = `tf.setSeed(3)
const v = tf.variable(tf.scalar(2)), spare = tf.variable(tf.scalar(1)), t = new tf.GradientTape()
const y = t.record(() => tf.device('CPU:1', () => v.sin().mul(tf.randomNormal([]))))
String([y.item(), y.device, t.gradient(y, v).item(), t.watchedVariables().length])`
  const recordingOf = async (cell: string) => {
    const event = page.state.tape.findLast((it) => it.type === 'run' && it.run.source === cell) as any
    const { recording } = (await page.askTape({ type: 'open', recording: event.run.recordings[0].id })) as any
    const places = recording.sites.map(({ line, column }) => [line, column])
    return [{ ...recording.ops, ticks: undefined, start: undefined }, recording.strings, recording.readOuts, places]
  }
  const plain = await page.run(source)
  const expected = await recordingOf(plain.id)
  set({ ops: ['Sin'], direction: 'forward' })
  const cell = page.start(source)
  await paused()
  expect(await ask('const q = $node.output; q.mul(spare).add(tf.randomNormal([])).sin().device')).toMatch(/CPU:0'$/)
  expect(Number(await ask('tf.grad((u) => u.square())(q).item()'))).toBeCloseTo(2 * Math.sin(2), 5)
  expect(await ask('await q.data()')).toMatch(/cannot await or import/)
  expect(await ask('nothing.here')).toMatch(/nothing is not defined/)
  await resume('continue')
  expect((await page.finished(cell)).text).toBe(plain.text)
  expect(await recordingOf(cell)).toEqual(expected)
})

test("the console's random numbers are none of those that recomputeGrad replays", async () => {
  const source = `tf.setSeed(1)
tf.grad(tf.recomputeGrad((v) => v.exp().mul(tf.randomNormal([])).sin()))(tf.scalar(1)).item()`
  const expected = await page.evaluate(source)
  set({ ops: ['Exp'], direction: 'forward' })
  const cell = page.start(source)
  await paused()
  expect(await ask('tf.randomNormal([]).item()')).not.toBe(await ask('tf.randomNormal([]).item()'))
  await pausesOf(cell)
  expect(page.text(cell)).toBe(expected)
})

test('breakpoints are set and cleared while a cell runs, and an abort cannot be caught for good', async () => {
  const cell = page.start("console.log('on'); let n = 0; for (;;) try { tf.scalar(n++).neg() } catch {}")
  await page.until(() => page.text(cell) === 'on')
  set({ ops: ['Neg'] })
  await paused()
  const n = Number(await ask('n'))
  await resume('continue')
  await paused()
  expect(await ask('n')).toBe(String(n + 1))

  const endless = ask("console.log('in'); for (;;);", async () => {
    await page.until(() => JSON.stringify(page.state.console.at(-1)).includes('in\\n'))
    page.send({ type: 'interrupt' })
  })
  expect(await endless).toMatch(/Interrupted/)
  expect(await ask('n')).toBe(String(n + 1))

  set({ ops: [] })
  await resume('continue')
  set({ ops: ['Neg'] })
  await resume('abort')
  expect((await page.finished(cell)).text).toMatch(/Interrupted/)
})

test('a callback pauses too, and an interrupt stops it', async () => {
  set({ ops: ['Cos'] })
  await page.run('let went = false; setTimeout(() => { tf.scalar(0).cos(); went = true }, 20)')
  await paused()
  expect(await ask('$node.output.item()')).toBe('1')
  page.send({ type: 'interrupt' })
  expect(await page.evaluate('went')).toBe('false')
})

test('with no breakpoint, the runtime reports straight to the recorder', async () => {
  const hooks = JSON.stringify(new URL('../../dist/kernel/runtime/hooks.js', import.meta.url).href)
  const isWatched = `require('node:util').types.isProxy((await import(${hooks})).hooks.recorder)`
  set({ copy: true })
  expect(await page.evaluate(isWatched)).toBe('true')
  set({ copy: false })
  expect(await page.evaluate(isWatched)).toBe('false')
})

test('a line breakpoint follows edits, and still stops the code that ran before them', async () => {
  const cell = startWithLines('function f(t) {\n  return t.abs()\n}', [2])
  await page.finished(cell)
  page.edit({ type: 'set-source', cell, source: '// A note.\n\nfunction f(t) {\n  return t.abs()\n}' })
  expect(brief(await pausesOf(page.start('f(tf.scalar(1))')))).toEqual(['forward Abs 2'])
  expect(page.state.debug.breakpoints.lines).toEqual([{ source: cell, line: 4 }])
  page.edit({ type: 'delete', cell })
  await page.until(() => page.state.debug.breakpoints.lines.length === 0)

  expect(followLine('a\nb\nc', 'a\nc', 2)).toBeUndefined()
  expect(followLine('a\nb\nc', 'a\nb + 1\nc', 2)).toBe(2)
  expect(followLine('a\nb\nc', '{\n  a\n  b\n  c\n}', 2)).toBe(3)
})

test('a second page sees the pause, and a restart ends it and keeps the breakpoints', async () => {
  set({ ops: ['Exp'] })
  const cell = page.start('tf.scalar(1).exp()')
  const pause = await paused()
  expect((await Client.connect(server.url)).state.debug).toMatchObject({ pause, breakpoints: { ops: ['Exp'] } })
  page.send({ type: 'restart' })
  await page.until(() => page.text(cell).includes('restarted'))
  expect(brief(await pausesOf(page.start('tf.scalar(1).exp()')))).toEqual(['forward Exp 1'])
})

test('$node says why it has no value, and a cell may take the name', async () => {
  expect(await ask('$node')).toMatch(/\$node has no value/)
  expect(await page.evaluate('const $node = 3; $node')).toBe('3')
})

test('the variables list finds tensors in containers, and runs none of their code', async () => {
  page.send({ type: 'restart' })
  await page.run(`let ran = 0
const big = tf.zeros([100, 10], 'float64'), again = big, process = tf.device('CPU:2', () => tf.ones([3]))
const net = { layers: [{ w: tf.variable(tf.ones([2, 2])) }], get trap() { ran++ }, spy: new Proxy({}, { ownKeys() { ran++; return [] } }) }
net.self = net
const byName = new Map([['flat', big.reshape([1000])]]), numbers = Array(1e6).fill(0)
const model = tf.sequential()
model.add(tf.layers.dense({ units: 4, inputShape: [3], name: 'd' }))
model.compile({ optimizer: 'adam', loss: 'meanSquaredError' })
await model.fit(tf.ones([2, 3]), tf.ones([2, 4]), { verbose: 0 })
Object.defineProperty(model.layers[0], 'extra', { enumerable: true, get() { ran++ } }); 0`)
  page.send({ type: 'debug', request: { type: 'list-tensors' } })
  await page.until(() => page.messages.some(({ type }) => type === 'tensors'))
  const { tensors } = page.messages.find(({ type }) => type === 'tensors') as { tensors: LiveTensors }
  const rows = Object.fromEntries(tensors.rows.map((row) => [row.path, row]))
  expect(rows).toMatchObject({
    big: { kind: 'tensor', dtype: 'float64', shape: [100, 10], bytes: 8000 },
    process: { device: expect.stringMatching(/CPU:2$/), bytes: 12 },
    'byName.get("flat")': { sharesWith: 'big' },
    'net.layers[0].w': { kind: 'variable', bytes: 16 },
    'model.layers[0].kernel': { shape: [3, 4] },
  })
  expect(Object.keys(rows).filter((path) => path.startsWith('model.optimizer'))).toHaveLength(4)
  // The dense layer has 16 weights, and Adam two more numbers for each.
  expect(tensors.bytesByDevice.map(({ bytes }) => bytes)).toEqual([8000 + 16 + 3 * 16 * 4, 12])
  expect([tensors.count, tensors.isPartial, await page.evaluate('ran')]).toEqual([10, false, '0'])
})
