/** Ops that join tensors along an axis, and their inverses. Each is the other's gradient. */
import { formatShape, type Shape, sizeOf } from '../../shared/shape.ts'
import { apply, dispatch } from '../runtime/dispatch.ts'
import { invalid } from '../runtime/errors.ts'
import { setting } from '../runtime/leaves.ts'
import type { Op } from '../runtime/op.ts'
import { defineOp } from '../runtime/registry.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { axisOf, commonShape, listOf, normalizeAxis } from './shape-rules.ts'
import { host, INDEX, linearFormula, tex } from './signatures.ts'
import { copyBlock, dense } from './strided.ts'

/** More parts than this would exhaust memory on the tensor objects alone. */
const MAX_PARTS = 1 << 22

/** Copies between a tensor and its parts. Seen as matrices with one row for each index before the axis, they lie side by side. */
function copyParts(whole: Tensor, parts: readonly Tensor[], axis: number, direction: 'join' | 'split'): void {
  if (whole.size === 0) return
  const rows = sizeOf(whole.dims, 0, axis)
  let offset = 0
  for (const part of parts) {
    const shape = [rows, part.size / rows]
    const place = { offset, strides: [whole.size / rows, 1] }
    if (direction === 'join') copyBlock(shape, part, dense(shape), whole, place)
    else copyBlock(shape, whole, place, part)
    offset += shape[1]
  }
}

function concatAxis(inputs: readonly Tensor[]): number {
  return axisOf([inputs[0], inputs.at(-1)!])
}

export const ConcatV2: Op = defineOp({
  name: 'ConcatV2',
  inputs: { values: { type: 'T', count: 'N' }, axis: host('Tidx') },
  outputs: { output: 'T' },
  types: { Tidx: INDEX },
  shape(inputs) {
    const axis = concatAxis(inputs)
    const first = inputs[0].dims
    let total = 0
    for (const { dims } of inputs.slice(0, -1)) {
      if (dims.length !== first.length || dims.some((size, other) => other !== axis && size !== first[other])) {
        throw invalid(
          `${formatShape(first)} and ${formatShape(dims)} may differ only along axis ${axis}, where they are joined.`,
        )
      }
      total += dims[axis]
    }
    return [first.with(axis, total)]
  },
  kernel: (inputs, [y]) => copyParts(y, inputs.slice(0, -1), concatAxis(inputs), 'join'),
  vjp([g], { inputs }) {
    const axis = concatAxis(inputs)
    const sizes = inputs.slice(0, -1).map(({ dims }) => dims[axis])
    return [...dispatch(SplitV, [g, setting(sizes), setting(axis)], { num_split: sizes.length }), null]
  },
  jvp: 'linear',
  formula: linearFormula(tex`\operatorname{concat}(\dots, #0, \dots)`, tex`\operatorname{part}(#g)`, null),
})

type SplitAttrs = { num_split: number }
const PARTS = { output: { type: 'T', count: 'num_split' } }

function checkPartCount(count: number): void {
  if (count < 1 || count > MAX_PARTS)
    throw invalid(`the number of parts must be from 1 to ${MAX_PARTS}, but is ${count}.`)
}

export const Split: Op<SplitAttrs> = defineOp<SplitAttrs>({
  name: 'Split',
  inputs: { split_dim: host('int32'), value: 'T' },
  outputs: PARTS,
  attrs: { num_split: { type: 'int' } },
  shape([splitDim, x], { num_split }) {
    checkPartCount(num_split)
    const axis = axisOf([x, splitDim])
    if (x.dims[axis] % num_split !== 0) {
      throw invalid(
        `axis ${axis} has size ${x.dims[axis]}, which has no ${num_split} equal parts. List the sizes instead.`,
      )
    }
    const part = x.dims.with(axis, x.dims[axis] / num_split)
    return Array.from({ length: num_split }, () => part)
  },
  kernel: ([axis, x], outputs) => copyParts(x, outputs, axisOf([x, axis]), 'split'),
  vjp: (cotangents, { inputs: [axis] }) => [null, apply(ConcatV2, [...cotangents, axis])],
  jvp: 'linear',
  formula: linearFormula(tex`\operatorname{split}(#1)`, null, tex`\operatorname{concat}(\dots, #g, \dots)`),
})

