import { useEffect, useMemo, useState } from 'react'
import { NONE } from '../../../shared/recording/format.ts'
import type { History } from '../../../shared/recording/history.ts'
import { type Layout, layOut, type LayoutInput } from './layout/layout.ts'

/** A graph up to this size is laid out in less time than a worker takes to start. */
const MAX_INLINE_EDGES = 300

function inputFor(history: History): LayoutInput {
  const { graph, recording } = history
  const isScalar = recording.shapes.map((shape) => shape.length === 0)
  const hasTensors = graph.values.some((value) => !isScalar[recording.values.shape[value]])
  // Most programs use one device, and a box around everything would say nothing.
  const usual = recording.strings.findIndex((text) => text.endsWith('localhost/replica:0/task:0/device:CPU:0'))
  return {
    nodeCount: graph.values.length,
    from: graph.edges.from,
    to: graph.edges.to,
    nodeHeight: hasTensors ? 88 : 72,
    group: graph.values.map((value) =>
      recording.values.device[value] === usual ? NONE : recording.values.device[value],
    ),
  }
}

function isSame(a: LayoutInput, b: LayoutInput): boolean {
  const equal = (x: Int32Array, y: Int32Array): boolean => x.length === y.length && x.every((it, at) => it === y[at])
  return a.nodeHeight === b.nodeHeight && equal(a.from, b.from) && equal(a.to, b.to) && equal(a.group, b.group)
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
  const worker = new Worker(new URL('./layout/worker.ts', import.meta.url), { type: 'module' })
  worker.addEventListener('message', ({ data: layout }: MessageEvent<Layout>) => {
    worker.terminate()
    latest = { input, layout }
    onDone(layout)
  })
  worker.addEventListener('error', ({ message }) => onDone(new Error(message || 'The layout worker did not start.')))
  worker.postMessage(input)
  return () => worker.terminate()
}

/** The layout of a history's graph, or undefined while a worker is at it. */
export function useLayout(history: History): Layout | Error | undefined {
  const input = useMemo(() => inputFor(history), [history])
  const atOnce = useMemo(() => layOutAtOnce(input), [input])
  const [done, setDone] = useState<{ input: LayoutInput; result: Layout | Error }>()
  useEffect(() => {
    if (atOnce === undefined) return layOutInWorker(input, (result) => setDone({ input, result }))
  }, [input, atOnce])
  return atOnce ?? (done?.input === input ? done.result : undefined)
}
