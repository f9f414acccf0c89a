import { setTimeout as sleep } from 'node:timers/promises'
import type { DeviceHealth } from '../../../runtime/device.ts'
import { TapescopeError } from '../../../runtime/errors.ts'
import type { Task } from '../calls.ts'
import type { Engine } from '../engine.ts'
import type { Call, Outcome } from '../host.ts'
import { Command, Reader, Request } from '../message.ts'
import { knock } from './connect.ts'
import { describeTask, formatAddress, taskName, type TaskSpec } from './spec.ts'

const RECONNECT = 'call cluster.update(spec) or tf.connectCluster(spec).'
/** How many health checks fit in one timeout, while a call is under way. */
const CHECKS_PER_TIMEOUT = 8
const REDIAL_MS = 2000

/**
 * A worker, as one connection sees it. TensorFlow waits for a frozen worker forever, and a deadline on each op would cut
 * off the slow ones. So a call may take any time, as long as the worker keeps answering health checks.
 */
export class RemoteTask implements Task {
  readonly spec: TaskSpec
  private readonly connected: Engine
  readonly timeoutMs: number
  private state: DeviceHealth['state'] = 'alive'
  private lastHeard: number = performance.now()
  private check: { readonly call: Call; readonly since: number } | undefined
  private passedLastCheck: boolean = true

  constructor(spec: TaskSpec, engine: Engine, timeoutMs: number) {
    this.spec = spec
    this.connected = engine
    this.timeoutMs = timeoutMs
  }

  engine(): Engine {
    const { host } = this.connected
    if (this.state === 'unresponsive') host.poll()
    if (host.endedBecause !== undefined) throw this.disconnected()
    // The wait was spent once already. The check that is still out will tell when the worker thaws.
    if (this.state === 'unresponsive') throw this.silence()
    return this.connected
  }

  checkProgress(since: number): void {
    const silentMs = performance.now() - Math.max(since, this.lastHeard)
    if (silentMs > this.timeoutMs / CHECKS_PER_TIMEOUT) this.startCheck()
    if (silentMs <= this.timeoutMs) return
    if (!this.passedLastCheck && this.state === 'lost') throw this.unreachable()
    this.state = 'unresponsive'
    throw this.silence()
  }

  answered(): void {
    this.state = 'alive'
    this.lastHeard = performance.now()
  }

  explain({ code, message }: TapescopeError, isAlone: boolean): TapescopeError | undefined {
    if (this.connected.host.endedBecause !== undefined) return this.disconnected()
    if (!isAlone && !new RegExp(`remote target ${taskName(this.spec)}\\b`).test(message)) return undefined
    const hasForgotten = /Unable to find a context_id/.test(message)
    if (code !== 'UNAVAILABLE' && !hasForgotten) return undefined
    this.state = 'lost'
    if (!hasForgotten) return this.unreachable()
    const cause = 'was restarted, or heard nothing from here for keepAliveSeconds, and has lost its tensors'
    return new TapescopeError('UNAVAILABLE', `The worker ${describeTask(this.spec)} ${cause}. To go on, ${RECONNECT}`)
  }

  describeLoss(): string {
    return `The tensor was lost with an earlier connection to the worker ${describeTask(this.spec)}. Make it again.`
  }

  health(): DeviceHealth {
    const address = formatAddress(this.spec)
    const ended = this.connected.host.endedBecause
    if (ended !== undefined) return { state: 'lost', address, detail: `Disconnected: ${ended}.` }
    const details = {
      alive: undefined,
      unresponsive: `No answer for over ${this.timeoutMs / 1000} s.`,
      lost: this.passedLastCheck ? 'It answers again. Reconnect with cluster.update(spec).' : 'It cannot be reached.',
    }
    return { state: this.state, address, detail: details[this.state] }
  }

  /** Keeps `health` current while nothing runs. Replies must have been polled just before. */
  checkWhileIdle(): void {
    if (this.check !== undefined && performance.now() - this.check.since > this.timeoutMs) this.state = 'unresponsive'
    this.startCheck()
  }

  /** Like `answersCheck`, but it allows for gRPC, which does not dial an address again soon after it has failed. */
  async isAlive(): Promise<boolean> {
    const deadline = performance.now() + Math.min(REDIAL_MS, this.timeoutMs)
    while (!(await this.answersCheck())) {
      if (performance.now() > deadline || (await knock(this.spec, deadline)) !== undefined) return false
      await sleep(REDIAL_MS / 20)
    }
    return true
  }

  async answersCheck(): Promise<boolean> {
    // The answer to a check that went out earlier may be stale.
    this.connected.host.poll()
    const { call, since } = this.startCheck()
    await this.connected.host.until(call, since + this.timeoutMs)
    if (call.outcome === undefined) this.state = 'unresponsive'
    return passes(call.outcome)
  }

  private startCheck(): { call: Call; since: number } {
    if (this.check !== undefined) return this.check
    const call = this.connected.host.start(new Request(Command.CheckAlive).text(taskName(this.spec)), true)
    call.onOutcome = (outcome) => {
      this.check = undefined
      this.passedLastCheck = passes(outcome)
      if (!this.passedLastCheck) this.state = 'lost'
      else {
        this.lastHeard = performance.now()
        if (this.state === 'unresponsive') this.state = 'alive'
      }
    }
    return (this.check = { call, since: performance.now() })
  }

  private unreachable(): TapescopeError {
    const worker = `The worker ${describeTask(this.spec)}`
    return new TapescopeError('UNAVAILABLE', `${worker} cannot be reached. Once it runs again, ${RECONNECT}`)
  }

  private silence(): TapescopeError {
    return new TapescopeError(
      'DEADLINE_EXCEEDED',
      `The worker ${describeTask(this.spec)} has not answered for ${this.timeoutMs / 1000} s (timeoutMs). ` +
        `If it wakes up, ops run again. If you restart it, ${RECONNECT}`,
    )
  }

  private disconnected(): TapescopeError {
    const reason = this.connected.host.endedBecause!
    const message = `There is no connection to the worker ${describeTask(this.spec)}: ${reason}.`
    return new TapescopeError('UNAVAILABLE', `${message} Its tensors are lost. To go on, call tf.connectCluster(spec).`)
  }
}

export function isWorkerFailure({ code }: TapescopeError): boolean {
  return code === 'UNAVAILABLE' || code === 'DEADLINE_EXCEEDED'
}

function passes(outcome: Outcome | undefined): boolean {
  return outcome instanceof Buffer && new Reader(outcome).number() === 1
}
