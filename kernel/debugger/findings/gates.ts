// Whether one step of a backward pass lets its gradient through, and if not, by what mechanism.
import { sizeOf } from '../../../shared/shape.ts'
import type { OpCall } from '../../runtime/op.ts'
import { valuesOf } from '../../runtime/values.ts'
import { CONTRACTIONS, REARRANGEMENTS, SOFTMAXES } from './op-families.ts'
import type { Flow, Pass, Step } from './pass.ts'
import { positionIn } from './spots.ts'

/** An op that lets through no more than this share of a gradient's RMS blocks it wholly. */
const BLOCKED_GAIN = 1e-4
/** `exp` is rightly used over many orders of magnitude. */
const BLOCKED_EXP_GAIN = 1e-12
/** An element is saturated where the slope is below this share of the function's steepest. */
const FLAT_SLOPE = 1e-2
/** One or two inputs may lie that far out by choice or by chance, so fewer than this many must be flatter. */
const FEW = { elements: 8, slope: 1e-3 }
const SATURATED_SHARE = 0.95
export const DEAD_SHARE = 0.9
const MIN_UNITS = 8
const UNDERFLOWED_SHARE = 0.95
const FLOAT16_SMALLEST_NORMAL = 2 ** -14
/** An op is at rest if no more than this share of the arriving gradient pulls it out of its flat part. */
const PULLING_SHARE = 0.05

export type Mechanism =
  'dead' | 'saturated' | 'normalised' | 'clipped' | 'factor' | 'branch' | 'underflow' | 'flat' | 'turning'

export interface Block extends Flow {
  readonly mechanism: Mechanism

  /** The share of the elements or units that are blocked, if a few still pass a gradient of some size. */
  readonly share?: number
}

const ONE_SIDED = new Set(['Relu', 'Softplus', 'Elu', 'Selu', 'Exp', 'Maximum'])
const SQUASHERS = new Set(['Sigmoid', 'Tanh', 'Erf', 'Softsign'])
const MECHANISMS = new Map<string, Mechanism>([
  ...[...ONE_SIDED, ...SQUASHERS, 'Softmax'].map((name) => [name, 'saturated'] as const),
  ...['Relu', 'Relu6', 'LeakyRelu'].map((name) => [name, 'dead'] as const),
  ...['ClipByValue', 'Maximum', 'Minimum'].map((name) => [name, 'clipped'] as const),
  ...[...CONTRACTIONS, 'Mul', 'Prod'].map((name) => [name, 'factor'] as const),
  ...['Sign', 'CustomGradient'].map((name) => [name, 'flat'] as const),
  ['SelectV2', 'branch'],
])
const BEFORE_LOG = new Set([...REARRANGEMENTS, 'AddV2', 'Sub', 'Neg', 'Mul', 'Sum', 'Mean', 'ClipByValue'])

/** A log undoes the flatness of a sigmoid, softmax or exp before it, by sending back a huge gradient. */
function feedsLog(pass: Pass, { call }: Step, hops: number = 4): boolean {
  return pass.flowsInto(call.outputs[0]).some(({ step }) => {
    const { name } = step.call.op
    if (name === 'Log' || name === 'Log1p' || name === 'Xlogy') return true
    return hops > 1 && BEFORE_LOG.has(name) && feedsLog(pass, step, hops - 1)
  })
}

function hasUnderflowed(pass: Pass, flow: Flow): boolean {
  const { call, cotangents } = flow.step
  const arrived = pass.summaryOf(cotangents[0])
  const wasTiny = Math.max(arrived.max, -arrived.min) < FLOAT16_SMALLEST_NORMAL
  if (zeroedShare(pass, flow) < UNDERFLOWED_SHARE || call.inputs.some((input) => pass.isZero(input))) return false
  if (['Cast', 'RealDiv', 'Mean'].includes(call.op.name)) return true
  if (call.op.name === 'Mul') return call.inputs.every((input) => pass.summaryOf(input).zeros === 0)
  return (
    wasTiny && (CONTRACTIONS.has(call.op.name) || call.op.name === 'Square' || call.op.name === 'SquaredDifference')
  )
}

