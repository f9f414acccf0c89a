// The forms in which `applyGradients` takes gradients, brought to one.
import { isFloat } from '../../../shared/dtype.ts'
import { sameShape } from '../../../shared/shape.ts'
import { describeValue, invalid, TapescopeError } from '../../runtime/errors.ts'
import { assertTensor, Tensor, typeOf } from '../../runtime/tensor.ts'
import { Variable } from '../../runtime/variable.ts'
import { variableNamed } from '../named-variables.ts'

type Gradient = Tensor | null | undefined

/** Gradients with their variables: `[gradient, variable]` pairs, or under the variables' names. */
export type VariableGradients =
  | readonly (readonly [gradient: Gradient, variable: Variable])[]
  | readonly (readonly Gradient[])[]
  | readonly { readonly name: string; readonly tensor: Gradient }[]
  | Readonly<Record<string, Gradient>>

const FORMS = 'applyGradients takes [gradient, variable] pairs, { name, tensor } entries or a map from names'

function resolveName(name: string): Variable {
  const variable = variableNamed(name)
  if (variable !== undefined) return variable
  throw new TapescopeError(
    'NOT_FOUND',
    `applyGradients: no variable is named "${name}". Name it, as in tf.variable(initial, true, '${name}'), ` +
      'or pass [gradient, variable] pairs.',
  )
}

/** A gradient, and its variable or that variable's name. */
function entryOf(item: unknown): readonly [unknown, Variable | string] {
  if (Array.isArray(item) && item.length === 2) {
    if (item[1] instanceof Variable) return [item[0], item[1]]
    const fix = item[0] instanceof Variable ? 'The gradient comes first' : 'Make it with tf.variable'
    throw invalid(`applyGradients: the second of each pair must be a variable, not ${describeValue(item[1])}. ${fix}.`)
  }
  const { name, tensor } = (item ?? {}) as { name?: unknown; tensor?: unknown }
  if (typeof name === 'string' && !(item instanceof Tensor)) return [tensor, name]
  throw invalid(`${FORMS}, but one entry is ${describeValue(item)}. Try gradients.map((g, i) => [g, variables[i]]).`)
}

function entriesOf(given: unknown): (readonly [unknown, Variable | string])[] {
  if (Array.isArray(given)) return Array.from(given, entryOf)
  const prototype: unknown = typeof given === 'object' && given !== null ? Object.getPrototypeOf(given) : undefined
  if (prototype !== Object.prototype && prototype !== null) throw invalid(`${FORMS}, but got ${describeValue(given)}.`)
  return Object.entries(given as object).map(([name, gradient]) => [gradient, name])
}

/** The variables that have a gradient, each with its own. All are checked before any is updated. */
export function pairGradients(given: VariableGradients, known?: ReadonlyMap<string, Variable>): Map<Variable, Tensor> {
  const pairs = new Map<Variable, Tensor>()
  for (const [gradient, owner] of entriesOf(given)) {
    if (gradient == null) continue
    assertTensor(gradient, `applyGradients: the gradient for "${typeof owner === 'string' ? owner : owner.name}"`)
    const variable = typeof owner === 'string' ? (known?.get(owner) ?? resolveName(owner)) : owner
    if (!isFloat(variable.dtype) || gradient.dtype !== variable.dtype || !sameShape(gradient.dims, variable.dims)) {
      throw invalid(
        `applyGradients: the variable "${variable.name}" is ${typeOf(variable)}, but its gradient is ` +
          `${typeOf(gradient)}. They must have one shape and float dtype. Are both lists in the same order?`,
      )
    }
    if (pairs.has(variable)) {
      throw invalid(`applyGradients: the variable "${variable.name}" has two gradients. Add them up first.`)
    }
    pairs.set(variable, gradient)
  }
  return pairs
}
