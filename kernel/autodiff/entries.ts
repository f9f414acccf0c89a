/**
 * Where a tape keeps its entries. It holds no list of them: each hangs off its op's outputs, so an entry that no live
 * tensor can reach is left to the garbage collector, even while the tape is open.
 */
import { mayCarryGradient } from '../../shared/dtype.ts'
import { hooks } from '../runtime/hooks.ts'
import { addLink, findLink, type Link, type LinkOwner } from '../runtime/observers.ts'
import type { OpCall } from '../runtime/op.ts'
import type { Tensor } from '../runtime/tensor.ts'

/** A tensor that a tape tracks: an op's output, or something watched. Reads of a variable share one. */
export interface TapeNode extends Link {
  /** The entry that made the tensor, unless it is a large one. */
  entry: Entry | undefined
  isHeavy: boolean
  /** Which backward pass last planned for this node, and the slot that it gave it. */
  pass: number
  slot: number
}

/** One recorded op. Untracked inputs and outputs have no node. */
export interface Entry {
  readonly call: OpCall
  readonly order: number
  readonly inputs: readonly (TapeNode | undefined)[]
  readonly outputs: readonly (TapeNode | undefined)[]
}

interface ReadLink extends Link {
  readonly node: TapeNode
}

/**
 * An entry with a tensor this large is held through a WeakMap of the tape's, so that it goes when the tape is spent or
 * dropped, whoever keeps its output. Smaller ones sit in a field: a long chain through a WeakMap is slow to collect.
 */
const HEAVY_ELEMENTS = 1024

function isHeavy({ inputs, outputs }: OpCall): boolean {
  for (const input of inputs) if (input.size >= HEAVY_ELEMENTS) return true
  for (const output of outputs) if (output.size >= HEAVY_ELEMENTS) return true
  return false
}

export class Entries {
  private readonly owner: LinkOwner = { expired: false }
  /** By tensor, or by variable. These outlive many tapes, so they get no links. */
  private readonly watched = new Map<Tensor, TapeNode>()
  private heavy: WeakMap<TapeNode, Entry> | undefined
  private count = 0

  private newNode(): TapeNode {
    return { owner: this.owner, next: undefined, entry: undefined, isHeavy: false, pass: 0, slot: 0 }
  }

  nodeOf(tensor: Tensor): TapeNode | undefined {
    const link = findLink(tensor, this.owner) as TapeNode | ReadLink | undefined
    if (link === undefined) return this.watched.get(tensor)
    return tensor.owner === undefined ? (link as TapeNode) : (link as ReadLink).node
  }

  entryOf(node: TapeNode): Entry | undefined {
    return node.isHeavy ? this.heavy?.get(node) : node.entry
  }

  /** Tracks a tensor or variable from now on, and says whether that is new. */
  watch(tensor: Tensor): boolean {
    if (this.nodeOf(tensor) !== undefined) return false
    this.watched.set(tensor, this.newNode())
    return true
  }

  watchedTensors(): Tensor[] {
    return [...this.watched.keys()]
  }

  /** Lets a read stand for its variable, if that is watched. */
  linkRead(variable: Tensor, read: Tensor): void {
    const node = this.watched.get(variable)
    if (node === undefined) return
    const link: ReadLink = { owner: this.owner, next: undefined, node }
    addLink(read, link)
  }

  /** Makes an entry if the op has a tracked input and a float output, and says whether it did. */
  add(call: OpCall): boolean {
    let isTracked = false
    const inputs = Array<TapeNode | undefined>(call.inputs.length)
    for (let index = 0; index < inputs.length; index++) {
      inputs[index] = this.nodeOf(call.inputs[index])
      isTracked ||= inputs[index] !== undefined
    }
    if (!isTracked) return false
    const outputs = Array<TapeNode | undefined>(call.outputs.length)
    const entry: Entry = { call, order: this.count++, inputs, outputs }
    const holdsMuch = hooks.tracer === undefined && isHeavy(call)
    let isKept = false
    for (let index = 0; index < outputs.length; index++) {
      const node = (outputs[index] = mayCarryGradient(call.outputs[index].dtype) ? this.newNode() : undefined)
      if (node === undefined) continue
      isKept = true
      node.isHeavy = holdsMuch
      if (holdsMuch) (this.heavy ??= new WeakMap()).set(node, entry)
      else node.entry = entry
      addLink(call.outputs[index], node)
    }
    return isKept
  }

  /** Frees an entry now, even if its outputs are kept. */
  release({ call, outputs }: Entry): void {
    for (let index = 0; index < outputs.length; index++) {
      const node = outputs[index]
      if (node === undefined) continue
      if (node.isHeavy) this.heavy?.delete(node)
      node.entry = undefined
      if (call.outputs[index].links === node) call.outputs[index].links = node.next
    }
  }

  /** Ends the entries for good. Links that remain on tensors are dropped when next met. */
  expire(): void {
    this.owner.expired = true
    this.heavy = undefined
    this.watched.clear()
  }
}
