import { isIPv6 } from 'node:net'
import { HOST_ADDRESS } from '../../../runtime/device-spec.ts'
import { describeValue, invalid } from '../../../runtime/errors.ts'
import { baseConfig, type ConfigProto, serverDefs } from '../protos.ts'

/** Each job's tasks as `host:port`, in an array or by task index, as in `{ worker: ['127.0.0.1:2222'] }`. */
export type ClusterSpec = Readonly<Record<string, readonly string[] | Readonly<Record<number, string>>>>

export interface Address {
  readonly host: string
  readonly port: number
}

export interface TaskSpec extends Address {
  readonly job: string
  readonly index: number
}

const EXAMPLE = `as in { "worker": ["127.0.0.1:2222", "127.0.0.1:2223"] }`

export function formatAddress({ host, port }: Address): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`
}

export function taskName({ job, index }: TaskSpec): string {
  return `/job:${job}/replica:0/task:${index}`
}

/** As users read it in a message. */
export function describeTask(task: TaskSpec): string {
  return `/job:${task.job}/task:${task.index} at ${formatAddress(task)}`
}

/** `role` starts the error's sentence. With `anyPort`, a port that is missing or 0 reads as 0. */
export function parseAddress(text: unknown, role: string, anyPort: boolean = false): Address {
  const match = typeof text === 'string' ? /^(?:\[([\da-fA-F:.]+)\]|([\w.-]+))(?::(\d{1,5}))?$/.exec(text) : null
  const port = Number(match?.[3] ?? 0)
  if (match === null || port > 65535 || (port === 0 && !anyPort) || (match[1] !== undefined && !isIPv6(match[1]))) {
    throw invalid(`${role} must be a host and a port, as in "127.0.0.1:2222", but is ${describeValue(text)}.`)
  }
  return { host: match[1] ?? match[2], port }
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !(value instanceof Map) && !(value instanceof Promise)
}

function parseJob(job: string, tasks: unknown): TaskSpec[] {
  if (!/^[A-Za-z]\w*$/.test(job) || job === HOST_ADDRESS.job) {
    throw invalid(`A job's name is a word other than "${HOST_ADDRESS.job}", but got ${describeValue(job)}.`)
  }
  if (!isRecord(tasks) || !Object.keys(tasks).every((key) => /^(0|[1-9]\d{0,8})$/.test(key))) {
    throw invalid(`The job ${job} must be a list of addresses, ${EXAMPLE}, but is ${describeValue(tasks)}.`)
  }
  return Object.entries(tasks).map(([index, address]) => ({
    job,
    index: Number(index),
    ...parseAddress(address, `The address of task ${index} of ${job}`),
  }))
}

export function parseClusterSpec(spec: unknown): TaskSpec[] {
  if (!isRecord(spec) || Array.isArray(spec)) {
    throw invalid(`A cluster lists each job's addresses, ${EXAMPLE}, but got ${describeValue(spec)}.`)
  }
  const tasks = Object.entries(spec).flatMap(([job, addresses]) => parseJob(job, addresses))
  if (tasks.length === 0) throw invalid(`A cluster needs at least one task, ${EXAMPLE}.`)
  const addresses = tasks.map(formatAddress)
  const repeated = addresses.find((address, index) => addresses.indexOf(address) < index)
  if (repeated !== undefined) throw invalid(`Two tasks have the address ${repeated}. Give each a port of its own.`)
  return tasks
}

/** The `ServerDef` that makes a process the task `self`, which is one of `tasks`. */
export function encodeServer(
  tasks: readonly TaskSpec[],
  self: TaskSpec,
  config: ConfigProto = baseConfig(),
): Uint8Array {
  const job = [...new Set(tasks.map((task) => task.job))].map((name) => ({
    name,
    tasks: Object.fromEntries(
      tasks.filter((task) => task.job === name).map((task) => [task.index, formatAddress(task)]),
    ),
  }))
  const definition = { cluster: { job }, jobName: self.job, taskIndex: self.index, defaultSessionConfig: config }
  return serverDefs.encode({ ...definition, protocol: 'grpc' })
}
