import { type ReactElement, useEffect, useMemo, useRef, useState } from 'react'
import type { RecordingInfo } from '../../../shared/recording/messages.ts'
import { BINS_A_DECADE, LOWEST_DECADE } from '../../../shared/recording/profiles.ts'
import { deviationOf, finiteCount, meanOf } from '../../../shared/recording/summary.ts'
import { token, useColorScheme } from '../../outputs/color-scheme.ts'
import { formatNumber, formatSize } from '../format.ts'
import type { TapeSource } from '../state/source.ts'
import { Chart, type Line } from './Chart.tsx'
import { depthColour } from './colours.ts'
import { type LayerProfile, profileTape, type TapeProfile } from './layer-profiles.ts'
import { formatStep, showInGraph } from './steps.ts'
import { useLatest } from './use-latest.ts'

const MAX_UNIT_COLUMNS = 512

/** Each curve is scaled to its own peak, or a narrow one would flatten the rest. It starts and ends on the floor. */
function curve(counts: Float64Array | undefined, start: number, binWidth: number): Pick<Line, 'x' | 'y'> {
  const first = counts?.findIndex((count) => count > 0) ?? -1
  if (counts === undefined || first < 0) return { x: [], y: [] }
  const filled = [...counts.subarray(first, counts.findLastIndex((count) => count > 0) + 1)]
  // Square roots keep the tails in sight beside a ReLU's spike at zero.
  const y = [0, ...filled.map((count) => Math.sqrt(count / Math.max(...filled))), 0]
  const edges = [0, ...filled.map((_, bin) => bin + 0.5), filled.length]
  return { x: edges.map((edge) => start + (first + edge) * binWidth), y }
}

function activationCurve({ bins, summary: { min, max, size } }: LayerProfile): Pick<Line, 'x' | 'y'> {
  const span = max > min ? max - min : 1e-3 * (Math.abs(max) || 1)
  // A few elements in many bins would draw noise.
  const merged = size < 100 ? 4 : size < 1000 ? 2 : 1
  const counts = bins
    ?.filter((_, bin) => bin % merged === 0)
    .map((_, bin) => bins.subarray(bin * merged, (bin + 1) * merged).reduce((a, b) => a + b))
  return curve(counts, min, span / (counts?.length ?? 1))
}

/** A strip with a mark for each unit: grey by how often it was flat, and red and tall if it always was. */
function UnitStrip({ shares }: { shares: Float64Array }): ReactElement {
  const canvas = useRef<HTMLCanvasElement>(null)
  const scheme = useColorScheme()
  const columns = Math.min(MAX_UNIT_COLUMNS, shares.length)
  useEffect(() => {
    const context = canvas.current!.getContext('2d')!
    context.clearRect(0, 0, columns, 7)
    for (let column = 0; column < columns; column++) {
      const units = shares.subarray(
        Math.floor((column * shares.length) / columns),
        Math.floor(((column + 1) * shares.length) / columns),
      )
      const share = units.reduce((a, b) => Math.max(a, b), 0)
      context.globalAlpha = share === 1 ? 1 : 0.12 + 0.88 * share
      context.fillStyle = token(share === 1 ? '--danger' : '--value')
      context.fillRect(column, share === 1 ? 0 : 2, 1, share === 1 ? 7 : 3)
    }
  }, [shares, columns, scheme])
  return <canvas ref={canvas} className="flow-units" width={columns} height={7} aria-hidden />
}

function UnitCells({ layer: { flat, flatShares } }: { layer: LayerProfile }): ReactElement {
  if (flat === undefined || flatShares === undefined) return <td colSpan={2} />
  const always = flatShares.filter((share) => share === 1).length
  const overall = flatShares.reduce((a, b) => a + b, 0) / flatShares.length
  return (
    <>
      <td
        className="flow-strip"
        title={`${formatNumber(100 * overall, 3)}% of all outputs pass back next to no gradient`}
      >
        <UnitStrip shares={flatShares} />
      </td>
      <td className={always > 0 ? undefined : 'is-muted'}>
        {always} of {flatShares.length} {flat.word}
      </td>
    </>
  )
}

