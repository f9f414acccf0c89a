/** Which part of a graph carries the gradient to one source, and why the rest does not. */
import { DTYPES, isFloat } from '../dtype.ts'
import { declaredInput, NONE, Origin } from './format.ts'
import { EdgeKind } from './graph.ts'
import type { History } from './history.ts'
import { type Path, tracePaths } from './paths.ts'

/** Why a node is grey: a few words for the graph, and a sentence. */
export interface Reason {
  readonly label: string
  readonly sentence: string
}

/** An edge lies on a path, or on one that would have existed, or is where that one is cut. */
export const EdgeLight = { Off: 0, Lit: 1, Missed: 2, Cut: 3 } as const

export interface Lighting {
  /** 1 for each node of the history's graph that lies on a path, and an `EdgeLight` for each edge. */
  readonly nodes: Uint8Array
  readonly edges: Uint8Array
  /** The nodes at which a way from the source to the target is first cut. */
  readonly cuts: ReadonlyMap<number, Reason>
  /** The cuts, and the pruned nodes that touch a path: those worth a caption. */
  readonly captions: ReadonlyMap<number, Reason>
  /** Undefined for a node on a path. */
  readonly reasonFor: (node: number) => Reason | undefined
}

/** What stops a gradient from coming back along an edge, if anything does. */
function obstacleOn(history: History, edge: number, taped: ReadonlySet<number>): Reason | undefined {
  const { edges, values: nodes } = history.graph
  const { values } = history.recording
  const [input, output, position] = [nodes[edges.from[edge]], nodes[edges.to[edge]], edges.position[edge]]
  const cut = (label: string, sentence: string): Reason => ({ label: `cut: ${label}`, sentence })
  if (edges.kind[edge] === EdgeKind.Assigned) return cut('assigned', 'No gradient comes back through an assignment.')
  if (edges.kind[edge] === EdgeKind.Missing) return cut('no op', 'No recorded op leads across this gap.')
  const op = values.producer[output]
  if (history.contributionOf(op, position) !== NONE) return undefined
  const type = history.typeOfOp(op)
  if (type.name === 'StopGradient') return cut('stopGradient', 'stopGradient lets no gradient through.')
  const dtype = [input, output].map((value) => DTYPES[values.dtype[value]]).find((it) => !isFloat(it))
  if (dtype !== undefined) return cut(dtype, `Only floats have gradients, and ${type.name} meets ${dtype} here.`)
  if (type.formula && !type.formula.backward[declaredInput(type, position, history.inputsOf(op).length)]) {
    return cut('no derivative', `${type.name} has no derivative for ${history.nameOf(input)}.`)
  }
  const hasStep = history.stepOf[op] !== NONE
  if (hasStep && type.name === 'CustomGradient') return cut('custom gradient', 'Its custom gradient gave null.')
  const isTracked = taped.has(values.producer[input]) || history.stepOf[values.producer[input]] >= 0
  const { tape, value: watched } = history.recording.watches
  const isSame = (value: number): boolean =>
    value === input || (values.variable[input] !== NONE && values.variable[value] === values.variable[input])
  const isWatched = (): boolean =>
    history.arrivalsAt(input).length > 0 ||
    history.recording.spans.tape.every((opened) => opened !== history.pass?.tape) ||
    watched.some((value, row) => tape[row] === history.pass?.tape && isSame(value))
  if (!isTracked && !isWatched()) return cut('not watched', `The tape did not watch ${history.nameOf(input)}.`)
  if (!hasStep && !taped.has(op)) return cut('off the tape', `${type.name} ran while the tape was not recording.`)
  return undefined
}

/** `source` is a value that has a node. */
export function lightPaths(history: History, source: number, targetName: string): Lighting {
  const { graph, recording, pass } = history
  const { from, to, position } = graph.edges
  const { leadsToSource, isSource } = tracePaths(history, source)
  const mark = (test: (value: number) => boolean): Uint8Array => Uint8Array.from(graph.values, (it) => Number(test(it)))
  const nodes = mark((it) => isSource(it) || (leadsToSource[it] === 1 && history.gradientOf(it).status !== 'none'))
  const edges = Uint8Array.from(to, (head, edge) => {
    const op = recording.values.producer[graph.values[head]]
    if (!nodes[head] || position[edge] === NONE) return 0
    return history.contributionOf(op, position[edge]) === NONE ? 0 : leadsToSource[history.inputsOf(op)[position[edge]]]
  })

  const targets = new Set(pass?.targets)
  const feedsTarget = mark((value) => targets.has(value))
  for (let edge = from.length - 1; edge >= 0; edge--) feedsTarget[from[edge]] |= feedsTarget[to[edge]]
  const taped = new Set(recording.taped.op.filter((_, row) => recording.taped.tape[row] === pass?.tape))
  const [dependsOnSource, isUncut] = [mark(isSource), mark(isSource)]
  const cuts = new Map<number, Reason>()
  for (let edge = 0; edge < from.length; edge++) {
    dependsOnSource[to[edge]] |= dependsOnSource[from[edge]]
    if (!isUncut[from[edge]] || !feedsTarget[to[edge]]) continue
    const obstacle = obstacleOn(history, edge, taped)
    if (obstacle === undefined) isUncut[to[edge]] = 1
    else cuts.set(to[edge], obstacle)
  }

  const name = history.nameOf(source)
  const unused = { label: 'pruned: unused', sentence: `It does not lead to ${targetName}.` }
  const unrelated = { label: `pruned: not from ${name}`, sentence: `No op in this graph leads to it from ${name}.` }
  const earlier = {
    label: 'pruned: made earlier',
    sentence: 'It was computed before this recording, and no gradient goes on into what it was made from.',
  }
  const beyondCut = { label: 'cut off', sentence: `Every way through it from ${targetName} to ${name} is cut.` }
  const reasonFor = (node: number): Reason | undefined => {
    if (nodes[node]) return undefined
    const value = graph.values[node]
    const { origin, producer } = recording.values
    if (feedsTarget[node] && origin[value] === Origin.Op && producer[value] === NONE) return earlier
    return cuts.get(node) ?? (!feedsTarget[node] ? unused : dependsOnSource[node] ? beyondCut : unrelated)
  }
  const captions = new Map(cuts)
  from.forEach((tail, edge) => {
    const grey = nodes[tail] ? to[edge] : tail
    if (nodes[tail] !== nodes[to[edge]]) captions.set(grey, reasonFor(grey)!)
  })
  return { nodes, edges, cuts, captions, reasonFor }
}

/** Lights one path alone. */
export function lightOnePath(history: History, all: Lighting, { values, positions }: Path): Lighting {
  const { nodeOf, edges: links } = history.graph
  const nodes = new Uint8Array(all.nodes.length)
  const taken = new Map<number, number>()
  values.forEach((value, stop) => {
    nodes[nodeOf[value]] = 1
    if (history.originalOf(value) === value) taken.set(nodeOf[value], positions[stop])
  })
  const edges = Uint8Array.from(links.to, (head, edge) => Number(taken.get(head) === links.position[edge]))
  return { ...all, nodes, edges, captions: new Map() }
}
