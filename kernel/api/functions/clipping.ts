import { describeValue } from '../../runtime/errors.ts'
import { type Scalar, Tensor } from '../../runtime/tensor.ts'
import { badArgument, badCall, checkFinite } from '../arguments.ts'
import { commonDType, inDType } from '../operands.ts'
import { addN, div, maximum, mul } from './arithmetic.ts'
import { scalar } from './creation.ts'
import { sqrt, square } from './math.ts'
import { sum } from './reductions.ts'

type Gradient = Tensor | null | undefined

/** Gradients in an array or under keys, as tapes give them, or in any form that `applyGradients` takes. */
type Gradients =
  | readonly (Gradient | readonly Gradient[] | { readonly name: string; readonly tensor: Gradient })[]
  | Readonly<Record<string, Gradient>>

/** The same structure with each gradient changed, and with nulls, names and variables as they were. */
function mapGradients(caller: string, gradients: Gradients, change: (gradient: Tensor) => Tensor): Gradients {
  const changed = (gradient: unknown): Gradient => {
    if (gradient == null) return gradient as Gradient
    if (gradient instanceof Tensor) return change(gradient)
    throw badCall(caller, `each gradient must be a tensor or null, but one is ${describeValue(gradient)}.`)
  }
  if (Array.isArray(gradients)) {
    return gradients.map((item: unknown) => {
      if (Array.isArray(item) && item.length === 2) return [changed(item[0]), item[1] as Gradient]
      const { name, tensor } = (item ?? {}) as { name?: unknown; tensor?: unknown }
      return typeof name === 'string' && !(item instanceof Tensor) ? { name, tensor: changed(tensor) } : changed(item)
    })
  }
  if (typeof gradients !== 'object' || gradients === null || gradients instanceof Tensor || gradients instanceof Map) {
    throw badArgument(caller, 'the gradients', 'an array or an object of tensors, as in [gradient]', gradients)
  }
  return Object.fromEntries(Object.entries(gradients).map(([key, gradient]) => [key, changed(gradient)]))
}

function listGradients(caller: string, gradients: Gradients): Tensor[] {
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
export function globalNorm(gradients: Gradients): Scalar {
  const listed = listGradients('globalNorm', gradients)
  return inDType(lengthOf(listed), listed.map(({ dtype }) => dtype).reduce(commonDType, 'float32'))
}

/**
 * Scales all the gradients by one factor, so that their `globalNorm` is at most `maxNorm`.
 * @returns The gradients in the structure that they came in, with nulls kept.
 */
export function clipByGlobalNorm<G extends Gradients>(gradients: G, maxNorm: number): G {
  const caller = 'clipByGlobalNorm'
  if (checkFinite(caller, 'the norm', maxNorm) <= 0) throw badArgument(caller, 'the norm', 'above 0', maxNorm)
  const factor = div(maxNorm, maximum(lengthOf(listGradients(caller, gradients)), maxNorm))
  return mapGradients(caller, gradients, (gradient) => {
    // A half cannot hold a small factor, though it can hold the product.
    const product = mul(gradient, inDType(factor, commonDType(gradient.dtype, 'float32')))
    return inDType(product, gradient.dtype)
  }) as G
}
