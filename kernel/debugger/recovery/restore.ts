import type { TapeResponse } from '../../../shared/recording/messages.ts'
import type { RecoveryRequest } from '../../../shared/recording/recovery.ts'
import { isAllFinite } from '../../../shared/recording/summary.ts'
import { unobserved } from '../../runtime/dispatch.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { recordedTensor } from '../breakpoints/node.ts'
import { summarize } from '../elements.ts'
import { provenanceOf } from '../provenance.ts'
import type { Segment } from '../segment.ts'
import { batchOf } from './batch.ts'
import type { UndoLog } from './undo-log.ts'

export type Batch = Readonly<Record<string, Tensor>>

function unavailable(message: string): TapeResponse {
  return { type: 'unavailable', message }
}

/** Where several tapes fed the step, the batch is that of the one that went wrong. */
function tapeOfStep(segments: readonly Segment[], asked: Segment): Segment | undefined {
  const tapes = segments.filter(({ point, hasBackward }) => point === asked.point && hasBackward)
  return tapes.find(({ isWrong }) => isWrong) ?? (asked.hasBackward ? asked : tapes.at(-1))
}

function batchIn(tape: Segment | undefined): { batch: Batch; lost: string[] } {
  const [kept, lost]: [[string, Tensor][], string[]] = [[], []]
  const recording = tape?.index().build(tape.id)
  for (const [name, row] of recording === undefined ? [] : batchOf(recording)) {
    const tensor = recordedTensor(tape!, row, recording!.values.tensor[row])
    if (tensor === undefined) lost.push(name)
    else kept.push([name, tensor])
  }
  return { batch: Object.fromEntries(kept), lost }
}

/** Puts back the state before a recording's step, or takes that back. No code may be running. */
export function recover(
  log: UndoLog,
  segments: readonly Segment[],
  request: RecoveryRequest,
  handOver: (batch: Batch) => void,
): TapeResponse {
  if (request.type === 'undo-restore') {
    const isUndone = unobserved(() => log.undoRestore())
    return isUndone ? { type: 'undo-restore' } : unavailable('Training has gone on since, so the restore stands.')
  }
  const segment = segments.find(({ id }) => id === request.recording)
  if (segment === undefined) return unavailable('This recording is no longer kept. Pick a step that is.')
  const { point } = segment
  if (point === undefined || segment.info().restoresTo === undefined) {
    return unavailable('This recording is of no step, or the state before it did not fit TAPESCOPE_RECORDER_MB.')
  }
  const { batch, lost } = batchIn(tapeOfStep(segments, segment))
  const { step, variables, optimizers } = unobserved(() => log.restore(point))
  handOver(batch)
  const isSound = (tensor: Tensor): boolean => isAllFinite(summarize(tensor))
  const spoilt = new Set([...variables.keys()].filter((variable) => !isSound(variable)))
  for (const { slots } of optimizers.values()) {
    for (const [variable, tensors] of slots) if (tensors?.every(isSound) === false) spoilt.add(variable)
  }
  const restoration = {
    step,
    variables: variables.size,
    optimizers: optimizers.size,
    batch: Object.keys(batch),
    lost,
    spoilt: [...spoilt].map((variable) => provenanceOf(variable)?.name ?? variable.name),
  }
  return { type: 'restore', restoration }
}
