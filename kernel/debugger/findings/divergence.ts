// Training whose loss runs away. It needs only the loss and the size of the gradient, so it hears of every pass.
import { NONE } from '../../../shared/recording/format.ts'
import type { Frozen } from '../journal.ts'
import { provenanceOf } from '../provenance.ts'
import type { Diagnosis } from './diagnosis.ts'
import type { Pass } from './pass.ts'
import { number, siteOf } from './wording.ts'

/** The loss must stay this many times above the first one. */
const HIGH = 10
/**
 * A slow climb is so many rises in a row, each by this factor. A loss also climbs when its target moves, as a GAN's
 * does, so the gradient must flip at each step too, or the updates must go uphill.
 */
const SLOW = { rises: 6, factor: 1.02 }
const FAST = [
  { rises: 3, factor: 3 },
  { rises: 2, factor: 100 },
]
const CLIMBS = [SLOW, ...FAST]
/** A converged model that is shaken has a loss that climbs too, but weights that hardly move. */
const CLIMBING_WEIGHTS = 1.5
/** Without a climb, the loss must be this many times the first, for this many passes, with weights that have leapt. */
const BLOWN = { loss: 30, passes: 3, weights: 10 }
/** A loss that starts near 0 by its nature is soon many times that, but not above this. */
const LEAST_RUNAWAY_LOSS = 10
/** A loss over fewer terms than this may be tiny by luck, so the second pass counts as well. */
const MIN_TERMS = 4
/** A loop of the user's own may be meant to climb, but then not ever more steeply. */
const GRADIENT_GROWTH = 3
/** After this many passes, a high loss is the new normal, against which a leap of the weights is measured. */
const SETTLING_PASSES = 8

/** What a pass measured. */
export interface Point {
  readonly pass: number
  /** NaN if anything in the pass was not finite. */
  readonly loss: number
  /** The RMS and the sum of all the gradients' elements. */
  readonly gradient: number
  readonly gradientSum: number
}

function weightsOf(pass: Pass): { rms: number; sum: number } {
  const summaries = pass.connected.map((source) => pass.summaryOf(source))
  const total = (key: 'sum' | 'sumOfSquares' | 'size' | 'nans' | 'infinities'): number =>
    summaries.reduce((sum, it) => sum + it[key], 0)
  const rms = total('nans') + total('infinities') > 0 ? Infinity : Math.sqrt(total('sumOfSquares') / total('size'))
  return { rms, sum: total('sum') }
}

/** Whether the source was computed from a gradient. A scan of a steep function over its inputs is no training. */
function isTrained({ past }: Pass, source: Frozen): boolean {
  const maker = past.makerOf(source)
  const value = maker?.kind === 'assigned' || maker?.kind === 'initialized' ? maker.from : source
  return [...past.ancestorsOf([value]).values()].some((tensor) => past.isDerivative(past.timeOf(tensor)))
}

/** How many terms the loss adds up. */
function termsOf({ steps }: Pass): number {
  const reduction = steps.find(({ call }) => call.inputs[0].size > 1 && call.outputs[0].size === 1)
  return reduction?.call.inputs[0].size ?? 1
}

/** Watches the passes of one loop. */
export class Divergence {
  /** The pass after which the loss began to rise. */
  onset: number = 0
  /** The size of the loss at the start. */
  private baseline: number = NaN
  private isNoisy: boolean = false
  private latest: Point | undefined
  private foot: Point | undefined
  private peak: number = 0
  /** The RMS of the weights, not long before. */
  private calmWeights: number = 0
  /** For each of `CLIMBS`, the rises in a row so far. */
  private readonly rises: number[] = CLIMBS.map(() => 0)
  private flips: number = 0
  private highPasses: number = 0
  /** When the weights were last looked at in a spell of high losses, which takes a pass over them. */
  private looked: { pass: number; loss: number; sum: number } | undefined
  private found: Omit<Diagnosis, 'message'> | undefined

  /** It stands for as long as the loss stays high. */
  get diagnosis(): Diagnosis | undefined {
    const { found, foot, latest } = this
    if (found === undefined || foot === undefined || latest === undefined) return undefined
    const passes = latest.pass - foot.pass
    return {
      ...found,
      message: `Training diverges: the loss grew from ${number(foot.loss)} to ${number(latest.loss)} in ${passes} ${passes === 1 ? 'step' : 'steps'}, and the gradient's RMS went from ${number(foot.gradient)} to ${number(latest.gradient)}.`,
    }
  }

