/** `tf.trace`: the cache of a function's traces, and the rules for when it needs another. */
import { isDType } from '../../../shared/dtype.ts'
import { checkOptions } from '../../autodiff/options.ts'
import { onScopesAbandoned } from '../../runtime/abandon.ts'
import { settled } from '../../runtime/dispatch.ts'
import { badState, describeValue, invalid, TapescopeError } from '../../runtime/errors.ts'
import { hooks } from '../../runtime/hooks.ts'
import { scope } from '../../runtime/scope.ts'
import { Tensor } from '../../runtime/tensor.ts'
import { Variable } from '../../runtime/variable.ts'
import type { Graph } from '../graph.ts'
import { sketchOf } from '../node.ts'
import { Workspace } from '../program/program.ts'
import { areCompatible, formatType, isFullyKnown, isPartialShape, type TensorType } from '../tensor-type.ts'
import {
  type Arguments,
  havePlainTypes,
  parameterNames,
  type PlainTypes,
  plainTypesOf,
  readArguments,
} from './arguments.ts'
import type { Executable } from './executable.ts'
import { RecentMap } from './recent-map.ts'
import { RetracingMonitor } from './retracing.ts'
import { typeKnownOf } from './symbolic.ts'
import { Trace } from './trace.ts'

export interface TraceOptions {
  /** The dtype and shape of each argument, with null for a size that varies. Other arguments are then refused. */
  readonly signature?: readonly TensorType[]
  /** What the debugger and messages call the function. By default it is the function's own name. */
  readonly name?: string
}

/** A function that runs as a graph. Make one with `tf.trace`. */
export interface TracedFunction<Args extends unknown[], Result> {
  (...args: Args): Result
  /** The graph that a call with these arguments runs, without running it. With a signature they may be left out. */
  graphFor(...args: Args | []): Graph
}

interface Entry {
  readonly trace: Trace
  /** The variables that must be the arguments, if the trace used them by name too. */
  readonly pinned: readonly Variable[] | undefined
  /** The variables that it uses and was not passed. */
  readonly captured: ReadonlySet<Variable>
  /** It made variables, so it serves one call. What it does besides may be meant for the first call alone. */
  readonly isFirstOnly: boolean
}

/** With a signature, a function that computes with its open sizes has a trace for each. The latest are kept. */
const MAX_ENTRIES = 64
const MAX_NESTING = 64
let nesting = 0
onScopesAbandoned(() => (nesting = 0))

function checkSignature(signature: unknown): TensorType[] {
  const example = "as in [{ dtype: 'float32', shape: [null, 3] }]"
  if (!Array.isArray(signature)) throw invalid(`tf.trace: the signature must be an array, ${example}.`)
  return Array.from(signature as Partial<TensorType>[], (entry, index) => {
    const { dtype, shape = null } = entry ?? {}
    if (isDType(dtype) && isPartialShape(shape)) return { dtype, shape: shape && [...shape] }
    throw invalid(
      `tf.trace: entry ${index} of the signature needs a dtype, and sizes that are counts or null, ${example}.`,
    )
  })
}

/** It has all that the variable has, under another identity, so that the trace can tell the two apart. */
function standInFor(variable: Variable): Variable {
  const standIn = Object.create(variable) as Variable
  standIn.owner = standIn
  return standIn
}

class TraceCache {
  private readonly entries: RecentMap<Entry[]> = new RecentMap()
  private readonly workspace: Workspace = new Workspace()
  private readonly argumentNames: readonly string[]
  private readonly monitor: RetracingMonitor
  private isFirstCall: boolean = true
  /** A loop passes the same types again and again, and a look-up would be a tenth of a small step. */
  private latest: { types: PlainTypes; trace: Trace; executable: Executable } | undefined

  constructor(
    private readonly fn: (...args: unknown[]) => unknown,
    private readonly name: string,
    private readonly signature: readonly TensorType[] | undefined,
    private readonly warns: boolean,
  ) {
    this.argumentNames = parameterNames(fn)
    this.monitor = new RetracingMonitor(name, this.argumentNames, signature !== undefined)
  }

