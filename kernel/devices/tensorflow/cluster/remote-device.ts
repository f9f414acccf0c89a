import { Copy } from '../../../ops/identity.ts'
import type { Collective, Device, DeviceHealth } from '../../../runtime/device.ts'
import { TapescopeError } from '../../../runtime/errors.ts'
import type { Attrs, Op } from '../../../runtime/op.ts'
import type { Tensor } from '../../../runtime/tensor.ts'
import { performTogether, TensorFlowDevice } from '../device.ts'
import { literalOf } from '../elements.ts'
import type { TensorFlowHandle } from '../handle.ts'
import { runCollective } from './collectives.ts'
import { isWorkerFailure, type RemoteTask } from './remote-task.ts'

/** A device of a worker. */
export class RemoteDevice extends TensorFlowDevice<RemoteTask> {
  health(): DeviceHealth {
    return this.task.health()
  }

  collective(exchange: Collective, devices: readonly Device[], tensors: readonly Tensor[]): Tensor[] | undefined {
    return devices.every((it) => it instanceof RemoteDevice) ? runCollective(exchange, devices, tensors) : undefined
  }

  executeEach(
    op: Op,
    devices: readonly Device[],
    inputs: readonly (readonly Tensor[])[],
    attrs: Attrs,
  ): Tensor[][] | undefined {
    const { kernel, foreign, stateful } = op.definition
    const isPure = !stateful && op !== Copy && (foreign !== undefined || typeof kernel !== 'object')
    if (!isPure || !devices.every((it) => it instanceof RemoteDevice)) return undefined
    try {
      const results = performTogether(devices.map((device, index) => device.translate(op, inputs[index], attrs)))
      return results.map((outputs, index) => outputs.map((output) => devices[index].tensorOf(output)))
    } catch (error) {
      // Running it again on each worker in turn mends the error, or tells whose it is.
      if (error instanceof TapescopeError && !isWorkerFailure(error)) return undefined
      throw error
    }
  }

  /** Throws the error that any op here would. */
  assertAlive(): void {
    this.run('NoOp', [])
  }

  /** Workers copy between themselves. If they cannot reach each other, as just after a restart, it goes through here. */
  protected override receive(tensor: Tensor): TensorFlowHandle {
    try {
      return super.receive(tensor)
    } catch (error) {
      const isBetweenWorkers = tensor.home instanceof RemoteDevice && tensor.home.task !== this.task
      if (!isBetweenWorkers || !(error instanceof TapescopeError) || error.code !== 'UNAVAILABLE') throw error
      this.assertAlive()
      return this.run('Identity', [literalOf(tensor)])[0]
    }
  }
}
