import { inspect } from 'node:util'
import { parseDeviceSpec } from '../../../runtime/device-spec.ts'
import { badState, describeValue, invalid } from '../../../runtime/errors.ts'
import { findLibrary } from '../library.ts'
import { link } from '../link.ts'
import { type Connection, currentConnection, disconnect, reconnect } from './connection.ts'
import { type ClusterOptions, type Settings, settingsOf } from './options.ts'
import type { RemoteTask } from './remote-task.ts'
import { type ClusterSpec, describeTask, parseClusterSpec } from './spec.ts'

/** A connection to TensorFlow workers, from `tf.connectCluster`. */
export interface Cluster {
  /** The full names of the workers' devices. */
  readonly devices: string[]
  /**
   * Whether the worker answers within the timeout. `task` is a name such as `'/job:worker/task:1'`, or a task's index if
   * there is one job. A worker that was restarted answers, but needs `update` before it runs ops.
   */
  checkAlive(task: string | number): Promise<boolean>
  /**
   * Connects again, to the same tasks or to others. The tensors of workers that stay and still run are kept. If it
   * fails, it can be called again.
   */
  update(spec?: ClusterSpec): Promise<void>
  /** Frees the workers' tensors and removes their devices. The workers keep running. */
  close(): Promise<void>
}

/** The cluster that owns the connection. */
let owner: Cluster | undefined
let changing: Promise<unknown> | undefined

/** Changes to the connection take turns. With none under way, this one starts at once. */
function inTurn<T>(change: () => Promise<T>): Promise<T> {
  const result = changing === undefined ? change() : changing.then(change)
  const settled = result
    .catch(() => {})
    .then(() => {
      if (changing === settled) changing = undefined
    })
  changing = settled
  return result
}

function findTask({ tasks }: Connection, name: string | number): RemoteTask {
  const { job, task } = typeof name === 'number' ? { job: undefined, task: name } : parseDeviceSpec(name)
  const matches = tasks.filter(({ spec }) => spec.job === (job ?? spec.job) && spec.index === (task ?? spec.index))
  if (matches.length === 1 && (job ?? task) !== undefined) return matches[0]
  const known = tasks.map(({ spec }) => describeTask(spec)).join(', ')
  throw invalid(`${describeValue(name)} does not name one task of the cluster, which has ${known}.`)
}

class OpenCluster implements Cluster {
  readonly #settings: Settings

  constructor(settings: Settings) {
    this.#settings = settings
  }

  get devices(): string[] {
    return owner === this ? currentConnection()!.devices.map(({ name }) => name) : []
  }

  async checkAlive(task: string | number): Promise<boolean> {
    await changing
    return findTask(this.#connection(), task).isAlive()
  }

  async update(spec?: ClusterSpec): Promise<void> {
    const given = spec === undefined ? undefined : parseClusterSpec(spec)
    await inTurn(async () => {
      const { tasks } = this.#connection()
      await reconnect(given ?? tasks.map((task) => task.spec), this.#settings)
    })
  }

  close(): Promise<void> {
    return inTurn(async () => {
      if (owner !== this) return
      owner = undefined
      await disconnect()
    })
  }

  [inspect.custom](): string {
    if (owner !== this) return 'Cluster (closed)'
    const lines = this.#connection().tasks.map((task) => `  ${describeTask(task.spec)}: ${task.health().state}`)
    return ['Cluster', ...lines].join('\n')
  }

  #connection(): Connection {
    if (owner === this) return currentConnection()!
    throw badState('This cluster was closed, or a later tf.connectCluster took its place. Use the one that it returns.')
  }
}

/**
 * Connects to TensorFlow workers, and adds their devices. It needs libtensorflow. There is one cluster at a time: calling
 * this again, as running a cell again does, takes over the connection and its tensors.
 *
 * ```ts
 * const cluster = await tf.connectCluster({ worker: ['127.0.0.1:2222', '127.0.0.1:2223'] })
 * const y = tf.device('/job:worker/task:1', () => x.matMul(x))
 * ```
 */
export async function connectCluster(spec: ClusterSpec, options: ClusterOptions = {}): Promise<Cluster> {
  const tasks = parseClusterSpec(spec)
  const settings = settingsOf(options)
  // A missing library is reported, and the link built, before the clock starts.
  findLibrary()
  link()
  return inTurn(async () => {
    await reconnect(tasks, settings)
    return (owner = new OpenCluster(settings))
  })
}