  call(given: readonly unknown[]): unknown {
    const { latest } = this
    if (latest !== undefined && havePlainTypes(given, latest.types)) {
      this.monitor.calls++
      return latest.trace.resultOf(latest.executable.call(given, undefined))
    }
    const args = this.fitted(given)
    if (hooks.tracer !== undefined && this.hasOpenSizes(args)) return this.inline(args)
    const read = readArguments(args)
    this.monitor.calls++
    const [entry, executable, siblings] = this.lookUp(args, read)
    const { standIns } = entry.trace
    if (entry.isFirstOnly) siblings.splice(siblings.indexOf(entry), 1)
    const types = entry.isFirstOnly ? undefined : plainTypesOf(given)
    this.latest = types && { types, trace: entry.trace, executable }
    const bindings = standIns.length === 0 ? undefined : new Map(standIns.map((it, at) => [it, read.variables[at]]))
    return entry.trace.resultOf(executable.call(read.tensors, bindings))
  }

  graphFor(given: readonly unknown[]): Graph {
    if (given.length === 0 && this.signature !== undefined && this.signature.length > 0) {
      const entries = this.entriesFor('')
      const general = entries.find(({ trace }) => trace.isGeneral && this.isOpen(trace))
      return (general ?? entries[entries.push(this.trace([], [], this.signature)) - 1]).trace.script.graph
    }
    const args = this.fitted(given)
    const read = readArguments(args)
    // A graph names its variables, so one for these arguments cannot be shared with others.
    const [{ trace }, executable] = this.lookUp(args, read, read.variables.length > 0)
    return (trace.isGeneral ? trace : executable).script.graph
  }

  private isOpen({ script }: Trace): boolean {
    const shapes = script.parameters.map((parameter) => formatType(sketchOf(parameter)))
    return shapes.every((type, index) => type === formatType(this.signature![index]))
  }

  /** The arguments, once they are seen to fit the signature. */
  private fitted(args: readonly unknown[]): readonly unknown[] {
    const { signature, name } = this
    if (signature === undefined) return args
    if (args.length !== signature.length) {
      throw invalid(
        `${name} takes ${signature.length} (${signature.map(formatType).join(', ')}), not ${args.length}, arguments.`,
      )
    }
    return args.map((arg, index) => {
      const type = arg instanceof Tensor ? typeKnownOf(arg) : undefined
      const wanted = signature[index]
      if (type?.dtype === wanted.dtype && areCompatible(type.shape, wanted.shape)) return settled(arg as Tensor)
      throw invalid(
        `${name}: the signature says that ${this.argumentNames[index] ?? `argument ${index}`} is a tensor of ` +
          `${formatType(wanted)}, but it is ${type === undefined ? describeValue(arg) : formatType(type)}.`,
      )
    })
  }

  private hasOpenSizes(args: readonly unknown[]): boolean {
    return tensorsAmong(args).some((tensor) => !isFullyKnown(typeKnownOf(tensor).shape))
  }

  /** The enclosing trace takes the function's ops as its own. */
  private inline(args: readonly unknown[]): unknown {
    return this.nested(() => scope(this.name, () => this.fn(...args)))
  }

  private nested<T>(body: () => T): T {
    if (nesting >= MAX_NESTING) {
      throw badState(
        `${this.name} calls itself without end while it is traced. A tensor's value cannot stop a recursion.`,
      )
    }
    nesting++
    try {
      return body()
    } finally {
      nesting--
    }
  }

  private entriesFor(key: string): Entry[] {
    let entries = this.entries.get(key)
    if (entries === undefined) this.entries.set(key, (entries = []))
    return entries
  }

  private lookUp(args: readonly unknown[], read: Arguments, mustPin: boolean = false): [Entry, Executable, Entry[]] {
    const { key, tensors, variables } = read
    const entries = this.entriesFor(this.signature === undefined ? key : '')
    for (const entry of entries) {
      const { pinned, captured, trace } = entry
      const fits =
        pinned === undefined
          ? !mustPin && !variables.some((variable) => captured.has(variable))
          : pinned.every((variable, at) => variable === variables[at])
      const executable =
        fits && (this.signature === undefined || trace.takes(tensors)) && trace.executableFor(key, tensors)
      if (executable) return [entry, executable, entries]
    }
    const [entry, executable] = this.traceFor(args, read, mustPin)
    if (this.warns) this.monitor.traced(args)
    if (entries.push(entry) > MAX_ENTRIES) entries.shift()
    return [entry, executable, entries]
  }

