import { formatShape, type Shape, sizeOf, stridesOf } from '../../shared/shape.ts'
import { apply } from '../runtime/dispatch.ts'
import { invalid } from '../runtime/errors.ts'
import { Kernel, ReduceOp } from '../runtime/native/enums.ts'
import { launch, type Operand, shaped } from '../runtime/native/launch.ts'
import type { Op, OpCall } from '../runtime/op.ts'
import { defineOp } from '../runtime/registry.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { addPresent, broadcastTo, reshape } from './algebra.ts'
import { broadcastOrThrow } from './shape-rules.ts'
import { SIGNED, tex } from './signatures.ts'
import { copyBlock, dense, fillWith, type Layout, scratch, ZERO } from './strided.ts'

type Labels = readonly string[]

/** An equation with a letter for each axis of each "...". An axis that such a broadcast stretches has no label. */
interface Contraction {
  readonly operands: readonly Labels[]
  readonly result: Labels
  readonly sizes: ReadonlyMap<string, number>
}

const TERM = /^(\p{L}*)(\.\.\.)?(\p{L}*)$/u
/** Letters for the axes of "..." are taken from the CJK block, after any that the equation uses. */
const FIRST_SPARE_LETTER = 0x4e00

function parseTerm(term: string): { before: string[]; hasEllipsis: boolean; after: string[] } {
  const match = TERM.exec(term)
  if (match === null) throw invalid(`"${term}" in the equation must be letters, with at most one "...".`)
  return { before: Array.from(match[1]), hasEllipsis: match[2] !== undefined, after: Array.from(match[3]) }
}

function parse(equation: string, inputs: readonly Tensor[]): Contraction {
  const sides = equation.replace(/\s/g, '').split('->')
  const terms = sides[0].split(',').map(parseTerm)
  if (sides.length !== 2 || terms.length !== inputs.length || terms.length > 2) {
    throw invalid(
      `the equation "${equation}" must have one term for each of one or two inputs, then "->" and the result.`,
    )
  }
  const spans = terms.map(({ before, hasEllipsis, after }, index) => {
    const { dims } = inputs[index]
    const spare = dims.length - before.length - after.length
    if (spare === 0 || (hasEllipsis && spare > 0)) return dims.slice(before.length, before.length + spare)
    throw invalid(`"${sides[0].split(',')[index]}" does not name the ${dims.length} axes of ${formatShape(dims)}.`)
  })
  const batch = spans.reduce<Shape>((shape, span) => broadcastOrThrow(shape, span), [])
  const firstSpare = Math.max(FIRST_SPARE_LETTER, ...Array.from(equation, (letter) => letter.codePointAt(0)! + 1))
  const batchLabels = batch.map((_, axis) => String.fromCodePoint(firstSpare + axis))

  const sizes = new Map(batchLabels.map((label, axis) => [label, batch[axis]]))
  const operands = terms.map(({ before, after }, index) => {
    const labels = [...before, ...batchLabels.slice(batch.length - spans[index].length), ...after]
    return labels.filter((label, axis) => {
      const size = inputs[index].dims[axis]
      if (batchLabels.includes(label)) return size === sizes.get(label)
      if ((sizes.get(label) ?? size) !== size)
        throw invalid(`"${label}" has size ${sizes.get(label)} in one place and ${size} in another.`)
      sizes.set(label, size)
      return true
    })
  })
  const { before, hasEllipsis, after } = parseTerm(sides[1])
  if (!hasEllipsis && batch.length > 0)
    throw invalid('the inputs have axes under "...", so the result needs "..." too.')
  const result = [...before, ...batchLabels, ...after]
  const unknown = result.find((label) => !sizes.has(label))
  if (unknown !== undefined) throw invalid(`"${unknown}" is in the result, but in no input.`)
  return { operands, result, sizes }
}

function shapeOf(labels: Labels, { sizes }: Contraction): number[] {
  return labels.map((label) => sizes.get(label)!)
}

function distinct(labels: Labels): string[] {
  return [...new Set(labels)]
}

/** Walks a tensor with these labels in the order `along`. The strides of a repeated label add up to the diagonal's. */
function layoutAlong(labels: Labels, along: Labels, contraction: Contraction): Layout {
  const own = stridesOf(shapeOf(labels, contraction))
  return {
    offset: 0,
    strides: along.map((label) => own.reduce((sum, stride, axis) => (labels[axis] === label ? sum + stride : sum), 0)),
  }
}

