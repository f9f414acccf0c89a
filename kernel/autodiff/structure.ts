import { describeValue, invalid } from '../runtime/errors.ts'
import { isRecord } from '../runtime/options.ts'
import { Tensor } from '../runtime/tensor.ts'

export { isRecord }

/** A tensor, or arrays and objects of them, nested to any depth. */
export type TensorStructure = Tensor | readonly TensorStructure[] | { readonly [key: string]: TensorStructure }

/** The same structure, with a `Leaf` for each tensor. */
export type Mirror<Structure, Leaf> = Structure extends Tensor
  ? Leaf
  : { -readonly [Key in keyof Structure]: Mirror<Structure[Key], Leaf> }

/** A structure deeper than this holds itself. */
const MAX_DEPTH = 100

/** Rebuilds a structure with each tensor replaced. `path` is where the tensor is, as in `layers[0].bias`. */
export function mapStructure(
  structure: unknown,
  role: string,
  replace: (tensor: Tensor, path: string) => unknown,
  path: string = '',
  depth: number = 0,
): unknown {
  if (structure instanceof Tensor) return replace(structure, path)
  if (depth > MAX_DEPTH) throw invalid(`${role} is nested over ${MAX_DEPTH} deep. Does it contain itself?`)
  if (Array.isArray(structure))
    return Array.from(structure, (item, index) => mapStructure(item, role, replace, `${path}[${index}]`, depth + 1))
  if (!isRecord(structure)) {
    const found = path === '' ? `got ${describeValue(structure)}` : `${path} is ${describeValue(structure)}`
    throw invalid(`${role} must be a tensor, or an array or object of tensors, but ${found}.`)
  }
  const entries = Object.entries(structure)
  return Object.fromEntries(
    entries.map(([key, item]) => [
      key,
      mapStructure(item, role, replace, path === '' ? key : `${path}.${key}`, depth + 1),
    ]),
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

/**
 * Lists what `given` holds in the order of the tensors in `model`. Where both have an object, keys are matched whatever
 * their order. Elsewhere only the order counts, so a flat array fits any structure. Nulls are kept.
 */
export function alignedWith(model: unknown, given: unknown, role: string, depth: number = 0): (Tensor | null)[] {
  if (given === null) return [null]
  const within = (inModel: unknown, inGiven: unknown): (Tensor | null)[] =>
    alignedWith(inModel, inGiven, role, depth + 1)
  if (depth < MAX_DEPTH && Array.isArray(given)) {
    return Array.from(given).flatMap((item, index) => within(Array.isArray(model) ? model[index] : undefined, item))
  }
  if (depth >= MAX_DEPTH || !isRecord(given)) return flatten(given, role).tensors
  if (!isRecord(model)) return Object.values(given).flatMap((item) => within(undefined, item))
  const [wanted, keys] = [Object.keys(model), Object.keys(given)]
  if (keys.length === wanted.length && wanted.every((key) => Object.hasOwn(given, key))) {
    return wanted.flatMap((key) => within(model[key], given[key]))
  }
  throw invalid(`${role} must come under the keys { ${wanted.join(', ')} }, but the keys are { ${keys.join(', ')} }.`)
}

/** A copy of any value, with each tensor in its arrays and plain objects replaced. What holds no tensor is not copied. */
export function replaceTensors<T>(value: T, replace: (tensor: Tensor) => Tensor, holders: readonly unknown[] = []): T {
  if (value instanceof Tensor) return replace(value) as T
  if (!(Array.isArray(value) || isRecord(value)) || holders.includes(value)) return value
  const within = [...holders, value]
  let copy: Record<string, unknown> | undefined
  for (const [key, item] of Object.entries(value)) {
    const replaced: unknown = replaceTensors(item, replace, within)
    if (Object.is(replaced, item)) continue
    copy ??= (Array.isArray(value) ? value.slice() : { ...value }) as Record<string, unknown>
    copy[key] = replaced
  }
  return (copy ?? value) as T
}
