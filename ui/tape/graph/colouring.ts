import { BYTES_PER_ELEMENT, DTYPES } from '../../../shared/dtype.ts'
import { NONE, TICKS_PER_MS } from '../../../shared/recording/format.ts'
import type { History } from '../../../shared/recording/history.ts'
import { isAllFinite, rmsOf } from '../../../shared/recording/summary.ts'
import { formatMemory, formatNumber } from '../format.ts'
import { positionIn, sampleOf, type Span, spanOf } from './gradient-scale.ts'
import type { Scene } from './scene.ts'

export const COLOUR_BY = ['nothing', 'gradient', 'device', 'time', 'memory'] as const
export type ColourBy = (typeof COLOUR_BY)[number]

/** Samples of viridis, whose lightness rises steadily, so that it reads with any colour vision. Its darkest end would vanish on a dark page. */
export const RAMP: readonly string[] = [
  '#3e4989',
  '#31688e',
  '#26828e',
  '#1f9e89',
  '#35b779',
  '#6ece58',
  '#b5de2b',
  '#fde725',
]
/** Okabe and Ito's palette for colour-blind readers, less the oranges that gradients use. */
const CATEGORIES = ['#0072b2', '#009e73', '#cc79a7', '#56b4e9', '#f0e442', '#999999']
const MIN_RATIO = 10

export interface Colouring {
  readonly colourOf: (node: number) => string | undefined
  /** The figure behind a node's colour, if the node does not show it anyway. */
  readonly labelOf?: (node: number) => string
  readonly ramp?: { readonly title: string; readonly low: string; readonly high: string }
  readonly categories?: ReadonlyMap<string, string>
  /** Its figures come from the kernel, so a view from afar must not ask for every node's. */
  readonly isFetched?: boolean
}

type Subject = Pick<Scene, 'history' | 'summaries' | 'graph'>

function formatTicks(ticks: number): string {
  const ms = ticks / TICKS_PER_MS
  if (ms < 1) return `${formatNumber(ms * 1000, 3)} µs`
  return ms < 1000 ? `${formatNumber(ms, 3)} ms` : `${formatNumber(ms / 1000, 3)} s`
}

function onRamp(
  title: string,
  span: Span | undefined,
  size: (node: number) => number,
  format: typeof formatTicks,
): Colouring {
  return {
    colourOf: (node: number): string | undefined =>
      span && size(node) >= 0 ? RAMP[Math.round(positionIn(span, size(node)) * (RAMP.length - 1))] : undefined,
    ramp: span && { title, low: format(span.low), high: format(span.high) },
  }
}

/** For each op, its own time and that of the ops of its step in the backward pass. */
function ticksByOp({ recording: { ops, steps }, passIndex }: History): Float64Array {
  const ticks = Float64Array.from(ops.ticks)
  ops.step.forEach((step, op) => {
    if (step !== NONE && steps.pass[step] === passIndex) ticks[steps.op[step]] += ops.ticks[op]
  })
  return ticks
}

/** A closed fold has the sum over all that it hides. */
function summed({ history, graph }: Subject, by: 'time' | 'memory'): Colouring {
  const { values, shapes } = history.recording
  const ticks = by === 'time' ? ticksByOp(history) : undefined
  const sizes = shapes.map((shape) => shape.reduce((size, length) => size * length, 1))
  const totals = new Float64Array(graph.values.length)
  history.graph.values.forEach((value, node) => {
    const op = values.producer[value]
    if (ticks === undefined) {
      totals[graph.shownAs[node]] += sizes[values.shape[value]] * (BYTES_PER_ELEMENT[DTYPES[values.dtype[value]]] ?? 0)
    } else if (history.graph.isDrawn[op]) {
      totals[graph.shownAs[node]] += ticks[op]
      // An op with several outputs counts once.
      ticks[op] = 0
    }
  })
  const format = by === 'time' ? formatTicks : formatMemory
  const title = by === 'time' ? 'time, forward and backward' : 'size of values'
  return {
    ...onRamp(title, spanOf(totals, MIN_RATIO), (node) => totals[node] || NaN, format),
    labelOf: (node) => (totals[node] > 0 ? format(totals[node]) : ''),
  }
}

function byGradient({ history, summaries, graph }: Subject): Colouring {
  const sizeOf = (node: number): number => {
    const summary = summaries.get(history.gradientOf(graph.values[node]).value)
    return summary && isAllFinite(summary) ? rmsOf(summary) : NaN
  }
  const span = spanOf(sampleOf(graph.values.length).map(sizeOf), MIN_RATIO)
  return { ...onRamp('gradient rms', span, sizeOf, (size) => formatNumber(size, 2)), isFetched: true }
}

function byDevice({ history, graph }: Subject): Colouring {
  const { device } = history.recording.values
  const examples = new Map<number, number>()
  for (const value of graph.values) examples.set(device[value], value)
  const names = [...examples.values()].map((value) => history.deviceOf(value)).sort()
  const categories = new Map(names.map((name, index) => [name, CATEGORIES[index % CATEGORIES.length]]))
  const labelOf = (node: number): string => history.deviceOf(graph.values[node])
  return { colourOf: (node) => categories.get(labelOf(node)), labelOf, categories }
}

export function colouringOf(subject: Subject, by: ColourBy): Colouring | undefined {
  if (by === 'nothing') return undefined
  return by === 'gradient' ? byGradient(subject) : by === 'device' ? byDevice(subject) : summed(subject, by)
}