  private traceFor(
    args: readonly unknown[],
    { key, tensors, variables }: Arguments,
    mustPin: boolean,
  ): [Entry, Executable] {
    const isFirstCall = this.isFirstCall
    if (this.signature?.some(({ shape }) => !isFullyKnown(shape))) {
      try {
        const entry = this.trace(args, [], this.signature)
        const executable = entry.trace.executableFor(key, tensors)
        if (executable !== undefined) return [entry, executable]
      } catch (error) {
        // Some code needs a number for a size. If that was not the trouble, the error comes again below.
        if (!(error instanceof TypeError || (error instanceof TapescopeError && error.code === 'INVALID_ARGUMENT')))
          throw error
      }
      this.isFirstCall = isFirstCall
    }
    const entry = this.trace(args, variables, undefined, mustPin)
    return [entry, entry.trace.executableFor(key, tensors)!]
  }

  private trace(
    args: readonly unknown[],
    variables: readonly Variable[],
    types: readonly TensorType[] | undefined,
    isPinned: boolean = false,
  ): Entry {
    const { fn, name, argumentNames, workspace, isFirstCall } = this
    const standIns = new Map(variables.map((variable) => [variable, isPinned ? variable : standInFor(variable)]))
    const passed = new Set(standIns.values())
    const captured = new Set<Variable>()
    let needsPin = false
    let isFirstOnly = false
    const onVariable = (variable: Variable, use: 'made' | 'used' | 'optimized'): void => {
      if (use === 'made') {
        if (!isFirstCall) throw lateVariable(name, variable)
        // A layer makes its weights once and does nothing else differently, so its trace can be kept.
        isFirstOnly ||= variable.constructor === Variable
      } else if (!passed.has(variable)) captured.add(variable)
      // An optimizer keeps its state by variable.
      needsPin ||= !isPinned && (standIns.has(variable) || (use === 'optimized' && passed.has(variable)))
    }
    try {
      const trace = this.nested(
        () => new Trace({ name, fn, args, argumentNames, types, standIns, onVariable, workspace }),
      )
      if (!needsPin) {
        this.isFirstCall = false
        return { trace, pinned: isPinned ? variables : undefined, captured, isFirstOnly }
      }
    } catch (error) {
      if (!needsPin) throw error
    }
    return this.trace(args, variables, types, true)
  }
}

function tensorsAmong(value: unknown, depth: number = 0): Tensor[] {
  if (value instanceof Tensor) return [value]
  const isHolder = Array.isArray(value) || (typeof value === 'object' && value?.constructor === Object)
  return isHolder && depth < MAX_NESTING ? Object.values(value).flatMap((item) => tensorsAmong(item, depth + 1)) : []
}

function lateVariable(name: string, variable: Variable): TapescopeError {
  const which = variable.hasGivenName ? `the variable "${variable.name}"` : 'a variable'
  return badState(
    `${name} made ${which} after its first call. A traced function may make variables on its first call only: make ` +
      'them outside it, or only once, as in w ??= tf.variable(…).',
  )
}

/**
 * Makes a function that runs `fn`'s ops as a graph. `fn` itself runs only when it is traced: once for each combination
 * of the tensors' dtypes and shapes and the other arguments' values. What it closes over is frozen then, except
 * variables, optimizers and random draws.
 *
 * ```ts
 * const step = tf.trace((x: tf.Tensor, y: tf.Tensor) => optimizer.minimize(() => loss(x, y), true))
 * for (const [x, y] of batches) step(x, y)
 * ```
 */
export function trace<Args extends unknown[], Result>(
  fn: (...args: Args) => Result,
  options: TraceOptions = {},
): TracedFunction<Args, Result> {
  if (typeof fn !== 'function') throw invalid(`tf.trace takes a function, but got ${describeValue(fn)}.`)
  checkOptions('tf.trace', options, ['signature', 'name'])
  const { signature, name = fn.name || 'function' } = options
  if (typeof name !== 'string') throw invalid(`tf.trace: the name must be a string, but is ${describeValue(name)}.`)
  const types = signature === undefined ? undefined : checkSignature(signature)
  return tracedWith(new TraceCache(fn as (...args: unknown[]) => unknown, name, types, true), name)
}

/** For the library's own functions, whose retracing the user can do nothing about. */
export function traceQuietly<Args extends unknown[], Result>(
  fn: (...args: Args) => Result,
  name: string,
): TracedFunction<Args, Result> {
  return tracedWith(new TraceCache(fn as (...args: unknown[]) => unknown, name, undefined, false), name)
}

function tracedWith<Args extends unknown[], Result>(cache: TraceCache, name: string): TracedFunction<Args, Result> {
  const traced = (...args: Args): Result => cache.call(args) as Result
  Object.defineProperty(traced, 'name', { value: name })
  return Object.assign(traced, { graphFor: (...args: Args | []) => cache.graphFor(args) })
}
