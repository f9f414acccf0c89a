import { scopes } from '../debugger/scopes.ts'
import { sites } from '../debugger/sites.ts'
import { compilerHelpers } from './transform/compiler.ts'
import type { Position } from './transform/positions.ts'

// Without it, decorators are given no `context.metadata`.
;(Symbol as { metadata?: symbol }).metadata ??= Symbol.for('Symbol.metadata')

/** What probes report to. */
export interface ProbeHost {
  /** Its one element is set, from another thread, when `attend` has work to do. */
  readonly attention: Int32Array
  /** Serves messages and flushes output in the middle of user code. It throws if that code is to stop. */
  attend(): void
  /** Throws if the code that is running belongs to a run that was interrupted. */
  stopIfInterrupted(): void
  readonly recorder: { name<Value>(value: Value, name: string): Value }
}

/** What the instrumented code of one source calls. The methods are small, so that V8 inlines them. */
export class Probes {
  private readonly siteIds: Int32Array
  private readonly attention: Int32Array
  private readonly host: ProbeHost

  constructor(host: ProbeHost, source: string, positions: readonly Position[]) {
    this.siteIds = Int32Array.from(positions, (position) => sites.register({ source, ...position }))
    this.attention = host.attention
    this.host = host
  }

  get helpers(): object {
    return compilerHelpers()
  }

  /** A call is about to be made, and this is its last argument. */
  at<Value>(site: number, value: Value): Value {
    sites.current = this.siteIds[site]
    return value
  }

  /** A loop starts an iteration. V8 never hoists a typed array's read out of a loop, so it need not be atomic. */
  check(): void {
    if (this.attention[0] !== 0) this.host.attend()
  }

  /** A function starts. The result is for `leave`. */
  enter(): number {
    this.check()
    return sites.current
  }

  leave<Value>(callerSite: number, value: Value): Value {
    sites.current = callerSite
    return value
  }

  /** A named function starts, and its ops fold under its name. The result is for `unwind`. */
  call(name: string): number {
    return scopes.enter(name)
  }

  /** A `try` starts. The result is for `unwind`. */
  depth(): number {
    return scopes.depth
  }

  /** A named function returns, or an exception has been caught. */
  unwind<Value>(depth: number, value: Value): Value {
    scopes.unwindTo(depth)
    return value
  }

  /** An `await` ended. A run that was interrupted while it waited must not go on, however much later this is. */
  resume<Value>(value: Value): Value {
    this.host.stopIfInterrupted()
    scopes.unwindTo(0)
    return value
  }

  name<Value>(value: Value, name: string): Value {
    return typeof value === 'object' ? this.host.recorder.name(value, name) : value
  }

  /** The other arguments are there for their effects. */
  first<Value>(value: Value): Value {
    return value
  }
}
