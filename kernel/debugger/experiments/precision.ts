/** Replays in float64 and in a narrower dtype, and finds the ops at which the two part. */
import { type DType, isFloat } from '../../../shared/dtype.ts'
import {
  type Accuracy,
  type AccuracyLoss,
  type ExperimentResponse,
  MAX_REPORTED,
  type ReplayDType,
} from '../../../shared/recording/experiments.ts'
import { inputOf } from '../../runtime/op.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { gradientKey } from '../differentiate.ts'
import type { Frozen } from '../journal.ts'
import { differenceOf, distance, numbersOf, relativeChange, ROUNDOFF } from './differences.ts'
import { type Pulled, Replay } from './replay.ts'
import type { Subject } from './subject.ts'

const MAX_LOSSES = 8
/** An op loses accuracy if its error is this many roundings, and this many times the error of what it was given. */
const LEAST_ROUNDINGS = 16
const LEAST_GROWTH = 8
const LEAST_ERROR = 1e-4
/** It underflows if this share of its elements that are not 0 become 0 there. */
const LEAST_FLUSHED = 0.1

const SMALLEST_NORMAL: Readonly<Partial<Record<DType, number>>> = {
  float32: 2 ** -126,
  float16: 2 ** -14,
  bfloat16: 2 ** -126,
}

/** How a tensor differs from its twin in float64. */
interface Damage {
  readonly size: number
  readonly error: number
  readonly roundoff: number
  /** The elements that are finite only in the twin, and those that were too small to keep. */
  readonly spoilt: number
  readonly flushed: number
  /** Of the twin's elements that are not 0, the share that are flushed, and the share that are 0 for any reason. */
  readonly flushedShare: number
  readonly zeroedShare: number
  /** The twin is nothing but its own rounding errors. */
  readonly isNoise: boolean
  readonly examples: Readonly<Record<AccuracyLoss['kind'], AccuracyLoss['example']>>
}

function damageTo(twin: Tensor, tensor: Tensor): Damage {
  const [exact, got] = [numbersOf(twin), numbersOf(tensor)]
  const [roundoff, smallest] = [ROUNDOFF[tensor.dtype] ?? 0, SMALLEST_NORMAL[tensor.dtype] ?? 0]
  let [spoilt, flushed, zeroed, nonZero, firstSpoilt, firstFlushed, furthest, gap] = [0, 0, 0, 0, 0, 0, 0, 0]
  for (let at = 0; at < exact.length; at++) {
    if (exact[at] !== 0) nonZero++
    if (exact[at] !== 0 && got[at] === 0) {
      zeroed++
      if (Math.abs(exact[at]) < smallest && flushed++ === 0) firstFlushed = at
    }
    if (!Number.isFinite(got[at]) && Number.isFinite(exact[at]) && spoilt++ === 0) firstSpoilt = at
    if (distance(exact[at], got[at]) > gap) [furthest, gap] = [at, distance(exact[at], got[at])]
  }
  const error = relativeChange(exact, got)
  // Rounding errors shrink with the roundoff. If the twin is as much smaller as that, the true result is 0.
  const isNoise = spoilt === 0 && roundoff > ROUNDOFF.float64! && error > (1e-3 * roundoff) / ROUNDOFF.float64!
  const example = (at: number): AccuracyLoss['example'] => ({ exact: exact[at], got: got[at] })
  return {
    size: exact.length,
    error: isNoise ? 0 : error,
    roundoff,
    spoilt,
    flushed,
    flushedShare: flushed / (nonZero || 1),
    zeroedShare: zeroed / (nonZero || 1),
    isNoise,
    examples: { 'non-finite': example(firstSpoilt), underflow: example(firstFlushed), rounding: example(furthest) },
  }
}

type Place = Pick<AccuracyLoss, 'value' | 'stage' | 'input'>

/** The loss between what an op was given and what it gave, if there is one. */
function lossBetween(given: readonly Damage[], result: Damage): Omit<AccuracyLoss, keyof Place> | undefined {
  if (given.some(({ spoilt, isNoise }) => spoilt > 0 || isNoise)) return undefined
  const most = (of: (damage: Damage) => number): number => given.reduce((it, damage) => Math.max(it, of(damage)), 0)
  const { size, error, roundoff } = result
  const errorBefore = most((damage) => damage.error)
  const loss = (kind: AccuracyLoss['kind'], count: number): Omit<AccuracyLoss, keyof Place> => {
    return { kind, count, size, errorBefore, error, example: result.examples[kind] }
  }
  if (result.spoilt > 0) return loss('non-finite', result.spoilt)
  if (result.flushedShare >= most((damage) => damage.zeroedShare) + LEAST_FLUSHED)
    return loss('underflow', result.flushed)
  const isLost = error > Math.max(LEAST_ERROR, LEAST_ROUNDINGS * roundoff, LEAST_GROWTH * errorBefore)
  return isLost ? loss('rounding', 0) : undefined
}

