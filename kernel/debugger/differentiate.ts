/** A backward pass that takes its ops from the recorder's history, where a tape would take them from its entries. */
import { isFloat } from '../../shared/dtype.ts'
import { Origin } from '../../shared/recording/format.ts'
import type { Summary } from '../../shared/recording/summary.ts'
import { type Plan, runBackward } from '../autodiff/backward.ts'
import { passesGradient } from '../autodiff/rules.ts'
import { badState, invalid } from '../runtime/errors.ts'
import { type Differentiator, hooks } from '../runtime/hooks.ts'
import { inputOf, type OpCall } from '../runtime/op.ts'
import { type Tensor, typeOf } from '../runtime/tensor.ts'
import { type Ancestry, ancestryOf } from './ancestry.ts'
import { summarize } from './elements.ts'
import { provenanceOf } from './provenance.ts'
import { obstacleToRerunning } from './rerunning.ts'
import type { Segment } from './segment.ts'
import { sites } from './sites.ts'

const NO_SLOT = -1
/** Up to this many, a pass holds on to the gradients of its inner values until it has summarised them. */
const MAX_REMEMBERED = 200

/** A variable has one gradient, however many values it held. */
export function gradientKey(tensor: Pick<Tensor, 'id' | 'owner'>): number {
  return tensor.owner === undefined ? tensor.id : -1 - tensor.owner.serial
}

/** For each target, the gradients of its last pass, by `gradientKey`. A drawing of the target shows them. */
export const lastGradients: WeakMap<Tensor, ReadonlyMap<number, Summary>> = new WeakMap()

/** A number written as an operand, or a tensor that the runtime made for itself. */
export function isConstant(tensor: Tensor): boolean {
  return tensor.owner === undefined && (provenanceOf(tensor)?.origin ?? Origin.Literal) === Origin.Literal
}

/**
 * The ops that make a tensor from no other float tensor. One call in the code may run several, as `randomNormal` does
 * when it scales its draws, and it is the last result that the user holds.
 */
function creationsIn({ calls, makers }: Ancestry): Set<OpCall> {
  const creations = new Set<OpCall>()
  for (const call of calls) {
    const site = provenanceOf(call.outputs[0])?.site
    const isOwn = (input: Tensor, position: number): boolean => {
      if (inputOf(call, position).host || !isFloat(input.dtype) || isConstant(input)) return true
      const { name, site: inputSite } = provenanceOf(input) ?? {}
      return creations.has(makers.get(input.id)!) && inputSite === site && name === undefined
    }
    if (call.inputs.every(isOwn)) creations.add(call)
  }
  return creations
}

function lostHistory(tensor: Tensor, target: Tensor): Error {
  const { name, site } = provenanceOf(tensor)!
  const line = sites.get(site)?.line
  const what = `${name ?? `a ${typeOf(tensor)} tensor`}${line === undefined ? '' : ` (made on line ${line})`}`
  const escape = tensor === target ? '' : ', wrap it in tf.stopGradient to treat it as a constant,'
  return badState(
    `The history of ${what} is no longer kept, so the gradient cannot be taken through it. ` +
      `Run its cell and those that use it again${escape} or raise TAPESCOPE_RECORDER_MB.`,
  )
}

/** The leaves have the first slots. `keys` has the `gradientKey` of each slot. */
function planFrom(ancestry: Ancestry, target: Tensor): { plan: Plan; leaves: Tensor[]; keys: number[] } {
  const creations = creationsIn(ancestry)
  const reached = new Map<number, Tensor>([[gradientKey(target), target]])
  const follows = (call: OpCall, position: number): boolean =>
    passesGradient(call, position) && isFloat(call.inputs[position].dtype) && !isConstant(call.inputs[position])
  const calls: OpCall[] = []
  for (const call of ancestry.calls.toReversed()) {
    if (creations.has(call) || !call.outputs.some(({ id }) => reached.has(id))) continue
    calls.push(call)
    call.inputs.forEach((input, position) => follows(call, position) && reached.set(gradientKey(input), input))
  }
  const leaves: Tensor[] = []
  for (const tensor of reached.values()) {
    if (ancestry.lost.has(tensor.id)) throw lostHistory(tensor, target)
    const maker = ancestry.makers.get(tensor.id)
    if (maker === undefined || creations.has(maker)) leaves.push(tensor)
  }
  leaves.sort((a, b) => a.id - b.id)

  const slots = new Map(leaves.map((leaf, slot) => [gradientKey(leaf), slot]))
  const slotOf = (tensor: Tensor): number => slots.get(gradientKey(tensor)) ?? NO_SLOT
  const steps: Plan['steps'] = []
  for (const call of calls.reverse()) {
    const inputs = call.inputs.map((input, position) => (follows(call, position) ? slotOf(input) : NO_SLOT))
    if (inputs.every((slot) => slot === NO_SLOT)) continue
    for (const { id } of call.outputs) slots.set(id, slots.size)
    steps.push({ call, inputs, outputs: call.outputs.map(slotOf) })
  }
  const sourceSlots = slots.size <= MAX_REMEMBERED ? slots.size : leaves.length
  const sources = Array.from({ length: sourceSlots }, (_, slot) => slot)
  const plan = { steps, targets: [slotOf(target)], sources, sourceSlots, slots: slots.size }
  return { plan, leaves, keys: [...slots.keys()] }
}

/** The gradient of the sum of a tensor by each leaf of its history that gets one. `target` is not itself a variable. */
export function differentiate(segments: readonly Segment[], target: Tensor): Map<Tensor, Tensor> {
  if (!isFloat(target.dtype)) {
    throw invalid(`Only floats have gradients, and this is ${typeOf(target)}. Compute it from float tensors.`)
  }
  const ancestry = ancestryOf(segments, target)
  const { plan, leaves, keys } = planFrom(ancestry, target)
  const obstacle = obstacleToRerunning(plan.steps.map(({ call }) => call))
  if (obstacle !== undefined) throw badState(`${obstacle} Compute the tensor again.`)
  const { recorder } = hooks
  const tape: Differentiator = { kind: 'tape', name: 'history' }
  const request = { tape, targets: [target], sources: leaves, sourceNames: [] }
  let gradients: (Tensor | null)[] | undefined
  recorder?.backwardStarted(request)
  try {
    // This brings the ops of earlier cells into the recording, also those that no gradient passes.
    for (const call of ancestry.calls) recorder?.taped(tape, call)
    gradients = runBackward(plan, [target], [null])
  } finally {
    recorder?.backwardEnded(request, gradients?.slice(0, leaves.length))
  }
  const summaries = new Map<number, Summary>()
  const result = new Map<Tensor, Tensor>()
  gradients.forEach((gradient, slot) => {
    if (gradient === null) return
    if (keys.length <= MAX_REMEMBERED) summaries.set(keys[slot], summarize(gradient))
    if (slot < leaves.length) result.set(leaves[slot].owner ?? leaves[slot], gradient)
  })
  lastGradients.set(target, summaries)
  return result
}
