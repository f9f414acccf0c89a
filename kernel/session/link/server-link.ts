import { join } from 'node:path'
import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from 'node:worker_threads'
import { PACKAGE_ROOT } from '../../runtime/package-root.ts'
import type { KernelCommand, KernelEvent } from '../../../shared/protocol/kernel.ts'
import { callOffForceStop } from './force-stop.ts'
import { encodeFrame } from './frames.ts'

const RELAY = join(PACKAGE_ROOT, 'dist', 'kernel', 'session', 'link', 'relay.js')
/** How often a kernel sends the output that it has been holding. */
export const TICK_MS = 60

/** A cell that outruns the server waits here. The server never waits for a browser, so no browser stalls a cell. */
const MAX_UNSENT_BYTES = 16 * 1024 * 1024
const DRAIN_TIMEOUT_MS = 2000

export function asksToStop(command: KernelCommand): boolean {
  return command.type === 'interrupt' || (command.type === 'debug' && command.command.type === 'stop-evaluating')
}

export interface RelaySettings {
  readonly port: MessagePort
  readonly attention: Int32Array
  readonly unheardStops: Int32Array
  readonly forceStop: Int32Array
  readonly unsentBytes: Int32Array
  readonly tickMs: number
}

function sharedInteger(): Int32Array {
  return new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT))
}

/** The main thread's end of the link to the server. Nothing here needs the event loop to turn. */
export class ServerLink {
  /** Set when a command is waiting, and at each tick. */
  readonly attention: Int32Array = sharedInteger()
  /** How many of the waiting commands ask to stop. */
  readonly unheardStops: Int32Array = sharedInteger()
  /** For ./force-stop.ts. */
  readonly forceStop: Int32Array = sharedInteger()
  private readonly unsentBytes: Int32Array = sharedInteger()
  private readonly port: MessagePort

  constructor() {
    const { port1, port2 } = new MessageChannel()
    this.port = port1
    const { attention, unheardStops, forceStop, unsentBytes } = this
    const workerData: RelaySettings = { port: port2, attention, unheardStops, forceStop, unsentBytes, tickMs: TICK_MS }
    new Worker(RELAY, { workerData, transferList: [port2] }).on('error', (error) => {
      console.error(error)
      process.exit(1)
    })
  }

  send(event: KernelEvent): void {
    const frame = encodeFrame(event)
    this.waitUntilUnsent(MAX_UNSENT_BYTES, Infinity)
    Atomics.add(this.unsentBytes, 0, frame.length)
    this.port.postMessage(frame, [frame.buffer])
  }

  /** Commands arrive here while the thread is idle. */
  listen(handle: (command: KernelCommand) => void): void {
    this.port.on('message', (command: KernelCommand) => handle(this.heard(command)))
  }

  /** Takes the commands that are waiting, from the middle of running code. */
  poll(handle: (command: KernelCommand) => void): void {
    for (let next; (next = receiveMessageOnPort(this.port));) handle(this.heard(next.message as KernelCommand))
  }

  /** Blocks, using no CPU, until a command may be waiting. Call `poll` before it and after it. */
  sleep(): void {
    Atomics.wait(this.attention, 0, 0)
    Atomics.store(this.attention, 0, 0)
  }

  /** Blocks until everything has reached the pipe. */
  drain(): void {
    this.waitUntilUnsent(0, DRAIN_TIMEOUT_MS)
  }

  private heard(command: KernelCommand): KernelCommand {
    if (asksToStop(command)) Atomics.sub(this.unheardStops, 0, 1)
    if (command.type === 'interrupt') callOffForceStop(this.forceStop)
    return command
  }

  private waitUntilUnsent(limit: number, timeoutMs: number): void {
    for (let unsent; (unsent = Atomics.load(this.unsentBytes, 0)) > limit;) {
      if (Atomics.wait(this.unsentBytes, 0, unsent, timeoutMs) === 'timed-out') return
    }
  }
}
