import { NONE } from '../../../shared/recording/format.ts'
import {
  type Camera,
  confined,
  contains,
  firstView,
  fitted,
  revealing,
  type Size,
  visibleBox,
  zoomed,
} from './camera.ts'
import { nodeBox } from './layout/layout.ts'
import { fromMinimap, MINIMAP_HEIGHT, MINIMAP_WIDTH, paintMinimap } from './minimap.ts'
import { focusOf } from './navigation.ts'
import { nodesIn, paintFrame } from './paint.ts'
import { readPalette, type Scene, watchAppearance } from './scene.ts'

/** A press that moves less than this many pixels is a click. */
const CLICK_SLOP = 4

/** Clears a canvas and gives its context, in CSS pixels. */
function prepare(canvas: HTMLCanvasElement, { width, height }: Size): CanvasRenderingContext2D {
  const [across, down] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)]
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down })
  const context = canvas.getContext('2d')!
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0)
  context.clearRect(0, 0, width, height)
  return context
}

/** Owns the graph's canvases and camera. Panning and zooming repaint them without going through React. */
export class GraphSurface {
  private readonly canvas: HTMLCanvasElement
  private readonly minimap: HTMLCanvasElement
  private readonly onSelect: (node: number) => void
  private readonly listeners: AbortController = new AbortController()
  private scene: Scene | undefined
  /** Undefined until the user moves it, so that the first view goes on adapting to the panel's size. */
  private moved: Camera | undefined
  private hovered: number = NONE
  private press: { x: number; y: number; camera: Camera; isDrag: boolean } | undefined
  private frameRequest: number | undefined

  constructor(canvas: HTMLCanvasElement, minimap: HTMLCanvasElement, onSelect: (node: number) => void) {
    this.canvas = canvas
    this.minimap = minimap
    this.onSelect = onSelect
    const { signal } = this.listeners
    canvas.addEventListener('pointerdown', (event) => this.pressed(event), { signal })
    canvas.addEventListener('pointermove', (event) => this.pointed(event), { signal })
    canvas.addEventListener('pointerup', (event) => this.released(event), { signal })
    canvas.addEventListener('pointercancel', () => (this.press = undefined), { signal })
    canvas.addEventListener('wheel', (event) => this.wheeled(event), { signal, passive: false })
    minimap.addEventListener('pointerdown', (event) => this.steered(event), { signal })
    minimap.addEventListener('pointermove', (event) => this.steered(event), { signal })
    const resizes = new ResizeObserver(() => this.paint())
    resizes.observe(canvas)
    const unwatch = watchAppearance(() => this.invalidate())
    signal.addEventListener('abort', () => {
      resizes.disconnect()
      unwatch()
      if (this.frameRequest !== undefined) cancelAnimationFrame(this.frameRequest)
    })
  }

  close(): void {
    this.listeners.abort()
  }

  show(scene: Scene): void {
    const before = this.scene
    this.scene = scene
    const isNewLayout = scene.layout !== before?.layout
    if (isNewLayout) [this.moved, this.hovered] = [undefined, NONE]
    if (scene.selected !== NONE && (isNewLayout || scene.selected !== before.selected) && this.size().width > 0) {
      const camera = this.camera(scene)
      const next = revealing(camera, nodeBox(scene.layout, scene.selected), this.size())
      if (next !== camera) this.moved = next
    }
    this.invalidate()
  }

  fit(): void {
    if (this.scene) this.moveTo(fitted(this.scene.layout.bounds, this.size()))
  }

  zoom(factor: number, dx: number = 0, dy: number = 0): void {
    if (this.scene === undefined) return
    const minScale = Math.min(0.25, fitted(this.scene.layout.bounds, this.size()).scale)
    this.moveTo(zoomed(this.camera(this.scene), factor, dx, dy, minScale))
  }

  /** Moves the view by a number of pixels. */
  pan(dx: number, dy: number, from: Camera | undefined = this.scene && this.camera(this.scene)): void {
    if (from) this.moveTo({ ...from, x: from.x + dx / from.scale, y: from.y + dy / from.scale })
  }

