import { listAt, type Lists, NONE } from '../../../../shared/recording/format.ts'
import { buildLayering, type Dag, type Layering } from './layering.ts'
import { orderLayers } from './ordering.ts'
import { placeItems } from './placement.ts'

export const NODE_WIDTH = 136
/** From one layer to the next. Edges bend only in the gap between layers, and so never pass through a node. */
export const LAYER_PITCH = NODE_WIDTH + 58
const NODE_GAP = 18
const WAYPOINT_HEIGHT = 8
const GROUP_PADDING = 14
const GROUP_TITLE_HEIGHT = 20
/** A larger group is drawn as a box for each node: it would rarely be free of strangers. */
const MAX_GROUP_LAYERS = 200

export const ENCLOSURE_TITLE_HEIGHT = 30
/** Two boxes may meet in the gap between layers. */
const MAX_ENCLOSURE_PADDING = 26

export interface LayoutInput extends Dag {
  readonly nodeHeight: number
  /** For each node, the group to draw around it, or NONE. */
  readonly group: Int32Array
  /** Runs of bands to draw a box around. They nest, and one comes before those inside it. */
  readonly enclosures?: readonly { readonly firstBand: number; readonly lastBand: number }[]
}

export interface Box {
  readonly left: number
  readonly top: number
  readonly right: number
  readonly bottom: number
}

/** A node's left side is at `layer * LAYER_PITCH`, and its centre at the height `y`. */
export interface Layout extends Pick<Layering, 'layer' | 'trunk' | 'maxSpan'> {
  readonly nodeHeight: number
  readonly y: Float64Array
  /** The items of each layer, from the top. */
  readonly order: Lists
  readonly groups: readonly (Box & { readonly group: number })[]
  readonly enclosures: readonly Box[]
  readonly bounds: Box
}

type Placed = Omit<Layout, 'groups' | 'enclosures' | 'bounds'>

export function nodeBox({ layer, y, nodeHeight }: Pick<Layout, 'layer' | 'y' | 'nodeHeight'>, node: number): Box {
  const left = layer[node] * LAYER_PITCH
  return { left, right: left + NODE_WIDTH, top: y[node] - nodeHeight / 2, bottom: y[node] + nodeHeight / 2 }
}

function union(a: Box, b: Box): Box {
  return {
    left: Math.min(a.left, b.left),
    top: Math.min(a.top, b.top),
    right: Math.max(a.right, b.right),
    bottom: Math.max(a.bottom, b.bottom),
  }
}

export function overlaps(a: Box, b: Box): boolean {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom
}

/** The nodes of each group, split into parts that edges connect. */
function connectedParts({ nodeCount, from, to, group }: LayoutInput): number[][] {
  const parent = Int32Array.from(group.keys())
  const rootOf = (node: number): number => {
    while (parent[node] !== node) node = parent[node] = parent[parent[node]]
    return node
  }
  from.forEach((tail, edge) => {
    if (group[tail] !== NONE && group[tail] === group[to[edge]]) parent[rootOf(to[edge])] = rootOf(tail)
  })
  const parts = new Map<number, number[]>()
  for (let node = 0; node < nodeCount; node++) {
    if (group[node] === NONE) continue
    if (parts.get(rootOf(node))?.push(node) === undefined) parts.set(rootOf(node), [node])
  }
  return [...parts.values()]
}

/** One box for a connected part if it would hold no stranger, and otherwise one for each of its nodes. */
function groupBoxes(input: LayoutInput, placed: Placed): Layout['groups'] {
  const around = (nodes: number[]): Layout['groups'][number] => {
    const { left, top, right, bottom } = nodes.map((node) => nodeBox(placed, node)).reduce(union)
    return {
      group: input.group[nodes[0]],
      left: left - GROUP_PADDING,
      top: top - GROUP_PADDING - GROUP_TITLE_HEIGHT,
      right: right + GROUP_PADDING,
      bottom: bottom + GROUP_PADDING,
    }
  }
  return connectedParts(input).flatMap((nodes) => {
    if (nodes.length === 1) return [around(nodes)]
    const box = around(nodes)
    const members = new Set(nodes)
    const isStranger = (item: number): boolean =>
      item < input.nodeCount && !members.has(item) && overlaps(box, nodeBox(placed, item))
    let isMixed = box.right - box.left > MAX_GROUP_LAYERS * LAYER_PITCH
    for (let at = Math.round(box.left / LAYER_PITCH); !isMixed && at * LAYER_PITCH < box.right; at++) {
      isMixed = listAt(placed.order, Math.max(0, at)).some(isStranger)
    }
    return isMixed ? nodes.map((node) => around([node])) : [box]
  })
}

