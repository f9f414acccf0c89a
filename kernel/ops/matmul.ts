import { invalid } from '../runtime/errors.ts'
import { Kernel } from '../runtime/native/enums.ts'
import { launch } from '../runtime/native/launch.ts'
import type { Op } from '../runtime/op.ts'
import { defineOp } from '../runtime/registry.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { matMul, reshape } from './algebra.ts'
import { asRows, broadcastOrThrow, checkMinRank, checkRank } from './shape-rules.ts'
import { bilinearFormula, flag, SIGNED, tex } from './signatures.ts'

/** The rows and columns of the product. */
function productShape({ dims: a }: Tensor, { dims: b }: Tensor, transposeA: boolean, transposeB: boolean): number[] {
  const [rows, inner] = [a[a.length - (transposeA ? 1 : 2)], a[a.length - (transposeA ? 2 : 1)]]
  const [innerOfB, columns] = [b[b.length - (transposeB ? 1 : 2)], b[b.length - (transposeB ? 2 : 1)]]
  if (inner === innerOfB) return [rows, columns]
  const fix =
    inner === columns
      ? 'Transposing the second would fit.'
      : rows === innerOfB
        ? 'Transposing the first would fit.'
        : rows === columns
          ? 'Swapping the two would fit.'
          : 'Check the sizes of the weights.'
  throw invalid(`the first matrix has ${inner} columns, but the second has ${innerOfB} rows. ${fix}`)
}

function byFirst(g: Tensor, b: Tensor, transposeA: boolean, transposeB: boolean): Tensor {
  return transposeA ? matMul(b, g, transposeB, true) : matMul(g, b, false, !transposeB)
}

function bySecond(g: Tensor, a: Tensor, transposeA: boolean, transposeB: boolean): Tensor {
  return transposeB ? matMul(g, a, true, transposeA) : matMul(a, g, !transposeA, false)
}

// With a transpose attr set, a placeholder stands for the operand as it enters the product.
const FORMULA = bilinearFormula(tex`#0 \, #1`, tex`#g \, #1^\top`, tex`#0^\top #g`)

type Transposes = { transpose_a: boolean; transpose_b: boolean }

export const MatMul: Op<Transposes> = defineOp<Transposes>({
  name: 'MatMul',
  inputs: { a: 'T', b: 'T' },
  outputs: { product: 'T' },
  types: { T: SIGNED },
  attrs: { transpose_a: flag(), transpose_b: flag() },
  shape([a, b], { transpose_a, transpose_b }) {
    checkRank('each operand', a.dims, 2, ' Reshape a vector to [1,n] or [n,1].')
    checkRank('each operand', b.dims, 2, ' Reshape a vector to [1,n] or [n,1].')
    return [productShape(a, b, transpose_a, transpose_b)]
  },
  kernel: (inputs, outputs, attrs) =>
    launch(Kernel.MatMul, inputs, outputs, [Number(attrs.transpose_a), Number(attrs.transpose_b)]),
  vjp: {
    a: (g, { inputs, attrs }) => byFirst(g, inputs[1], attrs.transpose_a, attrs.transpose_b),
    b: (g, { inputs, attrs }) => bySecond(g, inputs[0], attrs.transpose_a, attrs.transpose_b),
  },
  jvp: 'bilinear',
  formula: FORMULA,
})

type Adjoints = { adj_x: boolean; adj_y: boolean }

export const BatchMatMulV2: Op<Adjoints> = defineOp<Adjoints>({
  name: 'BatchMatMulV2',
  inputs: { x: 'T', y: 'T' },
  outputs: { output: 'T' },
  types: { T: SIGNED },
  attrs: { adj_x: flag(), adj_y: flag() },
  shape([x, y], { adj_x, adj_y }) {
    for (const { dims } of [x, y]) checkMinRank('each operand', dims, 2)
    return [[...broadcastOrThrow(x.dims.slice(0, -2), y.dims.slice(0, -2)), ...productShape(x, y, adj_x, adj_y)]]
  },
  kernel: (inputs, outputs, attrs) =>
    launch(Kernel.MatMul, inputs, outputs, [Number(attrs.adj_x), Number(attrs.adj_y)]),
  broadcasts: true,
  vjp: {
    x: (g, { inputs, attrs }) => byFirst(g, inputs[1], attrs.adj_x, attrs.adj_y),
    y(g, { inputs: [x, y], attrs }) {
      if (y.dims.length > 2 || attrs.adj_x) return bySecond(g, x, attrs.adj_x, attrs.adj_y)
      // Weights shared by the whole batch: one tall product sums over it, with no gradient for each item.
      return bySecond(reshape(g, asRows(g.dims)), reshape(x, asRows(x.dims)), false, attrs.adj_y)
    },
  },
  jvp: 'bilinear',
  formula: FORMULA,
})
