import { TapescopeError } from '../../runtime/errors.ts'
import { hooks } from '../../runtime/hooks.ts'
import { errorOf } from '../../runtime/native/launch.ts'
import type { Job } from './job.ts'
import { awaitQueues, listenToQueues, NativeQueue } from './native-queue.ts'

/** How often a blocked thread looks for an interrupt. */
const POLL_MS = 10
/** Finished jobs are cut from the front of the list in batches of at least this many. */
const TRIM_COUNT = 256

/** The queues with unfinished jobs or an error. Being listed keeps them, and so their jobs' storage, alive. */
export const busyQueues: Set<JobQueue> = new Set()

function hearNews(): void {
  for (const queue of busyQueues) queue.hearNews()
}

let isListening = false

/** A wait that could never end was refused. That is no failure of any op. */
export class CannotBlock extends TapescopeError {}

interface Waiter {
  readonly job: Job
  readonly resolve: () => void
}

/**
 * Runs jobs in order on a native thread. A failure discards the jobs behind it. It refuses new ones only once the
 * program could know of it, through a read, a wait or a turn of the event loop, so no race decides which call throws.
 */
export class JobQueue {
  /** The first failure since it was last cleared. */
  failure: Error | undefined = undefined
  /** New calls throw the failure. */
  isFailureKnown: boolean = false
  /** The failure has been thrown at the program. */
  isFailureReported: boolean = false
  /** The synchronous part of one of this queue's callbacks is running. */
  isCallingBack: boolean = false
  isCancelled: boolean = false
  onFailure: (() => void) | undefined = undefined
  private readonly native: NativeQueue
  /** Until the failure is cleared, a callback that would wait is cancelled. */
  private refusesToWait: boolean = false
  /** From `head` on, the unfinished jobs. */
  private jobs: Job[] = []
  private head: number = 0
  private serials: number = 0
  private callbacks: number = 0
  /** A job is known to fail, so neither it nor those behind it went to the thread. */
  private isDoomed: boolean = false
  /** The callback that has started and not ended, and what stops it. */
  private running: { readonly job: Job; readonly abort: AbortController } | undefined = undefined
  private waiters: Waiter[] = []

  constructor() {
    if (!isListening) listenToQueues(hearNews)
    isListening = true
    this.native = new NativeQueue()
  }

  get unfinished(): number {
    return this.jobs.length - this.head
  }

  get last(): Job | undefined {
    return this.unfinished > 0 ? this.jobs.at(-1) : undefined
  }

  get hasCallbacks(): boolean {
    return this.callbacks > 0
  }

  /** Only the event loop can move it on. */
  get isBlocked(): boolean {
    return this.running !== undefined
  }

  push(job: Job): void {
    job.serial = ++this.serials
    if (this.failure !== undefined) return job.fail(this.failure, 'discarded')
    const { launches, callback } = job.work!
    try {
      if (job.error === undefined && !this.isDoomed) this.native.submit(launches, callback !== undefined)
    } catch (error) {
      job.error = job.explain(error)
    }
    this.isDoomed ||= job.error !== undefined
    this.jobs.push(job)
    busyQueues.add(this)
    if (callback !== undefined && this.callbacks++ === 0) keepProcessAlive()
    this.collect()
  }

  /** Throws the failure at a new call, if the program could know of it. */
  checkAccepts(): void {
    if (this.isFailureKnown) throw this.report(this.failure!)
  }

  /** Notes that an error is about to be thrown at the program. */
  report(error: Error): Error {
    if (error === this.failure) this.isFailureKnown = this.isFailureReported = true
    return error
  }

  clearFailure(): void {
    this.failure = undefined
    this.isFailureKnown = this.isFailureReported = this.refusesToWait = false
    if (this.unfinished === 0) busyQueues.delete(this)
  }

  /** Blocks until the job is over, and says whether it is: it cannot be while a callback waits for a promise. */
  tryFinish(job: Job | undefined): boolean {
    while (job?.isQueued) {
      this.advance()
      if (!job.isQueued) break
      if (this.isBlocked) return false
      this.native.wait(job.serial - this.jobs[this.head].serial + 1, POLL_MS)
      this.advance()
      if (job.isQueued) hooks.poll?.()
    }
    return true
  }

  finish(job: Job | undefined): void {
    if (this.tryFinish(job)) return
    const name = this.running!.job.work?.call?.op.name
    throw new CannotBlock(
      'FAILED_PRECONDITION',
      this.isCallingBack
        ? `The compute function of ${name} needs a result that is queued behind it. Pass it in as an input.`
        : `This has to wait for ${name}, which waits for a promise, and blocking would keep that from settling. ` +
            'Use await t.data() or await executor.wait() first.',
    )
  }

  /** Blocks until fewer than `limit` jobs are unfinished. */
  finishUntilBelow(limit: number): void {
    if (this.unfinished >= limit) this.finish(this.jobs.at(-limit))
  }

