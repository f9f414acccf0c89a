/** Ops that make a tensor from a description of it. */
import { type DType, isFloat } from '../../shared/dtype.ts'
import { sizeOf } from '../../shared/shape.ts'
import { apply } from '../runtime/dispatch.ts'
import { invalid } from '../runtime/errors.ts'
import { encode, literal } from '../runtime/leaves.ts'
import { Kernel } from '../runtime/native/enums.ts'
import { launch, shaped } from '../runtime/native/launch.ts'
import type { Op, OpCall } from '../runtime/op.ts'
import { defineOp } from '../runtime/registry.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { valuesOf } from '../runtime/values.ts'
import { select, sum } from './algebra.ts'
import { checkRank, countOf, firstShape, sizesOf } from './shape-rules.ts'
import { constantFormula, host, INDEX, indexType, linearFormula, SIGNED, tex } from './signatures.ts'
import { copyAll, fillWith, ONE, ZERO } from './strided.ts'

function constantLike(name: string, value: typeof ZERO, forward: string): Op {
  return defineOp({
    name,
    inputs: { x: 'T' },
    outputs: { y: 'T' },
    shape: firstShape,
    kernel: (_, [y]) => fillWith(value[y.dtype], y),
    vjp: null,
    formula: constantFormula(forward),
  })
}

export const ZerosLike: Op = constantLike('ZerosLike', ZERO, '0')
export const OnesLike: Op = constantLike('OnesLike', ONE, '1')

export const Shape: Op<{ out_type: DType }> = defineOp<{ out_type: DType }>({
  name: 'Shape',
  inputs: { input: 'T' },
  outputs: { output: 'out_type' },
  attrs: { out_type: indexType('int32') },
  shape([{ dims }], { out_type }) {
    if (out_type === 'int64' || dims.every((size) => size < 2 ** 31)) return [[dims.length]]
    throw invalid("a size is too large for int32. Set the attr out_type to 'int64'.")
  },
  kernel: ([x], [y]) => copyAll({ dtype: y.dtype, dims: y.dims, storage: encode(x.dims, y.dtype) }, y),
  vjp: null,
  formula: constantFormula(tex`\operatorname{shape}(#0)`),
})

export const Fill: Op = defineOp({
  name: 'Fill',
  inputs: { dims: host('index_type'), value: 'T' },
  outputs: { output: 'T' },
  types: { index_type: INDEX },
  shape([dims, value]) {
    checkRank('the value', value.dims, 0, ' To repeat a tensor, use broadcastTo or tile.')
    return [sizesOf('the shape', dims)]
  },
  kernel: ([, value], [y]) => fillWith(value, y),
  vjp: { value: (g) => sum(g) },
  jvp: 'linear',
  formula: linearFormula(tex`\operatorname{fill}(#1)`, null, tex`\sum #g`),
})

function rangeLength(bounds: readonly Tensor[]): number {
  for (const bound of bounds) checkRank('each of start, limit and delta', bound.dims, 0)
  const [start, limit, delta] = bounds.map((bound) => valuesOf(bound)[0])
  if (![start, limit, delta].every((value) => Number.isFinite(Number(value))) || Number(delta) === 0) {
    throw invalid(`start ${start}, limit ${limit} and delta ${delta} must be finite, and delta cannot be 0.`)
  }
  if (delta > 0 ? start > limit : start < limit) {
    throw invalid(`steps of ${delta} never get from ${start} to ${limit}. Change the sign of delta.`)
  }
  const { dtype } = bounds[0]
  if (!isFloat(dtype)) return Math.ceil(Math.abs(Number(BigInt(limit) - BigInt(start)) / Number(delta)))
  // The count is worked out in the inputs' precision, or 0 to 0.3 by 0.1 would get a fourth element.
  const round = dtype === 'float64' ? Number : Math.fround
  return Math.ceil(Math.abs(round(round(Number(limit) - Number(start)) / Number(delta))))
}

export const Range: Op = defineOp({
  name: 'Range',
  inputs: { start: host('Tidx'), limit: host('Tidx'), delta: host('Tidx') },
  outputs: { output: 'Tidx' },
  types: { Tidx: SIGNED },
  shape: (inputs) => [[rangeLength(inputs)]],
  kernel: ([start, , delta], outputs) => launch(Kernel.Range, [start, delta], outputs),
  vjp: null,
  formula: constantFormula(tex`\operatorname{range}(#0, #1, #2)`),
})

type OneHotAttrs = { axis: number }

function depthAxis(indices: Tensor, { axis }: OneHotAttrs): number {
  const rank = indices.dims.length
  if (axis < -1 || axis > rank) throw invalid(`the new axis must be -1, or from 0 to ${rank}, but is ${axis}.`)
  return axis === -1 ? rank : axis
}

function isOn({ inputs: [indices, depth], attrs }: OpCall<OneHotAttrs>): Tensor {
  return apply(OneHot, [indices, depth, literal(true, 'bool'), literal(false, 'bool')], attrs)
}

export const OneHot: Op<OneHotAttrs> = defineOp<OneHotAttrs>({
  name: 'OneHot',
  inputs: { indices: 'TI', depth: host('int32'), on_value: 'T', off_value: 'T' },
  outputs: { output: 'T' },
  types: { TI: [...INDEX, 'uint8'] },
  attrs: { axis: { type: 'int', default: -1 } },
  shape([indices, depth, on, off], attrs) {
    for (const value of [on, off]) checkRank('each of on_value and off_value', value.dims, 0)
    return [indices.dims.toSpliced(depthAxis(indices, attrs), 0, countOf('the depth', depth))]
  },
  kernel([indices, , on, off], [y], attrs) {
    const axis = depthAxis(indices, attrs)
    const [outer, inner] = [sizeOf(indices.dims, 0, axis), sizeOf(indices.dims, axis)]
    launch(Kernel.OneHot, [shaped(indices, [outer, inner]), on, off], [shaped(y, [outer, y.dims[axis], inner])])
  },
  vjp: {
    on_value: (g, call) => sum(select(isOn(call), g, 0)),
    off_value: (g, call) => sum(select(isOn(call), 0, g)),
  },
  jvp: 'linear',
  formula: linearFormula(
    tex`\operatorname{onehot}(#0, #2, #3)`,
    null,
    null,
    tex`\sum_\text{on} #g`,
    tex`\sum_\text{off} #g`,
  ),
})
