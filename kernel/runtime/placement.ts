/** Which device the enclosing scopes choose, and why. */
import { Reason } from '../../shared/recording/placement.ts'
import { onScopesAbandoned } from './abandon.ts'
import type { Device } from './device.ts'
import { deviceMatching, hostDevice, missingDevice, onDeviceRemoved } from './device-list.ts'
import { type DeviceSpec, matchesSpec, parseDeviceSpec } from './device-spec.ts'
import { describeValue, invalid } from './errors.ts'
import { runSynchronously } from './scope.ts'
import { assertTensor, type Tensor } from './tensor.ts'

export interface Placement {
  readonly device: Device
  readonly reason: Reason
}

/** What the enclosing scopes ask for, and the device that fits. A misfit is an error only once an op runs. */
interface DeviceScope {
  readonly spec: DeviceSpec
  device: Device | undefined
  reason: Reason
}

const NO_SCOPE: DeviceScope & Placement = { spec: {}, device: hostDevice, reason: Reason.Default }
let current: DeviceScope = NO_SCOPE
let isSoft = false
onScopesAbandoned(() => (current = NO_SCOPE))

onDeviceRemoved((removed) => {
  if (NO_SCOPE.device === removed) NO_SCOPE.device = hostDevice
})

function exactMatch(spec: DeviceSpec): Device | undefined {
  return matchesSpec(spec, NO_SCOPE.device.spec) ? NO_SCOPE.device : deviceMatching(spec)
}

/** Soft placement gives up the index, and then the type, but never leaves the address space. */
function resolve(spec: DeviceSpec): Placement {
  const exact = exactMatch(spec)
  if (exact !== undefined) return { device: exact, reason: Reason.Scope }
  const { type, index: _, ...address } = spec
  const nearest = isSoft ? ((type && exactMatch({ ...address, type })) ?? exactMatch(address)) : undefined
  if (!nearest) throw missingDevice(spec)
  return { device: nearest, reason: Reason.Fallback }
}

/** Where an op would run now, unless a custom device holds one of its inputs. */
export function currentPlacement(): Placement {
  return current.device === undefined ? resolve(current.spec) : (current as Placement)
}

export function currentDevice(): Device {
  return currentPlacement().device
}

/** Where an op with no scope runs. */
export function defaultDevice(): Device {
  return NO_SCOPE.device
}

/** What a full or partial name picks, whatever the enclosing scopes. */
export function placementNamed(name: string): Placement {
  return resolve(parseDeviceSpec(name))
}

/** The device that a full or partial name picks, whatever the enclosing scopes. It never falls back. */
export function deviceNamed(name: string): Device {
  const spec = parseDeviceSpec(name)
  const device = exactMatch(spec)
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
export function onDevice<T>(device: Device, body: () => T, reason: Reason = Reason.Operand): T {
  return within({ spec: device.spec, device, reason }, body)
}

/**
 * Runs the ops of `body` on a device, such as `'CPU:1'`, and returns what `body` returns. Inputs that live elsewhere are
 * copied. An inner scope overrides an outer one field by field, and null clears them all.
 */
export function device<T>(name: string | null, body: () => T): T {
  const spec = name === null ? {} : { ...current.spec, ...parseDeviceSpec(name) }
  const scope = Object.keys(spec).length === 0 ? NO_SCOPE : { spec, device: exactMatch(spec), reason: Reason.Scope }
  return within(scope, () => runSynchronously('tf.device', body))
}

/** Runs the ops of `body` on the device of a tensor or variable. In a traced function, that is its device at each call. */
export function colocateWith<T>(tensor: Tensor, body: () => T): T {
  assertTensor(tensor, 'The first argument of tf.colocateWith')
  return onDevice(tensor.home, () => runSynchronously('tf.colocateWith', body))
}

/** Chooses the device for ops and tensors outside any `tf.device` scope. It is `'CPU:0'` at first. */
export function setDefaultDevice(name: string): void {
  const spec = parseDeviceSpec(name)
  const chosen = deviceMatching(spec)
  if (chosen === undefined) throw missingDevice(spec)
  NO_SCOPE.device = chosen
}

/** With soft placement on, an op whose device does not exist runs on another in the same task. It is off at first. */
export function setSoftPlacement(on: boolean): void {
  if (typeof on !== 'boolean') throw invalid(`tf.setSoftPlacement takes true or false, but got ${describeValue(on)}.`)
  isSoft = on
}

/** What the enclosing scopes ask for, before any device is chosen. */
export function currentSpec(): DeviceSpec {
  return current.spec
}
