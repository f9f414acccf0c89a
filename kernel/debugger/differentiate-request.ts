import { NONE } from '../../shared/recording/format.ts'
import type { TapeResponse } from '../../shared/recording/messages.ts'
import { findResult } from './ancestry.ts'
import { located } from './answers.ts'
import type { Archive } from './archive.ts'
import { aside } from './aside.ts'
import { Capture } from './capture.ts'
import { differentiate } from './differentiate.ts'
import { provenanceOf } from './provenance.ts'
import type { Run } from './run.ts'
import type { Segment } from './segment.ts'
import { sites } from './sites.ts'

/** Differentiates a tensor's history for a viewer. The pass is a run of its own, which no cell's recording hears of. */
export function recordGradient(
  archive: Archive,
  segments: readonly Segment[],
  tensor: number,
  newRun: (label: string) => Run,
): TapeResponse {
  const target = findResult(segments, tensor)
  if (target === undefined) return located(undefined)
  const run = newRun(`gradient of ${provenanceOf(target)?.name ?? 'a tensor'}`)
  run.isRunning = false
  const capture = new Capture(run, archive, () => {})
  const { segment } = capture
  try {
    aside(() => {
      sites.current = NONE
      differentiate(segments, target)
    }, capture)
  } catch (error) {
    return { type: 'unavailable', message: error instanceof Error ? error.message : String(error) }
  }
  archive.open(segment)
  capture.seal()
  return located({ segment, value: segment.index().values.find(tensor)! })
}
