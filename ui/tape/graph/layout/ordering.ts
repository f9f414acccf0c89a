import { listAt, type Lists } from '../../../../shared/recording/format.ts'
import { groupBy, type Layering } from './layering.ts'

/** Sweeps are cut down on large graphs, so that about this many items are visited in all. */
const EFFORT = 600_000
const MAX_SWEEPS = 12

/** Depth first from each result. That draws any tree without a crossing, and keeps unconnected parts apart. */
function firstOrder({ layer, layerCount, before, after }: Layering): Lists {
  const visited: number[] = []
  const isSeen = new Uint8Array(layer.length)
  for (let result = 0; result < layer.length; result++) {
    if (after.starts[result] !== after.starts[result + 1]) continue
    const stack = [result]
    for (let item = stack.pop(); item !== undefined; item = stack.pop()) {
      if (isSeen[item]) continue
      isSeen[item] = 1
      visited.push(item)
      for (let at = before.starts[item + 1] - 1; at >= before.starts[item]; at--) stack.push(before.items[at])
    }
  }
  const layers = visited.map((item) => layer[item])
  return groupBy(layerCount, layers, visited)
}

/** Each item's place in its layer, from the top. */
export function placesOf({ starts, items }: Lists): Int32Array {
  const places = new Int32Array(items.length)
  for (let layer = 0; layer + 1 < starts.length; layer++) {
    for (let at = starts[layer]; at < starts[layer + 1]; at++) places[items[at]] = at - starts[layer]
  }
  return places
}

/** Counts pairs of links that cross, as inversions in a Fenwick tree. */
export function countCrossings({ before, layerCount }: Layering, { starts, items }: Lists, places: Int32Array): number {
  const tree = new Int32Array(items.length + 2)
  let crossings = 0
  for (let layer = 1; layer < layerCount; layer++) {
    const width = starts[layer] - starts[layer - 1]
    tree.fill(0, 0, width + 1)
    let links = 0
    for (let at = starts[layer]; at < starts[layer + 1]; at++) {
      const [first, end] = [before.starts[items[at]], before.starts[items[at] + 1]]
      for (let link = first; link < end; link++) {
        crossings += links
        for (let cell = places[before.items[link]] + 1; cell > 0; cell -= cell & -cell) crossings -= tree[cell]
      }
      for (let link = first; link < end; link++, links++) {
        for (let cell = places[before.items[link]] + 1; cell <= width; cell += cell & -cell) tree[cell]++
      }
    }
  }
  return crossings
}

/** Sorts a layer by the mean place of each item's neighbours. One with none stays just below the item above it. */
function sortLayer(row: Int32Array, neighbours: Lists, places: Int32Array, keys: Float64Array): void {
  let key = -1
  let isSorted = true
  for (const item of row) {
    const [first, end] = [neighbours.starts[item], neighbours.starts[item + 1]]
    let sum = 0
    for (let link = first; link < end; link++) sum += places[neighbours.items[link]]
    keys[item] = end > first ? sum / (end - first) : key
    isSorted &&= keys[item] >= key
    key = keys[item]
  }
  if (isSorted) return
  row.sort((a, b) => keys[a] - keys[b] || places[a] - places[b])
  row.forEach((item, place) => (places[item] = place))
}

/** The items of each layer from top to bottom, with few crossings. */
export function orderLayers(layering: Layering): Lists {
  const { layer, layerCount, before, after } = layering
  const order = firstOrder(layering)
  const places = placesOf(order)
  const keys = new Float64Array(layer.length)
  let best = order.items.slice()
  let fewest = countCrossings(layering, order, places)
  const sweeps = Math.max(2, Math.min(MAX_SWEEPS, EFFORT / layer.length))
  for (let sweep = 0; sweep < sweeps && fewest > 0; sweep++) {
    for (let step = 1; step < layerCount; step++) {
      if (sweep % 2 === 0) sortLayer(listAt(order, step), before, places, keys)
      else sortLayer(listAt(order, layerCount - 1 - step), after, places, keys)
    }
    const crossings = countCrossings(layering, order, places)
    if (crossings < fewest) [fewest, best] = [crossings, order.items.slice()]
  }
  return { starts: order.starts, items: best }
}
