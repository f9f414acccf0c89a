// Completes and describes names from the live variables. It evaluates nothing: it follows a chain of properties, and
// calls no function, proxy trap or getter that the user wrote.
import { inspect, types } from 'node:util'
import { type CodeAnswer, type CodeQuestion, MAX_QUESTION_LENGTH } from '../../shared/protocol/completion.ts'
import { isStandIn } from '../api/lacking.ts'
import { Tensor } from '../runtime/tensor.ts'
import { PROBES } from './transform/instrument.ts'

const NAME = String.raw`[\p{ID_Start}_$][\p{ID_Continue}$]*`
const STEP = String.raw`!?\s*\??\.\s*(${NAME})|!?(?:\?\.)?\[(?:(\d+)|'([^'\\\n]*)'|"([^"\\\n]*)")\]`
const CHAIN_AT_END = new RegExp(String.raw`(?<![\p{ID_Continue}$])(?<root>${NAME})(?<steps>(?:${STEP})*)$`, 'u')
const DOT_AT_END = /(?<!\.\.)!?\s*\??\.\s*(?<!\.\.\.\s*)$/
const WHOLE_NAME = new RegExp(`^${NAME}$`, 'u')
const KEYWORDS = `async await break case catch class const continue default delete else enum extends false finally for
  function if import instanceof interface let new null return switch throw true try type typeof var void while yield`
const MAX_MATCHES = 2000
/** A chain is looked for only this far back, which keeps the search quick. */
const MAX_CHAIN_LENGTH = 300
const MAX_LISTED_LENGTH = 10_000

/** The variables that cells have declared. */
type Variables = ReadonlyMap<string, unknown>

/** The value, and each of its prototypes, as far as the first proxy. */
function* ownersOf(value: unknown): Generator<object> {
  let owner: object | null = value === undefined || value === null ? null : Object(value)
  for (; owner !== null && !types.isProxy(owner); owner = Reflect.getPrototypeOf(owner)) yield owner
}

function fieldOf(value: unknown, key: string): TypedPropertyDescriptor<unknown> | undefined {
  for (const owner of ownersOf(value)) {
    const field = Reflect.getOwnPropertyDescriptor(owner, key)
    if (field) return field
  }
  return undefined
}

function sourceOf(fn: unknown): string {
  return Function.prototype.toString.call(fn)
}

/** Getters such as `shape` must run. The user's own can be told by the probes that were put in them. */
function memberOf(value: unknown, key: string): unknown {
  const field = fieldOf(value, key)
  if (field?.get === undefined) return field?.value
  return sourceOf(Reflect.get(field, 'get')).includes(PROBES) ? undefined : field.get.call(value)
}

/** The value of the chain, such as `model.layers[0]`, that `code` ends with. */
function valueAtEnd(code: string, variables: Variables): unknown {
  const tail = code.slice(-MAX_CHAIN_LENGTH)
  const chain = CHAIN_AT_END.exec(tail)
  // In `f().x`, x is no variable.
  if (chain === null || DOT_AT_END.test(tail.slice(0, chain.index))) return undefined
  const { root, steps } = chain.groups!
  let value = variables.has(root) ? variables.get(root) : memberOf(globalThis, root)
  for (const step of steps.matchAll(new RegExp(STEP, 'gu'))) value = memberOf(value, step.slice(1).join(''))
  return value
}

function namesOf(value: unknown): string[] {
  return [...ownersOf(value)].flatMap((owner) => {
    const isList = Array.isArray(owner) || ArrayBuffer.isView(owner) || types.isStringObject(owner)
    if (owner === Object.prototype) return []
    // Listing the keys of a long list would take seconds, and they are numbers.
    if (isList && Number(memberOf(owner, 'length')) > MAX_LISTED_LENGTH) return ['length']
    return Object.getOwnPropertyNames(owner).filter((name) => name !== 'constructor')
  })
}

function complete(before: string, variables: Variables): CodeAnswer {
  const typed = /[\p{ID_Continue}$]*$/u.exec(before.slice(-MAX_CHAIN_LENGTH))![0]
  const start = before.length - typed.length
  const head = before.slice(0, start).slice(-MAX_CHAIN_LENGTH)
  const dot = DOT_AT_END.exec(head)
  const owner = dot ? valueAtEnd(head.slice(0, dot.index), variables) : globalThis
  const names = [...namesOf(owner), ...(dot ? [] : [...variables.keys(), ...KEYWORDS.split(/\s+/)])]
  const offered = [...new Set(names)].filter((name) => WHOLE_NAME.test(name) && (typed !== '' || !name.startsWith('_')))
  const startingWith = (fold: (text: string) => string): string[] =>
    offered.filter((name) => fold(name).startsWith(fold(typed)) && !isStandIn(fieldOf(owner, name)?.value))
  const exact = startingWith((text) => text)
  const matches = exact.length > 0 ? exact : startingWith((text) => text.toLowerCase())
  return { matches: matches.sort().slice(0, MAX_MATCHES), start }
}

/** The parameters as they were written, less their types. */
function signatureOf(fn: object): string {
  const given = fieldOf(fn, 'name')?.value
  const name = typeof given === 'string' ? given : ''
  const source = sourceOf(fn)
  if (source.includes('[native code]')) return `function ${name}(…)`
  const isClass = /^class\b/.test(source)
  const from = isClass ? source.search(/\bconstructor\s*\(/) : 0
  const start = from < 0 ? '()' : source.slice(from)
  const [, list, lone] = /^[^(=]*\(((?:[^()]|\([^()]*\))*)\)|^(?:async\s+)?([\w$]+)\s*=>/.exec(start) ?? []
  const parameters = (list ?? lone ?? '…').replace(/\s+/g, ' ').replace(/ ,/g, ',').trim()
  return `${isClass ? 'class' : 'function'} ${name}(${parameters.includes(PROBES) ? '…' : parameters})`
}

function descriptionOf(value: unknown): string | undefined {
  if (value === undefined) return undefined
  if (types.isProxy(value)) return 'a proxy'
  if (typeof value === 'function') return signatureOf(value)
  if (value instanceof Tensor) return `${value.toString()}\non ${value.device}`
  return inspect(value, { depth: 1, customInspect: false, showProxy: true, maxArrayLength: 20, maxStringLength: 1000 })
}

/** The name at the cursor, or else the function among whose arguments it is. */
function describeAt(code: string, cursor: number, variables: Variables): string | undefined {
  const end = cursor + /^[\p{ID_Continue}$]*/u.exec(code.slice(cursor))![0].length
  const named = descriptionOf(valueAtEnd(code.slice(0, end), variables))
  if (named !== undefined) return named
  for (let [at, depth] = [cursor - 1, 0]; at >= Math.max(cursor - MAX_QUESTION_LENGTH, 0); at--) {
    depth += Number(code[at] === ')') - Number(code[at] === '(')
    if (depth < 0) return descriptionOf(valueAtEnd(code.slice(0, at), variables))
  }
  return undefined
}

export function answerAboutCode({ kind, code, cursor }: CodeQuestion, variables: Variables): CodeAnswer {
  const nothing = { matches: [], start: cursor }
  try {
    if (kind === 'complete') return complete(code.slice(0, cursor), variables)
    return { ...nothing, description: describeAt(code, cursor, variables) }
  } catch {
    // A getter threw, as a layer's may before it is built.
    return nothing
  }
}