/** The operand with just the axes `wanted`, in that order: diagonals are taken, and other axes summed out. */
function arrange(x: Operand, labels: Labels, wanted: Labels, contraction: Contraction): Operand {
  const order = distinct([...wanted, ...labels])
  if (order.join('') !== labels.join('')) {
    const moved = scratch(x.dtype, shapeOf(order, contraction))
    copyBlock(moved.dims, x, layoutAlong(labels, order, contraction), moved)
    x = moved
  }
  if (order.length === wanted.length) return x
  const summed = scratch(x.dtype, shapeOf(wanted, contraction))
  const rows = shaped(x, [summed.storage.length, sizeOf(shapeOf(order.slice(wanted.length), contraction))])
  launch(Kernel.Reduce, [rows], [summed], [ReduceOp.Sum, 1])
  return summed
}

/** Two operands contract as one batched matrix product. */
function multiply([a, b]: readonly Operand[], contraction: Contraction): [product: Operand, labels: Labels] {
  const [left, right] = contraction.operands
  const kept = distinct(contraction.result)
  const batch = kept.filter((label) => left.includes(label) && right.includes(label))
  const rows = kept.filter((label) => !right.includes(label))
  const columns = kept.filter((label) => !left.includes(label))
  const inner = distinct(left).filter((label) => right.includes(label) && !kept.includes(label))
  const merged = (groups: Labels[]): number[] => groups.map((group) => sizeOf(shapeOf(group, contraction)))
  const matrices = (x: Operand, labels: Labels, groups: Labels[]): Operand =>
    shaped(arrange(x, labels, groups.flat(), contraction), merged(groups))

  const product = scratch(a.dtype, merged([batch, rows, columns]))
  const factors = [matrices(a, left, [batch, rows, inner]), matrices(b, right, [batch, inner, columns])]
  launch(Kernel.MatMul, factors, [product], [0, 0])
  return [product, [...batch, ...rows, ...columns]]
}

function contract(inputs: readonly Tensor[], y: Tensor, contraction: Contraction): void {
  const kept = distinct(contraction.result)
  const [values, labels] =
    inputs.length === 2
      ? multiply(inputs, contraction)
      : [arrange(inputs[0], contraction.operands[0], kept, contraction), kept]
  // A label repeated in the result fills only the diagonal.
  if (kept.length < contraction.result.length) fillWith(ZERO[y.dtype], y)
  const shape = shapeOf(labels, contraction)
  copyBlock(shape, values, dense(shape), y, layoutAlong(contraction.result, labels, contraction))
}

function einsum(operands: readonly (readonly [Tensor, Labels])[], result: Labels): Tensor {
  const equation = `${operands.map(([, labels]) => labels.join('')).join(',')}->${result.join('')}`
  return apply(
    Einsum,
    operands.map(([tensor]) => tensor),
    { equation },
  )
}

/** The gradient of an operand is the same contraction, with that operand and the result swapped. */
function gradientOf(g: Tensor, { inputs, attrs }: OpCall<{ equation: string }>, index: number): Tensor {
  const contraction = parse(attrs.equation, inputs)
  const own = contraction.operands[index]
  const others = contraction.operands.flatMap((labels, other) =>
    other === index ? [] : [[reshape(inputs[other], shapeOf(labels, contraction)), labels] as const],
  )
  const sources = [[g, contraction.result] as const, ...others]
  const isShared = (label: string): boolean => sources.some(([, labels]) => labels.includes(label))
  if (own.every(isShared)) return reshape(einsum(sources, own), inputs[index].dims)

  // An axis that only this operand has was summed out, so the gradient is the same all along it.
  const labels = distinct(own)
  const shape = shapeOf(labels, contraction)
  const narrow = reshape(
    einsum(sources, labels.filter(isShared)),
    shape.map((size, axis) => (isShared(labels[axis]) ? size : 1)),
  )
  const wide = broadcastTo(narrow, shape)
  return reshape(labels.length < own.length ? einsum([[wide, labels]], own) : wide, inputs[index].dims)
}

export const Einsum: Op<{ equation: string }> = defineOp<{ equation: string }>({
  name: 'Einsum',
  inputs: { inputs: { type: 'T', count: 'N' } },
  outputs: { output: 'T' },
  types: { T: SIGNED },
  attrs: { equation: { type: 'string' } },
  shape(inputs, { equation }) {
    const contraction = parse(equation, inputs)
    return [shapeOf(contraction.result, contraction)]
  },
  kernel: (inputs, [y], { equation }) => contract(inputs, y, parse(equation, inputs)),
  vjp: { inputs: gradientOf },
  jvp: (tangents, { inputs, attrs }) => [
    addPresent(...tangents.map((tangent, index) => tangent && apply(Einsum, inputs.with(index, tangent), attrs))),
  ],
  formula: {
    forward: tex`\operatorname{einsum}(#{equation}, #0, \dots)`,
    backward: [tex`\operatorname{einsum}(#g, \text{the other operand})`],
    tangent: tex`\sum_\text{operands} \operatorname{einsum}(#{equation}, #t0, \dots)`,
  },
})
