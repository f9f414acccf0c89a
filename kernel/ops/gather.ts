/** Ops that read or write at positions held in a tensor. */
import type { DType } from '../../shared/dtype.ts'
import { formatShape, sameShape, type Shape, sizeOf } from '../../shared/shape.ts'
import { apply } from '../runtime/dispatch.ts'
import { invalid } from '../runtime/errors.ts'
import { setting } from '../runtime/leaves.ts'
import { Kernel } from '../runtime/native/enums.ts'
import { launch, type Operand, shaped } from '../runtime/native/launch.ts'
import type { Op, OpDefinition, VjpRule } from '../runtime/op.ts'
import { defineOp } from '../runtime/registry.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { add, call, cast, fill, reshape, select, transpose, zerosLike } from './algebra.ts'
import { Maximum } from './binary.ts'
import { Range } from './creation.ts'
import { GreaterEqual } from './logic.ts'
import { asRows, axisOf, checkMinRank, checkShape, countOf, sizesOf } from './shape-rules.ts'
import { flag, host, INDEX, indexType, linearFormula, NUMERIC, tex } from './signatures.ts'

/** What the scatter kernel does with an index outside the tensor. */
const BAD_INDEX = { refuse: 0, skip: 1, skipNegative: 2 }

interface GatherAxes {
  readonly batchDims: number
  readonly axis: number
}

function gatherAxes([params, indices, axisInput]: readonly Tensor[], batch_dims: number): GatherAxes {
  const axis = axisOf([params, axisInput])
  const batchDims = batch_dims < 0 ? batch_dims + indices.dims.length : batch_dims
  if (batchDims < 0 || batchDims > Math.min(axis, indices.dims.length)) {
    throw invalid(`batch_dims is ${batch_dims}, but cannot exceed the axis (${axis}) or the rank of the indices.`)
  }
  if (!sameShape(params.dims.slice(0, batchDims), indices.dims.slice(0, batchDims))) {
    throw invalid(`the first ${batchDims} axes are the batch, and must be the same in the tensor and the indices.`)
  }
  return { batchDims, axis }
}

/** The sizes that the gather kernel works in: `picks` of `size` positions are taken for each of `batch` items. */
function gatherSizes(
  params: Shape,
  indices: Shape,
  { batchDims, axis }: GatherAxes,
): Record<'batch' | 'outer' | 'size' | 'inner' | 'picks', number> {
  return {
    batch: sizeOf(params, 0, batchDims),
    outer: sizeOf(params, batchDims, axis),
    size: params[axis],
    inner: sizeOf(params, axis + 1),
    picks: sizeOf(indices, batchDims),
  }
}

/** Adds each gathered slice of `g` back where it came from. */
function ungather(g: Tensor, params: Shape, indices: Tensor, axes: GatherAxes): Tensor {
  const segmentSum = (data: Tensor, ids: Tensor, count: number): Tensor =>
    apply(UnsortedSegmentSum, [data, ids, setting(count)])
  if (axes.axis === 0) return segmentSum(g, indices, params[0])
  // The gathered axis goes next to the batch, and each batch item gets its own range of segments.
  const { batch, outer, size, inner, picks } = gatherSizes(params, indices.dims, axes)
  if (sizeOf(params) === 0) return fill(params, 0, g.dtype)
  const starts = apply(Range, [setting(0), setting(batch * size), setting(size)])
  const ids = add(reshape(indices, [batch, picks]), reshape(cast(starts, indices.dtype), [batch, 1]))
  const sums = segmentSum(transpose(reshape(g, [batch, outer, picks, inner]), [0, 2, 1, 3]), ids, batch * size)
  return reshape(transpose(reshape(sums, [batch, size, outer, inner]), [0, 2, 1, 3]), params)
}

const SCATTERED = tex`\operatorname{scatteradd}(#g, #1)`

