// The ways from a tensor to the targets of a pass, over everything that ran, whether or not a gradient could follow.
import { isFloat } from '../../../shared/dtype.ts'
import { passesGradient } from '../../autodiff/rules.ts'
import type { OpCall } from '../../runtime/op.ts'
import type { Entry, Frozen } from '../journal.ts'
import { type Holder, holderOf } from './pass.ts'
import { type Past, usesElements } from './past.ts'

/** Why no gradient could cross a hop, even on a tape. `closure` is a use that a custom gradient does not know of. */
export type Barrier = 'stop-gradient' | 'integer-dtype' | 'non-differentiable' | 'assigned' | 'closure'

/** A tensor, and the best way on from it to a target. */
export interface Route {
  readonly tensor: Frozen
  readonly cost: number
  readonly hasAssignment: boolean
  /** Absent at a target. */
  readonly hop?: {
    readonly entry: Entry
    readonly time: number
    readonly position: number
    readonly barrier: Barrier | undefined
    readonly next: Route
  }
}

// The route with the fewest barriers is the one that was meant. A comparison is seldom meant to carry a gradient.
const UNTAPED_COST = 1
const BARRIER_COST = 1e6
const COMPARISON_COST = 3 * BARRIER_COST
const CLAIMS = new Set(['CustomGradient', 'RecomputeGradient'])

function barrierOf(call: OpCall, position: number): Barrier | undefined {
  if (!isFloat(call.inputs[position].dtype)) return undefined
  if (call.op.name === 'StopGradient') return 'stop-gradient'
  if (call.op.name === 'Cast' && !isFloat(call.outputs[0].dtype)) return 'integer-dtype'
  return passesGradient(call, position) ? undefined : 'non-differentiable'
}

/** What the body of a custom gradient returned. The op that claims it has the same elements. */
function resultOfBody({ entries }: Past, claimedAt: number, claimed: Frozen): Frozen | undefined {
  for (let time = claimedAt - 1; time >= 0; time--) {
    const entry = entries[time]
    const result = entry.kind === undefined && entry.outputs.find(({ contents }) => contents === claimed.contents)
    if (result) return result
  }
  return undefined
}

/** The best route from each ancestor of the targets. For a variable, that is the best among all its values. */
export function routesTo(past: Past, targets: readonly Frozen[], taped: ReadonlySet<OpCall>): Map<Holder, Route> {
  const routes = new Map<number, Route>(targets.map((tensor) => [tensor.id, { tensor, cost: 0, hasAssignment: false }]))
  const offer = (tensor: Frozen, cost: number, hop: NonNullable<Route['hop']>): void => {
    const total = hop.next.cost + cost
    if (total > (routes.get(tensor.id)?.cost ?? Infinity)) return
    const hasAssignment = hop.next.hasAssignment || hop.barrier === 'assigned'
    routes.set(tensor.id, { tensor, cost: total, hasAssignment, hop })
  }

  for (let time = past.entries.length - 1; time >= 0; time--) {
    const entry = past.entries[time]
    if (entry.kind === 'assigned' || entry.kind === 'initialized') {
      const next = routes.get(entry.tensor.id)
      if (next !== undefined) offer(entry.from, BARRIER_COST, { entry, time, position: 0, barrier: 'assigned', next })
    }
    if (entry.kind !== undefined) continue
    for (const output of entry.outputs) {
      const next = routes.get(output.id)
      // Through earlier updates, every weight has come from every other.
      if (next === undefined || (next.hasAssignment && past.isDerivative(time))) continue
      entry.inputs.forEach((input, position) => {
        if (!usesElements(entry, position)) return
        const isIndex = isFloat(input.dtype) && !isFloat(output.dtype)
        const barrier = barrierOf(entry, position) ?? (isIndex ? 'non-differentiable' : undefined)
        const cost = barrier ? (output.dtype === 'bool' ? COMPARISON_COST : BARRIER_COST) : 0
        offer(input, cost + (taped.has(entry) ? 0 : UNTAPED_COST), { entry, time, position, barrier, next })
      })
      const result = CLAIMS.has(entry.op.name) ? resultOfBody(past, time, output) : undefined
      if (result !== undefined) offer(result, 2 * BARRIER_COST, { entry, time, position: -1, barrier: 'closure', next })
    }
  }

  const best = new Map<Holder, Route>()
  for (const route of routes.values()) {
    const holder = holderOf(route.tensor)
    if (route.cost < (best.get(holder)?.cost ?? Infinity)) best.set(holder, route)
  }
  return best
}
