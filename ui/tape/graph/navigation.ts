import { listAt, NONE } from '../../../shared/recording/format.ts'
import { nodeShowing } from './folding/folded-graph.ts'
import type { Scene } from './scene.ts'

/** The node that a graph is about: the target of its backward pass, or else the last. */
export function focusOf({ history: { pass }, graph }: Scene): number {
  const target = pass === undefined ? NONE : nodeShowing(graph, pass.targets[0])
  return target === NONE ? graph.values.length - 1 : target
}

/** The node that an arrow key leads to: left to an input, right to a use, and up or down within the layer. */
export function neighbourOf(scene: Scene, key: string): number | undefined {
  const { graph, layout, selected } = scene
  if (!key.startsWith('Arrow')) return undefined
  if (selected === NONE) return focusOf(scene)
  const { layer, y } = layout
  const { from, to } = graph.edges
  let candidates: Int32Array
  if (key === 'ArrowLeft') candidates = from.filter((_, edge) => to[edge] === selected)
  else if (key === 'ArrowRight') candidates = to.filter((_, edge) => from[edge] === selected)
  else {
    const sign = key === 'ArrowDown' ? 1 : -1
    const isBeyond = (item: number): boolean => item < graph.values.length && sign * (y[item] - y[selected]) > 0
    candidates = listAt(layout.order, layer[selected]).filter(isBeyond)
  }
  const distance = (node: number): number =>
    1e6 * Math.abs(layer[node] - layer[selected]) + Math.abs(y[node] - y[selected])
  return candidates.length === 0 ? selected : candidates.reduce((a, b) => (distance(b) < distance(a) ? b : a))
}
