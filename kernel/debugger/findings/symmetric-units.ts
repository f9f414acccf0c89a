// Hidden units with the same weights and the same gradients, which no update can ever tell apart.
import { isHandle } from '../../runtime/handle.ts'
import type { OpCall } from '../../runtime/op.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { valuesOf } from '../../runtime/values.ts'
import type { Suspicion } from './diagnosis.ts'
import { CONTRACTIONS, VIEWS } from './op-families.ts'
import type { Flow, Pass } from './pass.ts'
import { mention, number, siteOf } from './wording.ts'

/** Of the tensor's RMS. Copies that are summed in another order drift apart by rounding. */
const TOLERANCE = 1e-4
/** A layer is symmetric if at most this share of its units are distinct. */
const DISTINCT_SHARE = 1 / 2
const PASSING_ON = new Set([...VIEWS, 'Transpose'])
const COMPARISONS = new Set(['Sub', 'SquaredDifference'])
/** These turn distances from centres into shares. */
const MIXINGS = new Set(['Exp', 'Softmax', 'LogSoftmax'])

interface Twins {
  readonly source: Tensor
  readonly use: OpCall
  readonly units: number
  readonly distinct: number
}

/** The op that applies a weight, and which of the weight's axes can count units: the first, the last, or either. */
function applicationOf(
  pass: Pass,
  flow: Flow | undefined,
  isTransposed: boolean = false,
): { use: OpCall; axes: number[] } | undefined {
  if (flow === undefined) return undefined
  const { call } = flow.step
  const { name } = call.op
  if (PASSING_ON.has(name)) {
    return applicationOf(pass, pass.flowsInto(call.outputs[0]).at(0), isTransposed !== (name === 'Transpose'))
  }
  if (name !== 'GatherV2' && !CONTRACTIONS.has(name)) return undefined
  if (name !== 'MatMul' && name !== 'BatchMatMulV2') return { use: call, axes: [-1] }
  // In a factorisation, the units are along the axis that the two factors share.
  if (call.inputs.every((input) => pass.recent.behind(input, PASSING_ON).owner !== undefined))
    return { use: call, axes: [-1, 0] }
  const isSecond = flow.contribution.input === 1
  const { transpose_a, transpose_b, adj_x, adj_y } = call.attrs
  const isFlipped = Boolean(isSecond ? (transpose_b ?? adj_y) : (transpose_a ?? adj_x)) !== isTransposed
  return { use: call, axes: [isSecond !== isFlipped ? -1 : 0] }
}

/** Whether a sample shows that the units of weights on a worker or a GPU differ, which spares fetching them all. */
function differsFromAfar(pass: Pass, weights: Tensor, units: number, unitStride: number): boolean {
  const { contents } = weights
  if (!isHandle(contents) || contents.elementsAt === undefined) return false
  const sampled = [...Array(Math.min(units, 16)).keys(), ...(units >= 32 ? [units >> 1] : [])]
  const firsts = contents.elementsAt(sampled.map((unit) => unit * unitStride)).sort()
  const tolerance = TOLERANCE * pass.rmsOf(weights)
  return firsts.every((value, at) => at === 0 || value - firsts[at - 1] > tolerance)
}

/** How many units differ in their weights or gradients, or undefined as soon as that is too many. */
function distinctUnits(pass: Pass, tensors: readonly Tensor[], axis: number): number | undefined {
  const units = tensors[0].dims.at(axis)!
  const length = tensors[0].size / units
  const [unitStride, stride] = axis === 0 ? [length, 1] : [1, units]
  if (differsFromAfar(pass, tensors[0], units, unitStride)) return undefined
  const tables = tensors.map((it) => ({
    values: valuesOf(it) as ArrayLike<number>,
    tolerance: TOLERANCE * pass.rmsOf(it),
  }))
  const isAlike = (a: number, b: number): boolean =>
    tables.every(({ values, tolerance }) => {
      for (let at = 0; at < length * stride; at += stride) {
        if (Math.abs(values[a * unitStride + at] - values[b * unitStride + at]) > tolerance) return false
      }
      return true
    })
  // Random weights differ in their first element already, which spares comparing every pair.
  const { values, tolerance } = tables[0]
  const firsts = new Set(
    Array.from({ length: Math.min(units, 16) }, (_, unit) => Math.round(values[unit * unitStride] / (tolerance || 1))),
  )
  if (units > 16 && firsts.size === 16 && !isAlike(0, units >> 1)) return undefined
  const leaders: number[] = []
  for (let unit = 0; unit < units; unit++) {
    if (!leaders.some((leader) => isAlike(leader, unit)) && leaders.push(unit) > DISTINCT_SHARE * units)
      return undefined
  }
  return leaders.length
}

