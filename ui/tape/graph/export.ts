import { NONE } from '../../../shared/recording/format.ts'
import { formatCount } from '../format.ts'
import { paintDetail } from './paint.ts'
import type { Palette, Scene } from './scene.ts'
import { type Pen, SvgPen } from './svg-pen.ts'

export type PictureFormat = 'svg' | 'png'

const MAX_NODES = 2000
const MARGIN = 24
const PNG_SCALE = 2
const MIN_PNG_SCALE = 0.75
/** What every browser's canvas can hold. */
const MAX_PNG_SIDE = 16_384
const MAX_PNG_PIXELS = 2 ** 26

/** The whole graph as it is folded, coloured and replayed now, in full detail and with no selection. */
async function pictureOf(scene: Scene, palette: Palette, format: PictureFormat): Promise<Blob> {
  const { length } = scene.graph.values
  if (length > MAX_NODES) {
    const sizes = `${formatCount(length, 'node')}, and a picture takes ${formatCount(MAX_NODES, 'node')}`
    throw new Error(`The graph shows ${sizes}. Close some folds, and export again.`)
  }
  const { left, top, right, bottom } = scene.layout.bounds
  const view = { left: left - MARGIN, top: top - MARGIN, right: right + MARGIN, bottom: bottom + MARGIN }
  const [width, height] = [Math.ceil(view.right - view.left), Math.ceil(view.bottom - view.top)]
  const paint = <Target extends Pen>(context: Target): Target => {
    context.fillStyle = palette.surface
    context.fillRect(0, 0, width, height)
    const frame = { ...scene, context, palette, view, scale: 1, selected: NONE, hovered: NONE }
    paintDetail(frame, [...scene.graph.values.keys()])
    return context
  }
  const canvas = document.createElement('canvas')
  const context = canvas.getContext('2d')!
  // Painting asks for the numbers that have never been in view. A factor is asked for once its edge's size is known.
  for (let round = 0; round < 2; round++) {
    paint(new SvgPen(context))
    await scene.summaries.preload([])
  }
  if (format === 'svg') return new Blob([paint(new SvgPen(context)).toSvg(width, height)], { type: 'image/svg+xml' })

  const scale = Math.min(PNG_SCALE, MAX_PNG_SIDE / Math.max(width, height), Math.sqrt(MAX_PNG_PIXELS / width / height))
  if (scale < MIN_PNG_SCALE)
    throw new Error('The graph is too large for a legible PNG. Close some folds, or export an SVG.')
  Object.assign(canvas, { width: Math.floor(width * scale), height: Math.floor(height * scale) })
  context.scale(scale, scale)
  paint(context)
  const png = await new Promise<Blob | null>((resolve) => canvas.toBlob(resolve))
  if (png === null) throw new Error('The browser could not make a PNG of this size. Export an SVG.')
  return png
}

/** Saves a picture of the graph among the browser's downloads. It rejects with a sentence for the user. */
export async function exportGraph(scene: Scene, palette: Palette, format: PictureFormat): Promise<void> {
  const href = URL.createObjectURL(await pictureOf(scene, palette, format))
  Object.assign(document.createElement('a'), { href, download: `graph.${format}` }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}
