/** Opens and closes TensorFlow's side of a connection to a cluster. */
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { connect } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { TapescopeError } from '../../../runtime/errors.ts'
import { hooks } from '../../../runtime/hooks.ts'
import { Engine } from '../engine.ts'
import { Command, Request } from '../message.ts'
import { baseConfig } from '../protos.ts'
import { trimMessage } from '../status.ts'
import { planListening } from './listening.ts'
import type { Settings } from './options.ts'
import { describeTask, encodeServer, taskName, type TaskSpec } from './spec.ts'

const RETRY_PAUSE_MS = 250
const GOODBYE_MS = 1000

/** Why nothing accepts a connection at the task's address, or undefined. TensorFlow's own error would not say which. */
export async function knock(task: TaskSpec, deadline: number): Promise<string | undefined> {
  const socket = connect({ host: task.host, port: task.port, autoSelectFamily: true }).on('error', () => {})
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(Math.ceil(Math.max(deadline - performance.now(), 1))) })
    return undefined
  } catch (error) {
    const { code, name } = error as NodeJS.ErrnoException
    const reasons: Record<string, string> = { ECONNREFUSED: 'nothing listens there', ENOTFOUND: 'the host is unknown' }
    return `${describeTask(task)} (${name === 'AbortError' ? 'no answer' : (reasons[code ?? ''] ?? code)})`
  } finally {
    socket.destroy()
  }
}

async function checkReachable(tasks: readonly TaskSpec[], deadline: number): Promise<void> {
  const absent = (await Promise.all(tasks.map((task) => knock(task, deadline)))).filter(Boolean)
  if (absent.length === 0) return
  const advice = 'Start each with "tapescope worker", or raise timeoutMs to wait longer.'
  throw new TapescopeError('UNAVAILABLE', `Cannot reach the worker ${absent.join(', nor ')}. ${advice}`)
}

async function handshake(tasks: readonly TaskSpec[], settings: Settings, deadline: number): Promise<Engine> {
  const { ip, port } = await planListening(settings.address, settings.listenEverywhere, 'listenEverywhere: true')
  // A worker drops the tensors of a client when another of the same name connects.
  const self = { job: `tapescope_${randomBytes(4).toString('hex')}`, index: 0, host: settings.address.host, port }
  // Without a leader in the client's own settings, collectives hang.
  const config = { deviceCount: { GPU: 0 }, experimental: { collectiveGroupLeader: taskName(tasks[0]) } }
  const loadingSince = performance.now()
  const engine = new Engine({ ...baseConfig(), ...config })
  try {
    const [joined, alone] = [[...tasks, self], [self]].map((members) =>
      encodeServer(members, self, { ...baseConfig(), experimental: config.experimental }),
    )
    const call = engine.host.start(
      new Request(Command.Connect).bytes(joined).bytes(alone).number(settings.keepAliveSeconds).text(ip),
    )
    // Loading the library is no fault of the workers.
    await engine.host.until(call, deadline + performance.now() - loadingSince)
    if (call.outcome === undefined) {
      const workers = tasks.map(describeTask).join(', ')
      const cause = `is frozen, or is no TensorFlow worker: there was no answer in ${settings.timeoutMs / 1000} s (timeoutMs)`
      throw new TapescopeError(
        'DEADLINE_EXCEEDED',
        `${tasks.length > 1 ? 'One of' : 'The worker'} ${workers} ${cause}.`,
      )
    }
    if (call.outcome instanceof TapescopeError) {
      throw new TapescopeError(call.outcome.code, `Cannot connect to the cluster: ${trimMessage(call.outcome.message)}`)
    }
    return engine
  } catch (error) {
    engine.host.end('it did not connect')
    await engine.host.exited()
    throw error
  }
}

/** Tries until it succeeds, the retries are used up or the time is. */
export async function connectEngine(tasks: readonly TaskSpec[], settings: Settings): Promise<Engine> {
  const deadline = performance.now() + settings.timeoutMs
  for (let attempt = 0; ; attempt++) {
    try {
      await checkReachable(tasks, deadline)
      return await handshake(tasks, settings, deadline)
    } catch (error) {
      const isPassing = error instanceof TapescopeError && error.code === 'UNAVAILABLE'
      if (!isPassing || attempt >= settings.retries || performance.now() + 2 * RETRY_PAUSE_MS > deadline) throw error
    }
    await sleep(RETRY_PAUSE_MS)
    hooks.poll?.()
  }
}

/** Throws what connecting would. If it fails halfway, the workers that did answer soon forget it. */
export async function tryConnecting(tasks: readonly TaskSpec[], settings: Settings): Promise<void> {
  const brief = { ...settings, keepAliveSeconds: 1, address: { ...settings.address, port: 0 } }
  disconnectEngine(await connectEngine(tasks, brief), 'it was only a trial')
}

/** Gives the workers a moment to hear that they can free this client's tensors. It is synchronous, to work at exit. */
export function disconnectEngine({ host }: Engine, reason: string): void {
  const call = host.start(new Request(Command.Close))
  host.pollUntil(() => call.outcome !== undefined, performance.now() + GOODBYE_MS)
  host.end(reason)
}
