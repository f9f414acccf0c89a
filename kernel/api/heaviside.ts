import type { Tensor } from '../runtime/tensor.ts'
import { checkNumber } from './arguments.ts'
import { relu } from './functions/activations.ts'
import { sign } from './functions/math.ts'
import { add, mul } from './functions/arithmetic.ts'
import { type Operand, toTensor } from './operands.ts'

/** 1 where x is positive, NaN where it is NaN and `alpha` elsewhere, with a gradient of 0. */
export function heaviside(x: Operand, alpha: number = 0): Tensor {
  const steps = relu(sign(toTensor('step', x)))
  return checkNumber('step', 'alpha', alpha) === 0 ? steps : add(mul(steps, 1 - alpha), alpha)
}
