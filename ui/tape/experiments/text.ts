import type { History } from '../../../shared/recording/history.ts'
import { formatShape, type Shape, sizeOf, stridesOf } from '../../../shared/shape.ts'
import { formatNumber } from '../format.ts'

/** The row-major position of an element. */
export function positionOf(index: readonly number[], shape: Shape): number {
  return stridesOf(shape).reduce((position, stride, axis) => position + stride * index[axis], 0)
}

/** As in `[2,0]`. It is empty for the only element of a value. */
export function subscriptOf(history: History, value: number, position: number): string {
  const shape = history.shapeOf(value)
  if (sizeOf(shape) === 1) return ''
  return formatShape(stridesOf(shape).map((stride, axis) => Math.floor(position / stride) % shape[axis]))
}

/** A relative change or error, as in `0.04%`. Beyond ten times the old size, a percentage says nothing. */
export function formatRelative(change: number): string {
  if (change === 0) return 'none'
  if (change === Infinity) return 'total'
  return change > 10 ? `${formatNumber(change, 2)}×` : `${formatNumber(100 * change, 2)}%`
}
