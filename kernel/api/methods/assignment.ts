import { Reason } from '../../../shared/recording/placement.ts'
import { isFloat } from '../../../shared/dtype.ts'
import { broadcastShapes, sameShape } from '../../../shared/shape.ts'
import { AddV2, Sub } from '../../ops/index.ts'
import { apply } from '../../runtime/dispatch.ts'
import { invalid } from '../../runtime/errors.ts'
import { withObservers } from '../../runtime/observers.ts'
import type { Op } from '../../runtime/op.ts'
import { onDevice } from '../../runtime/placement.ts'
import { typeOf } from '../../runtime/tensor.ts'
import { Variable } from '../../runtime/variable.ts'
import { type Operand, toTensor } from '../operands.ts'
import { installMethods } from './install.ts'

/** The ways to change a variable besides `assign`. */
export interface AssignmentMethods {
  /** Adds to the variable, on its own device. No gradient flows through this. */
  assignAdd(delta: Operand): this
  /** Subtracts from the variable, on its own device. No gradient flows through this. */
  assignSub(delta: Operand): this
}

function assignment(name: string, op: Op): (variable: Variable, delta: Operand) => Variable {
  const changed = (variable: Variable, given: Operand): Variable => {
    // A fraction stays float32 beside an integer variable, and so is refused rather than cut short.
    const isLossy = typeof given === 'number' && !Number.isInteger(given) && !isFloat(variable.dtype)
    const delta = toTensor(`Variable.${name}`, given, isLossy ? undefined : variable.dtype)
    if (variable.isUnevenWith(delta)) return variable.updateEach(delta, changed)
    const dims = broadcastShapes(variable.dims, delta.dims)
    if (delta.dtype !== variable.dtype || dims === undefined || !sameShape(dims, variable.dims)) {
      const fix = delta.dtype === variable.dtype ? 'Reshape or reduce it' : `Use cast('${variable.dtype}')`
      throw invalid(
        `${name}: ${typeOf(delta)} does not fit the variable "${variable.name}", which is ${typeOf(variable)}. ${fix}.`,
      )
    }
    return variable.assign(apply(op, [variable, delta]))
  }
  return (variable, delta) =>
    withObservers([], () => onDevice(variable.home, () => changed(variable, delta), Reason.Variable))
}

installMethods<AssignmentMethods>(Variable.prototype, {
  assignAdd: assignment('assignAdd', AddV2),
  assignSub: assignment('assignSub', Sub),
})
