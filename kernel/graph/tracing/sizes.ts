/**
 * Sizes that a signature leaves open. Library code passes them around as it would numbers. Where it must compare them
 * or compute with them, it gets the answer for the call that caused the trace, and the trace notes that assumption.
 */
import { isOpenSize, type OpenSize, sameSize, sizeOf } from '../../../shared/shape.ts'
import type { Tensor } from '../../runtime/tensor.ts'

/** In place of an axis, this means the number of axes. */
export const RANK = -1

/** A whole number times some sizes of tensors. */
export interface Product {
  readonly scale: number
  readonly factors: readonly { readonly tensor: Tensor; readonly axis: number }[]
}

/** A trace holds only for calls in which this does. */
export interface Assumption {
  readonly sides: readonly [Product, Product]
  readonly isEqual: boolean
}

/** A call does not meet an assumption of its trace. */
export class Misfit extends Error {}

export interface Assumer {
  assume(assumption: Assumption): void
  /** A size in the call that caused the trace, or undefined if no call did. */
  exampleSize(tensor: Tensor, axis: number): number | undefined
  unknowable(tensor: Tensor): Error
}

export function productOf(size: number | OpenSize): Product {
  return size instanceof UnknownSize ? size : { scale: size as number, factors: [] }
}

export class UnknownSize implements OpenSize, Product {
  /** `assumer` gives the trace in progress, which need not be the one that made the tensors. */
  constructor(
    readonly scale: number,
    readonly factors: Product['factors'],
    private readonly assumer: () => Assumer,
  ) {}

  equals(other: number | OpenSize): boolean {
    if (typeof other !== 'number' && !isOpenSize(other)) return false
    const sides = [this, productOf(other)] as const
    const [mine, theirs] = sides.map((side) => this.exampleOf(side))
    const isEqual = mine === undefined || theirs === undefined || mine === theirs
    this.assumer().assume({ sides, isEqual })
    return isEqual
  }

  product(sizes: readonly number[]): number {
    const parts = sizes.map(productOf)
    const scale = sizeOf(parts.map((part) => part.scale))
    const factors = parts.flatMap((part) => part.factors)
    return scale === 0 ? 0 : (new UnknownSize(scale, factors, this.assumer) as unknown as number)
  }

  [Symbol.toPrimitive](hint: string): number | string {
    if (hint === 'string') return '?'
    const example = this.exampleOf(this)
    if (example === undefined) throw this.assumer().unknowable(this.factors[0].tensor)
    this.assumer().assume({ sides: [this, productOf(example)], isEqual: true })
    return example
  }

  private exampleOf({ scale, factors }: Product): number | undefined {
    const sizes = factors.map(({ tensor, axis }) => this.assumer().exampleSize(tensor, axis))
    return sizes.includes(undefined) ? undefined : scale * sizeOf(sizes as number[])
  }
}

/** `actual` gives the tensor that a call has in place of a symbolic one. */
export function holds({ sides, isEqual }: Assumption, actual: (tensor: Tensor) => Tensor): boolean {
  const [left, right] = sides.map(({ scale, factors }) => {
    const sizes = factors.map(({ tensor, axis }) => {
      const { dims } = actual(tensor)
      return axis === RANK ? dims.length : dims[axis]
    })
    return sizeOf([scale, ...sizes])
  })
  return sameSize(left, right) === isEqual
}

/** Whether it only says that two open sizes agree, as labels and predictions must. */
export function isAgreement({ sides, isEqual }: Assumption): boolean {
  return isEqual && sides.every(({ factors }) => factors.length > 0)
}
