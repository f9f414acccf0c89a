// The recording has only the product of a local derivative and the gradient that arrived. Where that gradient was 0, NaN
// or Inf, the factor cannot be had back by dividing, so the op's rule is run again on ones.
import type { TapeRequest, TapeResponse } from '../../shared/recording/messages.ts'
import { pullBack } from '../autodiff/rules.ts'
import { onesLike } from '../ops/algebra.ts'
import type { OpCall } from '../runtime/op.ts'
import { onDevice } from '../runtime/placement.ts'
import { valuesOf } from '../runtime/values.ts'
import { aside } from './aside.ts'
import { isElementwise } from './findings/op-families.ts'
import { obstacleToRerunning } from './rerunning.ts'
import type { Segment } from './segment.ts'

/** Of an elementwise op's output at a row-major `position`, by one of its inputs. */
export function localDerivative(call: OpCall, input: number, position: number): number {
  const needed = call.inputs.map((_, index) => index === input)
  const slopes = aside(() => onDevice(call.device, () => pullBack(call, [onesLike(call.outputs[0])], needed)))[input]
  return slopes ? Number(valuesOf(slopes)[position]) : 0
}

export function answerAboutSlope(
  segment: Segment,
  { step, input, position }: Extract<TapeRequest, { type: 'slope' }>,
): TapeResponse {
  const unavailable = (message: string): TapeResponse => ({ type: 'unavailable', message })
  if (segment.journal.length < segment.entries) {
    return unavailable('The operands were released to keep within the memory budget.')
  }
  const call = segment.journal.filter((entry) => entry.kind === 'stepStarted').at(step)?.call
  if (call === undefined) return unavailable(`This recording has no backward step number ${step}.`)
  if (!isElementwise(call)) return unavailable(`${call.op.name} does not work one element at a time.`)
  if (input >= call.inputs.length || position >= call.outputs[0].size) {
    return unavailable(`${call.op.name} has no input ${input} at position ${position}.`)
  }
  const obstacle = obstacleToRerunning([call])
  return obstacle ? unavailable(obstacle) : { type: 'slope', slope: localDerivative(call, input, position) }
}
