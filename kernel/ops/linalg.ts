/** Factorisations and solvers. Each works on a batch of square matrices. */
import { formatShape, type Shape, sizeOf } from '../../shared/shape.ts'
import { apply } from '../runtime/dispatch.ts'
import { invalid } from '../runtime/errors.ts'
import { setting } from '../runtime/leaves.ts'
import { Kernel } from '../runtime/native/enums.ts'
import { launch, type Operand, shaped } from '../runtime/native/launch.ts'
import type { Attrs, Op, OpCall, OpDefinition } from '../runtime/op.ts'
import { defineOp } from '../runtime/registry.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { add, addPresent, broadcastTo, matMul, mul, neg, reshape, sub, sum, transpose } from './algebra.ts'
import { broadcastOrThrow, checkMinRank, checkShape, upTo } from './shape-rules.ts'
import { flag, FLOAT, tex } from './signatures.ts'
import { MatrixBandPart } from './slice.ts'

function squareShape({ dims }: Tensor): Shape {
  checkMinRank('the matrix', dims, 2)
  if (dims.at(-1) !== dims.at(-2)) throw invalid(`the matrix must be square, but has shape ${formatShape(dims)}.`)
  return dims
}

function batched(x: Tensor): Operand {
  return shaped(x, [sizeOf(x.dims, 0, x.dims.length - 2), ...x.dims.slice(-2)])
}

function transposed(x: Tensor): Tensor {
  const rank = x.dims.length
  return transpose(x, [...upTo(rank - 2), rank - 1, rank - 2])
}

function band(x: Tensor, lower: number, upper: number): Tensor {
  return apply(MatrixBandPart, [x, setting(lower), setting(upper)])
}

const ONE_MATRIX = { inputs: { input: 'T' }, outputs: { output: 'T' }, types: { T: FLOAT } }
const SYSTEM = { inputs: { matrix: 'T', rhs: 'T' }, outputs: { output: 'T' }, types: { T: FLOAT } }

/** Φ in Murray, "Differentiation of the Cholesky decomposition" (2016): the lower triangle, with its diagonal halved. */
function phi(x: Tensor): Tensor {
  return sub(band(x, -1, 0), mul(band(x, 0, 0), 0.5))
}

function symmetrized(x: Tensor): Tensor {
  return mul(add(x, transposed(x)), 0.5)
}

/** L⁻¹ X L⁻ᵀ for a symmetric X, or L⁻ᵀ X L⁻¹ with `adjoint`. */
function solveBothSides(factor: Tensor, x: Tensor, adjoint: boolean): Tensor {
  const solve = (rhs: Tensor): Tensor => apply(MatrixTriangularSolve, [factor, rhs], { adjoint })
  return solve(transposed(solve(x)))
}

// The input counts as symmetric, so its gradient is too.
export const Cholesky: Op = defineOp({
  name: 'Cholesky',
  ...ONE_MATRIX,
  shape: ([x]) => [squareShape(x)],
  kernel: (inputs, outputs) => launch(Kernel.Cholesky, inputs.map(batched), outputs.map(batched)),
  vjp: { input: (g, { outputs: [factor] }) => solveBothSides(factor, symmetrized(phi(matMul(factor, g, true))), true) },
  jvp: ([tangent], { outputs: [factor] }) => [
    matMul(factor, phi(solveBothSides(factor, symmetrized(tangent!), false))),
  ],
  formula: {
    forward: tex`\operatorname{cholesky}(#0)`,
    backward: [tex`#y^{-\top} \operatorname{sym}\!\left(\Phi(#y^\top #g)\right) #y^{-1}`],
    tangent: tex`#y \, \Phi(#y^{-1} #t0 \, #y^{-\top})`,
  },
})

type Adjoint = { adjoint: boolean }

