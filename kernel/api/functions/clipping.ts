import { inheritVariables } from '../../autodiff/named-gradients.ts'
import { isRecord } from '../../autodiff/structure.ts'
import { describeValue } from '../../runtime/errors.ts'
import { type Scalar, Tensor } from '../../runtime/tensor.ts'
import { Variable } from '../../runtime/variable.ts'
import { badArgument, badCall, checkFinite } from '../arguments.ts'
import { commonDType, inDType } from '../operands.ts'
import { addN, div, maximum, mul } from './arithmetic.ts'
import { scalar } from './creation.ts'
import { sqrt, square } from './math.ts'
import { sum } from './reductions.ts'

type Nested =
  Tensor | null | undefined | GradientTree | { readonly name: string; readonly tensor: Tensor | null | undefined }

/** Gradients in arrays and objects, as tapes give them, or in any form that `applyGradients` takes. */
type GradientTree = readonly Nested[] | { readonly [key: string]: Nested }

/** The same structure with each gradient changed, and with nulls, names and variables as they were. */
function mapGradients(caller: string, gradients: GradientTree, change: (gradient: Tensor) => Tensor): GradientTree {
  if (!Array.isArray(gradients) && !isRecord(gradients)) {
    throw badArgument(caller, 'the gradients', 'an array or an object of tensors, as in [gradient]', gradients)
  }
  const changed = (item: unknown, holders: readonly unknown[]): unknown => {
    if (item == null) return item
    if (item instanceof Tensor) return change(item)
    if (holders.includes(item)) throw badCall(caller, 'the gradients contain themselves.')
    const member = (inner: unknown): unknown => changed(inner, [...holders, item])
    const isEntry = holders.length > 0
    if (Array.isArray(item)) {
      return isEntry && item.length === 2 && item[1] instanceof Variable ? [member(item[0]), item[1]] : item.map(member)
    }
    if (!isRecord(item))
      throw badCall(caller, `each gradient must be a tensor or null, but one is ${describeValue(item)}.`)
    if (isEntry && typeof item.name === 'string') return { name: item.name, tensor: member(item.tensor) }
    const copy = Object.fromEntries(Object.entries(item).map(([key, inner]) => [key, member(inner)]))
    inheritVariables(copy, item)
    return copy
  }
  return changed(gradients, []) as GradientTree
}

function listGradients(caller: string, gradients: GradientTree): Tensor[] {
  const listed: Tensor[] = []
  mapGradients(caller, gradients, (gradient) => (listed[listed.length] = gradient))
  return listed
}

/** In float64, because the squares of the gradients that need clipping most overflow float32. */
function lengthOf(gradients: readonly Tensor[]): Tensor {
  if (gradients.length === 0) return scalar(0, 'float64')
  return sqrt(addN(gradients.map((gradient) => sum(square(inDType(gradient, 'float64'))))))
}

/** The Euclidean length of all the gradients' elements together. Null gradients are skipped. */
export function globalNorm(gradients: GradientTree): Scalar {
  const listed = listGradients('globalNorm', gradients)
  return inDType(lengthOf(listed), listed.map(({ dtype }) => dtype).reduce(commonDType, 'float32'))
}

/**
 * Scales all the gradients by one factor, so that their `globalNorm` is at most `maxNorm`.
 * @returns The gradients in the structure that they came in, with nulls kept.
 */
export function clipByGlobalNorm<G extends GradientTree>(gradients: G, maxNorm: number): G {
  const caller = 'clipByGlobalNorm'
  if (checkFinite(caller, 'the norm', maxNorm) <= 0) throw badArgument(caller, 'the norm', 'above 0', maxNorm)
  const factor = div(maxNorm, maximum(lengthOf(listGradients(caller, gradients)), maxNorm))
  return mapGradients(caller, gradients, (gradient) => {
    // A half cannot hold a small factor, though it can hold the product.
    const product = mul(gradient, inDType(factor, commonDType(gradient.dtype, 'float32')))
    return inDType(product, gradient.dtype)
  }) as G
}