  /** Takes in a pass, and tells whether that led to a diagnosis. `look` lays the pass out, which is seldom needed. */
  note(point: Point, look: () => Pass): boolean {
    const { latest, rises } = this
    const { pass, loss } = point
    if (Number.isNaN(loss)) return this.noteOverflow(look)
    this.latest = point
    if (latest === undefined) {
      this.foot = point
      this.baseline = Math.abs(loss)
      this.isNoisy = termsOf(look()) < MIN_TERMS
      this.calmWeights = weightsOf(look()).rms
      return false
    }
    if (pass === 2 && this.isNoisy) this.baseline = Math.max(this.baseline, Math.abs(loss))
    for (let at = 0; at < rises.length; at++) {
      rises[at] = latest.loss > 0 && loss >= CLIMBS[at].factor * latest.loss ? rises[at] + 1 : 0
    }
    this.flips = point.gradientSum * latest.gradientSum < 0 ? this.flips + 1 : 0
    const isHigh = loss > HIGH * this.baseline
    this.highPasses = isHigh ? this.highPasses + 1 : 0
    if (!isHigh) this.found = this.looked = undefined
    if (!isHigh && rises[0] === 0) this.foot = point
    const isNew = isHigh && this.found === undefined && this.isEvident(point, latest, look) && this.conclude(look())
    this.peak = Math.max(this.peak, loss)
    // Weights that start at zero give no scale until the first update.
    const isCalm = this.calmWeights === 0 || (rises[0] === 0 && (!isHigh || this.highPasses > SETTLING_PASSES))
    if (isCalm && Math.log2(pass) % 1 === 0) this.calmWeights = weightsOf(look()).rms
    return isNew
  }

  private isEvident({ pass, loss }: Point, previous: Point, look: () => Pass): boolean {
    const { rises, looked, highPasses } = this
    const isRecord = loss > this.peak
    const isSlow = isRecord && rises[0] >= SLOW.rises
    const isLarge = loss >= LEAST_RUNAWAY_LOSS
    const isFast = isRecord && isLarge && FAST.some((climb, at) => rises[at + 1] >= climb.rises)
    const mayBeBlown = highPasses >= BLOWN.passes && this.isLossBlown() && loss >= 2 * (looked?.loss ?? 0)
    if (!isSlow && !isFast && !mayBeBlown) return false
    const { rms, sum } = weightsOf(look())
    this.looked = { pass, loss, sum }
    const isUphill = looked?.pass === previous.pass && (sum - looked.sum) * previous.gradientSum > 0
    const isSelfMade = this.flips >= SLOW.rises - 1 || (isUphill && !this.isOptimized(look()))
    const growth = rms / this.calmWeights
    return ((isFast || (isSlow && isSelfMade)) && growth >= CLIMBING_WEIGHTS) || (mayBeBlown && growth >= BLOWN.weights)
  }

  /** A loss that was high and has now overflowed needs fewer passes to prove it. */
  private noteOverflow(look: () => Pass): boolean {
    const wasHigh = this.highPasses > 0 && this.isLossBlown()
    this.highPasses = 0
    if (this.found !== undefined || !wasHigh) return false
    return weightsOf(look()).rms >= BLOWN.weights * this.calmWeights && this.conclude(look())
  }

  private isLossBlown(): boolean {
    return this.latest!.loss >= Math.max(BLOWN.loss * this.baseline, LEAST_RUNAWAY_LOSS)
  }

  private isOptimized({ connected }: Pass): boolean {
    return connected.some((source) => provenanceOf(source)?.optimizerAt !== undefined)
  }

  private conclude(pass: Pass): boolean {
    const sources = pass.connected.map((source) => pass.originalOf(source))
    const { assignedAt, optimizerAt } = sources.map(provenanceOf).find((it) => it?.assignedAt !== undefined) ?? {}
    if (optimizerAt === undefined) {
      const isSteeper = this.latest!.gradient >= GRADIENT_GROWTH * this.foot!.gradient
      const isOvershooting = this.flips >= SLOW.rises - 1
      if (!isSteeper || !(isOvershooting || sources.some((source) => isTrained(pass, source)))) return false
      // An adversarial example climbs the loss on purpose, but stays near where it began.
      const isInput = sources.every(({ owner }) => owner === undefined)
      if (isInput && !isOvershooting && weightsOf(pass).rms < BLOWN.weights * this.calmWeights) return false
    }
    this.onset = this.foot!.pass
    this.found = {
      kind: 'exploding',
      site: [optimizerAt, assignedAt].find((site) => site !== undefined && site !== NONE) ?? siteOf(sources[0]),
      sources: pass.namesOf(pass.connected),
      tensor: pass.request.targets[0].id,
      hint:
        (optimizerAt === undefined && this.flips === 0 ? 'Check that the update subtracts the gradient. ' : '') +
        'Lower the learning rate, by a factor of 10 to begin with, standardise the inputs, or limit the gradients with `tf.clipByGlobalNorm`.',
    }
    return true
  }
}
