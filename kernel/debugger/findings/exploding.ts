// A gradient that grows layer after layer, or time step after time step. `divergence.ts` has growth over training.
import { blameFor, type Chain, gradientAt, stagesText, type Trend, trendOf, valueAt } from './chain.ts'
import type { Course, Suspicion } from './diagnosis.ts'
import type { Pass } from './pass.ts'
import { number } from './wording.ts'

const RATIO = 1e3
/** From here on it is a fault even if training survives it. */
const SEVERE_RATIO = 1e5
/** So it is if the values grow this much on their way forward. In a normalised network they do not. */
const VALUES_RATIO = 100
/** A plain iteration has no weights to be blamed, and may be meant to grow, as a power does. */
const ITERATION_RATIO = 1e8

const HINTS = {
  depth:
    'Scale the initial weights to the layer (He or Glorot: about 1/√inputs), or add normalisation between the layers.',
  time: 'Start the recurrent weights orthogonal or smaller, bound the state with `tanh` or use an LSTM or GRU, and limit the gradients with `tf.clipByGlobalNorm`.',
  iteration: 'Each repetition amplifies its input. Take smaller or fewer steps, or normalise between them.',
}

const holdsAlways = (): boolean => true
const holdsUnlessTrained = ({ remaining, endedBadly }: Course): boolean => endedBadly || remaining > 0.5

/** Where the pass has overflowed, its gradients say nothing, and the growth shows in the values. */
export function exploding(pass: Pass, chain: Chain, isOverflowed: boolean): Suspicion[] {
  const { along, stages, farSources } = chain
  const backward = trendOf(
    pass,
    stages.map((stage) => stage.map(gradientAt)),
    1,
  )
  const ofValues = (): Trend | undefined => trendOf(pass, stages.map((stage) => stage.map(valueAt)).reverse(), 1)
  const forward = isOverflowed ? ofValues() : undefined
  const least = along === 'iteration' ? ITERATION_RATIO : RATIO
  const trend = [backward, forward].find((it) => it !== undefined && it.ratio >= least)
  if (trend === undefined) return []
  const rate = trend.ratio ** (1 / (trend.stages - 1))
  const what =
    trend === backward
      ? `Going back through ${stagesText(chain, trend)}, the gradient's RMS`
      : `Over ${stagesText(chain, trend)}, the RMS of the values`
  return [
    {
      kind: 'exploding',
      ...blameFor(pass, chain, 1),
      isBackward: trend === backward,
      sources: pass.namesOf(farSources),
      message: `${what} grows from ${number(trend.first)} to ${number(trend.last)}, by a factor of about ${number(rate)} each time${isOverflowed ? ', and then overflows' : ''}.`,
      hint: HINTS[along],
      holds: trend.ratio >= SEVERE_RATIO || (ofValues()?.ratio ?? 0) >= VALUES_RATIO ? holdsAlways : holdsUnlessTrained,
    },
  ]
}
