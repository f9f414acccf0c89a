// Reduces a plot's data to what a screen can show, so that sending and saving it cost the same at any size.
import type { HeatmapPlot, SeriesPlot } from '../../../shared/notebook/displays.ts'

export interface Series {
  readonly name: string
  readonly x: number[]
  readonly y: number[]
  /** For a heatmap, the length of a row. */
  columns: number
}

type DrawnSeries = SeriesPlot['series'][number]

const LINE_BUCKETS = 600
const SCATTER_POINTS = 4000
const MAX_BINS = 40
const HEATMAP_SIDE = 128

/** Seven digits are all that a float32 has, and more than a screen shows. */
function rounded(value: number, digits: number = 7): number | null {
  return Number.isFinite(value) ? Number(value.toPrecision(digits)) : null
}

function select({ name, x, y }: Series, indices: number[]): DrawnSeries {
  const placed = indices.filter((index) => Number.isFinite(x[index])).sort((a, b) => x[a] - x[b])
  return { name, x: placed.map((index) => x[index]), y: placed.map((index) => rounded(y[index])) }
}

/** Keeps the ends, and the lowest, the highest and a non-finite point of each stretch: a spike or a NaN always shows. */
export function thinLine(series: Series): DrawnSeries {
  const { y } = series
  const width = Math.ceil(y.length / LINE_BUCKETS)
  const kept = new Set(y.length > 0 ? [0, y.length - 1] : [])
  for (let start = 0; start < y.length; start += width) {
    let [low, high, gap] = [-1, -1, -1]
    for (let index = start; index < Math.min(start + width, y.length); index++) {
      if (!Number.isFinite(y[index])) gap = index
      else {
        if (low < 0 || y[index] < y[low]) low = index
        if (high < 0 || y[index] >= y[high]) high = index
      }
    }
    for (const index of [low, high, gap]) if (index >= 0) kept.add(index)
  }
  return select(series, [...kept])
}

export function thinScatter(series: Series): DrawnSeries {
  const count = Math.min(series.y.length, SCATTER_POINTS)
  return select(
    series,
    Array.from({ length: count }, (_, index) => Math.floor((index * series.y.length) / count)),
  )
}

/** The least and the greatest finite value: Infinity and -Infinity if there is none. */
export function rangeOf(lists: readonly (readonly number[])[]): [number, number] {
  let [low, high] = [Infinity, -Infinity]
  for (const list of lists) {
    for (const value of list) {
      if (!Number.isFinite(value)) continue
      if (value < low) low = value
      if (value > high) high = value
    }
  }
  return [low, high]
}

/** The series share their bins, so that they can be compared. */
export function histogramsOf(all: readonly Series[]): DrawnSeries[] {
  const [low, high] = rangeOf(all.map(({ y }) => y))
  if (low > high) return all.map(({ name }) => ({ name, x: [], y: [] }))
  const most = Math.max(...all.map(({ y }) => y.length))
  const bins = low === high ? 1 : Math.min(Math.ceil(2 * Math.sqrt(most)), MAX_BINS)
  const width = high / bins - low / bins
  const centres = Array.from({ length: bins }, (_, bin) => low + (bin + 0.5) * width)
  return all.map(({ name, y }) => {
    const counts = centres.map(() => 0)
    for (const value of y) {
      if (Number.isFinite(value)) counts[Math.min(Math.floor((value - low) / width) || 0, bins - 1)]++
    }
    return { name, x: centres, y: counts }
  })
}

/** Averages blocks. One with a value that is not finite shows as such. */
export function shrinkHeatmap(
  { name, y, columns }: { name: string; y: ArrayLike<number | bigint>; columns: number },
  side: number = HEATMAP_SIDE,
  digits?: number,
): HeatmapPlot['maps'][number] {
  const height = columns === 0 ? 0 : y.length / columns
  const [down, across] = [Math.ceil(height / side), Math.ceil(columns / side)]
  const rows: (number | null)[][] = []
  for (let top = 0; top < height; top += down) {
    const cells: (number | null)[] = []
    for (let left = 0; left < columns; left += across) {
      const [bottom, right] = [Math.min(top + down, height), Math.min(left + across, columns)]
      let sum = 0
      for (let row = top; row < bottom; row++)
        for (let column = left; column < right; column++) sum += Number(y[row * columns + column])
      cells.push(rounded(sum / ((bottom - top) * (right - left)), digits))
    }
    rows.push(cells)
  }
  return { name, shape: [height, columns], rows }
}
