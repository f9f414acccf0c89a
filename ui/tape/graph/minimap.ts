import { NONE } from '../../../shared/recording/format.ts'
import { type Box, nodeBox } from './layout/layout.ts'
import type { Palette, Scene } from './scene.ts'

export const MINIMAP_WIDTH = 148
export const MINIMAP_HEIGHT = 52
const PADDING = 5
const MAX_NODES = 1000
/** A long, thin graph is stretched up to this many times, or it would be a line. */
const MAX_STRETCH = 2

function projection({ left, top, right, bottom }: Box): { x: number; y: number; across: number; down: number } {
  const fitAcross = (MINIMAP_WIDTH - 2 * PADDING) / (right - left)
  const fitDown = (MINIMAP_HEIGHT - 2 * PADDING) / (bottom - top)
  const isExtreme = Math.max(fitAcross / fitDown, fitDown / fitAcross) > 8
  return {
    x: (left + right) / 2,
    y: (top + bottom) / 2,
    across: isExtreme ? fitAcross : Math.min(fitAcross, fitDown * MAX_STRETCH),
    down: isExtreme ? fitDown : Math.min(fitDown, fitAcross * MAX_STRETCH),
  }
}

/** The point of the graph under a point of the minimap. */
export function fromMinimap(bounds: Box, left: number, top: number): { x: number; y: number } {
  const { x, y, across, down } = projection(bounds)
  return { x: x + (left - MINIMAP_WIDTH / 2) / across, y: y + (top - MINIMAP_HEIGHT / 2) / down }
}

export function paintMinimap(context: CanvasRenderingContext2D, scene: Scene, view: Box, palette: Palette): void {
  const { graph, layout, selected } = scene
  const { x, y, across, down } = projection(layout.bounds)
  const rectangle = (box: Box, least: number): [number, number, number, number] => {
    const left = Math.max(1, MINIMAP_WIDTH / 2 + (box.left - x) * across)
    const top = Math.max(1, MINIMAP_HEIGHT / 2 + (box.top - y) * down)
    const right = Math.min(MINIMAP_WIDTH - 1, MINIMAP_WIDTH / 2 + (box.right - x) * across)
    const bottom = Math.min(MINIMAP_HEIGHT - 1, MINIMAP_HEIGHT / 2 + (box.bottom - y) * down)
    return [left, top, Math.max(least, right - left), Math.max(least, bottom - top)]
  }
  context.fillStyle = palette.strongBorder
  const count = graph.values.length
  // An odd stride, so as not to pick the same op from every repeat of a loop.
  const stride = Math.floor(count / MAX_NODES) | 1
  for (let node = 0; node < count; node += stride) context.fillRect(...rectangle(nodeBox(layout, node), 1))
  context.fillStyle = palette.gradient
  if (selected !== NONE) context.fillRect(...rectangle(nodeBox(layout, selected), 3))
  context.strokeStyle = context.fillStyle = palette.accent
  context.strokeRect(...rectangle(view, 2))
  context.globalAlpha = 0.08
  context.fillRect(...rectangle(view, 2))
  context.globalAlpha = 1
}
