/**
 * The one connection that this process has to a cluster. Reconnecting always makes a new context in a new process,
 * because a context that TensorFlow has updated in place takes a worker down at its next collective.
 */
import { addDevice, removeDevice } from '../../../runtime/device-list.ts'
import { type DeviceSpec, parseDeviceSpec } from '../../../runtime/device-spec.ts'
import { TapescopeError } from '../../../runtime/errors.ts'
import { fetchElements, runOps } from '../calls.ts'
import { isOpaque, type Literal } from '../elements.ts'
import type { Engine } from '../engine.ts'
import { type Allocation, liveAllocations } from '../memory.ts'
import { connectEngine, disconnectEngine, tryConnecting } from './connect.ts'
import type { Settings } from './options.ts'
import { RemoteDevice } from './remote-device.ts'
import { isWorkerFailure, RemoteTask } from './remote-task.ts'
import type { TaskSpec } from './spec.ts'

const IDLE_CHECK_MS = 2000

export interface Connection {
  readonly engine: Engine
  readonly settings: Settings
  readonly tasks: readonly RemoteTask[]
  readonly devices: readonly RemoteDevice[]
  readonly idleTimer: NodeJS.Timeout
}

/** A device outlives its connections, so that its tensors and any parallel device over it work with the next. */
const everSeen = new Map<string, RemoteDevice>()
/** The elements of tensors that are between two connections. */
const inTransit = new Map<Allocation, Literal>()
let current: Connection | undefined

export function currentConnection(): Connection | undefined {
  return current
}

function devicesOf(engine: Engine, tasks: readonly RemoteTask[]): RemoteDevice[] {
  const names = engine.deviceNames()
  return tasks.flatMap((task) =>
    names.flatMap((name) => {
      const spec = parseDeviceSpec(name) as Required<DeviceSpec>
      if (spec.job !== task.spec.job || spec.task !== task.spec.index) return []
      const device = everSeen.get(name) ?? new RemoteDevice(spec, name, task)
      everSeen.set(name, device)
      device.task = task
      return [device]
    }),
  )
}

/** The tensors of a worker that is gone or frozen stay behind. */
async function fetchSurvivors({ engine, tasks }: Connection): Promise<void> {
  const answers = await Promise.all(tasks.map((task) => task.answersCheck()))
  const reachable = new Set<unknown>(tasks.filter((_, index) => answers[index]))
  for (const allocation of liveAllocations(engine)) {
    const { task } = allocation.device
    if (!reachable.has(task) || isOpaque(allocation.dtype)) continue
    try {
      inTransit.set(allocation, fetchElements(allocation))
    } catch (error) {
      if (!(error instanceof TapescopeError) || error.code === 'RESOURCE_EXHAUSTED') throw error
      if (isWorkerFailure(error)) reachable.delete(task)
    }
  }
}

function restoreSurvivors({ engine, devices }: Connection): void {
  for (const [allocation, elements] of inTransit) {
    const { device, id } = allocation
    if (devices.includes(device as RemoteDevice)) {
      runOps([{ device, def: device.definitionOf('Identity'), inputs: [elements], attrs: {}, id }])
      allocation.engine = engine
    }
    inTransit.delete(allocation)
  }
}

function hangUp({ engine, idleTimer }: Connection, reason: string): void {
  clearInterval(idleTimer)
  disconnectEngine(engine, reason)
}

function hangUpAtExit(): void {
  if (current !== undefined) hangUp(current, 'the program ended')
}

function establish(engine: Engine, specs: readonly TaskSpec[], settings: Settings): Connection {
  const tasks = specs.map((spec) => new RemoteTask(spec, engine, settings.timeoutMs))
  const devices = devicesOf(engine, tasks)
  const idleTimer = setInterval(() => {
    engine.host.poll()
    for (const task of tasks) task.checkWhileIdle()
  }, IDLE_CHECK_MS).unref()
  const earlier = current?.devices ?? []
  for (const device of earlier) if (!devices.includes(device)) removeDevice(device)
  for (const device of devices) if (!earlier.includes(device)) addDevice(device)
  if (current === undefined) process.once('exit', hangUpAtExit)
  return (current = { engine, settings, tasks, devices, idleTimer })
}

/**
 * Connects, and carries the tensors of the connection before over to the workers of the same name. That one must end
 * first: a worker learns who its peers in collectives are only from a client that finds no other there.
 */
export async function reconnect(specs: readonly TaskSpec[], settings: Settings): Promise<void> {
  const previous = current
  if (previous !== undefined && previous.engine.host.endedBecause === undefined) {
    await tryConnecting(specs, settings)
    await fetchSurvivors(previous)
    hangUp(previous, 'reconnecting failed')
    await previous.engine.host.exited()
  } else clearInterval(previous?.idleTimer)
  const engine = await connectEngine(specs, settings)
  try {
    const next = establish(engine, specs, settings)
    if (previous !== undefined) previous.engine.host.endedBecause = 'it is no longer in the cluster'
    restoreSurvivors(next)
  } finally {
    if (current?.engine !== engine) disconnectEngine(engine, 'reconnecting failed')
  }
}

export async function disconnect(): Promise<void> {
  const closing = current
  if (closing === undefined) return
  current = undefined
  process.off('exit', hangUpAtExit)
  inTransit.clear()
  closing.devices.forEach(removeDevice)
  hangUp(closing, 'the cluster was closed')
  await closing.engine.host.exited()
}
