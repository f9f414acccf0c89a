import type { DType } from '../../../shared/dtype.ts'
import { sameShape } from '../../../shared/shape.ts'
import { Copy } from '../../ops/identity.ts'
import { type Device, MAX_RANK } from '../../runtime/device.ts'
import { type DeviceSpec, formatDeviceSpec } from '../../runtime/device-spec.ts'
import { invalid, TapescopeError } from '../../runtime/errors.ts'
import type { Contents } from '../../runtime/handle.ts'
import type { Operand } from '../../runtime/native/launch.ts'
import type { Attrs, Op } from '../../runtime/op.ts'
import { Tensor } from '../../runtime/tensor.ts'
import { fetchElements, type Input, type Output, runOps, type Task } from './calls.ts'
import { isOpaque, type Literal, literalOf, numbers } from './elements.ts'
import { defineFunction, type FunctionBody } from './functions.ts'
import { bridgeGap, isGap } from './gaps.ts'
import { DistantHandle, TensorFlowHandle } from './handle.ts'
import { lower } from './lowering.ts'
import { sweepIfDue } from './memory.ts'
import type { OpDef } from './protos.ts'

/** What an op takes: elements that TensorFlow has already, or ones that go with the request. */
export type Argument = TensorFlowHandle | Literal

/** One call of TensorFlow's, ready to run. */
export interface Step {
  readonly device: TensorFlowDevice
  readonly def: OpDef
  readonly args: readonly Argument[]
  readonly attrs: Attrs
}

/** A new tensor of up to this size, such as the 2 in `x.mul(2)`, goes along with each op that uses it. */
const MAX_UNSENT_BYTES = 64

/** A device of libtensorflow's: its CPU here, a GPU, or a device of a worker. */
export class TensorFlowDevice<Owner extends Task = Task> implements Device {
  readonly name: string
  readonly spec: Required<DeviceSpec>
  /** The name in TensorFlow's context, where TF_CPU is plain CPU. */
  readonly tensorFlowName: string
  /** A worker's is replaced by each new connection, so that its tensors keep their device. */
  task: Owner
  heldBytes: number = 0

  constructor(spec: Required<DeviceSpec>, tensorFlowName: string, task: Owner) {
    this.spec = spec
    this.name = formatDeviceSpec(spec)
    this.tensorFlowName = tensorFlowName
    this.task = task
  }

  execute(op: Op, inputs: readonly Tensor[], attrs: Attrs): Tensor[] {
    const { kernel, foreign } = op.definition
    if (op === Copy) return [this.tensorOf(this.receive(inputs[0]))]
    if (foreign === undefined && typeof kernel === 'object') return kernel.compute(inputs, attrs)
    try {
      return this.perform(this.translate(op, inputs, attrs)).map((output) => this.tensorOf(output))
    } catch (error) {
      if (foreign === undefined && isGap(op, error)) return bridgeGap(this, op, inputs, attrs)
      throw error
    }
  }

  adopt(operand: Operand): Contents {
    return operand.storage.byteLength <= MAX_UNSENT_BYTES
      ? operand.storage
      : this.run('Identity', [literalOf(operand)])[0]
  }

  bytesInUse(): number {
    return this.heldBytes
  }

  /** Runs an op as TensorFlow defines it. Nothing of ours hears of it. */
  run(name: string, args: readonly Argument[], attrs: Attrs = {}): TensorFlowHandle[] {
    return this.perform(this.opStep(name, args, attrs))
  }

  /** Runs several ops as one function; see `defineFunction`. */
  call(label: string, args: readonly Argument[], body: FunctionBody): TensorFlowHandle[] {
    return this.perform(this.functionStep(label, args, body))
  }

  opStep(name: string, args: readonly Argument[], attrs: Attrs = {}): Step {
    return { device: this, def: this.definitionOf(name), args, attrs }
  }

  functionStep(label: string, args: readonly Argument[], body: FunctionBody): Step {
    const engine = this.task.engine()
    const dtypes = args.map(({ dtype }) => dtype)
    const definition = defineFunction(engine.ops, label, dtypes, body)
    engine.addFunction(definition)
    return { device: this, def: definition.signature, args, attrs: {} }
  }

  definitionOf(name: string): OpDef {
    const { ops, version } = this.task.engine()
    const def = ops.get(name)
    if (def !== undefined) return def
    throw new TapescopeError('UNIMPLEMENTED', `TensorFlow ${version} has no op ${name}.`)
  }

  /** TensorFlow moves tensors between the devices of one context by itself. All others go through this process. */
  argumentOf(tensor: Tensor): Argument {
    const { contents, dims } = tensor
    if (!(contents instanceof TensorFlowHandle)) return literalOf(tensor)
    const { allocation } = contents
    if (allocation.engine === this.task.engine()) {
      return sameShape(allocation.dims, dims)
        ? contents
        : allocation.device.run('Reshape', [contents, numbers(dims, 'int64')])[0]
    }
    if (!isOpaque(allocation.dtype) || allocation.engine.host.endedBecause)
      return { ...fetchElements(allocation), dims }
    throw invalid(`a ${allocation.dtype} tensor cannot leave ${allocation.device.name}. Run the op there.`)
  }

  /** Takes over a result of `runOps`. */
  handleOf(output: Output): TensorFlowHandle {
    return new (this.spec.type === 'TF_CPU' ? TensorFlowHandle : DistantHandle)(this, this.task.engine(), output)
  }

  tensorOf(handle: TensorFlowHandle): Tensor {
    const { dims, dtype } = handle.allocation
    if (dims.length > MAX_RANK) throw invalid(`the result would have ${dims.length} axes; the limit is ${MAX_RANK}.`)
    return new Tensor(dims, dtype as DType, handle, this)
  }

  protected receive(tensor: Tensor): TensorFlowHandle {
    return this.run('Identity', [this.argumentOf(tensor)])[0]
  }

  protected translate(op: Op, inputs: readonly Tensor[], attrs: Attrs): Step {
    // Our shape rules word their errors for our users, and they stop calls on which TensorFlow would abort.
    const shapes = op.definition.foreign === undefined ? op.definition.shape(inputs, attrs) : undefined
    const args = inputs.map((input) => this.argumentOf(input))
    return shapes === undefined ? this.opStep(op.name, args, attrs) : lower(this, op, args, attrs, shapes)
  }

  private perform(step: Step): TensorFlowHandle[] {
    return performTogether([step])[0]
  }
}

/** Runs steps on devices of one engine at the same time, and gives each one's outputs. */
export function performTogether(steps: readonly Step[], limitMs?: number): TensorFlowHandle[][] {
  sweepIfDue()
  const results = runOps(
    steps.map(({ device, def, args, attrs }) => ({ device, def, inputs: args.map(inputOf), attrs })),
    limitMs,
  )
  return results.map((outputs, index) => outputs.map((output) => steps[index].device.handleOf(output)))
}

export function inputOf(argument: Argument): Input {
  return argument instanceof TensorFlowHandle ? argument.allocation : argument
}
