import { NONE, Origin } from '../../../shared/recording/format.ts'
import type { History } from '../../../shared/recording/history.ts'
import { isAllFinite, type Summary } from '../../../shared/recording/summary.ts'
import { formatCount, formatGradient, formatNumber, formatSize, formatValue } from '../format.ts'
import type { SummaryCache } from '../state/summaries.ts'
import { type Fold, sizeOf, titleOf } from './folding/outline.ts'
import { type Box, NODE_WIDTH, nodeBox } from './layout/layout.ts'
import { AHEAD_ALPHA, type Frame, isGreyed } from './scene.ts'
import type { Pen } from './svg-pen.ts'

/** From this scale up a node shows everything, and from the next its name and one number. */
const FULL_SCALE = 0.72
const BRIEF_SCALE = 0.27
const MIN_TEXT_PIXELS = 9
const LEADING = 1.15
const MAX_PATH_LENGTH = 18
const BADGE_RADIUS = 9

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
function write(context: Pen, { text, color }: Line, x: number, y: number, room: number): number {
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

/** A long path, such as `lstm_LSTM1/recurrent_kernel`, would be cut before the part that tells it from its siblings. */
function lastPartOf(name: string | undefined): string | undefined {
  return name !== undefined && name.length > MAX_PATH_LENGTH ? name.slice(name.lastIndexOf('/') + 1) || name : name
}

/** A line of code goes by the name that it gives its result, or else by its last op. */
function titleOfNode({ history, graph }: Frame, node: number): string | undefined {
  const [fold, value] = [graph.folds.get(node), graph.values[node]]
  if (fold === undefined) return lastPartOf(history.givenName(value))
  return fold.kind === 'line' ? (history.givenName(value) ?? history.makerOf(value)) : titleOf(fold)
}

/** What a closed fold holds or, while a replay is inside it, the op that has been reached. */
function contentsLine(frame: Frame, node: number, fold: Fold): Line {
  const { history, palette, selected, selectedValue, time } = frame
  if (node === selected && time !== Infinity)
    return { text: `at ${history.makerOf(selectedValue)}`, color: palette.accent }
  const { turns, kind, name } = fold
  const ops = formatCount(sizeOf(fold), 'op')
  const text = turns?.before ? `from ${(turns.before + 1).toLocaleString('en-US')}` : kind === 'line' ? name : undefined
  return { text: text === undefined ? ops : `${ops} · ${text}`, color: palette.mutedText }
}

function writeFull(frame: Frame, node: number, left: number, top: number, inset: number): void {
  const { context, history, graph, summaries, colouring, palette, layout } = frame
  const [fold, value] = [graph.folds.get(node), graph.values[node]]
  const [x, room] = [left + inset, NODE_WIDTH - 2 * inset]
  const name = titleOfNode(frame, node)
  const maker = describeMaker(history, summaries, value)
  const hasSubtitle = layout.nodeHeight > 100
  context.font = `600 ${(name ?? maker).length > 16 ? 10.5 : 12.5}px ${palette.uiFont}`
  const used = write(context, { text: name ?? maker, color: palette.text }, x, top + 17, room)
  context.font = `11px ${palette.uiFont}`
  const aside = { text: name === undefined ? history.nameOf(value) : maker, color: palette.mutedText }
  if (hasSubtitle) write(context, fold ? contentsLine(frame, node, fold) : aside, x, top + 34, room + inset / 2)
  else if (room - used > 22) {
    context.textAlign = 'right'
    write(context, aside, x + room, top + 17, room - used - 7)
    context.textAlign = 'left'
  }

  const label = colouring?.labelOf?.(node)
  const lines = [
    label ? { text: label, color: palette.text } : valueLine(frame, value, 4),
    derivativeLine(frame, value, 4),
  ]
  if (layout.nodeHeight > 80) lines.unshift({ text: history.typeOf(value), color: palette.mutedText })
  lines.forEach((line, row) => {
    if (line === undefined) return
    context.font = `${line.text.length > 16 ? 10 : 11.5}px ${palette.monoFont}`
    write(context, line, x, top + (hasSubtitle ? 55 : 37) + row * 17, room + inset / 2)
  })
}

/** Breaks a long name after its first word, as in `layer_` and `normalization`. */
function wrapped(context: Pen, title: string, room: number): string[] {
  if (context.measureText(title).width <= room) return [title]
  const breaks = [...title.matchAll(/(?<=[_ /.])(?=\D)|(?<=[a-z])(?=[A-Z])/g)].map(({ index }) => index)
  const at = breaks.findLast((index) => context.measureText(title.slice(0, index)).width <= room) ?? breaks.at(0)
  return at === undefined ? [title] : [title.slice(0, at), title.slice(at)]
}

/** The text keeps its size on the screen while the node shrinks around it. */
function writeBrief(frame: Frame, node: number, left: number, top: number): void {
  const { context, history, graph, colouring, palette, layout, scale } = frame
  const [fold, value] = [graph.folds.get(node), graph.values[node]]
  const [x, room] = [left + NODE_WIDTH / 2, NODE_WIDTH - 8]
  const sizeFor = (count: number): number => Math.min(11 / scale, (layout.nodeHeight - 6) / (count * LEADING))
  const rows = [4, 3].find((count) => sizeFor(count) * scale >= MIN_TEXT_PIXELS) ?? 2
  const shape = history.shapeOf(value)
  const label = colouring?.labelOf?.(node)
  let what: Line = { text: shape.length === 1 ? `[${shape[0]}]` : shape.join('×'), color: palette.mutedText }
  if (fold && node === frame.selected && frame.time !== Infinity) what = contentsLine(frame, node, fold)
  else if (label) what = { text: label, color: palette.text }
  else if (shape.length === 0) what = valueLine(frame, value, 3)
  const derivative = derivativeLine(frame, value, 3)
  const lines = [what, ...(derivative ? [{ ...derivative, text: derivative.text.replace('rms ', '') }] : [])]
  const details = lines.slice(1 - rows)

  const title = titleOfNode(frame, node) ?? history.makerOf(value)
  context.font = `600 ${sizeFor(details.length + 1)}px ${palette.uiFont}`
  const titles = rows > details.length + 1 ? wrapped(context, title, room) : [title]
  const count = titles.length + details.length
  const size = sizeFor(count)
  const y = top + layout.nodeHeight / 2 - ((count - 1) * size * LEADING) / 2
  context.textAlign = 'center'
  for (const [row, line] of [...titles.map((text) => ({ text, color: palette.text })), ...details].entries()) {
    const isTitle = row < titles.length
    const setSize = (pixels: number): void =>
      void (context.font = `${isTitle ? 600 : 400} ${pixels}px ${palette.uiFont}`)
    const wanted = isTitle ? size : size * 0.92
    setSize(wanted)
    // A little smaller is better than cut short.
    const { width } = context.measureText(line.text)
    if (width > room) setSize(Math.floor(wanted * Math.max(0.8, room / width) * 2) / 2)
    write(context, line, x, y + row * size * LEADING, room)
  }
  context.textAlign = 'left'
}

/** The button on a closed fold's corner that opens it. It keeps its size on the screen for a while. */
export function badgeBox({ right, top }: Box, scale: number): Box {
  const radius = BADGE_RADIUS / Math.max(0.7, Math.min(1, scale))
  return { left: right - 2 - radius, right: right - 2 + radius, top: top - 2 - radius, bottom: top - 2 + radius }
}

function paintBadge({ context, palette, view, scale }: Frame, box: Box): void {
  const badge = badgeBox(box, scale)
  const radius = (badge.right - badge.left) / 2
  const [x, y] = [badge.left + radius - view.left, badge.top + radius - view.top]
  context.fillStyle = palette.softAccent
  context.beginPath()
  context.roundRect(x - radius, y - radius, 2 * radius, 2 * radius, radius)
  context.fill()
  context.fillStyle = palette.accent
  context.fillRect(x - radius / 2, y - radius / 10, radius, radius / 5)
  context.fillRect(x - radius / 10, y - radius / 2, radius / 5, radius)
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
  const { context, history, graph, summaries, colouring, layout, palette, view, scale, time } = frame
  const [fold, value] = [graph.folds.get(node), graph.values[node]]
  const { origin, isEarlier, producer } = history.recording.values
  const box = nodeBox(layout, node)
  const [left, top] = [box.left - view.left, box.top - view.top]
  const isVariable = fold === undefined && origin[value] === Origin.Variable
  const exists = history.exists(value, time)
  const isFaulty = exists && isBad(summaries.get(value))
  const isSelected = node === frame.selected
  const colour = isFaulty || isGrey ? undefined : colouring?.colourOf(node)
  const alpha = (exists || isSelected) && !isGrey ? 1 : AHEAD_ALPHA + 0.15
  const trace = (shift: number): void => {
    context.beginPath()
    context.roundRect(left + shift, top - shift, NODE_WIDTH, layout.nodeHeight, isVariable ? 24 : 8)
  }

  context.globalAlpha = alpha
  context.fillStyle = palette.surface
  context.strokeStyle = palette.strongBorder
  context.lineWidth = 1 / Math.min(1, scale)
  // A fold is a stack of cards, and a loop a taller one.
  for (const shift of fold === undefined ? [] : fold.turns ? [10, 5] : [5]) {
    trace(shift)
    context.fill()
    context.stroke()
  }
  trace(0)
  if (isSelected) {
    context.strokeStyle = palette.softGradient
    context.lineWidth = 7 / Math.min(1, scale)
    context.stroke()
  }
  context.fillStyle = isFaulty ? palette.softDanger : palette.surface
  context.fill()
  if (colour !== undefined) {
    // Only a tint, so that the text stays legible in both themes. The border has the colour itself.
    context.globalAlpha = alpha * 0.18
    context.fillStyle = colour
    context.fill()
    context.globalAlpha = alpha
  }
  const restingBorder = frame.lighting && !isGrey ? palette.gradient : palette.strongBorder
  const border = colour ?? (node === frame.hovered ? palette.mutedText : restingBorder)
  context.strokeStyle = isSelected ? palette.gradient : isFaulty ? palette.danger : border
  context.lineWidth = (colour ? 2.5 : isSelected ? 1.5 : 1) / Math.min(1, scale)
  if (isEarlier[value] && !isVariable && producer[value] === NONE && !isSelected) context.setLineDash([5, 4])
  context.stroke()
  context.setLineDash([])

  if (scale >= FULL_SCALE) writeFull(frame, node, left, top, isVariable ? 13 : 10)
  else if (scale >= BRIEF_SCALE) writeBrief(frame, node, left, top)
  if (fold && scale >= BRIEF_SCALE) paintBadge(frame, box)
  context.globalAlpha = 1
}
