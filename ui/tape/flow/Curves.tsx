import { type ReactElement, useMemo } from 'react'
import { briefName } from '../../../shared/recording/layers.ts'
import { type TrackedSeries, type TrainingHistory, updateRatio } from '../../../shared/recording/training.ts'
import { token, useColorScheme } from '../../outputs/color-scheme.ts'
import { formatNumber } from '../format.ts'
import { Chart, type Line } from './Chart.tsx'
import { depthColour, depthLegend } from './colours.ts'
import { counterpartIn, formatStep, nearestKept, openStep, rowOf, type Training } from './steps.ts'
import { useFlow } from './store.ts'

/** The width of the variables' names beside the heatmap, whose step axis the loss shares. */
export const NAMES_WIDTH = 168
/** Curves that span more than this factor get a log scale. */
const LOG_SPAN = 50
const MAX_RATIO_LINES = 96

function suitsLogScale(lines: readonly Line[]): boolean {
  const heights = lines.flatMap(({ y }) => Array.from(y)).filter((y): y is number => Number.isFinite(y))
  const lowest = heights.reduce((a, b) => Math.min(a, b), Infinity)
  return lowest > 0 && heights.some((height) => height > LOG_SPAN * lowest)
}

function pinnedLine(x: Line['x'], y: Line['y']): Line {
  return { x, y, colour: token('--text-muted'), isDashed: true }
}

function hover(step: number | undefined): void {
  useFlow.setState({ step })
}

export function LossCurve({ training }: { training: Training }): ReactElement {
  const { history, pinned, domain } = training
  const hovered = useFlow((state) => state.step)
  const scheme = useColorScheme()
  const lines = useMemo(() => {
    const edge = { x: history.step, colour: scheme === 'dark' ? '#0000' : '#fff0', width: 0 }
    return [
      { ...edge, y: history.highestLoss },
      { ...edge, y: history.lowestLoss },
      ...(pinned ? [pinnedLine(pinned.step, pinned.loss)] : []),
      { x: history.step, y: history.loss, colour: token('--accent') },
    ]
  }, [history, pinned, scheme])
  const row = rowOf(history, hovered)
  const step = history.step[row]
  const opens = hovered === undefined ? undefined : nearestKept(training, step)?.step
  const pinnedRow = pinned && rowOf(pinned, step)
  const zoom = (from: number, to: number): void => {
    const range = { from: Math.max(1, Math.floor(from)), to: Math.ceil(to) }
    if (range.from <= history.steps) useFlow.setState({ zoom: { run: history.run, ...range } })
  }
  return (
    <section className="flow-aligned" aria-label="Loss">
      <h3 className="flow-corner">Loss</h3>
      <Chart
        label="The loss at each step"
        lines={lines}
        height={140}
        isLog={suitsLogScale(lines)}
        xKind="steps"
        domain={domain}
        gutter={NAMES_WIDTH}
        band={token('--accent-soft')}
        onHover={hover}
        onPick={(x) => void openStep(training, history.step[rowOf(history, x)])}
        onZoom={zoom}
      />
      <div className="flow-reading" role="status" aria-live="off">
        <span className="is-muted">{formatStep(step)}</span>
        <b className={Number.isFinite(history.loss[row]) ? undefined : 'is-bad'}>{formatNumber(history.loss[row])}</b>
        {pinned && pinned.step.length > 0 && (
          <span className="is-muted">
            <i className="flow-dashes" /> pinned {formatNumber(pinned.loss[pinnedRow!])}
            {pinned.step[pinnedRow!] !== step && ` at ${formatStep(pinned.step[pinnedRow!])}`}
          </span>
        )}
        <small>
          {opens === undefined && 'Click a step to open its tape. Drag to zoom.'}
          {opens === step && 'Click to open its tape.'}
          {opens !== undefined && opens !== step && `Click to open ${formatStep(opens)}, the nearest tape kept.`}
        </small>
      </div>
    </section>
  )
}

function ratioLine(history: TrainingHistory, source: TrainingHistory['sources'][number]): Pick<Line, 'x' | 'y'> {
  return { x: history.step, y: Array.from(history.step, (_, row) => updateRatio(source, row)) }
}

export function UpdateRatios({ training }: { training: Training }): ReactElement {
  const { history, pinned, domain } = training
  const { step, source } = useFlow()
  const scheme = useColorScheme()
  const focus = source !== undefined && source < Math.min(MAX_RATIO_LINES, history.sources.length) ? source : undefined
  const lines = useMemo(
    () =>
      history.sources.slice(0, MAX_RATIO_LINES).map((it, index, all): Line => {
        return { ...ratioLine(history, it), colour: depthColour(index, all.length, scheme), width: 1.25 }
      }),
    [history, scheme],
  )
  const describe = (index: number): string => {
    const latest = (of: TrainingHistory, it: TrainingHistory['sources'][number] | undefined): string => {
      const ratios = it === undefined ? [] : Array.from(ratioLine(of, it).y).slice(0, rowOf(of, step) + 1)
      const ratio = ratios.findLast((other) => other !== undefined)
      return ratio === undefined ? 'none' : formatNumber(ratio, 3)
    }
    const before = pinned ? `, pinned ${latest(pinned, counterpartIn(pinned, history, index))}` : ''
    return `${latest(history, history.sources[index])}${before}`
  }
  return (
    <section aria-label="Update to weight ratio">
      <header>
        <h3>Update ÷ weight</h3>
        {focus === undefined ? (
          <span className="flow-key">
            first <i style={{ background: depthLegend(scheme) }} /> last
            {history.sources.length > lines.length && ` of the first ${lines.length}`}
          </span>
        ) : (
          <span className="flow-figure">
            <span>{briefName(history.sources[focus].name)}</span> {describe(focus)}
          </span>
        )}
      </header>
      <Chart
        label="The RMS of each variable's update over that of its weights"
        lines={lines}
        height={140}
        isLog
        xKind="steps"
        domain={domain}
        focus={focus}
        onHover={hover}
        onFocus={(line) => useFlow.setState({ source: line })}
        onPick={(x) => void openStep(training, Math.round(x), focus)}
      />
    </section>
  )
}

export function TrackedCurve({ training, series }: { training: Training; series: TrackedSeries }): ReactElement {
  const hovered = useFlow((state) => state.step)
  const scheme = useColorScheme()
  const hasSteps = training.history.steps > 0
  const before = training.pinned?.tracked.find(({ name }) => name === series.name)
  const lines = useMemo(() => {
    const xOf = ({ step }: TrackedSeries): Float64Array => (hasSteps ? step : step.map((_, index) => index + 1))
    const own = { x: xOf(series), y: series.value, colour: scheme && token('--accent') }
    return before ? [pinnedLine(xOf(before), before.value), own] : [own]
  }, [series, before, hasSteps, scheme])
  const at = series.step.findLastIndex((step) => !hasSteps || step <= Math.round(hovered ?? Infinity))
  return (
    <section aria-label={`Tracked ${series.name}`}>
      <header>
        <h3 className="is-verbatim">{series.name}</h3>
        <span className="flow-figure">{at < 0 ? '' : formatNumber(series.value[at])}</span>
      </header>
      <Chart
        label={series.name}
        lines={lines}
        height={140}
        isLog={suitsLogScale(lines)}
        xKind="steps"
        onHover={hasSteps ? hover : undefined}
      />
    </section>
  )
}
