/** The backward pass: plan which entries lie between the targets and the sources, then run their rules, last first. */
import { Reason } from '../../shared/recording/placement.ts'
import { add, onesLike, zerosLike } from '../ops/algebra.ts'
import { Copy } from '../ops/identity.ts'
import type { Device } from '../runtime/device.ts'
import { apply, copyTo } from '../runtime/dispatch.ts'
import { type Contribution, hooks } from '../runtime/hooks.ts'
import type { OpCall } from '../runtime/op.ts'
import { onDevice } from '../runtime/placement.ts'
import { withoutRecycling } from '../runtime/recycling.ts'
import type { Tensor } from '../runtime/tensor.ts'
import type { Entries, Entry, TapeNode } from './entries.ts'
import { passesGradient, pullBack, unbroadcast } from './rules.ts'

/** A slot is an index into the gradients of a pass. A node that leads to no source has none. */
const NO_SLOT = -1

interface Step {
  readonly call: OpCall
  readonly inputs: readonly number[]
  readonly outputs: readonly number[]
}

export interface Plan {
  /** In the order in which their ops ran. */
  readonly steps: Step[]
  readonly targets: readonly number[]
  /** The sources have the first slots. */
  readonly sources: readonly number[]
  readonly sourceSlots: number
  readonly slots: number
}

let passes = 0

/** Most passes reach most of a stretch of the tape, and then placing each entry by its number is quicker than sorting. */
function inOrder(entries: Entry[]): Entry[] {
  let [first, last] = [Infinity, -1]
  for (const { order } of entries) {
    first = Math.min(first, order)
    last = Math.max(last, order)
  }
  if (entries.length === 0 || last - first > 4 * entries.length) return entries.sort((a, b) => a.order - b.order)
  const places = Array<Entry | undefined>(last - first + 1)
  for (const entry of entries) places[entry.order - first] = entry
  let count = 0
  for (const entry of places) if (entry !== undefined) entries[count++] = entry
  return entries
}

/** The entries that the targets were computed from, in the order in which they ran. */
function ancestors(entries: Entries, targets: readonly Tensor[], pass: number): Entry[] {
  const found: Entry[] = []
  const pending = targets.map((target) => entries.nodeOf(target))
  while (pending.length > 0) {
    const node = pending.pop()
    if (node === undefined || node.pass === pass) continue
    const entry = entries.entryOf(node)
    node.pass = pass
    node.slot = NO_SLOT
    if (entry === undefined) continue
    for (const output of entry.outputs) {
      if (output === undefined) continue
      output.pass = pass
      output.slot = NO_SLOT
    }
    found.push(entry)
    for (const input of entry.inputs) pending.push(input)
  }
  return inOrder(found)
}

/** Runs no rule, so the marks that it leaves on nodes are safe from a rule that asks for a gradient itself. */
export function planBackward(
  entries: Entries,
  targets: readonly Tensor[],
  sources: readonly Tensor[],
  consume: boolean,
): Plan {
  const pass = ++passes
  const reached = ancestors(entries, targets, pass)
  let slots = 0
  const claim = (node: TapeNode): number => {
    if (node.pass !== pass || node.slot === NO_SLOT) node.slot = slots++
    node.pass = pass
    return node.slot
  }
  // A tensor that the tape does not track can still be both a target and a source.
  const untracked = new Map<Tensor, number>()
  const sourceSlots = sources.map((source) => {
    const node = entries.nodeOf(source)
    if (node !== undefined) return claim(node)
    if (!untracked.has(source)) untracked.set(source, slots++)
    return untracked.get(source)!
  })
  const claimedBySources = slots

  const steps: Step[] = []
  for (const { call, inputs, outputs } of reached) {
    const inputSlots = Array<number>(inputs.length)
    let isNeeded = false
    for (let index = 0; index < inputs.length; index++) {
      const slot = inputs[index]?.slot ?? NO_SLOT
      inputSlots[index] = slot !== NO_SLOT && passesGradient(call, index) ? slot : NO_SLOT
      isNeeded ||= inputSlots[index] !== NO_SLOT
    }
    if (!isNeeded) continue
    const outputSlots = outputs.length === 1 ? [claim(outputs[0]!)] : outputs.map((it) => (it ? claim(it) : NO_SLOT))
    steps.push({ call, inputs: inputSlots, outputs: outputSlots })
  }
  const targetSlots = targets.map((target) => entries.nodeOf(target)?.slot ?? untracked.get(target) ?? NO_SLOT)
  if (consume) for (const entry of reached) entries.release(entry)
  return { steps, targets: targetSlots, sources: sourceSlots, sourceSlots: claimedBySources, slots }
}

