import { listAt, NONE } from '../../../shared/recording/format.ts'
import { EdgeKind } from '../../../shared/recording/graph.ts'
import { EdgeLight } from '../../../shared/recording/lighting.ts'
import { isAllFinite, type Summary } from '../../../shared/recording/summary.ts'
import { formatNumber } from '../format.ts'
import { flowAlong, gradientWidth } from './gradient-scale.ts'
import { itemAt } from './layout/layering.ts'
import { LAYER_PITCH, NODE_WIDTH } from './layout/layout.ts'
import { AHEAD_ALPHA, type Frame, isGreyed } from './scene.ts'

const GAP = LAYER_PITCH - NODE_WIDTH
/** The value and the gradient run side by side, each this far from the middle of their lane. */
const LANE = 5.5
const LABEL_SCALE = 0.72

/** The heights at which an edge leaves its node, passes each layer that is in view, and arrives. */
interface Route {
  readonly firstLayer: number
  readonly heights: readonly number[]
  readonly showsStart: boolean
  readonly showsEnd: boolean
}

/** Edges meet a node off its centre, toward the side that they come from, so that they do not cross at its door. */
function portOffset(drop: number, nodeHeight: number): number {
  return (nodeHeight / 2 - 12) * Math.tanh(drop / 70)
}

function routeOf({ graph, layout, view }: Frame, edge: number): Route | undefined {
  const { from, to } = graph.edges
  const { layer, y, nodeHeight } = layout
  const [tail, head] = [from[edge], to[edge]]
  // An edge too long to have a route shows only its end.
  if (layer[head] - layer[tail] > layout.maxSpan) {
    const heights = [y[head] + nodeHeight / 2 + 6, y[head] + nodeHeight / 2 - 12]
    return { firstLayer: layer[head] - 1, heights, showsStart: false, showsEnd: true }
  }
  const firstLayer = Math.max(layer[tail], Math.floor(view.left / LAYER_PITCH) - 1)
  const lastLayer = Math.min(layer[head], Math.ceil(view.right / LAYER_PITCH))
  const heights: number[] = []
  for (let at = firstLayer; at <= lastLayer; at++) heights.push(y[at === layer[head] ? head : itemAt(layout, tail, at)])
  const last = heights.length - 1
  if (last < 1 || Math.max(...heights) < view.top - nodeHeight || Math.min(...heights) > view.bottom + nodeHeight) {
    return undefined
  }
  const [showsStart, showsEnd] = [firstLayer === layer[tail], lastLayer === layer[head]]
  // The two edges of x.mul(x) lie apart.
  const isTwin = (other: number): boolean => from[other] === tail && to[other] === head
  const spread = isTwin(edge - 1) ? 12 : isTwin(edge + 1) ? -12 : 0
  const exit = portOffset(heights[1] - heights[0], nodeHeight * 0.8) + spread
  const entry = portOffset(heights[last - 1] - heights[last], nodeHeight) + spread
  if (showsStart) heights[0] += exit
  if (showsEnd) heights[last] += entry
  return { firstLayer, heights, showsStart, showsEnd }
}

/** Strokes a route, moved down by `offset`, with an arrowhead at its end or, against the flow, at its start. */
function strokeRoute(frame: Frame, route: Route, offset: number, width: number, isBackward: boolean): void {
  const { context, view } = frame
  const { firstLayer, heights } = route
  const last = heights.length - 1
  const xAt = (step: number): number => (firstLayer + step) * LAYER_PITCH + NODE_WIDTH - view.left
  const yAt = (step: number): number => heights[step] + offset - view.top
  const hasHead = isBackward ? route.showsStart : route.showsEnd
  const head = hasHead ? 6 + width : 0
  context.lineWidth = width
  context.beginPath()
  for (let step = 0; step < last; step++) {
    const start = xAt(step) + (isBackward && step === 0 ? head - 1 : 0)
    const end = xAt(step) + GAP - (!isBackward && step === last - 1 ? head - 1 : 0)
    // On a slope the two lines are moved apart sideways too, or they would run into each other.
    const middle = (start + end) / 2 - offset * 1.6 * Math.tanh((yAt(step + 1) - yAt(step)) / 40)
    context.lineTo(start, yAt(step))
    context.bezierCurveTo(middle, yAt(step), middle, yAt(step + 1), end, yAt(step + 1))
  }
  context.stroke()
  if (!hasHead) return
  const [tip, y, back] = isBackward ? [xAt(0), yAt(0), head] : [xAt(last - 1) + GAP, yAt(last), -head]
  context.fillStyle = context.strokeStyle
  context.beginPath()
  context.moveTo(tip, y)
  context.lineTo(tip + back, y - 3 - width / 2)
  context.lineTo(tip + back, y + 3 + width / 2)
  context.fill()
}

