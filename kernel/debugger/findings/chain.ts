// The longest path of a backward pass, cut into layers or time steps, and how sizes change along it.
import { sizeOf } from '../../../shared/shape.ts'
import type { OpCall } from '../../runtime/op.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import type { Frozen } from '../journal.ts'
import { CONTRACTIONS, REARRANGEMENTS } from './op-families.ts'
import { append, type Flow, type Holder, holderOf, type Pass } from './pass.ts'
import { siteOf } from './wording.ts'

const MIN_STAGES = 5
/** A change is gradual if this share of it, in orders of magnitude, is left without its two largest jumps. */
const GRADUAL_SHARE = 0.4

export interface Chain {
  /** `depth` has new weights at each stage, `time` the same ones again, and `iteration` none. */
  readonly along: 'depth' | 'time' | 'iteration'
  /** From the target back. Each stage begins with the op that applies its weights. */
  readonly stages: readonly (readonly Flow[])[]
  /** The sources that are used in its far half, and those that are used nowhere else. */
  readonly farSources: readonly Tensor[]
  readonly onlyFarSources: readonly Tensor[]
}

/** A gradual change in RMS. */
export interface Trend {
  readonly first: number
  readonly last: number
  /** Of the last to the first, by RMS or by norm, whichever is the milder. Layers differ in size. */
  readonly ratio: number
  readonly stages: number
}

/** The depth of every value is the length of the longest path to it. */
function longestPath(pass: Pass): { path: Flow[]; depths: Map<Holder, number> } {
  const depths = new Map<Holder, number>()
  const arrivals = new Map<Holder, { flow: Flow; from: Holder }>()
  let deepest: Holder | undefined
  for (const step of pass.steps) {
    const from = step.call.outputs.reduce((a, b) => ((depths.get(b.id) ?? 0) > (depths.get(a.id) ?? 0) ? b : a)).id
    const depth = (depths.get(from) ?? 0) + 1
    for (const contribution of step.contributions) {
      const holder = holderOf(step.call.inputs[contribution.input])
      if (depth <= (depths.get(holder) ?? 0)) continue
      depths.set(holder, depth)
      arrivals.set(holder, { flow: { step, contribution }, from })
      if (deepest === undefined || depth > depths.get(deepest)!) deepest = holder
    }
  }
  const path: Flow[] = []
  for (let it = arrivals.get(deepest!); it !== undefined; it = arrivals.get(it.from)) path.push(it.flow)
  return { path: path.reverse(), depths }
}

function split(path: readonly Flow[], begins: (flow: Flow) => boolean): Flow[][] {
  const stages: Flow[][] = []
  for (const flow of path) {
    if (begins(flow)) stages.push([])
    stages.at(-1)?.push(flow)
  }
  return stages
}

function commonest(path: readonly Flow[]): (flow: Flow) => boolean {
  const keyOf = ({ step: { call } }: Flow): string => `${siteOf(call)} ${call.op.name}`
  const groups = new Map<string, Flow[]>()
  for (const flow of path) append(groups, keyOf(flow), flow)
  const largest = new Set([...groups.values()].reduce((a, b) => (b.length > a.length ? b : a)))
  return (flow) => largest.has(flow)
}

export function chainOf(pass: Pass): Chain | undefined {
  const { path, depths } = longestPath(pass)
  if (path.length < MIN_STAGES) return undefined
  const asked = new Set(pass.request.sources.map(holderOf))
  const weightOf = ({ step: { call }, contribution }: Flow): Holder | undefined => {
    const isContraction = CONTRACTIONS.has(call.op.name)
    const operand =
      isContraction || call.op.name === 'Mul' ? call.inputs.find((_, at) => at !== contribution.input) : undefined
    if (operand === undefined) return undefined
    const weight = asked.has(holderOf(operand)) ? operand : pass.recent.behind(operand, REARRANGEMENTS)
    return isContraction || weight.owner !== undefined || asked.has(weight.id) ? holderOf(weight) : undefined
  }
  const layers = split(path, (flow) => weightOf(flow) !== undefined)
  const stages = layers.length >= MIN_STAGES ? layers : split(path, commonest(path))
  if (stages.length < MIN_STAGES) return undefined
  const weights = new Set(layers.map(([flow]) => weightOf(flow)))
  const isFar = ({ step }: Flow): boolean => (depths.get(step.call.outputs[0].id) ?? 0) >= path.length / 2
  const farSources = pass.connected.filter((source) => pass.flowsInto(source).some(isFar))
  return {
    along: stages !== layers ? 'iteration' : weights.size <= stages.length / 3 ? 'time' : 'depth',
    stages,
    farSources,
    onlyFarSources: farSources.filter((source) => pass.flowsInto(source).every(isFar)),
  }
}

