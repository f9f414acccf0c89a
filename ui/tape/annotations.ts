import { useMemo } from 'react'
import { NONE, Phase } from '../../shared/recording/format.ts'
import type { History } from '../../shared/recording/history.ts'
import { formatGradient, formatValue } from './format.ts'
import { useTape } from './state/store.ts'

/** What is shown beside a source line, as in `f32[] 0.995` and `∂ 4.99`. */
export interface LineAnnotation {
  readonly value: string
  readonly gradient?: string
}

const NO_ANNOTATIONS: ReadonlyMap<number, LineAnnotation> = new Map()
const linesByHistory = new WeakMap<History, Map<string, Map<number, number[]>>>()

/** The values that the drawn ops of each line made, in order. */
function valuesByLine(history: History, source: string): Map<number, number[]> | undefined {
  let sources = linesByHistory.get(history)
  if (sources === undefined) {
    linesByHistory.set(history, (sources = new Map<string, Map<number, number[]>>()))
    const { outputs } = history.recording.ops
    for (const op of history.momentOps.subarray(0, history.forwardCount)) {
      const site = history.recording.sites[history.recording.ops.site[op]]
      // A tape around an accumulator also draws the ops that carry tangents, which the line's author did not write.
      if (site === undefined || history.recording.ops.phase[op] === Phase.Tangent) continue
      const lines = sources.get(site.source) ?? new Map<number, number[]>()
      const values = lines.get(site.line) ?? []
      values.push(outputs.items[outputs.starts[op]])
      sources.set(site.source, lines.set(site.line, values))
    }
  }
  return sources.get(source)
}

/** For each line of a cell or file, the last value that it made in the recording on display, and its gradient. */
export function useLineAnnotations(source: string): ReadonlyMap<number, LineAnnotation> {
  const shown = useTape((state) => (state.shown && valuesByLine(state.shown.history, source) ? state.shown : undefined))
  const time = useTape((state) => (shown ? state.time : Infinity))
  const selected = useTape((state) => (shown ? state.selected : NONE))
  return useMemo(() => {
    if (shown === undefined) return NO_ANNOTATIONS
    const { history, summaries } = shown
    const annotations = new Map<number, LineAnnotation>()
    for (const [line, values] of valuesByLine(history, source) ?? []) {
      const value = values.includes(selected) ? selected : values.findLast((it) => history.exists(it, time))
      if (value === undefined) continue
      const state = history.gradientOf(value, time)
      const gradient = state.value === NONE ? '' : formatGradient(state, summaries.get(state.value))
      const isOneNumber = history.shapeOf(value).every((size) => size === 1)
      const text = `${history.typeOf(value)} ${isOneNumber ? formatValue(summaries.get(value)) : ''}`.trim()
      annotations.set(line, gradient === '' ? { value: text } : { value: text, gradient: `∂ ${gradient}` })
    }
    return annotations
  }, [shown, source, time, selected])
}

/** The line that made the selected value. */
export function useSelectedLine(): { readonly source: string; readonly line: number } | undefined {
  const site = useTape(({ shown, selected }) => (selected === NONE ? undefined : shown?.history.siteOf(selected)))
  const [source, line] = [site?.source, site?.line]
  return useMemo(() => (source === undefined || line === undefined ? undefined : { source, line }), [source, line])
}
