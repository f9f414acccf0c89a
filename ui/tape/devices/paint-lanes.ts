import { Phase, type Recording } from '../../../shared/recording/format.ts'
import { Outcome } from '../../../shared/recording/placement.ts'
import { token } from '../../outputs/color-scheme.ts'
import { formatMemory } from '../format.ts'
import type { Bar, Lane, Transfer } from './activity.ts'
import { AXIS_HEIGHT, BAR_HEIGHT, LANE_HEIGHT, type LaneGeometry } from './lane-geometry.ts'
import { formatDuration } from './time-scale.ts'

const MIN_LABELLED_WIDTH = 26
const TICK_SPACING = 90
const ARROW_HEAD = 4
/** Of arrows between the same two lanes that are closer than this, one is drawn. */
const ARROW_SPACING = 5
const LABEL_MARGIN = 5

/** `from` and `to` count lanes. */
interface Arrow {
  readonly transfer: Transfer
  readonly from: number
  readonly to: number
  readonly x: number
}

interface Frame {
  readonly context: CanvasRenderingContext2D
  readonly geometry: LaneGeometry
  readonly recording: Recording
  readonly colour: (name: string) => string
  readonly selectedOp: number
}

/** The tokens of a bar's fill and of its edge. A thin bar is all edge. */
function tonesOf({ recording }: Frame, { op, outcome }: Bar): [fill: string, edge: string] {
  if (outcome === Outcome.failed) return ['--danger-soft', '--danger']
  if (outcome !== Outcome.done) return ['--surface', '--text-faint']
  const phase = recording.ops.phase[op]
  if (phase === Phase.Forward) return ['--accent-soft', '--accent']
  return phase === Phase.Update ? ['--surface-muted', '--value'] : ['--gradient-soft', '--gradient']
}

function paintAxis({ context, geometry, colour }: Frame, height: number): void {
  const { scale, viewport, width } = geometry
  context.fillStyle = colour('--surface-muted')
  for (let y = AXIS_HEIGHT; y <= height; y += LANE_HEIGHT) context.fillRect(0, y - 1, width, 1)
  context.textAlign = 'left'
  if (!scale.isLinear || scale.duration === 0) {
    context.fillStyle = colour('--text-muted')
    const total = scale.duration === 0 ? 'this tape has no times' : `${formatDuration(scale.duration)} in all`
    return context.fillText(`In order, not to scale · ${total}`, 10, AXIS_HEIGHT / 2)
  }
  const wanted = (scale.duration * viewport.span * TICK_SPACING) / geometry.innerWidth
  const decade = 10 ** Math.floor(Math.log10(wanted))
  const step = decade * [1, 2, 5, 10].find((factor) => decade * factor >= wanted)!
  const first = Math.ceil((scale.duration * viewport.from) / step)
  // Far in, neighbouring ticks differ only in late digits, so they count from the first.
  const isRelative = first > 100
  for (let tick = first; geometry.xOf(tick * step) < width; tick++) {
    const x = Math.round(geometry.xOf(tick * step))
    context.fillStyle = colour('--surface-muted')
    context.fillRect(x, 4, 1, height)
    context.fillStyle = colour('--text-muted')
    const text = isRelative && tick > first ? `+${formatDuration((tick - first) * step)}` : formatDuration(tick * step)
    if (x + 4 + context.measureText(text).width < width) context.fillText(text, x + 4, AXIS_HEIGHT / 2)
  }
}

function paintLabel({ context, recording, colour }: Frame, { op }: Bar, left: number, right: number, y: number): void {
  const whole = recording.opTypes[recording.ops.type[op]].name
  const room = right - left - 6
  let text = whole
  for (let length = whole.length - 1; length > 1 && context.measureText(text).width > room; length--) {
    text = `${whole.slice(0, length)}…`
  }
  if (context.measureText(text).width > room) return
  context.fillStyle = colour('--text')
  context.textAlign = 'center'
  context.fillText(text, (left + right) / 2, y + BAR_HEIGHT / 2 + 0.5)
}

