// Our own output types. They are saved in notebooks, so a change that older files do not fit needs a new version.
// They are plain JSON: null stands for a number that is not finite.
import { z } from 'zod'
import { DTYPES } from '../dtype.ts'

export const TENSOR_MIME = 'application/vnd.tapescope.tensor.v1+json'
export const PLOT_MIME = 'application/vnd.tapescope.plot.v1+json'
/** Goes with an `image/png`. */
export const IMAGE_MIME = 'application/vnd.tapescope.image.v1+json'

export const imageDisplaySchema = z.object({ caption: z.string() })

const values = z.array(z.number().nullable())
/** `shape` is that of the data, which `rows` may average down. */
const heatmap = z.object({ name: z.string(), shape: z.array(z.number()), rows: z.array(values) })

export const tensorDisplaySchema = z.object({
  dtype: z.enum(DTYPES),
  shape: z.array(z.number()),
  device: z.string(),
  /** The first values, on one line. */
  preview: z.string(),
  /** The values at both ends of each axis. */
  values: z.string(),
  /** Of the finite elements. Absent when there are fewer than two. */
  statistics: z
    .object({ min: z.number(), max: z.number(), mean: z.number(), std: z.number(), histogram: z.array(z.number()) })
    .optional(),
  nans: z.number(),
  infinities: z.number(),
  /** Of the first matrix in it, if it has two or more axes that are longer than 1. */
  heatmap: heatmap.optional(),
})

export type TensorDisplay = z.infer<typeof tensorDisplaySchema>

const seriesPlot = z.object({
  kind: z.enum(['line', 'scatter', 'histogram']),
  log: z.boolean(),
  /** A histogram's x are the centres of its bins, and its y are counts. */
  series: z.array(z.object({ name: z.string(), x: z.array(z.number()), y: values })),
})

const heatmapPlot = z.object({
  kind: z.literal('heatmap'),
  maps: z.array(heatmap),
})

export const plotDisplaySchema = z.union([seriesPlot, heatmapPlot])

export type SeriesPlot = z.infer<typeof seriesPlot>
export type HeatmapPlot = z.infer<typeof heatmapPlot>
export type PlotDisplay = z.infer<typeof plotDisplaySchema>

/** A number to four significant digits, for places where room is short. Integers stay exact. */
export function briefNumber(value: number): string {
  if (Object.is(value, -0)) return '-0'
  if (!Number.isFinite(value) || (Number.isInteger(value) && Math.abs(value) < 1e10)) return String(value)
  const rounded = Number(value.toPrecision(4))
  return Math.abs(rounded) < 1e-4 || Math.abs(rounded) >= 1e6 ? rounded.toExponential() : String(rounded)
}
