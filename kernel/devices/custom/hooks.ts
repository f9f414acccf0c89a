/** What a custom device is made from, and the checks on it. */
import { type DeviceSpec, HOST_ADDRESS, parseDeviceSpec } from '../../runtime/device-spec.ts'
import { describeValue, invalid, TapescopeError } from '../../runtime/errors.ts'
import type { Attrs } from '../../runtime/op.ts'
import type { Tensor } from '../../runtime/tensor.ts'

/**
 * The hooks of a custom device. A `Payload` is whatever the device keeps for one tensor. Ops that a hook runs go to a
 * physical device, and neither tapes nor the debugger see them.
 */
export interface DeviceHooks<Payload = unknown> {
  /** An unused name, such as `'LOG:0'`. */
  readonly name: string
  /** The version of these hooks that the device was written for. It is 1 if left out, and will stay so. */
  readonly version?: 1
  /** Takes a tensor onto the device. */
  copyTo(tensor: Tensor): Payload
  /** Gives a payload's elements as an ordinary tensor. */
  copyFrom(payload: Payload): Tensor
  /** Runs an op, and gives a payload for each output. Inputs on the device come as payloads, and others as they are. */
  execute(op: string, inputs: (Payload | Tensor)[], attrs: Attrs): readonly Payload[]
  /** Answers false to have an op run on the default device instead. */
  accepts?(op: string): boolean
  /** The values as text, for `summary`, `print` and the like, which otherwise call `copyFrom`. */
  summarize?(payload: Payload): string
  /** Makes one payload from several tensors, for the device's `pack`. */
  pack?(inputs: (Payload | Tensor)[]): Payload
  /** Runs once for a payload, after the last tensor that holds it has been collected. */
  free?(payload: Payload): void
  /** Runs once, when the device is unregistered or fails to register. */
  delete?(): void
}

const VERSION = 1
const REQUIRED = ['copyTo', 'copyFrom', 'execute'] as const
const OPTIONAL = ['accepts', 'summarize', 'pack', 'free', 'delete'] as const

export function fullSpecOf(name: string): Required<DeviceSpec> {
  const { type, ...rest } = parseDeviceSpec(name)
  if (type === undefined) throw invalid(`${describeValue(name)} names no type of device. Write one such as 'LOG:0'.`)
  return { ...HOST_ADDRESS, index: 0, ...rest, type }
}

export function checkHooks(hooks: DeviceHooks): void {
  if (typeof hooks !== 'object' || hooks === null) {
    throw invalid(`tf.registerDevice takes { name, execute, copyTo, copyFrom }, but got ${describeValue(hooks)}.`)
  }
  const { version = VERSION } = hooks as { version?: unknown }
  if (version !== VERSION) {
    throw new TapescopeError(
      typeof version === 'number' && version > VERSION ? 'UNIMPLEMENTED' : 'INVALID_ARGUMENT',
      `The device is written for version ${describeValue(version)} of the hooks, but this Tapescope has version ${VERSION}.`,
    )
  }
  for (const hook of [...REQUIRED, ...OPTIONAL]) {
    const given: unknown = Reflect.get(hooks, hook)
    if (typeof given === 'function' || (given === undefined && !REQUIRED.some((it) => it === hook))) continue
    throw invalid(`tf.registerDevice: the hook ${hook} must be a function, but is ${describeValue(given)}.`)
  }
}
