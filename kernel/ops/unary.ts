import type { Op } from '../runtime/op.ts'
import { add, call, div, mul, neg, square, sub, zerosLike } from './algebra.ts'
import { binary, unary } from './elementwise.ts'
import { NUMERIC, SIGNED, tex } from './signatures.ts'

export const Abs: Op = unary(
  'Abs',
  tex`\left|#0\right|`,
  [tex`\operatorname{sign}(#0)`, (g, x) => mul(g, call(Sign, x))],
  { types: SIGNED },
)
export const Neg: Op = unary('Neg', '-#0', ['-1', (g) => neg(g)], { types: SIGNED })
export const Square: Op = unary('Square', '#0^2', [tex`2 \cdot #0`, (g, x) => mul(g, mul(x, 2))], { types: NUMERIC })
export const Sqrt: Op = unary('Sqrt', tex`\sqrt{#0}`, [tex`\frac{1}{2 \cdot #y}`, (g, _, y) => call(SqrtGrad, y, g)])
export const Rsqrt: Op = unary('Rsqrt', tex`\frac{1}{\sqrt{#0}}`, [
  tex`-\frac{#y^3}{2}`,
  (g, _, y) => call(RsqrtGrad, y, g),
])
export const Reciprocal: Op = unary('Reciprocal', tex`\frac{1}{#0}`, ['-#y^2', (g, _, y) => call(ReciprocalGrad, y, g)])

export const Exp: Op = unary('Exp', 'e^#0', ['#y', (g, _, y) => mul(g, y)])
export const Expm1: Op = unary('Expm1', 'e^#0 - 1', ['e^#0', (g, x) => mul(g, call(Exp, x))])
export const Log: Op = unary('Log', tex`\log(#0)`, [tex`\frac{1}{#0}`, (g, x) => div(g, x)])
export const Log1p: Op = unary('Log1p', tex`\log(1 + #0)`, [tex`\frac{1}{1 + #0}`, (g, x) => div(g, add(x, 1))])

export const Sin: Op = unary('Sin', tex`\sin(#0)`, [tex`\cos(#0)`, (g, x) => mul(g, call(Cos, x))])
export const Cos: Op = unary('Cos', tex`\cos(#0)`, [tex`-\sin(#0)`, (g, x) => neg(mul(g, call(Sin, x)))])
export const Tan: Op = unary('Tan', tex`\tan(#0)`, ['1 + #y^2', (g, _, y) => mul(g, add(square(y), 1))])
export const Asin: Op = unary('Asin', tex`\arcsin(#0)`, [
  tex`\frac{1}{\sqrt{1 - #0^2}}`,
  (g, x) => div(g, call(Sqrt, sub(1, square(x)))),
])
export const Acos: Op = unary('Acos', tex`\arccos(#0)`, [
  tex`-\frac{1}{\sqrt{1 - #0^2}}`,
  (g, x) => neg(div(g, call(Sqrt, sub(1, square(x))))),
])
export const Atan: Op = unary('Atan', tex`\arctan(#0)`, [tex`\frac{1}{1 + #0^2}`, (g, x) => div(g, add(square(x), 1))])

export const Sinh: Op = unary('Sinh', tex`\sinh(#0)`, [tex`\cosh(#0)`, (g, x) => mul(g, call(Cosh, x))])
export const Cosh: Op = unary('Cosh', tex`\cosh(#0)`, [tex`\sinh(#0)`, (g, x) => mul(g, call(Sinh, x))])
export const Tanh: Op = unary('Tanh', tex`\tanh(#0)`, ['1 - #y^2', (g, _, y) => call(TanhGrad, y, g)])
export const Asinh: Op = unary('Asinh', tex`\operatorname{asinh}(#0)`, [
  tex`\frac{1}{\cosh(#y)}`,
  (g, _, y) => div(g, call(Cosh, y)),
])
export const Acosh: Op = unary('Acosh', tex`\operatorname{acosh}(#0)`, [
  tex`\frac{1}{\sinh(#y)}`,
  (g, _, y) => div(g, call(Sinh, y)),
])
export const Atanh: Op = unary('Atanh', tex`\operatorname{atanh}(#0)`, [
  tex`\frac{1}{1 - #0^2}`,
  (g, x) => div(g, sub(1, square(x))),
])

export const Erf: Op = unary('Erf', tex`\operatorname{erf}(#0)`, [
  tex`\frac{2}{\sqrt{\pi}} e^{-#0^2}`,
  (g, x) => mul(mul(g, 2 / Math.sqrt(Math.PI)), call(Exp, neg(square(x)))),
])
export const Erfc: Op = unary('Erfc', tex`\operatorname{erfc}(#0)`, [
  tex`-\frac{2}{\sqrt{\pi}} e^{-#0^2}`,
  (g, x) => mul(mul(g, -2 / Math.sqrt(Math.PI)), call(Exp, neg(square(x)))),
])

// TensorFlow's step functions disagree: the gradient of sign is zero, and the others have none.
export const Sign: Op = unary('Sign', tex`\operatorname{sign}(#0)`, ['0', (g) => zerosLike(g)], { types: SIGNED })
export const Floor: Op = unary('Floor', tex`\lfloor #0 \rfloor`, null)
export const Ceil: Op = unary('Ceil', tex`\lceil #0 \rceil`, null)
export const Round: Op = unary('Round', tex`\operatorname{round}(#0)`, null, { types: SIGNED })

// Fused backward steps. Each takes the forward op's output y and the arriving gradient dy.
const FUSED = { inputs: ['y', 'dy'] }

/** Where dy is 0 this is 0, even at the pole. */
export const SqrtGrad: Op = binary(
  'SqrtGrad',
  tex`\frac{#1}{2 \cdot #0}`,
  [
    [tex`-\frac{#y}{#0}`, (g, y, _, z) => neg(mul(div(g, y), z))],
    [tex`\frac{1}{2 \cdot #0}`, (g, y) => call(SqrtGrad, y, g)],
  ],
  FUSED,
)

export const RsqrtGrad: Op = binary(
  'RsqrtGrad',
  tex`-\frac{#1 \cdot #0^3}{2}`,
  [
    [tex`-\frac{3 \cdot #1 \cdot #0^2}{2}`, (g, y, dy) => mul(mul(g, dy), mul(square(y), -1.5))],
    [tex`-\frac{#0^3}{2}`, (g, y) => call(RsqrtGrad, y, g)],
  ],
  FUSED,
)

export const ReciprocalGrad: Op = binary(
  'ReciprocalGrad',
  tex`-#1 \cdot #0^2`,
  [
    [tex`-2 \cdot #1 \cdot #0`, (g, y, dy) => mul(mul(g, dy), mul(y, -2))],
    ['-#0^2', (g, y) => call(ReciprocalGrad, y, g)],
  ],
  FUSED,
)

export const TanhGrad: Op = binary(
  'TanhGrad',
  tex`#1 \cdot (1 - #0^2)`,
  [
    [tex`-2 \cdot #1 \cdot #0`, (g, y, dy) => mul(mul(g, dy), mul(y, -2))],
    ['1 - #0^2', (g, y) => call(TanhGrad, y, g)],
  ],
  FUSED,
)
