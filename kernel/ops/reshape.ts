/** Ops that rearrange or repeat all the elements of one tensor. */
import { broadcastShapes, formatShape, sameShape, type Shape, sizeOf, stridesOf } from '../../shared/shape.ts'
import { apply } from '../runtime/dispatch.ts'
import { invalid } from '../runtime/errors.ts'
import type { Op, VjpRule } from '../runtime/op.ts'
import { defineOp } from '../runtime/registry.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { inverseOrder, reshape, sum, transpose, zerosLike } from './algebra.ts'
import { integerOf, listOf, normalizeAxes, normalizeAxis, sizesOf, upTo } from './shape-rules.ts'
import { host, INDEX, linearFormula, tex } from './signatures.ts'
import { block, copyBlock } from './strided.ts'

const reshapeBack: VjpRule = (g, { inputs: [x] }) => reshape(g, x.dims)
const RESHAPED = [tex`\operatorname{reshape}(#0)`, tex`\operatorname{reshape}(#g)`] as const

function resolveWildcard(wanted: readonly number[], size: number): Shape {
  const wildcard = wanted.indexOf(-1)
  const known = wildcard < 0 ? wanted : wanted.toSpliced(wildcard, 1)
  if (known.some((length) => length < 0)) {
    throw invalid(`the shape ${formatShape(wanted)} may have one -1, and no other negative size.`)
  }
  const knownSize = sizeOf(known)
  if (wildcard < 0) {
    if (knownSize === size) return wanted
    throw invalid(
      `the shape ${formatShape(wanted)} holds ${knownSize} elements, not ${size}. Write -1 for a size to have it worked out.`,
    )
  }
  if (size % knownSize === 0) return wanted.with(wildcard, size / knownSize)
  throw invalid(`${size} elements do not fit the shape ${formatShape(wanted)}: ${knownSize} does not divide ${size}.`)
}

export const Reshape: Op = defineOp({
  name: 'Reshape',
  inputs: { tensor: 'T', shape: host('Tshape') },
  outputs: { output: 'T' },
  types: { Tshape: INDEX },
  shape([x, shape]) {
    const wanted = listOf('the shape', shape)
    // With no elements to go by, TensorFlow works the -1 out from the sizes that are not zero.
    const isAmbiguous = x.size === 0 && wanted.includes(0) && wanted.includes(-1)
    if (!isAmbiguous) return [resolveWildcard(wanted, x.size)]
    const resolved = resolveWildcard(
      wanted.map((size) => size || 1),
      sizeOf(x.dims.filter(Boolean)),
    )
    return [resolved.map((size, axis) => wanted[axis] && size)]
  },
  kernel: 'view',
  vjp: { tensor: reshapeBack },
  jvp: 'linear',
  formula: linearFormula(...RESHAPED, null),
})

export const ExpandDims: Op = defineOp({
  name: 'ExpandDims',
  inputs: { input: 'T', dim: host('Tdim') },
  outputs: { output: 'T' },
  types: { Tdim: INDEX },
  shape: ([{ dims }, axis]) => [dims.toSpliced(normalizeAxis(integerOf('the axis', axis), dims.length + 1), 0, 1)],
  kernel: 'view',
  vjp: { input: reshapeBack },
  jvp: 'linear',
  formula: linearFormula(...RESHAPED, null),
})

export const Squeeze: Op<{ squeeze_dims: readonly number[] }> = defineOp<{ squeeze_dims: readonly number[] }>({
  name: 'Squeeze',
  inputs: { input: 'T' },
  outputs: { output: 'T' },
  attrs: { squeeze_dims: { type: 'list(int)', default: [] } },
  shape([{ dims }], { squeeze_dims }) {
    if (squeeze_dims.length === 0) return [dims.filter((size) => size !== 1)]
    const axes = squeeze_dims.map((axis) => normalizeAxis(axis, dims.length))
    const wide = axes.find((axis) => dims[axis] !== 1)
    if (wide !== undefined)
      throw invalid(`axis ${wide} has size ${dims[wide]}, and only an axis of size 1 can be removed.`)
    return [dims.filter((_, axis) => !axes.includes(axis))]
  },
  kernel: 'view',
  vjp: { input: reshapeBack },
  jvp: 'linear',
  formula: linearFormula(...RESHAPED),
})

function orderOf([{ dims }, perm]: readonly Tensor[]): number[] {
  const order = listOf('the order of axes', perm, dims.length).map((axis) => normalizeAxis(axis, dims.length))
  if (new Set(order).size < order.length) throw invalid(`the order ${formatShape(order)} must name each axis once.`)
  return order
}

