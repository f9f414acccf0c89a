import { nodeBox } from './layout/layout.ts'
import type { Frame } from './scene.ts'

const RADIUS = 9
/** Below this scale a mark shrinks no further on the screen, so that it can be found from afar. */
const MIN_SCALE = 0.75

/** A mark on the corner of each node that a finding blames, or that hides one. */
export function paintFindings({ context, layout, palette, view, scale, flagged }: Frame): void {
  const radius = RADIUS * Math.max(1, MIN_SCALE / scale)
  context.font = `700 ${1.4 * radius}px ${palette.uiFont}`
  context.textAlign = 'center'
  context.textBaseline = 'middle'
  for (const node of flagged ?? []) {
    const { left, top } = nodeBox(layout, node)
    const [x, y] = [left + 2 - view.left, top - view.top]
    context.fillStyle = palette.warning
    context.beginPath()
    context.roundRect(x - radius, y - radius, 2 * radius, 2 * radius, radius)
    context.fill()
    context.fillStyle = palette.surface
    context.fillText('!', x, y + radius / 12)
  }
  context.textAlign = 'left'
}
