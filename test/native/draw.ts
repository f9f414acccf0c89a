import { createHash } from 'node:crypto'
import type { Operand } from '../../kernel/runtime/native/launch.ts'
import { type DType, isFloat } from '../../shared/dtype.ts'
import type { Shape } from '../../shared/shape.ts'
import { operand } from './operands.ts'

export const WIDE_FLOATS = ['float32', 'float64'] as const
export const FLOATS = [...WIDE_FLOATS, ...WIDE_FLOATS, 'float16', 'bfloat16'] as const
export const NUMBERS = [...FLOATS, 'int32', 'int64', 'uint8'] as const
export const INDICES = ['int32', 'int64'] as const

/** Just below, at and just above the widths of vectors and tiles. */
const EDGES = [4, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 67]

/** A valid call of a kernel. */
export interface Case {
  inputs: Operand[]
  outputs: Operand[]
  parameters: number[]
  /** The values of each output, worked out naively. */
  expected?: () => ArrayLike<number>[]
}

/** Seeded choices of shapes and values. */
export class Draw {
  #state: number

  /** Large draws are big enough for threads and cache blocks to matter, and have values whose sums round. */
  constructor(
    seed: number | string,
    readonly isLarge = false,
  ) {
    this.#state = createHash('sha256').update(String(seed)).digest().readInt32LE() || 1
  }

  /** In [0, 1), by Marsaglia's xorshift. */
  unit() {
    this.#state ^= this.#state << 13
    this.#state ^= this.#state >>> 17
    this.#state ^= this.#state << 5
    return (this.#state >>> 0) / 2 ** 32
  }

  /** Both ends are included. */
  between(low: number, high: number) {
    return low + Math.floor(this.unit() * (high - low + 1))
  }

  flag() {
    return this.between(0, 1)
  }

  pick<T>(options: readonly T[]): T {
    return options[this.between(0, options.length - 1)]
  }

  shuffled<T>(items: readonly T[]): T[] {
    const rest = [...items]
    return items.map(() => rest.splice(this.between(0, rest.length - 1), 1)[0])
  }

  /** A short axis, now and then empty. */
  short(least = 0) {
    return !this.isLarge && this.unit() < 0.07 ? least : this.between(1, 3)
  }

  /** An axis that vectors may run along. */
  long(least = 0) {
    return this.isLarge ? this.between(200, 400) : this.flag() ? this.pick(EDGES) : this.short(least)
  }

  /** Up to two long axes among short ones. */
  shape(rank = this.between(this.isLarge ? 2 : 0, 4), least = 0) {
    return this.shuffled(Array.from({ length: rank }, (_, axis) => (axis < 2 ? this.long(least) : this.short(least))))
  }

  /** A shape that broadcasts to `dims`. */
  squashed(dims: Shape) {
    const kept = dims.map((size) => (this.unit() < 0.25 ? 1 : size))
    return this.unit() < 0.25 ? kept.slice(this.between(0, dims.length)) : kept
  }

  /** Small values. In a draw that is not large their sums and products are exact, so any order gives the same. */
  values(dtype: DType, dims: Shape) {
    if (dtype === 'bool') return operand(dtype, dims, () => this.flag())
    if (!isFloat(dtype)) return operand(dtype, dims, () => this.between(dtype === 'uint8' ? 0 : -3, 3))
    return operand(dtype, dims, () => (this.isLarge ? 4 * this.unit() - 2 : this.between(-8, 8) / 4))
  }

  /** Like `values`, but a float operand may have a few NaNs and infinities. */
  wild(dtype: DType, dims: Shape) {
    const result = this.values(dtype, dims)
    if (result.storage.length > 0 && (dtype === 'float32' || dtype === 'float64') && this.unit() < 0.3) {
      for (let count = this.between(1, 3); count > 0; count--) {
        result.storage[this.between(0, result.storage.length - 1)] = this.pick([NaN, Infinity, -Infinity])
      }
    }
    return result
  }
}

export function tabulate<T>(length: number, element: (index: number) => T): T[] {
  return Array.from({ length }, (_, index) => element(index))
}

export function sum(count: number, term: (index: number) => number) {
  let total = 0
  for (let index = 0; index < count; index++) total += term(index)
  return total
}

export function coordinatesOf(position: number, dims: Shape) {
  const coordinates = [...dims]
  for (let axis = dims.length - 1; axis >= 0; axis--) {
    coordinates[axis] = position % dims[axis]
    position = Math.floor(position / dims[axis])
  }
  return coordinates
}

/** The position in a tensor of shape `dims` that broadcasts to these coordinates. */
export function positionOf(coordinates: readonly number[], dims: Shape) {
  const skipped = coordinates.length - dims.length
  return dims.reduce((position, size, axis) => position * size + (size === 1 ? 0 : coordinates[skipped + axis]), 0)
}
