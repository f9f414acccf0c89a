import { onScopesAbandoned } from './abandon.ts'
import type { OpCall } from './op.ts'
import type { Tensor } from './tensor.ts'
import type { Variable } from './variable.ts'

/** A tape or an accumulator while it is open. */
export interface Observer {
  /** `read` is a fresh tensor with the variable's current elements, about to be used as an input. */
  variableRead(variable: Variable, read: Tensor): void
  /** An op ran. Only the observers outside this one see the ops that this call runs. */
  observe(call: OpCall): void
}

/** Stands for an observer in its links without keeping it alive. Once it has expired, its links mean nothing. */
export interface LinkOwner {
  expired: boolean
}

/** What one observer knows about a tensor. It hangs off the tensor, and so is collected with it. */
export interface Link {
  readonly owner: LinkOwner
  next: Link | undefined
}

/** The open observers, outermost first. The array is replaced, never changed. */
export const observers: { active: readonly Observer[] } = { active: [] }
onScopesAbandoned(() => (observers.active = []))

/** Runs `body` with exactly these observers. */
export function withObservers<T>(active: readonly Observer[], body: () => T): T {
  const previous = observers.active
  observers.active = active
  try {
    return body()
  } finally {
    observers.active = previous
  }
}

/** Runs `body` with every open observer but one. */
export function withoutObserver<T>(observer: Observer, body: () => T): T {
  return withObservers(
    observers.active.filter((other) => other !== observer),
    body,
  )
}

/** Tells observers of an op, outermost first, so that an outer one knows the outputs before an inner one uses them. */
export function notifyObservers(call: OpCall): void {
  const active = observers.active
  try {
    for (let depth = 0; depth < active.length; depth++) {
      observers.active = depth === 0 ? NONE : active.slice(0, depth)
      active[depth].observe(call)
    }
  } finally {
    observers.active = active
  }
}

const NONE: readonly Observer[] = []

/** The owner's link on a tensor. Expired links are dropped on the way, which frees what they hold. */
export function findLink(tensor: Tensor, owner: LinkOwner): Link | undefined {
  let previous: Link | undefined
  for (let link = tensor.links; link !== undefined; link = link.next) {
    if (link.owner === owner) return link
    if (!link.owner.expired) previous = link
    else if (previous === undefined) tensor.links = link.next
    else previous.next = link.next
  }
  return undefined
}

export function addLink(tensor: Tensor, link: Link): void {
  link.next = tensor.links
  tensor.links = link
}
