// Where the boxes and arrows of a graph go, when it is drawn under a cell.
import { NONE } from '../../shared/recording/format.ts'
import { itemAt } from '../tape/graph/layout/layering.ts'
import { layOut } from '../tape/graph/layout/layout.ts'

const GAP = 22
export const LINE_HEIGHT = 15
const CHARACTER_WIDTH = 6.7
const MAX_CHARACTERS = 22
/** A wider drawing shrinks this far to fit its cell, and then scrolls. */
export const MIN_SCALE = 0.78

export function clipped(text: string): string {
  return text.length > MAX_CHARACTERS ? `${text.slice(0, MAX_CHARACTERS - 1)}…` : text
}

export interface Card {
  readonly title: string
  readonly lines: readonly string[]
  /** The places of earlier cards. */
  readonly inputs: readonly number[]
}

export interface Drawing {
  readonly boxes: readonly { left: number; top: number; width: number }[]
  readonly edges: readonly string[]
  readonly nodeHeight: number
  readonly width: number
  readonly height: number
}

/** The panel's layout, with each layer only as wide as its text: a cell has little room. */
export function drawCards(nodes: readonly Card[]): Drawing {
  const links = nodes.flatMap(({ inputs }, to) => [...new Set(inputs)].map((from) => ({ from, to })))
  const nodeHeight = 10 + LINE_HEIGHT * (1 + Math.max(...nodes.map(({ lines }) => lines.length)))
  const layout = layOut({
    nodeCount: nodes.length,
    from: Int32Array.from(links, ({ from }) => from),
    to: Int32Array.from(links, ({ to }) => to),
    nodeHeight,
    group: new Int32Array(nodes.length).fill(NONE),
  })
  const { layer, bounds } = layout
  const widths: number[] = []
  nodes.forEach(({ title, lines }, at) => {
    const longest = Math.max(clipped(title).length + 1, ...lines.map((text) => clipped(text).length))
    widths[layer[at]] = Math.max(widths[layer[at]] ?? 56, 18 + longest * CHARACTER_WIDTH)
  })
  const lefts = [1]
  for (let at = 0; at < widths.length; at++) lefts.push(lefts[at] + (widths[at] ??= 0) + GAP)
  const yOf = (item: number): number => layout.y[item] - bounds.top + 1
  const edges = links.map(({ from, to }) => {
    let [path, y] = [`M${lefts[layer[from] + 1] - GAP},${yOf(from)}`, yOf(from)]
    for (let at = layer[from] + 1; at <= layer[to]; at++) {
      const isLast = at === layer[to]
      const next = isLast ? yOf(to) + (nodeHeight / 4) * Math.tanh((y - yOf(to)) / 40) : yOf(itemAt(layout, from, at))
      const [start, end] = [lefts[at] - GAP, lefts[at] - (isLast ? 5 : 0)]
      path += `H${start}C${start + 10},${y} ${end - 10},${next} ${end},${next}`
      y = next
    }
    return path
  })
  return {
    boxes: nodes.map((_, at) => ({ left: lefts[layer[at]], top: yOf(at) - nodeHeight / 2, width: widths[layer[at]] })),
    edges,
    nodeHeight,
    width: lefts.at(-1)! - GAP + 1,
    height: bounds.bottom - bounds.top + 2,
  }
}
