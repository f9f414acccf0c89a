import { inspect } from 'node:util'
import { expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { historyGlobals } from '../../kernel/session/history-globals.ts'
import { GRAPH_MIME, graphDisplaySchema, graphText } from '../../shared/notebook/graph-display.ts'
import { MAX_RUNS } from '../../shared/recording/log.ts'
import { attachRecorder } from './recorded.ts'

function notebook() {
  const recorded = attachRecorder()
  const outputs: any[] = []
  const { graph, backward } = historyGlobals(recorded.recorder, (output) => outputs.push(output.data))
  const draw = (tensor) => (graph(tensor), outputs.at(-1))
  const slopes = (tensor) => new Map([...backward(tensor)].map(([leaf, slope]) => [leaf, slope.arraySync()]))
  return { ...recorded, backward, slopes, draw }
}

/** L = (a·b + 10)·a, one cell at a time. */
function lecture({ cell, name }) {
  const [a, b] = cell('1', () => [name('a', tf.scalar(2)), name('b', tf.variable(tf.scalar(-3)))])
  const e = cell('2', () => name('e', a.mul(b)))
  const d = cell('3', () => name('d', e.add(10)))
  return { a, b, e, L: cell('4', () => name('L', d.mul(a))) }
}

test('backward differentiates across cells, as often as it is asked, and its pass is a recording', () => {
  const book = notebook()
  const { a, b, e, L } = lecture(book)
  for (let time = 0; time < 2; time++) {
    const slopes = book.cell('5', () => book.slopes(L))
    expect([slopes.size, slopes.get(a), slopes.get(b)]).toEqual([2, 4 + 2 * -3, 4])
  }
  const { nodes, gradient } = book.open()
  expect(nodes).toEqual(['a', 'b', 'e', 'd', 'L'])
  expect(nodes.map((name) => gradient(name))).toEqual([-2, 4, 2, 2, 1])
  expect([...book.slopes(e).values()]).toEqual([-3, 2])
  expect(inspect(book.backward(e))).toMatch(/^Map\(2\) \{\s+a => .*-3,\s+b => .*2\s+\}$/)
})

test('backward uses the values that variables had, and its results can be differentiated', () => {
  const { cell, backward, slopes } = notebook()
  const w = cell('1', () => tf.variable(tf.scalar(2)))
  const y = cell('2', () => w.pow(3))
  cell('3', () => w.assign(tf.scalar(100)))
  const first = cell('4', () => backward(y).get(w)!)
  expect([first.item(), slopes(first).get(w), slopes(w).get(w)]).toEqual([12, 12, 1])
})

test('a tensor that one call creates is a leaf, and cuts and custom gradients hold as on a tape', () => {
  const { cell, atLine, slopes } = notebook()
  const flip = tf.customGrad((x: any) => ({ value: x.mul(1), gradFunc: (dy) => dy.neg() }))
  cell('1', () => {
    const [w, ones, hidden] = [() => tf.randomNormal([2], 5, 3), () => tf.ones([2]), () => tf.scalar(7)].map(
      (make, line) => (atLine(line + 1), make()),
    )
    atLine(4)
    const found = slopes(flip(w).mul(tf.stopGradient(hidden)).add(tf.split(ones, 2)[1]))
    expect([found.size, found.get(w), found.get(ones)]).toEqual([2, [-7, -7], [0, 2]])
  })
})

test('a hand-written loop trains with backward, and each step is a recording', () => {
  const { cell, backward, lastRun } = notebook()
  const w = cell('1', () => tf.variable(tf.scalar(8)))
  cell('2', () => {
    for (let step = 0; step < 3; step++) w.assignSub(backward(w.square()).get(w)!.mul(0.25))
  })
  expect(lastRun().recordings.map(({ step, target }) => [step, target])).toEqual([
    [1, 64],
    [2, 16],
    [3, 4],
  ])
})

test('history is followed through a run that took place inside another', () => {
  const { cell, slopes } = notebook()
  cell('waiting', () => {
    const x = tf.scalar(3)
    const square = x.square()
    expect(slopes(cell('console', () => square.mul(2)).neg()).get(x)).toBe(-12)
  })
})

test('where history is no longer kept, backward refuses and graph says so', () => {
  const { cell, name, atLine, backward, slopes, draw, recorder } = notebook()
  const old = cell('first', () => (atLine(3), name('old', tf.scalar(2).square())))
  for (let run = 0; run < MAX_RUNS; run++) cell(`other ${run}`, () => tf.scalar(run))
  const x = tf.scalar(5)
  const y = cell('last', () => old.mul(x))
  expect(() => backward(y)).toThrow('The history of old (made on line 3) is no longer kept')
  expect(draw(y)['text/plain']).toContain('The history of old is no longer kept')
  expect(recorder.answer({ type: 'differentiate', tensor: y.id })).toMatchObject({
    message: expect.stringContaining('no longer kept'),
  })
  expect(slopes(tf.stopGradient(old).mul(x)).get(x)).toBe(4)
})

test('bad arguments are named', () => {
  const { backward, draw } = notebook()
  expect(() => backward(3 as any)).toThrow('The argument of backward must be a tensor')
  expect(() => draw(undefined)).toThrow('The argument of graph must be a tensor')
  expect(() => backward(tf.tensor([1, 2]).argMax())).toThrow('Only floats have gradients, and this is int32[]')
})

test("a viewer's request to differentiate disturbs neither an open tape nor its recording", () => {
  const book = notebook()
  const { L } = lecture(book)
  const x = tf.variable(tf.scalar(3))
  let answer
  book.cell('5', () => {
    const tape = new tf.GradientTape()
    const y = tape.record(() => ((answer = book.ask({ type: 'differentiate', tensor: L.id })), x.square()))
    expect([tape.watchedVariables().length, tape.gradient(y, x)!.item()]).toEqual([1, 6])
  })
  expect(book.open().recording.passes).toHaveLength(1)
  const { history, gradient } = book.open(answer.recording)
  expect([history.nameOf(answer.value), gradient('a'), gradient('b')]).toEqual(['L', -2, 4])
})

test('graph lists the history, with gradients once there are any, and keeps the nearest of a long one', () => {
  const book = notebook()
  const { L } = lecture(book)
  expect(book.draw(L)['text/plain']).not.toContain('∂')
  book.backward(L)
  expect(book.draw(L)['text/plain'].split('\n')).toEqual([
    'a = Data          f32[]  2   ∂ -2',
    'b = Variable      f32[]  -3  ∂ 4',
    'e = Mul(a, b)     f32[]  -6  ∂ 2',
    'd = AddV2(e, 10)  f32[]  4   ∂ 2',
    'L = Mul(d, a)     f32[]  8   ∂ 1',
  ])
  const long = book.draw(Array.from({ length: 100 }).reduce((sum: any) => sum.neg(), tf.scalar(1)))
  expect(graphDisplaySchema.parse(long[GRAPH_MIME])).toMatchObject({ omitted: 40, nodes: { length: 60 } })
})

test('a graph saved in version 1 still opens, and one whose edges lead nowhere is refused', () => {
  const leaf = { name: 'x', maker: 'Data', operands: [], type: 'f32[]', value: '3', isFinite: true, isLost: false }
  const saved = {
    nodes: [
      { ...leaf, gradient: '6' },
      { ...leaf, name: 'y', maker: 'Pow', operands: [0, '2'], value: '9' },
    ],
    omitted: 0,
  }
  expect(graphText(graphDisplaySchema.parse(saved))).toBe('x = Data       f32[]  3  ∂ 6\ny = Pow(x, 2)  f32[]  9')
  expect(graphDisplaySchema.safeParse({ nodes: [{ ...leaf, operands: [4] }], omitted: 0 }).success).toBe(false)
})
