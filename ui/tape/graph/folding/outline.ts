import { NONE, Origin, type Recording, type Site, TRACED_SCOPE } from '../../../../shared/recording/format.ts'
import type { ValueGraph } from '../../../../shared/recording/graph.ts'
import { findRepeats, MIN_TURNS } from './repeats.ts'

/** A scope or function call, a loop, one turn of a loop, the ops of one line, or a slice of a long stretch. */
export type FoldKind = 'scope' | 'loop' | 'turn' | 'line' | 'stretch'

/** The places from `first` up to `end`. They ran one after another, so drawing them as one node makes no cycle. */
export interface Fold {
  readonly kind: FoldKind
  readonly name: string
  readonly first: number
  readonly end: number
  /** Folds that ran the same code have the same key. */
  readonly key: number
  /** Of a loop: how many turns it has, how many of the whole loop came before them, and where the first one ends. */
  readonly turns?: { readonly count: number; readonly before: number; readonly firstEnd: number }
  readonly divide: () => Part[]
}

/** A fold, or a place. */
export type Part = Fold | number

/** No fold opens into more parts than this. */
const MAX_PARTS = 100
const MAX_LOOP_NESTING = 4
const MIN_INPUT_PARTS = 3
/** Keras's models have no scope for a block, and start its layers' names alike: `block_3_`, `conv2_`, `expanded_conv_`. */
const FAMILY_PREFIX = /^(?:[a-z]+_?\d+[a-z]?|[a-z]+_[a-z]+)_(?=.*[a-z])/i
const MIN_FAMILY = 3

export const firstOf = (part: Part): number => (typeof part === 'number' ? part : part.first)
export const endOf = (part: Part): number => (typeof part === 'number' ? part + 1 : part.end)
export const sizeOf = (part: Part): number => endOf(part) - firstOf(part)

/** The same in every step of a training loop. */
export function idOf({ kind, first, end }: Fold): string {
  return `${kind} ${first} ${end}`
}

/** As in `cell ×50`. */
export function titleOf({ name, turns }: Fold): string {
  return turns ? `${name} ×${turns.count.toLocaleString('en-US')}` : name
}

/** A layer with no name of its own is called `dense_Dense2`, which says no more than `dense 2`. */
export function shortened(name: string): string {
  const [, kind, className, number] = /^([a-z\d_]+)_([A-Z][A-Za-z\d]*[A-Za-z])(\d+)$/.exec(name) ?? []
  return kind !== undefined && kind.replaceAll('_', '') === className.toLowerCase() ? `${kind} ${number}` : name
}

/** `dense_2` and `step 7` are the same code as `dense` and `step 0`. */
function stemOf(name: string): string {
  return name.replace(/[ _]?\d{1,9}$/, '') || name
}

function slices<Item>(items: readonly Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size))
}

/** A round size that cuts `count` things into at most MAX_PARTS slices. */
function sliceSize(count: number): number {
  return Math.max(MAX_PARTS, 10 ** Math.ceil(Math.log10(count / MAX_PARTS)))
}

/**
 * The nesting of a graph, worked out only as far as it is opened. Each computed node has a place, in the order of
 * execution. Leaves, such as weights, have none, and go with the places that use them.
 */
export class Outline {
  readonly recording: Recording
  readonly graph: ValueGraph
  /** The node at each place. */
  readonly nodes: Int32Array
  /** For each node, its place or NONE. */
  readonly placeOf: Int32Array
  /** For each node, the first and last places that use it, or NONE. */
  readonly firstUse: Int32Array
  readonly lastUse: Int32Array
  readonly roots: readonly Part[]
  /** The op at each place, or NONE for an assignment. */
  private readonly ops: Int32Array
  /** The scope at each place. An assignment has that of the op before it. */
  private readonly scopes: Int32Array
  /** The first place whose op a tape recorded, or NONE. */
  private readonly firstTaped: number
  private readonly keys: Map<string, number> = new Map()
  private readonly divided: WeakMap<Fold, readonly Part[]> = new WeakMap()

  constructor(recording: Recording, graph: ValueGraph) {
    this.recording = recording
    this.graph = graph
    const { from, to } = graph.edges
    const count = graph.values.length
    const opOf = (node: number): number => recording.values.producer[graph.values[node]]
    const hasInputs = new Uint8Array(count)
    for (const node of to) hasInputs[node] = 1
    const nodes = new Int32Array(count)
    this.placeOf = new Int32Array(count).fill(NONE)
    let places = 0
    for (let node = 0; node < count; node++) {
      if (hasInputs[node] || graph.isDrawn[opOf(node)] === 1) nodes[(this.placeOf[node] = places++)] = node
    }
    this.nodes = nodes.subarray(0, places)
    this.ops = this.nodes.map(opOf)
    let scope = NONE
    this.scopes = this.ops.map((op) => (op === NONE ? scope : (scope = recording.ops.scope[op])))
    this.firstTaped = recording.taped.op.length === 0 ? NONE : this.ops.indexOf(recording.taped.op[0])
    this.firstUse = new Int32Array(count).fill(NONE)
    this.lastUse = this.firstUse.slice()
    for (let edge = 0; edge < from.length; edge++) {
      if (this.firstUse[from[edge]] === NONE) this.firstUse[from[edge]] = this.placeOf[to[edge]]
      this.lastUse[from[edge]] = this.placeOf[to[edge]]
    }
    this.roots = this.divideScope(NONE, 0, places)
  }

