// The fixes for the classic ways to make a NaN or an Inf.
import type { OpCall } from '../../runtime/op.ts'
import type { Frozen } from '../journal.ts'
import { REARRANGEMENTS } from './op-families.ts'
import type { Past } from './past.ts'
import { spoken } from './wording.ts'

const SUMS = new Set([...REARRANGEMENTS, 'Sum', 'Mean'])
const ADDITIONS = new Set(['AddV2', 'Sum', ...REARRANGEMENTS])
const FLOAT16_LARGEST = 65504

function makerBehind(past: Past, tensor: Frozen, ops: ReadonlySet<string> = REARRANGEMENTS): string | undefined {
  return past.callOf(past.behind(tensor, ops))?.op.name
}

/** The names of the ops that take this result, directly or after sums. */
function usersOf(past: Past, result: Frozen): Set<string> {
  const reached = new Set([result.id])
  const names = new Set<string>()
  for (let time = past.timeOf(result) + 1; time < past.entries.length && !past.isDerivative(time); time++) {
    const entry = past.entries[time]
    if (entry.kind !== undefined || !entry.inputs.some(({ id }) => reached.has(id))) continue
    names.add(entry.op.name)
    if (ADDITIONS.has(entry.op.name)) reached.add(entry.outputs[0].id)
  }
  return names
}

function forLog(past: Past, { inputs: [x] }: OpCall): string {
  const maker = makerBehind(past, x)
  if (maker === 'Softmax') {
    return 'This is the log of a softmax, whose small probabilities round to 0. Use `logits.logSoftmax()`, or give the logits to `tf.losses.softmaxCrossEntropy`.'
  }
  const isComplement =
    maker === 'Sub' && makerBehind(past, past.callOf(past.behind(x, REARRANGEMENTS))!.inputs[1]) === 'Sigmoid'
  if (maker === 'Sigmoid' || isComplement) {
    return 'This is the log of a sigmoid, which rounds to 0 or 1. Use `tf.logSigmoid`, or give the logits to `tf.losses.sigmoidCrossEntropy`.'
  }
  if (makerBehind(past, x, SUMS) === 'Exp')
    return 'Use `logSumExp` or `logSoftmax`, which neither overflow nor underflow.'
  return 'Keep the argument positive, as in `x.maximum(1e-7).log()`, or learn its logarithm and use `exp` to get it.'
}

function forExp(past: Past, { outputs: [y] }: OpCall): string {
  const users = usersOf(past, y)
  if (users.has('Sum')) {
    return 'This is a hand-written softmax or log-sum-exp. Use `softmax`, `logSoftmax` or `logSumExp`, or subtract the largest element first.'
  }
  if (users.has('Log1p') || (users.has('AddV2') && users.has('Log'))) {
    return 'This is a hand-written softplus. Use `x.softplus()`, which does not overflow.'
  }
  if (users.has('AddV2') && (users.has('RealDiv') || users.has('Reciprocal'))) {
    return 'This looks like a hand-written sigmoid or tanh. Use `x.sigmoid()` or `x.tanh()`, which do not overflow.'
  }
  return 'Scale the inputs, or bound the argument, as in `x.minimum(80).exp()`, or stay with logarithms.'
}

function forRoot(past: Past, { inputs: [x] }: OpCall, value: number | undefined): string {
  if (value !== undefined && value < 0) {
    return 'Keep the argument above 0, as in `x.maximum(1e-12).sqrt()`. Rounding can make a difference of squares negative.'
  }
  const maker = makerBehind(past, x, SUMS)
  return maker === 'Square' || maker === 'SquaredDifference'
    ? 'A norm, distance or standard deviation has no derivative at 0. Add a little under the root, as in `x.square().sum(axis).add(1e-12).sqrt()`, or use the square without the root.'
    : 'Add a little under the root, as in `x.add(1e-12).sqrt()`.'
}

/** The fix for an op whose result or derivative is not finite at these operands. */
export function hintFor(past: Past, call: OpCall, operands: readonly number[] = []): string {
  switch (call.op.name) {
    case 'Log':
    case 'Log1p':
    case 'Xlogy':
      return forLog(past, call)
    case 'Exp':
    case 'Expm1':
      return forExp(past, call)
    case 'Sqrt':
    case 'Rsqrt':
      return forRoot(past, call, operands.at(0))
    case 'Acos':
    case 'Asin':
    case 'Atanh':
      return `Keep the argument of ${spoken(call)} strictly between -1 and 1, as in \`x.clipByValue(-1 + 1e-6, 1 - 1e-6)\`. Clipping to exactly ±1 is not enough.`
    case 'Acosh':
      return 'Keep the argument strictly above 1, as in `x.maximum(1 + 1e-6).acosh()`.'
    case 'Atan2':
      return 'The angle of the point (0, 0) has no derivative. Add a little to one coordinate.'
    case 'Cholesky':
    case 'MatrixInverse':
    case 'MatrixSolve':
      return 'The matrix is singular or not positive definite. Add a little to its diagonal, as in `m.add(tf.eye(n).mul(1e-6))`.'
    case 'CustomGradient':
      return 'Guard the divisions, logs and roots in its `gradFunc`.'
  }
  const divisor =
    call.op.name === 'Reciprocal' ? operands.at(0) : call.op.name === 'RealDiv' ? operands.at(1) : undefined
  if (divisor !== undefined && Math.abs(divisor) < 1e-12) {
    return 'Keep the divisor away from 0, as in `a.div(b.add(1e-8))` for a norm, deviation or count, or use `tf.divNoNan`.'
  }
  if (call.op.name === 'Pow' && operands[0] <= 0) {
    return 'Keep the base above 0, as in `x.maximum(1e-6).pow(p)`. For a square, use `x.square()`.'
  }
  if ([...call.inputs, ...call.outputs].some(({ dtype }) => dtype === 'float16')) {
    return `float16 ends at ${FLOAT16_LARGEST}. Do this part in float32 or bfloat16, or scale the values or the loss down.`
  }
  if (call.inputs.some(({ dims }) => dims.includes(0)))
    return 'The input is empty. Skip the step when nothing is selected.'
  return 'The values are too large for their dtype. Scale the inputs to about 1, or lower the learning rate or the initial weights.'
}
