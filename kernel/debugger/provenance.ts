import { types } from 'node:util'
import type { Origin } from '../../shared/recording/format.ts'
import { Tensor } from '../runtime/tensor.ts'

/** One entry into `tf.scope`, or one call of a named function of the user's. */
export interface Scope {
  readonly name: string
  readonly parent: Scope | undefined
  /** It is a call of a function that `tf.trace` made. */
  isTraced?: boolean
}

/** Where a tensor came from. It outlives the recording that made the tensor, so it must never hold a tensor. */
export interface Provenance {
  readonly origin: Origin
  readonly site: number
  readonly scope: Scope | undefined
  name: string | undefined
  /** For a variable, the site of its latest assignment, and the one that made the optimizer that did it. */
  assignedAt?: number
  optimizerAt?: number
}

export function provenanceOf(tensor: Pick<Tensor, 'provenance'>): Provenance | undefined {
  return tensor.provenance as Provenance | undefined
}

/** The first name stays, so that `let state = input` does not rename the input. */
export function nameTensor(tensor: Tensor, name: string): void {
  const provenance = provenanceOf(tensor)
  if (provenance !== undefined) provenance.name ??= name
}

const MAX_MEMBERS = 64
const MAX_DEPTH = 3

/** Names the variables in a container by their paths, as in `layers[0].w`. It runs no getter and no proxy trap. */
export function nameMembers(container: object, path: string, depth: number = 1): void {
  if (types.isProxy(container) || ArrayBuffer.isView(container)) return
  const isArray = Array.isArray(container)
  if (isArray && container.length > MAX_MEMBERS) return
  const keys = Object.keys(container)
  if (keys.length > MAX_MEMBERS) return
  for (const key of keys) {
    const member: unknown = Object.getOwnPropertyDescriptor(container, key)?.value
    if (typeof member !== 'object' || member === null || types.isProxy(member)) continue
    const name = isArray ? `${path}[${key}]` : `${path}.${key}`
    if (!(member instanceof Tensor)) {
      if (depth < MAX_DEPTH) nameMembers(member, name, depth + 1)
    } else if (member.owner === member) nameTensor(member, name)
  }
}
