import { type KeyboardEvent, type MouseEvent, type ReactElement, useEffect, useMemo, useRef } from 'react'
import { briefName } from '../../../shared/recording/layers.ts'
import { ABSENT, type TrainingHistory } from '../../../shared/recording/training.ts'
import { formatShape } from '../../../shared/shape.ts'
import { token, useColorScheme } from '../../outputs/color-scheme.ts'
import { formatNumber } from '../format.ts'
import { gradientColour, gradientLegend, nonFiniteColour } from './colours.ts'
import { counterpartIn, formatStep, keptSteps, openStep, rowOf, type Training } from './steps.ts'
import { useFlow } from './store.ts'

/** The canvas has one pixel a variable, and is stretched to its box. */
const COLUMNS = 1200
/** The share of figures at each end that may fall off the scale, so that one spike does not wash out the rest. */
const OUTLIERS = 0.005

/** The powers of ten at the ends of the scale. */
function decadesOf(histories: readonly (TrainingHistory | undefined)[]): readonly [number, number] {
  const sizes = histories.flatMap((history) => history?.sources.flatMap((source) => [...source.gradientRms]) ?? [])
  const sorted = Float32Array.from(sizes.filter((size) => size > 0 && size < Infinity)).sort()
  if (sorted.length === 0) return [-1, 0]
  const skipped = Math.floor(sorted.length * OUTLIERS)
  // A few variables may get only rounding errors, as the bias of an attention's keys does.
  const low = Math.floor(Math.log10(Math.max(sorted[skipped], sorted[Math.floor(sorted.length / 10)] / 10)))
  return [low, Math.max(low + 1, Math.ceil(Math.log10(sorted[sorted.length - 1 - skipped])))]
}

function shareOf(size: number, [low, high]: readonly [number, number]): number {
  return size > 0 ? Math.max(0, Math.min(1, (Math.log10(size) - low) / (high - low))) : 0
}

function percent(share: number): string {
  return `${100 * share}%`
}

function paint(
  canvas: HTMLCanvasElement,
  { history, domain }: Training,
  decades: readonly [number, number],
  scheme: string,
): void {
  const context = canvas.getContext('2d')!
  const [zero, nonFinite] = [token('--border-strong'), nonFiniteColour()]
  const edge = (step: number): number => Math.round((COLUMNS * (step + 0.5 - domain[0])) / (domain[1] - domain[0]))
  context.clearRect(0, 0, canvas.width, canvas.height)
  history.sources.forEach(({ gradientRms }, line) => {
    const paintCell = (size: number, row: number): void => {
      if (size === ABSENT) return
      const isFinite = Number.isFinite(size)
      const right = edge(history.step[row])
      // One step in thousands would be too narrow to see, and the one that went wrong must show.
      const width = Math.max(right - edge(row === 0 ? history.step[0] - 1 : history.step[row - 1]), isFinite ? 0 : 6)
      context.fillStyle = !isFinite ? nonFinite : size === 0 ? zero : gradientColour(shareOf(size, decades), scheme)
      context.fillRect(Math.max(0, right - width), line, width, 1)
    }
    gradientRms.forEach(paintCell)
  })
}

function DepthBar({
  training,
  index,
  row,
  decades,
}: {
  training: Training
  index: number
  row: number
  decades: readonly [number, number]
}): ReactElement {
  const { history, pinned } = training
  const size = history.sources[index].gradientRms[row]
  const before = pinned && counterpartIn(pinned, history, index)?.gradientRms[rowOf(pinned, history.step[row])]
  return (
    <td>
      <span className="flow-bar">
        {size > 0 && Number.isFinite(size) && <i style={{ width: percent(shareOf(size, decades)) }} />}
        {before !== undefined && before >= 0 && (
          <u style={{ left: percent(shareOf(before, decades)) }} title={`pinned ${formatNumber(before, 3)}`} />
        )}
      </span>
      <span className={Number.isFinite(size) ? undefined : 'is-bad'}>
        {size === ABSENT ? 'none' : formatNumber(size, 3)}
      </span>
    </td>
  )
}

