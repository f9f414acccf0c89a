// Writes JSON over an earlier text of it. Whatever has the same value keeps its text, so `1.0`, an integer beyond 2^53,
// an escape and the order of keys all survive, and a diff shows only what changed. What is new is laid out as by Jupyter.
import { type Node, parseTree } from 'jsonc-parser'

/** Python writes these, though JSON has no such words. Each stand-in is as long as its word. */
const STAND_INS: Readonly<Record<string, string>> = { NaN: '0e0', Infinity: '1e999999' }

export function withoutPythonWords(text: string): string {
  if (!/[\s:,[-](NaN|Infinity)\s*[,\]}]/.test(text)) return text
  let isInString = false
  return text.replace(/\\.|"|NaN|Infinity/g, (token) => {
    if (token === '"') isInString = !isInString
    return isInString ? token : (STAND_INS[token] ?? token)
  })
}

/** A text that may be stored whole or as a list of lines. */
export class Lines {
  readonly text: string
  /** How to store it where nothing was before. */
  readonly isSplit: boolean

  constructor(text: string, isSplit: boolean = true) {
    this.text = text
    this.isSplit = isSplit
  }
}

/** An item of a list that may have moved. `index` is where it was, if it was there at all. */
export class Moved {
  readonly value: unknown
  readonly index: number | undefined

  constructor(value: unknown, index: number | undefined) {
    this.value = value
    this.index = index
  }
}

function entriesOf(value: object): [string, unknown][] {
  return Object.entries(value).filter(([, item]) => item !== undefined)
}

function fieldsOf(node: Node | undefined): Map<string, Node> {
  const properties = node?.type === 'object' ? node.children! : []
  return new Map(properties.map(({ children }) => [children![0].value as string, children![1]]))
}

function isSame(value: unknown, node: Node | undefined): boolean {
  if (node === undefined) return false
  const items = node.type === 'array' ? node.children! : undefined
  if (value instanceof Lines) {
    return (
      value.text ===
      (items?.every(({ type }) => type === 'string') ? items.map((it) => it.value as string).join('') : node.value)
    )
  }
  if (Array.isArray(value)) {
    return (
      items?.length === value.length &&
      value.every((item, at) => isSame(item instanceof Moved ? item.value : item, items[at]))
    )
  }
  if (typeof value !== 'object' || value === null) return Object.is(value, node.value)
  if (node.type !== 'object') return false
  const [entries, fields] = [entriesOf(value), fieldsOf(node)]
  return entries.length === fields.size && entries.every(([key, item]) => isSame(item, fields.get(key)))
}

/** The keys that were there keep their order. New ones are sorted in, or go last if the old ones were not sorted. */
function inOrder(keys: readonly string[], old: readonly string[]): string[] {
  if (old.every((key, at) => at === 0 || old[at - 1] < key)) return keys.toSorted()
  const [had, has] = [new Set(old), new Set(keys)]
  return [...old.filter((key) => has.has(key)), ...keys.filter((key) => !had.has(key)).sort()]
}

export class JsonText {
  private readonly text: string
  private readonly newline: string
  private readonly indent: string
  private root: Node | undefined

  /** `text` is valid JSON, or empty. */
  constructor(text: string) {
    const [, newline = '\n', indent = ' '] = /^\s*\{(\r?\n)([ \t]+)/.exec(text) ?? []
    this.text = text
    this.newline = newline
    this.indent = indent
  }

  /** The text for a new value. Under a key that `isCompact` accepts, a list of numbers takes one line. */
  rewrite(value: unknown, isCompact: (key: string) => boolean): string {
    const { text, newline, indent } = this
    const format = (item: unknown, node: Node | undefined, margin: string, isFlat: boolean): string => {
      if (isSame(item, node)) return text.slice(node!.offset, node!.offset + node!.length)
      if (item instanceof Lines) {
        const isSplit = node === undefined ? item.isSplit : node.type === 'array'
        return format(isSplit ? item.text.split(/(?<=\n)/).filter(Boolean) : item.text, node, margin, false)
      }
      if (typeof item !== 'object' || item === null) return JSON.stringify(item) ?? 'null'
      const inner = margin + indent
      const block = (open: string, lines: string[], close: string): string =>
        lines.length === 0
          ? open + close
          : open + newline + inner + lines.join(`,${newline}${inner}`) + newline + margin + close
      if (Array.isArray(item)) {
        if (isFlat && item.every((it) => it === null || typeof it === 'number')) return JSON.stringify(item)
        const old = node?.type === 'array' ? node.children! : []
        const lines = item.map((it, at) =>
          it instanceof Moved
            ? format(it.value, old[it.index ?? -1], inner, isFlat)
            : format(it, old[at], inner, isFlat),
        )
        return block('[', lines, ']')
      }
      const [entries, fields] = [new Map(entriesOf(item)), fieldsOf(node)]
      const lines = inOrder([...entries.keys()], [...fields.keys()]).map(
        (key) =>
          `${JSON.stringify(key)}: ${format(entries.get(key), fields.get(key), inner, isFlat || isCompact(key))}`,
      )
      return block('{', lines, '}')
    }
    this.root ??= parseTree(withoutPythonWords(text))
    const ending = this.root === undefined ? newline : text.slice(this.root.offset + this.root.length)
    return format(value, this.root, '', false) + ending
  }
}
