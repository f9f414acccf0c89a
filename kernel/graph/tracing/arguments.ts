/** The arguments of a traced function: which are tensors, and what about the rest calls for another trace. */
import { inspect } from 'node:util'
import { sameShape } from '../../../shared/shape.ts'
import { isRecord } from '../../autodiff/structure.ts'
import { invalid } from '../../runtime/errors.ts'
import { isHandle } from '../../runtime/handle.ts'
import { Tensor } from '../../runtime/tensor.ts'
import type { Variable } from '../../runtime/variable.ts'
import { formatType } from '../tensor-type.ts'

export interface Arguments {
  /** Equal for two calls that can share a trace. */
  readonly key: string
  readonly tensors: readonly Tensor[]
  /** Each only once. */
  readonly variables: readonly Variable[]
}

const MAX_DEPTH = 100

const identities = new WeakMap<object, number>()
const symbols = new Map<symbol, number>()
let identityCount = 0

function identityOf(value: object): string {
  if (!identities.has(value)) identities.set(value, identityCount++)
  return `@${identities.get(value)}`
}

function typeKey(tensor: Tensor): string {
  return isHandle(tensor.contents) ? formatType(tensor) : `${tensor.dtype}[${tensor.dims.join()}]`
}

function primitiveKey(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value)
  if (typeof value !== 'symbol')
    return Object.is(value, -0) ? '-0' : `${String(value)}${typeof value === 'bigint' ? 'n' : ''}`
  if (!symbols.has(value)) symbols.set(value, identityCount++)
  return `@${symbols.get(value)}`
}

/** Values go by their contents, and other objects, such as a model or a function, by identity. */
function hostKey(value: object, keyOf: (member: unknown) => string): string {
  if (value instanceof Map) return `Map{${Array.from(value, ([key, item]) => `${keyOf(key)}:${keyOf(item)}`).join()}}`
  if (value instanceof Set) return `Set{${Array.from(value, keyOf).join()}}`
  if (value instanceof Date) return `Date(${value.getTime()})`
  if (!ArrayBuffer.isView(value)) return identityOf(value)
  return `${value.constructor.name}(${Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString('base64')})`
}

export function readArguments(args: readonly unknown[]): Arguments {
  const tensors: Tensor[] = []
  const variables: Variable[] = []
  // Only the tensors in arrays and plain objects become parameters. Those in a Map stay captured.
  const keyOf = (value: unknown, depth: number, isOpen: boolean): string => {
    if (value instanceof Tensor && isOpen) {
      if (value.owner !== value) return (tensors.push(value), typeKey(value))
      const { owner } = value
      if (!variables.includes(owner)) variables.push(owner)
      return `variable${variables.indexOf(owner)} ${typeKey(value)} ${owner.trainable} ${owner.device}`
    }
    if ((typeof value !== 'object' && typeof value !== 'function') || value === null) return primitiveKey(value)
    if (depth > MAX_DEPTH)
      throw invalid(`An argument of a traced function is nested over ${MAX_DEPTH} deep. Does it contain itself?`)
    if (Array.isArray(value)) return `[${Array.from(value, (item) => keyOf(item, depth + 1, isOpen)).join()}]`
    if (!isRecord(value)) return hostKey(value, (member) => keyOf(member, depth + 1, false))
    const entries = Object.keys(value).sort()
    return `{${entries.map((name) => `${JSON.stringify(name)}:${keyOf(value[name], depth + 1, isOpen)}`).join()}}`
  }
  return { key: keyOf(args, 0, true), tensors, variables }
}

/** The types of arguments that are all plain tensors, which can be told from others without making a key. */
export type PlainTypes = readonly Pick<Tensor, 'dtype' | 'dims'>[]

function isPlainTensor(arg: unknown): arg is Tensor {
  return arg instanceof Tensor && arg.owner === undefined && !isHandle(arg.contents)
}

export function plainTypesOf(args: readonly unknown[]): PlainTypes | undefined {
  return args.every(isPlainTensor) ? args.map(({ dtype, dims }) => ({ dtype, dims })) : undefined
}

export function havePlainTypes(args: readonly unknown[], types: PlainTypes): args is readonly Tensor[] {
  if (args.length !== types.length) return false
  for (let at = 0; at < args.length; at++) {
    const arg = args[at]
    if (!isPlainTensor(arg) || arg.dtype !== types[at].dtype || !sameShape(arg.dims, types[at].dims)) return false
  }
  return true
}

/** A copy of the arguments with each tensor replaced, in the order of `readArguments`. `path` is as in `batch/0`. */
export function replaceArguments(
  args: readonly unknown[],
  names: readonly string[],
  replace: (tensor: Tensor, path: string) => Tensor,
): unknown[] {
  const visit = (value: unknown, path: string): unknown => {
    if (value instanceof Tensor) return replace(value, path)
    if (!Array.isArray(value) && !isRecord(value)) return value
    const holder = value as Record<string, unknown>
    let copy: Record<string, unknown> | undefined
    for (const key of Array.isArray(value) ? Array.from(value.keys(), String) : Object.keys(value).sort()) {
      const replaced = visit(holder[key], `${path}_${key.replaceAll(/\W/g, '_')}`)
      if (Object.is(replaced, holder[key])) continue
      copy ??= (Array.isArray(value) ? value.slice() : { ...value }) as Record<string, unknown>
      copy[key] = replaced
    }
    return copy ?? value
  }
  return args.map((arg, index) => visit(arg, names[index] ?? `arg${index}`))
}

/** The names of a function's parameters, as far as they are plain ones. */
export function parameterNames(fn: (...args: never[]) => unknown): string[] {
  const [, single, list = ''] = /^(?:([\w$]+)\s*=>|[^()]*\(([^()]*))/.exec(Function.prototype.toString.call(fn)) ?? []
  const names = (single ?? list).split(',').map((part) => /^\s*([\w$]+)\s*(?:=[^[{'"`]*)?$/.exec(part)?.[1])
  const end = names.indexOf(undefined)
  return names.slice(0, end < 0 ? undefined : end) as string[]
}

function brief(value: unknown): string {
  if (value instanceof Tensor) return formatType(value)
  return inspect(value, { depth: 0, maxArrayLength: 4, maxStringLength: 20, breakLength: Infinity }).slice(0, 60)
}

/** A line for each argument, to tell the user what changed between two calls. */
export function describeArguments(args: readonly unknown[]): { key: string; text: string; isHost: boolean }[] {
  return args.map((arg) => {
    const { key, tensors } = readArguments([arg])
    return { key, text: brief(arg), isHost: tensors.length === 0 }
  })
}
