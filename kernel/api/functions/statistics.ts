// Reductions that are made of several ops.
import type { Tensor } from '../../runtime/tensor.ts'
import { typeOf } from '../../runtime/tensor.ts'
import { type Axes, axesOf, badArgument, badCall } from '../arguments.ts'
import { type Operand, toFloats } from '../operands.ts'
import { add, pow, squaredDifference, sub } from './arithmetic.ts'
import { stopGradient } from './identity.ts'
import { where } from './logic.ts'
import { abs, exp, isFinite, log, sqrt, square } from './math.ts'
import { max, mean, min, sum } from './reductions.ts'
import { reshape } from './shaping.ts'

/** Takes away the axes that a reduction kept, unless they are wanted. */
function finish(kept: Tensor, axes: readonly number[], keepDims: boolean): Tensor {
  const dims = kept.dims.filter((_, axis) => !axes.includes(axis))
  return keepDims ? kept : reshape(kept, dims)
}

/** The mean and the variance over the given axes, or over all. The variance divides by n, not n − 1. */
export function moments(x: Operand, axis?: Axes, keepDims: boolean = false): { mean: Tensor; variance: Tensor } {
  const values = toFloats('moments', x)
  const axes = axesOf('moments', values, axis)
  const center = mean(values, axes, true)
  return { mean: finish(center, axes, keepDims), variance: mean(squaredDifference(values, center), axes, keepDims) }
}

/** log(sum(exp(x))) over the given axes, or over all, without overflow. */
export function logSumExp<T extends Tensor = Tensor>(x: Operand, axis?: Axes, keepDims: boolean = false): T {
  const values = toFloats('logSumExp', x)
  const axes = axesOf('logSumExp', values, axis)
  // The result does not depend on the shift, so it needs no gradient. An infinite one would make ∞ − ∞.
  const peak = max(stopGradient(values), axes, true)
  const shift = where(isFinite(peak), peak, 0)
  return finish(add(log(sum(exp(sub(values, shift)), axes, true)), shift), axes, keepDims) as T
}

function vectorNorm(x: Tensor, ord: number, axes: readonly number[], keepDims: boolean): Tensor {
  if (ord === 2) return sqrt(sum(square(x), axes, keepDims))
  const sizes = abs(x)
  if (ord === 1) return sum(sizes, axes, keepDims)
  if (Math.abs(ord) === Infinity) return (ord > 0 ? max : min)(sizes, axes, keepDims)
  return pow(sum(pow(sizes, ord), axes, keepDims), 1 / ord)
}

function matrixNorm(x: Tensor, ord: number, [rows, columns]: readonly number[], keepDims: boolean): Tensor {
  if (ord !== 1 && Math.abs(ord) !== Infinity) {
    throw badArgument('norm', 'over two axes, ord', "'fro', 'euclidean', 1, Infinity or -Infinity", ord)
  }
  const sums = sum(abs(x), ord === 1 ? rows : columns, true)
  return (ord > 0 ? max : min)(sums, [rows, columns], keepDims)
}

/**
 * A vector norm along one axis or of all the elements, or a matrix norm over two axes. The default is the Euclidean
 * length, whose gradient at 0 is NaN.
 */
export function norm<T extends Tensor = Tensor>(
  x: Operand,
  ord: number | 'euclidean' | 'fro' = 'euclidean',
  axis?: Axes,
  keepDims: boolean = false,
): T {
  const values = toFloats('norm', x)
  const axes = axesOf('norm', values, axis)
  const isEuclidean = ord === 'euclidean' || ord === 'fro'
  if (!isEuclidean && !(typeof ord === 'number' && (ord > 0 || ord === -Infinity))) {
    throw badArgument('norm', 'ord', "'euclidean', 'fro', a positive number or -Infinity", ord)
  }
  if (values.rank === 0) return abs(values) as T
  if (isEuclidean) return vectorNorm(values, 2, axes, keepDims) as T
  if (axis == null || axes.length === 1) return vectorNorm(values, ord, axes, keepDims) as T
  if (axes.length === 2) return matrixNorm(values, ord, axes, keepDims) as T
  throw badCall('norm', `ord ${ord} takes one axis or two of ${typeOf(values)}, not ${axes.length}.`)
}

/** The square root of the sum of squares over the given axes, or over all. Its gradient at 0 is NaN. */
export function euclideanNorm<T extends Tensor = Tensor>(x: Operand, axis?: Axes, keepDims?: boolean): T {
  return norm(x, 'euclidean', axis, keepDims)
}