  private size(): Size {
    return { width: this.canvas.clientWidth, height: this.canvas.clientHeight }
  }

  private camera(scene: Scene): Camera {
    return this.moved ?? firstView(scene.layout, focusOf(scene), this.size())
  }

  private moveTo(camera: Camera): void {
    this.moved = this.scene && confined(camera, this.scene.layout.bounds)
    this.invalidate()
  }

  private nodeAt({ offsetX, offsetY }: MouseEvent): number {
    if (this.scene === undefined) return NONE
    const camera = this.camera(this.scene)
    const view = visibleBox(camera, this.size())
    const [x, y, slop] = [view.left + offsetX / camera.scale, view.top + offsetY / camera.scale, 2 / camera.scale]
    return nodesIn(this.scene, { left: x - slop, right: x + slop, top: y - slop, bottom: y + slop })[0] ?? NONE
  }

  private pressed(event: PointerEvent): void {
    if (this.scene === undefined || event.button !== 0) return
    this.canvas.setPointerCapture(event.pointerId)
    this.press = { x: event.clientX, y: event.clientY, camera: this.camera(this.scene), isDrag: false }
  }

  private pointed(event: PointerEvent): void {
    const { press } = this
    if (press !== undefined) {
      const [dx, dy] = [press.x - event.clientX, press.y - event.clientY]
      press.isDrag ||= Math.hypot(dx, dy) > CLICK_SLOP
      if (press.isDrag) this.pan(dx, dy, press.camera)
    } else if (this.nodeAt(event) !== this.hovered) {
      this.hovered = this.nodeAt(event)
      this.invalidate()
    }
    this.canvas.style.cursor = press?.isDrag ? 'grabbing' : this.hovered === NONE ? '' : 'pointer'
  }

  private released(event: PointerEvent): void {
    if (this.press?.isDrag === false) this.onSelect(this.nodeAt(event))
    this.press = undefined
    this.canvas.style.cursor = ''
  }

  /** The wheel and a pinch zoom. A sideways swipe, or the wheel with Shift, pans. */
  private wheeled(event: WheelEvent): void {
    event.preventDefault()
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 16
    const [dx, dy] = [event.deltaX * unit, event.deltaY * unit]
    if (event.shiftKey || Math.abs(dx) > Math.abs(dy)) return this.pan(dx || dy, 0)
    const { width, height } = this.size()
    const factor = Math.exp(-Math.max(-0.5, Math.min(0.5, dy * (event.ctrlKey ? 0.01 : 0.002))))
    this.zoom(factor, event.offsetX - width / 2, event.offsetY - height / 2)
  }

  private steered(event: PointerEvent): void {
    if (this.scene === undefined || event.buttons !== 1) return
    this.minimap.setPointerCapture(event.pointerId)
    this.moveTo({ ...this.camera(this.scene), ...fromMinimap(this.scene.layout.bounds, event.offsetX, event.offsetY) })
  }

  private invalidate(): void {
    this.frameRequest ??= requestAnimationFrame(() => {
      this.frameRequest = undefined
      this.paint()
    })
  }

  private paint(): void {
    const { scene, canvas, minimap, hovered } = this
    const size = this.size()
    if (scene === undefined || size.width === 0 || size.height === 0) return
    const camera = this.camera(scene)
    const view = visibleBox(camera, size)
    const palette = readPalette(canvas)
    const context = prepare(canvas, size)
    // Only the scale goes into the transform. Canvases work in float32, too coarse for the far end of a long tape.
    context.scale(camera.scale, camera.scale)
    paintFrame({ ...scene, context, palette, view, scale: camera.scale, hovered })
    minimap.hidden = contains(view, scene.layout.bounds)
    if (minimap.hidden) return
    paintMinimap(prepare(minimap, { width: MINIMAP_WIDTH, height: MINIMAP_HEIGHT }), scene, view, palette)
  }
}
