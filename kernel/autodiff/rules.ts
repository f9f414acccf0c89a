/** Applies an op's derivative rules to one call, and checks what they give. */
import { isFloat, mayCarryGradient } from '../../shared/dtype.ts'
import { broadcastShapes, formatShape, sameShape } from '../../shared/shape.ts'
import { addPresent, broadcastTo, sumTo, zerosLike } from '../ops/algebra.ts'
import { Sum } from '../ops/reductions.ts'
import { apply, dispatch, settled } from '../runtime/dispatch.ts'
import { describeValue, invalid, TapescopeError } from '../runtime/errors.ts'
import { isHandle } from '../runtime/handle.ts'
import { hooks } from '../runtime/hooks.ts'
import { declaredIndex, inputOf, type OpCall } from '../runtime/op.ts'
import { Tensor, typeOf } from '../runtime/tensor.ts'
import type { Rule } from '../runtime/tracing.ts'

/** How many bodies of custom gradients are running now. */
export const customBodies: { open: number } = { open: 0 }

export function missingRule({ op }: OpCall): TapescopeError {
  return new TapescopeError(
    'FAILED_PRECONDITION',
    `${op.name} has no gradient rule. Give it a vjp, wrap it in tf.customGrad, or cut the path with tf.stopGradient.`,
    { op: op.name },
  )
}

/** Whether a gradient can pass from the call's outputs to one of its inputs. An op with no rule yet counts as one that could. */
export function passesGradient(call: OpCall, index: number): boolean {
  const { vjp } = call.op.definition
  if (vjp === null) return false
  const input = inputOf(call, index)
  return typeof vjp === 'object' ? input.rule !== undefined : !input.host && mayCarryGradient(call.inputs[index].dtype)
}

/** `broadcast` allows a result that broadcasting the expected shape could have given. */
function checked(
  call: OpCall,
  result: unknown,
  expected: Tensor,
  role: string,
  index: number,
  broadcast: boolean,
): Tensor | null {
  if (result === null || result === undefined) return null
  if (result instanceof Tensor && result.dtype === expected.dtype) {
    if (sameShape(result.dims, expected.dims)) return settled(result)
    const joint = broadcast ? broadcastShapes(result.dims, expected.dims) : undefined
    if (joint !== undefined) return broadcastTo(settled(result), joint)
  }
  const got = result instanceof Tensor ? typeOf(result) : describeValue(result)
  throw new TapescopeError(
    'INVALID_ARGUMENT',
    `${call.op.name}: ${role} ${index} must be ${typeOf(expected)}, but the rule gave ${got}.`,
    { op: call.op.name },
  )
}

function checkCount(call: OpCall, results: unknown, count: number, noun: string): void {
  if (Array.isArray(results) && results.length === count) return
  const got = Array.isArray(results) ? results.length : describeValue(results)
  throw invalid(
    `${call.op.name}: the rule must give ${count} ${noun}${count === 1 ? '' : 's'}, one for each, but gave ${got}.`,
  )
}

function applyInputRule(call: OpCall, index: number, g: Tensor): Tensor | null {
  const declared = declaredIndex(call.op, index, call.inputs.length)
  return call.op.inputs[declared].rule!(g, call, declared === call.op.listAt ? index - declared : 0)
}

/** Rules work from shapes and settings, so where a parallel call's components differ in those, each is taken alone. */
function isUneven(call: OpCall): boolean {
  const { op, device, inputs, outputs } = call
  if (device.spread === undefined || device.spread.spans(op) || Object.hasOwn(call.attrs, 'backward')) return false
  const isParallelSetting = (input: Tensor, index: number): boolean =>
    inputOf(call, index).host === true && isHandle(input.contents)
  return [...inputs, ...outputs].some(({ size }) => Number.isNaN(size)) || inputs.some(isParallelSetting)
}

function byComponent(
  call: OpCall,
  given: Tangents,
  rule: (part: OpCall, given: Tangents) => Tangents,
): (Tensor | null)[] {
  const [inputCount, outputCount] = [call.inputs.length, call.outputs.length]
  return call.device.spread!.perComponent([...call.inputs, ...call.outputs, ...given], (parts, device) => {
    const inputs = parts.slice(0, inputCount) as Tensor[]
    const outputs = parts.slice(inputCount, inputCount + outputCount) as Tensor[]
    return rule({ ...call, inputs, outputs, device }, parts.slice(inputCount + outputCount))
  })
}

