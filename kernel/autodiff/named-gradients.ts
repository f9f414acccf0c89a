/** TensorFlow.js lists gradients under their variables' names. Here names may repeat, so each list remembers whose they are. */
import { invalid } from '../runtime/errors.ts'
import type { Tensor } from '../runtime/tensor.ts'
import type { Variable } from '../runtime/variable.ts'

const namesakes = new WeakMap<object, ReadonlyMap<string, Variable>>()

export function gradientsByName(
  caller: string,
  pairs: readonly (readonly [Variable, Tensor | null])[],
): Record<string, Tensor> {
  const variables = new Map(pairs.map(([variable]) => [variable.name, variable]))
  const hidden = pairs.find(([variable]) => variables.get(variable.name) !== variable)
  if (hidden !== undefined) {
    throw invalid(`${caller}: two variables are named "${hidden[0].name}". Rename one, or use minimize or a tape.`)
  }
  const gradients = Object.fromEntries(pairs.map(([{ name }, gradient]) => [name, gradient]))
  namesakes.set(gradients, variables)
  return gradients as Record<string, Tensor>
}

/** The variable behind each name, if `gradients` is a result of `gradientsByName`. */
export function variablesOf(gradients: object): ReadonlyMap<string, Variable> | undefined {
  return namesakes.get(gradients)
}

/** Lets a changed copy of some gradients stand for the same variables. */
export function inheritVariables(copy: object, original: object): void {
  const variables = namesakes.get(original)
  if (variables !== undefined) namesakes.set(copy, variables)
}