function isZeroFactor(pass: Pass, { step: { call, contributions }, contribution: { input } }: Flow): boolean {
  if (call.op.name === 'Prod') return true
  const others = call.inputs.filter((_, position) => position !== input)
  // A square at 0 is a minimum. A factor that gets a gradient itself, like a zero-initialised layer, will not stay 0.
  if (others.some(({ contents }) => contents === call.inputs[input].contents)) return false
  if (contributions.some((other) => other.input !== input && !pass.isZero(other.raw))) return false
  // The terms of a contraction may also cancel, as they do at a minimum.
  return call.op.name === 'Mul' || others.some((other) => pass.isZero(other))
}

/** The share of the elements, or of a softmax's rows, where the function is flat. It may be 0 if that is far from all. */
function saturatedShare(pass: Pass, { op: { name }, outputs: [y] }: OpCall): number {
  const { size, sum, sumOfSquares } = pass.summaryOf(y)
  const rows = name === 'Softmax' ? size / y.dims.at(-1)! : size
  // Each is the mean slope as a share of the steepest, which the statistics give without a look at the elements.
  const meanSlope =
    name === 'Tanh' ? 1 - sumOfSquares / size : ((name === 'Softmax' ? 2 : 4) * (sum - sumOfSquares)) / rows
  if (meanSlope > 2 * (1 - SATURATED_SHARE) + FLAT_SLOPE) return 0
  const flatSlope = rows < FEW.elements ? FEW.slope : FLAT_SLOPE
  let flat = 0
  for (const value of valuesOf(y) as Iterable<number>) {
    const slope = name === 'Tanh' ? 1 - value * value : 4 * value * (1 - value)
    if (slope < flatSlope && (name !== 'Softmax' || value > 0.5)) flat++
  }
  return flat / rows
}

/** For each unit, on the last axis, 1 if it was active for any example. */
export function activeUnits({ outputs: [y] }: OpCall): Uint8Array {
  const active = new Uint8Array(y.dims.at(-1)!)
  const values = valuesOf(y)
  for (let position = 0; position < values.length; position++)
    if (values[position] > 0) active[position % active.length] = 1
  return active
}

export function deadShare(active: Uint8Array): number {
  return 1 - active.reduce((sum, it) => sum + it, 0) / active.length
}

/** Such a layer is judged by its units, because most of its elements may rightly be 0. */
export function hasManyUnits({ outputs: [{ dims }] }: OpCall): boolean {
  return dims.length >= 2 && dims.at(-1)! >= MIN_UNITS
}

/** Of the elements at which a gradient arrived, the share that passed on 0. */
function zeroedShare(pass: Pass, { step, contribution }: Flow): number {
  const [arrived, left] = [pass.summaryOf(step.cotangents[0]), pass.summaryOf(contribution.raw)]
  return 1 - (1 - left.zeros / left.size) / (1 - arrived.zeros / arrived.size)
}

/** A softmax over one class, or one whose results are only added up, is a constant. */
function isNormalisedAway(pass: Pass, { step: { call, cotangents }, contribution }: Flow): boolean {
  if (!SOFTMAXES.has(call.op.name) || contribution.input !== 0 || pass.isZero(cotangents[0])) return false
  if (call.inputs[0].dims.at(-1) === 1) return true
  const flows = call.op.name === 'Softmax' ? pass.flowsInto(call.outputs[0]) : []
  const { min, max } = pass.summaryOf(cotangents[0])
  return min === max && flows.length > 0 && flows.every(({ step }) => ['Sum', 'Mean'].includes(step.call.op.name))
}

/** A weight that starts at 0 under `abs` or `square` has no slope, although the loss would have it grow. */
function isAtTurningPoint(pass: Pass, { step: { call, cotangents } }: Flow): boolean {
  if (call.op.name !== 'Abs' && call.op.name !== 'Square') return false
  const [x] = call.inputs
  return (
    pass.recent.behind(x, REARRANGEMENTS).owner !== undefined && pass.isZero(x) && pass.summaryOf(cotangents[0]).min < 0
  )
}