/** Between two numbers, the factor by which the gradient was multiplied on its way: the local derivative. */
function paintFactor(frame: Frame, route: Route, op: number, leaving: Summary): void {
  const { context, history, summaries, palette, view } = frame
  const cotangents = listAt(history.recording.steps.cotangents, history.stepOf[op])
  const arriving = cotangents.length === 1 ? summaries.get(cotangents[0]) : undefined
  if (arriving?.size !== 1 || leaving.size !== 1 || !route.showsEnd) return
  const factor = leaving.first / arriving.first
  if (!Number.isFinite(factor)) return
  const [before, end] = route.heights.slice(-2)
  const isLong = route.heights.length > 2
  const isLevel = Math.abs(end - before) < 20
  // A long edge has room over its last level run. A short one has it underneath, unless it is steep.
  const x = (route.firstLayer + route.heights.length - 1) * LAYER_PITCH - (isLong ? GAP + 24 : GAP / 2) - view.left
  const y = (isLong ? before - LANE - 8 : isLevel ? Math.max(before, end) + LANE + 13 : (before + end) / 2) - view.top
  const text = `×${formatNumber(factor, Math.abs(factor) < 0.1 ? 2 : 3)}`
  context.font = `10.5px ${palette.monoFont}`
  context.textAlign = 'center'
  context.strokeStyle = palette.surface
  context.lineWidth = 4
  context.lineJoin = 'round'
  context.strokeText(text, x, y)
  context.fillStyle = palette.gradientText
  context.fillText(text, x, y)
  context.textAlign = 'left'
}

/** The way that a gradient would have come back, with a cross where it is cut. */
function paintMissed(frame: Frame, route: Route, offset: number, isCut: boolean): void {
  const { context, palette, view, scale } = frame
  const hairline = 1 / Math.min(1, scale)
  context.strokeStyle = palette.danger
  context.setLineDash([5 * hairline, 3.5 * hairline])
  strokeRoute(frame, route, offset, 1.6 * hairline, true)
  context.setLineDash([])
  if (!isCut || !route.showsEnd) return
  const [before, end] = route.heights.slice(-2)
  const x = (route.firstLayer + route.heights.length - 1) * LAYER_PITCH - GAP / 2 - view.left
  const [y, arm] = [(before + end) / 2 + offset - view.top, 5.5 * Math.min(1.6, hairline)]
  for (const [colour, width] of [[palette.surface, 7] as const, [palette.danger, 2.5] as const]) {
    context.strokeStyle = colour
    context.lineWidth = width * hairline
    context.beginPath()
    for (const slope of [1, -1]) {
      context.moveTo(x - arm, y - slope * arm)
      context.lineTo(x + arm, y + slope * arm)
    }
    context.stroke()
  }
}

/** Paints value edges, then gradient edges over them, then their labels. */
export function paintEdges(frame: Frame, edges: readonly number[]): void {
  const { context, history, graph, span, palette, scale, time } = frame
  const hairline = 1 / Math.min(1, scale)
  const gradients: { route: Route; op: number; summary: Summary | undefined; isOneOp: boolean }[] = []
  for (const edge of edges) {
    const route = routeOf(frame, edge)
    if (route === undefined) continue
    const value = graph.values[graph.edges.to[edge]]
    const members = listAt(graph.edges.members, edge)
    const kind = history.graph.edges.kind[members[0]]
    const flow = flowAlong(frame, edge)
    const isGrey = isGreyed(frame, 'edges', edge)
    const carriesTangent =
      history.tangentOf(value) !== NONE && history.tangentOf(graph.values[graph.edges.from[edge]]) !== NONE
    context.globalAlpha = history.exists(value, time) && !isGrey ? 1 : AHEAD_ALPHA
    const light = frame.lighting?.edges[edge] ?? EdgeLight.Off
    const isMissed = flow === undefined && (light === EdgeLight.Missed || light === EdgeLight.Cut)
    if (kind === EdgeKind.Missing) {
      paintMissed(frame, route, 0, true)
      continue
    }
    if (isMissed) paintMissed(frame, route, LANE, light === EdgeLight.Cut)
    context.strokeStyle = carriesTangent ? palette.accent : palette.value
    context.setLineDash(kind === EdgeKind.Copied ? [5, 4] : kind === EdgeKind.Assigned ? [1.5, 4] : [])
    strokeRoute(frame, route, flow === undefined && !isMissed ? 0 : -LANE, 1.1 * hairline, false)
    if (flow !== undefined && !isGrey && history.momentOfStep(history.stepOf[flow.op]) <= time) {
      gradients.push({ route, ...flow, isOneOp: members.length === 1 && !graph.folds.has(graph.edges.to[edge]) })
    }
  }
  context.globalAlpha = 1
  context.setLineDash([])
  for (const { route, summary } of gradients) {
    context.strokeStyle = summary === undefined || isAllFinite(summary) ? palette.gradient : palette.danger
    strokeRoute(
      frame,
      route,
      LANE,
      Math.max(0.75 * hairline, gradientWidth(span, summary) * Math.min(1.4, Math.sqrt(hairline))),
      true,
    )
  }
  if (scale < LABEL_SCALE) return
  for (const { route, op, summary, isOneOp } of gradients)
    if (summary && isOneOp) paintFactor(frame, route, op, summary)
}
