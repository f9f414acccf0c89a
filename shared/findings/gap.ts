/** The path that a disconnected source would have had, in a recording's graph. */
import { NONE } from '../recording/format.ts'
import { EdgeKind, type ValueGraph } from '../recording/graph.ts'
import { EdgeLight, type Lighting, type Reason } from '../recording/lighting.ts'
import type { Finding, FindingCause, FindingGap } from './finding.ts'

const CUTS: Readonly<Record<FindingCause, string>> = {
  'not-watched': 'not watched',
  'non-trainable': 'not trainable',
  'outside-tape': 'off the tape',
  'left-the-tape': 'read out to JS',
  'integer-dtype': 'not a float',
  'non-differentiable': 'no derivative',
  'stop-gradient': 'stopGradient',
  assigned: 'assigned',
  unused: 'unused',
}

/** 1 for a node and for each that it leads to or, going `'back'`, that leads to it. */
function reach({ values, edges: { from, to } }: ValueGraph, node: number, way: 'on' | 'back'): Uint8Array {
  const reached = new Uint8Array(values.length)
  if (node !== NONE) reached[node] = 1
  if (way === 'on') for (let edge = 0; edge < from.length; edge++) reached[to[edge]] |= reached[from[edge]]
  else for (let edge = from.length - 1; edge >= 0; edge--) reached[from[edge]] |= reached[to[edge]]
  return reached
}

/** The nodes of a gap. The cut lies between `from` and `to`, and there is none to draw if either is NONE. */
function nodesOf(graph: ValueGraph, gap: FindingGap): FindingGap {
  const [source, target, last, first] = [gap.source, gap.target, gap.from, gap.to].map((it) => graph.nodeOf[it] ?? NONE)
  const from = last === NONE ? source : last
  if (first === NONE || first > from) return { source, target, from, to: first }
  // An edge runs to a later node, and what stands in the source's place may be older than the source.
  const [after, before] = [reach(graph, first, 'on'), reach(graph, target, 'back')]
  return { source, target, from, to: after.findIndex((isAfter, node) => node > from && isAfter + before[node] === 2) }
}

/** The graph with an edge across each gap that it has none for. It is the same graph if there is nothing to add. */
export function bridged(graph: ValueGraph, gaps: readonly FindingGap[]): ValueGraph {
  return gaps.reduce((wider, gap) => {
    const { from, to } = nodesOf(wider, gap)
    const { edges } = wider
    if (from === NONE || to === NONE || reach(wider, from, 'on')[to]) return wider
    const place = edges.to.findLastIndex((head) => head <= to) + 1
    const inserted = (column: Int32Array, item: number): Int32Array => {
      const longer = new Int32Array(column.length + 1).fill(item)
      longer.set(column.subarray(0, place))
      longer.set(column.subarray(place), place + 1)
      return longer
    }
    const [position, kind] = [inserted(edges.position, NONE), inserted(edges.kind, EdgeKind.Missing)]
    return { ...wider, edges: { from: inserted(edges.from, from), to: inserted(edges.to, to), position, kind } }
  }, graph)
}

/** Lights the ways from the source to the target that pass the cut, in a graph that is `bridged`. */
export function lightGap(
  graph: ValueGraph,
  { gap, cause = 'unused', message }: Finding & { gap: FindingGap },
): Lighting {
  const { source, target, from, to } = nodesOf(graph, gap)
  const between = (start: number, end: number): Uint8Array => {
    const [after, before] = [reach(graph, start, 'on'), reach(graph, end, 'back')]
    return after.map((isAfter, node) => (isAfter & before[node]) | Number(node === start || node === end))
  }
  const parts = [between(source, from), between(from, to), between(to, target)]
  const nodes = parts[0].map((_, node) => Number(parts.some((part) => part[node])))
  const edges = Uint8Array.from(graph.edges.to, (head, edge) => {
    const tail = graph.edges.from[edge]
    if (!parts.some((part) => part[tail] && part[head])) return EdgeLight.Off
    return head === to && parts[1][tail] ? EdgeLight.Cut : EdgeLight.Missed
  })
  const reason: Reason = { label: to === NONE ? CUTS[cause] : `cut: ${CUTS[cause]}`, sentence: message }
  const cuts = new Map([[to === NONE ? from : to, reason]])
  cuts.delete(NONE)
  return { nodes, edges, cuts, captions: cuts, reasonFor: (node) => cuts.get(node) }
}