/** The gradient that arrived at a step, by all paths together. */
export function gradientAt({ step }: Flow): Frozen {
  return step.cotangents[0]
}

export function valueAt({ step }: Flow): Frozen {
  return step.call.outputs[0]
}

/**
 * How the largest RMS in each stage changes, if it moves gradually in this direction. It ends where the values
 * overflow or underflow.
 */
export function trendOf(pass: Pass, stages: readonly (readonly Frozen[])[], direction: 1 | -1): Trend | undefined {
  const sizes: { rms: number; count: number }[] = []
  for (const tensors of stages) {
    const largest = tensors.reduce((a, b) => (pass.rmsOf(a) >= pass.rmsOf(b) || Number.isNaN(pass.rmsOf(a)) ? a : b))
    const rms = pass.rmsOf(largest)
    if (rms > 0 && rms < Infinity) sizes.push({ rms, count: sizeOf(largest.dims) })
    else if (sizes.length > 0) break
  }
  if (sizes.length < MIN_STAGES) return undefined
  // Branches such as gates and attention scores dip below the main stream, which the running maximum follows.
  const envelope = direction > 0 ? sizes.slice() : sizes.toReversed()
  for (let at = 1; at < envelope.length; at++)
    if (envelope[at].rms < envelope[at - 1].rms) envelope[at] = envelope[at - 1]
  const jumps = envelope.slice(1).map(({ rms }, at) => Math.log(rms / envelope[at].rms))
  const total = jumps.reduce((a, b) => a + b)
  const [largest, second] = jumps.toSorted((a, b) => b - a)
  if (!(total - largest - second > GRADUAL_SHARE * total)) return undefined
  const [low, high] = [envelope[0], envelope.at(-1)!]
  const growth = (high.rms / low.rms) * Math.min(1, Math.sqrt(high.count / low.count))
  const [first, last] = direction > 0 ? [low, high] : [high, low]
  return { first: first.rms, last: last.rms, ratio: growth ** direction, stages: sizes.length }
}

/** The op that does most to move the gradient in this direction, if one line runs it again and again. */
export function repeatedCulprit(pass: Pass, { stages }: Chain, direction: 1 | -1): OpCall | undefined {
  const path = stages.flat()
  const groups = new Map<string, { call: OpCall; count: number; effect: number }>()
  path.slice(0, -1).forEach((flow, at) => {
    const { call } = flow.step
    const key = `${siteOf(call)} ${call.op.name}`
    const group = groups.get(key) ?? { call, count: 0, effect: 0 }
    const effect = direction * Math.log(pass.rmsOf(gradientAt(path[at + 1])) / pass.rmsOf(gradientAt(flow)))
    // Where no gradient is finite, the weights are the likeliest cause.
    group.effect += Number.isFinite(effect) ? effect : Number(CONTRACTIONS.has(call.op.name)) * Number.EPSILON
    groups.set(key, { ...group, call, count: group.count + 1 })
  })
  const repeated = [...groups.values()].filter(({ count }) => count >= Math.max(2, stages.length / 8))
  return repeated.sort((a, b) => b.effect - a.effect).at(0)?.call
}

/** Where to lay the blame for a trend: on the repeated op, or else on the line that made the farthest source. */
export function blameFor(pass: Pass, chain: Chain, direction: 1 | -1): { op?: string; site: number; tensor: number } {
  const call = repeatedCulprit(pass, chain, direction)
  if (call !== undefined) return { op: call.op.name, site: siteOf(call), tensor: call.outputs[0].id }
  const { step, contribution } = chain.stages.at(-1)!.at(-1)!
  const source = pass.originalOf(step.call.inputs[contribution.input])
  return { site: siteOf(source), tensor: source.id }
}

export function stagesText({ along }: Chain, { stages }: Trend): string {
  return `${stages} ${{ depth: 'layers', time: 'uses of the same weights', iteration: 'repetitions' }[along]}`
}
