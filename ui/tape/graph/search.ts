import { NONE } from '../../../shared/recording/format.ts'
import type { History } from '../../../shared/recording/history.ts'
import { shortened } from './folding/outline.ts'

export interface Matches {
  /** Values, those with the very name first, and otherwise in the order that they were made. */
  readonly values: readonly number[]
  readonly total: number
}

/** The innermost scopes and functions around the op that made a value, as in `block/attention`. */
export function scopePathOf({ recording: { values, ops, scopes } }: History, value: number): string {
  const names: string[] = []
  const op = values.producer[value]
  for (let scope = op === NONE ? NONE : ops.scope[op]; scope !== NONE; scope = scopes[scope].parent) {
    const { name, parent } = scopes[scope]
    // A layer's `call` has its class's name, which the layer's own has already.
    if (!scopes[parent]?.name.includes(`_${name}`)) names.unshift(shortened(name))
  }
  return names.slice(-3).join('/')
}

/** Each table is searched once, so that a node costs a few look-ups however long the tape. */
function testFor({ recording }: History, word: string): (value: number) => boolean {
  const { values, ops, strings, opTypes, scopes, sites } = recording
  const line = /^:(\d+)$/.exec(word)
  if (line) return (value) => sites[values.site[value]]?.line === Number(line[1])
  const has = (text: string): boolean => text.toLowerCase().includes(word)
  const [isNamed, isType] = [strings.map(has), opTypes.map(({ name }) => has(name))]
  // A scope is listed after its parent.
  const isInside: boolean[] = []
  for (const { name, parent } of scopes) isInside.push(has(name) || (parent !== NONE && isInside[parent]))
  return (value) => {
    const op = values.producer[value]
    if (values.name[value] !== NONE && isNamed[values.name[value]]) return true
    return op !== NONE && (isType[ops.type[op]] || (ops.scope[op] !== NONE && isInside[ops.scope[op]]))
  }
}

/** Finds the nodes that match every word, by name, op type or scope. `line 12` and `:12` match a line. */
export function search(history: History, query: string, limit: number): Matches {
  const text = query.trim().toLowerCase()
  if (text === '') return { values: [], total: 0 }
  const words = text.replaceAll(/\bline\s+(?=\d)/g, ':').split(/\s+/)
  const tests = words.map((word) => testFor(history, word))
  const { strings, values } = history.recording
  const isExact = strings.map((name) => name.toLowerCase() === text)
  const [exact, others]: number[][] = [[], []]
  let total = 0
  for (const value of history.graph.values) {
    if (!tests.every((test) => test(value))) continue
    const list = values.name[value] !== NONE && isExact[values.name[value]] ? exact : others
    if (list.length < limit) list.push(value)
    total++
  }
  return { values: [...exact, ...others].slice(0, limit), total }
}