/** A NaN or Inf comes first, and then the largest rise in the error. Of equals, the one that ran first. */
function gravity({ kind, error, errorBefore }: AccuracyLoss): number {
  return kind === 'non-finite' ? 2 : Math.min(1, error - errorBefore)
}

class Audit {
  readonly losses: AccuracyLoss[] = []
  private readonly subject: Subject
  private readonly exact: Replay
  private readonly narrow: Replay
  private readonly damages: Map<number, Damage> = new Map()

  constructor(subject: Subject, exact: Replay, narrow: Replay) {
    this.subject = subject
    this.exact = exact
    this.narrow = narrow
  }

  /** A tensor that no replayed op made is judged where it is first used: converting it may already have harmed it. */
  value(tensor: Frozen, given: readonly Damage[] = []): Damage {
    let damage = this.damages.get(tensor.id)
    if (damage !== undefined) return damage
    this.damages.set(tensor.id, (damage = damageTo(this.exact.get(tensor), this.narrow.get(tensor))))
    if (isFloat(tensor.dtype)) this.judge({ value: this.subject.rowOf(tensor), stage: 'value' }, given, damage)
    return damage
  }

  forward(): void {
    for (const { call, inputs, outputs } of this.subject.program.forward) {
      if (call === undefined && outputs[0].owner) continue
      const given = inputs.filter((_, at) => !call || !inputOf(call, at).host).map((input) => this.value(input))
      for (const output of outputs) this.value(output, given)
    }
  }

  backward(exact: Pulled, narrow: Pulled): void {
    const { program } = this.subject
    const parts = new Map<number, Damage[]>()
    const total = (tensor: Frozen): Damage[] => {
      const key = gradientKey(tensor)
      const arrived = parts.get(key) ?? []
      if (arrived.length < 2) return arrived
      const damage = damageTo(exact.gradients.get(key)!, narrow.gradients.get(key)!)
      this.judge({ value: this.subject.rowOf(tensor), stage: 'sum' }, arrived, damage)
      parts.set(key, [damage])
      return [damage]
    }
    const arrive = (at: Frozen, damage: Damage): void => {
      if (!parts.get(gradientKey(at))?.push(damage)) parts.set(gradientKey(at), [damage])
    }
    for (const { tensor, gradient } of program.seeds) arrive(tensor, this.value(gradient))
    for (const step of program.steps) {
      const { inputs, outputs } = step.call
      const used = [...inputs, ...outputs].flatMap(({ id }) => this.damages.get(id) ?? [])
      const given = [...outputs.flatMap(total), ...used]
      narrow.sent.get(step)?.forEach((gradient, at) => {
        const twin = exact.sent.get(step)?.[at]
        if (!gradient || !twin) return
        const damage = damageTo(twin, gradient)
        const [value, input] = [outputs[0], inputs[at]].map((tensor) => this.subject.rowOf(tensor))
        this.judge({ value, stage: 'rule', input }, given, damage)
        arrive(inputs[at], damage)
      })
    }
    program.sources.forEach(total)
  }

  private judge(place: Place, given: readonly Damage[], result: Damage): void {
    const loss = lossBetween(given, result)
    if (loss !== undefined) this.losses.push({ ...place, ...loss })
  }
}

/** For float64, the narrower of the two is the recording itself. */
export function comparePrecision(subject: Subject, dtype: ReplayDType): ExperimentResponse {
  const { program } = subject
  const exact = new Replay({ dtype: 'float64' }).run(program.forward)
  const narrow = new Replay(dtype === 'float64' ? {} : { dtype }).run(program.forward)
  const [exactPass, narrowPass] = [exact.backward(program), narrow.backward(program)]
  const audit = new Audit(subject, exact, narrow)
  audit.forward()
  audit.backward(exactPass, narrowPass)

  const accuracy = (of: Frozen, isGradient: boolean, twin?: Tensor, tensor?: Tensor): Accuracy[] => {
    if (twin === undefined || tensor === undefined) return []
    const { isNoise } = damageTo(twin, tensor)
    return [{ value: subject.rowOf(of), isGradient, difference: differenceOf(twin, tensor), isNoise }]
  }
  const targets = program.targets.length > 0 ? program.targets : (program.forward.at(-1)?.outputs ?? [])
  const results = [
    ...targets.flatMap((target) => accuracy(target, false, exact.get(target), narrow.get(target))),
    ...program.sources.slice(0, MAX_REPORTED).flatMap((source) => {
      const key = gradientKey(source)
      return accuracy(source, true, exactPass.gradients.get(key), narrowPass.gradients.get(key))
    }),
  ]
  const gravest = audit.losses.toSorted((a, b) => gravity(b) - gravity(a)).slice(0, MAX_LOSSES)
  const losses = audit.losses.filter((loss) => gravest.includes(loss))
  const worst = losses.length === 0 ? undefined : losses.indexOf(gravest[0])
  const caveats = [...new Set([exact, narrow].flatMap((replay) => subject.caveatsOf(replay)))]
  return { type: 'precision', results, losses, worst, lossCount: audit.losses.length, caveats }
}