/** Each box takes in the nodes of its bands, the edges that pass them, and the boxes inside it. */
function enclosureBoxes({ band, group, enclosures = [] }: LayoutInput, placed: Placed): Box[] {
  if (band === undefined || enclosures.length === 0) return []
  const contents: (Box | undefined)[] = []
  const include = (at: number, box: Box): void => void (contents[at] = union(contents[at] ?? box, box))
  const bandOfLayer: number[] = []
  band.forEach((at, node) => {
    const box = nodeBox(placed, node)
    const [above, below] = group[node] === NONE ? [0, 0] : [GROUP_PADDING + GROUP_TITLE_HEIGHT, GROUP_PADDING]
    include(at, { ...box, top: box.top - above, bottom: box.bottom + below })
    bandOfLayer[placed.layer[node]] = at
  })
  for (let item = band.length; item < placed.layer.length; item++) {
    const at: number | undefined = bandOfLayer[placed.layer[item]]
    if (at !== undefined) include(at, nodeBox({ ...placed, nodeHeight: WAYPOINT_HEIGHT }, item))
  }
  const boxes = enclosures.toReversed().map(({ firstBand, lastBand }) => {
    const inside = contents.slice(firstBand, lastBand + 1).filter((box) => box !== undefined)
    const { left, top, right, bottom } = inside.reduce(union)
    const [first, last] = [Math.round(left / LAYER_PITCH), Math.round((right - NODE_WIDTH) / LAYER_PITCH)]
    const box = {
      left: Math.max(Math.min(left - 6, first * LAYER_PITCH - 14), first * LAYER_PITCH - MAX_ENCLOSURE_PADDING),
      right: Math.min(
        Math.max(right + 6, last * LAYER_PITCH + NODE_WIDTH + 14),
        last * LAYER_PITCH + NODE_WIDTH + MAX_ENCLOSURE_PADDING,
      ),
      top: top - ENCLOSURE_TITLE_HEIGHT - 14,
      bottom: bottom + 14,
    }
    include(firstBand, box)
    return box
  })
  return boxes.reverse()
}

/** Lays a graph out in layers from left to right, in time close to linear in its size. */
export function layOut(input: LayoutInput): Layout {
  const { nodeCount, nodeHeight, group } = input
  const layering = buildLayering(input)
  const order = orderLayers(layering)
  const halfHeight = (item: number): number => (item < nodeCount ? nodeHeight : WAYPOINT_HEIGHT) / 2
  const isGrouped = (item: number): boolean => item < nodeCount && group[item] !== NONE
  const y = placeItems(layering, order, (upper, lower) => {
    const margin = (isGrouped(upper) ? GROUP_PADDING : 0) + (isGrouped(lower) ? GROUP_PADDING + GROUP_TITLE_HEIGHT : 0)
    return halfHeight(upper) + NODE_GAP + margin + halfHeight(lower)
  })
  const { layer, trunk, maxSpan, layerCount } = layering
  const placed = { layer, trunk, maxSpan, nodeHeight, y, order }
  const groups = groupBoxes(input, placed)
  const extent: Box = {
    left: 0,
    right: Math.max(0, layerCount - 1) * LAYER_PITCH + NODE_WIDTH,
    top: y.reduce((top, centre, item) => Math.min(top, centre - halfHeight(item)), y[0] ?? 0),
    bottom: y.reduce((bottom, centre, item) => Math.max(bottom, centre + halfHeight(item)), y[0] ?? 1),
  }
  const enclosures = enclosureBoxes(input, placed)
  return { ...placed, groups, enclosures, bounds: [...groups, ...enclosures].reduce<Box>(union, extent) }
}
