import { shortDeviceName } from '../../../shared/device-name.ts'
import { addDevice, removeDevice } from '../../runtime/device-list.ts'
import { describeValue, invalid } from '../../runtime/errors.ts'
import { hooks } from '../../runtime/hooks.ts'
import { literal } from '../../runtime/leaves.ts'
import { deviceNamed, onDevice } from '../../runtime/placement.ts'
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import { assertTensor, type Tensor, typeOf } from '../../runtime/tensor.ts'
import { type ExecutorOptions, executorSettings } from '../async/executor.ts'
import { pack, unpack } from './packing.ts'
import { ParallelEngine } from './parallel-engine.ts'

/**
 * A device that runs each op once on every one of its components, each on a thread of its own.
 *
 * ```ts
 * const parallel = new tf.ParallelDevice(['CPU:0', 'CPU:1'])
 * const x = parallel.pack([tf.scalar(1), tf.scalar(2)])
 * parallel.unpack(tf.device(parallel.name, () => x.mul(x))) // 1 and 4
 * ```
 */
export class ParallelDevice {
  /** The full name, for `tf.device`. */
  readonly name: string
  /** The full names of the components. */
  readonly components: readonly string[]
  private readonly engine: ParallelEngine

  /** With `async`, a call does not wait for the components, and the options are those of an `Executor` for each. */
  constructor(components: readonly string[], options: ExecutorOptions = {}) {
    if (!Array.isArray(components) || components.length === 0) {
      throw invalid(`tf.ParallelDevice takes device names, as in ['CPU:0', 'CPU:1'], not ${describeValue(components)}.`)
    }
    const settings = executorSettings('tf.ParallelDevice', options)
    const devices = Array.from(components, (name: string) => deviceNamed(name))
    const nested = devices.find((device) => device.spread !== undefined)
    if (nested !== undefined) {
      throw invalid(`${shortDeviceName(nested.name)} is a parallel device itself. List its components instead.`)
    }
    this.engine = new ParallelEngine(devices, settings)
    this.name = this.engine.name
    this.components = Object.freeze(devices.map(({ name }) => name))
    addDevice(this.engine)
  }

  /** A parallel tensor from one tensor for each component, all of one dtype. Gradients pass through. */
  pack<R extends Rank = AnyRank>(tensors: readonly Tensor<R>[]): Tensor<R> {
    const count = this.components.length
    if (!Array.isArray(tensors) || tensors.length !== count) {
      throw invalid(`pack takes an array with a tensor for each of ${count} components, not ${describeValue(tensors)}.`)
    }
    const given: readonly Tensor[] = tensors
    for (const [index, tensor] of given.entries()) assertTensor(tensor, `Component ${index} for pack`)
    if (given.some(({ dtype }) => dtype !== given[0].dtype)) {
      throw invalid(`pack needs tensors of one dtype, but got ${given.map(typeOf).join(', ')}. Convert them with cast.`)
    }
    return pack(this.engine, given)
  }

  /** The tensor that each component holds. Gradients pass through. */
  unpack<R extends Rank = AnyRank>(tensor: Tensor<R>): Tensor<R>[] {
    assertTensor(tensor, 'What is unpacked')
    if (tensor.home === this.engine || hooks.tracer !== undefined) return unpack(this.engine, tensor)
    const [wanted, found] = [shortDeviceName(this.name), shortDeviceName(tensor.device)]
    throw invalid(`unpack takes a tensor on ${wanted}, but this ${typeOf(tensor)} is on ${found}.`)
  }

  /** A parallel int32 scalar that is 0 on the first component, 1 on the second, and so on. */
  deviceIds(): Tensor<Rank.R0> {
    const ids = this.engine.components.map((device, index) => onDevice(device, () => literal(index, 'int32')))
    return pack(this.engine, ids)
  }

  /** Resolves once every component has run what is queued. It rejects if one failed, and the device stays usable. */
  wait(): Promise<void> {
    return this.engine.threads.wait()
  }

  /** Takes the device off the list. Its tensors can still be unpacked. */
  close(): void {
    this.engine.isClosed = true
    removeDevice(this.engine)
  }
}