/** A row for each variable, by depth: its gradient's RMS at every step as a heatmap, and at one step as a bar. */
export function GradientMap({ training }: { training: Training }): ReactElement {
  const { history, pinned, domain, run } = training
  const { step, source } = useFlow()
  const scheme = useColorScheme()
  const canvas = useRef<HTMLCanvasElement>(null)
  const decades = useMemo(() => decadesOf([history, pinned]), [history, pinned])
  useEffect(() => paint(canvas.current!, training, decades, scheme), [training, decades, scheme])
  const [row, count] = [rowOf(history, step), history.sources.length]
  const leftOf = (at: number): string => percent((at - domain[0]) / (domain[1] - domain[0]))

  const placeOf = (event: MouseEvent): { step: number; source: number } => {
    const box = event.currentTarget.getBoundingClientRect()
    const at = domain[0] + ((event.clientX - box.left) / box.width) * (domain[1] - domain[0])
    const line = Math.floor(((event.clientY - box.top) / box.height) * count)
    return { step: history.step[rowOf(history, at)], source: Math.max(0, Math.min(count - 1, line)) }
  }
  const onKeyDown = (event: KeyboardEvent): void => {
    const last = history.step.length - 1
    const toRow = { ArrowLeft: row - 1, ArrowRight: row + 1, PageUp: row - 16, PageDown: row + 16, Home: 0, End: last }[
      event.key
    ]
    const toLine = { ArrowUp: (source ?? count) - 1, ArrowDown: (source ?? -1) + 1 }[event.key]
    if (toRow !== undefined) useFlow.setState({ step: history.step[Math.max(0, Math.min(last, toRow))] })
    else if (toLine !== undefined) useFlow.setState({ source: Math.max(0, Math.min(count - 1, toLine)) })
    else if (event.key === 'Enter') void openStep(training, history.step[row], source)
    else return
    event.preventDefault()
  }
  const leave = (): void => useFlow.setState({ step: undefined, source: undefined })
  const pointed = source === undefined ? undefined : history.sources[source]
  return (
    <section aria-label="Gradient RMS">
      <header className="flow-aligned">
        <div className="flow-map-title">
          <h3>Gradient RMS</h3>
          <span className="flow-key">
            ≤ {formatNumber(10 ** decades[0])} <i style={{ background: gradientLegend(scheme) }} />{' '}
            {formatNumber(10 ** decades[1])}
            <i className="is-swatch" style={{ background: 'var(--border-strong)' }} /> 0
            <i className="is-swatch" style={{ background: nonFiniteColour() }} /> NaN, Inf
          </span>
        </div>
        <h3>By depth · {formatStep(history.step[row])}</h3>
      </header>
      <div className={count > 16 ? 'flow-map is-dense' : 'flow-map'}>
        <table aria-label="Gradient by depth">
          <tbody>
            {history.sources.map(({ variable, name, shape }, index) => (
              <tr key={variable} className={index === source ? 'is-current' : undefined}>
                <th scope="row" title={`${name} ${formatShape(shape)}`}>
                  <bdi>{briefName(name)}</bdi>
                </th>
                <DepthBar training={training} index={index} row={row} decades={decades} />
              </tr>
            ))}
          </tbody>
        </table>
        <div
          className="flow-map-area"
          role="slider"
          tabIndex={0}
          aria-label="Step"
          aria-valuemin={history.step[0]}
          aria-valuemax={history.step.at(-1)}
          aria-valuenow={history.step[row]}
          aria-valuetext={formatStep(history.step[row]) + (pointed ? `, ${pointed.name}` : '')}
          onMouseMove={(event) => useFlow.setState(placeOf(event))}
          onMouseLeave={leave}
          onBlur={leave}
          onClick={(event) => void openStep(training, placeOf(event).step, placeOf(event).source)}
          onKeyDown={onKeyDown}
        >
          <canvas ref={canvas} width={COLUMNS} height={count} />
          {step !== undefined && <i className="flow-cursor" style={{ left: leftOf(history.step[row]) }} />}
          {keptSteps(run, history.firstWrongStep)
            .filter((kept) => kept.step > domain[0] && kept.step < domain[1])
            .map((kept) => (
              <i key={kept.step} className="flow-kept" style={{ left: leftOf(kept.step) }} />
            ))}
        </div>
      </div>
      <p className="flow-footnote">
        <i className="flow-kept" /> tape kept
        {history.hasOmittedSources && `. Only the first ${count} variables are followed.`}
      </p>
    </section>
  )
}
