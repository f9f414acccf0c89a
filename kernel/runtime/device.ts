import { type Shape, sizeOf } from '../../shared/shape.ts'
import { type DeviceSpec, formatDeviceSpec, HOST_ADDRESS } from './device-spec.ts'
import { invalid } from './errors.ts'
import type { Contents } from './handle.ts'
import type { Operand } from './native/launch.ts'
import type { Attrs, Op } from './op.ts'
import { dtypeOf } from './signature.ts'
import { allocate } from './storage.ts'
import { Tensor, viewOf } from './tensor.ts'
import type { Variable } from './variable.ts'

/** An exchange between the components of a parallel device. */
export type Collective =
  | { readonly kind: 'allReduce'; readonly reduction: 'sum' | 'mean' | 'max' | 'min' }
  | { readonly kind: 'allGather'; readonly axis: number }
  | { readonly kind: 'broadcast'; readonly source: number }

export interface DeviceHealth {
  readonly state: 'alive' | 'unresponsive' | 'lost'
  readonly address: string
  readonly detail?: string
}

type Slots = readonly (Tensor | null)[]

/** What tapes and variables need of a device that spreads each tensor over components. */
export interface Spread {
  /** Throws unless the enclosing scope is this device's. `role` names the tensor that lies on it. */
  checkScope(role: string): void
  /** Whether the op sees all the components at once, as a collective does. */
  spans(op: Op): boolean
  /** Unpacks tensors, runs `body` on each component, and packs what it gives. Gradients pass through all of that. */
  perComponent(tensors: Slots, body: (parts: Slots, device: Device, index: number) => Slots): (Tensor | null)[]
  /** The sum of a tensor's components, on another device. */
  sumOn(device: Device, tensor: Tensor): Tensor
  /** Gives the variable's value after an update of each component, and the errors of those that failed. */
  updateEach(variable: Tensor, value: Tensor, update: (part: Variable, piece: Tensor) => void): [Tensor, unknown[]]
}

/** A place that holds tensors and executes ops. */
export interface Device {
  /** The full name, as in `/job:localhost/replica:0/task:0/device:CPU:0`. */
  readonly name: string
  readonly spec: Required<DeviceSpec>
  /**
   * Inputs and attrs have passed the op's signature. The input of a `Copy`, and a host input, may lie on any device.
   * An input on this device may be plain storage, as an axis is.
   */
  execute(op: Op, inputs: readonly Tensor[], attrs: Attrs): Tensor[]
  /** Moves the elements of a new tensor from host memory to the device. Without it they stay in host memory. */
  adopt?(operand: Operand): Contents
  /**
   * Marks a device that is laid over others. Its ops get their inputs uncopied, and an op with no scope and an input
   * here comes here. It answers false to send such an op to the default device instead.
   */
  claims?(op: Op): boolean
  /** Only a parallel device has it. */
  readonly spread?: Spread
  /** Runs a collective among devices of this one's kind, a tensor on each. Undefined leaves it to copies and ops. */
  collective?(exchange: Collective, devices: readonly Device[], tensors: readonly Tensor[]): Tensor[] | undefined
  /** Runs an op on several devices of this one's kind at once, each with its inputs. Undefined leaves it to `execute`. */
  executeEach?(
    op: Op,
    devices: readonly Device[],
    inputs: readonly (readonly Tensor[])[],
    attrs: Attrs,
  ): Tensor[][] | undefined
  /** The last that is known of the process behind the device. It never blocks. */
  health?(): DeviceHealth
  /** What the device holds outside the JS heap. */
  bytesInUse?(): number
}

/** The native engine has room for this many axes. */
export const MAX_RANK = 32

function checkRank(shape: Shape): Shape {
  if (shape.length > MAX_RANK) throw invalid(`the result would have ${shape.length} axes; the limit is ${MAX_RANK}.`)
  return shape
}

/** A logical device on the native engine. All of them share the host's memory and thread pool. */
export class CpuDevice implements Device {
  readonly name: string
  readonly spec: Required<DeviceSpec>

  constructor(index: number) {
    this.spec = { ...HOST_ADDRESS, type: 'CPU', index }
    this.name = formatDeviceSpec(this.spec)
  }

  execute(op: Op, inputs: readonly Tensor[], attrs: Attrs): Tensor[] {
    const { shape, kernel } = op.definition
    if (typeof kernel === 'object') return kernel.compute(inputs, attrs)
    const shapes = shape(inputs, attrs)
    if (kernel === 'view') return [viewOf(inputs[0], checkRank(shapes[0]), inputs[0].storage)]
    const outputs =
      shapes.length === 1
        ? [this.output(op, 0, shapes[0], inputs, attrs)]
        : shapes.map((dims, index) => this.output(op, index, dims, inputs, attrs))
    kernel(inputs, outputs, attrs)
    return outputs
  }

  private output(op: Op, index: number, dims: Shape, inputs: readonly Tensor[], attrs: Attrs): Tensor {
    // The members of a list output all go by its one declaration.
    const dtype = dtypeOf(op, op.outputs[Math.min(index, op.outputs.length - 1)], inputs, attrs)
    return new Tensor(checkRank(dims), dtype, allocate(dtype, sizeOf(dims)), this)
  }
}
