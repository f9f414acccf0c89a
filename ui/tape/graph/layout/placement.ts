import { type Lists, NONE } from '../../../../shared/recording/format.ts'
import { groupBy, type Layering } from './layering.ts'
import { placesOf } from './ordering.ts'

const RELAXATIONS = 8

/** How much it matters that a link is level: most along a trunk, then along the chain of ops, least from a leaf. */
function importance({ nodeCount, before }: Layering, tail: number, head: number): number {
  if (tail >= nodeCount && head >= nodeCount) return 16
  if (tail >= nodeCount || head >= nodeCount) return 3
  return before.starts[tail] === before.starts[tail + 1] ? 1 : 4
}

/**
 * Joins items into level rows. Between each pair of layers it takes the heaviest set of links that neither cross nor
 * meet, which is a heaviest increasing subsequence. Gives each item's first item in its row.
 */
function alignRows(layering: Layering, order: Lists): Int32Array {
  const { layer, layerCount, before } = layering
  const places = placesOf(order)
  const rowOf = Int32Array.from(layer.keys())
  // For each link, the weight of the best set that ends with it, and the link before it in that set.
  const weight = new Float64Array(before.items.length)
  const previous = new Int32Array(before.items.length)
  const headOf = new Int32Array(before.items.length)
  const tree = new Int32Array(layer.length + 2)
  const heavier = (a: number, b: number): number => (b !== NONE && (a === NONE || weight[b] > weight[a]) ? b : a)
  const bestAbove = (place: number): number => {
    let best = NONE
    for (let cell = place; cell > 0; cell -= cell & -cell) best = heavier(best, tree[cell])
    return best
  }
  for (let at = 1; at < layerCount; at++) {
    const width = order.starts[at] - order.starts[at - 1]
    tree.fill(NONE, 0, width + 1)
    for (let index = order.starts[at]; index < order.starts[at + 1]; index++) {
      const head = order.items[index]
      const [first, end] = [before.starts[head], before.starts[head + 1]]
      for (let link = first; link < end; link++) {
        const tail = before.items[link]
        headOf[link] = head
        previous[link] = bestAbove(places[tail])
        weight[link] = (weight[previous[link]] ?? 0) + importance(layering, tail, head) + (link === first ? 0.01 : 0)
      }
      for (let link = first; link < end; link++) {
        for (let cell = places[before.items[link]] + 1; cell <= width; cell += cell & -cell) {
          tree[cell] = heavier(tree[cell], link)
        }
      }
    }
    for (let link = bestAbove(width); link !== NONE; link = previous[link]) {
      rowOf[headOf[link]] = rowOf[before.items[link]]
    }
  }
  return rowOf
}

/** The height of each item's centre. `distance` is the least that may lie between the centres of two neighbours. */
export function placeItems(
  layering: Layering,
  order: Lists,
  distance: (upper: number, lower: number) => number,
): Float64Array {
  const { layer, before, after } = layering
  const count = layer.length
  const rowOf = alignRows(layering, order)
  const members = groupBy(count, rowOf, Int32Array.from(layer.keys()))
  const above = new Int32Array(count).fill(NONE)
  const below = above.slice()
  const waiting = new Int32Array(count)
  for (let index = 1; index < count; index++) {
    const [upper, lower] = [order.items[index - 1], order.items[index]]
    if (layer[upper] !== layer[lower]) continue
    above[lower] = upper
    below[upper] = lower
    waiting[rowOf[lower]]++
  }

  // Pack the rows against the top. Rows do not cross, so "is above" has no cycle.
  const y = new Float64Array(count)
  const rows = [...layer.keys()].filter((item) => rowOf[item] === item && waiting[item] === 0)
  for (const row of rows) {
    for (let at = members.starts[row]; at < members.starts[row + 1]; at++) {
      const lower = below[members.items[at]]
      if (lower === NONE) continue
      y[rowOf[lower]] = Math.max(y[rowOf[lower]], y[row] + distance(members.items[at], lower))
      if (--waiting[rowOf[lower]] === 0) rows.push(rowOf[lower])
    }
  }

  // Then let each row slide, as far as there is room, toward the rows that it is linked to.
  for (let round = 0; round < RELAXATIONS; round++) {
    for (const row of rows.reverse()) {
      let [top, bottom, sum, links] = [-Infinity, Infinity, 0, 0]
      for (let at = members.starts[row]; at < members.starts[row + 1]; at++) {
        const item = members.items[at]
        if (above[item] !== NONE) top = Math.max(top, y[rowOf[above[item]]] + distance(above[item], item))
        if (below[item] !== NONE) bottom = Math.min(bottom, y[rowOf[below[item]]] - distance(item, below[item]))
        for (let side = 0; side < 2; side++) {
          const { starts, items } = side === 0 ? before : after
          for (let link = starts[item]; link < starts[item + 1]; link++) {
            if (rowOf[items[link]] === row) continue
            sum += y[rowOf[items[link]]]
            links++
          }
        }
      }
      if (links > 0) y[row] = Math.max(top, Math.min(bottom, Math.round(sum / links)))
    }
  }
  return Float64Array.from(rowOf, (row) => y[row])
}
