import { briefNumber, type PlotDisplay } from '../../../shared/notebook/displays.ts'
import { rangeOf, type Series } from './plot-reduction.ts'

const BARS = '▁▂▃▄▅▆▇█'
const WIDTH = 40

function sparkline(values: readonly (number | null)[], log: boolean): string {
  const count = Math.min(values.length, WIDTH)
  const samples = Array.from({ length: count }, (_, index) => {
    const value = values[Math.round((index * (values.length - 1)) / Math.max(count - 1, 1))] ?? NaN
    return log ? Math.log(value) : value
  })
  const [low, high] = rangeOf([samples])
  const level = (value: number): number => Math.round(((value - low) / (high - low) || 0) * (BARS.length - 1))
  return samples.map((value) => (Number.isFinite(value) ? BARS[level(value)] : '·')).join('')
}

/** A plot for a terminal, or for a notebook viewer that does not know ours: a line for each series. */
export function plotAsText(all: readonly Series[], display: PlotDisplay): string {
  const lines = all.map(({ name, y }, index) => {
    if (y.length === 0) return `${name}: no values`
    const [low, high] = rangeOf([y])
    const range = low > high ? 'none finite' : `min ${briefNumber(low)}, max ${briefNumber(high)}`
    if (display.kind === 'heatmap') return `${name}: ${display.maps[index].shape.join(' × ')} values, ${range}`
    const ends = display.kind === 'line' ? `${briefNumber(y[0])} → ${briefNumber(y.at(-1)!)}, ` : ''
    const count = `${y.length} ${y.length === 1 ? 'value' : 'values'}`
    return `${name}: ${sparkline(display.series[index].y, display.log)} ${ends}${count}, ${range}`
  })
  return lines.join('\n')
}
