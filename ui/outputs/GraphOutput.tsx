import { type ReactNode, useId, useLayoutEffect, useMemo, useRef } from 'react'
import { type GraphDisplay, type GraphNode, graphNotes } from '../../shared/notebook/graph-display.ts'
import { NONE } from '../../shared/recording/format.ts'
import { itemAt } from '../tape/graph/layout/layering.ts'
import { layOut } from '../tape/graph/layout/layout.ts'
import { showTensor } from '../tape/index.ts'
import './graph-output.css'

const GAP = 22
const LINE_HEIGHT = 15
const CHARACTER_WIDTH = 6.7
const MAX_CHARACTERS = 22
/** A wider drawing shrinks this far to fit its cell, and then scrolls. */
const MIN_SCALE = 0.78

function clipped(text: string): string {
  return text.length > MAX_CHARACTERS ? `${text.slice(0, MAX_CHARACTERS - 1)}…` : text
}

/** The lines under a node's name, each with its class. Numbers in the code fold into the op, as in `Pow(·, 2)`. */
function linesOf({ maker, operands, type, value, gradient }: GraphNode): [text: string, className: string][] {
  const isFolded = operands.length <= 3 && operands.some((operand) => typeof operand === 'string')
  const list = operands.map((operand) => (typeof operand === 'string' ? operand : '·')).join(', ')
  const lines: [string, string][] = [[isFolded ? `${maker}(${list})` : maker, 'is-maker']]
  if (!type.endsWith('[]')) lines.push([type, 'is-type'])
  lines.push([value, 'is-value'])
  if (gradient !== undefined) lines.push([`∂ ${gradient}`, 'is-gradient'])
  return lines.map(([text, className]) => [clipped(text), className])
}

interface Drawing {
  readonly boxes: readonly { left: number; top: number; width: number }[]
  readonly edges: readonly string[]
  readonly nodeHeight: number
  readonly width: number
  readonly height: number
}

/** The panel's layout, with each layer only as wide as its text: a cell has little room. */
function draw(nodes: readonly GraphNode[]): Drawing {
  const links = nodes.flatMap(({ operands }, to) =>
    [...new Set(operands)].flatMap((from) => (typeof from === 'number' ? [{ from, to }] : [])),
  )
  const nodeHeight = 10 + LINE_HEIGHT * (1 + Math.max(...nodes.map((node) => linesOf(node).length)))
  const layout = layOut({
    nodeCount: nodes.length,
    from: Int32Array.from(links, ({ from }) => from),
    to: Int32Array.from(links, ({ to }) => to),
    nodeHeight,
    group: new Int32Array(nodes.length).fill(NONE),
  })
  const { layer, bounds } = layout
  const widths: number[] = []
  nodes.forEach((node, at) => {
    const longest = Math.max(clipped(node.name).length + 1, ...linesOf(node).map(([text]) => text.length))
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

/** What `graph(t)` shows. `tensorId` is absent once the kernel that made the tensor is gone. */
export function GraphOutput({ graph, tensorId }: { graph: GraphDisplay; tensorId?: number }): ReactNode {
  const { nodes } = graph
  const { boxes, edges, nodeHeight, width, height } = useMemo(() => draw(nodes), [nodes])
  const arrow = useId()
  const scroller = useRef<HTMLDivElement>(null)
  useLayoutEffect(() => {
    const element = scroller.current!
    const result = boxes.at(-1)!.top + nodeHeight / 2
    element.scrollTo(element.scrollWidth, (result / height) * element.scrollHeight - element.clientHeight / 2)
    // Only when the drawing changes size: the node list is a new one at each render.
    // oxlint-disable-next-line react-hooks/exhaustive-deps
  }, [width, height])
  return (
    <figure className="graph-output" aria-label={`Graph of ${nodes.at(-1)!.name}`}>
      <div ref={scroller}>
        <svg viewBox={`0 0 ${width} ${height}`} style={{ maxWidth: width, minWidth: width * MIN_SCALE }}>
          <marker id={arrow} viewBox="0 -3 6 6" markerWidth={6} markerHeight={6} refX={1} overflow="visible">
            <path d="M0,-3 6,0 0,3" />
          </marker>
          {edges.map((path, at) => (
            <path key={at} className="graph-output-edge" d={path} markerEnd={`url(#${arrow})`} />
          ))}
          {nodes.map((node, at) => (
            <g
              key={at}
              transform={`translate(${boxes[at].left} ${boxes[at].top})`}
              data-finite={node.isFinite}
              data-lost={node.isLost}
            >
              <rect width={boxes[at].width} height={nodeHeight} rx={node.maker === 'Variable' ? 16 : 7} />
              {[[clipped(node.name), 'is-name'], ...linesOf(node)].map(([text, className], row) => (
                <text key={row} className={className} x={9} y={1 + (row + 1) * LINE_HEIGHT}>
                  {text}
                </text>
              ))}
            </g>
          ))}
        </svg>
      </div>
      <figcaption>
        {graphNotes(graph).map((note) => `${note} `)}
        {tensorId !== undefined && (
          <button className="tape-link" onClick={() => showTensor(tensorId)}>
            Open in the tape
          </button>
        )}
      </figcaption>
    </figure>
  )
}