/** The derivatives of x = A⁻¹b, of which `read` gives the part of A that counts. */
function solverDerivatives<A extends Adjoint & Attrs>(
  read: (matrix: Tensor, attrs: A) => Tensor,
): Pick<OpDefinition<A>, 'vjp' | 'jvp' | 'formula'> {
  const solve = ({ op, inputs, attrs }: OpCall<A>, rhs: Tensor, adjoint: boolean): Tensor =>
    apply(op, [inputs[0], rhs], { ...attrs, adjoint })
  return {
    vjp([g], call, [needsMatrix]) {
      const {
        outputs: [x],
        attrs,
      } = call
      const byRhs = solve(call, g, !attrs.adjoint)
      if (!needsMatrix) return [null, byRhs]
      return [read(neg(attrs.adjoint ? matMul(x, byRhs, false, true) : matMul(byRhs, x, false, true)), attrs), byRhs]
    },
    jvp([matrix, rhs], call) {
      const {
        outputs: [x],
        attrs,
      } = call
      const residual = addPresent(rhs, matrix && neg(matMul(read(matrix, attrs), x, attrs.adjoint)))!
      return [broadcastTo(solve(call, residual, attrs.adjoint), x.dims)]
    },
    formula: {
      forward: '#0^{-1} #1',
      backward: [tex`-#0^{-\top} #g \, #y^\top`, tex`#0^{-\top} #g`],
      tangent: tex`#0^{-1} (#t1 - #t0 \, #y)`,
    },
  }
}

export const MatrixSolve: Op<Adjoint> = defineOp<Adjoint>({
  name: 'MatrixSolve',
  ...SYSTEM,
  attrs: { adjoint: flag() },
  shape([matrix, rhs]) {
    checkShape('the right-hand side', rhs, squareShape(matrix).with(-1, rhs.dims.length < 2 ? 1 : rhs.dims.at(-1)!))
    return [rhs.dims]
  },
  kernel: (inputs, outputs, { adjoint }) =>
    launch(Kernel.Solve, inputs.map(batched), outputs.map(batched), [Number(adjoint)]),
  ...solverDerivatives<Adjoint>((matrix) => matrix),
})

type Triangle = Adjoint & { lower: boolean }

export const MatrixTriangularSolve: Op<Triangle> = defineOp<Triangle>({
  name: 'MatrixTriangularSolve',
  ...SYSTEM,
  attrs: { lower: flag(true), adjoint: flag() },
  shape([matrix, rhs]) {
    const size = squareShape(matrix).at(-1)!
    checkMinRank('the right-hand side', rhs.dims, 2)
    checkShape('the right-hand side', rhs, rhs.dims.with(-2, size))
    return [[...broadcastOrThrow(matrix.dims.slice(0, -2), rhs.dims.slice(0, -2)), ...rhs.dims.slice(-2)]]
  },
  kernel: (inputs, outputs, { lower, adjoint }) =>
    launch(Kernel.TriangularSolve, inputs, outputs, [Number(lower), Number(adjoint)]),
  broadcasts: true,
  ...solverDerivatives<Triangle>((matrix, { lower }) => (lower ? band(matrix, -1, 0) : band(matrix, 0, -1))),
})

export const MatrixInverse: Op<Adjoint> = defineOp<Adjoint>({
  name: 'MatrixInverse',
  ...ONE_MATRIX,
  attrs: { adjoint: flag() },
  shape: ([x]) => [squareShape(x)],
  kernel: (inputs, outputs, { adjoint }) =>
    launch(Kernel.Solve, inputs.map(batched), outputs.map(batched), [Number(adjoint)]),
  vjp: {
    input: (g, { outputs: [y], attrs: { adjoint } }) => neg(matMul(y, matMul(g, y, adjoint, !adjoint), !adjoint)),
  },
  jvp: ([tangent], { outputs: [y], attrs }) => [neg(matMul(y, matMul(tangent!, y, attrs.adjoint)))],
  formula: { forward: '#0^{-1}', backward: [tex`-#y^\top #g \, #y^\top`], tangent: tex`-#y \, #t0 \, #y` },
})

/** As in TensorFlow, this goes through the inverse, so a singular matrix is refused. */
function cofactors({ inputs: [x], outputs: [determinant] }: OpCall): Tensor {
  return mul(reshape(determinant, [...determinant.dims, 1, 1]), apply(MatrixInverse, [x], { adjoint: true }))
}

export const MatrixDeterminant: Op = defineOp({
  name: 'MatrixDeterminant',
  ...ONE_MATRIX,
  shape: ([x]) => [squareShape(x).slice(0, -2)],
  kernel: ([x], [y]) => launch(Kernel.Determinant, [batched(x)], [shaped(y, [y.size])]),
  vjp: { input: (g, call) => mul(reshape(g, [...g.dims, 1, 1]), cofactors(call)) },
  jvp: ([tangent], call) => [sum(mul(tangent!, cofactors(call)), [-2, -1])],
  formula: {
    forward: tex`\det(#0)`,
    backward: [tex`#g \cdot #y \cdot #0^{-\top}`],
    tangent: tex`#y \cdot \operatorname{tr}(#0^{-1} #t0)`,
  },
})
