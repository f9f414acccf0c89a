// Pieces of neural networks that are functions, with no variables of their own.
import { broadcastShapes, formatShape, sameShape } from '../../../shared/shape.ts'
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import { type Tensor, type Tensor2D, typeOf } from '../../runtime/tensor.ts'
import { badArgument, badCall, checkFinite, checkInteger, checkRank, checkSameShape, checkShape } from '../arguments.ts'
import { type Operand, promoteToFloats, toFloats, toTensor } from '../operands.ts'
import { sigmoid } from './activations.ts'
import { add, div, mul, pow, sub } from './arithmetic.ts'
import { clone } from './identity.ts'
import { concat, split } from './joining.ts'
import { greaterEqual, where } from './logic.ts'
import { rsqrt, square, tanh } from './math.ts'
import { pad } from './padding.ts'
import { avgPool } from './pooling.ts'
import { matMul } from './products.ts'
import { randomUniform } from './random.ts'
import { reshape } from './shaping.ts'

function checkBroadcastsTo(caller: string, role: string, dims: readonly number[], x: Tensor): void {
  if (sameShape(broadcastShapes(x.dims, dims) ?? [-1], x.dims)) return
  throw badCall(caller, `${role} has shape ${formatShape(dims)}, which does not broadcast to x, ${typeOf(x)}.`)
}

/**
 * Zeroes each element with probability `rate`, and scales the others up to keep the mean. Along an axis where
 * `noiseShape` has size 1, elements are dropped together.
 */
export function dropout<R extends Rank = AnyRank>(
  x: Operand<R>,
  rate: number,
  noiseShape?: readonly (number | null)[] | null,
  seed?: number | string | null,
): Tensor<R> {
  const values = toFloats('dropout', x)
  if (checkFinite('dropout', 'rate', rate) < 0 || rate >= 1) {
    throw badArgument('dropout', 'rate', 'at least 0 and below 1', rate)
  }
  const filledIn = Array.isArray(noiseShape)
    ? noiseShape.map((size: number | null, axis) => size ?? values.dims.at(axis - noiseShape.length))
    : noiseShape
  const dims = filledIn == null ? values.dims : checkShape('dropout', filledIn)
  checkBroadcastsTo('dropout', 'the noise', dims, values)
  if (rate === 0) return clone(values)
  const isKept = greaterEqual(randomUniform(dims, 0, 1, 'float32', seed), rate)
  return mul(values, where(isKept, toTensor('dropout', 1 / (1 - rate), values.dtype), 0))
}

/** (x − mean) / √(variance + varianceEpsilon) × scale + offset. The statistics broadcast to `x`. */
export function batchNorm<R extends Rank = AnyRank>(
  x: Operand<R>,
  mean: Operand,
  variance: Operand,
  offset?: Operand | null,
  scale?: Operand | null,
  varianceEpsilon?: number | null,
): Tensor<R> {
  const values = toFloats('batchNorm', x)
  const fitted = (role: string, operand: Operand): Tensor => {
    const parameter = toTensor('batchNorm', operand, values.dtype)
    checkBroadcastsTo('batchNorm', role, parameter.dims, values)
    return parameter
  }
  const epsilon = checkFinite('batchNorm', 'varianceEpsilon', varianceEpsilon ?? 0.001)
  const inverse = rsqrt(add(fitted('variance', variance), epsilon))
  const factor = scale == null ? inverse : mul(inverse, fitted('scale', scale))
  const normalized = mul(sub(values, fitted('mean', mean)), factor)
  return offset == null ? normalized : add(normalized, fitted('offset', offset))
}

/** Divides each element by (bias + alpha × the sum of squares of the channels within `depthRadius`) to the `beta`. */
export function localResponseNormalization<R extends Rank = AnyRank>(
  x: Operand<R>,
  depthRadius: number = 5,
  bias: number = 1,
  alpha: number = 1,
  beta: number = 0.5,
): Tensor<R> {
  const caller = 'localResponseNormalization'
  const values = toFloats(caller, x)
  checkRank(caller, 'x', values, [3, 4])
  const channels = values.dims.at(-1)!
  const radius = Math.min(checkInteger(caller, 'depthRadius', depthRadius), channels)
  const width = 2 * radius + 1
  const margins = [0, radius, 0].map((amount) => [amount, amount])
  const means = avgPool(pad(reshape(square(values), [-1, channels, 1]), margins), [1, width], 1, 'valid')
  const sums = mul(reshape(means, values.dims), checkFinite(caller, 'alpha', alpha) * width)
  return mul(values, pow(add(sums, checkFinite(caller, 'bias', bias)), -checkFinite(caller, 'beta', beta)))
}

/**
 * The average `v` moved toward `x` by 1 − decay. `zeroDebias` corrects for a start at 0, and needs the step, from 1.
 */
export function movingAverage<R extends Rank = AnyRank>(
  v: Operand<R>,
  x: Operand<R>,
  decay: Operand,
  step?: Operand | null,
  zeroDebias: boolean = true,
): Tensor<R> {
  const [average, latest, kept] = promoteToFloats('movingAverage', [v, x, decay])
  checkSameShape('movingAverage', 'v and x', average, latest)
  const change = mul(sub(latest, average), sub(1, kept))
  if (!zeroDebias) return add(average, change)
  if (step == null) throw badCall('movingAverage', 'pass the step, counting from 1, or turn zeroDebias off.')
  return add(average, div(change, sub(1, pow(kept, step))))
}

/**
 * One step of an LSTM, giving the next `[c, h]`. The kernel's columns are the input gate, candidate, forget and output
 * gates.
 */
export function basicLSTMCell(
  forgetBias: Operand,
  lstmKernel: Operand,
  lstmBias: Operand,
  data: Operand,
  c: Operand,
  h: Operand,
): [Tensor2D, Tensor2D] {
  const gates = add(matMul(concat([data, h], 1), lstmKernel), lstmBias)
  const [input, candidate, forget, output] = split(gates, 4, 1)
  const cell = add(mul(sigmoid(input), tanh(candidate)), mul(c, sigmoid(add(forget, forgetBias))))
  return [cell, mul(tanh(cell), sigmoid(output))]
}

/** One step of an LSTM cell: from the input and the state to the next `[c, h]`. */
export type LSTMCellFunc = (data: Tensor2D, c: Tensor2D, h: Tensor2D) => [Tensor2D, Tensor2D]

/** One step of stacked LSTM cells, each fed the output of the one before. It gives every cell's next `c`, then `h`. */
export function multiRNNCell(
  lstmCells: readonly LSTMCellFunc[],
  data: Operand,
  c: readonly Operand[],
  h: readonly Operand[],
): [Tensor2D[], Tensor2D[]] {
  const caller = 'multiRNNCell'
  if (![lstmCells, c, h].every((list) => Array.isArray(list) && list.length === lstmCells.length)) {
    throw badCall(caller, 'lstmCells, c and h must be arrays of one length.')
  }
  let input = toTensor(caller, data)
  const states = lstmCells.map((cell, index) => {
    const state = cell(input, toTensor(caller, c[index]), toTensor(caller, h[index]))
    input = state[1]
    return state
  })
  return [states.map((state) => state[0]), states.map((state) => state[1])]
}
