import type { Contribution, Differentiator } from '../runtime/hooks.ts'
import type { OpCall } from '../runtime/op.ts'
import { snapshotOf, type Tensor } from '../runtime/tensor.ts'

/** A tensor as it was at one moment. Any tensor but a variable is one already. */
export type Frozen = Pick<Tensor, 'id' | 'dtype' | 'dims' | 'contents' | 'storage' | 'home' | 'owner' | 'provenance'>

export function frozen(tensor: Tensor): Frozen {
  return snapshotOf(tensor)
}

/**
 * What the runtime reported, kept as it came: appending a reference is all that most ops ever cost. An op is its bare
 * call, and its site and scope are in the provenance of its outputs.
 */
export type Entry =
  | (OpCall & { readonly kind?: undefined })
  | { readonly kind: 'created'; readonly tensor: Frozen }
  | { readonly kind: 'readOut'; readonly tensor: Frozen; readonly site: number }
  | { readonly kind: 'initialized' | 'assigned'; readonly tensor: Frozen; readonly from: Frozen; readonly site: number }
  | { readonly kind: 'updateStarted' | 'updateEnded' }
  | { readonly kind: 'opened' | 'closed'; readonly tape: Differentiator; readonly site: number }
  | {
      readonly kind: 'watched'
      readonly tape: Differentiator
      readonly tensor: Frozen
      readonly tangent: Frozen | undefined
      readonly site: number
    }
  | { readonly kind: 'taped'; readonly tape: Differentiator; readonly call: OpCall }
  | {
      readonly kind: 'backwardStarted'
      readonly tape: Differentiator
      readonly targets: readonly Frozen[]
      readonly sources: readonly Frozen[]
      readonly site: number
    }
  | { readonly kind: 'seeded'; readonly tensor: Frozen; readonly gradient: Frozen }
  | { readonly kind: 'stepStarted'; readonly call: OpCall; readonly cotangents: readonly Frozen[] }
  | { readonly kind: 'stepEnded'; readonly contributions: readonly Contribution[] }
  | { readonly kind: 'backwardEnded'; readonly gradients: readonly (Frozen | null)[] | undefined }
  | { readonly kind: 'tangentStarted' }
  | {
      readonly kind: 'tangentEnded'
      readonly tape: Differentiator
      readonly call: OpCall
      readonly inputs: readonly (Frozen | null)[]
      readonly outputs: readonly (Frozen | null)[] | undefined
    }

/** Every tensor that an entry keeps alive. */
export function tensorsOf(entry: Entry): readonly (Frozen | null | undefined)[] {
  switch (entry.kind) {
    case undefined:
      return [...entry.inputs, ...entry.outputs]
    case 'created':
    case 'readOut':
      return [entry.tensor]
    case 'initialized':
    case 'assigned':
      return [entry.tensor, entry.from]
    case 'watched':
      return [entry.tensor, entry.tangent]
    case 'backwardStarted':
      return [...entry.targets, ...entry.sources]
    case 'seeded':
      return [entry.tensor, entry.gradient]
    case 'stepStarted':
      return [...entry.call.inputs, ...entry.call.outputs, ...entry.cotangents]
    case 'stepEnded':
      return entry.contributions.flatMap(({ raw, value, total }) => [raw, value, total])
    case 'backwardEnded':
      return entry.gradients ?? []
    case 'tangentEnded':
      return [...entry.inputs, ...(entry.outputs ?? [])]
    default:
      return []
  }
}

/** Whether the entry tells of the making of the tensor with this id. */
export function makes(entry: Entry, id: number): boolean {
  if (entry.kind === undefined) return entry.outputs.some((output) => output.id === id)
  return (
    (entry.kind === 'created' || entry.kind === 'initialized' || entry.kind === 'assigned') && entry.tensor.id === id
  )
}
