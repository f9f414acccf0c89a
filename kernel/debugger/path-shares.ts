/**
 * Splits a gradient by path. Rules are linear in the gradient that arrives, so a path's part is what comes out when
 * the seed is taken through that path's rules alone. Paths that have reached one value all have the same ways on, so
 * only the largest few there are followed further: the work grows with the graph, and not with the number of paths.
 */
import { NONE } from '../../shared/recording/format.ts'
import { History } from '../../shared/recording/history.ts'
import type { TapeResponse } from '../../shared/recording/messages.ts'
import { MAX_LISTED_PATHS, type Part, type PathGraph, tracePaths } from '../../shared/recording/paths.ts'
import { rmsOf } from '../../shared/recording/summary.ts'
import { pullBack } from '../autodiff/rules.ts'
import { add, sumTo, zerosLike } from '../ops/algebra.ts'
import type { OpCall } from '../runtime/op.ts'
import { deviceNamed, onDevice } from '../runtime/placement.ts'
import { Tensor } from '../runtime/tensor.ts'
import { valuesOf } from '../runtime/values.ts'
import { aside } from './aside.ts'
import { summarize } from './elements.ts'
import { obstacleToRerunning } from './rerunning.ts'
import type { Segment } from './segment.ts'

const MAX_BEAM = 64
/** The beam narrows so that a search touches about this many elements. Running a rule counts as `RULE_WORK`. */
const MAX_WORK = 6e7
const RULE_WORK = 600
/** A pass of more steps than this may list fewer paths than usual. */
const MAX_FULL_STEPS = 20_000

/** A path from a target as far as `value`, as a list that shares its start with others. */
interface Trail {
  readonly value: number
  readonly position: number
  readonly previous: Trail | undefined
}

interface Branch {
  readonly trail: Trail
  readonly gradient: Tensor
  readonly size: number
}

function branchOf(trail: Trail, gradient: Tensor): Branch {
  const summary = summarize(gradient)
  // The path that brings a NaN is the one to see first.
  const size = summary.nans + summary.infinities > 0 ? Number.MAX_VALUE : rmsOf(summary) || 0
  return { trail, gradient, size }
}

/** What a call's rules send to some of its inputs when a gradient arrives at one output alone. */
function sendBack(call: OpCall, output: number, gradient: Tensor, positions: readonly number[]): (Tensor | null)[] {
  const needed = call.inputs.map(() => false)
  for (const position of positions) needed[position] = true
  return onDevice(call.device, () => {
    let count = call.outputs.length
    while (count > output + 1 && call.op.outputs[count - 1]?.auxiliary) count--
    const cotangents = call.outputs.slice(0, count).map((it, at) => (at === output ? gradient : zerosLike(it)))
    return pullBack(call, cotangents, needed).map((raw, at) => raw && sumTo(raw, call.inputs[at].dims))
  })
}

function beamFor(graph: PathGraph, calls: readonly OpCall[]): number {
  let work = 0
  let widest = MAX_LISTED_PATHS
  for (const { step, positions } of graph.steps) {
    const { inputs, outputs } = calls[step]
    for (const position of positions) work += RULE_WORK + inputs[position].size + outputs[0].size
    if (outputs[0].size > 1 || inputs[positions[0]].size > 1) widest = MAX_BEAM
  }
  const narrowest = graph.steps.length > MAX_FULL_STEPS ? 2 : MAX_LISTED_PATHS
  return Math.max(narrowest, Math.min(widest, Math.floor(MAX_WORK / work)))
}

/** The largest branches that reach the source. `isExhaustive` is as in `PathShares`. */
function search(
  history: History,
  graph: PathGraph,
  calls: readonly OpCall[],
  seeds: ReadonlyMap<number, Tensor>,
): { found: Branch[]; isExhaustive: boolean } {
  const beam = beamFor(graph, calls)
  const waiting = new Map<number, Branch[]>()
  let isExhaustive = true
  const arrive = (branch: Branch): void => {
    const key = graph.isSource(branch.trail.value) ? NONE : branch.trail.value
    const branches = waiting.get(key) ?? []
    waiting.set(key, branches)
    branches.splice(branches.findLastIndex(({ size }) => size >= branch.size) + 1, 0, branch)
    if (branches.length <= beam) return
    branches.pop()
    // Of two numbers the larger stays so all the way. Of two tensors, the smaller may point in a better direction.
    isExhaustive &&= branch.gradient.size === 1 && beam >= MAX_LISTED_PATHS
  }
  for (const [value, seed] of seeds) {
    if (graph.leadsToSource[value]) arrive(branchOf({ value, position: NONE, previous: undefined }, seed))
  }
  for (const { step, op, positions } of graph.steps) {
    const inputs = history.inputsOf(op)
    history.outputsOf(op).forEach((value, output) => {
      for (const { trail, gradient } of waiting.get(value) ?? []) {
        const sent = sendBack(calls[step], output, gradient, positions)
        for (const position of positions) {
          const onward = sent[position]
          if (onward !== null) arrive(branchOf({ value: inputs[position], position, previous: trail }, onward))
        }
      }
      waiting.delete(value)
    })
  }
  return { found: waiting.get(NONE) ?? [], isExhaustive }
}

