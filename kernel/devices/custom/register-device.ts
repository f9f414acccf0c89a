import { shortDeviceName } from '../../../shared/device-name.ts'
import { Reason } from '../../../shared/recording/placement.ts'
import { addDevice, deviceMatching, removeDevice } from '../../runtime/device-list.ts'
import { apply } from '../../runtime/dispatch.ts'
import { describeValue, invalid, TapescopeError } from '../../runtime/errors.ts'
import { onDevice } from '../../runtime/placement.ts'
import { assertTensor, type Tensor, typeOf } from '../../runtime/tensor.ts'
import { CustomEngine, CustomPack, PayloadHandle } from './custom-engine.ts'
import { checkHooks, type DeviceHooks, fullSpecOf } from './hooks.ts'

/** A device that `tf.registerDevice` added. */
export interface CustomDevice<Payload = unknown> {
  /** The full name, for `tf.device` and `to`. */
  readonly name: string
  /** What the device keeps for one of its tensors. */
  payloadOf(tensor: Tensor): Payload
  /** One tensor on the device from several, by its `pack` hook. It has the dtype and shape of the first. */
  pack(tensors: readonly Tensor[]): Tensor
}

function added(hooks: DeviceHooks): CustomEngine {
  checkHooks(hooks)
  const spec = fullSpecOf(hooks.name)
  const taken = deviceMatching(spec)
  if (taken !== undefined) {
    const name = shortDeviceName(taken.name)
    const fix = taken instanceof CustomEngine ? `Call tf.unregisterDevice('${name}') first` : 'Choose another name'
    throw new TapescopeError('ALREADY_EXISTS', `There is already a device ${name}. ${fix}.`)
  }
  const engine = new CustomEngine(spec, hooks)
  addDevice(engine)
  return engine
}

/**
 * Adds a device whose tensors and ops are yours to define.
 *
 * ```ts
 * tf.registerDevice<tf.Tensor>({
 *   name: 'LOG:0',
 *   copyTo: (tensor) => tensor,
 *   copyFrom: (payload) => payload,
 *   execute(op, inputs, attrs) {
 *     console.log(op)
 *     return tf.execute(op, inputs, attrs)
 *   },
 * })
 * ```
 */
export function registerDevice<Payload = Tensor>(hooks: DeviceHooks<Payload>): CustomDevice<Payload> {
  let engine: CustomEngine
  try {
    engine = added(hooks)
  } catch (error) {
    if (typeof hooks?.delete === 'function') hooks.delete()
    throw error
  }
  return {
    name: engine.name,
    payloadOf(tensor) {
      assertTensor(tensor, 'The argument of payloadOf')
      const { home, contents } = tensor
      if (home === engine && contents instanceof PayloadHandle) return contents.payload as Payload
      throw invalid(`This ${typeOf(tensor)} is on ${shortDeviceName(home.name)}, not on ${engine.label}.`)
    },
    pack(tensors) {
      if (hooks.pack === undefined) throw new TapescopeError('UNIMPLEMENTED', `${engine.label} has no pack hook.`)
      if (!Array.isArray(tensors)) throw invalid(`pack takes an array of tensors, but got ${describeValue(tensors)}.`)
      for (const [index, tensor] of tensors.entries()) assertTensor(tensor, `Component ${index} for pack`)
      return onDevice(engine, () => apply(CustomPack, tensors), Reason.Request)
    },
  }
}

/** Removes a custom device, and says whether there was one of that name. Its tensors cannot be used afterwards. */
export function unregisterDevice(name: string): boolean {
  const device = deviceMatching(fullSpecOf(name))
  if (device === undefined) return false
  if (!(device instanceof CustomEngine)) throw invalid(`${shortDeviceName(device.name)} is not a custom device.`)
  removeDevice(device)
  device.delete()
  return true
}
