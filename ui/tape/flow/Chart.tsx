import { type ReactElement, useEffect, useEffectEvent, useRef } from 'react'
import uPlot from 'uplot'
import 'uplot/dist/uPlot.min.css'
import { token, useColorScheme } from '../../outputs/color-scheme.ts'
import { formatNumber } from '../format.ts'

/** A point with no `y` is left out. One whose `y` is not finite, or is off a log scale, breaks the line. */
export interface Line {
  readonly x: ArrayLike<number>
  readonly y: ArrayLike<number | undefined>
  readonly colour: string
  readonly width?: number
  readonly isDashed?: boolean
}

export interface ChartProps {
  readonly label: string
  readonly lines: readonly Line[]
  readonly height: number
  readonly isLog?: boolean
  /** `x` is a number of steps, or the exponent of a power of ten. */
  readonly xKind?: 'steps' | 'decades'
  readonly domain?: readonly [number, number]
  /** The width of the y axis. With 0 there is none. */
  readonly gutter?: number
  /** Shades between the first two lines, the upper of which comes first. */
  readonly band?: string
  /** The line that the others make way for. */
  readonly focus?: number
  readonly onHover?: (x: number | undefined) => void
  readonly onFocus?: (line: number | undefined) => void
  readonly onPick?: (x: number) => void
  readonly onZoom?: (from: number, to: number) => void
}

const DEFAULT_GUTTER = 52
const WHOLE_NUMBERS = Array.from({ length: 30 }, (_, index) => [1, 2, 5][index % 3] * 10 ** Math.floor(index / 3))
/** The most that a chart's arithmetic takes without overflow. */
const LARGEST = 1e300

/** Logarithms are taken here, because uPlot's own log scale cannot span the decades that a diverging run does. */
function dataOf({ lines, isLog }: ChartProps): uPlot.AlignedData {
  const tables = lines.map(({ x, y }): uPlot.AlignedData => {
    const rows = Array.from({ length: x.length }, (_, row) => row).filter((row) => y[row] !== undefined)
    const heights = rows.map((row) => (isLog ? Math.log10(y[row]!) : y[row]!))
    return [rows.map((row) => x[row]), heights.map((height) => (Math.abs(height) < LARGEST ? height : null))]
  })
  return tables.length === 0 ? [[]] : uPlot.join(tables)
}

function power(exponent: number): string {
  return exponent >= 4 ? (10 ** exponent).toExponential(1).replace(/(\.0)?e\+/, 'e') : formatNumber(10 ** exponent, 2)
}

function logTicks(low: number, high: number): number[] {
  const mantissas = high - low < 0.7 ? [1, 1.5, 2, 3, 4, 5, 7] : high - low < 2 ? [1, 2, 5] : [1]
  const stride = Math.max(1, Math.ceil((high - low) / 5))
  const ticks: number[] = []
  for (let decade = Math.floor(low / stride) * stride; decade <= high; decade += stride) {
    ticks.push(...mantissas.map((mantissa) => decade + Math.log10(mantissa)))
  }
  return ticks.filter((tick) => tick >= low && tick <= high)
}

function padded(_: uPlot, low: number | null, high: number | null): uPlot.Range.MinMax {
  if (low === null || high === null) return [0, 1]
  // A range within rounding of nothing would have more ticks than memory.
  const isFlat = high - low <= 1e-9 * Math.abs(high)
  const margin = isFlat ? Math.abs(high) * 0.1 || 0.5 : (high - low) * 0.06
  return [low - margin, high + margin]
}

