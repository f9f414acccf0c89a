import { type KeyboardEvent, type ReactElement, useEffect, useEffectEvent, useMemo, useRef } from 'react'
import { NONE } from '../../../shared/recording/format.ts'
import { useFindingsIn, useGapLighting } from '../findings/store.ts'
import { formatCount } from '../format.ts'
import { useLighting, usePicked } from '../paths/store.ts'
import { select, type Shown, useTape } from '../state/store.ts'
import { colouringOf } from './colouring.ts'
import { type FoldedGraph, nodeShowing } from './folding/folded-graph.ts'
import { foldLighting } from './folding/folded-lighting.ts'
import type { Fold } from './folding/outline.ts'
import { type Folding, useFolding } from './folding/use-folding.ts'
import { gradientSpan } from './gradient-scale.ts'
import type { Layout } from './layout/layout.ts'
import { Legend } from './Legend.tsx'
import { MINIMAP_HEIGHT, MINIMAP_WIDTH } from './minimap.ts'
import { neighbourOf } from './navigation.ts'
import type { Scene } from './scene.ts'
import { SearchBox } from './SearchBox.tsx'
import { GraphSurface } from './surface.ts'
import { Toolbar, useColourBy } from './Toolbar.tsx'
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

interface Props {
  readonly shown: Shown
  readonly folding: Folding
  /** The one that `layout` is of. It lags behind that of `folding` while a worker is busy. */
  readonly graph: FoldedGraph
  readonly layout: Layout
}

function useScene({ shown, folding: { signature }, graph, layout }: Props): Scene {
  const time = useTape((state) => state.time)
  const selectedValue = useTape((state) => state.selected)
  const { by } = useColourBy()
  const span = useMemo(() => gradientSpan({ ...shown, graph }), [shown, graph])
  const { history, summaries } = shown
  const measured = useMemo(() => colouringOf({ history, summaries, graph }, by), [history, summaries, graph, by])
  // The arrival of summaries renews `shown`, and only colours that are fetched need working out again.
  const colouring = useMemo(
    () => (measured?.isFetched ? colouringOf({ ...shown, graph }, by) : measured),
    [measured, shown, graph, by],
  )
  const [gap, paths] = [useGapLighting(history), useLighting(history)]
  const lit = usePicked(history) === NONE ? (gap ?? paths) : paths
  const findings = useFindingsIn(history)
  const lighting = useMemo(() => lit && foldLighting(graph, lit), [graph, lit])
  return useMemo(() => {
    const selected = nodeShowing(graph, selectedValue)
    const flagged = findings.map(({ at }) => nodeShowing(graph, at!.value)).filter((node) => node !== NONE)
    return { ...shown, graph, signature, layout, time, selected, selectedValue, span, colouring, lighting, flagged }
  }, [shown, graph, signature, layout, time, selectedValue, span, colouring, lighting, findings])
}

function Canvas(props: Props): ReactElement {
  const { shown, folding, graph } = props
  const canvas = useRef<HTMLCanvasElement>(null)
  const minimap = useRef<HTMLCanvasElement>(null)
  const surface = useRef<GraphSurface>(null)
  const scene = useScene(props)
  const { selected, selectedValue, time } = scene

  const selectNode = (node: number): void => select(node === NONE ? NONE : graph.values[node])
  const openNode = (node: number): void => {
    const fold = graph.folds.get(node)
    if (fold) folding.open([fold])
  }
  const close = (fold: Fold | undefined): void => {
    if (fold === undefined) return
    if (time === Infinity) select(shown.history.graph.values[graph.outline.outputOf(fold)])
    folding.close(fold)
  }
  const onSelect = useEffectEvent(selectNode)
  const onOpen = useEffectEvent(openNode)
  const onClose = useEffectEvent(close)
  useEffect(() => {
    const created = new GraphSurface(canvas.current!, minimap.current!, { onSelect, onOpen, onClose })
    surface.current = created
    return () => created.close()
  }, [])
  useEffect(() => surface.current?.show(scene), [scene])

  // What is selected elsewhere comes out of its folds. A replay passes through them and leaves them closed.
  const revealSelection = useEffectEvent(() => {
    const isHidden = selected !== NONE && graph.values[selected] !== shown.history.originalOf(selectedValue)
    if (isHidden && time === Infinity) folding.reveal(selectedValue)
  })
  useEffect(() => revealSelection(), [selectedValue])

  const foldAroundSelection = (): Fold | undefined => {
    if (selected === NONE || folding.isUnfolded) return undefined
    const around = graph.outline.foldsAround(shown.history.graph.nodeOf[selectedValue])
    return around.findLast(folding.isOpen)
  }
  const onKeyDown = (event: KeyboardEvent): void => {
    const { key } = event
    if (event.ctrlKey || event.metaKey || event.altKey) return
    const neighbour = neighbourOf(scene, key)
    if (event.shiftKey && key in PANS) surface.current?.pan(...PANS[key])
    else if (neighbour !== undefined) selectNode(neighbour)
    else if (key === 'Enter') openNode(selected)
    else if (key === 'Backspace') close(foldAroundSelection())
    else if (key === '+' || key === '=') surface.current?.zoom(ZOOM_STEP)
    else if (key === '-') surface.current?.zoom(1 / ZOOM_STEP)
    else if (key === 'f') surface.current?.fit()
    else if (key === 'Escape') selectNode(NONE)
    else return
    event.preventDefault()
  }
  const goTo = (value: number): void => {
    select(value)
    folding.reveal(value)
  }
  const hint = graph.folds.size > 0 ? ' Enter opens a fold, and Backspace closes it.' : ''
  return (
    <div className="graph" aria-busy={graph !== folding.graph}>
      <Toolbar scene={scene} folding={folding}>
        <SearchBox history={shown.history} onPick={goTo} onDone={() => canvas.current?.focus()} />
      </Toolbar>
      <canvas
        ref={canvas}
        className="graph-canvas"
        role="application"
        aria-label={`Graph of ${formatCount(graph.values.length, 'node')}. The arrow keys move between them.${hint}`}
        tabIndex={0}
        onKeyDown={onKeyDown}
      />
      <Legend scene={scene} />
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
  const folding = useFolding(shown.history)
  const laidOut = useLayout(folding.graph)
  const count = folding.graph.values.length
  if (count === 0) return <p className="tape-empty">There is nothing to draw: this recording only updated variables.</p>
  if (laidOut === undefined) return <p className="tape-empty">Laying out {formatCount(count, 'node')}…</p>
  if (laidOut instanceof Error) return <p className="tape-empty">The graph could not be laid out: {laidOut.message}</p>
  return <Canvas shown={shown} folding={folding} {...laidOut} />
}