function blockedShare(pass: Pass, flow: Flow): number | undefined {
  const { call } = flow.step
  const { name } = call.op
  const [y] = call.outputs
  if (name === 'Sigmoid' || name === 'Tanh' || name === 'Softmax') {
    const share = saturatedShare(pass, call)
    return share >= SATURATED_SHARE ? share : undefined
  }
  const isRectifier = name === 'Relu' || name === 'Relu6'
  const isBounded = MECHANISMS.get(name) === 'clipped' && flow.contribution.input === 0 && call.inputs[1].size === 1
  if (isBounded || (isRectifier && !hasManyUnits(call))) {
    const share = zeroedShare(pass, flow)
    return share >= SATURATED_SHARE ? share : undefined
  }
  if (!isRectifier) return undefined
  const share = pass.summaryOf(y).zeros / y.size < DEAD_SHARE ? 0 : deadShare(activeUnits(call))
  return share >= DEAD_SHARE ? share : undefined
}

export function blockAt(pass: Pass, flow: Flow): Block | undefined {
  const { step, contribution } = flow
  const { name } = step.call.op
  if (isNormalisedAway(pass, flow)) return { ...flow, mechanism: 'normalised' }
  if (isAtTurningPoint(pass, flow)) return { ...flow, mechanism: 'turning' }
  const isHalf = contribution.raw.dtype === 'float16'
  const mechanism = MECHANISMS.get(name)
  if ((mechanism === undefined && !isHalf) || sizeOf(contribution.raw.dims) === 0) return undefined

  const isExact = mechanism === 'factor' || mechanism === 'flat' || mechanism === 'branch'
  if (isExact && !isHalf && !pass.isZero(contribution.raw)) return undefined
  const gain = pass.rmsOf(contribution.raw) / pass.rmsOf(step.cotangents[0])
  // Nothing arrived.
  if (!Number.isFinite(gain)) return undefined
  if (isHalf && hasUnderflowed(pass, flow)) return { ...flow, mechanism: 'underflow' }
  if (mechanism === undefined || (mechanism === 'factor' && !isZeroFactor(pass, flow))) return undefined
  // A softmax gives back nothing for a gradient that is the same for all classes, and little if there are very many.
  if (name === 'Softmax' && saturatedShare(pass, step.call) < SATURATED_SHARE) return undefined
  if (gain === 0) return { ...flow, mechanism }
  if (isExact || name === 'LeakyRelu') return undefined
  const isWhole = mechanism === 'saturated' && gain <= (name === 'Exp' ? BLOCKED_EXP_GAIN : BLOCKED_GAIN)
  const share = isWhole ? undefined : blockedShare(pass, flow)
  return (isWhole || share !== undefined) && !feedsLog(pass, step) ? { ...flow, mechanism, share } : undefined
}

/**
 * Whether the loss would only push the op further into its flat part, like a margin that is met or a bound that is
 * reached. Then the zero is the right answer, and no gradient is being lost.
 */
export function isAtRest({ step: { call, cotangents }, mechanism }: Block): boolean {
  if (mechanism !== 'dead' && mechanism !== 'saturated' && mechanism !== 'clipped') return false
  const { name } = call.op
  const [[input], [output]] = [call.inputs, call.outputs]
  const [x, y, g] = [input, output, cotangents[0]].map((tensor) => valuesOf(tensor) as ArrayLike<number>)
  let [pulling, total] = [0, 0]
  if (name === 'Softmax') {
    const classes = output.dims.at(-1)!
    for (let start = 0; start < y.length; start += classes) {
      let [mean, least] = [0, Infinity]
      for (let at = start; at < start + classes; at++) [mean, least] = [mean + y[at] * g[at], Math.min(least, g[at])]
      if (mean - least > PULLING_SHARE * Math.abs(least)) pulling++
    }
    return pulling <= (PULLING_SHARE * y.length) / classes
  }
  const wayOut = (at: number): number => {
    if (ONE_SIDED.has(name)) return 1
    if (name === 'Minimum') return -1
    if (SQUASHERS.has(name)) return -Math.sign(x[at])
    return x[input.size === output.size ? at : positionIn(input, output, at)] > y[at] ? -1 : 1
  }
  for (let at = 0; at < y.length; at++) {
    total += Math.abs(g[at])
    if (g[at] * wayOut(at) < 0) pulling += Math.abs(g[at])
  }
  return pulling <= PULLING_SHARE * total
}
