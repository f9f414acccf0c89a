// A gradient that shrinks layer after layer, or time step after time step.
import { blameFor, type Chain, gradientAt, stagesText, trendOf } from './chain.ts'
import type { Suspicion } from './diagnosis.ts'
import { CONTRACTIONS } from './op-families.ts'
import type { Pass } from './pass.ts'
import { listed, number } from './wording.ts'

/** Early layers learn only through the whole chain. Shared weights also learn from the late steps, so more is allowed. */
const RATIOS = { depth: 1e-4, time: 1e-6, iteration: 1e-6 }
/** At this share of those ratios, a falling loss is hardly the work of the far end, and must fall further to excuse it. */
const SEVERE = 1e-2
/** Gates forget on purpose. An untrained one passes about half, so only a faster decay counts. */
const GATED_RATE = 0.3

const ACTIVATIONS = new Set(['Tanh', 'Sigmoid', 'Relu'])

const HINTS = {
  depth:
    'Use `relu` in place of `sigmoid` or `tanh`, scale the initial weights to the layer (He or Glorot), or add residual connections or normalisation.',
  time: 'Use an LSTM or GRU with its forget gate open at the start, make the recurrent weights orthogonal, or shorten the sequence.',
  iteration:
    'Each repetition forgets some of its input. Repeat fewer times, or add the input back, as in `x = x.add(f(x))`.',
}

function isGated({ stages }: Chain, pass: Pass): boolean {
  return stages.flat().some(({ step: { call } }) => {
    return call.op.name === 'Mul' && call.inputs.some((input) => pass.recent.callOf(input)?.op.name === 'Sigmoid')
  })
}

/** Shared numbers in a chain with neither of these are the constants of a simulation, which may be meant to settle. */
function isNetwork({ stages }: Chain): boolean {
  return stages.flat().some(({ step: { call } }) => {
    return ACTIVATIONS.has(call.op.name) || (CONTRACTIONS.has(call.op.name) && call.inputs.some(({ owner }) => owner))
  })
}

/** Training that gets this far shows that the gradient is enough. */
function holdsAbove(remainingShare: number): Suspicion['holds'] {
  return ({ remaining }) => remaining > remainingShare
}

export function vanishing(pass: Pass, chain: Chain): Suspicion[] {
  const { along, stages, farSources, onlyFarSources } = chain
  const trend = trendOf(
    pass,
    stages.map((stage) => stage.map(gradientAt)),
    -1,
  )
  if (trend === undefined || trend.ratio > RATIOS[along]) return []
  const rate = trend.ratio ** (1 / (trend.stages - 1))
  if (along === 'time' && rate > GATED_RATE && isGated(chain, pass)) return []
  const victims = along === 'time' && isNetwork(chain) ? farSources : onlyFarSources
  if (victims.length === 0) return []
  const sources = pass.namesOf(victims)
  const isSevere = trend.ratio <= SEVERE * RATIOS[along]
  const enough = along === 'time' ? (isSevere ? 0.1 : 0.5) : isSevere ? 1e-3 : 0.1
  const outcome =
    along === 'time'
      ? `The early steps teach ${listed(sources)} almost nothing`
      : `Almost none reaches ${listed(sources)}`
  return [
    {
      kind: 'vanishing',
      ...blameFor(pass, chain, -1),
      isBackward: true,
      sources,
      message: `Going back through ${stagesText(chain, trend)}, the gradient's RMS shrinks from ${number(trend.first)} to ${number(trend.last)}, by a factor of about ${number(rate)} each time. ${outcome}.`,
      hint: HINTS[along],
      holds: holdsAbove(enough),
    },
  ]
}
