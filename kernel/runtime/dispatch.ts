import { performance } from 'node:perf_hooks'
import { TICKS_PER_MS } from '../../shared/recording/format.ts'
import type { Device } from './device.ts'
import { TapescopeError } from './errors.ts'
import { hooks } from './hooks.ts'
import { notifyObservers, observers, withObservers } from './observers.ts'
import { type Attrs, declaredIndex, type Op, type OpCall } from './op.ts'
import { currentDevice } from './placement.ts'
import { checkInputs, resolveAttrs } from './signature.ts'
import { type Tensor, typeOf, viewOf } from './tensor.ts'
import type { Variable } from './variable.ts'

let copyOp: Op | undefined

/** Names the op that moves a misplaced input. It is an ordinary op, so that tapes and the recorder see the copy. */
export function setCopyOp(op: Op): void {
  copyOp = op
}

/** A tensor with the elements that the variable has now. Open tapes and accumulators count it as a use of the variable. */
export function readVariable(variable: Variable): Tensor {
  const read = viewOf(variable)
  read.id = variable.id
  read.owner = variable
  read.provenance = variable.provenance
  for (const observer of observers.active) observer.variableRead(variable, read)
  return read
}

/** The tensor itself, or a read of it if it is a variable. */
export function settled(tensor: Tensor): Tensor {
  return tensor.owner === tensor ? readVariable(tensor.owner) : tensor
}

/** The inputs as the op takes them: on its device and, if anyone will keep them, with variables read. */
function prepareInputs(op: Op, given: readonly Tensor[], device: Device, isKept: boolean): readonly Tensor[] {
  let inputs: Tensor[] | undefined
  for (let index = 0; index < given.length; index++) {
    let input = isKept ? settled(given[index]) : given[index]
    if (input.home !== device && op !== copyOp && !op.inputs[declaredIndex(op, index, given.length)].host) {
      input = apply(copyOp!, [input])
    }
    if (input !== given[index]) (inputs ??= given.slice())[index] = input
  }
  return inputs ?? given
}

const MAX_LISTED_INPUTS = 6
const MAX_TICKS = 2 ** 31 - 1

/** Shape rules and kernels say only what is wrong; this adds the op and its operands. */
export function inOp(op: Op, inputs: readonly Tensor[], error: unknown): unknown {
  if (!(error instanceof TapescopeError) || error.op !== undefined) return error
  const listed = inputs.slice(0, MAX_LISTED_INPUTS).map(typeOf)
  if (inputs.length > listed.length) listed.push('…')
  return new TapescopeError(error.code, `${op.name}(${listed.join(', ')}): ${error.message}`, { op: op.name })
}

/** Tells the recorder and the open observers of a call. */
export function announce(call: OpCall): void {
  hooks.recorder?.op(call)
  if (observers.active.length > 0) notifyObservers(call)
}

/** Runs ops that neither the recorder nor any observer is to hear of. */
export function unobserved<T>(body: () => T): T {
  const { recorder } = hooks
  hooks.recorder = undefined
  try {
    return withObservers([], body)
  } finally {
    hooks.recorder = recorder
  }
}

/** Runs an op: the current device executes it, and then the recorder and the observers are told. */
export function dispatch<A extends Attrs>(op: Op<A>, given: readonly Tensor[], givenAttrs?: Partial<A>): Tensor[] {
  hooks.poll?.()
  const isKept = observers.active.length > 0 || hooks.recorder !== undefined
  let device, inputs, attrs, outputs
  let ticks = 0
  try {
    checkInputs(op, given)
    attrs = resolveAttrs(op, givenAttrs)
    device = currentDevice()
    inputs = prepareInputs(op, given, device, isKept)
    const started = hooks.recorder === undefined ? undefined : performance.now()
    outputs = device.execute(op, inputs, attrs)
    if (started !== undefined) ticks = Math.min(MAX_TICKS, (performance.now() - started) * TICKS_PER_MS) | 0
  } catch (error) {
    throw inOp(op, given, error)
  }
  if (isKept) announce({ op, inputs, outputs, attrs, device, ticks })
  return outputs
}

/** Runs an op and gives its first output. */
export function apply<A extends Attrs>(op: Op<A>, inputs: readonly Tensor[], attrs?: Partial<A>): Tensor {
  return dispatch(op, inputs, attrs)[0]
}
