/** Elementwise ops with other than one or two plain operands. */
import { formatShape, sameShape, type Shape } from '../../shared/shape.ts'
import { invalid } from '../runtime/errors.ts'
import { Kernel, MapOp } from '../runtime/native/enums.ts'
import { launch, shaped } from '../runtime/native/launch.ts'
import type { Op } from '../runtime/op.ts'
import { defineOp } from '../runtime/registry.ts'
import { addPresent, call, select, sum } from './algebra.ts'
import { elementwiseFormula, mapKernel } from './elementwise.ts'
import { Greater, Less, LogicalOr } from './logic.ts'
import { broadcastShape, checkMinRank, checkShape, commonShape, upTo } from './shape-rules.ts'
import { linearFormula, NUMERIC, tex } from './signatures.ts'
import { copyAll } from './strided.ts'

export const SelectV2: Op = defineOp({
  name: 'SelectV2',
  inputs: { condition: 'bool', t: 'T', e: 'T' },
  outputs: { output: 'T' },
  shape: broadcastShape,
  kernel: mapKernel('SelectV2'),
  broadcasts: true,
  // The untaken branch gets 0, not nothing, so an infinite derivative further back turns it into NaN.
  vjp: {
    t: (g, { inputs: [condition] }) => select(condition, g, 0),
    e: (g, { inputs: [condition] }) => select(condition, 0, g),
  },
  jvp: 'linear',
  formula: elementwiseFormula(tex`\operatorname{where}(#0, #1, #2)`, null, '[#0]', tex`[\lnot #0]`),
})

export const ClipByValue: Op = defineOp({
  name: 'ClipByValue',
  inputs: { t: 'T', clip_value_min: 'T', clip_value_max: 'T' },
  outputs: { output: 'T' },
  types: { T: NUMERIC },
  shape([x, ...bounds]) {
    const misfit = bounds.find(({ dims }) => dims.length > 0 && !sameShape(dims, x.dims))
    if (misfit === undefined) return [x.dims]
    throw invalid(`a bound must be a scalar or have shape ${formatShape(x.dims)}, not ${formatShape(misfit.dims)}.`)
  },
  kernel: mapKernel('ClipByValue'),
  broadcasts: true,
  // A value exactly at a bound keeps its gradient.
  vjp: {
    t: (g, { inputs: [x, low, high] }) => select(call(LogicalOr, call(Less, x, low), call(Greater, x, high)), 0, g),
    clip_value_min: (g, { inputs: [x, low] }) => select(call(Less, x, low), g, 0),
    clip_value_max: (g, { inputs: [x, , high] }) => select(call(Greater, x, high), g, 0),
  },
  jvp: 'elementwise',
  formula: elementwiseFormula(tex`\max(\min(#0, #2), #1)`, tex`[#1 \le #0 \le #2]`, '[#0 < #1]', '[#0 > #2]'),
})

const ADD = [MapOp.AddV2]

export const AddN: Op = defineOp({
  name: 'AddN',
  inputs: { inputs: { type: 'T', count: 'N' } },
  outputs: { sum: 'T' },
  types: { T: NUMERIC },
  shape: (inputs) => [commonShape(inputs)],
  kernel([first, ...rest], outputs) {
    if (rest.length === 0) copyAll(first, outputs[0])
    rest.forEach((term, index) => launch(Kernel.Map, [index === 0 ? first : outputs[0], term], outputs, ADD))
  },
  vjp: { inputs: (g) => g },
  jvp: (tangents) => [addPresent(...tangents)],
  formula: { ...linearFormula(tex`\sum #0`, '#g'), local: ['1'] },
})

type DataFormat = { data_format: string }

function channelAxis(dims: Shape, { data_format }: DataFormat): number {
  return data_format === 'NCHW' ? 1 : dims.length - 1
}

export const BiasAdd: Op<DataFormat> = defineOp<DataFormat>({
  name: 'BiasAdd',
  inputs: { value: 'T', bias: 'T' },
  outputs: { output: 'T' },
  types: { T: NUMERIC },
  attrs: { data_format: { type: 'string', default: 'NHWC', allowed: ['NHWC', 'NCHW'] } },
  shape([{ dims }, bias], attrs) {
    checkMinRank('the value', dims, 2)
    checkShape('the bias, with one entry a channel,', bias, [dims[channelAxis(dims, attrs)]])
    return [dims]
  },
  kernel([x, bias], outputs, attrs) {
    const column = x.dims.slice(channelAxis(x.dims, attrs)).fill(1, 1)
    launch(Kernel.Map, [x, shaped(bias, column)], outputs, ADD)
  },
  vjp: {
    value: (g) => g,
    bias: (g, { attrs }) => sum(g, upTo(g.dims.length).toSpliced(channelAxis(g.dims, attrs), 1)),
  },
  jvp: 'linear',
  formula: linearFormula('#0 + #1', '#g', tex`\sum_\text{all but channels} #g`),
})
