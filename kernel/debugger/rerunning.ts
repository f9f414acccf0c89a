import type { OpCall } from '../runtime/op.ts'
import { provenanceOf } from './provenance.ts'

export const PARALLEL_OBSTACLE =
  'Ops on a parallel device are not run again. To try this, run the code on one component, outside the device.'

/**
 * Why the rules of these calls would no longer give what they gave at the time, if they would not. Most rules use only
 * the call's own tensors, but a recomputed function reads its variables again.
 */
export function obstacleToRerunning(calls: Iterable<OpCall>): string | undefined {
  for (const { op, inputs, device } of calls) {
    if (device.spread !== undefined) return PARALLEL_OBSTACLE
    const stale = op.name === 'RecomputeGradient' && inputs.find(({ id, owner }) => owner && owner.id !== id)
    if (!stale) continue
    const name = provenanceOf(stale)?.name ?? stale.owner!.name
    return `A function given to tf.recomputeGrad would have to run again, and its variable ${name} has changed since.`
  }
  return undefined
}
