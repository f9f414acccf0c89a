import { inputOf, type OpCall } from '../../runtime/op.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import type { Entry, Frozen } from '../journal.ts'

/** Older entries are not looked at, so that a diagnosis takes a fraction of a second whatever came before. */
const MAX_ENTRIES = 400_000
/** These read only the shape of their input. */
const SHAPE_READERS = new Set(['Shape', 'OnesLike', 'ZerosLike'])

/** Whether the call's results depend on the elements of this input. */
export function usesElements(call: OpCall, position: number): boolean {
  return !SHAPE_READERS.has(call.op.name) && !inputOf(call, position).host
}

/** Journal entries in one sequence, with what made each tensor. A *time* is a position in that sequence. */
export class Past {
  readonly entries: readonly Entry[]
  private readonly madeAt: Map<number, number> = new Map()
  private readonly derivatives: Uint8Array

  /** The journals come oldest first. */
  constructor(journals: readonly (readonly Entry[])[]) {
    const latest: (readonly Entry[])[] = []
    for (let at = journals.length - 1, room = MAX_ENTRIES; at >= 0 && room > 0; room -= journals[at--].length) {
      latest.unshift(journals[at].slice(-room))
    }
    this.entries = ([] as Entry[]).concat(...latest)
    this.derivatives = new Uint8Array(this.entries.length)
    let depth = 0
    this.entries.forEach((entry, time) => {
      if (entry.kind === undefined) for (const { id } of entry.outputs) this.madeAt.set(id, time)
      else if (entry.kind === 'created' || entry.kind === 'initialized' || entry.kind === 'assigned') {
        this.madeAt.set(entry.tensor.id, time)
      } else if (entry.kind === 'backwardStarted' || entry.kind === 'updateStarted') depth++
      else if (entry.kind === 'backwardEnded' || entry.kind === 'updateEnded') depth = Math.max(0, depth - 1)
      this.derivatives[time] = Number(depth > 0)
    })
  }

  /** When the tensor was made, or -1 if that is not kept. */
  timeOf(tensor: Frozen): number {
    return this.madeAt.get(tensor.id) ?? -1
  }

  /** The op, creation or assignment that gave the tensor its elements. */
  makerOf(tensor: Frozen): Entry | undefined {
    return this.entries[this.timeOf(tensor)]
  }

  callOf(tensor: Frozen): OpCall | undefined {
    const maker = this.makerOf(tensor)
    return maker?.kind === undefined ? maker : undefined
  }

  /** Whether this time lies in a backward pass or an optimizer's update. */
  isDerivative(time: number): boolean {
    return this.derivatives[time] === 1
  }

  /** These tensors and all that ops computed them from, by id. It stops at variables and at gradients. */
  ancestorsOf(tensors: readonly Tensor[] | readonly Frozen[]): Map<number, Frozen> {
    const found = new Map<number, Frozen>(tensors.map((tensor) => [tensor.id, tensor]))
    // A map's iterator also visits the entries that are added on the way.
    for (const tensor of found.values()) {
      const call = this.isDerivative(this.timeOf(tensor)) ? undefined : this.callOf(tensor)
      call?.inputs.forEach((input, position) => usesElements(call, position) && found.set(input.id, input))
    }
    return found
  }

  /** The first tensor behind this one that was not made by one of these ops, going by their first inputs. */
  behind(tensor: Frozen, ops: ReadonlySet<string>): Frozen {
    for (let call = this.callOf(tensor); call !== undefined && ops.has(call.op.name); call = this.callOf(tensor)) {
      tensor = call.inputs[0]
    }
    return tensor
  }
}
