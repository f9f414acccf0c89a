import { type Shape, sizeOf } from '../../shared/shape.ts'
import { type DeviceSpec, formatDeviceSpec, HOST_ADDRESS } from './device-spec.ts'
import { invalid } from './errors.ts'
import type { Attrs, Op } from './op.ts'
import { dtypeOf } from './signature.ts'
import { allocate } from './storage.ts'
import { Tensor, viewOf } from './tensor.ts'

/** A place that holds tensors and executes ops. */
export interface Device {
  /** The full name, as in `/job:localhost/replica:0/task:0/device:CPU:0`. */
  readonly name: string
  readonly spec: Required<DeviceSpec>
  /** Inputs and attrs have passed the op's signature. */
  execute(op: Op, inputs: readonly Tensor[], attrs: Attrs): Tensor[]
}

/** The native engine has room for this many axes. */
export const MAX_RANK = 32
const CPU_COUNT = 4

function checkRank(shape: Shape): Shape {
  if (shape.length > MAX_RANK) throw invalid(`the result would have ${shape.length} axes; the limit is ${MAX_RANK}.`)
  return shape
}

/** A logical device on the native engine. All of them share the host's memory and thread pool. */
class CpuDevice implements Device {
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
    if (kernel === 'view') return [viewOf(inputs[0], checkRank(shapes[0]))]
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

export const devices: readonly Device[] = Array.from({ length: CPU_COUNT }, (_, index) => new CpuDevice(index))
