/** Turns calls of ops into jobs. The shape rule runs and the outputs are allocated at the call; the kernels run later. */
import { type Shape, sizeOf } from '../../../shared/shape.ts'
import { CpuDevice, type Device } from '../../runtime/device.ts'
import { inOp } from '../../runtime/dispatch.ts'
import { CallSite } from '../../runtime/errors.ts'
import { type Contents, isHandle } from '../../runtime/handle.ts'
import { hooks } from '../../runtime/hooks.ts'
import { divertingLaunches, type Launch, launchNow } from '../../runtime/native/launch.ts'
import { type Attrs, inputOf, type LateCompute, type Op } from '../../runtime/op.ts'
import { onDevice } from '../../runtime/placement.ts'
import { type Runner, settledContents, withRunner } from '../../runtime/runner.ts'
import { dtypeOf } from '../../runtime/signature.ts'
import { allocate, isBorrowed, type Storage } from '../../runtime/storage.ts'
import { Tensor } from '../../runtime/tensor.ts'
import { AssignedHandle, PendingHandle, ShapelessHandle } from './handles.ts'
import { Job, type Work } from './job.ts'
import { cancelled, CannotBlock, JobQueue } from './job-queue.ts'

type Call = NonNullable<Work['call']>

/** How many outputs a call has, if that is known without its shape rule. */
function outputCount(op: Op, attrs: Attrs): number | undefined {
  const counted = op.outputs.at(-1)?.count
  if (counted === undefined) return op.outputs.length
  return typeof attrs[counted] === 'number' && attrs[counted] > 0 ? op.outputs.length - 1 + attrs[counted] : undefined
}

function outputDType({ op, inputs }: Call, attrs: Attrs, index: number): Tensor['dtype'] {
  return dtypeOf(op, op.outputs[Math.min(index, op.outputs.length - 1)], inputs, attrs)
}

export class AsyncRunner implements Runner {
  readonly queue: JobQueue = new JobQueue()
  /** An op has given outputs with no shape since the queue was last sound. */
  hasShapeless: boolean = false
  private readonly inFlightLimit: number

  constructor(inFlightLimit: number) {
    this.inFlightLimit = inFlightLimit
  }

  /** Several jobs of one call share its `site`, which is null if their errors are thrown from that call. */
  run(device: Device, op: Op, inputs: readonly Tensor[], attrs: Attrs, site?: CallSite | null): Tensor[] {
    const { queue } = this
    // The ops of a callback are part of its job.
    if (queue.isCallingBack) return device.execute(op, inputs, attrs)
    queue.checkAccepts()
    const call: Call = { op, inputs, site: site === undefined ? new CallSite() : site }
    const { kernel } = op.definition
    let outputs
    try {
      if (!(device instanceof CpuDevice)) outputs = this.runInTurn(device, call, attrs)
      else if (typeof kernel !== 'object') outputs = this.queueKernel(device, call, attrs)
      else if (kernel.late !== undefined) outputs = this.queueCallback(device, call, attrs, kernel.late)
      else outputs = this.runInTurn(device, call, attrs)
    } catch (error) {
      // Neither an interrupt nor a wait that cannot be made is the op's failure.
      hooks.poll?.()
      if (error instanceof CannotBlock) throw error
      outputs = this.queueFailure(device, call, attrs, error)
    }
    if (this.inFlightLimit > 0) queue.finishUntilBelow(this.inFlightLimit)
    return outputs
  }

  assign(previous: Tensor, value: Tensor): Contents {
    const { queue } = this
    if (queue.isCallingBack) return settledContents(value)
    queue.checkAccepts()
    if (!(previous.home instanceof CpuDevice)) {
      this.drain()
      return settledContents(value)
    }
    const job = new Job({ launches: [] })
    job.replaced = previous.contents
    const storage = this.lower(value.contents, job)
    const handle = new AssignedHandle(queue, job, value.dtype, storage)
    queue.push(job)
    return handle
  }

  startFunction(): void {
    if (this.queue.isCancelled) throw cancelled('The traced function did not start: ')
  }

  /** Waits for every job, and throws the failure if there is one. */
  drain(): void {
    const { queue } = this
    queue.finish(queue.last)
    if (queue.failure !== undefined) throw queue.report(queue.failure)
  }

