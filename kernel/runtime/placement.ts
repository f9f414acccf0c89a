import { onScopesAbandoned } from './abandon.ts'
import { type Device, devices } from './device.ts'
import { type DeviceSpec, formatDeviceSpec, matchesSpec, parseDeviceSpec } from './device-spec.ts'
import { invalid } from './errors.ts'
import { runSynchronously } from './scope.ts'

/** What the enclosing device scopes ask for, and the device that fits. A misfit is an error only once an op runs. */
interface DeviceScope {
  readonly spec: DeviceSpec
  readonly device: Device | undefined
}

const DEFAULT_SCOPE: DeviceScope = { spec: {}, device: devices[0] }
let current = DEFAULT_SCOPE
onScopesAbandoned(() => (current = DEFAULT_SCOPE))

function deviceMatching(spec: DeviceSpec): Device | undefined {
  return devices.find((device) => matchesSpec(spec, device.spec))
}

function missingDevice(spec: DeviceSpec): Error {
  const names = devices.map((device) => `${device.spec.type}:${device.spec.index}`).join(', ')
  return invalid(`There is no device ${formatDeviceSpec(spec)}. The devices are ${names}.`)
}

/** The device where an op would run now. */
export function currentDevice(): Device {
  if (current.device === undefined) throw missingDevice(current.spec)
  return current.device
}

/** The device that a full or partial name picks, whatever the enclosing scopes. */
export function deviceNamed(name: string): Device {
  const spec = parseDeviceSpec(name)
  const device = deviceMatching(spec)
  if (device === undefined) throw missingDevice(spec)
  return device
}

function within<T>(scope: DeviceScope, body: () => T): T {
  const previous = current
  current = scope
  try {
    return body()
  } finally {
    current = previous
  }
}

/** Runs the ops of `body` on one device, whatever the enclosing scopes. */
export function onDevice<T>(device: Device, body: () => T): T {
  return device === current.device ? body() : within({ spec: device.spec, device }, body)
}

/**
 * Runs the ops of `body` on a device, such as `'CPU:1'`, and returns what `body` returns. Inputs that live elsewhere are
 * copied. An inner scope overrides an outer one field by field, and null clears them all.
 */
export function device<T>(name: string | null, body: () => T): T {
  const spec = name === null ? {} : { ...current.spec, ...parseDeviceSpec(name) }
  return within({ spec, device: deviceMatching(spec) }, () => runSynchronously('tf.device', body))
}

export interface DeviceInfo {
  /** The full name, as in `/job:localhost/replica:0/task:0/device:CPU:0`. */
  readonly name: string
  /** The kind of device, such as `'CPU'`. */
  readonly type: string
  readonly index: number
}

/** The devices that ops can run on. */
export function listDevices(): DeviceInfo[] {
  return devices.map(({ name, spec: { type, index } }) => ({ name, type, index }))
}
