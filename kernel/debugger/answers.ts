import { answerAboutElements } from '../../shared/recording/element-requests.ts'
import { HISTOGRAM_BINS } from '../../shared/recording/elements.ts'
import { isExperiment } from '../../shared/recording/experiments.ts'
import type { TapeRequest, TapeResponse } from '../../shared/recording/messages.ts'
import { answerAboutTies } from '../../shared/recording/ties.ts'
import { histogramOf } from '../runtime/native/statistics.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { bytesOf } from './elements.ts'
import { runExperiment } from './experiments/index.ts'
import { originOfNonFinite, type Place, placeOf } from './lineage.ts'
import { answerAboutSlope } from './local-derivative.ts'
import { pathShares } from './path-shares.ts'
import type { Segment } from './segment.ts'

function unavailable(message: string): TapeResponse {
  return { type: 'unavailable', message }
}

export function located(place: Place | undefined): TapeResponse {
  if (place !== undefined) return { type: 'locate', recording: place.segment.id, value: place.value }
  return unavailable('The recording in which this tensor was made is no longer kept. Run its cell again to see it.')
}

/** Answers a viewer from the segments that are kept. It is safe in the middle of a cell. */
export function answerFrom(
  segments: readonly Segment[],
  request: Exclude<
    TapeRequest,
    { type: 'lineage' | 'differentiate' | 'training' | 'save' | 'restore' | 'undo-restore' }
  >,
  alive?: () => readonly Tensor[],
): TapeResponse {
  if (request.type === 'locate') return located(placeOf(segments, request.tensor))
  const segment = segments.find(({ id }) => id === request.recording)
  if (segment === undefined) return unavailable('This recording is no longer kept. Run its cell again to see it.')
  if (request.type === 'paths') return pathShares(segment, request.pass, request.source)
  if (request.type === 'slope') return answerAboutSlope(segment, request)
  if (isExperiment(request)) return runExperiment(segment, request)
  const index = segment.index()
  if (request.type === 'open') return { type: 'open', recording: index.build(segment.id), info: segment.info() }

  const { values } = index
  const asked = request.type === 'summaries' ? request.values : [request.value]
  const missing = asked.find((value) => value >= values.table.length)
  if (missing !== undefined) return unavailable(`This recording has no value number ${missing}.`)
  if (request.type === 'summaries') return { type: 'summaries', summaries: asked.map((row) => values.summary(row)) }
  if (request.type === 'origin') return located(originOfNonFinite(segments, { segment, value: request.value }))
  if (request.type === 'ties') {
    const [a, b] = [request.value, request.other].map((row) => values.operand(row))
    return answerAboutTies(a && bytesOf(a), b && bytesOf(b))
  }

  const operand = values.operand(request.value) ?? alive?.().find(({ id }) => values.find(id) === request.value)
  if (operand === undefined) return unavailable('The elements were released to keep within the memory budget.')
  const count = (low: number, high: number): Float64Array => histogramOf(operand, low, high, HISTOGRAM_BINS)
  return answerAboutElements(request, bytesOf(operand), () => values.summary(request.value), count)
}