type Elements = ArrayLike<number>

function dot(a: Elements, b: Elements): number {
  let sum = 0
  for (let at = 0; at < a.length; at++) sum += a[at] * b[at]
  return sum
}

function amountOf(part: Elements): number {
  return part.length === 1 ? part[0] : Math.sqrt(dot(part, part) / part.length)
}

function stopsOf(end: Trail): { values: number[]; positions: number[] } {
  const stops: Trail[] = []
  for (let trail: Trail | undefined = end; trail !== undefined; trail = trail.previous) stops.push(trail)
  stops.reverse()
  return { values: stops.map(({ value }) => value), positions: stops.slice(1).map(({ position }) => position) }
}

function unavailable(message: string): TapeResponse {
  return { type: 'unavailable', message }
}

/** The strongest paths of one of a recording's passes to a value that got a gradient in it. */
export function pathShares(segment: Segment, pass: number, source: number): TapeResponse {
  const index = segment.index()
  const recording = index.build(segment.id)
  if (recording.passes[pass] === undefined) return unavailable(`This recording has no backward pass number ${pass}.`)
  if (source >= index.values.table.length) return unavailable(`This recording has no value number ${source}.`)
  const history = new History(recording, pass)
  const state = history.gradientOf(source)
  if (state.value === NONE) return unavailable(`No gradient reached ${history.nameOf(source)} in this pass.`)
  if (state.status !== 'complete') return unavailable('This backward pass has not ended, so its paths are not known.')
  const calls = segment.journal.flatMap((entry) => (entry.kind === 'stepStarted' ? [entry.call] : []))
  if (segment.journal.length < segment.entries) {
    return unavailable('The values along the paths were released to keep within the memory budget.')
  }

  const graph = tracePaths(history, source)
  const obstacle = obstacleToRerunning(graph.steps.map(({ step }) => calls[step]))
  if (obstacle !== undefined) return unavailable(obstacle)
  const { found, isExhaustive } = aside(() => {
    const seeds = new Map<number, Tensor>()
    for (const { target, gradient } of recording.passes[pass].seeds) {
      const { dims, dtype, storage } = index.values.operand(gradient)!
      const home = deviceNamed(recording.strings[recording.values.device[gradient]])
      const [earlier, seed] = [seeds.get(target), new Tensor(dims, dtype, storage, home)]
      seeds.set(target, earlier === undefined ? seed : onDevice(home, () => add(earlier, seed)))
    }
    return search(history, graph, calls, seeds)
  })

  const whole = valuesOf(index.values.operand(state.value)!) as Elements
  const squaredNorm = dot(whole, whole)
  const partOf = (part: Elements): Part => ({
    amount: amountOf(part),
    share: squaredNorm > 0 && squaredNorm < Infinity ? dot(part, whole) / squaredNorm : NaN,
  })
  // Where there are no shares, the stable sort leaves the paths in order of size.
  const listed = found
    .map(({ trail, gradient }) => ({ trail, elements: valuesOf(gradient) as Elements }))
    .map((path) => ({ ...path, part: partOf(path.elements) }))
    .sort((a, b) => Math.abs(b.part.share) - Math.abs(a.part.share) || 0)
    .slice(0, MAX_LISTED_PATHS)
  const rest = Float64Array.from(whole)
  for (const { elements } of listed) for (let at = 0; at < rest.length; at++) rest[at] -= elements[at]
  const paths = listed.map(({ trail, part }) => ({ ...stopsOf(trail), ...part }))
  const { count, log10Count } = graph
  const shares = { paths, remainder: partOf(rest), total: amountOf(whole), count, log10Count, isExhaustive }
  return { type: 'paths', shares }
}
