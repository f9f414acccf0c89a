/**
 * Derivative rules count elements and compare sizes. Where a size is open, the rule becomes one `SymbolicGradient` node,
 * which runs it once the sizes are known.
 */
import { isFloat } from '../../../shared/dtype.ts'
import { Reason } from '../../../shared/recording/placement.ts'
import { GradientTape } from '../../autodiff/tape.ts'
import { zerosLike } from '../../ops/algebra.ts'
import { Identity } from '../../ops/identity.ts'
import { apply, settled } from '../../runtime/dispatch.ts'
import { notifyObservers } from '../../runtime/observers.ts'
import type { Op, OpCall } from '../../runtime/op.ts'
import { currentDevice } from '../../runtime/placement.ts'
import { prepareOp } from '../../runtime/registry.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import type { Rule } from '../../runtime/tracing.ts'
import type { ComposedOp } from '../node.ts'
import { isFullyKnown } from '../tensor-type.ts'
import { knowledgeOf, pendingOf } from './symbolic.ts'
import type { Tracer } from './tracer.ts'

type Body = (inputs: readonly Tensor[]) => readonly Tensor[]

/** A stretch of ops as one op, which is differentiated by running it again under a tape. */
export const Stretch: Op = prepareOp({
  name: 'SymbolicGradient',
  inputs: { inputs: { type: 'T', count: 'N' } },
  outputs: { outputs: { type: 'T', count: 'M' } },
  shape: () => [],
  kernel: 'view',
  vjp(outputGradients, { inputs, attrs }, needed) {
    const tape = new GradientTape({ watchAccessedVariables: false })
    const aliases = inputs.map((input, index) => (needed[index] ? apply(Identity, [input]) : input))
    const sources = aliases.filter((_, index) => needed[index])
    tape.watch(sources)
    const outputs = tape.record(() => (attrs as { body: Body }).body(aliases))
    const isTarget = (_: unknown, index: number): boolean => isFloat(outputs[index].dtype)
    const gradients = tape.gradient(outputs.filter(isTarget), sources, {
      outputGradients: outputGradients.filter(isTarget),
    })
    return needed.map((isNeeded) => (isNeeded ? gradients.shift()! : null))
  },
})

const SymbolicGradient: ComposedOp = {
  name: Stretch.name,
  run: (inputs, { body }) => (body as Body)(inputs),
}

function isSettled(tensor: Tensor | null): boolean {
  const pending = tensor && pendingOf(tensor)
  return !pending || isFullyKnown(knowledgeOf(pending.endpoint).sketch.shape)
}

/** The rules of a user's op or custom gradient are host code, which runs while tracing and never later. */
function isHostCode({ op, attrs }: OpCall): boolean {
  return typeof op.definition.kernel === 'object' || 'backward' in attrs
}

function hasOpenSetting({ op, inputs }: OpCall): boolean {
  return op.inputs.some(({ host }) => host) && inputs.some((input) => !isFloat(input.dtype) && pendingOf(input))
}

export function deferRule(
  tracer: Tracer,
  rule: Rule,
  call: OpCall,
  given: readonly (Tensor | null)[],
  models: readonly (Tensor | null)[],
  isBroadcast: boolean,
): (Tensor | null)[] | undefined {
  const operands = [...call.inputs, ...call.outputs, ...given]
  if (isHostCode(call) || (operands.every(isSettled) && !hasOpenSetting(call))) return undefined
  const inputs = operands.filter((operand) => operand !== null).map(settled)
  const wanted = models.flatMap((model, index) => (model === null ? [] : [{ index, at: operands.indexOf(model) }]))
  const isAbsent = operands.map((operand) => operand === null)
  const { op, attrs: ruleAttrs, reason } = call
  const [inputCount, outputEnd] = [call.inputs.length, call.inputs.length + call.outputs.length]
  const body: Body = (tensors) => {
    let next = 0
    const all = isAbsent.map((absent) => (absent ? null : tensors[next++]))
    const [actualInputs, outputs] = [all.slice(0, inputCount), all.slice(inputCount, outputEnd)] as Tensor[][]
    const actual = { op, inputs: actualInputs, outputs, attrs: ruleAttrs, device: currentDevice(), reason }
    const results = rule(actual, all.slice(outputEnd))
    return wanted.map(({ index, at }) => results[index] ?? zerosLike(all[at]!))
  }
  const attrs = Object.defineProperty({ of: op.name }, 'body', { value: body })
  const present = models.filter((model) => model !== null)
  const outputs = tracer.addLike(SymbolicGradient, inputs, attrs, present, isBroadcast)
  notifyObservers({ op: Stretch, inputs, outputs, attrs, device: tracer.spot(), reason: Reason.Gradient })
  let next = 0
  return models.map((model) => model && outputs[next++])
}
