import { NONE } from '../../../shared/recording/format.ts'
import { type Box, LAYER_PITCH, NODE_WIDTH, nodeBox, overlaps } from './layout/layout.ts'
import { paintEdges } from './paint-edges.ts'
import { paintEnclosures } from './paint-enclosures.ts'
import { paintFindings } from './paint-findings.ts'
import { paintNode, paintReason } from './paint-nodes.ts'
import { type Frame, isGreyed, type Scene } from './scene.ts'

/** Beyond these, a frame shows only the graph's outline, and asks the kernel for no numbers. */
const MIN_DETAILED_SCALE = 0.1
const MAX_DETAILED_NODES = 700
/** An outline is thinned to about this many nodes and as many edges. */
const MAX_OUTLINED = 3000
const GRID = 22

/** The nodes that lie in a box of the graph. */
export function nodesIn({ graph, layout }: Scene, box: Box): number[] {
  const { starts, items } = layout.order
  const first = Math.max(0, Math.ceil((box.left - NODE_WIDTH) / LAYER_PITCH))
  const end = Math.min(starts.length - 1, Math.floor(box.right / LAYER_PITCH) + 1)
  const [top, bottom] = [box.top - layout.nodeHeight / 2, box.bottom + layout.nodeHeight / 2]
  const nodeCount = graph.values.length
  const nodes: number[] = []
  for (let at = starts[first]; at < starts[end]; at++) {
    const item = items[at]
    if (item < nodeCount && layout.y[item] >= top && layout.y[item] <= bottom) nodes.push(item)
  }
  return nodes
}

function edgesAcross({ graph, layout, view }: Frame): number[] {
  const { from, to } = graph.edges
  const { layer, maxSpan } = layout
  const [first, last] = [view.left / LAYER_PITCH, view.right / LAYER_PITCH]
  const edges: number[] = []
  // Edges that run along one trunk past the whole view would all paint the same line.
  const passing = new Set<number>()
  for (let edge = 0; edge < from.length; edge++) {
    if (layer[to[edge]] < first || layer[from[edge]] > last) continue
    if (layer[to[edge]] > last + 1) {
      if (layer[to[edge]] - layer[from[edge]] > maxSpan || passing.has(from[edge])) continue
      passing.add(from[edge])
    }
    edges.push(edge)
  }
  return edges
}

function paintGrid({ context, palette, view, scale }: Frame): void {
  const pitch = GRID * 2 ** Math.ceil(Math.log2(0.8 / scale))
  const dot = 1.3 / scale
  context.fillStyle = palette.border
  for (let x = Math.ceil(view.left / pitch) * pitch; x < view.right; x += pitch) {
    for (let y = Math.ceil(view.top / pitch) * pitch; y < view.bottom; y += pitch) {
      context.fillRect(x - view.left, y - view.top, dot, dot)
    }
  }
}

function paintGroups({ context, history, layout, palette, view, scale }: Frame): void {
  context.fillStyle = context.strokeStyle = palette.group
  context.lineWidth = 1 / Math.min(1, scale)
  context.font = `600 ${Math.min(20, 11.5 / Math.min(1, scale))}px ${palette.uiFont}`
  context.setLineDash([5, 4])
  for (const group of layout.groups) {
    if (!overlaps(group, view)) continue
    const [left, top] = [group.left - view.left, group.top - view.top]
    context.beginPath()
    context.roundRect(left, top, group.right - group.left, group.bottom - group.top, 12)
    context.globalAlpha = 0.07
    context.fill()
    context.globalAlpha = 0.45
    context.stroke()
    context.globalAlpha = 1
    const name = history.recording.strings[group.group].replace('/job:localhost/replica:0/task:0/device:', '')
    context.fillText(name, left + 14, top + 18, group.right - group.left - 28)
  }
  context.setLineDash([])
}

/** From afar: blocks and straight lines, of which neighbours that would share a pixel are left out. */
function paintOutline(frame: Frame, nodes: readonly number[]): void {
  const { context, history, graph, colouring, layout, palette, view, scale, time } = frame
  const { from, to } = graph.edges
  const xOf = (node: number): number => layout.layer[node] * LAYER_PITCH - view.left
  const pixel = 1 / scale
  if (LAYER_PITCH * scale > 3) {
    const edges = edgesAcross(frame).filter((edge) => layout.layer[to[edge]] - layout.layer[from[edge]] === 1)
    context.beginPath()
    for (let at = 0; at < edges.length; at += Math.ceil(edges.length / MAX_OUTLINED)) {
      const [tail, head] = [from[edges[at]], to[edges[at]]]
      context.moveTo(xOf(tail) + NODE_WIDTH, layout.y[tail] - view.top)
      context.lineTo(xOf(head), layout.y[head] - view.top)
    }
    context.strokeStyle = palette.value
    context.lineWidth = pixel
    context.stroke()
  }
  const [width, height] = [Math.max(NODE_WIDTH, 1.5 * pixel), Math.max(layout.nodeHeight, 3 * pixel)]
  // Colours that must be fetched are those of the same few nodes in every frame, each standing for its neighbours.
  const stride = colouring?.isFetched ? Math.ceil(graph.values.length / MAX_OUTLINED) : 1
  for (let at = 0; at < nodes.length; at += Math.ceil(nodes.length / MAX_OUTLINED)) {
    const colour = colouring
      ? colouring.colourOf(nodes[at] - (nodes[at] % stride))
      : history.gradientOf(graph.values[nodes[at]], time).value !== NONE && palette.gradient
    context.fillStyle = (!isGreyed(frame, 'nodes', nodes[at]) && colour) || palette.value
    context.fillRect(xOf(nodes[at]), layout.y[nodes[at]] - height / 2 - view.top, width, height)
  }
  paintFindings(frame)
  if (frame.selected === NONE) return
  const { left, top } = nodeBox(layout, frame.selected)
  context.strokeStyle = palette.accent
  context.lineWidth = 2 * pixel
  context.strokeRect(left - view.left - 3 * pixel, top - view.top - 3 * pixel, width + 6 * pixel, height + 6 * pixel)
}

export function paintDetail(frame: Frame, nodes: readonly number[]): void {
  frame.context.textBaseline = 'middle'
  paintEnclosures(frame)
  paintGroups(frame)
  for (const node of nodes) paintNode(frame, node)
  paintEdges(frame, edgesAcross(frame))
  for (const node of nodes) paintReason(frame, node)
  paintFindings(frame)
}

/** Paints what is in view, in as much detail as can be made out. */
export function paintFrame(frame: Frame): void {
  const nodes = nodesIn(frame, frame.view)
  paintGrid(frame)
  if (frame.scale < MIN_DETAILED_SCALE || nodes.length > MAX_DETAILED_NODES) return paintOutline(frame, nodes)
  paintDetail(frame, nodes)
}
