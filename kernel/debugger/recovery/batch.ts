import { DTYPES } from '../../../shared/dtype.ts'
import { listAt, NONE, Origin, type Recording } from '../../../shared/recording/format.ts'
import { sizeOf } from '../../../shared/shape.ts'
import { findOp } from '../../runtime/registry.ts'

const MAX_TENSORS = 64

/** What a value depends on, at most. A mask that is drawn at random, as dropout's, counts as constant. */
const Kind = { Constant: 0, Drawn: 1, Data: 2, Model: 3 } as const

/**
 * The data that went into a recording's last backward pass, by name: the values that depend on no variable, at the
 * places where they meet those that do.
 */
export function batchOf({ values, ops, opTypes, shapes, strings, passes }: Recording): Map<string, number> {
  const parentsOf = (value: number): number[] =>
    values.producer[value] === NONE ? [] : [...listAt(ops.inputs, values.producer[value])].filter((it) => it !== NONE)
  const sizeAt = (value: number): number => sizeOf(shapes[values.shape[value]])
  const isNamed = (value: number): boolean => values.name[value] !== NONE

  const ancestors = new Set(passes.findLast(({ within }) => within === NONE)?.targets)
  for (const value of ancestors) for (const parent of parentsOf(value)) ancestors.add(parent)
  const inOrder = [...ancestors].sort((a, b) => values.tensor[a] - values.tensor[b])
  const kinds = new Uint8Array(values.origin.length)
  for (const value of inOrder) {
    const [op, origin] = [values.producer[value], values.origin[value]]
    if (origin === Origin.Variable) kinds[value] = Kind.Model
    else if (op === NONE) {
      const isGiven = origin !== Origin.Literal
      kinds[value] =
        isGiven && (isNamed(value) || (origin !== Origin.Unknown && sizeAt(value) > 1)) ? Kind.Data : Kind.Constant
    } else {
      const least = findOp(opTypes[ops.type[op]].name)?.definition.stateful ? Kind.Drawn : Kind.Constant
      const kind = parentsOf(value).reduce<number>((most, parent) => Math.max(most, kinds[parent]), least)
      const isMask = DTYPES[values.dtype[value]] === 'bool'
      kinds[value] = kind !== Kind.Drawn ? kind : isNamed(value) ? Kind.Data : isMask ? Kind.Constant : kind
    }
  }

  const isInput = (value: number): boolean => kinds[value] === Kind.Drawn || kinds[value] === Kind.Data
  const soleParentOf = (value: number): number | undefined => {
    const parents = isNamed(value) ? [] : [...new Set(parentsOf(value))].filter(isInput)
    return parents.length === 1 ? parents[0] : undefined
  }
  // A value that the code did not name is given as it was before it was prepared, but not before it was picked out.
  const unprepared = (value: number): number => {
    let [found, parent] = [value, soleParentOf(value)]
    while (parent !== undefined && sizeAt(parent) <= sizeAt(found)) parent = soleParentOf((found = parent))
    return kinds[found] === Kind.Drawn ? value : found
  }
  const met = inOrder.flatMap((value) => (kinds[value] === Kind.Model ? parentsOf(value).filter(isInput) : []))
  const pieces = [...new Set(met.map(unprepared))]
  // The time steps of a sequence are pieces that make up the whole of their parent.
  const covered = new Map<number | undefined, number>()
  for (const piece of pieces) covered.set(soleParentOf(piece), (covered.get(soleParentOf(piece)) ?? 0) + sizeAt(piece))
  const wholes = pieces.map((piece) => {
    const parent = soleParentOf(piece)
    return parent !== undefined && kinds[parent] === Kind.Data && covered.get(parent)! >= sizeAt(parent)
      ? unprepared(parent)
      : piece
  })

  const batch = new Map<string, number>()
  let unnamed = 0
  for (const value of [...new Set(wholes)].slice(0, MAX_TENSORS)) {
    const name = strings[values.name[value]] ?? `input${++unnamed}`
    let unique = name
    for (let count = 2; batch.has(unique); count++) unique = `${name}_${count}`
    batch.set(unique, value)
  }
  return batch
}
