import type { Optimizer } from '../../api/train/optimizer.ts'
import { type Contents, type Memory, memoryOf } from '../../runtime/handle.ts'
import type { RandomStream } from '../../runtime/random.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import type { Variable } from '../../runtime/variable.ts'

/** A loop that makes an optimizer at every step must not have them all kept. */
const MAX_OPTIMIZERS = 64

export interface OptimizerState {
  readonly updates: number
  readonly learningRate: number
  /** Undefined for a variable that had had no update. */
  readonly slots: Map<Variable, readonly Tensor[] | undefined>
}

/** What has been overwritten since one moment: the first old value of each variable, and of each optimizer's state. */
export class RestorePoint {
  /** The step that began at that moment. */
  readonly step: number
  readonly random: RandomStream
  readonly variables: Map<Variable, Contents> = new Map()
  readonly optimizers: Map<Optimizer, OptimizerState> = new Map()
  /** Variables from this serial number on were made after the step, and are none of its business. */
  serialLimit: number = Infinity
  /** The step got as far as changing a variable. */
  hasUpdate: boolean = false
  /** Rises whenever more is kept. */
  revision: number = 0

  constructor(step: number, random: RandomStream) {
    this.step = step
    this.random = random
  }

  noteVariable(variable: Variable, old: Contents): void {
    if (variable.serial >= this.serialLimit || this.variables.has(variable)) return
    this.variables.set(variable, old)
    this.revision++
  }

  /** The optimizer is about to update these variables. */
  noteOptimizer(optimizer: Optimizer, variables: Iterable<Variable>): void {
    for (const variable of variables) this.noteSlots(optimizer, optimizer, variable, optimizer.slots.peek(variable))
  }

  /** Takes over what a later point holds and this one lacks. */
  absorb(later: RestorePoint): void {
    for (const [variable, old] of later.variables) this.noteVariable(variable, old)
    for (const [optimizer, state] of later.optimizers) {
      for (const [variable, slots] of state.slots) this.noteSlots(optimizer, state, variable, slots)
    }
  }

  collectBuffers(into: Set<Memory>): Set<Memory> {
    for (const contents of this.variables.values()) into.add(memoryOf(contents))
    for (const { slots } of this.optimizers.values()) {
      for (const tensors of slots.values()) for (const { contents } of tensors ?? []) into.add(memoryOf(contents))
    }
    return into
  }

  private noteSlots(
    optimizer: Optimizer,
    { updates, learningRate }: Omit<OptimizerState, 'slots'>,
    variable: Variable,
    slots: readonly Tensor[] | undefined,
  ): void {
    if (variable.serial >= this.serialLimit) return
    let state = this.optimizers.get(optimizer)
    if (state === undefined) {
      if (this.optimizers.size >= MAX_OPTIMIZERS) return
      this.optimizers.set(optimizer, (state = { updates, learningRate, slots: new Map() }))
    }
    if (state.slots.has(variable)) return
    state.slots.set(variable, slots)
    this.revision++
  }
}
