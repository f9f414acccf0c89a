/**
 * Fused optimizer steps. Unlike TensorFlow's ops of these names they change nothing, and return the new weights and
 * state, so they are the optimizers' own and are not listed for `tf.execute`.
 */
import { Kernel, UpdateRule } from '../runtime/native/enums.ts'
import { launch } from '../runtime/native/launch.ts'
import type { AttrSpec, Op, OpDefinition } from '../runtime/op.ts'
import { prepareOp } from '../runtime/registry.ts'
import { commonShape } from './shape-rules.ts'
import { constantFormula, flag, FLOAT, tex } from './signatures.ts'

const NUMBER: AttrSpec<number> = { type: 'float' }

/** The attrs are declared in the order in which the kernel takes them. */
function update<A extends Record<string, number | boolean>>(
  name: string,
  rule: number,
  state: readonly string[],
  attrs: NonNullable<OpDefinition<A>['attrs']>,
  forward: string,
): Op<A> {
  const outputs = Object.fromEntries(['var', ...state].map((slot) => [slot, 'T']))
  const names = Object.keys(attrs)
  return prepareOp<A>({
    name,
    inputs: { ...outputs, grad: 'T' },
    outputs,
    types: { T: FLOAT },
    attrs,
    shape(inputs) {
      const dims = commonShape(inputs)
      return [dims, ...state.map(() => dims)]
    },
    kernel: (inputs, results, values) =>
      launch(Kernel.Update, inputs, results, [rule, ...names.map((attr) => Number(values[attr]))]),
    vjp: null,
    formula: constantFormula(forward),
  })
}

export const ApplyGradientDescent = update<{ lr: number }>(
  'ApplyGradientDescent',
  UpdateRule.GradientDescent,
  [],
  { lr: NUMBER },
  tex`#0 - #{lr} \cdot #1`,
)

export const ApplyMomentum = update<{ lr: number; momentum: number; use_nesterov: boolean }>(
  'ApplyMomentum',
  UpdateRule.Momentum,
  ['accum'],
  { lr: NUMBER, momentum: NUMBER, use_nesterov: flag() },
  tex`#0 - #{lr} \cdot (#{momentum} \cdot #1 + #2)`,
)

export const ApplyRMSProp = update<Record<'lr' | 'rho' | 'momentum' | 'epsilon', number> & { centered: boolean }>(
  'ApplyRMSProp',
  UpdateRule.RmsProp,
  ['ms', 'mg', 'mom'],
  { lr: NUMBER, rho: NUMBER, momentum: NUMBER, epsilon: NUMBER, centered: flag() },
  tex`#0 - #{momentum} \cdot #3 - #{lr} \cdot \frac{#4}{\sqrt{\text{mean square} + #{epsilon}}}`,
)

export const ApplyAdam = update<
  Record<'lr' | 'beta1' | 'beta2' | 'epsilon' | 'beta1_power' | 'beta2_power' | 'weight_decay', number>
>(
  'ApplyAdam',
  UpdateRule.Adam,
  ['m', 'v'],
  {
    lr: NUMBER,
    beta1: NUMBER,
    beta2: NUMBER,
    epsilon: NUMBER,
    beta1_power: NUMBER,
    beta2_power: NUMBER,
    weight_decay: { ...NUMBER, default: 0 },
  },
  tex`#0 - #{lr} \cdot \frac{\hat m}{\sqrt{\hat v} + #{epsilon}}`,
)
