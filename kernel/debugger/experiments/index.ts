import type { ExperimentRequest, ExperimentResponse } from '../../../shared/recording/experiments.ts'
import type { TapeResponse } from '../../../shared/recording/messages.ts'
import { device } from '../../runtime/placement.ts'
import { aside } from '../aside.ts'
import type { Segment } from '../segment.ts'
import { checkRules, checkSources, checkValue } from './check.ts'
import { comparePrecision } from './precision.ts'
import { Subject } from './subject.ts'
import { whatIf } from './what-if.ts'

function conduct(subject: Subject, request: ExperimentRequest): ExperimentResponse {
  if (request.type === 'what-if') return whatIf(subject, request.changes, request.report)
  if (request.type === 'precision') return comparePrecision(subject, request.dtype)
  if (request.pass === undefined) throw new Error('This recording has no backward pass, so there is nothing to check.')
  if (request.type === 'check-value') return checkValue(subject, request.value, request.element)
  return request.type === 'check-rules' ? checkRules(subject, request.from) : checkSources(subject)
}

/** Replays a recording for a viewer, on the first CPU. It is safe in the middle of a cell. */
export function runExperiment(segment: Segment, request: ExperimentRequest): TapeResponse {
  try {
    const subject = new Subject(segment, request.pass)
    return aside(() => device(null, () => device('CPU:0', () => conduct(subject, request))))
  } catch (error) {
    return { type: 'unavailable', message: error instanceof Error ? error.message : String(error) }
  }
}