function optionsOf(latest: () => ChartProps, width: number): uPlot.Options {
  const { lines, height, isLog, xKind, gutter = DEFAULT_GUTTER, band, onZoom, onFocus } = latest()
  const axis: uPlot.Axis = { font: `11px ${token('--font-ui')}`, stroke: token('--text-muted'), ticks: { show: false } }
  const formatX =
    xKind === 'decades' ? power : xKind === 'steps' ? (x: number) => x.toLocaleString('en-US') : formatNumber
  const xAt = (chart: uPlot): number | undefined => {
    const { left = -1 } = chart.cursor
    return left < 0 ? undefined : chart.posToVal(left, 'x')
  }
  return {
    width,
    height,
    padding: [6, 18, 0, gutter === 0 ? 18 : 0],
    legend: { show: false },
    focus: { alpha: 0.15 },
    cursor: {
      y: false,
      points: { show: false },
      drag: { x: onZoom !== undefined, setScale: false, dist: 6 },
      focus: { prox: onFocus === undefined ? -1 : 16 },
    },
    scales: {
      x: {
        time: false,
        range: (chart, low, high) =>
          [...(latest().domain ?? (low < high ? [low, high] : padded(chart, low, high)))] as uPlot.Range.MinMax,
      },
      y: { range: padded },
    },
    axes: [
      {
        ...axis,
        size: 22,
        gap: 4,
        space: 60,
        grid: { show: false },
        values: (_, ticks) => ticks.map((tick) => formatX(tick)),
        ...(xKind && { incrs: WHOLE_NUMBERS }),
      },
      {
        ...axis,
        show: gutter > 0,
        size: gutter,
        space: 24,
        grid: { stroke: token('--surface-muted'), width: 1 },
        values: (_, ticks) => ticks.map((tick) => (isLog ? power(tick) : formatNumber(tick || 0))),
        ...(isLog && { splits: (_: uPlot, __: number, low: number, high: number) => logTicks(low, high) }),
      },
    ],
    bands: band === undefined ? [] : [{ series: [1, 2], fill: band }],
    series: [
      {},
      ...lines.map(({ colour, width: thickness = 1.5, isDashed }, index) => ({
        stroke: colour,
        width: thickness,
        dash: isDashed ? [5 * devicePixelRatio, 4 * devicePixelRatio] : undefined,
        pxAlign: false,
        points: { show: () => thickness > 0 && latest().lines[index]?.x.length <= 12, fill: colour, size: 5 },
      })),
    ],
    hooks: {
      setCursor: [(chart) => chart.over.matches(':hover') && latest().onHover?.(xAt(chart))],
      setSeries: [
        (chart, index) => chart.over.matches(':hover') && latest().onFocus?.(index === null ? undefined : index - 1),
      ],
      setSelect: [
        (chart) => {
          const { left, width: span } = chart.select
          if (span > 0) latest().onZoom?.(chart.posToVal(left, 'x'), chart.posToVal(left + span, 'x'))
          chart.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false)
        },
      ],
      ready: [
        (chart) => {
          chart.over.addEventListener('click', ({ offsetX }) => latest().onPick?.(chart.posToVal(offsetX, 'x')))
          chart.over.addEventListener('mouseleave', () => {
            latest().onHover?.(undefined)
            latest().onFocus?.(undefined)
          })
        },
      ],
    },
  }
}

function DrawnChart(props: ChartProps): ReactElement {
  const { label, lines, height, isLog, band, focus, domain, onPick } = props
  const parent = useRef<HTMLDivElement>(null)
  const chart = useRef<uPlot>(null)
  const latest = useRef(props)
  const styles = lines.map(({ colour, width, isDashed }) => [colour, width, isDashed])
  const design = JSON.stringify([styles, height, isLog, band, useColorScheme()])
  useEffect(() => {
    latest.current = props
  })

  const create = useEffectEvent((element: HTMLElement) => {
    return new uPlot(
      optionsOf(() => latest.current, element.clientWidth),
      dataOf(props),
      element,
    )
  })
  useEffect(() => {
    const element = parent.current!
    const created = (chart.current = create(element))
    const observer = new ResizeObserver(() => created.setSize({ width: element.clientWidth, height: created.height }))
    observer.observe(element)
    return () => {
      observer.disconnect()
      created.destroy()
    }
  }, [design])
  const span = domain?.join()
  useEffect(() => chart.current?.setData(dataOf(latest.current)), [lines, span])
  useEffect(
    () => chart.current?.setSeries(focus === undefined ? null : focus + 1, { focus: true }, false),
    [focus, design],
  )
  return (
    <div
      ref={parent}
      className={onPick ? 'flow-chart is-pickable' : 'flow-chart'}
      style={{ height }}
      role="img"
      aria-label={label}
    />
  )
}

/** Lines over a shared x axis. Keep `lines` the same array for as long as its content is. */
export function Chart(props: ChartProps): ReactElement {
  const { lines, isLog, height } = props
  const isDrawable = (y: number | undefined): boolean => Number.isFinite(y) && (!isLog || y! > 0)
  if (lines.some(({ y }) => Array.from(y).some(isDrawable))) return <DrawnChart {...props} />
  return (
    <div className="flow-chart is-blank" style={{ height }}>
      Nothing to draw: no value is finite{isLog && ' and above zero'}
    </div>
  )
}
