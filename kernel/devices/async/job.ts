import { performance } from 'node:perf_hooks'
import { inOp } from '../../runtime/dispatch.ts'
import { type CallSite, TapescopeError } from '../../runtime/errors.ts'
import type { Contents, Timing } from '../../runtime/handle.ts'
import type { Launch } from '../../runtime/native/launch.ts'
import type { Op } from '../../runtime/op.ts'
import type { Tensor } from '../../runtime/tensor.ts'

/** What a job needs until it is over. Holding this is what keeps the storage alive while a native thread uses it. */
export interface Work {
  readonly launches: readonly Launch[]
  /** Runs in JS when the job's turn comes. The jobs behind it wait for its promise. */
  readonly callback?: (signal: AbortSignal) => void | Promise<void>
  /** The call, for the message of an error. */
  readonly call?: { readonly op: Op; readonly inputs: readonly Tensor[]; readonly site: CallSite | null }
}

/** One op or assignment in a queue. Its outputs keep it, so it lets go of its work as soon as it is over. */
export class Job {
  readonly timing: Timing = { state: 'queued', start: performance.now(), end: NaN }
  work: Work | undefined
  /** What a variable falls back to if this job, its assignment, is discarded. */
  replaced: Contents | undefined = undefined
  /** Why it failed or was discarded. While it is still queued, why it is bound to fail. */
  error: Error | undefined = undefined
  /** Its place in its queue. */
  serial: number = 0

  constructor(work: Work) {
    this.work = work
  }

  get isQueued(): boolean {
    return this.timing.state === 'queued'
  }

  /** The error as users get it: it names the op, and the line that queued it. */
  explain(thrown: unknown): Error {
    const error = thrown instanceof Error ? thrown : new TapescopeError('UNKNOWN', String(thrown), { cause: thrown })
    const call = this.work?.call
    // An error that a callback threw is the user's own, and one that an input carries has been explained.
    if (call === undefined || !(error instanceof TapescopeError) || explained.has(error)) return error
    const { code, message, op } = inOp(call.op, call.inputs, error) as TapescopeError
    const place = call.site?.place()
    const text = place === undefined ? message : `${message} The op was queued at ${place}.`
    const deferred = new TapescopeError(code, text, { op, site: call.site ?? undefined })
    explained.add(deferred)
    return deferred
  }

  succeed(start: number, end: number): void {
    Object.assign(this.timing, { state: 'done', start, end })
    this.work = this.replaced = undefined
  }

  fail(error: Error, state: 'failed' | 'discarded'): void {
    const now = performance.now()
    Object.assign(this.timing, { state, start: now, end: now })
    this.error = error
    this.work = undefined
  }
}

const explained = new WeakSet<Error>()
