import { type ReactNode, useEffect, useEffectEvent, useMemo, useRef, useState } from 'react'
import uPlot from 'uplot'
import 'uplot/dist/uPlot.min.css'
import { briefNumber, type SeriesPlot } from '../../shared/notebook/displays.ts'
import { token, useColorScheme } from './color-scheme.ts'

const HEIGHT = 170
/** After the accent, Okabe and Ito's colours, which readers with any kind of colour blindness can tell apart. */
const MORE_COLOURS = ['#e69f00', '#009e73', '#cc79a7', '#56b4e9', '#d55e00', '#8c8c8c']

function colourOf(index: number): string {
  return [token('--accent'), ...MORE_COLOURS][index % (MORE_COLOURS.length + 1)]
}

/** uPlot wants one x for all series. In its columns null is a gap in a line, and undefined is no point at all. */
function align({ series, log }: SeriesPlot): uPlot.AlignedData {
  const columns = series.map(() => new Map<string, number | null>())
  const positions = new Map<string, number>()
  series.forEach(({ x, y }, column) => {
    // A series may have several points at one x, and each needs a row.
    let repeat = 0
    x.forEach((position, index) => {
      repeat = position === x[index - 1] ? repeat + 1 : 0
      positions.set(`${position} ${repeat}`, position)
      columns[column].set(`${position} ${repeat}`, log && !(y[index]! > 0) ? null : y[index])
    })
  })
  const rows = [...positions].sort((a, b) => a[1] - b[1])
  return [rows.map(([, position]) => position), ...columns.map((column) => rows.map(([key]) => column.get(key)))]
}

function seriesOptions(kind: SeriesPlot['kind'], index: number): uPlot.Series {
  const stroke = colourOf(index)
  if (kind === 'line')
    return {
      stroke,
      width: 1.75,
      pxAlign: false,
      points: { show: (chart) => chart.data[0].length <= 20, fill: stroke },
    }
  if (kind === 'scatter')
    return { stroke, paths: () => null, points: { show: true, size: 5, width: 0, fill: `${stroke}bb` } }
  return {
    stroke,
    width: 0,
    fill: `${stroke}99`,
    paths: uPlot.paths.bars!({ size: [0.92, 80] }),
    points: { show: false },
  }
}

/** Points and bars need room at both ends. */
function paddedRange(chart: uPlot, min: number, max: number): uPlot.Range.MinMax {
  const margin = (max - min) * Math.max(0.03, 0.6 / Math.max(chart.data[0].length - 1, 1)) || 1
  return [min - margin, max + margin]
}

/** A log axis has nine ticks a decade. This keeps about five in all. */
function powersOfTen(_: uPlot, ticks: number[]): (number | null)[] {
  const powers = ticks.filter((tick) => tick.toExponential(3).startsWith('1.000'))
  const labelled = powers.length < 2 ? ticks : powers
  const kept = labelled.filter((_, index) => index % Math.ceil(labelled.length / 6) === 0)
  return ticks.map((tick) => (kept.includes(tick) ? tick : null))
}

function chartOptions({ kind, log, series }: SeriesPlot, width: number, hover: (row?: number) => void): uPlot.Options {
  const font = `11px ${token('--font-ui')}`
  const values: uPlot.Axis.Values = (_, ticks) => ticks.map((tick) => (tick === null ? '' : briefNumber(tick)))
  const axis: uPlot.Axis = { font, values, stroke: token('--text-muted'), ticks: { show: false }, gap: 4 }
  const fromZero: uPlot.Range.Function = (_, __, max) => [0, max * 1.05]
  return {
    width,
    height: HEIGHT,
    padding: [8, 14, 0, 0],
    legend: { show: false },
    cursor: { y: false },
    scales: {
      x: { time: false, ...(kind !== 'line' && { range: paddedRange }) },
      y: log ? { distr: 3 } : kind === 'histogram' ? { range: fromZero } : {},
    },
    axes: [
      { ...axis, size: 24, grid: { show: false } },
      {
        ...axis,
        size: (_, labels) => 14 + 6.5 * Math.max(3, ...(labels ?? []).map((label) => label.length)),
        ...(log && { filter: powersOfTen }),
        grid: { stroke: token('--surface-muted'), width: 1, ...(log && { filter: powersOfTen }) },
      },
    ],
    series: [{}, ...series.map((_, index) => seriesOptions(kind, index))],
    hooks: { setCursor: [(chart) => hover(chart.cursor.idx ?? undefined)] },
  }
}

/** Lines, points or bars. The legend shows the values under the pointer, and otherwise each line's last. */
export function SeriesChart({ plot }: { plot: SeriesPlot }): ReactNode {
  const parent = useRef<HTMLDivElement>(null)
  const chart = useRef<uPlot>(null)
  const [row, setRow] = useState<number>()
  const data = useMemo(() => align(plot), [plot])
  const design = `${plot.kind} ${plot.log} ${plot.series.length} ${useColorScheme()}`

  const create = useEffectEvent(
    (element: HTMLElement) => new uPlot(chartOptions(plot, element.clientWidth, setRow), data, element),
  )
  useEffect(() => {
    const element = parent.current!
    const created = (chart.current = create(element))
    const observer = new ResizeObserver(() => created.setSize({ width: element.clientWidth, height: HEIGHT }))
    observer.observe(element)
    return () => {
      observer.disconnect()
      created.destroy()
    }
  }, [design])
  useEffect(() => chart.current?.setData(data), [data])

  const reading = (index: number): string => {
    const last = plot.kind === 'line' ? plot.series[index].y.at(-1) : undefined
    const value = row === undefined ? last : data[index + 1][row]
    if (value === null) return row === undefined || !plot.log ? 'not finite' : 'off the scale'
    return value === undefined ? '' : briefNumber(value)
  }
  return (
    <>
      <figcaption>
        {plot.series.map(({ name }, index) => (
          <span key={name}>
            <i style={{ background: colourOf(index) }} />
            {name} <b>{reading(index)}</b>
          </span>
        ))}
        {row !== undefined && row < data[0].length && (
          <span className="plot-aside">x = {briefNumber(data[0][row])}</span>
        )}
      </figcaption>
      <div ref={parent} className="plot-area" style={{ height: HEIGHT }} />
    </>
  )
}
