import type { Device } from '../../runtime/device.ts'
import { unobserved } from '../../runtime/dispatch.ts'
import { badState, CallSite } from '../../runtime/errors.ts'
import type { Attrs, Op } from '../../runtime/op.ts'
import { onDevice } from '../../runtime/placement.ts'
import { withRunner } from '../../runtime/runner.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { AsyncRunner } from '../async/async-runner.ts'
import { type ExecutorOptions, mostTelling } from '../async/executor.ts'
import type { JobQueue } from '../async/job-queue.ts'

/** An executor, and so a thread, for each component of a parallel device. */
export class ComponentThreads {
  private readonly components: readonly Device[]
  private readonly isAsync: boolean
  private readonly runners: readonly AsyncRunner[]
  private readonly queues: readonly JobQueue[]

  constructor(components: readonly Device[], { async, inFlightLimit }: Required<ExecutorOptions>) {
    this.components = components
    this.isAsync = async
    this.runners = components.map(() => new AsyncRunner(async ? inFlightLimit : 0))
    this.queues = this.runners.map(({ queue }) => queue)
    for (const queue of this.queues) queue.onFailure = () => this.queues.forEach((sibling) => sibling.stopBlocking())
  }

  /** Runs an op on every component, each with its own inputs. `around` is wrapped about each component's call. */
  run(
    op: Op,
    inputsOf: (index: number) => readonly Tensor[],
    attrs: Attrs,
    around?: (run: () => Tensor[]) => Tensor[],
  ): Tensor[][] {
    const together = around === undefined ? this.runTogether(op, inputsOf, attrs) : undefined
    if (together !== undefined) return together
    const site = this.isAsync ? new CallSite() : null
    return this.step((device, index) => {
      const run = (): Tensor[] => this.runners[index].run(device, op, inputsOf(index), attrs, site)
      // A user's op runs ops of its own, which belong on the component.
      return onDevice(device, around === undefined ? run : () => around(run))
    })
  }

  /** Runs `body` for every component, with its ops queued on that component's thread and unseen by any tape. */
  each<T>(body: (device: Device, index: number) => T): T[] {
    return this.step((device, index) =>
      unobserved(() => withRunner(this.runners[index], () => onDevice(device, () => body(device, index)))),
    )
  }

  /** Waits for every component. It throws the most telling error among them, and leaves them all usable. */
  join(): void {
    const isOver = this.queues.map((queue) => queue.tryFinish(queue.last)).every(Boolean)
    if (isOver || this.queues.some(({ failure }) => failure !== undefined)) return this.throwAndClear()
    const error = badState(
      'An op on a component waits for a promise, and blocking would keep that from settling. ' +
        (this.isAsync ? 'Await the wait() of the device first.' : 'Make the parallel device with { async: true }.'),
    )
    if (!this.isAsync) for (const queue of this.queues) queue.abandon(error)
    throw error
  }

  async wait(): Promise<void> {
    await Promise.all(this.queues.map((queue) => queue.finished(queue.last)))
    this.join()
  }

  /** Workers have threads of their own, and need only be given the op at the same time. */
  private runTogether(op: Op, inputsOf: (index: number) => readonly Tensor[], attrs: Attrs): Tensor[][] | undefined {
    const { components, queues } = this
    if (components[0].executeEach === undefined) return undefined
    if (queues.some(({ unfinished, failure }) => unfinished > 0 || failure !== undefined)) return undefined
    const inputs = components.map((_, index) => inputsOf(index))
    return withRunner(undefined, () => components[0].executeEach!(op, components, inputs, attrs))
  }

  private throwAndClear(): void {
    const failures = this.queues.flatMap(({ failure }) => failure ?? [])
    if (failures.length === 0) return
    for (const queue of this.queues) queue.clearFailure()
    throw mostTelling(failures)
  }

  private step<T>(start: (device: Device, index: number) => T): T[] {
    if (this.queues.some(({ isFailureKnown }) => isFailureKnown)) this.recover()
    const results = this.components.map(start)
    if (!this.isAsync) this.join()
    return results
  }

  /** An error of an async device is thrown once: by a read, a wait, or else the next op. */
  private recover(): void {
    const isReported = this.queues.some(({ isFailureReported }) => isFailureReported)
    try {
      this.join()
    } catch (error) {
      if (!isReported || this.queues.some(({ unfinished }) => unfinished > 0)) throw error
    }
  }
}
