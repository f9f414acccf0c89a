import { type Box, LAYER_PITCH, type Layout, nodeBox } from './layout/layout.ts'

export interface Size {
  readonly width: number
  readonly height: number
}

/** The point of the graph at the centre of the view, and the pixels to one unit. */
export interface Camera {
  readonly x: number
  readonly y: number
  readonly scale: number
}

const MAX_SCALE = 2.5
const MAX_FITTED_SCALE = 1.1
/** Below this, a node has no room for its name and a number. */
export const READABLE_SCALE = 0.4
const CLOSE_SCALE = 0.78
const MARGIN = 16
/** The toolbar lies along the top, and the legend along the bottom. */
const HEADER = 28
const FOOTER = 30

export function visibleBox({ x, y, scale }: Camera, { width, height }: Size): Box {
  const [halfWidth, halfHeight] = [width / scale / 2, height / scale / 2]
  return { left: x - halfWidth, right: x + halfWidth, top: y - halfHeight, bottom: y + halfHeight }
}

/** The part of the view that neither the toolbar nor the legend lies over. */
function clearBox(camera: Camera, size: Size): Box {
  const view = visibleBox(camera, size)
  return { ...view, top: view.top + (HEADER + MARGIN / 2) / camera.scale, bottom: view.bottom - FOOTER / camera.scale }
}

export function contains(outer: Box, inner: Box): boolean {
  return (
    outer.left <= inner.left && outer.right >= inner.right && outer.top <= inner.top && outer.bottom >= inner.bottom
  )
}

export function fitted({ left, top, right, bottom }: Box, { width, height }: Size): Camera {
  const across = Math.max(1, width - 2 * MARGIN) / (right - left)
  const down = Math.max(1, height - 2 * MARGIN - HEADER - FOOTER) / (bottom - top)
  const scale = Math.min(MAX_FITTED_SCALE, across, down)
  return { x: (left + right) / 2, y: (top + bottom) / 2 + (FOOTER - HEADER) / 2 / scale, scale }
}

/** All of the graph if it can then be read, and otherwise the part that leads to the node `focus`. */
export function firstView(layout: Layout, focus: number, size: Size): Camera {
  const whole = fitted(layout.bounds, size)
  if (whole.scale >= READABLE_SCALE) return whole
  const { left, top, right, bottom } = layout.bounds
  const down = fitted({ left: 0, right: 1, top, bottom }, size)
  const scale = Math.max(0.55, Math.min(CLOSE_SCALE, down.scale))
  const reach = (size.width / 2 - MARGIN) / scale
  const x = right - left <= 2 * reach ? whole.x : Math.max(left + reach, nodeBox(layout, focus).right - reach)
  if (down.scale >= scale) return { x, y: down.y, scale }
  const { starts, items } = layout.order
  const first = Math.max(0, Math.floor((x - reach) / LAYER_PITCH))
  const near = items
    .subarray(starts[first], starts[layout.layer[focus] + 1])
    .filter((item) => item < layout.trunk.length)
  const middle = near.reduce((sum, node) => sum + layout.y[node], 0) / near.length
  const slack = Math.max(0, (size.height / 2 - MARGIN - FOOTER) / scale - layout.nodeHeight / 2)
  return { x, y: Math.max(layout.y[focus] - slack, Math.min(layout.y[focus] + slack, middle)), scale }
}

/** Shows a fold that has just opened: all of it if it can then be read, and otherwise its end. */
export function framing(camera: Camera, box: Box, size: Size): Camera {
  if (camera.scale >= READABLE_SCALE && contains(clearBox(camera, size), box)) return camera
  const whole = fitted(box, size)
  const scale = Math.max(READABLE_SCALE + 0.1, Math.min(whole.scale * 0.9, Math.max(camera.scale, CLOSE_SCALE)))
  const reach = (size.width / 2 - MARGIN) / scale
  return { x: Math.max(whole.x, box.right - reach), y: whole.y, scale }
}

/** Keeps some of the graph in view. */
export function confined(camera: Camera, { left, top, right, bottom }: Box): Camera {
  return { ...camera, x: Math.max(left, Math.min(right, camera.x)), y: Math.max(top, Math.min(bottom, camera.y)) }
}

/** Zooms about the point that lies `dx` and `dy` pixels from the centre of the view. */
export function zoomed(camera: Camera, factor: number, dx: number, dy: number, minScale: number): Camera {
  const scale = Math.max(minScale, Math.min(MAX_SCALE, camera.scale * factor))
  const shift = 1 / camera.scale - 1 / scale
  return { x: camera.x + dx * shift, y: camera.y + dy * shift, scale }
}

/** The least move that brings a box into view, at a scale at which it can be read. */
export function revealing(camera: Camera, box: Box, size: Size): Camera {
  const [x, y] = [(box.left + box.right) / 2, (box.top + box.bottom) / 2]
  if (camera.scale < READABLE_SCALE) return { x, y, scale: CLOSE_SCALE }
  const view = clearBox(camera, size)
  if (contains(view, box)) return camera
  const nudge = (centre: number, target: number, reach: number): number =>
    Math.max(target - reach, Math.min(target + reach, centre))
  return {
    x: nudge(camera.x, x, (view.right - view.left) / 6),
    y: nudge(camera.y, y, (view.bottom - view.top) / 6),
    scale: camera.scale,
  }
}
