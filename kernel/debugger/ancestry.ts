import { Origin } from '../../shared/recording/format.ts'
import { inputOf, type OpCall } from '../runtime/op.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { provenanceOf } from './provenance.ts'
import type { Segment } from './segment.ts'

/** What a tensor was computed from, across recordings. */
export interface Ancestry {
  /** In the order in which they ran. */
  readonly calls: readonly OpCall[]
  /** By the id of each output. */
  readonly makers: ReadonlyMap<number, OpCall>
  /** The ids of results of ops whose recordings are no longer kept. */
  readonly lost: ReadonlySet<number>
}

function isResult(tensor: Tensor): boolean {
  return tensor.owner === undefined && provenanceOf(tensor)?.origin === Origin.Op
}

/** Follows a tensor back to data and variables. */
export function ancestryOf(segments: readonly Segment[], target: Tensor): Ancestry {
  const newestFirst = segments.toSorted((a, b) => b.id - a.id)
  const wanted = new Set(isResult(target) ? [target.id] : [])
  const makers = new Map<number, OpCall>()
  const calls: OpCall[] = []
  // Runs may interleave, as the console does with a cell that waits, and then one sweep is not enough.
  for (let known = -1; known < calls.length && wanted.size > 0;) {
    known = calls.length
    for (const { journal } of newestFirst) {
      for (let at = journal.length - 1; at >= 0 && wanted.size > 0; at--) {
        const call = journal[at]
        if (call.kind !== undefined || !call.outputs.some(({ id }) => wanted.has(id))) continue
        calls.push(call)
        for (const { id } of call.outputs) {
          wanted.delete(id)
          makers.set(id, call)
        }
        call.inputs.forEach((input, position) => {
          if (isResult(input) && !makers.has(input.id) && !inputOf(call, position).host) wanted.add(input.id)
        })
      }
    }
  }
  return { calls: calls.sort((a, b) => a.outputs[0].id - b.outputs[0].id), makers, lost: wanted }
}

/** The result of an op, by its runtime id, if the op is still kept. */
export function findResult(segments: readonly Segment[], id: number): Tensor | undefined {
  for (const { journal } of segments) {
    for (const entry of journal) {
      const result = entry.kind === undefined ? entry.outputs.find((output) => output.id === id) : undefined
      if (result !== undefined) return result
    }
  }
  return undefined
}
