import { apply } from '../runtime/dispatch.ts'
import { Kernel, MapOp } from '../runtime/native/enums.ts'
import { launch } from '../runtime/native/launch.ts'
import type { AttrSpec, Op } from '../runtime/op.ts'
import { defineOp } from '../runtime/registry.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { add, call, div, mul, select, sub, zerosLike } from './algebra.ts'
import { binary, elementwiseFormula, unary } from './elementwise.ts'
import { Less } from './logic.ts'
import { broadcastShape, firstShape } from './shape-rules.ts'
import { FLOAT, NUMERIC, tex } from './signatures.ts'
import { Abs, Sign } from './unary.ts'

const ACTIVATION = { inputs: ['features'], output: 'activations' }
const BY_FEATURES = { inputs: ['gradients', 'features'], output: 'backprops' }
const BY_OUTPUTS = { inputs: ['gradients', 'outputs'], output: 'backprops' }

export const Sigmoid: Op = unary('Sigmoid', tex`\sigma(#0)`, [
  tex`#y \cdot (1 - #y)`,
  (g, _, y) => call(SigmoidGrad, y, g),
])

export const SigmoidGrad: Op = binary(
  'SigmoidGrad',
  tex`#1 \cdot #0 \cdot (1 - #0)`,
  [
    [tex`#1 \cdot (1 - 2 \cdot #0)`, (g, y, dy) => mul(mul(g, dy), sub(1, mul(y, 2)))],
    [tex`#0 \cdot (1 - #0)`, (g, y) => call(SigmoidGrad, y, g)],
  ],
  { inputs: ['y', 'dy'] },
)

export const Softplus: Op = unary(
  'Softplus',
  tex`\log(1 + e^#0)`,
  [tex`\sigma(#0)`, (g, x) => call(SoftplusGrad, g, x)],
  ACTIVATION,
)

export const SoftplusGrad: Op = binary(
  'SoftplusGrad',
  tex`#0 \cdot \sigma(#1)`,
  [
    [tex`\sigma(#1)`, (g, _, x) => call(SoftplusGrad, g, x)],
    [tex`#0 \cdot \sigma(#1) \cdot \sigma(-#1)`, (g, dy, x) => call(SigmoidGrad, call(Sigmoid, x), mul(g, dy))],
  ],
  BY_FEATURES,
)

export const Softsign: Op = unary(
  'Softsign',
  tex`\frac{#0}{1 + |#0|}`,
  [tex`\frac{1}{(1 + |#0|)^2}`, (g, x) => call(SoftsignGrad, g, x)],
  ACTIVATION,
)

export const SoftsignGrad: Op = binary(
  'SoftsignGrad',
  tex`\frac{#0}{(1 + |#1|)^2}`,
  [
    [tex`\frac{1}{(1 + |#1|)^2}`, (g, _, x) => call(SoftsignGrad, g, x)],
    [
      tex`-\frac{2 \cdot #y \cdot \operatorname{sign}(#1)}{1 + |#1|}`,
      (g, _, x, z) => div(mul(mul(g, z), mul(call(Sign, x), -2)), add(call(Abs, x), 1)),
    ],
  ],
  BY_FEATURES,
)

// At a corner these take the slope on the flat side, as TensorFlow does.
export const Relu: Op = unary('Relu', tex`\max(#0, 0)`, ['[#0 > 0]', (g, x) => call(ReluGrad, g, x)], {
  ...ACTIVATION,
  types: NUMERIC,
})

export const ReluGrad: Op = binary(
  'ReluGrad',
  tex`#0 \cdot [#1 > 0]`,
  [
    ['[#1 > 0]', (g, _, x) => call(ReluGrad, g, x)],
    ['0', (g) => zerosLike(g)],
  ],
  BY_FEATURES,
)

