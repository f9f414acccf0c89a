import type { Enclosure } from './folding/folded-graph.ts'
import { titleOf } from './folding/outline.ts'
import { type Box, ENCLOSURE_TITLE_HEIGHT, overlaps } from './layout/layout.ts'
import type { Frame, Scene } from './scene.ts'

/** The open fold whose title bar lies at a point. */
export function enclosureTitledAt({ graph, layout }: Scene, x: number, y: number): Enclosure | undefined {
  const isOnTitle = ({ left, right, top }: Box): boolean =>
    x >= left && x <= right && y >= top && y <= top + ENCLOSURE_TITLE_HEIGHT
  return graph.enclosures[layout.enclosures.findLastIndex(isOnTitle)]
}

function depthOf({ parent }: Enclosure): number {
  return parent === undefined ? 0 : depthOf(parent) + 1
}

/** Paints a box around each open fold. Its title stays in view while any of the box is. */
export function paintEnclosures({ context, graph, layout, palette, view, scale }: Frame): void {
  const size = Math.min(22, 12 / Math.min(1, scale))
  context.lineWidth = 1 / Math.min(1, scale)
  context.font = `600 ${size}px ${palette.uiFont}`
  layout.enclosures.forEach((box, index) => {
    if (!overlaps(box, view)) return
    // A canvas works in float32, so the far ends of a long box are brought near.
    const left = Math.max(box.left - view.left, -20)
    const right = Math.min(box.right, view.right + 20) - view.left
    const top = box.top - view.top
    context.beginPath()
    context.roundRect(left, top, right - left, box.bottom - box.top, 12)
    // Boxes in boxes alternate, where tint upon tint would grow ever darker.
    context.fillStyle = palette.surface
    context.fill()
    context.fillStyle = context.strokeStyle = palette.accent
    context.globalAlpha = depthOf(graph.enclosures[index]) % 2 === 0 ? 0.055 : 0.015
    context.fill()
    context.globalAlpha = 0.35
    context.stroke()
    context.globalAlpha = 1
    const title = `− ${titleOf(graph.enclosures[index].fold)}`
    const x = Math.min(Math.max(left, 0) + 12, right - 12 - context.measureText(title).width)
    context.fillText(title, Math.max(left + 12, x), top + ENCLOSURE_TITLE_HEIGHT / 2 + 1, right - left - 24)
  })
}
