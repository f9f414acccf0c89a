import fc from 'fast-check'
import { expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import type { History } from '../../shared/recording/history.ts'
import { lightPaths } from '../../shared/recording/lighting.ts'
import { colouringOf } from '../../ui/tape/graph/colouring.ts'
import { firstOpenings } from '../../ui/tape/graph/folding/first-openings.ts'
import { type FoldedGraph, foldGraph } from '../../ui/tape/graph/folding/folded-graph.ts'
import { foldLighting } from '../../ui/tape/graph/folding/folded-lighting.ts'
import { type Fold, idOf, Outline, type Part, titleOf } from '../../ui/tape/graph/folding/outline.ts'
import { findRepeats } from '../../ui/tape/graph/folding/repeats.ts'
import { gradientWidth, spanOf } from '../../ui/tape/graph/gradient-scale.ts'
import { layOut, nodeBox, overlaps } from '../../ui/tape/graph/layout/layout.ts'
import { search } from '../../ui/tape/graph/search.ts'
import { attachRecorder } from '../debugger/recorded.ts'

type Recorded = ReturnType<typeof attachRecorder>

function record(body: (recorded: Recorded) => unknown, recorded = attachRecorder()) {
  recorded.cell('cell', () => body(recorded))
  const opened = recorded.open()
  const outline = new Outline(opened.recording, opened.history.graph)
  return { ...opened, outline, first: foldGraph(outline, firstOpenings(outline)) }
}

const titles = (parts: Iterable<Part>) => [...parts].map((part) => (typeof part === 'number' ? 'op' : titleOf(part)))
const labels = (history: History, { values, folds }: FoldedGraph) =>
  Array.from(values, (value, node) => (folds.has(node) ? titleOf(folds.get(node)!) : history.nameOf(value)))

function recurrence(turns: number) {
  return ({ name, atLine }: Recorded) => {
    const w = name('w', tf.variable(tf.randomNormal([3])))
    const tape = new tf.GradientTape()
    const loss = tape.record(() => {
      let h = name('start', tf.tensor([1, 2, 3]))
      for (let turn = 0; turn < turns; turn++) h = tf.scope('cell', () => (atLine(5), name('h', h.mul(w).tanh())))
      return (atLine(7), name('loss', h.sum()))
    })
    tape.gradient(loss, w)
  }
}

test.each([
  ['a run', 'xaaaay', [{ start: 1, period: 1, count: 4 }]],
  ['a body, and half of one more', 'abababababa', [{ start: 0, period: 2, count: 5 }]],
  ['a short formula is no loop', 'abab', []],
  ['two long turns are', 'abcadabcad', [{ start: 0, period: 5, count: 2 }]],
  ['the outer loop wins', 'aaaabaaaab', [{ start: 0, period: 5, count: 2 }]],
])('repeats: %s', (_, text, expected) => {
  expect(findRepeats(Array.from(text, (letter) => letter.charCodeAt(0)))).toEqual(expected)
})

test('a recurrence is one node beside the weight that its turns share, without the ops that initialized it', () => {
  const { history, first } = record(recurrence(50))
  expect(labels(history, first)).toEqual(['start', 'w', 'cell ×50', 'loss'])
  expect([...first.edges.from].map((from, edge) => `${from}-${first.edges.to[edge]}`)).toEqual(['0-2', '1-2', '2-3'])
  expect(first.values[2]).toBe(history.graph.values.at(-2))
})

test('layers whose names start alike fold into blocks, and the blocks into a loop', () => {
  const { outline } = record(() => {
    const blocks = [1, 2, 3, 4].flatMap((block) => ['expand', 'relu', 'project'].map((it) => `block_${block}_${it}_1`))
    const others = [1, 2, 3].map((index) => `multi_head_attention_${index}`)
    let h = tf.tensor([1, 2])
    for (const layer of ['stem', ...blocks, ...others]) h = tf.scope(layer, () => h.tanh())
  })
  const [, loop] = outline.roots as Fold[]
  expect(titles(outline.roots).slice(0, 3)).toEqual(['stem', 'block ×4', 'multi_head_attention_1'])
  expect(titles(outline.partsOf(loop))).toEqual(['block_1', 'block_2', 'block_3', 'block_4'])
  expect(titles(outline.partsOf(outline.partsOf(loop)[0] as Fold))).toEqual(['expand_1', 'relu_1', 'project_1'])
})

test('a long loop opens by hundreds, and its turns keep their numbers', () => {
  const { outline } = record(recurrence(250))
  const hundreds = outline.partsOf(outline.roots[0] as Fold)
  expect(titles(hundreds)).toEqual(['cell ×100', 'cell ×100', 'cell ×50'])
  expect(titles(outline.partsOf(hundreds[2] as Fold)).at(-1)).toBe('cell 250')
})

test('loops nest, even when the inner one grows', () => {
  const { outline } = record(({ atLine }) => {
    let x = tf.scalar(1)
    for (let outer = 0; outer < 6; outer++) {
      for (let inner = 0; inner < 20 + outer; inner++) x = (atLine(2), x.sin())
      x = (atLine(3), x.cos())
    }
  })
  expect(titles(outline.roots)).toEqual(['loop ×6'])
  const last = outline.partsOf(outline.roots[0] as Fold)[5]
  expect(titles(outline.partsOf(last as Fold))).toEqual(['Sin ×25', 'op'])
})

test('layers fold under their names, and hide their weights', () => {
  const { first } = record(() => {
    const layers = ['a', 'b', 'c'].map((name) => tf.layers.dense({ units: 4, activation: 'tanh', name }))
    const model = tf.sequential({ layers })
    tf.train.sgd(0.1).minimize(() => model.apply(tf.ones([2, 3])).sum())
  })
  expect(titles(first.folds.values())).toEqual(['a', 'b', 'c'])
  expect(first.values).toHaveLength(5)
})

test('however folds are opened, every edge is kept and leads right, and a box holds just its own nodes', () => {
  const recorded = attachRecorder()
  const step = fc.record({ picks: fc.tuple(fc.nat(), fc.nat()), scopes: fc.array(fc.nat(1), { maxLength: 2 }) })
  const program = fc.array(fc.tuple(fc.array(step, { minLength: 1, maxLength: 4 }), fc.integer({ min: 1, max: 5 })), {
    minLength: 1,
    maxLength: 5,
  })
  const property = fc.property(program, fc.infiniteStream(fc.nat(3)), (blocks, choices) => {
    const { outline } = record(({ atLine }) => {
      const pool: tf.Tensor[] = [tf.variable(tf.scalar(1)), tf.variable(tf.scalar(2)), tf.scalar(3)]
      const run = ({ picks: [a, b], scopes }) => {
        if (scopes.length > 0) return tf.scope(`s${scopes[0]}`, () => run({ picks: [a, b], scopes: scopes.slice(1) }))
        for (const op of ['add', 'mul']) pool.push(tf[op](pool.at(-1 - (a % 3)), pool[b % pool.length]))
      }
      blocks.forEach(([steps, turns], line) => {
        for (let turn = 0; turn < turns; turn++) tf.scope('block', () => (atLine(line + 1), steps.forEach(run)))
      })
    }, recorded)
    const openings = new Map<string, 'framed' | 'bare'>()
    const visit = (part: Part) => {
      const choice = choices.next().value
      if (typeof part === 'number' || choice === 0) return
      openings.set(idOf(part), choice === 1 ? 'bare' : 'framed')
      outline.partsOf(part).forEach(visit)
    }
    outline.roots.forEach(visit)
    const { values, edges, band, enclosures, shownAs } = foldGraph(outline, openings)
    const group = values.map(() => -1)
    const layout = layOut({ nodeCount: values.length, ...edges, band, enclosures, group, nodeHeight: 72 })
    const drawn = new Set(Array.from(edges.from, (from, edge) => `${from} ${edges.to[edge]}`))
    outline.graph.edges.from.forEach((from, edge) => {
      const [tail, head] = [shownAs[from], shownAs[outline.graph.edges.to[edge]]]
      expect(tail === head || (drawn.has(`${tail} ${head}`) && layout.layer[tail] < layout.layer[head])).toBe(true)
    })
    enclosures.forEach(({ fold }, index) => {
      const isInside = (node: number) => overlaps(layout.enclosures[index], nodeBox(layout, shownAs[node]))
      const nodes = [...shownAs.keys()]
      expect(nodes.filter(isInside)).toEqual(nodes.filter((node) => outline.holds(fold, node)))
    })
  })
  fc.assert(property, { seed: 7, numRuns: 60 })
})

test('paths light the folds that they go through, and a cut shows on the fold that hides it', () => {
  const { history, outline, named } = record(({ name }) => {
    const x = name('x', tf.variable(tf.scalar(1)))
    const tape = new tf.GradientTape()
    const loss = tape.record(() => {
      const [lit, cut] = [tf.scope('lit', () => x.sin().cos()), tf.scope('cut', () => tf.stopGradient(x).exp())]
      return name('loss', lit.add(cut))
    })
    tape.gradient(loss, x)
  })
  const graph = foldGraph(outline, new Map())
  const { nodes, captions } = foldLighting(graph, lightPaths(history, named('x'), 'loss'))
  expect(labels(history, graph).filter((_, node) => nodes[node])).toEqual(['x', 'lit', 'loss'])
  expect(captions.get(labels(history, graph).indexOf('cut'))?.label).toBe('cut: stopGradient')
})

test('a fold has the memory of all that it hides, and the slowest one is the brightest', () => {
  const { history, outline } = record(() => {
    const x = tf.tensor(new Float32Array(512 * 512), [512, 512])
    tf.scope('large', () => x.matMul(x).exp())
    tf.scope('small', () => tf.scalar(1).sin().cos())
  })
  const subject = { history, graph: foldGraph(outline, new Map()), summaries: undefined! }
  const figures = [0, 1, 2].map(colouringOf(subject, 'memory')!.labelOf!)
  expect(figures).toEqual(['3 MB', '12 B', ''])
  expect(history.recording.ops.ticks[0]).toBeGreaterThan(0)
  history.recording.ops.ticks.set([20_000, 5000, 10, 20])
  const time = colouringOf(subject, 'time')!
  expect([0, 1].map(time.labelOf!)).toEqual(['2.5 ms', '3 µs'])
  expect([0, 1].map(time.colourOf)).toEqual(['#fde725', '#3e4989'])
})

test('search takes names, ops, scopes and lines, and needs every word', () => {
  const { history } = record(recurrence(30))
  const totals = ['tanh', 'CELL mul', 'line 5', ':7', 'loss', 'cell sum', ''].map((it) => search(history, it, 10).total)
  expect(totals).toEqual([30, 30, 60, 1, 1, 0, 0])
  expect(search(history, 'tanh', 10).values).toHaveLength(10)
})

test('edge widths tell a hundredfold apart at any magnitude, and near sizes alike', () => {
  const widths = (...sizes: number[]) =>
    sizes.map((first) => gradientWidth(spanOf(sizes, 100), { size: 1, first, nans: 0, infinities: 0 } as never))
  expect(widths(5, 0.05, 0)).toEqual([6.5, 1, 1])
  expect(widths(5e-12, 5e-14)).toEqual([6.5, expect.closeTo(1, 9)])
  expect(widths(5, 4.5)[1]).toBeGreaterThan(6.3)
})
