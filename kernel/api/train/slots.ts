// What an optimizer remembers about each variable, such as Adam's two averages, and how that is saved and restored.
import { sameShape } from '../../../shared/shape.ts'
import { badState, invalid } from '../../runtime/errors.ts'
import { type Tensor, typeOf } from '../../runtime/tensor.ts'
import type { Variable } from '../../runtime/variable.ts'

/** A tensor under a name, as optimizers take gradients and give their state. */
export interface NamedTensor {
  name: string
  tensor: Tensor
}

/** One variable's state. It does not refer to the variable, which may not exist yet or any more. */
export interface Slots {
  name: string
  /** A tensor for each slot name, or undefined before the first update. */
  values: readonly Tensor[] | undefined
}

/** Unnamed variables go by a serial number, which means nothing in another run. */
function isSerial(name: string): boolean {
  return /^\d+$/.test(name)
}

export class SlotStore {
  private byVariable = new WeakMap<Variable, Slots>()
  /** What `save` gives, in the order of first update. */
  private listed = new Set<Slots>()
  /** Restored state that waits for its variable. */
  private unclaimed: Slots[] = []
  private hasMatchedName = false
  private readonly sweeper = new FinalizationRegistry<Slots>((slots) => this.listed.delete(slots))

  constructor(readonly slotNames: readonly string[]) {}

  /** The state of each variable of one update. */
  of(variables: readonly Variable[]): Slots[] {
    const newcomers = variables.filter((variable) => !this.byVariable.has(variable))
    if (newcomers.length > 0) this.admit(newcomers.sort((a, b) => a.serial - b.serial))
    return variables.map((variable) => {
      const slots = this.byVariable.get(variable)!
      this.listed.add(slots)
      return slots
    })
  }

  /** The variable's slots, or undefined if it has had no update. */
  peek(variable: Variable): readonly Tensor[] | undefined {
    return this.byVariable.get(variable)?.values
  }

  /** Sets the slots of a variable that `of` has seen. */
  put(variable: Variable, values: readonly Tensor[]): void {
    this.byVariable.get(variable)!.values = values
  }

  private admit(newcomers: readonly Variable[]): void {
    const claims = this.claim(newcomers)
    // A cell that is run again makes new variables under the old names, whose state must not be saved in their place.
    // Namesakes that are still being trained return to the list at their next update.
    const names = new Set(newcomers.filter((variable) => !claims.has(variable)).map(({ name }) => name))
    for (const slots of this.listed) if (names.has(slots.name)) this.listed.delete(slots)
    for (const variable of newcomers) {
      const slots = claims.get(variable) ?? { name: variable.name, values: undefined }
      slots.name = variable.name
      this.byVariable.set(variable, slots)
      this.listed.add(slots)
      this.sweeper.register(variable, slots)
    }
  }

  /** Pairs variables with restored state by name. Unnamed ones, and all if no name matches, pair up in order. */
  private claim(newcomers: readonly Variable[]): Map<Variable, Slots> {
    const claims = new Map<Variable, Slots>()
    const waiting = this.unclaimed.slice()
    const take = (variable: Variable, isMatch: (slots: Slots) => boolean): void => {
      const index = claims.has(variable) ? -1 : waiting.findIndex(isMatch)
      if (index >= 0) claims.set(variable, waiting.splice(index, 1)[0])
    }
    for (const variable of newcomers) take(variable, ({ name }) => variable.hasGivenName && name === variable.name)
    const hasMatchedName = this.hasMatchedName || claims.size > 0
    for (const variable of newcomers) {
      take(variable, ({ name }) => !hasMatchedName || (isSerial(name) && isSerial(variable.name)))
    }
    for (const [variable, { name, values }] of claims) {
      const misfit = values?.find((value) => value.dtype !== variable.dtype || !sameShape(value.dims, variable.dims))
      if (misfit === undefined) continue
      throw badState(
        `The optimizer's restored state for "${name}" is ${typeOf(misfit)}, but the variable "${variable.name}" is ` +
          `${typeOf(variable)}. Restore the state that was saved with this model, or use a new optimizer.`,
      )
    }
    this.unclaimed = waiting
    this.hasMatchedName = hasMatchedName
    return claims
  }

  /** Every variable's first slot, then every variable's second, as TensorFlow.js orders them. */
  save(): NamedTensor[] {
    const counts = new Map<string, number>()
    const owners = [...this.listed].flatMap(({ name, values }) => {
      if (values === undefined) return []
      const count = (counts.get(name) ?? 0) + 1
      counts.set(name, count)
      return [{ label: count === 1 ? name : `${name}#${count}`, values }]
    })
    return this.slotNames.flatMap((slot, index) =>
      owners.map(({ label, values }) => ({ name: `${label}/${slot}`, tensor: values[index] })),
    )
  }

  restore(weights: readonly NamedTensor[]): void {
    const restored = this.parse(weights)
    const current = [...this.listed]
    const isOwnState = (slots: Slots, index: number): boolean =>
      slots.name === current[index].name && sameShape(slots.values![0].dims, current[index].values?.[0].dims ?? [])
    if (restored.length > 0 && restored.length === current.length && restored.every(isOwnState)) {
      current.forEach((slots, index) => (slots.values = restored[index].values))
      return
    }
    this.byVariable = new WeakMap()
    this.listed = new Set(restored)
    this.unclaimed = restored
    this.hasMatchedName = false
  }

  private parse(weights: readonly NamedTensor[]): Slots[] {
    const misfit = (problem: string): Error => {
      const kept = this.slotNames.length > 0 ? `${this.slotNames.join(' and ')} for each variable` : 'only "iter"'
      return invalid(`setWeights: ${problem}. This optimizer keeps ${kept}. Were the weights saved by another kind?`)
    }
    const byOwner = new Map<string, Map<string, Tensor>>()
    for (const { name, tensor } of weights) {
      const cut = name.lastIndexOf('/')
      const [label, slot] = [name.slice(0, cut), name.slice(cut + 1)]
      if (cut < 0 || !this.slotNames.includes(slot)) throw misfit(`"${name}" is unknown`)
      byOwner.set(label, (byOwner.get(label) ?? new Map<string, Tensor>()).set(slot, tensor))
    }
    return [...byOwner].map(([label, tensors]) => {
      const missing = this.slotNames.find((slot) => !tensors.has(slot))
      if (missing !== undefined) throw misfit(`"${label}/${missing}" is missing`)
      return { name: label.replace(/#\d+$/, ''), values: this.slotNames.map((slot) => tensors.get(slot)!) }
    })
  }
}
