/** Ops whose results are true or false. None passes a gradient. */
import type { DType } from '../../shared/dtype.ts'
import { broadcastShapes } from '../../shared/shape.ts'
import { Kernel, MapOp } from '../runtime/native/enums.ts'
import { launch } from '../runtime/native/launch.ts'
import type { Op } from '../runtime/op.ts'
import { defineOp } from '../runtime/registry.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { mapKernel } from './elementwise.ts'
import { broadcastShape } from './shape-rules.ts'
import { constantFormula, flag, FLOAT, NUMERIC, tex } from './signatures.ts'
import { fillWith, ONE, ZERO } from './strided.ts'

function predicate(name: keyof typeof MapOp, arity: 1 | 2, types: readonly DType[] | 'bool', forward: string): Op {
  const type = types === 'bool' ? types : 'T'
  return defineOp({
    name,
    inputs: arity === 1 ? { x: type } : { x: type, y: type },
    outputs: { [arity === 1 ? 'y' : 'z']: 'bool' },
    types: types === 'bool' ? undefined : { T: types },
    shape: broadcastShape,
    kernel: mapKernel(name),
    broadcasts: arity === 2,
    vjp: null,
    formula: constantFormula(forward),
  })
}

export const IsNan: Op = predicate('IsNan', 1, FLOAT, tex`\operatorname{isnan}(#0)`)
export const IsInf: Op = predicate('IsInf', 1, FLOAT, tex`|#0| = \infty`)
export const IsFinite: Op = predicate('IsFinite', 1, FLOAT, tex`|#0| < \infty`)
export const LogicalNot: Op = predicate('LogicalNot', 1, 'bool', tex`\lnot #0`)
export const LogicalAnd: Op = predicate('LogicalAnd', 2, 'bool', tex`#0 \land #1`)
export const LogicalOr: Op = predicate('LogicalOr', 2, 'bool', tex`#0 \lor #1`)
export const Less: Op = predicate('Less', 2, NUMERIC, '[#0 < #1]')
export const LessEqual: Op = predicate('LessEqual', 2, NUMERIC, tex`[#0 \le #1]`)
export const Greater: Op = predicate('Greater', 2, NUMERIC, '[#0 > #1]')
export const GreaterEqual: Op = predicate('GreaterEqual', 2, NUMERIC, tex`[#0 \ge #1]`)

type Equality = { incompatible_shape_error: boolean }

function clash([x, y]: readonly Tensor[]): boolean {
  return broadcastShapes(x.dims, y.dims) === undefined
}

/** On request, tensors whose shapes clash are simply unequal. */
function equality(name: 'Equal' | 'NotEqual', forward: string): Op<Equality> {
  return defineOp<Equality>({
    name,
    inputs: { x: 'T', y: 'T' },
    outputs: { z: 'bool' },
    attrs: { incompatible_shape_error: flag(true) },
    shape: (inputs, attrs) => (!attrs.incompatible_shape_error && clash(inputs) ? [[]] : broadcastShape(inputs)),
    kernel(inputs, outputs) {
      if (clash(inputs)) fillWith(name === 'Equal' ? ZERO.bool : ONE.bool, outputs[0])
      else launch(Kernel.Map, inputs, outputs, [MapOp[name]])
    },
    broadcasts: true,
    vjp: null,
    formula: constantFormula(forward),
  })
}

export const Equal: Op<Equality> = equality('Equal', '[#0 = #1]')
export const NotEqual: Op<Equality> = equality('NotEqual', tex`[#0 \ne #1]`)
