import { type KeyboardEvent, type ReactElement, useEffect, useMemo, useRef } from 'react'
import { NONE } from '../../../shared/recording/format.ts'
import { EdgeKind } from '../../../shared/recording/graph.ts'
import type { History } from '../../../shared/recording/history.ts'
import { formatCount } from '../format.ts'
import { useLighting } from '../paths/store.ts'
import { select, type Shown, useTape } from '../state/store.ts'
import type { Layout } from './layout/layout.ts'
import { MINIMAP_HEIGHT, MINIMAP_WIDTH } from './minimap.ts'
import { neighbourOf } from './navigation.ts'
import type { Scene } from './scene.ts'
import { GraphSurface } from './surface.ts'
import { useLayout } from './use-layout.ts'
import './graph.css'

const ZOOM_STEP = 1.4
const PAN_STEP = 120
const PANS: Record<string, [number, number]> = {
  ArrowLeft: [-PAN_STEP, 0],
  ArrowRight: [PAN_STEP, 0],
  ArrowUp: [0, -PAN_STEP],
  ArrowDown: [0, PAN_STEP],
}

function selectNode(node: number): void {
  select(node === NONE ? NONE : (useTape.getState().shown?.history.graph.values[node] ?? NONE))
}

/** Lists only the kinds of edge that the graph has. */
function Legend({ history }: { history: History }): ReactElement {
  const kinds = useMemo(() => new Set(history.graph.edges.kind), [history])
  return (
    <ul className="graph-legend" aria-label="Legend">
      {kinds.has(EdgeKind.Operand) && <li>value</li>}
      {kinds.has(EdgeKind.Copied) && <li className="is-copied">copied between devices</li>}
      {kinds.has(EdgeKind.Assigned) && <li className="is-assigned">assigned</li>}
      {history.recording.tangents.op.length > 0 && <li className="is-tangent">value and tangent (d)</li>}
      {history.pass && <li className="is-backward">gradient (width: size, log scale)</li>}
    </ul>
  )
}

function Canvas({ shown, layout }: { shown: Shown; layout: Layout }): ReactElement {
  const canvas = useRef<HTMLCanvasElement>(null)
  const minimap = useRef<HTMLCanvasElement>(null)
  const surface = useRef<GraphSurface>(null)
  const time = useTape((state) => state.time)
  const selected = useTape((state) => shown.history.graph.nodeOf[state.selected] ?? NONE)
  const lighting = useLighting(shown.history)
  const scene: Scene = useMemo(
    () => ({ ...shown, layout, time, selected, lighting }),
    [shown, layout, time, selected, lighting],
  )
  useEffect(() => {
    const created = new GraphSurface(canvas.current!, minimap.current!, selectNode)
    surface.current = created
    return () => created.close()
  }, [])
  useEffect(() => surface.current?.show(scene), [scene])

  const onKeyDown = (event: KeyboardEvent): void => {
    const { key } = event
    if (event.ctrlKey || event.metaKey || event.altKey) return
    const neighbour = neighbourOf(scene, key)
    if (event.shiftKey && key in PANS) surface.current?.pan(...PANS[key])
    else if (neighbour !== undefined) selectNode(neighbour)
    else if (key === '+' || key === '=') surface.current?.zoom(ZOOM_STEP)
    else if (key === '-') surface.current?.zoom(1 / ZOOM_STEP)
    else if (key === 'f') surface.current?.fit()
    else if (key === 'Escape') selectNode(NONE)
    else return
    event.preventDefault()
  }
  const nodes = formatCount(shown.history.graph.values.length, 'node')
  return (
    <div className="graph">
      <canvas
        ref={canvas}
        className="graph-canvas"
        role="application"
        aria-label={`Graph of ${nodes}. The arrow keys move between them.`}
        tabIndex={0}
        onKeyDown={onKeyDown}
      />
      <Legend history={shown.history} />
      <div className="graph-zoom">
        <button aria-label="Zoom out" title="Zoom out (-)" onClick={() => surface.current?.zoom(1 / ZOOM_STEP)}>
          −
        </button>
        <button aria-label="Zoom in" title="Zoom in (+)" onClick={() => surface.current?.zoom(ZOOM_STEP)}>
          +
        </button>
        <button title="Show the whole graph (F)" onClick={() => surface.current?.fit()}>
          Fit
        </button>
      </div>
      <canvas
        ref={minimap}
        className="graph-minimap"
        style={{ width: MINIMAP_WIDTH, height: MINIMAP_HEIGHT }}
        aria-hidden
        hidden
      />
    </div>
  )
}

/** Values flow right, and gradients flow left. */
export function GraphView({ shown }: { shown: Shown }): ReactElement {
  const layout = useLayout(shown.history)
  const count = shown.history.graph.values.length
  if (count === 0) return <p className="tape-empty">There is nothing to draw: this recording only updated variables.</p>
  if (layout === undefined) return <p className="tape-empty">Laying out {formatCount(count, 'node')}…</p>
  if (layout instanceof Error) return <p className="tape-empty">The graph could not be laid out: {layout.message}</p>
  return <Canvas shown={shown} layout={layout} />
}