/** A trace may put a rule off, and an uneven call takes it for each component. Otherwise this gives undefined. */
function pullBackIndirectly(
  call: OpCall,
  cotangents: readonly Tensor[],
  needed: readonly boolean[],
): (Tensor | null)[] | undefined {
  const deferred = hooks.tracer?.defer(
    (actual, given) => pullBack(actual, given as Tensor[], needed),
    call,
    cotangents,
    call.inputs.map((input, index) => (needed[index] ? input : null)),
    call.op.definition.broadcasts ?? false,
  )
  if (deferred !== undefined || !isUneven(call)) return deferred
  return byComponent(call, cotangents, (part, given) =>
    pullBack(part, given as Tensor[], needed).map((raw, index) => raw && sumTo(raw, part.inputs[index].dims)),
  )
}

/** The gradients for the needed inputs. Those of an op that broadcasts may still be in the broadcast shape. */
export function pullBack(call: OpCall, cotangents: readonly Tensor[], needed: readonly boolean[]): (Tensor | null)[] {
  const { vjp, broadcasts = false } = call.op.definition
  if (!vjp) throw missingRule(call)
  const indirect = hooks.tracer || call.device.spread ? pullBackIndirectly(call, cotangents, needed) : undefined
  if (indirect !== undefined) return indirect
  const joint = typeof vjp === 'function' ? vjp(cotangents, call, needed) : undefined
  if (typeof vjp === 'function') checkCount(call, joint, call.inputs.length, 'gradient')
  const gradients = Array<Tensor | null>(call.inputs.length)
  for (let index = 0; index < gradients.length; index++) {
    const result = !needed[index] ? null : joint ? joint[index] : applyInputRule(call, index, cotangents[0])
    gradients[index] = checked(call, result, call.inputs[index], 'the gradient for input', index, broadcasts)
  }
  return gradients
}

/** A gradient in the shape of the call's input, whatever that was broadcast to. */
export function unbroadcast(call: OpCall, index: number, raw: Tensor): Tensor {
  const input = call.inputs[index]
  const { tracer } = hooks
  if (tracer === undefined) return sumTo(raw, input.dims)
  if (!call.op.definition.broadcasts) return raw
  const rule: Rule = ({ inputs }, [given]) => [sumTo(given!, inputs[0].dims)]
  const summing = { ...call, op: Sum, attrs: {}, inputs: [input], outputs: [] }
  return tracer.defer(rule, summing, [raw], [input], false)?.[0] ?? sumTo(raw, input.dims)
}

type Tangents = readonly (Tensor | null)[]

function tangentsByFamily(family: 'elementwise' | 'linear' | 'bilinear', call: OpCall, tangents: Tangents): Tangents {
  const { op, inputs, attrs } = call
  if (family === 'linear') {
    const moved = inputs.map(
      (input, index) => tangents[index] ?? (passesGradient(call, index) ? zerosLike(input) : input),
    )
    return dispatch(op, moved, attrs)
  }
  const terms = tangents.map((tangent, index) => {
    if (tangent === null) return null
    if (family === 'bilinear') return apply(op, inputs.with(index, tangent), attrs)
    return applyInputRule(call, index, tangent)
  })
  return [addPresent(...terms)]
}

/** The tangents of the outputs, by the op's own JVP. At least one input has a tangent. */
export function pushForward(call: OpCall, tangents: Tangents): (Tensor | null)[] {
  if (isUneven(call)) return byComponent(call, tangents, pushForward)
  const { jvp, broadcasts = false } = call.op.definition
  const deferred = hooks.tracer?.defer(
    pushForward,
    call,
    tangents,
    call.outputs.map((output) => (isFloat(output.dtype) ? output : null)),
    false,
  )
  if (deferred !== undefined) return deferred
  const results = typeof jvp === 'function' ? jvp(tangents, call) : tangentsByFamily(jvp!, call, tangents)
  checkCount(call, results, call.outputs.length, 'tangent')
  return call.outputs.map((output, index) => {
    if (!isFloat(output.dtype)) return null
    const role = 'the tangent of output'
    const tangent = checked(call, results[index], output, role, index, broadcasts)
    if (tangent === null || sameShape(tangent.dims, output.dims)) return tangent
    throw invalid(
      `${call.op.name}: ${role} ${index} must have shape ${formatShape(output.dims)}, not ${formatShape(tangent.dims)}.`,
    )
  })
}
