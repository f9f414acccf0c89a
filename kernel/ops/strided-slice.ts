/** NumPy's slicing, as TensorFlow encodes it: one entry of begin, end and strides for each subscript, and bit masks. */
import type { Shape } from '../../shared/shape.ts'
import { apply } from '../runtime/dispatch.ts'
import { invalid } from '../runtime/errors.ts'
import { encode, setting } from '../runtime/leaves.ts'
import type { Op, OpDefinition } from '../runtime/op.ts'
import { defineOp } from '../runtime/registry.ts'
import { Tensor } from '../runtime/tensor.ts'
import { checkShape, listOf, sizesOf, upTo } from './shape-rules.ts'
import { host, INDEX, linearFormula, tex } from './signatures.ts'
import { block, copyBlock, dense, fillWith, type Layout, ZERO } from './strided.ts'

type Masks = Record<'begin_mask' | 'end_mask' | 'ellipsis_mask' | 'new_axis_mask' | 'shrink_axis_mask', number>

const MASK = { type: 'int', default: 0 } as const
const MASKS: OpDefinition<Masks>['attrs'] = {
  begin_mask: MASK,
  end_mask: MASK,
  ellipsis_mask: MASK,
  new_axis_mask: MASK,
  shrink_axis_mask: MASK,
}

interface Selection {
  /** How many elements are taken along each axis of the sliced tensor, and where they lie in it. */
  readonly counts: Shape
  readonly layout: Layout
  /** `counts` with new axes added and indexed ones removed. */
  readonly shape: Shape
}

function has(mask: number, entry: number): boolean {
  return entry < 32 && ((mask >>> entry) & 1) === 1
}

function select(dims: Shape, [beginInput, endInput, stepInput]: readonly Tensor[], masks: Masks): Selection {
  const begins = listOf('begin', beginInput)
  const ends = listOf('end', endInput, begins.length)
  const strides = listOf('strides', stepInput, begins.length)
  const entries = upTo(begins.length)
  if (entries.filter((entry) => has(masks.ellipsis_mask, entry)).length > 1)
    throw invalid('a slice can have only one "...".')
  const named = entries.filter((entry) => !has(masks.ellipsis_mask | masks.new_axis_mask, entry)).length
  if (named > dims.length)
    throw invalid(`the slice has ${named} subscripts, but the tensor has only ${dims.length} axes.`)

  const [starts, counts, steps, shape]: number[][] = [[], [], [], []]
  const take = (start: number, count: number, step: number, isKept: boolean = true): void => {
    starts.push(start)
    counts.push(count)
    steps.push(step)
    if (isKept) shape.push(count)
  }
  const takeWhole = (axes: number): void => {
    for (let taken = 0; taken < axes; taken++) take(0, dims[counts.length], 1)
  }
  for (const entry of entries) {
    const [size, step] = [dims[counts.length], strides[entry]]
    if (has(masks.ellipsis_mask, entry)) takeWhole(dims.length - named)
    else if (has(masks.new_axis_mask, entry)) shape.push(1)
    else if (step === 0) throw invalid(`the step along axis ${counts.length} cannot be 0.`)
    else if (has(masks.shrink_axis_mask, entry)) {
      const index = begins[entry]
      if (index < -size || index >= size)
        throw invalid(`there is no index ${index} along axis ${counts.length}, of size ${size}.`)
      take(index < 0 ? index + size : index, 1, 1, false)
    } else {
      const [first, last] = step > 0 ? [0, size] : [size - 1, -1]
      const clamp = (position: number): number =>
        Math.min(Math.max(position < 0 ? position + size : position, Math.min(first, last)), Math.max(first, last))
      const start = has(masks.begin_mask, entry) ? first : clamp(begins[entry])
      const stop = has(masks.end_mask, entry) ? last : clamp(ends[entry])
      take(start, Math.max(0, Math.ceil((stop - start) / step)), step)
    }
  }
  takeWhole(dims.length - counts.length)
  return { counts, layout: block(dims, starts, steps), shape }
}

const SUBSCRIPTS = { begin: host('Index'), end: host('Index'), strides: host('Index') }

/** The shape of a tensor as a setting in the dtype of `like`. */
function shapeSetting({ dims }: Tensor, like: Tensor): Tensor {
  return like.dtype === 'int32'
    ? setting(dims)
    : new Tensor([dims.length], like.dtype, encode(dims, like.dtype), like.home)
}

export const StridedSlice: Op<Masks> = defineOp<Masks>({
  name: 'StridedSlice',
  inputs: { input: 'T', ...SUBSCRIPTS },
  outputs: { output: 'T' },
  types: { Index: INDEX },
  attrs: MASKS,
  shape: ([x, ...subscripts], masks) => [select(x.dims, subscripts, masks).shape],
  kernel([x, ...subscripts], [y], masks) {
    const { counts, layout } = select(x.dims, subscripts, masks)
    copyBlock(counts, x, layout, y)
  },
  vjp: {
    input: (g, { inputs: [x, ...subscripts], attrs }) =>
      apply(StridedSliceGrad, [shapeSetting(x, subscripts[0]), ...subscripts, g], attrs),
  },
  jvp: 'linear',
  formula: linearFormula(tex`\operatorname{slice}(#0)`, tex`\operatorname{pad}(#g)`, null, null, null),
})

export const StridedSliceGrad: Op<Masks> = defineOp<Masks>({
  name: 'StridedSliceGrad',
  inputs: { shape: host('Index'), ...SUBSCRIPTS, dy: 'T' },
  outputs: { output: 'T' },
  types: { Index: INDEX },
  attrs: MASKS,
  shape([shape, ...rest], masks) {
    const dims = sizesOf('the shape', shape)
    checkShape('dy', rest[3], select(dims, rest, masks).shape)
    return [dims]
  },
  kernel([, ...rest], [y], masks) {
    const { counts, layout } = select(y.dims, rest, masks)
    fillWith(ZERO[y.dtype], y)
    copyBlock(counts, rest[3], dense(counts), y, layout)
  },
  vjp: { dy: (g, { inputs, attrs }) => apply(StridedSlice, [g, ...inputs.slice(1, 4)], attrs) },
  jvp: 'linear',
  formula: linearFormula(tex`\operatorname{pad}(#4)`, null, null, null, null, tex`\operatorname{slice}(#g)`),
})
