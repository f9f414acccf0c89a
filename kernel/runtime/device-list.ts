/** The devices that exist now, and which of them a name picks. */
import { shortDeviceName } from '../../shared/device-name.ts'
import { CpuDevice, type Device } from './device.ts'
import { type DeviceSpec, formatDeviceSpec, HOST_ADDRESS, matchesSpec } from './device-spec.ts'
import { invalid, TapescopeError } from './errors.ts'

const CPU_COUNT = 4
const MAX_LISTED = 16

/** Where tensors are read to. It cannot be removed. */
export const hostDevice: Device = new CpuDevice(0)

const devices: Device[] = [hostDevice]
for (let index = 1; index < CPU_COUNT; index++) devices.push(new CpuDevice(index))

/** A source of devices that is too slow to start before somebody wants one. */
export interface DeviceProvider {
  /** Adds its devices. It runs once, when the devices are listed or a name matches none. */
  discover(): void
  /** A sentence on how to get a missing device, if it is of this provider's kind. */
  hint?(wanted: DeviceSpec): string | undefined
}

const providers: DeviceProvider[] = []
let discovered = 0
const removalListeners: ((device: Device) => void)[] = []

export function addDeviceProvider(provider: DeviceProvider): void {
  providers.push(provider)
}

function discover(): void {
  while (discovered < providers.length) providers[discovered++].discover()
}

export function addDevice(device: Device): void {
  if (devices.some(({ name }) => name === device.name)) {
    throw new TapescopeError('ALREADY_EXISTS', `There is already a device ${shortDeviceName(device.name)}.`)
  }
  devices.push(device)
}

/** No name picks the device after this. Its tensors still point to it, so it must go on answering them. */
export function removeDevice(device: Device): void {
  const index = devices.indexOf(device)
  if (index < CPU_COUNT) return
  devices.splice(index, 1)
  for (const listener of removalListeners) listener(device)
}

export function onDeviceRemoved(listener: (device: Device) => void): void {
  removalListeners.push(listener)
}

/** The devices so far, without starting any provider. */
export function knownDevices(): readonly Device[] {
  return devices
}

/** The first device that fits. A name with no job, replica or task means one in this process. */
export function deviceMatching(wanted: DeviceSpec): Device | undefined {
  const hasAddress = wanted.job !== undefined || wanted.replica !== undefined || wanted.task !== undefined
  const spec = hasAddress ? wanted : { ...HOST_ADDRESS, ...wanted }
  const find = (): Device | undefined => devices.find((device) => matchesSpec(spec, device.spec))
  const known = find()
  if (known !== undefined) return known
  discover()
  return find()
}

export function missingDevice(spec: DeviceSpec): Error {
  const names = devices.slice(0, MAX_LISTED).map(({ name }) => shortDeviceName(name))
  if (devices.length > MAX_LISTED) names.push(`${devices.length - MAX_LISTED} more`)
  const hints = providers.flatMap((provider) => provider.hint?.(spec) ?? [])
  const sentences = [`There is no device ${formatDeviceSpec(spec)}.`, `The devices are ${names.join(', ')}.`, ...hints]
  return invalid(sentences.join(' '))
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
  discover()
  return devices.map(({ name, spec: { type, index } }) => ({ name, type, index }))
}