  partsOf(fold: Fold): readonly Part[] {
    let parts = this.divided.get(fold)
    if (parts === undefined) this.divided.set(fold, (parts = fold.divide()))
    return parts
  }

  /** The node that a closed fold shows: the last that is used after it. */
  outputOf({ first, end }: Fold): number {
    for (let place = end - 1; place >= first; place--) {
      if (this.lastUse[this.nodes[place]] >= end) return this.nodes[place]
    }
    return this.nodes[end - 1]
  }

  /** Whether a node belongs in a fold. Named data that was made before it is an input, and stays outside. */
  holds({ first, end }: Fold, node: number): boolean {
    const place = this.placeOf[node]
    if (place !== NONE) return place >= first && place < end
    if (this.firstUse[node] < first || this.lastUse[node] >= end) return false
    const { origin, name } = this.recording.values
    const value = this.graph.values[node]
    const isInput = origin[value] !== Origin.Variable && name[value] !== NONE && node < this.nodes[first]
    return !isInput || first > 0
  }

  /** The folds around a node, outermost first. */
  foldsAround(node: number): Fold[] {
    const around: Fold[] = []
    for (let parts = this.roots; ;) {
      const fold = parts.find((part): part is Fold => typeof part !== 'number' && this.holds(part, node))
      if (fold === undefined) return around
      around.push(fold)
      parts = this.partsOf(fold)
    }
  }

  private siteAt(place: number): Site | undefined {
    return this.ops[place] === NONE ? undefined : this.recording.sites[this.recording.ops.site[this.ops[place]]]
  }

  /** Negative, so as to differ from the key of any op. */
  private keyFor(text: string): number {
    if (!this.keys.has(text)) this.keys.set(text, -1 - this.keys.size)
    return this.keys.get(text)!
  }

  private keyOf(part: Part): number {
    if (typeof part !== 'number') return part.key
    const { ops, opTypes } = this.recording
    const op = this.ops[part]
    return op === NONE ? 0 : 1 + (ops.site[op] + 1) * opTypes.length + ops.type[op]
  }

  /** The scope directly within `outer` that a place lies in, or NONE. */
  private scopeWithin(outer: number, place: number): number {
    const { scopes } = this.recording
    let scope = this.scopes[place]
    while (scope !== NONE && scope !== outer && scopes[scope].parent !== outer) scope = scopes[scope].parent
    return scope === outer ? NONE : scope
  }

  private divideScope(outer: number, first: number, end: number): Part[] {
    const parts: Part[] = []
    for (let place = first; place < end;) {
      const [start, scope] = [place, this.scopeWithin(outer, place++)]
      if (scope !== NONE) while (place < end && this.scopeWithin(outer, place) === scope) place++
      // A scope with nothing beside it adds no structure, as with a layer and its `call`. A traced call stays.
      const isAlone = scope !== NONE && place - start === end - first
      if (isAlone && !this.recording.scopes[scope].name.startsWith(TRACED_SCOPE))
        return this.divideScope(scope, first, end)
      parts.push(scope === NONE ? start : this.scopeFold(scope, start, place))
    }
    return this.arrange(parts)
  }

  private scopeFold(scope: number, first: number, end: number): Fold {
    const name = shortened(this.recording.scopes[scope].name)
    const key = this.keyFor(`${stemOf(name)} ${this.keyOf(first)}`)
    return { kind: 'scope', name, first, end, key, divide: () => this.divideScope(scope, first, end) }
  }

  private arrange(flat: Part[]): Part[] {
    let parts = this.foldFamilies(flat)
    for (let round = 0, before = Infinity; round < MAX_LOOP_NESTING && parts.length < before; round++) {
      before = parts.length
      parts = this.foldLoops(parts, false)
    }
    // These come last, since two stretches of an inner loop can look like two turns.
    parts = this.foldLoops(parts, true)
    return this.bounded(this.foldInputs(this.foldLines(parts)))
  }

  /** Folds neighbouring scopes whose names start alike, and takes that start off their names. */
  private foldFamilies(parts: Part[]): Part[] {
    const prefixOf = (part: Part | undefined): string | undefined =>
      typeof part === 'object' && part.kind === 'scope' ? FAMILY_PREFIX.exec(part.name)?.[0] : undefined
    const folded: Part[] = []
    for (let at = 0; at < parts.length;) {
      const [start, prefix] = [at, prefixOf(parts[at++])]
      if (prefix === undefined) {
        folded.push(parts[start])
        continue
      }
      while (prefixOf(parts[at]) === prefix) at++
      const members = (parts.slice(start, at) as Fold[]).map((it) => ({ ...it, name: it.name.slice(prefix.length) }))
      const isFamily = members.length >= MIN_FAMILY && new Set(members.map(({ name }) => stemOf(name))).size > 1
      const name = prefix.slice(0, -1)
      const key = this.keyFor(`family ${stemOf(name)}`)
      if (isFamily) folded.push({ ...this.over(members, 'scope', name), key, divide: () => this.arrange(members) })
      else for (let index = start; index < at; index++) folded.push(parts[index])
    }
    return folded
  }

