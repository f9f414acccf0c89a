/** Sets a gradient against central differences in float64, along one direction, and knows how far to trust them. */
import type { Slopes } from '../../../shared/recording/experiments.ts'
import { rmsOf } from '../../../shared/recording/summary.ts'
import { Tensor } from '../../runtime/tensor.ts'
import { summarize } from '../elements.ts'
import { numbersOf } from './differences.ts'

/** A function of one float64 tensor, with its gradient rule. The derivative in question is that of Σ weights · results. */
export interface Probe {
  readonly point: Tensor
  readonly results: readonly Tensor[]
  readonly weights: readonly Tensor[]
  evaluate(point: Tensor): readonly Tensor[]
  pullBack(weights: readonly Tensor[]): Tensor | null
  /** The relative error of one rounding in `evaluate`, and the relative disagreement that passes. */
  readonly roundoff: number
  readonly tolerance: number
}

export interface Comparison {
  readonly analytic: number
  readonly numeric: number
  /** How far rounding and curvature may have moved `numeric`. */
  readonly doubt: number
  readonly agrees: boolean
  /** The results that were left out, because they lie on a kink or a pole. */
  readonly kinks: number
}

/** Two steps tell a kink, where the slopes on the two sides stay apart, from a bend, where they close in. */
const STEP_RATIO = 4
const ROUNDINGS = 16
const LEAST_KINK = 1e-3
/** A single element is tried with larger steps until rounding explains less than this share of its slope. */
const WANTED_CERTAINTY = 1e-5

function like({ dims, home }: Tensor, elements: Float64Array): Tensor {
  return new Tensor(dims, 'float64', elements, home)
}

export function compareAlong(probe: Probe, direction: Float64Array): Comparison {
  const { point, roundoff } = probe
  const centre = numbersOf(point)
  const far = 2 * Math.cbrt(roundoff)
  const near = far / STEP_RATIO
  const [farBelow, below, above, farAbove] = [-far, -near, near, far].map((step) =>
    probe
      .evaluate(
        like(
          point,
          direction.map((along, at) => centre[at] + step * along),
        ),
      )
      .map(numbersOf),
  )
  let [numeric, coarse, noise, spread, kinks] = [0, 0, 0, 0, 0]
  const weights = probe.weights.map((weight, result) => {
    const [kept, middle] = [Float64Array.from(numbersOf(weight)), numbersOf(probe.results[result])]
    const [a, b, c, d] = [farBelow[result], below[result], above[result], farAbove[result]]
    for (let at = 0; at < kept.length; at++) {
      const y = middle[at]
      if (!Number.isFinite(kept[at])) kept[at] = 0
      if (kept[at] === 0) continue
      const rounding = (ROUNDINGS * roundoff * Math.abs(y)) / near
      const [farBend, bend] = [(d[at] - y - (y - a[at])) / far, (c[at] - y - (y - b[at])) / near]
      const steepness = (Math.abs(d[at] - y) + Math.abs(y - a[at])) / far
      const isBent = Math.abs(farBend) > LEAST_KINK * steepness + 4 * rounding
      const closesIn = Math.abs(bend) <= (1.2 * Math.abs(farBend)) / STEP_RATIO
      if (!Number.isFinite(farBend + bend) || (isBent && !closesIn)) {
        // An infinity that nothing moves, as a mask's, is no kink.
        if (!Object.is(a[at], d[at]) || !Object.is(a[at], y)) kinks++
        kept[at] = 0
        continue
      }
      const term = (kept[at] * (c[at] - b[at])) / (2 * near)
      numeric += term
      coarse += (kept[at] * (d[at] - a[at])) / (2 * far)
      spread += term * term
      noise += (kept[at] * rounding) ** 2
    }
    return like(weight, kept)
  })
  const gradient = probe.pullBack(weights)
  const slopes = gradient === null ? [] : numbersOf(gradient)
  let analytic = 0
  for (let at = 0; at < slopes.length; at++) {
    if (direction[at] === 0) continue
    analytic += slopes[at] * direction[at]
    spread += (slopes[at] * direction[at]) ** 2
  }
  const doubt = Math.sqrt(noise) + 2 * Math.abs(numeric - coarse)
  const agrees =
    Number.isFinite(analytic) && Math.abs(analytic - numeric) <= probe.tolerance * Math.sqrt(spread) + doubt
  return { analytic, numeric, doubt, agrees, kinks }
}

function typicalSize(point: Tensor): number {
  return rmsOf(summarize(point)) || 1
}

/** Moves every finite element by a share of its own size, so that none crosses 0. Signs and shares look random. */
export function spreadDirection(point: Tensor): Float64Array {
  const typical = typicalSize(point)
  return Float64Array.from(numbersOf(point), (element, at) => {
    const hash = Math.imul(at + 1, 0x9e3779b1)
    const share = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b) / 2 ** 32
    return Number.isFinite(element) ? (Math.abs(element) || typical) * (share < 0 ? share - 0.5 : share + 0.5) : 0
  })
}

/** Halves a direction along which the two disagree, until one element is left. */
export function elementAtFault(probe: Probe, direction: Float64Array): number {
  const gapOver = (from: number, to: number): number => {
    const { analytic, numeric, agrees } = compareAlong(probe, direction.slice().fill(0, 0, from).fill(0, to))
    return agrees ? 0 : Math.abs(analytic - numeric)
  }
  let [from, to] = [0, direction.length]
  while (to - from > 1) {
    const middle = (from + to) >>> 1
    if (gapOver(from, middle) !== 0) to = middle
    else from = middle
  }
  return from
}

export function compareAt(probe: Probe, element: number): Slopes {
  const size = Math.abs(numbersOf(probe.point)[element])
  const unknown = { verdict: 'unchecked', element, analytic: NaN, numeric: NaN } as const
  if (!Number.isFinite(size)) return unknown
  let best: (Comparison & { scale: number }) | undefined
  for (const scale of [size, typicalSize(probe.point), 1]) {
    if (scale <= (best?.scale ?? 0) || !Number.isFinite(scale)) continue
    const direction = new Float64Array(probe.point.size)
    direction[element] = scale
    const found = compareAlong(probe, direction)
    if (best === undefined || (found.kinks === 0 && found.doubt / scale < best.doubt / best.scale))
      best = { ...found, scale }
    if (best.kinks > 0 || best.doubt <= WANTED_CERTAINTY * Math.abs(best.numeric)) break
  }
  const { scale, agrees, kinks, numeric } = best!
  const whole = probe.pullBack(probe.weights)
  const analytic = whole === null ? 0 : numbersOf(whole)[element]
  const verdict = !Number.isFinite(analytic) ? 'non-finite' : !agrees ? 'disagrees' : kinks > 0 ? 'kink' : 'agrees'
  return { verdict, element, analytic, numeric: kinks > 0 && verdict !== 'disagrees' ? NaN : numeric / scale }
}

/** The first element that is not finite, or else the largest. */
export function mostTelling(gradient: Tensor | null | undefined): number {
  const elements = gradient ? numbersOf(gradient) : []
  let found = 0
  for (let at = 0; at < elements.length; at++) {
    if (!Number.isFinite(elements[at])) return at
    if (Math.abs(elements[at]) > Math.abs(elements[found])) found = at
  }
  return found
}
