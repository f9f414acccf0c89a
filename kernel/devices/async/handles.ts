/** What an async executor hands out before its work is done. */
import type { DType } from '../../../shared/dtype.ts'
import type { Shape } from '../../../shared/shape.ts'
import { type Contents, Handle, isHandle, type Memory, memoryOf, type Timing } from '../../runtime/handle.ts'
import { allocate, type Storage } from '../../runtime/storage.ts'
import type { Job } from './job.ts'
import type { JobQueue } from './job-queue.ts'

/** The output of a queued op. If the op fails or is discarded, the handle is poisoned for good. */
export class PendingHandle extends Handle {
  readonly queue: JobQueue
  readonly job: Job
  /** Only launches that are queued behind the job may touch this before it is over. */
  readonly storage: Storage

  constructor(queue: JobQueue, job: Job, dtype: DType, storage: Storage) {
    super(dtype, storage.length)
    this.queue = queue
    this.job = job
    this.storage = storage
  }

  override get memory(): Memory {
    return this.storage.buffer
  }

  override timing(): Timing {
    this.queue.collect()
    return this.job.timing
  }

  override settle(): void {
    this.queue.finish(this.job)
    if (this.job.error !== undefined) throw this.queue.report(this.job.error)
  }

  override ready(): Promise<void> {
    return this.queue.finished(this.job)
  }

  read(): Storage {
    this.settle()
    return this.storage
  }

  override peek(): Storage | undefined {
    return this.queue.tryFinish(this.job) && this.job.error === undefined ? this.storage : undefined
  }

  override nearby(): Storage | undefined {
    return this.peek()
  }
}

/** The output of an op that is bound to fail before it has a shape. Its tensor passes for a scalar until it is asked. */
export class ShapelessHandle extends PendingHandle {
  constructor(queue: JobQueue, job: Job, dtype: DType) {
    super(queue, job, dtype, allocate(dtype, 1))
  }

  override shape(dims: Shape): number[] {
    this.settle()
    return dims.slice()
  }
}

/** A variable's elements after a queued assignment: the new ones, or the old ones if it is discarded. */
export class AssignedHandle extends Handle {
  readonly queue: JobQueue
  readonly job: Job
  readonly value: Contents

  constructor(queue: JobQueue, job: Job, dtype: DType, value: Contents) {
    super(dtype, job.replaced!.length)
    this.queue = queue
    this.job = job
    this.value = value
  }

  override get memory(): Memory {
    return memoryOf(this.value)
  }

  /** A callback that runs ahead of the assignment sees the old elements, as it would have without a queue. */
  private get isAhead(): boolean {
    return this.job.isQueued && this.queue.isCallingBack
  }

  /** Waits for the assignment. */
  outcome(): Contents {
    if (!this.isAhead) this.queue.finish(this.job)
    return this.job.replaced ?? this.value
  }

  override settle(): void {
    const outcome = this.outcome()
    if (isHandle(outcome)) outcome.settle?.()
  }

  override ready(): Promise<void> {
    return this.queue.finished(this.job)
  }

  read(): Storage {
    let contents = this.outcome()
    // Every assignment in a long run may have been discarded.
    while (contents instanceof AssignedHandle) contents = contents.outcome()
    return isHandle(contents) ? contents.read() : contents
  }

  override peek(): Storage | undefined {
    return this.isAhead || this.queue.tryFinish(this.job) ? this.read() : undefined
  }

  override nearby(): Storage | undefined {
    return this.peek()
  }
}
