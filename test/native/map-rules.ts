import type { MapOp } from '../../kernel/runtime/native/enums.ts'

const SELU_SCALE = 1.0507009873554805
const SELU_SCALE_ALPHA = 1.7580993408473768

/** The series 2/√π e^(-x²) Σ 2ⁿ x^(2n+1) / (2n+1)!!, whose terms all have one sign. */
function erf(x: number) {
  if (!(Math.abs(x) < 6)) return Math.sign(x)
  let total = 0
  for (let n = 0, term = x; n < 150; n++, term *= (2 * x * x) / (2 * n + 1)) total += term
  return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * total
}

/** In the tail, where 1 - erf has no digits left, Laplace's continued fraction. */
function erfc(x: number) {
  if (!(x > 1)) return 1 - erf(x)
  let denominator = x
  for (let n = 400; n > 0; n--) denominator = x + n / 2 / denominator
  return Math.exp(-x * x) / Math.sqrt(Math.PI) / denominator
}

const sigmoid = (x: number) => (x < 0 ? Math.exp(x) / (1 + Math.exp(x)) : 1 / (1 + Math.exp(-x)))

type Rule = (x: number, y: number, z: number) => number | boolean

/** Every elementwise op in float64. An op's alpha follows its inputs. */
export const MAP_RULES: Record<keyof typeof MapOp, Rule> = {
  Abs: Math.abs,
  Neg: (x) => -x,
  Sign: Math.sign,
  Square: (x) => x * x,
  Sqrt: Math.sqrt,
  Rsqrt: (x) => 1 / Math.sqrt(x),
  Reciprocal: (x) => 1 / x,
  Exp: Math.exp,
  Expm1: Math.expm1,
  Log: Math.log,
  Log1p: Math.log1p,
  Sin: Math.sin,
  Cos: Math.cos,
  Tan: Math.tan,
  Asin: Math.asin,
  Acos: Math.acos,
  Atan: Math.atan,
  Sinh: Math.sinh,
  Cosh: Math.cosh,
  Tanh: Math.tanh,
  Asinh: Math.asinh,
  Acosh: Math.acosh,
  Atanh: Math.atanh,
  Erf: erf,
  Erfc: erfc,
  Floor: Math.floor,
  Ceil: Math.ceil,
  Round: (x) => (Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x)),
  IsNan: (x) => Number.isNaN(x),
  IsInf: (x) => Math.abs(x) === Infinity,
  IsFinite: (x) => Number.isFinite(x),
  LogicalNot: (x) => !x,
  Sigmoid: sigmoid,
  Softplus: (x) => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x))),
  Softsign: (x) => x / (1 + Math.abs(x)),
  Relu: (x) => Math.max(x, 0),
  Relu6: (x) => Math.min(Math.max(x, 0), 6),
  LeakyRelu: (x, alpha) => (x > 0 ? x : alpha * x),
  Elu: (x) => (x < 0 ? Math.expm1(x) : x),
  Selu: (x) => (x < 0 ? SELU_SCALE_ALPHA * Math.expm1(x) : SELU_SCALE * x),
  AddV2: (x, y) => x + y,
  Sub: (x, y) => x - y,
  Mul: (x, y) => x * y,
  RealDiv: (x, y) => x / y,
  DivNoNan: (x, y) => (y === 0 ? 0 : x / y),
  FloorDiv: (x, y) => Math.floor(x / y),
  FloorMod: (x, y) => (x % y !== 0 && x % y > 0 !== y > 0 ? (x % y) + y : x % y),
  // JavaScript departs from IEEE 754 in these two cases.
  Pow: (x, y) => (x === 1 || (x === -1 && Math.abs(y) === Infinity) ? 1 : x ** y),
  Maximum: (x, y) => Math.max(x, y),
  Minimum: (x, y) => Math.min(x, y),
  SquaredDifference: (x, y) => (x - y) ** 2,
  Atan2: Math.atan2,
  Xlogy: (x, y) => (x === 0 ? 0 : x * Math.log(y)),
  Xdivy: (x, y) => (x === 0 ? 0 : x / y),
  Equal: (x, y) => x === y,
  NotEqual: (x, y) => x !== y,
  Less: (x, y) => x < y,
  LessEqual: (x, y) => x <= y,
  Greater: (x, y) => x > y,
  GreaterEqual: (x, y) => x >= y,
  LogicalAnd: (x, y) => x && y,
  LogicalOr: (x, y) => x || y,
  TanhGrad: (y, dy) => dy * (1 - y * y),
  SigmoidGrad: (y, dy) => dy * y * (1 - y),
  SqrtGrad: (y, dy) => (dy === 0 ? 0 : dy / (2 * y)),
  RsqrtGrad: (y, dy) => (dy === 0 ? 0 : (-dy * y ** 3) / 2),
  ReciprocalGrad: (y, dy) => (dy === 0 ? 0 : -dy * y * y),
  ReluGrad: (dy, x) => dy * Number(x > 0),
  Relu6Grad: (dy, x) => dy * Number(x > 0 && x < 6),
  LeakyReluGrad: (dy, x, alpha) => (x > 0 ? dy : alpha * dy),
  EluGrad: (dy, y) => (y < 0 ? dy * (y + 1) : dy),
  SeluGrad: (dy, y) => dy * (y < 0 ? y + SELU_SCALE_ALPHA : SELU_SCALE),
  SoftplusGrad: (dy, x) => dy * sigmoid(x),
  SoftsignGrad: (dy, x) => dy / (1 + Math.abs(x)) ** 2,
  SelectV2: (condition, x, y) => (condition ? x : y),
  ClipByValue: (x, low, high) => Math.max(Math.min(x, high), low),
}
