import { formatShape } from '../shape.ts'
import { countInBins, HISTOGRAM_BINS, planeOf, type TensorBytes, windowOf } from './elements.ts'
import type { TapeRequest, TapeResponse } from './messages.ts'
import { countMagnitudes, digestOf, flatShares } from './profiles.ts'
import { finiteCount, isAllFinite, type Summary } from './summary.ts'

export type ElementRequest = Extract<
  TapeRequest,
  { type: 'window' | 'plane' | 'bins' | 'magnitudes' | 'units' | 'digest' }
>

/** Answers a question about one tensor's elements. The kernel passes its native `count`. */
export function answerAboutElements(
  request: ElementRequest,
  tensor: TensorBytes,
  summarize: () => Summary,
  count = (low: number, high: number): Float64Array => countInBins(tensor, low, high),
): TapeResponse {
  const lacks = (what: string): TapeResponse => ({
    type: 'unavailable',
    message: `A tensor of shape ${formatShape(tensor.shape)} has no ${what}.`,
  })
  switch (request.type) {
    case 'window': {
      const window = windowOf(tensor, request.start, request.rows, request.columns)
      return window ? { type: 'window', window } : lacks(`element ${formatShape(request.start)}`)
    }
    case 'plane': {
      const isSampled = request.rows.step > 1 || request.columns.step > 1
      const plane = planeOf(tensor, request, isSampled && !isAllFinite(summarize()))
      return plane ? { type: 'plane', plane } : lacks('such slice')
    }
    case 'bins': {
      const summary = summarize()
      const counts = finiteCount(summary) > 0 ? count(summary.min, summary.max) : new Float64Array(HISTOGRAM_BINS)
      return { type: 'bins', counts }
    }
    case 'magnitudes':
      return { type: 'magnitudes', counts: countMagnitudes(tensor) }
    case 'units':
      return { type: 'units', shares: flatShares(tensor, request.low, request.high) }
    case 'digest':
      return { type: 'digest', digest: digestOf(tensor) }
  }
}
