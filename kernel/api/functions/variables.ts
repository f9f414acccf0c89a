import type { DType } from '../../../shared/dtype.ts'
import { Reason } from '../../../shared/recording/placement.ts'
import { copyTo } from '../../runtime/dispatch.ts'
import { currentDevice } from '../../runtime/placement.ts'
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import { Tensor } from '../../runtime/tensor.ts'
import { Variable } from '../../runtime/variable.ts'
import { badArgument, checkDType } from '../arguments.ts'
import { fromValues } from '../conversion.ts'
import { rememberVariable } from '../named-variables.ts'
import { inDType, type Operand } from '../operands.ts'

/**
 * A variable: a tensor whose elements can be replaced, on the current device. Tapes watch trainable variables by
 * themselves, and optimizers update them. Names label the debugger's views and may repeat.
 */
export function variable<R extends Rank = AnyRank>(
  initialValue: Operand<R>,
  trainable: boolean = true,
  name?: string,
  dtype?: DType,
): Variable<R> {
  if (typeof trainable !== 'boolean') {
    throw badArgument('variable', 'trainable', "true or false, as in tf.variable(initial, true, 'w')", trainable)
  }
  if (name != null && typeof name !== 'string') throw badArgument('variable', 'the name', 'a string', name)
  if (dtype != null) checkDType('variable', dtype)
  const given = initialValue instanceof Tensor ? initialValue : fromValues('variable', initialValue, undefined, dtype)
  const initial = inDType(given, dtype ?? given.dtype)
  const placed = initial.home === currentDevice() ? initial : copyTo(currentDevice(), initial, Reason.Variable)
  const made = new Variable<R>(placed, trainable, name || undefined)
  rememberVariable(made)
  return made
}
