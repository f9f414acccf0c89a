/** Ops that cut a block out of a tensor, or set a tensor into a larger one. */
import { formatShape, type Shape, sizeOf } from '../../shared/shape.ts'
import { apply } from '../runtime/dispatch.ts'
import { invalid } from '../runtime/errors.ts'
import { Kernel } from '../runtime/native/enums.ts'
import { launch, type Operand, shaped } from '../runtime/native/launch.ts'
import type { Op, VjpRule } from '../runtime/op.ts'
import { defineOp } from '../runtime/registry.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { integersOf } from '../runtime/values.ts'
import { embed, fill, select, slice, sum } from './algebra.ts'
import { checkMinRank, checkRank, checkShape, integerOf, listOf } from './shape-rules.ts'
import { host, INDEX, linearFormula, tex } from './signatures.ts'
import { block, copyBlock, dense, fillWith, ZERO } from './strided.ts'

export const Slice: Op = defineOp({
  name: 'Slice',
  inputs: { input: 'T', begin: host('Index'), size: host('Index') },
  outputs: { output: 'T' },
  types: { Index: INDEX },
  shape([{ dims }, beginInput, sizeInput]) {
    const begin = listOf('begin', beginInput, dims.length)
    const size = listOf('size', sizeInput, dims.length).map((n, axis) => (n === -1 ? dims[axis] - begin[axis] : n))
    const axis = dims.findIndex((limit, at) => begin[at] < 0 || size[at] < 0 || begin[at] + size[at] > limit)
    if (axis < 0) return [size]
    throw invalid(
      `along axis ${axis}, of size ${dims[axis]}, there are no ${size[axis]} elements from position ${begin[axis]}. ` +
        'The second list holds sizes, not ends; -1 takes the rest.',
    )
  },
  kernel: ([x, begin], [y]) => copyBlock(y.dims, x, block(x.dims, integersOf(begin)), y),
  vjp: { input: (g, { inputs: [x, begin] }) => embed(g, integersOf(begin), x.dims) },
  jvp: 'linear',
  formula: linearFormula(tex`\operatorname{slice}(#0)`, tex`\operatorname{pad}(#g)`, null, null),
})

function paddedShape([{ dims }, paddings]: readonly Tensor[]): Shape[] {
  checkShape('the paddings, a pair for each axis,', paddings, [dims.length, 2])
  const amounts = integersOf(paddings)
  if (amounts.some((amount) => amount < 0)) {
    throw invalid(`the paddings ${formatShape(amounts)} cannot be negative. To crop, use slice.`)
  }
  return [dims.map((size, axis) => amounts[2 * axis] + size + amounts[2 * axis + 1])]
}

function paddingBefore(paddings: Tensor): number[] {
  return integersOf(paddings).filter((_, index) => index % 2 === 0)
}

function pad([x, paddings]: readonly Tensor[], value: Operand, y: Tensor): void {
  fillWith(value, y)
  copyBlock(x.dims, x, dense(x.dims), y, block(y.dims, paddingBefore(paddings)))
}

const crop: VjpRule = (g, { inputs: [x, paddings] }) => slice(g, paddingBefore(paddings), x.dims)

export const Pad: Op = defineOp({
  name: 'Pad',
  inputs: { input: 'T', paddings: host('Tpaddings') },
  outputs: { output: 'T' },
  types: { Tpaddings: INDEX },
  shape: paddedShape,
  kernel: (inputs, [y]) => pad(inputs, ZERO[y.dtype], y),
  vjp: { input: crop },
  jvp: 'linear',
  formula: linearFormula(tex`\operatorname{pad}(#0)`, tex`\operatorname{slice}(#g)`, null),
})

export const PadV2: Op = defineOp({
  name: 'PadV2',
  inputs: { input: 'T', paddings: host('Tpaddings'), constant_values: 'T' },
  outputs: { output: 'T' },
  types: { Tpaddings: INDEX },
  shape(inputs) {
    checkRank('the value to pad with', inputs[2].dims, 0)
    return paddedShape(inputs)
  },
  kernel: (inputs, [y]) => pad(inputs, inputs[2], y),
  vjp: {
    input: crop,
    constant_values: (g, { inputs: [x, paddings] }) =>
      sum(select(apply(Pad, [fill(x.dims, 1, 'bool'), paddings]), 0, g)),
  },
  jvp: 'linear',
  formula: linearFormula(
    tex`\operatorname{pad}(#0, #2)`,
    tex`\operatorname{slice}(#g)`,
    null,
    tex`\sum_\text{border} #g`,
  ),
})

function bandLimits([, lower, upper]: readonly Tensor[]): number[] {
  return [integerOf('num_lower', lower), integerOf('num_upper', upper)]
}

export const MatrixBandPart: Op = defineOp({
  name: 'MatrixBandPart',
  inputs: { input: 'T', num_lower: host('Tindex'), num_upper: host('Tindex') },
  outputs: { band: 'T' },
  types: { Tindex: INDEX },
  shape(inputs) {
    const { dims } = inputs[0]
    checkMinRank('the input', dims, 2)
    const [lower, upper] = bandLimits(inputs)
    if (lower <= dims.at(-2)! && upper <= dims.at(-1)!) return [dims]
    throw invalid(
      `the band of ${lower} lower and ${upper} upper diagonals is wider than the matrix. -1 keeps a whole triangle.`,
    )
  },
  kernel(inputs, [y]) {
    const dims = [sizeOf(y.dims, 0, y.dims.length - 2), ...y.dims.slice(-2)]
    launch(Kernel.BandPart, [shaped(inputs[0], dims)], [shaped(y, dims)], bandLimits(inputs))
  },
  vjp: { input: (g, { inputs }) => apply(MatrixBandPart, inputs.with(0, g)) },
  jvp: 'linear',
  formula: linearFormula(tex`\operatorname{band}(#0)`, tex`\operatorname{band}(#g)`, null, null),
})
