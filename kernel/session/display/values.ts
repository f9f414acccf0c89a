// Showing a value is not a read-out: it goes around `item()` and `dataSync()`, which tell the recorder.
import { inspect, type InspectOptionsStylized } from 'node:util'
import { isDType, shortNameOf } from '../../../shared/dtype.ts'
import { TENSOR_MIME, type TensorDisplay } from '../../../shared/notebook/displays.ts'
import { clipText, type RichOutput } from '../../../shared/notebook/outputs.ts'
import { STAGES_MIME, stagesText } from '../../../shared/notebook/stages-display.ts'
import { formatShape } from '../../../shared/shape.ts'
import { Graph } from '../../graph/graph.ts'
import { histogramOf, statisticsOf } from '../../runtime/native/statistics.ts'
import { Tensor } from '../../runtime/tensor.ts'
import { valuesOf } from '../../runtime/values.ts'
import { shrinkHeatmap } from './plot-reduction.ts'
import { previewOf } from './preview.ts'
import { describeStages } from './stages.ts'
import { renderTable, tableOf } from './table.ts'
import { TensorSpans } from './tensor-spans.ts'

export type Description = Pick<RichOutput, 'data' | 'transient'>

const HISTOGRAM_BINS = 32
/** A heatmap is saved with each tensor that is shown, so it is coarser than a plot's. */
const [HEATMAP_SIDE, HEATMAP_DIGITS] = [48, 4]
const PREVIEW_ELEMENTS = 12
const NESTED_PREVIEW_ELEMENTS = 6

function heatmapOf(tensor: Tensor): Pick<TensorDisplay, 'heatmap'> {
  const { dims, dtype } = tensor
  const axes = [...dims.keys()].filter((axis) => dims[axis] > 1).slice(-2)
  if (axes.length < 2 || tensor.size === 0) return {}
  const storage = tensor.storage.subarray(0, dims[axes[0]] * dims[axes[1]])
  const name = dims.length === 2 ? '' : `[${dims.map((_, axis) => (axes.includes(axis) ? ':' : 0)).join(', ')}]`
  const y = valuesOf({ dtype, dims: [storage.length], storage })
  return { heatmap: shrinkHeatmap({ name, y, columns: dims[axes[1]] }, HEATMAP_SIDE, HEATMAP_DIGITS) }
}

function describeTensor(tensor: Tensor): TensorDisplay {
  const { dtype, shape, device } = tensor
  const summary = { dtype, shape, device, preview: previewOf(tensor, PREVIEW_ELEMENTS), values: tensor.summary() }
  const { min, max, sum, sumOfSquares, nans, infinities } = statisticsOf(tensor)
  const count = tensor.size - nans - infinities
  if (count < 2 || !Number.isFinite(sumOfSquares)) return { ...summary, nans, infinities }
  const mean = sum / count
  const std = min === max ? 0 : Math.sqrt(Math.max(sumOfSquares / count - mean * mean, 0))
  const histogram = min < max ? Array.from(histogramOf(tensor, min, max, HISTOGRAM_BINS)) : [count]
  return { ...summary, nans, infinities, statistics: { min, max, mean, std, histogram } }
}

function inspectBriefly(tensor: Tensor, options: InspectOptionsStylized): string {
  const preview = previewOf(tensor, NESTED_PREVIEW_ELEMENTS)
  if (tensor.rank === 0) return options.stylize(preview, 'number')
  return `${options.stylize(shortNameOf(tensor.dtype) + formatShape(tensor.dims), 'undefined')} ${preview}`
}

/** Tensors inside other values take one line each. `console.log` keeps their full form, as it has outside a cell. */
function inspectWithBriefTensors(value: unknown, colors: boolean, spans?: TensorSpans): string {
  const full = Tensor.prototype[inspect.custom]
  Reflect.set(
    Tensor.prototype,
    inspect.custom,
    function (this: Tensor, _depth: number, options: InspectOptionsStylized) {
      const text = inspectBriefly(this, options)
      return spans?.mark(text, this.id) ?? text
    },
  )
  try {
    return inspect(value, { colors, depth: 4, breakLength: 72 })
  } finally {
    Reflect.set(Tensor.prototype, inspect.custom, full)
  }
}

function cellText(value: unknown): string {
  if (value instanceof Tensor) return previewOf(value, 1)
  if (Array.isArray(value)) return `[${value.map(cellText).join(', ')}]`
  return typeof value === 'number' && !Number.isInteger(value) ? String(Number(value.toPrecision(7))) : String(value)
}

/** `display` shows a string as it is, and a result has quotes. Only the console has colours: a cell's text is saved. */
export function describe(value: unknown, place: 'display' | 'cell' | 'console'): Description {
  if (value instanceof Tensor && !isDType(value.dtype)) return { data: { 'text/plain': value.toString() } }
  if (value instanceof Tensor) {
    const data = { [TENSOR_MIME]: { ...describeTensor(value), ...heatmapOf(value) }, 'text/plain': value.toString() }
    return { data, transient: { tensorId: value.id } }
  }
  if (value instanceof Graph) {
    const stages = describeStages(value)
    return { data: { [STAGES_MIME]: stages, 'text/plain': stagesText(stages) } }
  }
  const table = tableOf(value, cellText)
  // Where only text can be shown, an array that is a result stays as JavaScript writes it.
  const isArrayResult = Array.isArray(value) && place !== 'display'
  if (table && !isArrayResult) return { data: renderTable(table) }
  if (table && place === 'cell') {
    return { data: { ...renderTable(table), 'text/plain': clipText(inspectWithBriefTensors(value, false)) } }
  }
  const isVerbatim = typeof value === 'string' && place === 'display'
  if (isVerbatim || place === 'console') {
    return { data: { 'text/plain': clipText(isVerbatim ? value : inspectWithBriefTensors(value, true)) } }
  }
  const marks = new TensorSpans()
  const { text = inspectWithBriefTensors(value, false), spans = [] } =
    marks.resolve(inspectWithBriefTensors(value, false, marks)) ?? {}
  const clipped = clipText(text)
  return { data: { 'text/plain': clipped }, ...(spans.length > 0 && clipped === text && { transient: { spans } }) }
}
