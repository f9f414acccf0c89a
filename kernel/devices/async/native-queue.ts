/** The addon's queues, each with a thread of its own. */
import { performance } from 'node:perf_hooks'
import { addon } from '../../runtime/native/addon.ts'
import { describeLaunch, errorOf, type Launch, type NativeFailure } from '../../runtime/native/launch.ts'

const { queues } = addon

export interface Progress {
  /** The start and the end of each task that has finished since the last look, on `performance.now()`'s clock. */
  readonly times: readonly number[]
  /** The next task is a callback, and its turn has come. */
  readonly isPaused: boolean
  /** The next task failed, and the queue stands still until `discard`. */
  readonly failure?: NativeFailure
}

const closer = new FinalizationRegistry<number>((id) => queues.close(id))
const clockOffset = -queues.now() + performance.now()

function check(result: unknown): void {
  if (result !== undefined) throw errorOf(result as NativeFailure)
}

/** Names the function that the event loop calls when any queue has news. It comes before the first queue. */
export function listenToQueues(listener: () => void): void {
  queues.listen(listener)
}

/** Whether the process stays alive until the listener is called. */
export function awaitQueues(isAwaited: boolean): void {
  queues.keepAlive(isAwaited)
}

/** Whoever submits launches keeps them, and so their storage, until they have finished or been discarded. */
export class NativeQueue {
  private readonly id: number = queues.open()

  constructor() {
    closer.register(this, this.id)
  }

  submit(launches: readonly Launch[], isCallback: boolean): void {
    for (const { kernel, inputs, outputs, parameters } of launches) {
      describeLaunch(kernel, inputs, outputs, parameters)
      check(queues.stage(...inputs.map(({ storage }) => storage), ...outputs.map(({ storage }) => storage)))
    }
    check(queues.submit(this.id, isCallback))
  }

  /** Blocks until `count` more tasks have finished, the queue can go no further, or the time is up. */
  wait(count: number, timeoutMs: number): void {
    check(queues.wait(this.id, count, timeoutMs))
  }

  /** The listener always hears of a queue that stops. This has it hear after `count` more tasks too. */
  tellAfter(count: number): void {
    check(queues.tellAfter(this.id, count))
  }

  collect(): Progress | undefined {
    const progress = queues.collect(this.id) as Progress | undefined
    return progress && { ...progress, times: progress.times.map((time) => time + clockOffset) }
  }

  resume(): void {
    check(queues.resume(this.id))
  }

  /** Stops the running task and drops the rest. Once it returns, the thread touches none of their storage. */
  discard(): void {
    check(queues.discard(this.id))
  }
}