function paintBar(frame: Frame, bar: Bar, y: number): void {
  const { context, geometry, colour } = frame
  const [from, to] = geometry.spanOf(bar)
  const [left, right] = [Math.max(-4, from), Math.min(geometry.width + 4, to)]
  const [fill, edge] = tonesOf(frame, bar)
  const isThin = right - left < 5
  context.fillStyle = colour(isThin ? edge : fill)
  if (isThin) context.fillRect(left, y, right - left, BAR_HEIGHT)
  else {
    context.beginPath()
    context.roundRect(left + 0.5, y + 0.5, right - left - 1, BAR_HEIGHT - 1, 3)
    context.fill()
    context.strokeStyle = colour(edge)
    context.globalAlpha = bar.outcome === Outcome.done ? 0.45 : 1
    context.stroke()
    context.globalAlpha = 1
  }
  if (right - left >= MIN_LABELLED_WIDTH) paintLabel(frame, bar, left, right, y)
}

/** Waits hang under the bars, from each call to its start, in a band that thickens with the depth of the queue. */
function paintWaits({ context, geometry, colour, selectedOp }: Frame, { bars }: Lane, y: number): void {
  const depths = new Int32Array(Math.ceil(geometry.width) + 2)
  const pixel = (time: number): number => Math.max(0, Math.min(depths.length - 1, Math.round(geometry.xOf(time))))
  for (const { called, start } of bars) {
    if (start === called) continue
    depths[pixel(called)]++
    depths[pixel(start)]--
  }
  context.fillStyle = colour('--warning')
  for (let x = 0, depth = 0; x < depths.length; x++) {
    depth += depths[x]
    if (depth > 0) context.fillRect(x, y + BAR_HEIGHT + 3, 1, Math.min(8, 2 + Math.floor(Math.log2(depth))))
  }
  context.fillStyle = colour('--text')
  for (const { op, called, start } of bars) {
    if (op === selectedOp) context.fillRect(pixel(called), y + BAR_HEIGHT + 3, pixel(start) - pixel(called), 2)
  }
}

function paintLane(frame: Frame, lane: Lane): void {
  const { context, geometry, colour, selectedOp } = frame
  const y = geometry.yOf(lane)
  paintWaits(frame, lane, y)
  let painted = -Infinity
  for (const bar of lane.bars) {
    const [left, right] = geometry.spanOf(bar)
    if (left > geometry.width) break
    if (right < 0 || (right - painted < 1 && bar.outcome === Outcome.done)) continue
    painted = Math.max(painted, right)
    paintBar(frame, bar, y)
  }
  // A failure has no length, and the ops that it discards lie on top of it.
  for (const bar of lane.bars.filter(({ outcome }) => outcome === Outcome.failed)) {
    context.fillStyle = colour('--danger')
    context.fillRect(geometry.spanOf(bar)[0] - 1, y - 3, 4, BAR_HEIGHT + 6)
  }
  for (const bar of lane.bars.filter(({ op }) => op === selectedOp)) {
    const [left, right] = geometry.spanOf(bar)
    context.strokeStyle = colour('--text')
    context.lineWidth = 2
    context.beginPath()
    const start = Math.max(-8, left)
    context.roundRect(start - 1, y - 1, Math.min(geometry.width + 8, right) - start + 2, BAR_HEIGHT + 2, 4)
    context.stroke()
    context.lineWidth = 1
  }
}

