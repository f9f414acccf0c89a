import { describeValue, invalid } from '../runtime/errors.ts'
import { Tensor } from '../runtime/tensor.ts'

/** A tensor, or arrays and objects of them, nested to any depth. */
export type TensorStructure = Tensor | readonly TensorStructure[] | { readonly [key: string]: TensorStructure }

/** The same structure, with a `Leaf` for each tensor. */
export type Mirror<Structure, Leaf> = Structure extends Tensor
  ? Leaf
  : { -readonly [Key in keyof Structure]: Mirror<Structure[Key], Leaf> }

function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false
  const prototype: unknown = Object.getPrototypeOf(value)
  return prototype === null || Object.getPrototypeOf(prototype) === null
}

/** Rebuilds a structure with each tensor replaced. `path` is where the tensor is, as in `layers[0].bias`. */
export function mapStructure(
  structure: unknown,
  role: string,
  replace: (tensor: Tensor, path: string) => unknown,
  path: string = '',
): unknown {
  if (structure instanceof Tensor) return replace(structure, path)
  if (Array.isArray(structure))
    return Array.from(structure, (item, index) => mapStructure(item, role, replace, `${path}[${index}]`))
  if (!isRecord(structure)) {
    const found = path === '' ? `got ${describeValue(structure)}` : `${path} is ${describeValue(structure)}`
    throw invalid(`${role} must be a tensor, or an array or object of tensors, but ${found}.`)
  }
  const entries = Object.entries(structure)
  return Object.fromEntries(
    entries.map(([key, item]) => [key, mapStructure(item, role, replace, path === '' ? key : `${path}.${key}`)]),
  )
}

/** The tensors in a structure, each with its path if an object's key names it. */
export function flatten(structure: unknown, role: string): { tensors: Tensor[]; names: (string | undefined)[] } {
  const tensors: Tensor[] = []
  const names: (string | undefined)[] = []
  mapStructure(structure, role, (tensor, path) => {
    tensors.push(tensor)
    names.push(/^(\[\d+\])*$/.test(path) ? undefined : path)
  })
  return { tensors, names }
}

/** Puts values, in the order that `flatten` gave, into the shape of a structure. */
export function unflatten(structure: unknown, values: readonly unknown[]): unknown {
  let next = 0
  return mapStructure(structure, 'The structure', () => values[next++])
}
