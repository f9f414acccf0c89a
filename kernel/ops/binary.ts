import type { Op } from '../runtime/op.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { add, call, cast, div, mul, neg, select, square, sub } from './algebra.ts'
import { binary } from './elementwise.ts'
import { Greater, GreaterEqual, LessEqual, NotEqual } from './logic.ts'
import { NUMERIC, SIGNED, tex } from './signatures.ts'
import { Log } from './unary.ts'

const ANY_NUMBER = { types: NUMERIC }

export const AddV2: Op = binary(
  'AddV2',
  '#0 + #1',
  [
    ['1', (g) => g],
    ['1', (g) => g],
  ],
  ANY_NUMBER,
)
export const Sub: Op = binary(
  'Sub',
  '#0 - #1',
  [
    ['1', (g) => g],
    ['-1', (g) => neg(g)],
  ],
  ANY_NUMBER,
)
export const Mul: Op = binary(
  'Mul',
  tex`#0 \cdot #1`,
  [
    ['#1', (g, _, y) => mul(g, y)],
    ['#0', (g, x) => mul(g, x)],
  ],
  ANY_NUMBER,
)

export const RealDiv: Op = binary('RealDiv', tex`\frac{#0}{#1}`, [
  [tex`\frac{1}{#1}`, (g, _, y) => div(g, y)],
  [tex`-\frac{#0}{#1^2}`, (g, _, y, z) => mul(g, neg(div(z, y)))],
])

export const DivNoNan: Op = binary('DivNoNan', tex`\frac{#0}{#1} \cdot [#1 \ne 0]`, [
  [tex`\frac{1}{#1} \cdot [#1 \ne 0]`, (g, _, y) => call(DivNoNan, g, y)],
  [tex`-\frac{#0}{#1^2} \cdot [#1 \ne 0]`, (g, _, y, z) => mul(g, neg(call(DivNoNan, z, y)))],
])

export const FloorDiv: Op = binary('FloorDiv', tex`\left\lfloor \frac{#0}{#1} \right\rfloor`, null, ANY_NUMBER)

export const FloorMod: Op = binary(
  'FloorMod',
  tex`#0 \bmod #1`,
  [
    ['1', (g) => g],
    [tex`-\left\lfloor \frac{#0}{#1} \right\rfloor`, (g, x, y) => mul(g, neg(call(FloorDiv, x, y)))],
  ],
  ANY_NUMBER,
)

export const Pow: Op = binary(
  'Pow',
  '#0^#1',
  [
    [tex`#1 \cdot #0^{#1 - 1}`, (g, x, y) => mul(mul(g, y), call(Pow, x, sub(y, 1)))],
    // The log of a base that is not positive counts as 0.
    [
      tex`#y \cdot \log(#0) \cdot [#0 > 0]`,
      (g, x, _, z) => mul(mul(g, z), call(Log, select(call(Greater, x, 0), x, 1))),
    ],
  ],
  { types: SIGNED },
)

// A tie goes to the first argument.
export const Maximum: Op = binary(
  'Maximum',
  tex`\max(#0, #1)`,
  [
    [tex`[#0 \ge #1]`, (g, x, y) => select(call(GreaterEqual, x, y), g, 0)],
    ['[#0 < #1]', (g, x, y) => select(call(GreaterEqual, x, y), 0, g)],
  ],
  ANY_NUMBER,
)

export const Minimum: Op = binary(
  'Minimum',
  tex`\min(#0, #1)`,
  [
    [tex`[#0 \le #1]`, (g, x, y) => select(call(LessEqual, x, y), g, 0)],
    ['[#0 > #1]', (g, x, y) => select(call(LessEqual, x, y), 0, g)],
  ],
  ANY_NUMBER,
)

export const SquaredDifference: Op = binary(
  'SquaredDifference',
  '(#0 - #1)^2',
  [
    [tex`2 \cdot (#0 - #1)`, (g, x, y) => mul(mul(g, 2), sub(x, y))],
    [tex`2 \cdot (#1 - #0)`, (g, x, y) => mul(mul(g, 2), sub(y, x))],
  ],
  { types: SIGNED },
)

export const Atan2: Op = binary(
  'Atan2',
  tex`\operatorname{atan2}(#0, #1)`,
  [
    [tex`\frac{#1}{#0^2 + #1^2}`, (g, y, x) => mul(x, div(g, add(square(x), square(y))))],
    [tex`-\frac{#0}{#0^2 + #1^2}`, (g, y, x) => mul(neg(y), div(g, add(square(x), square(y))))],
  ],
  { inputs: ['y', 'x'] },
)

/** These ops are 0 wherever x is, and TensorFlow takes their slope there to be 0 too. */
function isNonzero(x: Tensor): Tensor {
  return cast(call(NotEqual, x, 0), x.dtype)
}

export const Xlogy: Op = binary('Xlogy', tex`#0 \cdot \log(#1)`, [
  [tex`\log(#1) \cdot [#0 \ne 0]`, (g, x, y) => mul(g, call(Xlogy, isNonzero(x), y))],
  [tex`\frac{#0}{#1}`, (g, x, y) => mul(g, call(Xdivy, x, y))],
])

export const Xdivy: Op = binary('Xdivy', tex`\frac{#0}{#1} \cdot [#0 \ne 0]`, [
  [tex`\frac{1}{#1} \cdot [#0 \ne 0]`, (g, x, y) => mul(g, call(Xdivy, isNonzero(x), y))],
  [tex`-\frac{#0}{#1^2}`, (g, x, y) => mul(g, call(Xdivy, neg(x), square(y)))],
])