  /** Resolves once the job is over, whether it failed or not. */
  finished(job: Job | undefined): Promise<void> {
    if (!job?.isQueued) return Promise.resolve()
    return new Promise((resolve) => {
      this.waiters.push({ job, resolve })
      this.hearNews()
    })
  }

  /** Stops the callback that is waiting, and every one that has not started, for good. */
  cancel(): void {
    this.isCancelled = true
    this.stopBlocking()
  }

  /** Cancels the callback that is waiting, and any that comes to wait before the failure is cleared. */
  stopBlocking(): void {
    this.refusesToWait = true
    if (this.running !== undefined && !this.isCallingBack) this.failFirst(this.cancellation())
  }

  private cancellation(): Error {
    return this.isCancelled ? cancelled() : new TapescopeError('CANCELLED', 'an op on another component failed.')
  }

  /** Drops every unfinished job, even a kernel in mid-run. Their outputs are poisoned, and the queue stays usable. */
  abandon(error: Error): void {
    this.native.discard()
    this.collect()
    if (this.unfinished === 0) return
    const { onFailure } = this
    this.onFailure = undefined
    this.failFirst(error)
    this.onFailure = onFailure
    this.clearFailure()
  }

  /** Called from the event loop. */
  hearNews(): void {
    this.advance()
    if (this.failure !== undefined) this.isFailureKnown = true
    const soonest = this.waiters.reduce((least, { job }) => Math.min(least, job.serial), Infinity)
    if (soonest < Infinity && !this.isBlocked) this.native.tellAfter(soonest - this.jobs[this.head].serial + 1)
    keepProcessAlive()
  }

  /** Whether somebody depends on news from the thread. Ops that nobody waits for do not delay an exit. */
  get needsNews(): boolean {
    return (this.waiters.length > 0 || this.hasCallbacks) && !this.isBlocked
  }

  /** Takes in what the thread has done, and says whether it is waiting for a callback. */
  collect(): boolean {
    if (this.unfinished === 0) return false
    const progress = this.native.collect()
    const times = progress?.times ?? []
    for (let index = 0; index < times.length; index += 2) this.takeFirst().succeed(times[index], times[index + 1])
    if (progress?.failure !== undefined) this.failFirst(errorOf(progress.failure))
    else if (this.jobs[this.head]?.error !== undefined) this.failFirst(this.jobs[this.head].error)
    else if (times.length > 0) this.tidy()
    return progress?.isPaused ?? false
  }

  private advance(): void {
    while (this.collect() && this.running === undefined) this.callBack(this.jobs[this.head])
  }

  private callBack(job: Job): void {
    if (this.isCancelled) return this.failFirst(cancelled())
    const running = (this.running = { job, abort: new AbortController() })
    const end = (failure?: { error: unknown }): void => {
      // A callback that was cancelled or abandoned may still settle, long after the queue has moved on.
      if (this.running !== running) return
      if (failure !== undefined) return this.failFirst(failure.error)
      this.running = undefined
      this.native.resume()
    }
    let result
    this.isCallingBack = true
    try {
      result = job.work!.callback!(running.abort.signal)
    } catch (error) {
      return end({ error })
    } finally {
      this.isCallingBack = false
    }
    if (result === undefined) return end()
    void result
      .then(
        () => end(),
        (error: unknown) => end({ error }),
      )
      .then(() => this.hearNews())
    if (this.refusesToWait) end({ error: this.cancellation() })
  }

  private takeFirst(): Job {
    const job = this.jobs[this.head++]
    if (job.work!.callback !== undefined && --this.callbacks === 0) keepProcessAlive()
    return job
  }

  private failFirst(thrown: unknown): void {
    this.native.discard()
    const { running } = this
    this.running = undefined
    const first = this.takeFirst()
    const error = first.explain(thrown)
    first.fail(error, 'failed')
    while (this.unfinished > 0) this.takeFirst().fail(error, 'discarded')
    this.failure = error
    this.isDoomed = false
    this.tidy()
    running?.abort.abort(error)
    this.onFailure?.()
  }

  private tidy(): void {
    if (this.unfinished === 0 || this.head > Math.max(TRIM_COUNT, this.unfinished)) {
      this.jobs = this.jobs.slice(this.head)
      this.head = 0
    }
    if (this.unfinished === 0 && this.failure === undefined) busyQueues.delete(this)
    if (this.waiters.length === 0) return
    for (const { job, resolve } of this.waiters) if (!job.isQueued) resolve()
    this.waiters = this.waiters.filter(({ job }) => job.isQueued)
    keepProcessAlive()
  }
}

export function cancelled(lead: string = ''): TapescopeError {
  return new TapescopeError('CANCELLED', `${lead}its executor was cancelled. Make a new tf.Executor to run it.`)
}

function keepProcessAlive(): void {
  awaitQueues([...busyQueues].some((queue) => queue.needsNews))
}
