import { NONE, Origin } from '../../../shared/recording/format.ts'
import type { History } from '../../../shared/recording/history.ts'
import { isAllFinite, type Summary } from '../../../shared/recording/summary.ts'
import { formatGradient, formatNumber, formatSize, formatValue } from '../format.ts'
import type { SummaryCache } from '../state/summaries.ts'
import { NODE_WIDTH, nodeBox } from './layout/layout.ts'
import { AHEAD_ALPHA, type Frame, isGreyed } from './scene.ts'

/** From this scale up a node shows everything, and from the next its name and one number. */
const FULL_SCALE = 0.72
const BRIEF_SCALE = 0.27
const MIN_TEXT_PIXELS = 9

interface Line {
  readonly text: string
  readonly color: string
}

/** An op's name with the numbers that were written as its operands, as in `Pow(·, 2)`. */
export function describeMaker(history: History, summaries: SummaryCache, value: number): string {
  const { producer, origin } = history.recording.values
  const inputs = producer[value] === NONE ? [] : [...history.inputsOf(producer[value])].filter((it) => it !== NONE)
  const isFolded = (input: number): boolean => origin[input] === Origin.Literal && history.graph.nodeOf[input] === NONE
  if (inputs.length > 3 || !inputs.some(isFolded)) return history.makerOf(value)
  const operands = inputs.map((input) => {
    const summary = isFolded(input) ? summaries.get(input) : undefined
    return summary === undefined ? '·' : formatNumber(summary.first, 3)
  })
  return `${history.makerOf(value)}(${operands.join(', ')})`
}

/** Draws as much of the text as fits, and gives its width. */
function write(context: CanvasRenderingContext2D, { text, color }: Line, x: number, y: number, room: number): number {
  let shown = text
  let { width } = context.measureText(shown)
  for (let length = Math.ceil((text.length * room) / width); width > room; length--) {
    if (length < 1) return 0
    shown = `${text.slice(0, length)}…`
    width = context.measureText(shown).width
  }
  context.fillStyle = color
  context.fillText(shown, x, y)
  return width
}

function isBad(summary: Summary | undefined): boolean {
  return summary !== undefined && !isAllFinite(summary)
}

function valueLine({ history, summaries, palette, time }: Frame, value: number, digits: number): Line {
  const summary = history.exists(value, time) ? summaries.get(value) : undefined
  return { text: formatValue(summary, digits), color: isBad(summary) ? palette.danger : palette.text }
}

/** The gradient or, in forward mode, the tangent. */
function derivativeLine({ history, summaries, palette, time }: Frame, value: number, digits: number): Line | undefined {
  if (!history.exists(value, time)) return undefined
  const state = history.gradientOf(value, time)
  const isTangent = state.status === 'none'
  const derivative = isTangent ? history.tangentOf(value) : state.value
  if (isTangent && derivative === NONE) return undefined
  const summary = summaries.get(derivative)
  const text = isTangent ? `d ${formatSize(summary, digits)}` : `∂ ${formatGradient(state, summary, digits)}`
  if (isBad(summary) || state.status === 'unconnected') return { text, color: palette.danger }
  return { text, color: isTangent ? palette.accent : derivative === NONE ? palette.faintText : palette.gradientText }
}

function writeFull(frame: Frame, value: number, left: number, top: number, inset: number): void {
  const { context, history, summaries, palette, layout } = frame
  const [x, room] = [left + inset, NODE_WIDTH - 2 * inset]
  const name = history.givenName(value)
  const maker = describeMaker(history, summaries, value)
  context.font = `600 12.5px ${palette.uiFont}`
  const used = write(context, { text: name ?? maker, color: palette.text }, x, top + 17, room)
  context.font = `11px ${palette.uiFont}`
  context.textAlign = 'right'
  const aside = name === undefined ? history.nameOf(value) : maker
  if (room - used > 22) write(context, { text: aside, color: palette.mutedText }, x + room, top + 17, room - used - 7)
  context.textAlign = 'left'

  const hasRoomForType = layout.nodeHeight > 80
  const lines = [valueLine(frame, value, 4), derivativeLine(frame, value, 4)]
  if (hasRoomForType) lines.unshift({ text: history.typeOf(value), color: palette.mutedText })
  lines.forEach((line, row) => {
    if (line === undefined) return
    context.font = `${line.text.length > 16 ? 10 : 11.5}px ${palette.monoFont}`
    write(context, line, x, top + 37 + row * 17, room + inset / 2)
  })
}

