// A plot as a picture, for notebook viewers that do not know ours.
import { escapeMarkup } from '../../../shared/html.ts'
import { briefNumber, type HeatmapPlot, type PlotDisplay, type SeriesPlot } from '../../../shared/notebook/displays.ts'
import { rangeOf } from './plot-reduction.ts'
import { pngOf } from './png.ts'

const [WIDTH, HEIGHT] = [560, 220]
const [LEFT, RIGHT, BOTTOM] = [60, 20, 24]
const LEGEND_LINE = 16
const COLOURS = ['#2b5ce0', '#e69f00', '#009e73', '#cc79a7', '#56b4e9', '#d55e00', '#8c8c8c']
const [POSITIVE, NEGATIVE, NOT_FINITE] = [
  [43, 92, 224],
  [232, 119, 14],
  [224, 33, 154],
]

function picture(height: number, elements: string[]): string {
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" ` +
      'font-family="sans-serif" font-size="11" fill="#646d7f">',
    `<rect width="${WIDTH}" height="${height}" fill="#fff"/>`,
    ...elements,
    '</svg>',
  ].join('\n')
}

function label(text: string, x: number, y: number, anchor: 'start' | 'middle' | 'end'): string {
  return `<text x="${x}" y="${y}" text-anchor="${anchor}">${escapeMarkup(text)}</text>`
}

interface Axis {
  readonly place: (value: number) => number
  readonly ticks: number[]
}

/** Maps the values' range onto pixels, and has about five round ticks. */
function axisOf(lists: number[][], from: number, to: number, margin: number, leastStep: number = 0): Axis {
  const [least, most] = rangeOf(lists)
  const room = margin || (least < most ? 0 : Math.abs(least) / 10 || 1)
  const [low, high] = least > most ? [0, 1] : [least - room, most + room]
  const rough = high / 5 - low / 5
  const power = 10 ** Math.floor(Math.log10(rough))
  const step = Math.max(power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10), leastStep)
  const ticks = Array.from({ length: 7 }, (_, at) => (Math.ceil(low / step) + at) * step + 0)
  const place = (value: number): number =>
    Math.round((from + ((value / 2 - low / 2) / (high / 2 - low / 2)) * (to - from)) * 10) / 10
  return { place, ticks: ticks.filter((tick) => tick <= high) }
}

function seriesPicture({ kind, log, series }: SeriesPlot): string {
  const elements: string[] = []
  let [left, top] = [LEFT, LEGEND_LINE]
  series.forEach(({ name }, at) => {
    const width = 28 + name.length * 6.5
    if (left > LEFT && left + width > WIDTH) [left, top] = [LEFT, top + LEGEND_LINE]
    const swatch = `<rect x="${left}" y="${top - 8}" width="8" height="8" fill="${COLOURS[at % COLOURS.length]}"/>`
    elements.push(swatch + label(name, left + 12, top, 'start'))
    left += width
  })
  const floor = top + HEIGHT - LEGEND_LINE - BOTTOM
  const heights = series.map(({ y }) => y.map((value) => (log ? Math.log10(value ?? NaN) : (value ?? NaN))))
  const binWidth = kind === 'histogram' ? series[0]?.x[1] - series[0]?.x[0] || 1 : 0
  const [lowest, highest] = rangeOf(heights)
  const x = axisOf(
    series.map((it) => it.x),
    LEFT,
    WIDTH - RIGHT,
    binWidth / 2,
  )
  const base = kind === 'histogram' ? [log ? -0.3 : 0] : []
  const y = axisOf([...heights, base], floor, top + 14, 0, log && highest - lowest > 2 ? 1 : 0)
  for (const tick of y.ticks) {
    const grid = `<path d="M${LEFT} ${y.place(tick)}H${WIDTH - RIGHT}" stroke="#eceef2"/>`
    elements.push(grid + label(briefNumber(log ? 10 ** tick : tick), LEFT - 6, y.place(tick) + 4, 'end'))
  }
  for (const tick of x.ticks) elements.push(label(briefNumber(tick), x.place(tick), floor + 16, 'middle'))

  series.forEach((it, at) => {
    const marks = heights[at].map((height, index) => {
      if (!Number.isFinite(height)) return ''
      const point = `${x.place(it.x[index])} ${y.place(height)}`
      if (kind === 'histogram') return `M${point}V${floor}`
      return kind === 'line' && Number.isFinite(heights[at][index - 1]) ? `L${point}` : `M${point}h0`
    })
    const pen = {
      line: 'stroke-width="1.75" stroke-linecap="round" stroke-linejoin="round"',
      scatter: 'stroke-width="5" stroke-linecap="round" opacity=".75"',
      histogram: `stroke-width="${((0.92 * (WIDTH - LEFT - RIGHT)) / (it.x.length || 1)).toFixed(1)}" opacity=".6"`,
    }[kind]
    elements.push(`<path fill="none" stroke="${COLOURS[at % COLOURS.length]}" ${pen} d="${marks.join('')}"/>`)
  })
  return picture(floor + BOTTOM, elements)
}

function heatmapPicture({ maps }: HeatmapPlot): string {
  const elements: string[] = []
  let top = 0
  for (const { name, shape, rows } of maps.filter((map) => map.rows[0]?.length)) {
    const cells = rows.flat()
    const reach = cells.reduce<number>((most, value) => Math.max(most, Math.abs(value ?? 0)), 0) || 1
    const colourOf = (value: number | null): number[] =>
      value === null
        ? NOT_FINITE
        : (value < 0 ? NEGATIVE : POSITIVE).map((full) => 255 - ((255 - full) * Math.abs(value)) / reach)
    const [width, height] = [rows[0].length, rows.length]
    const side = Math.floor(Math.min(256 / height, 512 / width, 32))
    const png = pngOf({ width, height, channels: 3, data: Uint8Array.from(cells.flatMap(colourOf)) }, side)
    const scale = `white is 0, blue is ${briefNumber(reach)}, orange is ${briefNumber(-reach)}`
    elements.push(
      label(`${name}, ${shape.join(' × ')}: ${scale}`, 8, top + 16, 'start'),
      `<image x="8" y="${top + 24}" width="${width * side}" height="${height * side}" href="data:image/png;base64,${png}"/>`,
    )
    top += 32 + height * side
  }
  return picture(Math.max(top, 1), elements)
}

export function plotAsSvg(plot: PlotDisplay): string {
  return plot.kind === 'heatmap' ? heatmapPicture(plot) : seriesPicture(plot)
}
