/** Turns open sizes into nodes that look them up at run time. */
import type { Shape } from '../../../shared/shape.ts'
import { mul, reshape } from '../../ops/algebra.ts'
import { Shape as ShapeOp } from '../../ops/creation.ts'
import { Pack } from '../../ops/join.ts'
import { StridedSlice } from '../../ops/strided-slice.ts'
import { apply } from '../../runtime/dispatch.ts'
import { setting } from '../../runtime/leaves.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { type Product, productOf } from './sizes.ts'

function sizeAlong({ tensor, axis }: Product['factors'][number]): Tensor {
  const bounds = [setting([axis]), setting([axis + 1]), setting([1])]
  return apply(StridedSlice, [apply(ShapeOp, [tensor]), ...bounds], { shrink_axis_mask: 1 })
}

function scalarOf({ scale, factors }: Product): Tensor {
  const terms = factors.map(sizeAlong)
  if (scale !== 1 || terms.length === 0) terms.push(setting(scale))
  return terms.reduce((product, term) => mul(product, term))
}

export function settingOfSizes(values: readonly number[], dims: Shape): Tensor {
  const scalars = values.map((value) => scalarOf(productOf(value)))
  return dims.length === 0 ? scalars[0] : reshape(apply(Pack, scalars), dims)
}
