import { performance } from 'node:perf_hooks'
import { shortDeviceName } from '../../shared/device-name.ts'
import { isDType } from '../../shared/dtype.ts'
import { TICKS_PER_MS } from '../../shared/recording/format.ts'
import { Reason } from '../../shared/recording/placement.ts'
import type { Device } from './device.ts'
import { hostDevice } from './device-list.ts'
import { invalid, TapescopeError } from './errors.ts'
import { hooks } from './hooks.ts'
import { notifyObservers, observers, withObservers } from './observers.ts'
import { type Attrs, declaredIndex, type Op, type OpCall } from './op.ts'
import { currentPlacement, defaultDevice, onDevice, type Placement } from './placement.ts'
import { allowImplicitCopy } from './placement-policy.ts'
import { runners } from './runner.ts'
import { checkInputs, resolveAttrs } from './signature.ts'
import { snapshotOf, type Tensor, typeOf } from './tensor.ts'
import type { Variable } from './variable.ts'

let copyOp: Op | undefined

/** Names the op that moves a misplaced input. It is an ordinary op, so that tapes and the recorder see the copy. */
export function setCopyOp(op: Op): void {
  copyOp = op
}

/** A tensor with the elements that the variable has now. Open tapes and accumulators count it as a use of the variable. */
export function readVariable(variable: Variable): Tensor {
  const read = hooks.tracer === undefined ? snapshotOf(variable) : hooks.tracer.read(variable)
  for (const observer of observers.active) observer.variableRead(variable, read)
  return read
}

/** The tensor itself, or a read of it if it is a variable. */
export function settled(tensor: Tensor): Tensor {
  return tensor.owner === tensor ? readVariable(tensor.owner) : tensor
}

/** A copy of the tensor on a device. */
export function copyTo(device: Device, tensor: Tensor, reason: Reason): Tensor {
  return onDevice(device, () => apply(copyOp!, [tensor]), reason)
}

/** A tensor of a dtype that only another engine has is that engine's to move. */
function needsCopy(op: Op, input: Tensor, index: number, count: number): boolean {
  return op !== copyOp && isDType(input.dtype) && !isHostInput(op, index, count)
}

function isHostInput(op: Op, index: number, count: number): boolean {
  return op.inputs[declaredIndex(op, index, count)].host === true
}

/** A device that is laid over others draws in the ops that have no scope and an input on it. It may decline an op. */
function placementAmongOverlays(op: Op, inputs: readonly Tensor[], scoped: Placement): Placement {
  let holder: Device | undefined
  for (const [index, { home }] of inputs.entries()) {
    if (home.claims === undefined || home === holder || isHostInput(op, index, inputs.length)) continue
    if (holder !== undefined) {
      const [first, second] = [shortDeviceName(holder.name), shortDeviceName(home.name)]
      throw invalid(`the inputs are on two custom devices, ${first} and ${second}. Move one with to().`)
    }
    holder = home
  }
  const isDrawnIn = scoped.reason === Reason.Default && holder !== undefined && holder !== scoped.device
  const wanted = isDrawnIn ? { device: holder!, reason: Reason.Operand } : scoped
  if (op === copyOp || (wanted.device.claims?.(op) ?? true)) return wanted
  return { device: defaultDevice().claims === undefined ? defaultDevice() : hostDevice, reason: Reason.Fallback }
}

function placementOf(op: Op, inputs: readonly Tensor[]): Placement {
  const scoped = currentPlacement()
  let isPlain = scoped.device.claims === undefined
  for (let index = 0; index < inputs.length; index++) {
    const { home } = inputs[index]
    if (home !== scoped.device && home.claims !== undefined) isPlain = false
  }
  const placement = isPlain ? scoped : placementAmongOverlays(op, inputs, scoped)
  return op.definition.foreign?.place(inputs, placement) ?? placement
}

/** The inputs as the op takes them: on its device and, if anyone will keep them, with variables read. */
function prepareInputs(op: Op, given: readonly Tensor[], device: Device, isKept: boolean): readonly Tensor[] {
  let inputs: Tensor[] | undefined
  for (let index = 0; index < given.length; index++) {
    let input = isKept ? settled(given[index]) : given[index]
    if (input.home !== device && !device.claims && needsCopy(op, input, index, given.length)) {
      // Identity is how TensorFlow's programs ask for a copy.
      const isAskedFor = op.name === 'Identity'
      if (!isAskedFor) allowImplicitCopy(op.name, index, input, device)
      input = copyTo(device, input, isAskedFor ? Reason.Request : Reason.ImplicitCopy)
    }
    if (input !== given[index]) (inputs ??= given.slice())[index] = input
  }
  return inputs ?? given
}

/** Whether the op can run on the scope's device with its inputs as they are, as most can. */
function isReady(op: Op, inputs: readonly Tensor[], device: Device, isKept: boolean): boolean {
  for (let index = 0; index < inputs.length; index++) {
    const input = inputs[index]
    if (input.home !== device || (isKept && input.owner === input)) return false
  }
  return device.claims === undefined && op.definition.foreign === undefined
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

/** Runs ops that neither the recorder, nor any observer, nor a trace in progress is to hear of. */
export function unobserved<T>(body: () => T): T {
  const { recorder, tracer } = hooks
  hooks.recorder = hooks.tracer = undefined
  try {
    return withObservers([], body)
  } finally {
    hooks.recorder = recorder
    hooks.tracer = tracer
  }
}

/** Runs an op: the current device executes it, or a trace appends a node, and then the recorder and the observers are told. */
export function dispatch<A extends Attrs>(op: Op<A>, given: readonly Tensor[], givenAttrs?: Partial<A>): Tensor[] {
  hooks.poll?.()
  if (hooks.tracer !== undefined) return hooks.tracer.dispatch(op, given, givenAttrs)
  const isKept = observers.active.length > 0 || hooks.recorder !== undefined
  let placement, inputs, attrs, outputs
  let start = 0
  let ticks = 0
  try {
    checkInputs(op, given)
    attrs = resolveAttrs(op, givenAttrs)
    placement = currentPlacement()
    inputs = given
    if (!isReady(op, given, placement.device, isKept)) {
      placement = placementOf(op, given)
      inputs = prepareInputs(op, given, placement.device, isKept)
    }
    const { device } = placement
    const started = hooks.recorder === undefined ? undefined : performance.now()
    const runner = runners.current
    outputs = runner === undefined ? device.execute(op, inputs, attrs) : runner.run(device, op, inputs, attrs)
    if (started !== undefined) {
      start = (started * TICKS_PER_MS) | 0
      ticks = Math.min(MAX_TICKS, (performance.now() - started) * TICKS_PER_MS) | 0
    }
  } catch (error) {
    throw inOp(op, given, error)
  }
  if (isKept) announce({ op, inputs, outputs, attrs, device: placement.device, reason: placement.reason, start, ticks })
  return outputs
}

/** Runs an op and gives its first output. */
export function apply<A extends Attrs>(op: Op<A>, inputs: readonly Tensor[], attrs?: Partial<A>): Tensor {
  return dispatch(op, inputs, attrs)[0]
}