  /**
   * The storage that will hold the elements by the time that a new job runs. What another queue makes is waited for.
   * Poison passes to the job.
   */
  private lower(given: Contents, job: Job, isNeededNow: boolean = false): Storage {
    let contents = given
    while (contents instanceof AssignedHandle) {
      const comesFirst = contents.queue === this.queue && contents.job.isQueued && !isNeededNow
      contents = comesFirst ? contents.value : contents.outcome()
    }
    if (!(contents instanceof PendingHandle)) return isHandle(contents) ? contents.read() : contents
    if (contents.queue !== this.queue || isNeededNow) contents.queue.finish(contents.job)
    const { error } = contents.job
    job.error ??= error
    if (job.error !== undefined && (isNeededNow || contents instanceof ShapelessHandle)) throw job.error
    return contents.storage
  }

  /** Stand-ins for the inputs that kernels can take without waiting. Shape rules read host inputs, so those wait. */
  private lowerInputs(call: Call, job: Job): Tensor[] {
    return call.inputs.map((input, index) => {
      const { dims, dtype, contents, home } = input
      if (!isHandle(contents) && input.owner !== input) return input
      return new Tensor(dims, dtype, this.lower(contents, job, inputOf(call, index).host), home)
    })
  }

  private queueKernel(device: Device, call: Call, attrs: Attrs): Tensor[] {
    const launches: Launch[] = []
    const job = new Job({ launches, call })
    const inputs = this.lowerInputs(call, job)
    const beforeRead = (): void => {
      this.queue.finish(this.queue.last)
      const failure = job.error ?? this.queue.failure
      if (failure !== undefined) throw failure
      for (const it of launches.splice(0)) launchNow(it.kernel, it.inputs, it.outputs, it.parameters)
    }
    const outputs = divertingLaunches({ add: (launch) => void launches.push(launch), beforeRead }, () =>
      device.execute(call.op, inputs, attrs),
    )
    // The owner of wrapped memory could transfer or shrink it under the thread, so that op does not outlive its call.
    const isBorrowing = launches.length > 0 && inputs.some(({ storage }) => isBorrowed(storage))
    if (isBorrowing) beforeRead()
    this.queue.push(job)
    for (const output of outputs) output.contents = new PendingHandle(this.queue, job, output.dtype, output.storage)
    return outputs
  }

  private queueCallback(device: Device, call: Call, attrs: Attrs, late: LateCompute): Tensor[] {
    const callback = (signal: AbortSignal): void | Promise<void> => {
      const keep = (results: readonly Tensor[]): void =>
        results.forEach((result, index) => storages[index].set(result.storage as never))
      const compute = (): ReturnType<LateCompute> => onDevice(device, () => late(inputs, attrs, signal))
      const results = divertingLaunches(undefined, () => withRunner(undefined, compute))
      return results instanceof Promise ? results.then(keep) : keep(results)
    }
    const job = new Job({ launches: [], callback, call })
    const inputs = this.lowerInputs(call, job)
    const shapes: readonly Shape[] = call.op.definition.shape(inputs, attrs)
    const dtypes = shapes.map((_, index) => outputDType(call, attrs, index))
    const storages = shapes.map((dims, index) => allocate(dtypes[index], sizeOf(dims)))
    this.queue.push(job)
    return shapes.map((dims, index) => {
      const handle = new PendingHandle(this.queue, job, dtypes[index], storages[index])
      return new Tensor(dims, dtypes[index], handle, device)
    })
  }

  /** An op whose shapes depend on its values, or whose device is not the native engine, runs once the queue is empty. */
  private runInTurn(device: Device, { op, inputs }: Call, attrs: Attrs): Tensor[] {
    const { queue } = this
    queue.finish(queue.last)
    if (queue.failure !== undefined) throw queue.failure
    if (queue.isCancelled && typeof op.definition.kernel === 'object') throw cancelled()
    return withRunner(undefined, () => device.execute(op, inputs, attrs))
  }

  private queueFailure(device: Device, call: Call, attrs: Attrs, error: unknown): Tensor[] {
    const count = outputCount(call.op, attrs)
    if (count === undefined || count === 0) {
      this.drain()
      throw inOp(call.op, call.inputs, error)
    }
    const job = new Job({ launches: [], call })
    job.error = job.explain(error)
    this.queue.push(job)
    this.hasShapeless = true
    return Array.from({ length: count }, (_, index) => {
      const dtype = outputDType(call, attrs, index)
      return new Tensor([], dtype, new ShapelessHandle(this.queue, job, dtype), device)
    })
  }
}
