// An optimizer's own getWeights goes by variables' names, which repeat and change between runs. A checkpoint knows the
// variables themselves, so it reaches past that, and this is the one file that does.
import type { Tensor } from '../../runtime/tensor.ts'
import type { Variable } from '../../runtime/variable.ts'
import type { Optimizer } from '../train/optimizer.ts'

/** What an optimizer remembers about each variable, such as Adam's `m` and `v`. */
export function slotNamesOf(optimizer: Optimizer): readonly string[] {
  return optimizer.slots.slotNames
}

export function hasSlots(optimizer: Optimizer): boolean {
  return optimizer.slots.save().length > 0
}

/** A tensor for each slot name, or undefined if the optimizer has not updated the variable. */
export function slotsOf(optimizer: Optimizer, variable: Variable): readonly Tensor[] | undefined {
  return optimizer.slots.peek(variable)
}

/** A variable whose slots are undefined starts afresh. */
export function restoreOptimizer(
  optimizer: Optimizer,
  { iterations, learningRate }: { iterations: number; learningRate: number },
  slots: ReadonlyMap<Variable, Tensor[] | undefined>,
): void {
  const variables = [...slots.keys()].filter((variable) => slots.get(variable) ?? slotsOf(optimizer, variable))
  optimizer.slots.of(variables).forEach((state, index) => (state.values = slots.get(variables[index])))
  optimizer.updates = iterations
  optimizer.learningRate = learningRate
}