/** The units of a mixture or of radial basis functions are centres, each of which is compared with the same data. */
function comparisonOf(pass: Pass, source: Tensor): { use: OpCall; axes: number[] } | undefined {
  let flow = pass.flowsInto(source).at(0)
  while (flow !== undefined && VIEWS.has(flow.step.call.op.name)) flow = pass.flowsInto(flow.step.call.outputs[0]).at(0)
  if (flow === undefined || !COMPARISONS.has(flow.step.call.op.name)) return undefined
  const { call } = flow.step
  const [data, { size }] = [call.inputs[1 - flow.contribution.input], call.outputs[0]]
  const isAllPairs = data.size > 1 && size > source.size && size > data.size
  return isAllPairs
    ? { use: call, axes: [0, -1].filter((axis) => source.dims.at(axis) === size / data.size) }
    : undefined
}

function twinsIn(pass: Pass, source: Tensor, gradient: Tensor | null): Twins[] {
  if (gradient === null || source.size < 2) return []
  const application = source.dims.length < 2 ? undefined : applicationOf(pass, pass.flowsInto(source).at(0))
  const { use, axes = [] } = application ?? comparisonOf(pass, source) ?? {}
  if (use === undefined || pass.isZero(gradient)) return []
  for (const axis of axes) {
    const distinct = distinctUnits(pass, [source, gradient], axis)
    if (distinct !== undefined) return [{ source, use, distinct, units: source.dims.at(axis)! }]
  }
  return []
}

/** The units of an output layer may rightly be alike, if their targets are. */
function isHidden(pass: Pass, { use }: Twins): boolean {
  const calls = new Set([use])
  for (const call of calls) {
    const { name } = call.op
    if (call !== use && (CONTRACTIONS.has(name) || (COMPARISONS.has(use.op.name) && MIXINGS.has(name)))) return true
    for (const output of call.outputs) for (const { step } of pass.flowsInto(output)) calls.add(step.call)
  }
  return false
}

/** The two halves of a factorisation, which are multiplied together or looked up side by side. */
function areFactors(a: Twins, b: Twins): boolean {
  const isLookup = ({ use }: Twins): boolean => use.op.name === 'GatherV2'
  return a !== b && a.units === b.units && (a.use === b.use || (isLookup(a) && isLookup(b)))
}

const holdsAlways = (): boolean => true

export function symmetricUnits(pass: Pass): Suspicion[] {
  const all = pass.request.sources.flatMap((source, index) => twinsIn(pass, source, pass.gradients[index]))
  const layers = all.filter((twins) => isHidden(pass, twins) || all.some((other) => areFactors(twins, other)))
  if (layers.length === 0) return []
  const [{ source, units, distinct }] = layers.sort((a, b) => a.use.outputs[0].id - b.use.outputs[0].id)
  const weight = pass.originalOf(source)
  const { min, max } = pass.summaryOf(source)
  const alike =
    distinct === 1
      ? `All ${units} units of ${mention(weight)} have`
      : `The ${units} units of ${mention(weight)} fall into ${distinct} groups that each have`
  return [
    {
      kind: 'symmetric-units',
      site: siteOf(weight),
      sources: pass.namesOf(layers.map((twins) => twins.source)),
      message: `${alike} the same weights${min === max ? ` (all ${number(min)})` : ''} and get the same gradient, so they stay identical, and the layer can do no more than ${distinct} ${distinct === 1 ? 'unit' : 'units'} could.`,
      hint: 'Start the weights at random values, as with `tf.randomNormal(shape, 0, 1 / Math.sqrt(inputs))`. Only biases may start at a constant.',
      tensor: source.id,
      holds: holdsAlways,
    },
  ]
}
