import { apply } from '../runtime/dispatch.ts'
import { Kernel, ReduceOp } from '../runtime/native/enums.ts'
import { launch, shaped } from '../runtime/native/launch.ts'
import type { Op, OpCall, OpDefinition } from '../runtime/op.ts'
import { defineOp } from '../runtime/registry.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { add, embed, mul, slice } from './algebra.ts'
import { around, axisOf } from './shape-rules.ts'
import { flag, host, INDEX, linearFormula, NUMERIC, tex } from './signatures.ts'

type Scan = { exclusive: boolean; reverse: boolean }

function scan(name: string, code: number, derivatives: Pick<OpDefinition<Scan>, 'vjp' | 'jvp' | 'formula'>): Op<Scan> {
  return defineOp<Scan>({
    name,
    inputs: { x: 'T', axis: host('Tidx') },
    outputs: { out: 'T' },
    types: { T: NUMERIC, Tidx: INDEX },
    attrs: { exclusive: flag(), reverse: flag() },
    shape(inputs) {
      axisOf(inputs)
      return [inputs[0].dims]
    },
    kernel(inputs, [y], { exclusive, reverse }) {
      const dims = around(y.dims, axisOf(inputs))
      launch(Kernel.Scan, [shaped(inputs[0], dims)], [shaped(y, dims)], [code, Number(exclusive), Number(reverse)])
    },
    ...derivatives,
  })
}

export const Cumsum: Op<Scan> = scan('Cumsum', ReduceOp.Sum, {
  vjp: { x: (g, { inputs: [, axis], attrs }) => apply(Cumsum, [g, axis], { ...attrs, reverse: !attrs.reverse }) },
  jvp: 'linear',
  formula: linearFormula(tex`\sum_{j \text{ before } i} #0_j`, tex`\sum_{j \text{ after } i} #g_j`, null),
})

/** Moves the elements along an axis, toward its end if `by` is positive, and fills the gap with zeros. */
function shift(x: Tensor, axis: number, by: number): Tensor {
  const gap = Math.min(Math.abs(by), x.dims[axis])
  const at = (position: number): number[] => x.dims.map((_, other) => (other === axis ? position : 0))
  const kept = slice(x, at(by > 0 ? 0 : gap), x.dims.with(axis, x.dims[axis] - gap))
  return embed(kept, at(by > 0 ? gap : 0), x.dims)
}

/** Solves s[i] = term[i] + factor[i] · s[i - direction], doubling the distance covered in each round. */
function recurrence(factor: Tensor, term: Tensor, axis: number, direction: number): Tensor {
  for (let reach = 1; reach < term.dims[axis]; reach *= 2) {
    term = add(term, mul(factor, shift(term, axis, reach * direction)))
    factor = mul(factor, shift(factor, axis, reach * direction))
  }
  return term
}

function productBefore({ inputs, outputs, attrs }: OpCall<Scan>): Tensor {
  return attrs.exclusive ? outputs[0] : apply(Cumprod, inputs, { ...attrs, exclusive: true })
}

// TensorFlow divides by x, which is wrong where x is zero. These rules only multiply and add.
export const Cumprod: Op<Scan> = scan('Cumprod', ReduceOp.Prod, {
  vjp: {
    x(g, call) {
      const [axis, back] = [axisOf(call.inputs), call.attrs.reverse ? 1 : -1]
      const arriving = call.attrs.exclusive ? shift(g, axis, back) : g
      return mul(productBefore(call), recurrence(shift(call.inputs[0], axis, back), arriving, axis, back))
    },
  },
  jvp([tangent], call) {
    const [axis, onward] = [axisOf(call.inputs), call.attrs.reverse ? -1 : 1]
    const inclusive = recurrence(call.inputs[0], mul(productBefore(call), tangent!), axis, onward)
    return [call.attrs.exclusive ? shift(inclusive, axis, onward) : inclusive]
  },
  formula: {
    forward: tex`\prod_{j \text{ before } i} #0_j`,
    backward: [tex`\sum_{k \text{ after } i} #g_k \prod_{j \text{ before } k,\, j \ne i} #0_j`, null],
    tangent: tex`\sum_{k \text{ before } i} #t0_k \prod_{j \text{ before } i,\, j \ne k} #0_j`,
  },
})
