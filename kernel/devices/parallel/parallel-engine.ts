/** The runtime's side of a parallel device: it runs each op once on every component. */
import { shortDeviceName } from '../../../shared/device-name.ts'
import { Reason } from '../../../shared/recording/placement.ts'
import { add } from '../../ops/algebra.ts'
import { Copy } from '../../ops/identity.ts'
import type { Device, Spread } from '../../runtime/device.ts'
import { type DeviceSpec, formatDeviceSpec, HOST_ADDRESS } from '../../runtime/device-spec.ts'
import { copyTo, unobserved } from '../../runtime/dispatch.ts'
import { badState, invalid } from '../../runtime/errors.ts'
import type { Contents } from '../../runtime/handle.ts'
import type { Operand } from '../../runtime/native/launch.ts'
import { type Attrs, inputOf, type Op } from '../../runtime/op.ts'
import { currentPlacement, onDevice } from '../../runtime/placement.ts'
import { sharingWeightDraws } from '../../runtime/random.ts'
import { withRunner } from '../../runtime/runner.ts'
import { Tensor, typeOf, viewOf } from '../../runtime/tensor.ts'
import { Variable } from '../../runtime/variable.ts'
import type { ExecutorOptions } from '../async/executor.ts'
import { ComponentThreads } from './component-threads.ts'
import { componentOf, pack, ParallelPack, ParallelUnpack, type Spanning, unpack, zerosBeside } from './packing.ts'
import { parallelTensor } from './parallel-handle.ts'

/** Ops whose own kernel sees all the components. */
export const spanningOps: Set<Op> = new Set([ParallelPack, ParallelUnpack])

let nextIndex = 0

export class ParallelEngine implements Spanning, Spread {
  readonly name: string
  readonly spec: Required<DeviceSpec>
  readonly components: readonly Device[]
  readonly threads: ComponentThreads
  readonly spread: Spread = this
  isClosed: boolean = false

  constructor(components: readonly Device[], settings: Required<ExecutorOptions>) {
    this.spec = { ...HOST_ADDRESS, type: 'PARALLEL', index: nextIndex++ }
    this.name = formatDeviceSpec(this.spec)
    this.components = components
    this.threads = new ComponentThreads(components, settings)
  }

  claims(): boolean {
    return true
  }

  /** Values that are written inside the scope are the same on every component. */
  adopt(operand: Operand): Contents {
    const { dims, dtype, storage } = operand
    const replicas = this.components.map((it) => new Tensor(dims, dtype, it.adopt?.(operand) ?? storage, it))
    return parallelTensor(replicas, this).contents
  }

  execute(op: Op, inputs: readonly Tensor[], attrs: Attrs): Tensor[] {
    const { kernel } = op.definition
    // A closed device can still be unpacked, so that none of its values is lost.
    if (this.isClosed && op !== ParallelUnpack) throw badState(`${shortDeviceName(this.name)} has been closed.`)
    if (spanningOps.has(op) && typeof kernel === 'object') return kernel.compute(inputs, attrs)
    this.checkScope('an input')
    const isCopyOn = op === Copy && currentPlacement().reason !== Reason.ImplicitCopy
    inputs.forEach((input, index) => {
      if (input.home !== this && !isCopyOn && !inputOf({ op, inputs }, index).host) throw this.misplaced(input, index)
    })
    const alike = op.definition.stateful ? sharingWeightDraws() : undefined
    const inputsOf = (index: number): Tensor[] =>
      inputs.map((input) => (input.home === this ? componentOf(input, index, this.components[index]) : input))
    const results = this.threads.run(op, inputsOf, attrs, alike)
    if (results.some(({ length }) => length !== results[0].length)) {
      throw invalid(`the components gave ${results.map(({ length }) => length).join(', ')} outputs. They must agree.`)
    }
    return results[0].map((_, output) =>
      parallelTensor(
        results.map((outputs) => outputs[output]),
        this,
      ),
    )
  }

  checkScope(role: string): void {
    if (currentPlacement().device === this) return
    throw invalid(
      `${role} is on the parallel device ${shortDeviceName(this.name)}, but the call is outside its scope. ` +
        'Put it inside tf.device(parallel.name, () => …), or unpack the tensor.',
    )
  }

  spans(op: Op): boolean {
    return spanningOps.has(op)
  }

  perComponent(tensors: readonly (Tensor | null)[], body: Parameters<Spread['perComponent']>[1]): (Tensor | null)[] {
    const unpacked = tensors.map((tensor) =>
      tensor?.home === this ? unpack(this, tensor, Reason.Gradient) : undefined,
    )
    const results = this.components.map((device, index) => {
      const parts = tensors.map((tensor, position) => unpacked[position]?.[index] ?? tensor)
      return onDevice(device, () => body(parts, device, index), Reason.Gradient)
    })
    return results[0].map((_, position) => {
      const parts = results.map((result) => result[position])
      const some = parts.find((part) => part !== null)
      if (some === undefined) return null
      return pack(
        this,
        parts.map((part) => part ?? zerosBeside(some)),
        Reason.Gradient,
      )
    })
  }

  sumOn(device: Device, tensor: Tensor): Tensor {
    const parts = unpack(this, tensor, Reason.Gradient).map((part) => copyTo(device, part, Reason.Gradient))
    return onDevice(device, () => parts.reduce((total, part) => add(total, part)), Reason.Gradient)
  }

  updateEach(variable: Tensor, value: Tensor, update: (part: Variable, value: Tensor) => void): [Tensor, unknown[]] {
    const errors: unknown[] = []
    const updated = (device: Device, index: number): Tensor => {
      const part = new Variable(componentOf(variable, index, device), false, variable.owner?.name)
      try {
        update(part, componentOf(value, index, device))
      } catch (error) {
        errors.push(error)
      }
      return viewOf(part)
    }
    const parts = unobserved(() =>
      withRunner(undefined, () => this.components.map((it, index) => onDevice(it, () => updated(it, index)))),
    )
    return [parallelTensor(parts, this), errors]
  }

  private misplaced(input: Tensor, index: number): Error {
    return invalid(
      `input ${index}, ${typeOf(input)}, is on ${shortDeviceName(input.device)}, and nothing is copied onto the ` +
        `parallel device ${shortDeviceName(this.name)} by itself. Use parallel.pack([a, b]) for a value on each ` +
        'component, or t.to(parallel.name) for the same on all.',
    )
  }
}
