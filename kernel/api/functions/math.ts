import { isFloat } from '../../../shared/dtype.ts'
import * as ops from '../../ops/index.ts'
import { apply } from '../../runtime/dispatch.ts'
import { literal } from '../../runtime/leaves.ts'
import type { Op } from '../../runtime/op.ts'
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { badCall, checkNumber } from '../arguments.ts'
import { fits } from '../conversion.ts'
import { ofNumbers, ofReals, type UnaryFunction } from '../elementwise.ts'
import { inDType, type Operand, operandFor, toTensor } from '../operands.ts'

function rounding(caller: string, op: Op): UnaryFunction {
  return (value) => {
    const x = toTensor(caller, value)
    return apply(isFloat(x.dtype) ? op : ops.Identity, [x])
  }
}

/** The absolute value of each element. Its gradient at 0 is 0. */
export const abs: UnaryFunction = ofNumbers('abs', ops.Abs)
/** −x for each element. */
export const neg: UnaryFunction = ofNumbers('neg', ops.Neg)
/** −1, 0 or 1 for each element. Its gradient is 0. */
export const sign: UnaryFunction = ofNumbers('sign', ops.Sign)
/** x² for each element. */
export const square: UnaryFunction = ofNumbers('square', ops.Square)

/** The square root of each element. Its gradient is infinite at 0. */
export const sqrt: UnaryFunction = ofReals('sqrt', ops.Sqrt)
/** 1 / √x for each element. */
export const rsqrt: UnaryFunction = ofReals('rsqrt', ops.Rsqrt)
/** 1 / x for each element. */
export const reciprocal: UnaryFunction = ofReals('reciprocal', ops.Reciprocal)
/** eˣ for each element. */
export const exp: UnaryFunction = ofReals('exp', ops.Exp)
/** eˣ − 1 for each element, accurate near 0. */
export const expm1: UnaryFunction = ofReals('expm1', ops.Expm1)
/** The natural logarithm of each element. */
export const log: UnaryFunction = ofReals('log', ops.Log)
/** log(1 + x) for each element, accurate near 0. */
export const log1p: UnaryFunction = ofReals('log1p', ops.Log1p)
/** The sine of each element, in radians. */
export const sin: UnaryFunction = ofReals('sin', ops.Sin)
/** The cosine of each element, in radians. */
export const cos: UnaryFunction = ofReals('cos', ops.Cos)
/** The tangent of each element, in radians. */
export const tan: UnaryFunction = ofReals('tan', ops.Tan)
/** The arcsine of each element. */
export const asin: UnaryFunction = ofReals('asin', ops.Asin)
/** The arccosine of each element. Its gradient is infinite at −1 and 1. */
export const acos: UnaryFunction = ofReals('acos', ops.Acos)
/** The arctangent of each element. */
export const atan: UnaryFunction = ofReals('atan', ops.Atan)
/** The hyperbolic sine of each element. */
export const sinh: UnaryFunction = ofReals('sinh', ops.Sinh)
/** The hyperbolic cosine of each element. */
export const cosh: UnaryFunction = ofReals('cosh', ops.Cosh)
/** The hyperbolic tangent of each element, between −1 and 1. */
export const tanh: UnaryFunction = ofReals('tanh', ops.Tanh)
/** The inverse hyperbolic sine of each element. */
export const asinh: UnaryFunction = ofReals('asinh', ops.Asinh)
/** The inverse hyperbolic cosine of each element. */
export const acosh: UnaryFunction = ofReals('acosh', ops.Acosh)
/** The inverse hyperbolic tangent of each element. */
export const atanh: UnaryFunction = ofReals('atanh', ops.Atanh)
/** The Gauss error function of each element. */
export const erf: UnaryFunction = ofReals('erf', ops.Erf)

/** Each element rounded down. It has no gradient. */
export const floor: UnaryFunction = rounding('floor', ops.Floor)
/** Each element rounded up. It has no gradient. */
export const ceil: UnaryFunction = rounding('ceil', ops.Ceil)
/** Each element rounded to the nearest integer, and halves to the even one. It has no gradient. */
export const round: UnaryFunction = rounding('round', ops.Round)

/** Whether each element is NaN. */
export const isNaN: UnaryFunction = ofReals('isNaN', ops.IsNan)
/** Whether each element is Infinity or −Infinity. */
export const isInf: UnaryFunction = ofReals('isInf', ops.IsInf)
/** Whether each element is neither NaN nor infinite. */
export const isFinite: UnaryFunction = ofReals('isFinite', ops.IsFinite)

/** Each element, limited to the range between two numbers. The gradient is 0 outside it, and passes at the bounds. */
export function clipByValue<R extends Rank = AnyRank>(x: Operand<R>, min: number, max: number): Tensor<R> {
  if (checkNumber('clipByValue', 'min', min) > checkNumber('clipByValue', 'max', max)) {
    throw badCall('clipByValue', `min (${min}) is above max (${max}). Swap them.`)
  }
  const values = operandFor('clipByValue', ops.ClipByValue, x)
  // A bound that an integer dtype cannot hold, such as Infinity, would wrap around.
  const working = fits(min, values.dtype) && fits(max, values.dtype) ? values.dtype : 'float64'
  const clipped = apply(ops.ClipByValue, [inDType(values, working), literal(min, working), literal(max, working)])
  return inDType(clipped, values.dtype)
}
