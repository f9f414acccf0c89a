import { useEffect, useMemo, useState } from 'react'
import { NONE } from '../../../shared/recording/format.ts'
import type { FoldedGraph } from './folding/folded-graph.ts'
import { type Layout, layOut, type LayoutInput } from './layout/layout.ts'
import { startLayoutWorker } from './layout/start-worker.ts'

/** A graph up to this size is laid out in less time than a worker takes to start. */
const MAX_INLINE_EDGES = 1000

function inputFor(graph: FoldedGraph): LayoutInput {
  const { recording } = graph.outline
  const isScalar = recording.shapes.map((shape) => shape.length === 0)
  const hasTensors = graph.values.some((value) => !isScalar[recording.values.shape[value]])
  // Most programs use one device, and a box around everything would say nothing.
  const usual = recording.strings.findIndex((text) => text.endsWith('localhost/replica:0/task:0/device:CPU:0'))
  return {
    nodeCount: graph.values.length,
    from: graph.edges.from,
    to: graph.edges.to,
    nodeHeight: graph.folds.size > 0 ? 108 : hasTensors ? 88 : 72,
    band: graph.band,
    enclosures: graph.enclosures.map(({ firstBand, lastBand }) => ({ firstBand, lastBand })),
    group: graph.values.map((value) =>
      recording.values.device[value] === usual ? NONE : recording.values.device[value],
    ),
  }
}

function isSame(a: LayoutInput, b: LayoutInput): boolean {
  const isEqual = (column: 'from' | 'to' | 'group' | 'band'): boolean =>
    a[column]?.length === b[column]?.length && a[column]!.every((it, at) => it === b[column]![at])
  const isBoxedAlike = JSON.stringify(a.enclosures) === JSON.stringify(b.enclosures)
  return a.nodeHeight === b.nodeHeight && isBoxedAlike && (['from', 'to', 'group', 'band'] as const).every(isEqual)
}

/** The steps of a loop have the same graph. They get the very same layout, so that the view stays where it is. */
let latest: { input: LayoutInput; layout: Layout } | undefined

function layOutAtOnce(input: LayoutInput): Layout | undefined {
  if (latest !== undefined && isSame(latest.input, input)) return latest.layout
  if (input.from.length + input.nodeCount > 2 * MAX_INLINE_EDGES) return undefined
  latest = { input, layout: layOut(input) }
  return latest.layout
}

function layOutInWorker(input: LayoutInput, onDone: (result: Layout | Error) => void): () => void {
  const worker = startLayoutWorker()
  worker.addEventListener('message', ({ data: layout }: MessageEvent<Layout>) => {
    worker.terminate()
    latest = { input, layout }
    onDone(layout)
  })
  worker.addEventListener('error', ({ message }) => onDone(new Error(message || 'The layout worker did not start.')))
  worker.postMessage(input)
  return () => worker.terminate()
}

export interface LaidOut {
  readonly graph: FoldedGraph
  readonly layout: Layout
}

/** A graph with its layout. While a worker is at it, this is the same recording as it was folded before, if any. */
export function useLayout(graph: FoldedGraph): LaidOut | Error | undefined {
  const input = useMemo(() => inputFor(graph), [graph])
  const atOnce = useMemo(() => layOutAtOnce(input), [input])
  const [done, setDone] = useState<{ graph: FoldedGraph; layout: Layout | Error }>()
  if (atOnce !== undefined && done?.graph !== graph) setDone({ graph, layout: atOnce })
  useEffect(() => {
    if (atOnce === undefined) return layOutInWorker(input, (layout) => setDone({ graph, layout }))
  }, [graph, input, atOnce])
  if (atOnce !== undefined) return { graph, layout: atOnce }
  if (done?.graph.outline !== graph.outline) return undefined
  return done.layout instanceof Error ? done.layout : { graph: done.graph, layout: done.layout }
}
