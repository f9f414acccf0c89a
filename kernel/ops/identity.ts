/** Ops that pass their input on, in another dtype, on another device or with another effect on gradients. */
import type { DType } from '../../shared/dtype.ts'
import { Reason } from '../../shared/recording/placement.ts'
import { apply, copyTo, setCopyOp } from '../runtime/dispatch.ts'
import { invalid } from '../runtime/errors.ts'
import { Kernel } from '../runtime/native/enums.ts'
import { launch } from '../runtime/native/launch.ts'
import { statisticsOf } from '../runtime/native/statistics.ts'
import type { Op } from '../runtime/op.ts'
import { defineOp } from '../runtime/registry.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { cast } from './algebra.ts'
import { elementwiseFormula } from './elementwise.ts'
import { firstShape } from './shape-rules.ts'
import { constantFormula, flag, FLOAT, tex } from './signatures.ts'
import { copyAll } from './strided.ts'

const PASS_ON = { inputs: { input: 'T' }, outputs: { output: 'T' }, shape: firstShape }

export const Identity: Op = defineOp({
  name: 'Identity',
  ...PASS_ON,
  kernel: 'view',
  vjp: { input: (g) => g },
  jvp: 'elementwise',
  formula: elementwiseFormula('#0', '1'),
})

export const StopGradient: Op = defineOp({
  name: 'StopGradient',
  ...PASS_ON,
  kernel: 'view',
  vjp: null,
  formula: constantFormula(tex`\operatorname{stop}(#0)`),
})

/** A copy onto a parallel device went to every component. */
function copiedBack(g: Tensor, { home }: Tensor): Tensor {
  return g.home.spread && g.home !== home ? g.home.spread.sumOn(home, g) : copyTo(home, g, Reason.Gradient)
}

/** Copies its input, from wherever it is, to the device that runs the op. Its gradient is a copy back. */
export const Copy: Op = defineOp({
  name: 'Copy',
  ...PASS_ON,
  kernel: ([x], [y]) => copyAll(x, y),
  vjp: { input: (g, { inputs: [x] }) => copiedBack(g, x) },
  jvp: 'linear',
  formula: elementwiseFormula('#0', '1'),
})
setCopyOp(Copy)

type CastAttrs = { DstT: DType; Truncate: boolean }

export const Cast: Op<CastAttrs> = defineOp<CastAttrs>({
  name: 'Cast',
  inputs: { x: 'SrcT' },
  outputs: { y: 'DstT' },
  attrs: { DstT: { type: 'type' }, Truncate: flag() },
  shape: firstShape,
  kernel: (inputs, outputs, { Truncate }) => launch(Kernel.Cast, inputs, outputs, [Number(Truncate)]),
  vjp: { x: (g, { inputs: [x] }) => cast(g, x.dtype) },
  jvp: ([tangent], { attrs }) => [cast(tangent!, attrs.DstT)],
  formula: elementwiseFormula(tex`\operatorname{cast}(#0)`, '1'),
})

export const CheckNumerics: Op<{ message: string }> = defineOp<{ message: string }>({
  name: 'CheckNumerics',
  inputs: { tensor: 'T' },
  outputs: { output: 'T' },
  types: { T: FLOAT },
  attrs: { message: { type: 'string' } },
  shape: firstShape,
  kernel([x], [y], { message }) {
    const { nans, infinities } = statisticsOf(x)
    if (nans + infinities > 0) throw invalid(`${message}: found ${nans} NaN and ${infinities} infinite values.`)
    copyAll(x, y)
  },
  stateful: true,
  vjp: { tensor: (g, { attrs }) => apply(CheckNumerics, [g], { message: `the gradient of ${attrs.message}` }) },
  jvp: 'elementwise',
  formula: elementwiseFormula('#0', '1'),
})