  private foldLoops(parts: Part[], isBriefWanted: boolean): Part[] {
    const keys = parts.map((part) => this.keyOf(part))
    const folded: Part[] = []
    let at = 0
    for (const { start, period, count } of findRepeats(keys, isBriefWanted)) {
      while (at < start) folded.push(parts[at++])
      const turns = parts.slice(start, (at += period * count))
      const loop = this.loopFold(turns, period, 0, this.keyFor(keys.slice(start, start + period).join()))
      folded.push(...(count < MIN_TURNS ? loop.divide() : [loop]))
    }
    while (at < parts.length) folded.push(parts[at++])
    return folded
  }

  /** A body goes by its op if it has just one, or by its main scopes if they are most of it, as `attention + mlp`. */
  private nameOfBody(body: readonly Part[]): string {
    const { ops, opTypes } = this.recording
    const [only] = body
    if (body.length === 1 && typeof only === 'number' && this.ops[only] !== NONE) {
      return opTypes[ops.type[this.ops[only]]].name
    }
    const size = endOf(body.at(-1)!) - firstOf(only)
    const scopes = body.filter((part): part is Fold => typeof part !== 'number' && part.kind === 'scope')
    if (2 * scopes.reduce((sum, scope) => sum + sizeOf(scope), 0) <= size) return 'loop'
    // One that is called again and again, such as a norm, says least about the body.
    const names = scopes.map(({ name }) => stemOf(name))
    const single = names.filter((name) => names.indexOf(name) === names.lastIndexOf(name))
    const main = single.length > 0 ? single : [...new Set(names)]
    return main.length <= 2 ? main.join(' + ') : 'loop'
  }

  private loopFold(parts: Part[], period: number, before: number, key: number): Fold {
    const count = parts.length / period
    const name = this.nameOfBody(parts.slice(0, period))
    const turn = (body: Part[], index: number): Part => {
      const title = `${name} ${before + index + 1}`
      const [only] = body
      if (period > 1) return { ...this.over(body, 'turn', title), key: this.keyFor(`turn ${key}`) }
      return typeof only !== 'number' && only.kind === 'scope' && only.name === name ? { ...only, name: title } : only
    }
    const size = sliceSize(count)
    const divide = (): Part[] =>
      count <= MAX_PARTS
        ? slices(parts, period).map(turn)
        : slices(parts, size * period).map((slice, index) => this.loopFold(slice, period, before + index * size, key))
    const turns = { count, before, firstEnd: endOf(parts[period - 1]) }
    return { ...this.over(parts, 'loop', name), key, turns, divide }
  }

  private over(parts: Part[], kind: FoldKind, name: string): Fold {
    const [first, end] = [firstOf(parts[0]), endOf(parts.at(-1)!)]
    const divide = (): Part[] => this.bounded(kind === 'turn' ? this.arrange(parts) : parts)
    return { kind, name, first, end, key: this.keyFor(`${kind} ${this.keyOf(parts[0])}`), divide }
  }

  /** Folds the ops of each line. Results that the line makes no more use of, as in `const a = …, b = …`, end a fold. */
  private foldLines(parts: Part[]): Part[] {
    const siteOf = (part: Part | undefined): Site | undefined =>
      typeof part === 'number' ? this.siteAt(part) : undefined
    const folded: Part[] = []
    for (let at = 0; at < parts.length;) {
      let start = at
      const site = siteOf(parts[at++])
      while (site && siteOf(parts[at])?.line === site.line && siteOf(parts[at])?.source === site.source) at++
      for (let index = start; index < at; index++) {
        const use = this.firstUse[this.nodes[firstOf(parts[index])]]
        if (index + 1 < at && use < endOf(parts[at - 1])) continue
        if (index + 1 - start === parts.length) return parts
        folded.push(
          index > start ? this.over(parts.slice(start, index + 1), 'line', `line ${site!.line}`) : parts[start],
        )
        start = index + 1
      }
    }
    return folded
  }

  /** What ran before any op was taped only prepares the data. */
  private foldInputs(parts: Part[]): Part[] {
    const count = parts.findIndex((part) => endOf(part) > this.firstTaped)
    return count < MIN_INPUT_PARTS
      ? parts
      : [this.over(parts.slice(0, count), 'stretch', 'inputs'), ...parts.slice(count)]
  }

  /** Code with no pattern is cut into even stretches. */
  private bounded(parts: Part[]): Part[] {
    if (parts.length <= MAX_PARTS) return parts
    return slices(parts, sliceSize(parts.length)).map((slice) => {
      const [from, to] = [firstOf(slice[0]) + 1, endOf(slice.at(-1)!)].map((place) => place.toLocaleString('en-US'))
      return this.over(slice, 'stretch', `ops ${from}–${to}`)
    })
  }
}
