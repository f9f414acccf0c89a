import { listAt, NONE } from '../../../shared/recording/format.ts'
import { isAllFinite, rmsOf, type Summary } from '../../../shared/recording/summary.ts'
import type { Scene } from './scene.ts'

/** The ends of a logarithmic scale. */
export interface Span {
  readonly low: number
  readonly high: number
}

/** What comes back along an edge, and the op whose backward step sends it. */
export interface Flow {
  readonly op: number
  readonly summary: Summary | undefined
}

const MAX_SAMPLES = 300
const MAX_MERGED = 16
/** Sizes that are nearly alike must look alike, and one vanished gradient must not flatten all the others. */
const MIN_RATIO = 100
const MAX_RATIO = 1e8
const [THINNEST, THICKEST] = [1, 6.5]

export function spanOf(sizes: Iterable<number>, minRatio: number): Span | undefined {
  let [low, high] = [Infinity, 0]
  for (const size of sizes) if (size > 0 && size < Infinity) [low, high] = [Math.min(low, size), Math.max(high, size)]
  return high === 0 ? undefined : { low: Math.max(high / MAX_RATIO, Math.min(low, high / minRatio)), high }
}

/** From 0 to 1. */
export function positionIn({ low, high }: Span, size: number): number {
  return Math.max(0, Math.min(1, Math.log(size / low) / Math.log(high / low)))
}

/** An even sample of the indices below `count`, with both ends. */
export function sampleOf(count: number): number[] {
  const length = Math.min(count, MAX_SAMPLES)
  return Array.from({ length }, (_, at) => Math.round((at * (count - 1)) / Math.max(1, length - 1)))
}

/** Of the edges that a drawn one stands for, the one with the largest gradient speaks for all. */
export function flowAlong(scene: Pick<Scene, 'history' | 'summaries' | 'graph'>, edge: number): Flow | undefined {
  const { history, summaries, graph } = scene
  const { edges, values } = history.graph
  const weight = ({ summary }: Flow): number => (summary ? (isAllFinite(summary) ? rmsOf(summary) : Infinity) : -1)
  let largest: Flow | undefined
  for (const member of listAt(graph.edges.members, edge).subarray(-MAX_MERGED)) {
    if (edges.position[member] === NONE) continue
    const op = history.recording.values.producer[values[edges.to[member]]]
    const contribution = history.contributionOf(op, edges.position[member])
    if (contribution === NONE) continue
    const flow = { op, summary: summaries.get(history.recording.contributions.value[contribution]) }
    if (largest === undefined || weight(flow) > weight(largest)) largest = flow
  }
  return largest
}

/** The sizes that the thinnest and thickest gradient edges stand for. */
export function gradientSpan(scene: Pick<Scene, 'history' | 'summaries' | 'graph'>): Span | undefined {
  const summaries = sampleOf(scene.graph.edges.from.length).map((edge) => flowAlong(scene, edge)?.summary)
  return spanOf(
    summaries.map((summary) => (summary ? rmsOf(summary) : 0)),
    MIN_RATIO,
  )
}

export function gradientWidth(span: Span | undefined, summary: Summary | undefined): number {
  if (summary !== undefined && !isAllFinite(summary)) return 3
  if (summary === undefined || span === undefined) return THINNEST
  return THINNEST + (THICKEST - THINNEST) * positionIn(span, rmsOf(summary) || 0)
}
