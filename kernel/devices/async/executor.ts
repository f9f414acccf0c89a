import { describeValue, invalid, TapescopeError } from '../../runtime/errors.ts'
import { checkOptions } from '../../runtime/options.ts'
import { queuedWork, type Runner, settledContents, withRunner } from '../../runtime/runner.ts'
import { runSynchronously } from '../../runtime/scope.ts'
import { AsyncRunner } from './async-runner.ts'
import { busyQueues, cancelled } from './job-queue.ts'

export interface ExecutorOptions {
  /** Queues ops on a native thread, so that their calls return before they have run. */
  readonly async?: boolean
  /** A call returns only once fewer than this many ops are unfinished. The default, 0, sets no limit. */
  readonly inFlightLimit?: number
}

/** Checks the options that an executor and a parallel device share, and fills in their defaults. */
export function executorSettings(caller: string, options: ExecutorOptions): Required<ExecutorOptions> {
  checkOptions(caller, options, ['async', 'inFlightLimit'])
  const { async = false, inFlightLimit = 0 } = options
  if (typeof async !== 'boolean') throw invalid(`${caller}: async must be true or false, not ${describeValue(async)}.`)
  if (!Number.isSafeInteger(inFlightLimit) || inFlightLimit < 0) {
    throw invalid(`${caller}: inFlightLimit must be a count, or 0 for no limit, not ${describeValue(inFlightLimit)}.`)
  }
  return { async, inFlightLimit }
}

/** Decides when the ops inside `tf.withExecutor` run. */
export class Executor {
  /** Whether calls return before their ops have run. */
  readonly async: boolean
  /** @internal */
  readonly runner: Runner
  private readonly queued: AsyncRunner | undefined
  private isCancelled: boolean = false

  constructor(options: ExecutorOptions = {}) {
    const { async, inFlightLimit } = executorSettings('tf.Executor', options)
    this.async = async
    this.queued = async ? new AsyncRunner(inFlightLimit) : undefined
    this.runner = this.queued ?? {
      run: (device, op, inputs, attrs) => {
        if (this.isCancelled && typeof op.definition.kernel === 'object') throw cancelled()
        return device.execute(op, inputs, attrs)
      },
      assign: (_, value) => settledContents(value),
      startFunction: () => {
        if (this.isCancelled) throw cancelled('The traced function did not start: ')
      },
    }
  }

  /** How many queued ops and assignments have not finished. */
  get pending(): number {
    this.queued?.queue.collect()
    return this.queued?.queue.unfinished ?? 0
  }

  /** Resolves once everything queued so far has run. It rejects with the executor's error until that is cleared. */
  async wait(): Promise<void> {
    const queue = this.queued?.queue
    await queue?.finished(queue.last)
    if (queue?.failure !== undefined) throw queue.report(queue.failure)
  }

  /** Waits for what is queued, and forgets its error so that new ops run. Poisoned tensors stay poisoned. */
  clearError(): void {
    const queue = this.queued?.queue
    queue?.tryFinish(queue.last)
    queue?.clearFailure()
  }

  /** Stops, with CANCELLED, the user-defined op that is waiting, and later ones and traced functions. Built-in kernels still run. */
  cancel(): void {
    this.isCancelled = true
    this.queued?.queue.cancel()
  }

  /** A function that was given a tensor with no shape may find fault with it. The cause is the op that made it. @internal */
  causeOf(error: unknown): unknown {
    const { queued } = this
    if (!queued?.hasShapeless || !(error instanceof TapescopeError)) return error
    const { queue } = queued
    queue.tryFinish(queue.last)
    queued.hasShapeless = false
    return queue.failure === undefined || queue.isFailureReported ? error : queue.report(queue.failure)
  }
}

/** Runs the ops of `body` on an executor, and returns what `body` returns. */
export function withExecutor<T>(executor: Executor, body: () => T): T {
  if (!(executor instanceof Executor)) {
    throw invalid(`tf.withExecutor takes a new tf.Executor({ async: true }) first, but got ${describeValue(executor)}.`)
  }
  try {
    return withRunner(executor.runner, () => runSynchronously('tf.withExecutor', body))
  } catch (error) {
    throw executor.causeOf(error)
  }
}

/** Waits for every executor and parallel device. It rejects with the first error among them, and clears them all. */
export async function asyncWait(): Promise<void> {
  const queues = [...busyQueues]
  await Promise.all(queues.map((queue) => queue.finished(queue.last)))
  const failures = queues.flatMap((queue) => queue.failure ?? [])
  for (const queue of queues) queue.clearFailure()
  if (failures.length > 0) throw mostTelling(failures)
}

/** Any error says more than the CANCELLED that it caused. */
export function mostTelling(errors: readonly Error[]): Error {
  return errors.find((error) => !(error instanceof TapescopeError && error.code === 'CANCELLED')) ?? errors[0]
}

queuedWork.finish = (onlyCallbacks) => {
  for (const queue of busyQueues) if (queue.hasCallbacks || !onlyCallbacks) queue.tryFinish(queue.last)
}

queuedWork.abandon = () => {
  for (const queue of busyQueues) queue.abandon(new TapescopeError('CANCELLED', 'the run was interrupted.'))
}

process.on('exit', () => {
  for (const queue of busyQueues) {
    queue.collect()
    if (queue.failure === undefined || queue.isFailureReported) continue
    console.warn(`A queued op failed, and nothing waited for it. ${queue.failure.message}`)
  }
})