/** The text keeps its size on the screen while the node shrinks around it. */
function writeBrief(frame: Frame, value: number, left: number, top: number): void {
  const { context, history, palette, layout, scale } = frame
  const sizeFor = (count: number): number => Math.min(11 / scale, (layout.nodeHeight - 6) / (count * 1.15))
  const rows = sizeFor(3) * scale >= MIN_TEXT_PIXELS ? 3 : 2
  const size = sizeFor(rows)
  const shape = history.shapeOf(value)
  const what =
    shape.length === 0
      ? valueLine(frame, value, 3)
      : { text: shape.length === 1 ? `[${shape[0]}]` : shape.join('×'), color: palette.mutedText }
  const derivative = derivativeLine(frame, value, 3)
  const lines = [what, ...(derivative ? [{ ...derivative, text: derivative.text.replace('rms ', '') }] : [])]
  const shown = lines.slice(1 - rows)
  const [x, room] = [left + NODE_WIDTH / 2, NODE_WIDTH - 10]
  const y = top + layout.nodeHeight / 2 - (shown.length * size * 1.15) / 2
  context.textAlign = 'center'
  context.font = `600 ${size}px ${palette.uiFont}`
  write(context, { text: history.givenName(value) ?? history.makerOf(value), color: palette.text }, x, y, room)
  context.font = `${size * 0.92}px ${palette.uiFont}`
  shown.forEach((line, row) => write(context, line, x, y + (row + 1) * size * 1.15, room))
  context.textAlign = 'left'
}

/** Under a grey node, why it is grey: always at a cut or beside a path, and elsewhere under the pointer. */
export function paintReason({ context, layout, palette, view, scale, lighting, hovered }: Frame, node: number): void {
  const reason = node === hovered ? lighting?.reasonFor(node) : lighting?.captions.get(node)
  if (reason === undefined || scale < BRIEF_SCALE) return
  const { left, bottom } = nodeBox(layout, node)
  const color = lighting!.cuts.has(node) ? palette.danger : palette.mutedText
  context.font = `${Math.min(17, 11 / Math.min(1, scale))}px ${palette.uiFont}`
  context.textAlign = 'center'
  const fits = context.measureText(reason.label).width <= NODE_WIDTH + 44
  const text = fits ? reason.label : reason.label.split(':')[0]
  write(context, { text, color }, left + NODE_WIDTH / 2 - view.left, bottom + 10 - view.top, NODE_WIDTH + 44)
  context.textAlign = 'left'
}

export function paintNode(scene: Frame, node: number): void {
  const isGrey = isGreyed(scene, 'nodes', node)
  const frame = isGrey ? { ...scene, palette: { ...scene.palette, gradientText: scene.palette.mutedText } } : scene
  const { context, history, summaries, layout, palette, view, scale, time } = frame
  const value = history.graph.values[node]
  const { origin, isEarlier, producer } = history.recording.values
  const box = nodeBox(layout, node)
  const [left, top] = [box.left - view.left, box.top - view.top]
  const isVariable = origin[value] === Origin.Variable
  const exists = history.exists(value, time)
  const isFaulty = exists && isBad(summaries.get(value))
  const isSelected = node === frame.selected

  context.globalAlpha = exists && !isGrey ? 1 : AHEAD_ALPHA + 0.15
  context.beginPath()
  context.roundRect(left, top, NODE_WIDTH, layout.nodeHeight, isVariable ? 24 : 8)
  if (isSelected) {
    context.strokeStyle = palette.softGradient
    context.lineWidth = 7 / Math.min(1, scale)
    context.stroke()
  }
  context.fillStyle = isFaulty ? palette.softDanger : palette.surface
  context.fill()
  const restingBorder = frame.lighting && !isGrey ? palette.gradient : palette.strongBorder
  const border = node === frame.hovered ? palette.mutedText : restingBorder
  context.strokeStyle = isSelected ? palette.gradient : isFaulty ? palette.danger : border
  context.lineWidth = (isSelected ? 1.5 : 1) / Math.min(1, scale)
  if (isEarlier[value] && !isVariable && producer[value] === NONE && !isSelected) context.setLineDash([5, 4])
  context.stroke()
  context.setLineDash([])

  if (scale >= FULL_SCALE) writeFull(frame, value, left, top, isVariable ? 13 : 10)
  else if (scale >= BRIEF_SCALE) writeBrief(frame, value, left, top)
  context.globalAlpha = 1
}
