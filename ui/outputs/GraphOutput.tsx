import { type ReactNode, useId, useLayoutEffect, useMemo, useRef } from 'react'
import { type GraphDisplay, type GraphNode, graphNotes } from '../../shared/notebook/graph-display.ts'
import { showTensor } from '../tape/index.ts'
import { clipped, drawCards, type Drawing, LINE_HEIGHT, MIN_SCALE } from './card-drawing.ts'
import './graph-output.css'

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

function draw(nodes: readonly GraphNode[]): Drawing {
  return drawCards(
    nodes.map((node) => ({
      title: node.name,
      lines: linesOf(node).map(([text]) => text),
      inputs: node.operands.filter((operand) => typeof operand === 'number'),
    })),
  )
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