export const Relu6: Op = unary('Relu6', tex`\min(\max(#0, 0), 6)`, ['[0 < #0 < 6]', (g, x) => call(Relu6Grad, g, x)], {
  ...ACTIVATION,
  types: NUMERIC,
})

export const Relu6Grad: Op = binary(
  'Relu6Grad',
  tex`#0 \cdot [0 < #1 < 6]`,
  [
    ['[0 < #1 < 6]', (g, _, x) => call(Relu6Grad, g, x)],
    ['0', (g) => zerosLike(g)],
  ],
  BY_FEATURES,
)

type Leak = { alpha: number }
const ALPHA: AttrSpec<number> = { type: 'float', default: 0.2 }
const leakySlope = (x: string): string => tex`[${x} > 0] + #{alpha} \cdot [${x} \le 0]`

export const LeakyRelu: Op<Leak> = defineOp<Leak>({
  name: 'LeakyRelu',
  inputs: { features: 'T' },
  outputs: { activations: 'T' },
  types: { T: FLOAT },
  attrs: { alpha: ALPHA },
  shape: firstShape,
  kernel: (inputs, outputs, { alpha }) => launch(Kernel.Map, inputs, outputs, [MapOp.LeakyRelu, alpha]),
  vjp: { features: (g, { inputs: [x], attrs }) => apply(LeakyReluGrad, [g, x], attrs) },
  jvp: 'elementwise',
  formula: elementwiseFormula(tex`\max(#0, 0) + #{alpha} \cdot \min(#0, 0)`, leakySlope('#0')),
})

export const LeakyReluGrad: Op<Leak> = defineOp<Leak>({
  name: 'LeakyReluGrad',
  inputs: { gradients: 'T', features: 'T' },
  outputs: { backprops: 'T' },
  types: { T: FLOAT },
  attrs: { alpha: ALPHA },
  shape: broadcastShape,
  kernel: (inputs, outputs, { alpha }) => launch(Kernel.Map, inputs, outputs, [MapOp.LeakyReluGrad, alpha]),
  broadcasts: true,
  vjp: {
    gradients: (g, { inputs: [, x], attrs }) => apply(LeakyReluGrad, [g, x], attrs),
    features: (g) => zerosLike(g),
  },
  jvp: 'elementwise',
  formula: elementwiseFormula(tex`#0 \cdot (${leakySlope('#1')})`, leakySlope('#1'), '0'),
})

/** Below zero, the slope of an exponential unit is its output plus a constant. */
function curvature(g: Tensor, dy: Tensor, y: Tensor): Tensor {
  return select(call(Less, y, 0), mul(g, dy), 0)
}

const eluSlope = (y: string): string => tex`\min(${y}, 0) + 1`
const seluSlope = (y: string): string => tex`1.0507 \cdot [${y} \ge 0] + (${y} + 1.7581) \cdot [${y} < 0]`

export const Elu: Op = unary(
  'Elu',
  tex`\operatorname{elu}(#0)`,
  [eluSlope('#y'), (g, _, y) => call(EluGrad, g, y)],
  ACTIVATION,
)

export const EluGrad: Op = binary(
  'EluGrad',
  tex`#0 \cdot (${eluSlope('#1')})`,
  [
    [eluSlope('#1'), (g, _, y) => call(EluGrad, g, y)],
    [tex`#0 \cdot [#1 < 0]`, curvature],
  ],
  BY_OUTPUTS,
)

export const Selu: Op = unary(
  'Selu',
  tex`\operatorname{selu}(#0)`,
  [seluSlope('#y'), (g, _, y) => call(SeluGrad, g, y)],
  ACTIVATION,
)

export const SeluGrad: Op = binary(
  'SeluGrad',
  tex`#0 \cdot (${seluSlope('#1')})`,
  [
    [seluSlope('#1'), (g, _, y) => call(SeluGrad, g, y)],
    [tex`#0 \cdot [#1 < 0]`, curvature],
  ],
  BY_OUTPUTS,
)
