/** Where bars lie on the canvas, for painting and for pointing. */
import type { Activity, Bar, Lane } from './activity.ts'
import type { TimeScale } from './time-scale.ts'

export const AXIS_HEIGHT = 20
export const LANE_HEIGHT = 52
export const BAR_HEIGHT = 20
const MARGIN = 10
const MIN_BAR_WIDTH = 2
const MAX_ZOOM = 1e6
/** A sliver can be hit from this many pixels away. */
const REACH = 4

/** The part of the scale that is on display. */
export interface Viewport {
  readonly from: number
  readonly span: number
}

export const WHOLE: Viewport = { from: 0, span: 1 }

export function clamped(from: number, span: number): Viewport {
  const width = Math.max(1 / MAX_ZOOM, Math.min(1, span))
  return { from: Math.max(0, Math.min(1 - width, from)), span: width }
}

/** `anchor` is the share of the width that stays put. */
export function zoomed({ from, span }: Viewport, factor: number, anchor: number): Viewport {
  const next = clamped(0, span / factor).span
  return clamped(from + anchor * (span - next), next)
}

export class LaneGeometry {
  readonly activity: Activity
  readonly scale: TimeScale
  readonly viewport: Viewport
  readonly width: number

  constructor(activity: Activity, scale: TimeScale, viewport: Viewport, width: number) {
    this.activity = activity
    this.scale = scale
    this.viewport = viewport
    this.width = width
  }

  get innerWidth(): number {
    return Math.max(1, this.width - 2 * MARGIN)
  }

  xOf(time: number): number {
    return MARGIN + ((this.scale.at(time) - this.viewport.from) / this.viewport.span) * this.innerWidth
  }

  spanOf({ start, end }: Bar): [left: number, right: number] {
    const left = this.xOf(start)
    return [left, Math.max(left + MIN_BAR_WIDTH, this.xOf(end))]
  }

  /** The top of the lane's bars. */
  yOf(lane: Lane): number {
    return AXIS_HEIGHT + this.activity.lanes.indexOf(lane) * LANE_HEIGHT + (LANE_HEIGHT - BAR_HEIGHT) / 2
  }

  barAt(x: number, y: number): Bar | undefined {
    let [nearest, least]: [Bar | undefined, number] = [undefined, REACH]
    for (const bar of this.activity.lanes[Math.floor((y - AXIS_HEIGHT) / LANE_HEIGHT)]?.bars ?? []) {
      const [left, right] = this.spanOf(bar)
      if (left > x + REACH) break
      const distance = Math.max(left - x, x - right, 0)
      if (distance <= least) [nearest, least] = [bar, distance]
    }
    return nearest
  }
}