function partSizes(given: readonly number[], total: number): readonly number[] {
  const wildcard = given.indexOf(-1)
  const known = given.reduce((sum, size, index) => (index === wildcard ? sum : sum + size), 0)
  const sizes = wildcard < 0 ? given : given.with(wildcard, total - known)
  if (sizes.every((size) => size >= 0) && (wildcard >= 0 || known === total)) return sizes
  throw invalid(`the sizes ${formatShape(given)} must add up to ${total}, the size of the axis. One of them may be -1.`)
}

export const SplitV: Op<SplitAttrs> = defineOp<SplitAttrs>({
  name: 'SplitV',
  inputs: { value: 'T', size_splits: host('Tlen'), split_dim: host('int32') },
  outputs: PARTS,
  types: { Tlen: INDEX },
  attrs: { num_split: { type: 'int' } },
  shape([x, sizes, splitDim], { num_split }) {
    checkPartCount(num_split)
    const axis = axisOf([x, splitDim])
    return partSizes(listOf('the sizes', sizes, num_split), x.dims[axis]).map((size) => x.dims.with(axis, size))
  },
  kernel: ([x, , axis], outputs) => copyParts(x, outputs, axisOf([x, axis]), 'split'),
  vjp: (cotangents, { inputs: [, , axis] }) => [apply(ConcatV2, [...cotangents, axis]), null, null],
  jvp: 'linear',
  formula: linearFormula(tex`\operatorname{split}(#0)`, tex`\operatorname{concat}(\dots, #g, \dots)`, null, null),
})

export const Pack: Op<{ axis: number }> = defineOp<{ axis: number }>({
  name: 'Pack',
  inputs: { values: { type: 'T', count: 'N' } },
  outputs: { output: 'T' },
  attrs: { axis: { type: 'int', default: 0 } },
  shape(inputs, { axis }) {
    const dims = commonShape(inputs)
    return [dims.toSpliced(normalizeAxis(axis, dims.length + 1), 0, inputs.length)]
  },
  kernel: (inputs, [y], { axis }) => copyParts(y, inputs, normalizeAxis(axis, y.dims.length), 'join'),
  vjp: ([g], { inputs, attrs }) => dispatch(Unpack, [g], { num: inputs.length, axis: attrs.axis }),
  jvp: 'linear',
  formula: linearFormula(tex`\operatorname{stack}(\dots, #0, \dots)`, tex`\operatorname{part}(#g)`),
})

export const Unpack: Op<{ num: number; axis: number }> = defineOp<{ num: number; axis: number }>({
  name: 'Unpack',
  inputs: { value: 'T' },
  outputs: { output: { type: 'T', count: 'num' } },
  attrs: { num: { type: 'int' }, axis: { type: 'int', default: 0 } },
  shape([{ dims }], attrs) {
    const axis = normalizeAxis(attrs.axis, dims.length)
    if (dims[axis] !== attrs.num) throw invalid(`num is ${attrs.num}, but axis ${axis} has size ${dims[axis]}.`)
    if (attrs.num > 0) checkPartCount(attrs.num)
    const part: Shape = dims.toSpliced(axis, 1)
    return Array.from({ length: attrs.num }, () => part)
  },
  kernel: ([x], outputs, { axis }) => copyParts(x, outputs, normalizeAxis(axis, x.dims.length), 'split'),
  vjp: (cotangents, { attrs }) => [apply(Pack, cotangents, { axis: attrs.axis })],
  jvp: 'linear',
  formula: linearFormula(tex`\operatorname{unstack}(#0)`, tex`\operatorname{stack}(\dots, #g, \dots)`),
})
