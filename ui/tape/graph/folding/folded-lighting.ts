import { listAt } from '../../../../shared/recording/format.ts'
import type { Lighting, Reason } from '../../../../shared/recording/lighting.ts'
import type { FoldedGraph } from './folded-graph.ts'

/** The same lighting, for the nodes and edges that are drawn. A closed fold is lit if a path goes through it. */
export function foldLighting(graph: FoldedGraph, whole: Lighting): Lighting {
  const { shownAs, values, outline } = graph
  const nodes = new Uint8Array(values.length)
  shownAs.forEach((node, original) => (nodes[node] |= whole.nodes[original]))
  const edges = Uint8Array.from(graph.edges.from, (_, edge) =>
    listAt(graph.edges.members, edge).reduce((most, member) => Math.max(most, whole.edges[member]), 0),
  )
  const moved = (reasons: Lighting['cuts']): [number, Reason][] =>
    [...reasons].map(([original, reason]) => [shownAs[original], reason])
  const cuts = new Map(moved(whole.cuts))
  // A cut is worth its caption even inside a lit fold.
  const captions = new Map(moved(whole.captions).filter(([node]) => !nodes[node]))
  if (whole.captions.size > 0) for (const [node, reason] of cuts) captions.set(node, reason)
  const reasonFor = (node: number): Reason | undefined =>
    nodes[node] ? captions.get(node) : (cuts.get(node) ?? whole.reasonFor(outline.graph.nodeOf[values[node]]))
  return { nodes, edges, cuts, captions, reasonFor }
}
