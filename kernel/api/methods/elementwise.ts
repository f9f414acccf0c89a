import type { Rank } from '../../runtime/rank.ts'
import { Tensor } from '../../runtime/tensor.ts'
import * as activations from '../functions/activations.ts'
import * as arithmetic from '../functions/arithmetic.ts'
import * as logic from '../functions/logic.ts'
import * as math from '../functions/math.ts'
import { heaviside } from '../heaviside.ts'
import type { Operand } from '../operands.ts'
import { installMethods } from './install.ts'

/** The chained forms of the elementwise functions and activations. */
export interface ElementwiseMethods<R extends Rank> {
  /** The absolute value of each element. Its gradient at 0 is 0. */
  abs(): Tensor<R>
  /** −x for each element. */
  neg(): Tensor<R>
  /** −1, 0 or 1 for each element. Its gradient is 0. */
  sign(): Tensor<R>
  /** x² for each element. */
  square(): Tensor<R>
  /** The square root of each element. Its gradient is infinite at 0. */
  sqrt(): Tensor<R>
  /** 1 / √x for each element. */
  rsqrt(): Tensor<R>
  /** 1 / x for each element. */
  reciprocal(): Tensor<R>
  /** eˣ for each element. */
  exp(): Tensor<R>
  /** eˣ − 1 for each element, accurate near 0. */
  expm1(): Tensor<R>
  /** The natural logarithm of each element. */
  log(): Tensor<R>
  /** log(1 + x) for each element, accurate near 0. */
  log1p(): Tensor<R>
  /** The sine of each element, in radians. */
  sin(): Tensor<R>
  /** The cosine of each element, in radians. */
  cos(): Tensor<R>
  /** The tangent of each element, in radians. */
  tan(): Tensor<R>
  /** The arcsine of each element. */
  asin(): Tensor<R>
  /** The arccosine of each element. Its gradient is infinite at −1 and 1. */
  acos(): Tensor<R>
  /** The arctangent of each element. */
  atan(): Tensor<R>
  /** The hyperbolic sine of each element. */
  sinh(): Tensor<R>
  /** The hyperbolic cosine of each element. */
  cosh(): Tensor<R>
  /** The hyperbolic tangent of each element, between −1 and 1. */
  tanh(): Tensor<R>
  /** The inverse hyperbolic sine of each element. */
  asinh(): Tensor<R>
  /** The inverse hyperbolic cosine of each element. */
  acosh(): Tensor<R>
  /** The inverse hyperbolic tangent of each element. */
  atanh(): Tensor<R>
  /** The Gauss error function of each element. */
  erf(): Tensor<R>
  /** Each element rounded down. It has no gradient. */
  floor(): Tensor<R>
  /** Each element rounded up. It has no gradient. */
  ceil(): Tensor<R>
  /** Each element rounded to the nearest integer, and halves to the even one. It has no gradient. */
  round(): Tensor<R>
  /** Whether each element is NaN. */
  isNaN(): Tensor<R>
  /** Whether each element is Infinity or −Infinity. */
  isInf(): Tensor<R>
  /** Whether each element is neither NaN nor infinite. */
  isFinite(): Tensor<R>
  /** 1 / (1 + e⁻ˣ) for each element, between 0 and 1. */
  sigmoid(): Tensor<R>
  /** log(1 + eˣ) for each element, without overflow: a smooth relu. */
  softplus(): Tensor<R>
  /** x / (1 + |x|) for each element. */
  softsign(): Tensor<R>
  /** max(x, 0) for each element. Its gradient at 0 is 0. */
  relu(): Tensor<R>
  /** Each element, limited to the range from 0 to 6. */
  relu6(): Tensor<R>
  /** x where it is positive, and eˣ − 1 elsewhere. */
  elu(): Tensor<R>
  /** An elu scaled so that activations keep a mean of 0 and a variance of 1. */
  selu(): Tensor<R>
  /** this + b, with broadcasting. */
  add<T extends Tensor = Tensor>(b: Operand): T
  /** this − b, with broadcasting. */
  sub<T extends Tensor = Tensor>(b: Operand): T
  /** this × b element by element, with broadcasting. For the matrix product, use `matMul`. */
  mul<T extends Tensor = Tensor>(b: Operand): T
  /** The remainder of this / b, which has the sign of b. */
  mod<T extends Tensor = Tensor>(b: Operand): T
  /** this to the power b, with broadcasting. */
  pow<T extends Tensor = Tensor>(b: Operand): T
  /** The larger of each pair of elements. In a tie the gradient goes to this. */
  maximum<T extends Tensor = Tensor>(b: Operand): T
  /** The smaller of each pair of elements. In a tie the gradient goes to this. */
  minimum<T extends Tensor = Tensor>(b: Operand): T
  /** (this − b)², with broadcasting. */
  squaredDifference<T extends Tensor = Tensor>(b: Operand): T
  /** The angle of the point (b, this), between −π and π. */
  atan2<T extends Tensor = Tensor>(b: Operand): T
  /** Whether this = b, element by element. */
  equal<T extends Tensor = Tensor>(b: Operand): T
  /** Whether this ≠ b, element by element. */
  notEqual<T extends Tensor = Tensor>(b: Operand): T
  /** Whether this < b, element by element. */
  less<T extends Tensor = Tensor>(b: Operand): T
  /** Whether this ≤ b, element by element. */
  lessEqual<T extends Tensor = Tensor>(b: Operand): T
  /** Whether this > b, element by element. */
  greater<T extends Tensor = Tensor>(b: Operand): T
  /** Whether this ≥ b, element by element. */
  greaterEqual<T extends Tensor = Tensor>(b: Operand): T
  /** Whether both bools are true, element by element. */
  logicalAnd<T extends Tensor = Tensor>(b: Operand): T
  /** Whether either bool is true, element by element. */
  logicalOr<T extends Tensor = Tensor>(b: Operand): T
  /** Whether exactly one bool is true, element by element. */
  logicalXor<T extends Tensor = Tensor>(b: Operand): T
  /**
   * this / b, with broadcasting. Two integer tensors divide rounding down, but a JS number makes it a true division.
   */
  div<T extends Tensor = Tensor>(b: Operand): T
  /** this / b, or 0 wherever b is 0. */
  divNoNan<T extends Tensor = Tensor>(b: Operand): T
  /** this / b rounded down, as integers: float operands give int32. */
  floorDiv<T extends Tensor = Tensor>(b: Operand): T
  /** The opposite of each bool. */
  logicalNot(): Tensor<R>
  /** This tensor's element where the condition holds, and that of `otherwise` elsewhere. */
  where<T extends Tensor = Tensor>(condition: Operand, otherwise: Operand): T
  /** Each element, limited to the range between two numbers. The gradient is 0 outside it. */
  clipByValue(min: number, max: number): Tensor<R>
  /** x where it is positive, and alpha × x elsewhere. The default alpha is 0.2. */
  leakyRelu(alpha?: number): Tensor<R>
  /** A leaky relu whose slope `alpha` is a tensor, and so can be learned. */
  prelu(alpha: Operand): Tensor<R>
  /** log(sigmoid(x)) for each element, without underflow. */
  logSigmoid(): Tensor<R>
  /** x × Φ(x), where Φ is the normal distribution function. `approximate` gives the tanh formula that GPT-2 uses. */
  gelu(approximate?: boolean): Tensor<R>
  /** Turns logits into probabilities that add up to 1 along an axis, by default the last. */
  softmax(axis?: number): Tensor<R>
  /** log(softmax(x)) along an axis, by default the last, without underflow. */
  logSoftmax(axis?: number): Tensor<R>
  /** 1 where x is positive, and `alpha` (by default 0) elsewhere. Its gradient is 0. */
  step(alpha?: number): Tensor<R>
}

const { addN: _takesList, ...binary } = arithmetic

installMethods<ElementwiseMethods<Rank>>(Tensor.prototype, {
  ...math,
  ...activations,
  ...binary,
  ...logic,
  step: heaviside,
  where: (x: Tensor, condition: Operand, otherwise: Operand) => logic.where(condition, x, otherwise),
})