function paintArrow({ context, geometry, colour }: Frame, { from, bar, kind }: Transfer, x: number): void {
  const direction = Math.sign(geometry.yOf(bar.lane) - geometry.yOf(from))
  const edgeOf = (lane: Lane, side: number): number => geometry.yOf(lane) + (BAR_HEIGHT * (1 + side)) / 2
  const [tail, head] = [edgeOf(from, direction), edgeOf(bar.lane, -direction) - direction]
  context.strokeStyle = context.fillStyle = colour(kind === 'gradient' ? '--gradient' : '--text-muted')
  context.lineWidth = 1.25
  context.setLineDash(kind === 'implicit' ? [3, 3] : [])
  context.beginPath()
  context.moveTo(x, tail)
  context.lineTo(x, head - direction * ARROW_HEAD)
  context.stroke()
  context.setLineDash([])
  context.lineWidth = 1
  context.beginPath()
  context.moveTo(x, head)
  for (const side of [-1, 1]) context.lineTo(x + side * ARROW_HEAD, head - direction * 1.5 * ARROW_HEAD)
  context.fill()
}

function paintTransfers(frame: Frame): void {
  const { geometry } = frame
  const { lanes, transfers } = geometry.activity
  const lastArrows = new Map<number, number>()
  const drawn = transfers
    .map((transfer) => {
      const [left, right] = geometry.spanOf(transfer.bar)
      const [from, to] = [lanes.indexOf(transfer.from), lanes.indexOf(transfer.bar.lane)]
      return { transfer, from, to, x: Math.round(left + Math.min(from < to ? 6 : 14, (right - left) / 2)) + 0.5 }
    })
    .filter(({ x }) => x >= 0 && x <= geometry.width)
    .sort((a, b) => a.x - b.x)
    .filter(({ x, from, to }) => {
      const route = from * lanes.length + to
      return x - (lastArrows.get(route) ?? -Infinity) >= ARROW_SPACING && lastArrows.set(route, x)
    })
  for (const { transfer, x } of drawn) paintArrow(frame, transfer, x)
  paintSizes(frame, drawn)
}

/** A label lies in the last gap that its arrow crosses, on a side where no other arrow or label is in its way. */
function paintSizes({ context, geometry, colour }: Frame, arrows: readonly Arrow[]): void {
  context.font = `10.5px ${colour('--font-mono')}`
  context.textAlign = 'left'
  for (let gap = 1; gap < geometry.activity.lanes.length; gap++) {
    const crossing = arrows.filter(({ from, to }) => Math.min(from, to) < gap && Math.max(from, to) >= gap)
    let freeFrom = 0
    crossing.forEach(({ transfer, from, to, x }, index) => {
      const text = formatMemory(transfer.bytes)
      const room = context.measureText(text).width + 2 * LABEL_MARGIN
      const start = [x, x - room].find(
        (it) => it >= freeFrom && it + room <= (crossing[index + 1]?.x ?? geometry.width),
      )
      freeFrom = x
      if (start === undefined || gap !== (from < to ? to : to + 1)) return
      freeFrom = Math.max(x, start + room)
      context.fillStyle = colour(transfer.kind === 'gradient' ? '--gradient-text' : '--text-muted')
      context.fillText(text, start + LABEL_MARGIN, AXIS_HEIGHT + gap * LANE_HEIGHT + 3)
    })
  }
}

export function paintLanes(
  canvas: HTMLCanvasElement,
  geometry: LaneGeometry,
  recording: Recording,
  selectedOp: number,
): void {
  const height = AXIS_HEIGHT + geometry.activity.lanes.length * LANE_HEIGHT
  canvas.width = Math.round(geometry.width * devicePixelRatio)
  canvas.height = Math.round(height * devicePixelRatio)
  const context = canvas.getContext('2d')!
  const tokens = new Map<string, string>()
  const colour = (name: string): string => tokens.get(name) ?? tokens.set(name, token(name)).get(name)!
  const frame: Frame = { context, geometry, recording, colour, selectedOp }
  context.scale(devicePixelRatio, devicePixelRatio)
  context.textBaseline = 'middle'
  context.font = `11px ${colour('--font-ui')}`
  paintAxis(frame, height)
  for (const lane of geometry.activity.lanes) paintLane(frame, lane)
  paintTransfers(frame)
}
