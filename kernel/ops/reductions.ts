import { type DType, isHalf } from '../../shared/dtype.ts'
import { type Shape, sizeOf } from '../../shared/shape.ts'
import { apply } from '../runtime/dispatch.ts'
import { invalid } from '../runtime/errors.ts'
import { setting } from '../runtime/leaves.ts'
import { Kernel, ReduceOp } from '../runtime/native/enums.ts'
import { launch, shaped } from '../runtime/native/launch.ts'
import type { Op, OpCall, OpDefinition } from '../runtime/op.ts'
import { defineOp } from '../runtime/registry.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { broadcastTo, call, cast, div, inverseOrder, mul, reshape, sum, transpose } from './algebra.ts'
import { Equal } from './logic.ts'
import { Cumprod } from './scans.ts'
import { around, axisOf, listOf, normalizeAxes, upTo } from './shape-rules.ts'
import { constantFormula, flag, host, INDEX, indexType, linearFormula, NUMERIC, tex } from './signatures.ts'

type Reduction = { keep_dims: boolean }
type Derivatives = Pick<OpDefinition<Reduction>, 'vjp' | 'jvp' | 'formula'>

function reducedAxes([x, axes]: readonly Tensor[]): number[] {
  return normalizeAxes(listOf('the axes', axes), x.dims.length)
}

function reducedShape(inputs: readonly Tensor[], keepDims: boolean): Shape {
  const axes = reducedAxes(inputs)
  const { dims } = inputs[0]
  return keepDims
    ? dims.map((size, axis) => (axes.includes(axis) ? 1 : size))
    : dims.filter((_, axis) => !axes.includes(axis))
}

function reduction(name: string, code: number, type: 'T' | 'bool', derivatives: Derivatives): Op<Reduction> {
  return defineOp<Reduction>({
    name,
    inputs: { input: type, reduction_indices: host('Tidx') },
    outputs: { output: type },
    types: { T: NUMERIC, Tidx: INDEX },
    attrs: { keep_dims: flag() },
    shape: (inputs, { keep_dims }) => [reducedShape(inputs, keep_dims)],
    kernel: (inputs, outputs) => launch(Kernel.Reduce, [inputs[0]], outputs, [code, ...reducedAxes(inputs)]),
    ...derivatives,
  })
}

/** A tensor shaped like the output, with the reduced axes put back so that it broadcasts against the input. */
function aligned(reduced: Tensor, { inputs }: OpCall<Reduction>): Tensor {
  return reduced.dims.length === 0 ? reduced : reshape(reduced, reducedShape(inputs, true))
}

function spread(g: Tensor, call: OpCall<Reduction>): Tensor {
  return broadcastTo(aligned(g, call), call.inputs[0].dims)
}

/** The derivatives of a reduction, given the derivative of each result by each element that went into it. */
function weighted(forward: string, weight: string, weights: (call: OpCall<Reduction>) => Tensor): Derivatives {
  return {
    vjp: { input: (g, call) => mul(aligned(g, call), weights(call)) },
    jvp: ([tangent], call) => [sum(mul(tangent!, weights(call)), reducedAxes(call.inputs), call.attrs.keep_dims)],
    formula: { forward, backward: [tex`#g \cdot ${weight}`, null], tangent: tex`\sum_i #t0_i \cdot ${weight}` },
  }
}

export const Sum: Op<Reduction> = reduction('Sum', ReduceOp.Sum, 'T', {
  vjp: { input: spread },
  jvp: 'linear',
  formula: linearFormula(tex`\sum_i #0_i`, tex`\operatorname{broadcast}(#g)`, null),
})

/** A dtype that can hold a number of elements, which overflows float16 at 65,520. */
function countingDType({ dtype }: Tensor): DType {
  return isHalf(dtype) ? 'float32' : dtype
}

export const Mean: Op<Reduction> = reduction('Mean', ReduceOp.Mean, 'T', {
  vjp: {
    input: (g, call) =>
      spread(cast(div(cast(g, countingDType(g)), call.inputs[0].size / Math.max(g.size, 1)), g.dtype), call),
  },
  jvp: 'linear',
  formula: linearFormula(tex`\frac{1}{n} \sum_i #0_i`, tex`\frac{1}{n} \operatorname{broadcast}(#g)`, null),
})

/** For each element, the product of the others. Scanning from both ends needs no division, so zeros are exact. */
function productOfOthers({ inputs }: OpCall<Reduction>): Tensor {
  const axes = reducedAxes(inputs)
  const order = [...axes, ...upTo(inputs[0].dims.length).filter((axis) => !axes.includes(axis))]
  const moved = transpose(inputs[0], order)
  const columns = reshape(moved, [sizeOf(moved.dims, 0, axes.length), sizeOf(moved.dims, axes.length)])
  const scan = (reverse: boolean): Tensor => apply(Cumprod, [columns, setting(0)], { exclusive: true, reverse })
  return transpose(reshape(mul(scan(false), scan(true)), moved.dims), inverseOrder(order))
}

export const Prod: Op<Reduction> = reduction(
  'Prod',
  ReduceOp.Prod,
  'T',
  weighted(tex`\prod_i #0_i`, tex`\prod_{j \ne i} #0_j`, productOfOthers),
)

/** A tie is split evenly. */
function shareOfExtreme(reduced: OpCall<Reduction>): Tensor {
  const [x] = reduced.inputs
  const isExtreme = cast(call(Equal, x, aligned(reduced.outputs[0], reduced)), countingDType(x))
  return cast(div(isExtreme, sum(isExtreme, reducedAxes(reduced.inputs), true)), x.dtype)
}

const SHARE = tex`\frac{[#0_i = #y]}{\sum_j [#0_j = #y]}`

export const Max: Op<Reduction> = reduction('Max', ReduceOp.Max, 'T', weighted(tex`\max_i #0_i`, SHARE, shareOfExtreme))
export const Min: Op<Reduction> = reduction('Min', ReduceOp.Min, 'T', weighted(tex`\min_i #0_i`, SHARE, shareOfExtreme))
export const All: Op<Reduction> = reduction('All', ReduceOp.Min, 'bool', {
  vjp: null,
  formula: constantFormula(tex`\bigwedge_i #0_i`),
})
export const Any: Op<Reduction> = reduction('Any', ReduceOp.Max, 'bool', {
  vjp: null,
  formula: constantFormula(tex`\bigvee_i #0_i`),
})

function argReduction(name: string, code: number, forward: string): Op<{ output_type: DType }> {
  return defineOp<{ output_type: DType }>({
    name,
    inputs: { input: 'T', dimension: host('Tidx') },
    outputs: { output: 'output_type' },
    types: { Tidx: INDEX },
    attrs: { output_type: indexType('int64') },
    shape(inputs) {
      const axis = axisOf(inputs)
      if (inputs[0].dims[axis] === 0) throw invalid(`axis ${axis} is empty, so no position along it can be chosen.`)
      return [inputs[0].dims.toSpliced(axis, 1)]
    },
    kernel(inputs, [y]) {
      const [outer, size, inner] = around(inputs[0].dims, axisOf(inputs))
      launch(Kernel.ArgReduce, [shaped(inputs[0], [outer, size, inner])], [shaped(y, [outer, inner])], [code])
    },
    vjp: null,
    formula: constantFormula(forward),
  })
}

export const ArgMax: Op<{ output_type: DType }> = argReduction('ArgMax', ReduceOp.Max, tex`\arg\max_i #0_i`)
export const ArgMin: Op<{ output_type: DType }> = argReduction('ArgMin', ReduceOp.Min, tex`\arg\min_i #0_i`)
