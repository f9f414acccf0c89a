import type { DType } from '../../shared/dtype.ts'
import type { Shape } from '../../shared/shape.ts'

/** Sizes, with null for one that is not known. Null in place of the list means that the rank is not known either. */
export type PartialShape = readonly (number | null)[] | null

/** What is known of a tensor before it is computed. */
export interface TensorType {
  readonly dtype: DType
  readonly shape: PartialShape
}

export function isFullyKnown(shape: PartialShape): shape is Shape {
  return shape !== null && !shape.includes(null)
}

export function isPartialShape(value: unknown): value is PartialShape {
  const isSize = (size: unknown): boolean => size === null || (Number.isSafeInteger(size) && (size as number) >= 0)
  return value === null || (Array.isArray(value) && Array.from(value).every(isSize))
}

/** Whether some tensor could have both shapes. */
export function areCompatible(a: PartialShape, b: PartialShape): boolean {
  if (a === null || b === null) return true
  return a.length === b.length && a.every((size, axis) => size === null || b[axis] === null || size === b[axis])
}

/** As in `[?,3]`, or `[…]` for an unknown rank. */
export function formatPartialShape(shape: PartialShape): string {
  return `[${shape?.map((size) => size ?? '?').join(',') ?? '…'}]`
}

export function formatType({ dtype, shape }: TensorType): string {
  return `${dtype}${formatPartialShape(shape)}`
}
