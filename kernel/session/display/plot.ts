import { PLOT_MIME, type PlotDisplay } from '../../../shared/notebook/displays.ts'
import type { MimeBundle } from '../../../shared/notebook/outputs.ts'
import { describeValue, invalid } from '../../runtime/errors.ts'
import { Tensor, typeOf } from '../../runtime/tensor.ts'
import { valuesOf } from '../../runtime/values.ts'
import { checkOptions } from './options.ts'
import { histogramsOf, type Series, shrinkHeatmap, thinLine, thinScatter } from './plot-reduction.ts'
import { plotAsSvg } from './plot-svg.ts'
import { plotAsText } from './plot-text.ts'

type PlotValue = number | bigint | Tensor
export type PlotValues = PlotValue | ArrayLike<PlotValue> | readonly ArrayLike<PlotValue>[]
/** Series by name. Values alone are one series. */
export type PlotData = Readonly<Record<string, PlotValues>> | PlotValues

const KINDS = ['line', 'scatter', 'histogram', 'heatmap'] as const

export interface PlotOptions {
  /** The position of each value, shared by all series. By default it is the value's index. */
  readonly x?: PlotValues
  readonly kind?: (typeof KINDS)[number]
  /** Whether the y axis is logarithmic. */
  readonly log?: boolean
}

function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && 'length' in value)
}

/** Adds the numbers in `value` to `into`, and returns their shape. */
function flatten(value: unknown, name: string, into: number[]): readonly number[] {
  if (typeof value === 'number' || typeof value === 'bigint' || value === null) {
    into.push(value === null ? NaN : Number(value))
    return []
  }
  if (value instanceof Tensor) {
    for (const element of valuesOf(value)) into.push(Number(element))
    return value.dims
  }
  if (!isList(value)) {
    throw invalid(`plot: "${name}" must hold numbers or tensors, but holds ${describeValue(value)}.`)
  }
  let inner: readonly number[] = []
  for (let index = 0; index < value.length; index++) {
    const shape = flatten(value[index], name, into)
    if (index > 0 && (shape.length > 0 || inner.length > 0) && String(shape) !== String(inner)) {
      throw invalid(`plot: the rows of "${name}" differ in shape: [${inner.join()}] and [${shape.join()}].`)
    }
    inner = shape
  }
  return [value.length, ...inner]
}

function entriesOf(data: PlotData): [string, unknown][] {
  const isNamed = typeof data === 'object' && data !== null && !isList(data) && !(data instanceof Tensor)
  if (data instanceof Promise) throw invalid(`plot: the data is ${describeValue(data)}.`)
  return isNamed ? Object.entries(data) : [['values', data]]
}

/** All that a plot has been given. What is sent to be drawn is thinned to what a screen can show. */
export class PlotState {
  private readonly kind: (typeof KINDS)[number]
  private readonly log: boolean
  private readonly series: Map<string, Series> = new Map()

  constructor(data: PlotData, options: PlotOptions) {
    checkOptions('plot', options, ['x', 'kind', 'log'])
    this.kind = options.kind ?? 'line'
    this.log = Boolean(options.log)
    if (!KINDS.includes(this.kind)) {
      throw invalid(`plot: kind must be one of ${KINDS.join(', ')}, but is ${describeValue(this.kind)}.`)
    }
    this.append(data, options.x)
  }

  append(data: PlotData, x: PlotValues | undefined): void {
    const positions: number[] = []
    if (x !== undefined) flatten(x, 'x', positions)
    // Everything is checked before anything is added, so that a bad call leaves the plot as it was.
    const additions = entriesOf(data).map(([name, value]) => {
      const y: number[] = []
      const columns = this.columnsOf(name, value, flatten(value, name, y))
      if (x !== undefined && positions.length !== y.length) {
        throw invalid(`plot: x has ${positions.length} values, but "${name}" has ${y.length}.`)
      }
      return { name, y, columns }
    })
    for (const { name, y, columns } of additions) {
      const series = this.series.get(name) ?? { name, x: [], y: [], columns }
      this.series.set(name, series)
      series.columns ||= columns
      y.forEach((value, index) => {
        series.x.push(positions[index] ?? (series.x.at(-1) ?? -1) + 1)
        series.y.push(value)
      })
    }
  }

  render(): MimeBundle {
    const series = [...this.series.values()]
    const display = this.reduce(series)
    return { [PLOT_MIME]: display, 'image/svg+xml': plotAsSvg(display), 'text/plain': plotAsText(series, display) }
  }

  /** The width of a heatmap's rows. For other kinds it only checks the shape. */
  private columnsOf(name: string, value: unknown, shape: readonly number[]): number {
    const axes = shape.filter((size) => size !== 1).length
    const given = value instanceof Tensor ? typeOf(value) : `[${shape.join()}]`
    if (this.kind !== 'heatmap') {
      if (axes <= 1 || this.kind === 'histogram') return 0
      throw invalid(`plot: "${name}" is ${given}, but a ${this.kind} needs one axis. Try { kind: 'heatmap' }.`)
    }
    if (axes > 2) throw invalid(`plot: "${name}" is ${given}, but a heatmap needs two axes.`)
    const columns = (axes === 2 ? shape.findLast((size) => size !== 1) : shape.at(-1)) ?? 1
    const known = this.series.get(name)?.columns
    if (known && known !== columns) throw invalid(`plot: the rows of "${name}" have ${known} values, not ${columns}.`)
    return columns
  }

  private reduce(series: Series[]): PlotDisplay {
    const { kind, log } = this
    if (kind === 'heatmap') return { kind, maps: series.map((it) => shrinkHeatmap(it)) }
    if (kind === 'histogram') return { kind, log, series: histogramsOf(series) }
    return { kind, log, series: series.map(kind === 'line' ? thinLine : thinScatter) }
  }
}
