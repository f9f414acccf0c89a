import fc from 'fast-check'
import { expect, test } from 'vitest'
import { NONE } from '../../shared/recording/format.ts'
import { buildLayering, itemAt } from '../../ui/tape/graph/layout/layering.ts'
import { layOut, nodeBox, overlaps } from '../../ui/tape/graph/layout/layout.ts'
import { countCrossings, orderLayers, placesOf } from '../../ui/tape/graph/layout/ordering.ts'

const HEIGHT = 66

/** `inputs[node]` lists the earlier nodes that feed it. */
function graphOf(inputs: number[][], groups: number[] = []) {
  return {
    nodeCount: inputs.length,
    from: Int32Array.from(inputs.flat()),
    to: Int32Array.from(inputs.flatMap((list, node) => list.map(() => node))),
    nodeHeight: HEIGHT,
    group: Int32Array.from(inputs, (_, node) => groups[node] ?? NONE),
  }
}

function crossingsOf(inputs: number[][]) {
  const layering = buildLayering(graphOf(inputs))
  const order = orderLayers(layering)
  return countCrossings(layering, order, placesOf(order))
}

const randomGraph = fc
  .array(fc.record({ picks: fc.array(fc.nat(), { maxLength: 3 }), group: fc.integer({ min: NONE, max: 1 }) }), {
    minLength: 1,
    maxLength: 40,
    size: 'max',
  })
  .map((nodes) =>
    graphOf(
      nodes.map(({ picks }, node) => (node === 0 ? [] : picks.map((pick) => pick % node))),
      nodes.map(({ group }) => group),
    ),
  )

test('edges lead right, nodes never overlap, and no edge passes through a node', () => {
  fc.assert(
    fc.property(randomGraph, (graph) => {
      const layout = layOut(graph)
      const { layer, y } = layout
      const nodes = [...graph.group.keys()]
      const boxes = nodes.map((node) => nodeBox(layout, node))
      expect(boxes.filter((a) => boxes.some((b) => a !== b && overlaps(a, b)))).toEqual([])
      graph.from.forEach((from, edge) => {
        expect(layer[graph.to[edge]]).toBeGreaterThan(layer[from])
        for (let at = layer[from] + 1; at < layer[graph.to[edge]]; at++) {
          const height = y[itemAt(layout, from, at)]
          expect(nodes.filter((node) => layer[node] === at && Math.abs(y[node] - height) < HEIGHT / 2 + 10)).toEqual([])
        }
      })
    }),
    { seed: 1, numRuns: 100 },
  )
})

test('a group holds all of its nodes and no others', () => {
  fc.assert(
    fc.property(randomGraph, (graph) => {
      const layout = layOut(graph)
      graph.group.forEach((group, node) => {
        const around = layout.groups.filter((box) => overlaps(box, nodeBox(layout, node))).map((box) => box.group)
        expect(around).toEqual(group === NONE ? [] : [group])
      })
    }),
    { seed: 2, numRuns: 100 },
  )
})

test('a chain of layers is one level row, with each weight beside its use', () => {
  // x, w1, b1, w2, b2, and then MatMul, Add, Relu, MatMul, Add.
  const { y, layer } = layOut(graphOf([[], [], [], [], [], [0, 1], [5, 2], [6], [7, 3], [8, 4]]))
  expect(new Set([0, 5, 6, 7, 8, 9].map((node) => y[node])).size).toBe(1)
  expect([1, 2, 3, 4].map((node) => layer[node])).toEqual([0, 1, 3, 4])
})

test('crossings are counted, and avoided where they can be', () => {
  const bothToBoth = [[], [], [0, 1], [0, 1]]
  expect(crossingsOf(bothToBoth)).toBe(1)
  const zigzag = [[], [], [], [], [2, 0], [1, 3], [0, 1]]
  expect(crossingsOf(zigzag)).toBe(0)
  const residual: number[][] = [[]]
  for (let x = 0; x < 80; x += 4) residual.push([], [x, x + 1], [x + 2], [x, x + 3])
  expect(crossingsOf(residual)).toBe(0)
})

test('a weight that 50,000 steps share costs one line', () => {
  const inputs: number[][] = [[], []]
  for (let state = 1; state < 100_000; state += 2) inputs.push([state, 0], [state + 1])
  const { y, maxSpan, layer } = layOut(graphOf(inputs))
  expect(y.length).toBeLessThan(2 * inputs.length)
  expect(maxSpan).toBeGreaterThanOrEqual(layer[inputs.length - 1])
})

test('very many long edges lose their routes, so that memory stays bounded', () => {
  const chain = Array.from({ length: 5000 }, (_, node) => (node === 0 ? [] : [node - 1]))
  const { y } = layOut(graphOf([...chain, [...chain.keys()]]))
  expect(y.length).toBeLessThan(420_000)
})