export const Transpose: Op = defineOp({
  name: 'Transpose',
  inputs: { x: 'T', perm: host('Tperm') },
  outputs: { y: 'T' },
  types: { Tperm: INDEX },
  shape: (inputs) => [orderOf(inputs).map((axis) => inputs[0].dims[axis])],
  kernel(inputs, [y]) {
    const strides = stridesOf(inputs[0].dims)
    copyBlock(y.dims, inputs[0], { offset: 0, strides: orderOf(inputs).map((axis) => strides[axis]) }, y)
  },
  vjp: { x: (g, { inputs }) => transpose(g, inverseOrder(orderOf(inputs))) },
  jvp: 'linear',
  formula: linearFormula(tex`\operatorname{transpose}(#0)`, tex`\operatorname{transpose}^{-1}(#g)`, null),
})

export const BroadcastTo: Op = defineOp({
  name: 'BroadcastTo',
  inputs: { input: 'T', shape: host('Tidx') },
  outputs: { output: 'T' },
  types: { Tidx: INDEX },
  shape([{ dims }, shape]) {
    const wanted = sizesOf('the shape', shape)
    const result = broadcastShapes(dims, wanted)
    if (result !== undefined && sameShape(result, wanted)) return [wanted]
    throw invalid(
      `${formatShape(dims)} does not broadcast to ${formatShape(wanted)}: counted from the last axis, each size must be the same or 1.`,
    )
  },
  kernel([x], [y]) {
    const added = y.dims.length - x.dims.length
    const own = stridesOf(x.dims)
    const strides = y.dims.map((_, axis) => (axis < added || x.dims[axis - added] === 1 ? 0 : own[axis - added]))
    copyBlock(y.dims, x, { offset: 0, strides }, y)
  },
  broadcasts: true,
  vjp: { input: (g) => g },
  jvp: 'linear',
  formula: linearFormula(tex`\operatorname{broadcast}(#0)`, '#g', null),
})

/** The output's shape with each axis split in two: which repeat, and where in it. */
function tiledShape([{ dims }, multiples]: readonly Tensor[]): number[] {
  return sizesOf('the multiples', multiples, dims.length).flatMap((repeats, axis) => [repeats, dims[axis]])
}

export const Tile: Op = defineOp({
  name: 'Tile',
  inputs: { input: 'T', multiples: host('Tmultiples') },
  outputs: { output: 'T' },
  types: { Tmultiples: INDEX },
  shape(inputs) {
    const split = tiledShape(inputs)
    return [inputs[0].dims.map((size, axis) => size * split[2 * axis])]
  },
  kernel(inputs, [y]) {
    const strides = stridesOf(inputs[0].dims).flatMap((stride) => [0, stride])
    copyBlock(tiledShape(inputs), inputs[0], { offset: 0, strides }, y)
  },
  vjp: {
    input(g, { inputs }) {
      if (g.size === 0) return zerosLike(inputs[0])
      // Axes of size 1 are left out, or twice the rank could be over the limit.
      const split = tiledShape(inputs)
      const kept = upTo(split.length).filter((axis) => split[axis] !== 1)
      const repeats = upTo(kept.length).filter((place) => kept[place] % 2 === 0)
      const tiles = reshape(
        g,
        kept.map((axis) => split[axis]),
      )
      return reshape(sum(tiles, repeats), inputs[0].dims)
    },
  },
  jvp: 'linear',
  formula: linearFormula(tex`\operatorname{tile}(#0)`, tex`\sum_\text{tiles} #g`, null),
})

function reversedAxes([{ dims }, axes]: readonly Tensor[]): number[] {
  return normalizeAxes(listOf('the axes', axes), dims.length)
}

export const ReverseV2: Op = defineOp({
  name: 'ReverseV2',
  inputs: { tensor: 'T', axis: host('Tidx') },
  outputs: { output: 'T' },
  types: { Tidx: INDEX },
  shape(inputs) {
    reversedAxes(inputs)
    return [inputs[0].dims]
  },
  kernel(inputs, [y]) {
    const axes = reversedAxes(inputs)
    const steps = y.dims.map((_, axis) => (axes.includes(axis) ? -1 : 1))
    const begin = y.dims.map((size, axis) => (axes.includes(axis) ? size - 1 : 0))
    copyBlock(y.dims, inputs[0], block(y.dims, begin, steps), y)
  },
  vjp: { tensor: (g, { inputs: [, axes] }) => apply(ReverseV2, [g, axes]) },
  jvp: 'linear',
  formula: linearFormula(tex`\operatorname{reverse}(#0)`, tex`\operatorname{reverse}(#g)`, null),
})