type Gradients = (Tensor | undefined)[]

function addBeside(earlier: Tensor, value: Tensor): Tensor {
  return onDevice(earlier.home, () => add(earlier, value), Reason.Gradient)
}

/** `scope` is the device that the pass has already put itself on, if any. */
function accumulate(gradients: Gradients, slot: number, value: Tensor, scope?: Device): Tensor {
  const earlier = gradients[slot]
  if (earlier === undefined) return (gradients[slot] = value)
  return (gradients[slot] = earlier.home === scope ? add(earlier, value) : addBeside(earlier, value))
}

function zerosBeside(output: Tensor): Tensor {
  return onDevice(output.home, () => zerosLike(output), Reason.Gradient)
}

/** A custom device takes plain inputs uncopied, so their gradients have no copy to come back through. */
function beside({ home }: Tensor, value: Tensor): Tensor {
  return value.home === home || value.home.spread ? value : copyTo(home, value, Reason.Gradient)
}

/** The gradients of a step's outputs, with zeros for the unused ones. */
function cotangentsOf({ call, outputs }: Step, gradients: Gradients): Tensor[] {
  if (outputs.length === 1) return [gradients[outputs[0]]!]
  const given = outputs.map((slot) => gradients[slot])
  while (given.at(-1) === undefined && call.op.outputs[given.length - 1]?.auxiliary) given.pop()
  return given.map((gradient, index) => gradient ?? zerosBeside(call.outputs[index]))
}

function runStep(step: Step, gradients: Gradients): void {
  const { call, inputs } = step
  const { recorder } = hooks
  const cotangents = cotangentsOf(step, gradients)
  recorder?.stepStarted(call, cotangents)
  const needed = Array<boolean>(inputs.length)
  for (let input = 0; input < inputs.length; input++) needed[input] = inputs[input] !== NO_SLOT
  const results = pullBack(call, cotangents, needed)
  const contributions: Contribution[] | undefined = recorder && []
  for (let input = 0; input < inputs.length; input++) {
    const raw = results[input]
    if (raw === null) continue
    const value = beside(call.inputs[input], unbroadcast(call, input, raw))
    const total = accumulate(gradients, inputs[input], value, call.device)
    contributions?.push({ input, raw, value, total })
  }
  recorder?.stepEnded(call, contributions!)
}

/** Steps and finished gradients are let go one by one, so that memory falls as the pass goes on. */
function runStepsOn(device: Device, { steps, sourceSlots }: Plan, gradients: Gradients): void {
  while (steps.length > 0 && steps[steps.length - 1].call.device === device) {
    const step = steps.pop()!
    let isReached = false
    for (const slot of step.outputs) isReached ||= slot !== NO_SLOT && gradients[slot] !== undefined
    if (!isReached) continue
    runStep(step, gradients)
    for (const slot of step.outputs) if (slot >= sourceSlots) gradients[slot] = undefined
  }
}

/** The gradient for each source, or null where none arrives. A seed of null stands for ones. */
export function runBackward(
  plan: Plan,
  targets: readonly Tensor[],
  seeds: readonly (Tensor | null)[],
): (Tensor | null)[] {
  const gradients: Gradients = Array<Tensor | undefined>(plan.slots).fill(undefined)
  targets.forEach((target, index) => {
    if (plan.targets[index] === NO_SLOT) return
    const given = seeds[index]
    const seed =
      given?.home === target.home
        ? given
        : onDevice(target.home, () => (given ? apply(Copy, [given]) : onesLike(target)), Reason.Gradient)
    hooks.recorder?.seeded(target, seed)
    accumulate(gradients, plan.targets[index], seed)
  })
  withoutRecycling(() => {
    while (plan.steps.length > 0) {
      const { device } = plan.steps.at(-1)!.call
      onDevice(device, () => runStepsOn(device, plan, gradients), Reason.Gradient)
    }
  })
  return plan.sources.map((slot) => gradients[slot] ?? null)
}
