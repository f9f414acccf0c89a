/** TensorFlow's canonical status codes. A code's index is its number. */
export const STATUS_CODES = [
  'OK',
  'CANCELLED',
  'UNKNOWN',
  'INVALID_ARGUMENT',
  'DEADLINE_EXCEEDED',
  'NOT_FOUND',
  'ALREADY_EXISTS',
  'PERMISSION_DENIED',
  'RESOURCE_EXHAUSTED',
  'FAILED_PRECONDITION',
  'ABORTED',
  'OUT_OF_RANGE',
  'UNIMPLEMENTED',
  'INTERNAL',
  'UNAVAILABLE',
  'DATA_LOSS',
  'UNAUTHENTICATED',
] as const

export type ErrorCode = Exclude<(typeof STATUS_CODES)[number], 'OK'>

const LIBRARY_URL = new URL('..', import.meta.url)
/** Enough frames to reach the caller from inside a layer's gradient rule. */
const STACK_DEPTH = 64

function isLibraryFrame(frame: string): boolean {
  return frame.includes(LIBRARY_URL.href) || frame.includes(LIBRARY_URL.pathname) || frame.endsWith('(<anonymous>)')
}

function framesOf(stack: string, hidesLibrary: boolean): string[] {
  return stack.split('\n').filter((frame) => /^\s+at /.test(frame) && !(hidesLibrary && isLibraryFrame(frame)))
}

/** The stack of a call whose error may come later. V8 puts it into words only if it is asked for. */
export class CallSite {
  declare readonly stack: string

  constructor() {
    const depth = Error.stackTraceLimit
    Error.stackTraceLimit = STACK_DEPTH
    Error.captureStackTrace(this)
    Error.stackTraceLimit = depth
  }

  /** The innermost line outside Tapescope, as `file:line:column`. */
  place(): string | undefined {
    return /^\s+at (?:async )?(?:.*? \()?(.+:\d+:\d+)\)?$/.exec(framesOf(this.stack, true)[0] ?? '')?.[1]
  }
}

/** Every error that Tapescope throws. Its stack starts at the line of your code that made the call. */
export class TapescopeError extends Error {
  override readonly name: string = 'TapescopeError'
  /** What kind of failure this is, such as `'INVALID_ARGUMENT'`. */
  readonly code: ErrorCode
  /** The raw name of the op that failed, if one did. */
  declare readonly op?: string

  constructor(
    code: ErrorCode,
    message: string,
    options: { cause?: unknown; op?: string; site?: { stack: string } } = {},
  ) {
    const depth = Error.stackTraceLimit
    Error.stackTraceLimit = STACK_DEPTH
    super(message, options)
    Error.stackTraceLimit = depth
    this.code = code
    if (options.op !== undefined) this.op = options.op

    const stack = this.stack ?? ''
    const frames = options.site?.stack ?? stack.slice(stack.indexOf(message) + message.length)
    const shown = framesOf(frames, code !== 'INTERNAL')
    this.stack = [`${this.name}: ${message}`, ...shown.slice(0, depth)].join('\n')
  }
}

/** An INVALID_ARGUMENT error: the call is wrong, whatever the state. */
export function invalid(message: string): TapescopeError {
  return new TapescopeError('INVALID_ARGUMENT', message)
}

/** A FAILED_PRECONDITION error: the call would be right in another state. */
export function badState(message: string): TapescopeError {
  return new TapescopeError('FAILED_PRECONDITION', message)
}

/** A short description of an argument that was not what a function expected. */
export function describeValue(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}…` : value)
  if (typeof value === 'function') return 'a function'
  if (typeof value === 'bigint') return `${value}n`
  if (typeof value !== 'object' || value === null) return String(value)
  if (value instanceof Promise) return 'a promise (is an await missing?)'
  if (Array.isArray(value)) {
    const isBrief = value.length <= 8 && value.every((item) => typeof item === 'number')
    return isBrief ? `[${value.join(',')}]` : `an array of ${value.length}`
  }
  const kind = (value.constructor as { name?: string } | undefined)?.name ?? 'Object'
  return kind === 'Object' ? 'an object' : `${/^[AEIO]/.test(kind) ? 'an' : 'a'} ${kind}`
}
