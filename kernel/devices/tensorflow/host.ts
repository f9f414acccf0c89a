import { type ChildProcess, spawn } from 'node:child_process'
import { closeSync, readSync, writeSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { type ErrorCode, STATUS_CODES, TapescopeError } from '../../runtime/errors.ts'
import { hooks } from '../../runtime/hooks.ts'
import { environmentFor } from './library.ts'
import { link } from './link.ts'
import { NUMBER_BYTES, Reader, type Request } from './message.ts'

/** How often a wait looks up, for an interrupt or a deadline. */
const WAIT_SLICE_MS = 25
const LONGEST_TRANSFER = 2 ** 30
/** A longer reply gets a buffer of its own, which can become a tensor's storage. */
const LONGEST_POOLED_REPLY = 512

export type Outcome = Buffer | TapescopeError

/** A request on its way. */
export interface Call {
  readonly id: number
  outcome: Outcome | undefined
  /** Hears of the outcome when it is read, which happens only while somebody waits or polls. */
  onOutcome?: (outcome: Outcome) => void
}

export function resultOf({ outcome }: Call): Buffer {
  if (outcome instanceof TapescopeError) throw outcome
  return outcome!
}

/**
 * A child process that runs libtensorflow. Requests to it may overlap, and any wait for one may be given up, so nothing
 * that the library does can hang or crash this process. It ends when this process does.
 */
export class Host {
  /** Why it has ended. */
  endedBecause: string | undefined
  private readonly child: ChildProcess
  private readonly requests: number
  private readonly replies: number
  private readonly calls: Map<number, Call> = new Map()
  private readonly header: Buffer = Buffer.alloc(3 * NUMBER_BYTES)
  private nextId: number = 1

  constructor(library: string) {
    const { makePipe, hostProgram } = link()
    const [theirRequests, requests] = makePipe()
    const [replies, theirReplies] = makePipe()
    this.requests = requests
    this.replies = replies
    this.child = spawn(hostProgram, [], {
      stdio: ['ignore', 'inherit', 'inherit', theirRequests, theirReplies],
      env: environmentFor(library),
      windowsHide: true,
      // It must outlive a kill of this process's group for a moment, to take leave of its workers.
      detached: process.platform !== 'win32',
    })
    // A program that does not start closes the pipes, as one that crashes does.
    this.child.on('error', () => {}).unref()
    closeSync(theirRequests)
    closeSync(theirReplies)
  }

  get pid(): number | undefined {
    return this.child.pid
  }

  /** `blocks` lets later requests start at once, where otherwise they would first give this one a moment to finish. */
  start(request: Request, blocks: boolean = false): Call {
    const call: Call = { id: this.nextId++, outcome: undefined }
    this.calls.set(call.id, call)
    this.write(request.seal(call.id, blocks))
    if (this.endedBecause !== undefined) this.failCalls()
    return call
  }

  /** Sends a request whose outcome is of no interest. */
  tell(request: Request): void {
    this.write(request.seal(0, false))
  }

  /** Blocks until the call has its outcome. `whileWaiting` may throw, to give up. */
  wait(call: Call, whileWaiting?: () => void): void {
    while (call.outcome === undefined) {
      if (link().waitForInput(this.replies, WAIT_SLICE_MS)) this.receive()
      if (call.outcome !== undefined) return
      hooks.poll?.()
      whileWaiting?.()
    }
  }

  /** Lets the event loop run until the call has its outcome, or until `deadline` on the clock of `performance.now`. */
  async until(call: Call, deadline: number = Infinity): Promise<void> {
    for (let pause = 1; ; pause = Math.min(2 * pause, WAIT_SLICE_MS)) {
      this.poll()
      if (call.outcome !== undefined || performance.now() >= deadline) return
      await sleep(pause)
    }
  }

  /** Takes in the replies that have come. */
  poll(): void {
    while (this.endedBecause === undefined && link().waitForInput(this.replies, 0)) this.receive()
  }

  /** Blocks, and cannot be interrupted. */
  pollUntil(isDone: () => boolean, deadline: number): void {
    while (!isDone() && this.endedBecause === undefined && performance.now() < deadline) {
      if (link().waitForInput(this.replies, WAIT_SLICE_MS)) this.receive()
    }
  }

  call(request: Request): Buffer {
    const call = this.start(request)
    this.wait(call)
    return resultOf(call)
  }

  /** `reason` is a clause for the errors of all calls, now and later. */
  end(reason: string): void {
    if (this.endedBecause !== undefined) return
    this.endedBecause = reason
    this.child.kill('SIGKILL')
    closeSync(this.requests)
    closeSync(this.replies)
    this.failCalls()
  }

  /** Settles when an ended process has let go of its port. */
  async exited(): Promise<void> {
    while (this.child.pid !== undefined && this.child.exitCode === null && this.child.signalCode === null)
      await sleep(2)
  }

  private failCalls(): void {
    for (const id of this.calls.keys()) this.settle(id, new TapescopeError('UNAVAILABLE', `${this.endedBecause}.`))
  }

  private settle(id: number, outcome: Outcome): void {
    const call = this.calls.get(id)!
    this.calls.delete(id)
    call.outcome = outcome
    call.onOutcome?.(outcome)
  }

  private receive(): void {
    if (!this.transfer(readSync, this.replies, this.header)) return
    const fields = new Reader(this.header)
    const [id, code, length] = [fields.number(), fields.number(), fields.number()]
    let body: Buffer
    try {
      body = length > LONGEST_POOLED_REPLY ? Buffer.allocUnsafeSlow(length) : Buffer.allocUnsafe(length)
    } catch {
      return this.skip(id, length)
    }
    if (!this.transfer(readSync, this.replies, body)) return
    this.settle(id, code === 0 ? body : new TapescopeError(STATUS_CODES[code] as ErrorCode, body.toString()))
  }

  /** Reads past a reply that there is no room for, so that the next one can be found. */
  private skip(id: number, length: number): void {
    const piece = Buffer.allocUnsafeSlow(2 ** 20)
    for (let left = length; left > 0; left -= piece.length) {
      if (!this.transfer(readSync, this.replies, piece.subarray(0, left))) return
    }
    this.settle(id, new TapescopeError('RESOURCE_EXHAUSTED', `there is no memory here for ${length} bytes.`))
  }

  private write(pieces: readonly Uint8Array[]): void {
    for (const piece of pieces) this.transfer(writeSync, this.requests, piece)
  }

  /** False if the process has ended. */
  private transfer(
    move: (descriptor: number, bytes: Uint8Array, offset: number, length: number, position: null) => number,
    descriptor: number,
    bytes: Uint8Array,
  ): boolean {
    for (let done = 0; done < bytes.length && this.endedBecause === undefined;) {
      let moved = 0
      try {
        const rest = done === 0 ? bytes : bytes.subarray(done)
        moved = move(descriptor, rest, 0, Math.min(rest.length, LONGEST_TRANSFER), null)
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code === 'EINTR') continue
      }
      if (moved === 0) this.end("TensorFlow's process crashed or was killed")
      done += moved
    }
    return this.endedBecause === undefined
  }
}
