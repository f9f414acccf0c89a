import { type Lists, NONE } from '../../../../shared/recording/format.ts'
import { groupBy } from '../layout/layering.ts'
import { type Fold, idOf, type Outline, type Part } from './outline.ts'

/** The folds that are open, by id. One that is `'framed'` has a box and a title around its parts. */
export type Openings = ReadonlyMap<string, 'framed' | 'bare'>

/** An open fold with a box. Its nodes are those of its bands. */
export interface Enclosure {
  readonly fold: Fold
  readonly parent: Enclosure | undefined
  readonly firstBand: number
  lastBand: number
}

/** What is drawn of a recording's graph: a closed fold is one node, and edges between the same two nodes are one. */
export interface FoldedGraph {
  readonly outline: Outline
  /** The value that each node shows. For a closed fold, that is its output. */
  readonly values: Int32Array
  /** The closed folds, by node. */
  readonly folds: ReadonlyMap<number, Fold>
  /** For each node of the whole graph, the node that shows it or hides it. */
  readonly shownAs: Int32Array
  /** Sorted by `to`. `members` are the edges of the whole graph that each stands for. */
  readonly edges: { readonly from: Int32Array; readonly to: Int32Array; readonly members: Lists }
  /** Bands lie side by side. A new one starts wherever an enclosure starts or ends, so no box holds a stranger. */
  readonly band: Int32Array
  /** An enclosure comes before those inside it. */
  readonly enclosures: readonly Enclosure[]
}

/** A closed loop shows the weights that all of its turns share, if there are no more than this. */
const MAX_SHARED_LEAVES = 4

interface Piece {
  readonly part: Part
  readonly band: number
  readonly within: Enclosure | undefined
}

function listPieces(outline: Outline, openings: Openings | 'all'): { pieces: Piece[]; enclosures: Enclosure[] } {
  const pieces: Piece[] = []
  const enclosures: Enclosure[] = []
  let band = 0
  const visit = (parts: Iterable<Part>, within: Enclosure | undefined): void => {
    for (const part of parts) {
      const opening = typeof part === 'number' || openings === 'all' ? undefined : openings.get(idOf(part))
      if (typeof part === 'number' || opening === undefined) pieces.push({ part, band, within })
      else if (opening === 'bare') visit(outline.partsOf(part), within)
      else {
        const enclosure = { fold: part, parent: within, firstBand: ++band, lastBand: band }
        enclosures.push(enclosure)
        visit(outline.partsOf(part), enclosure)
        enclosure.lastBand = band++
      }
    }
  }
  visit(openings === 'all' ? outline.nodes.keys() : outline.roots, undefined)
  return { pieces, enclosures }
}

/** The leaves that no closed fold hides, in order. */
function visibleLeaves(outline: Outline, pieceUsing: (leaf: number) => Piece | undefined): number[] {
  const leaves: number[] = []
  const shared = new Map<Fold, number[]>()
  for (let node = 0; node < outline.placeOf.length; node++) {
    if (outline.placeOf[node] !== NONE) continue
    const part = pieceUsing(node)?.part
    if (typeof part !== 'object' || !outline.holds(part, node)) leaves.push(node)
    else if (
      part.turns &&
      outline.firstUse[node] < part.turns.firstEnd &&
      outline.lastUse[node] >= part.turns.firstEnd
    ) {
      if (shared.get(part)?.push(node) === undefined) shared.set(part, [node])
    }
  }
  return leaves.concat(...[...shared.values()].filter(({ length }) => length <= MAX_SHARED_LEAVES))
}

function mergeEdges({ graph }: Outline, shownAs: Int32Array, isFold: Uint8Array): FoldedGraph['edges'] {
  const [from, to, rows, members]: number[][] = [[], [], [], []]
  // The edges into one node are consecutive, so it is enough to remember the latest edge out of each node.
  const latest = new Int32Array(isFold.length).fill(NONE)
  for (let edge = 0; edge < graph.edges.from.length; edge++) {
    const tail = shownAs[graph.edges.from[edge]]
    const head = shownAs[graph.edges.to[edge]]
    if (tail === head) continue
    if (latest[tail] === NONE || to[latest[tail]] !== head || !(isFold[tail] || isFold[head])) {
      latest[tail] = from.push(tail) - 1
      to.push(head)
    }
    rows.push(latest[tail])
    members.push(edge)
  }
  return { from: Int32Array.from(from), to: Int32Array.from(to), members: groupBy(from.length, rows, members) }
}

/** Takes time in proportion to the whole graph. With `'all'`, nothing is folded. */
export function foldGraph(outline: Outline, openings: Openings | 'all'): FoldedGraph {
  const { graph, nodes, placeOf, firstUse } = outline
  const { pieces, enclosures } = listPieces(outline, openings)
  const pieceAt = new Int32Array(nodes.length)
  pieces.forEach(({ part }, index) => {
    if (typeof part === 'number') pieceAt[part] = index
    else pieceAt.fill(index, part.first, part.end)
  })
  const pieceUsing = (leaf: number): Piece | undefined =>
    firstUse[leaf] === NONE ? undefined : pieces[pieceAt[firstUse[leaf]]]
  const leaves = visibleLeaves(outline, pieceUsing)

  const values = new Int32Array(leaves.length + pieces.length)
  const band = new Int32Array(values.length)
  const shownAs = new Int32Array(placeOf.length)
  for (let node = 0; node < shownAs.length; node++) {
    shownAs[node] = leaves.length + pieceAt[placeOf[node] === NONE ? firstUse[node] : placeOf[node]]
  }
  leaves.forEach((leaf, node) => {
    shownAs[leaf] = node
    values[node] = graph.values[leaf]
    const piece = pieceUsing(leaf)
    band[node] = piece?.band ?? 0
    for (let box = piece?.within; box && !outline.holds(box.fold, leaf); box = box.parent)
      band[node] = box.firstBand - 1
  })
  const folds = new Map<number, Fold>()
  const isFold = new Uint8Array(values.length)
  pieces.forEach(({ part, band: own }, index) => {
    const node = leaves.length + index
    band[node] = own
    values[node] = graph.values[typeof part === 'number' ? nodes[part] : outline.outputOf(part)]
    if (typeof part === 'number') return
    folds.set(node, part)
    isFold[node] = 1
  })
  return { outline, values, folds, shownAs, edges: mergeEdges(outline, shownAs, isFold), band, enclosures }
}

/** The node that shows or hides a value, or NONE if the value has no part in the graph. */
export function nodeShowing({ outline, shownAs }: FoldedGraph, value: number): number {
  const node = outline.graph.nodeOf[value] ?? NONE
  return node === NONE ? NONE : shownAs[node]
}