export const GatherV2: Op<{ batch_dims: number }> = defineOp<{ batch_dims: number }>({
  name: 'GatherV2',
  inputs: { params: 'Tparams', indices: 'Tindices', axis: host('Taxis') },
  outputs: { output: 'Tparams' },
  types: { Tindices: INDEX, Taxis: INDEX },
  attrs: { batch_dims: { type: 'int', default: 0 } },
  shape(inputs, { batch_dims }) {
    const { batchDims, axis } = gatherAxes(inputs, batch_dims)
    return [inputs[0].dims.toSpliced(axis, 1, ...inputs[1].dims.slice(batchDims))]
  },
  kernel(inputs, [y], { batch_dims }) {
    const [params, indices] = inputs
    const { batch, outer, size, inner, picks } = gatherSizes(params.dims, indices.dims, gatherAxes(inputs, batch_dims))
    const operands = [shaped(params, [batch, outer, size, inner]), shaped(indices, [batch, picks])]
    launch(Kernel.Gather, operands, [shaped(y, [batch, outer, picks, inner])])
  },
  vjp: {
    params: (g, { inputs, attrs }) => ungather(g, inputs[0].dims, inputs[1], gatherAxes(inputs, attrs.batch_dims)),
  },
  jvp: 'linear',
  formula: linearFormula('#0[#1]', SCATTERED, null, null),
})

type TopK = { sorted: boolean; index_type: DType }

function lastAxes({ dims }: Tensor): GatherAxes {
  return { batchDims: dims.length - 1, axis: dims.length - 1 }
}

export const TopKV2: Op<TopK> = defineOp<TopK>({
  name: 'TopKV2',
  inputs: { input: 'T', k: host('Tk') },
  outputs: { values: 'T', indices: { type: 'index_type', auxiliary: true } },
  types: { T: NUMERIC, Tk: INDEX },
  attrs: { sorted: flag(true), index_type: indexType('int32') },
  shape([{ dims }, kInput]) {
    checkMinRank('the input', dims, 1)
    const k = countOf('k', kInput)
    if (k > dims.at(-1)!) throw invalid(`k is ${k}, but the last axis has only ${dims.at(-1)} elements.`)
    return [dims.with(-1, k), dims.with(-1, k)]
  },
  kernel: ([x], outputs) =>
    launch(
      Kernel.TopK,
      [shaped(x, asRows(x.dims))],
      outputs.map((y) => shaped(y, asRows(y.dims))),
    ),
  vjp: { input: (g, { inputs: [x], outputs: [, indices] }) => ungather(g, x.dims, indices, lastAxes(x)) },
  jvp: ([tangent], { outputs: [, indices] }) => [
    apply(GatherV2, [tangent!, indices, setting(-1)], { batch_dims: lastAxes(indices).batchDims }),
    null,
  ],
  formula: {
    forward: tex`\operatorname{topk}(#0, #1)`,
    backward: [tex`\operatorname{scatter}(#g, \text{top positions})`, null],
    tangent: tex`#t0[\text{top positions}]`,
  },
})

export const UnsortedSegmentSum: Op = defineOp({
  name: 'UnsortedSegmentSum',
  inputs: { data: 'T', segment_ids: 'Tindices', num_segments: host('Tnumsegments') },
  outputs: { output: 'T' },
  types: { T: NUMERIC, Tindices: INDEX, Tnumsegments: INDEX },
  shape([{ dims }, ids, count]) {
    checkShape('the segment ids, one for each row,', ids, dims.slice(0, ids.dims.length))
    return [[countOf('the number of segments', count), ...dims.slice(ids.dims.length)]]
  },
  kernel([data, ids], [y]) {
    const inner = sizeOf(y.dims, 1)
    const operands = [shaped(ids, [ids.size, 1]), shaped(data, [ids.size, inner])]
    launch(Kernel.ScatterNd, operands, [shaped(y, [y.dims[0], inner])], [1, BAD_INDEX.skipNegative])
  },
  vjp: {
    data(g, { inputs: [data, ids] }) {
      if (g.size === 0) return zerosLike(data)
      // A negative id dropped its row.
      const isKept = reshape(
        call(GreaterEqual, ids, 0),
        data.dims.map((_, axis) => ids.dims[axis] ?? 1),
      )
      return select(isKept, apply(GatherV2, [g, call(Maximum, ids, 0), setting(0)]), 0)
    },
  },
  jvp: 'linear',
  formula: linearFormula(tex`\operatorname{scatteradd}(#0, #1)`, '#g[#1]', null, null),
})

type Policy = { bad_indices_policy: string }

const POLICY: OpDefinition<Policy>['attrs'] = {
  bad_indices_policy: { type: 'string', default: '', allowed: ['', 'DEFAULT', 'ERROR', 'IGNORE'] },
}

/** The shape of the slices that coordinates, held along the last axis of `indices`, pick from a tensor. */
function slicesShape(dims: Shape, indices: Tensor): Shape {
  checkMinRank('the indices', indices.dims, 1)
  const depth = indices.dims.at(-1)!
  if (depth > dims.length) {
    throw invalid(`the last axis of the indices holds ${depth} coordinates, too many for shape ${formatShape(dims)}.`)
  }
  return [...indices.dims.slice(0, -1), ...dims.slice(depth)]
}