function Profile({ profile: { info, layers, total } }: { profile: TapeProfile }): ReactElement {
  const [focus, setFocus] = useState<number>()
  const scheme = useColorScheme()
  const [activations, gradients] = useMemo(() => {
    const lines = (shape: (layer: LayerProfile) => Pick<Line, 'x' | 'y'>): Line[] =>
      layers.map((layer, index) => ({ ...shape(layer), colour: depthColour(index, layers.length, scheme) }))
    return [lines(activationCurve), lines(({ magnitudes }) => curve(magnitudes, LOWEST_DECADE, 1 / BINS_A_DECADE))]
  }, [layers, scheme])
  const shared = {
    height: 130,
    gutter: 0,
    focus: focus !== undefined && focus < layers.length ? focus : undefined,
    onFocus: setFocus,
  }
  const where = info.step === undefined ? '' : ` · ${formatStep(info.step)}`
  return (
    <>
      <div className="flow-pair">
        <section aria-label="Activations">
          <header>
            <h3>Activations{where}</h3>
          </header>
          <Chart label="A histogram of each layer's outputs" lines={activations} {...shared} />
        </section>
        <section aria-label="Gradient sizes">
          <header>
            <h3>Size of their gradients</h3>
          </header>
          <Chart
            label="A histogram of the size of each layer's gradients"
            lines={gradients}
            xKind="decades"
            {...shared}
          />
        </section>
      </div>
      <section>
        <table className="flow-table" aria-label="Layers" onMouseLeave={() => setFocus(undefined)}>
          <thead>
            <tr>
              <th>{total > layers.length ? `${layers.length} of ${total} layers` : 'Layer'}</th>
              <th>Mean</th>
              <th>Std</th>
              <th>Gradient</th>
              <th colSpan={2}>Units, marked if dead or saturated for the whole batch</th>
            </tr>
          </thead>
          <tbody>
            {layers.map((layer, index) => (
              <tr
                key={layer.name}
                className={index === focus ? 'is-current' : undefined}
                onMouseEnter={() => setFocus(index)}
              >
                <th scope="row">
                  <button
                    className="flow-layer"
                    title={layer.name}
                    onFocus={() => setFocus(index)}
                    onBlur={() => setFocus(undefined)}
                    onClick={() => showInGraph(info.id, layer.value)}
                  >
                    <i style={{ background: depthColour(index, layers.length, scheme) }} />
                    {layer.name}
                  </button>
                </th>
                {finiteCount(layer.summary) < layer.summary.size ? (
                  <td colSpan={2} className="is-bad">
                    {formatSize(layer.summary)}
                  </td>
                ) : (
                  <>
                    <td>{formatNumber(meanOf(layer.summary), 3)}</td>
                    <td>{formatNumber(deviationOf(layer.summary), 3)}</td>
                  </>
                )}
                <td className="is-gradient">{formatSize(layer.gradientSummary)}</td>
                <UnitCells layer={layer} />
              </tr>
            ))}
          </tbody>
        </table>
        {layers.some(({ bins }) => bins === undefined) && (
          <p className="flow-note">Some layers have no histogram, because only their statistics are kept.</p>
        )}
      </section>
    </>
  )
}

/** The layers of one tape: their histograms laid over each other, and their dead and saturated units. */
export function Layers({ source, tape }: { source: TapeSource; tape: RecordingInfo }): ReactElement | null {
  const { value, error } = useLatest(`${tape.id} ${tape.revision}`, () => profileTape(source, tape))
  if (error !== undefined) return <section className="is-muted">{error}</section>
  return value !== undefined && value.layers.length > 0 ? <Profile profile={value} /> : null
}
