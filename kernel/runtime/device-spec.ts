import { describeValue, invalid } from './errors.ts'

/** A full or partial device name. */
export interface DeviceSpec {
  readonly job?: string
  readonly replica?: number
  readonly task?: number
  readonly type?: string
  readonly index?: number
}

/** The address space of this process. */
export const HOST_ADDRESS = { job: 'localhost', replica: 0, task: 0 } as const

function parseField(field: string): DeviceSpec | undefined {
  const job = /^job:([A-Za-z]\w*)$/.exec(field)
  if (job) return { job: job[1] }
  const numbered = /^(replica|task):(\d+)$/.exec(field)
  if (numbered) return { [numbered[1]]: Number(numbered[2]) }
  const device = /^(?:device:)?(?!(?:job|replica|task|device)\b)([A-Za-z]\w*)(?::(\d+|\*))?$/.exec(field)
  if (!device) return undefined
  const [, type, index] = device
  return { type: type.toUpperCase(), ...(index === undefined || index === '*' ? {} : { index: Number(index) }) }
}

/** Reads names such as `CPU:1`, `/cpu:1` and `/job:localhost/device:CPU:*`, with the fields in any order. */
export function parseDeviceSpec(name: string): DeviceSpec {
  const malformed = (): Error =>
    invalid(`${describeValue(name)} is not a device name. Write one such as 'CPU:1' or '/job:localhost/device:CPU:1'.`)
  if (typeof name !== 'string') throw malformed()
  let spec: DeviceSpec = {}
  for (const field of name.split('/').filter(Boolean)) {
    const parsed = parseField(field)
    if (parsed === undefined || Object.keys(parsed).some((key) => key in spec)) throw malformed()
    spec = { ...spec, ...parsed }
  }
  return spec
}

export function formatDeviceSpec({ job, replica, task, type, index }: DeviceSpec): string {
  const fields = [
    job !== undefined && `/job:${job}`,
    replica !== undefined && `/replica:${replica}`,
    task !== undefined && `/task:${task}`,
    type !== undefined && `/device:${type}:${index ?? '*'}`,
  ]
  return fields.filter(Boolean).join('')
}

/** Whether every field that the partial name has agrees with the full one. */
export function matchesSpec(partial: DeviceSpec, full: Required<DeviceSpec>): boolean {
  return Object.entries(partial).every(([field, value]) => full[field as keyof DeviceSpec] === value)
}
