import { listAt, type Lists, NONE } from '../../../../shared/recording/format.ts'

/** A graph whose every edge leads from a lower node to a higher one. */
export interface Dag {
  readonly nodeCount: number
  readonly from: Int32Array
  readonly to: Int32Array
  /** Every node of a band lies to the right of all the nodes of lower bands. No edge leads to a lower band. */
  readonly band?: Int32Array
}

/**
 * A graph in which every link joins neighbouring layers. Its items are the nodes and then waypoints. All long edges
 * from one node share a trunk of waypoints, so a weight that is used at every time step costs one line, not a fan.
 */
export interface Layering {
  readonly nodeCount: number
  readonly layerCount: number
  readonly layer: Int32Array
  /** For each node, its waypoint in the next layer, or NONE. The trunk's other waypoints follow in order. */
  readonly trunk: Int32Array
  /** An edge across more layers than this has no route. */
  readonly maxSpan: number
  readonly before: Lists
  readonly after: Lists
}

/** There may be this many waypoints, and two more for each node. */
const MAX_WAYPOINTS = 400_000

/** Groups `items` by `rows`, keeping their order. */
export function groupBy(count: number, rows: ArrayLike<number>, items: ArrayLike<number>): Lists {
  const starts = new Int32Array(count + 1)
  for (let index = 0; index < rows.length; index++) starts[rows[index] + 1]++
  for (let row = 0; row < count; row++) starts[row + 1] += starts[row]
  const next = starts.slice()
  const grouped = new Int32Array(rows.length)
  for (let index = 0; index < rows.length; index++) grouped[next[rows[index]]++] = items[index]
  return { starts, items: grouped }
}

/** Results go as far left as they can. All else goes as far right, which puts each weight beside its first use. */
export function assignLayers({ nodeCount, from, to, band = new Int32Array(nodeCount) }: Dag): Int32Array {
  const { starts, items } = groupBy(nodeCount, from, to)
  const bandCount = band.reduce((most, it) => Math.max(most, it + 1), 0)
  const bands = groupBy(bandCount, band, Int32Array.from(band.keys()))
  const layer = new Int32Array(nodeCount)
  const lastLayers = new Int32Array(bandCount)
  for (let index = 0, last = -1; index < bandCount; index++) {
    const floor = last + 1
    for (const node of listAt(bands, index)) {
      layer[node] = Math.max(layer[node], floor)
      last = Math.max(last, layer[node])
      for (let at = starts[node]; at < starts[node + 1]; at++) {
        layer[items[at]] = Math.max(layer[items[at]], layer[node] + 1)
      }
    }
    lastLayers[index] = last
  }
  for (let node = nodeCount - 1; node >= 0; node--) {
    let nearest = Infinity
    for (let at = starts[node]; at < starts[node + 1]; at++) nearest = Math.min(nearest, layer[items[at]])
    if (nearest !== Infinity) layer[node] = Math.min(nearest - 1, lastLayers[band[node]])
  }
  return layer
}

function trunkLengths({ nodeCount, from, to }: Dag, layer: Int32Array, maxSpan: number): Int32Array {
  const lengths = new Int32Array(nodeCount)
  for (let edge = 0; edge < from.length; edge++) {
    const span = layer[to[edge]] - layer[from[edge]]
    if (span <= maxSpan) lengths[from[edge]] = Math.max(lengths[from[edge]], span - 1)
  }
  return lengths
}

/** The item that stands for a node in a layer: the node itself in its own, and a waypoint of its trunk after that. */
export function itemAt({ layer, trunk }: Pick<Layering, 'layer' | 'trunk'>, node: number, at: number): number {
  return at === layer[node] ? node : trunk[node] + at - layer[node] - 1
}

export function buildLayering(dag: Dag): Layering {
  const { nodeCount, from, to } = dag
  const nodeLayer = assignLayers(dag)
  const layerCount = nodeLayer.reduce((most, layer) => Math.max(most, layer + 1), 0)
  const sum = (lengths: Int32Array): number => lengths.reduce((total, length) => total + length, 0)
  let maxSpan = layerCount
  let lengths = trunkLengths(dag, nodeLayer, maxSpan)
  while (sum(lengths) > MAX_WAYPOINTS + 2 * nodeCount)
    lengths = trunkLengths(dag, nodeLayer, (maxSpan = Math.ceil(maxSpan / 4)))

  const itemCount = nodeCount + sum(lengths)
  const layer = new Int32Array(itemCount)
  layer.set(nodeLayer)
  const trunk = new Int32Array(nodeCount).fill(NONE)
  const tails: number[] = []
  const heads: number[] = []
  let waypoint = nodeCount
  for (let node = 0; node < nodeCount; node++) {
    if (lengths[node] > 0) trunk[node] = waypoint
    for (let step = 0; step < lengths[node]; step++, waypoint++) {
      layer[waypoint] = layer[node] + step + 1
      tails.push(step === 0 ? node : waypoint - 1)
      heads.push(waypoint)
    }
  }
  for (let edge = 0; edge < from.length; edge++) {
    if (layer[to[edge]] - layer[from[edge]] > maxSpan) continue
    tails.push(itemAt({ layer, trunk }, from[edge], layer[to[edge]] - 1))
    heads.push(to[edge])
  }
  const [before, after] = [groupBy(itemCount, heads, tails), groupBy(itemCount, tails, heads)]
  return { nodeCount, layerCount, layer, trunk, maxSpan, before, after }
}