/** The three operands as the kernels take them. */
function byCoordinates(
  whole: Tensor,
  indices: Tensor,
  slices: Tensor,
): [whole: Operand, indices: Operand, slices: Operand] {
  const [count, depth] = asRows(indices.dims)
  const inner = sizeOf(whole.dims, depth)
  return [
    shaped(whole, [...whole.dims.slice(0, depth), inner]),
    shaped(indices, [count, depth]),
    shaped(slices, [count, inner]),
  ]
}

function scatter(
  y: Tensor,
  indices: Tensor,
  updates: Tensor,
  base: Tensor | undefined,
  adds: boolean,
  policy: Policy,
): void {
  const [target, ...operands] = byCoordinates(y, indices, updates)
  const onBadIndex = policy.bad_indices_policy === 'IGNORE' ? BAD_INDEX.skip : BAD_INDEX.refuse
  launch(
    Kernel.ScatterNd,
    base ? [...operands, shaped(base, target.dims)] : operands,
    [target],
    [Number(adds), onBadIndex],
  )
}

export const GatherNd: Op<Policy> = defineOp<Policy>({
  name: 'GatherNd',
  inputs: { params: 'Tparams', indices: 'Tindices' },
  outputs: { output: 'Tparams' },
  types: { Tindices: INDEX },
  attrs: POLICY,
  shape: ([params, indices]) => [slicesShape(params.dims, indices)],
  kernel([params, indices], [y], { bad_indices_policy }) {
    const [source, coordinates, slices] = byCoordinates(params, indices, y)
    launch(Kernel.GatherNd, [source, coordinates], [slices], [Number(bad_indices_policy === 'IGNORE')])
  },
  vjp: {
    params: (g, { inputs: [params, indices], attrs }) =>
      apply(ScatterNd, [indices, g, cast(setting(params.dims), indices.dtype)], attrs),
  },
  jvp: 'linear',
  formula: linearFormula('#0[#1]', SCATTERED, null),
})

export const ScatterNd: Op<Policy> = defineOp<Policy>({
  name: 'ScatterNd',
  inputs: { indices: 'Tindices', updates: 'T', shape: host('Tindices') },
  outputs: { output: 'T' },
  types: { Tindices: INDEX },
  attrs: POLICY,
  shape([indices, updates, shape]) {
    const dims = sizesOf('the shape', shape)
    checkShape('the updates', updates, slicesShape(dims, indices))
    return [dims]
  },
  kernel: ([indices, updates], [y], policy) => scatter(y, indices, updates, undefined, true, policy),
  vjp: { updates: (g, { inputs: [indices], attrs }) => apply(GatherNd, [g, indices], attrs) },
  jvp: 'linear',
  formula: linearFormula(tex`\operatorname{scatteradd}(#1, #0)`, null, '#g[#0]', null),
})

function tensorScatter(
  name: string,
  adds: boolean,
  tensor: VjpRule<Policy>,
  forward: string,
  backward: string,
): Op<Policy> {
  return defineOp<Policy>({
    name,
    inputs: { tensor: 'T', indices: 'Tindices', updates: 'T' },
    outputs: { output: 'T' },
    types: { Tindices: INDEX },
    attrs: POLICY,
    shape([{ dims }, indices, updates]) {
      checkShape('the updates', updates, slicesShape(dims, indices))
      return [dims]
    },
    kernel: ([base, indices, updates], [y], policy) => scatter(y, indices, updates, base, adds, policy),
    vjp: { tensor, updates: (g, { inputs: [, indices], attrs }) => apply(GatherNd, [g, indices], attrs) },
    jvp: 'linear',
    formula: linearFormula(forward, backward, null, '#g[#1]'),
  })
}

export const TensorScatterAdd: Op<Policy> = tensorScatter(
  'TensorScatterAdd',
  true,
  (g) => g,
  tex`#0 + \operatorname{scatteradd}(#2, #1)`,
  '#g',
)

export const TensorScatterUpdate: Op<Policy> = tensorScatter(
  'TensorScatterUpdate',
  false,
  (g, { inputs: [, indices, updates], attrs }) => apply(TensorScatterUpdate, [g, indices, zerosLike(updates)], attrs),
  tex`#0 \text{ with } #2 \text{ at } #1`,
  tex`#g \text{ with } 0 \text{ at } #1`,
)
