import { NONE } from '../../../shared/recording/format.ts'
import {
  type Camera,
  confined,
  contains,
  firstView,
  fitted,
  framing,
  READABLE_SCALE,
  revealing,
  type Size,
  visibleBox,
  zoomed,
} from './camera.ts'
import { nodeShowing } from './folding/folded-graph.ts'
import { type Fold, idOf } from './folding/outline.ts'
import { type Box, nodeBox, overlaps } from './layout/layout.ts'
import { fromMinimap, MINIMAP_HEIGHT, MINIMAP_WIDTH, paintMinimap } from './minimap.ts'
import { focusOf } from './navigation.ts'
import { nodesIn, paintFrame } from './paint.ts'
import { enclosureTitledAt } from './paint-enclosures.ts'
import { badgeBox } from './paint-nodes.ts'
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

export interface GraphActions {
  readonly onSelect: (node: number) => void
  readonly onOpen: (node: number) => void
  readonly onClose: (fold: Fold) => void
}

/** Owns the graph's canvases and camera. Panning and zooming repaint them without going through React. */
export class GraphSurface {
  private readonly canvas: HTMLCanvasElement
  private readonly minimap: HTMLCanvasElement
  private readonly actions: GraphActions
  private readonly listeners: AbortController = new AbortController()
  private scene: Scene | undefined
  /** Undefined until the user moves it, so that the first view goes on adapting to the panel's size. */
  private moved: Camera | undefined
  private hovered: number = NONE
  private press: { x: number; y: number; camera: Camera; isDrag: boolean } | undefined
  private wasDragged: boolean = false
  private wasFoldToggled: boolean = false
  private frameRequest: number | undefined

  constructor(canvas: HTMLCanvasElement, minimap: HTMLCanvasElement, actions: GraphActions) {
    this.canvas = canvas
    this.minimap = minimap
    this.actions = actions
    const { signal } = this.listeners
    canvas.addEventListener('pointerdown', (event) => this.pressed(event), { signal })
    canvas.addEventListener('pointermove', (event) => this.pointed(event), { signal })
    canvas.addEventListener('pointerup', () => this.released(), { signal })
    canvas.addEventListener('click', (event) => this.clicked(event), { signal })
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
    if (isNewLayout) [this.moved, this.hovered] = [before && this.refolded(before, scene), NONE]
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

  /** When folds open or close, what was in the middle stays there, unless all of the graph can now be read at once. */
  private refolded(before: Scene, scene: Scene): Camera | undefined {
    const size = this.size()
    const isLegible = fitted(scene.layout.bounds, size).scale >= READABLE_SCALE + 0.05
    if (before.signature !== scene.signature || size.width === 0 || isLegible) return undefined
    const camera = this.camera(before)
    const inView = nodesIn(before, visibleBox(camera, size))
    const anchor = inView.includes(before.selected) ? before.selected : inView.at(inView.length >> 1)
    const node = anchor === undefined ? NONE : nodeShowing(scene.graph, before.graph.values[anchor])
    if (anchor === undefined || node === NONE || scene.graph.enclosures.length === 0) return undefined
    const [from, to] = [nodeBox(before.layout, anchor), nodeBox(scene.layout, node)]
    const kept = { ...camera, x: camera.x + to.left - from.left, y: camera.y + to.top - from.top }
    const known = new Set(before.graph.enclosures.map(({ fold }) => idOf(fold)))
    const opened = scene.graph.enclosures.findLastIndex(({ fold }) => !known.has(idOf(fold)))
    return opened < 0 ? kept : framing(kept, scene.layout.enclosures[opened], size)
  }

  private moveTo(camera: Camera): void {
    this.moved = this.scene && confined(camera, this.scene.layout.bounds)
    this.invalidate()
  }

  /** The part of the graph within `pixels` of the pointer. */
  private around(scene: Scene, { offsetX, offsetY }: MouseEvent, pixels: number): Box {
    const camera = this.camera(scene)
    const view = visibleBox(camera, this.size())
    const [x, y, slop] = [view.left + offsetX / camera.scale, view.top + offsetY / camera.scale, pixels / camera.scale]
    return { left: x - slop, right: x + slop, top: y - slop, bottom: y + slop }
  }

  private badgeAt(event: MouseEvent): number | undefined {
    const { scene } = this
    if (scene === undefined) return undefined
    const [point, { scale }] = [this.around(scene, event, 1), this.camera(scene)]
    return nodesIn(scene, this.around(scene, event, 14)).find(
      (node) => scene.graph.folds.has(node) && overlaps(point, badgeBox(nodeBox(scene.layout, node), scale)),
    )
  }

  private nodeAt(event: MouseEvent): number {
    return this.badgeAt(event) ?? (this.scene && nodesIn(this.scene, this.around(this.scene, event, 2))[0]) ?? NONE
  }

  private titleAt(event: MouseEvent): Fold | undefined {
    if (this.scene === undefined) return undefined
    const { left, top } = this.around(this.scene, event, 0)
    return enclosureTitledAt(this.scene, left, top)?.fold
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
    this.canvas.style.cursor = press?.isDrag
      ? 'grabbing'
      : this.hovered === NONE && !this.titleAt(event)
        ? ''
        : 'pointer'
  }

  private released(): void {
    this.wasDragged = this.press?.isDrag ?? false
    this.press = undefined
    this.canvas.style.cursor = ''
  }

  private clicked(event: MouseEvent): void {
    const isDouble = event.detail > 1
    // The first click of the two has moved the graph, and something else now lies under the pointer.
    if (this.wasDragged || (isDouble && this.wasFoldToggled)) return
    const [node, title] = [this.nodeAt(event), this.titleAt(event)]
    const opens = isDouble || this.badgeAt(event) !== undefined
    this.wasFoldToggled = opens || title !== undefined
    if (node === NONE && title) return this.actions.onClose(title)
    if (isDouble) return this.actions.onOpen(this.scene?.selected ?? NONE)
    this.actions.onSelect(node)
    if (opens) this.actions.onOpen(node)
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
