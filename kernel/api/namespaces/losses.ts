// `tf.losses`. Each takes the labels first, and by default gives the mean of its elements' losses.
import { broadcastShapes, sameShape, sizeOf } from '../../../shared/shape.ts'
import { SoftmaxCrossEntropyWithLogits, SparseSoftmaxCrossEntropyWithLogits } from '../../ops/index.ts'
import { apply } from '../../runtime/dispatch.ts'
import { type Tensor, typeOf } from '../../runtime/tensor.ts'
import { badArgument, badCall, checkFinite, checkSameShape } from '../arguments.ts'
import { relu, softplus } from '../functions/activations.ts'
import { add, divNoNan, minimum, mul, squaredDifference, sub } from '../functions/arithmetic.ts'
import { clone } from '../functions/identity.ts'
import { notEqual } from '../functions/logic.ts'
import { abs, log, neg } from '../functions/math.ts'
import { mean, sum } from '../functions/reductions.ts'
import { broadcastTo, reshape } from '../functions/shaping.ts'
import { inDType, type Operand, promoteToFloats, toFloats, toIndices } from '../operands.ts'
import { Reduction } from '../reduction.ts'

type Weights = Operand | null

function compared(caller: string, labels: Operand, predictions: Operand): Tensor[] {
  const pair = promoteToFloats(caller, [labels, predictions])
  checkSameShape(caller, 'the labels and the predictions', pair[0], pair[1])
  return pair
}

function reduced<T extends Tensor>(
  caller: string,
  losses: Tensor,
  weights: Weights | undefined,
  reduction: Reduction = Reduction.SUM_BY_NONZERO_WEIGHTS,
): T {
  if (typeof reduction !== 'number' || Reduction[reduction] === undefined) {
    throw badArgument(caller, 'reduction', 'a member of tf.Reduction, such as tf.Reduction.NONE', reduction)
  }
  if (weights == null) {
    if (reduction === Reduction.NONE) return losses as T
    return reduction === Reduction.SUM ? sum(losses) : mean(losses)
  }
  const [values, factors] = promoteToFloats(caller, [losses, weights])
  const dims = broadcastShapes(values.dims, factors.dims)
  if (dims === undefined || sizeOf(dims) !== values.size) {
    throw badCall(
      caller,
      `the weights, ${typeOf(factors)}, must broadcast to the losses, ${typeOf(values)}. Reshape the weights.`,
    )
  }
  const weighted = mul(values, factors)
  if (reduction === Reduction.NONE) return weighted as T
  if (reduction === Reduction.SUM) return sum(weighted)
  const spread = sameShape(factors.dims, dims) ? factors : broadcastTo(factors, dims)
  const total = reduction === Reduction.MEAN ? sum(spread) : inDType(sum(notEqual(spread, 0)), values.dtype)
  return divNoNan(sum(weighted), total)
}

/** Labels moved toward the uniform distribution over `classes`. */
function smoothed(caller: string, labels: Tensor, amount: number, classes: number): Tensor {
  if (!(checkFinite(caller, 'labelSmoothing', amount) >= 0 && amount <= 1)) {
    throw badArgument(caller, 'labelSmoothing', 'between 0 and 1', amount)
  }
  return amount === 0 ? labels : add(mul(labels, 1 - amount), amount / classes)
}

function classCount(caller: string, logits: Tensor): number {
  if (logits.rank === 0) throw badCall(caller, 'the logits need a last axis, with one score a class.')
  return logits.dims.at(-1)!
}

/** The fused ops take one batch axis, so any other number of them is flattened and then restored. */
function fusedCrossEntropy(logits: Tensor, labels: Tensor): Tensor {
  const isSparse = labels.rank < logits.rank
  const op = isSparse ? SparseSoftmaxCrossEntropyWithLogits : SoftmaxCrossEntropyWithLogits
  if (logits.rank === 2) return apply(op, [logits, labels])
  const batch = logits.dims.slice(0, -1)
  const rows = [sizeOf(batch), logits.dims.at(-1)!]
  return reshape(apply(op, [reshape(logits, rows), reshape(labels, isSparse ? [rows[0]] : rows)]), batch)
}

/** Weights losses that you computed yourself, and reduces them as the other losses do. */
export function computeWeightedLoss<T extends Tensor = Tensor>(
  losses: Operand,
  weights?: Weights,
  reduction?: Reduction,
): T {
  const caller = 'losses.computeWeightedLoss'
  return reduced(caller, clone(toFloats(caller, losses)), weights, reduction)
}

/** The mean of |labels − predictions|. */
export function absoluteDifference<T extends Tensor = Tensor>(
  labels: Operand,
  predictions: Operand,
  weights?: Weights,
  reduction?: Reduction,
): T {
  const caller = 'losses.absoluteDifference'
  const [y, p] = compared(caller, labels, predictions)
  return reduced(caller, abs(sub(y, p)), weights, reduction)
}

/** The mean of (labels − predictions)². The two must have one shape: nothing is broadcast. */
export function meanSquaredError<T extends Tensor = Tensor>(
  labels: Operand,
  predictions: Operand,
  weights?: Weights,
  reduction?: Reduction,
): T {
  const caller = 'losses.meanSquaredError'
  const [y, p] = compared(caller, labels, predictions)
  return reduced(caller, squaredDifference(y, p), weights, reduction)
}

/** Half the squared error up to `delta`, and linear beyond it, so that outliers pull less. */
export function huberLoss<T extends Tensor = Tensor>(
  labels: Operand,
  predictions: Operand,
  weights?: Weights,
  delta: number = 1,
  reduction?: Reduction,
): T {
  const caller = 'losses.huberLoss'
  const [y, p] = compared(caller, labels, predictions)
  const error = abs(sub(p, y))
  const capped = minimum(error, checkFinite(caller, 'delta', delta))
  return reduced(caller, mul(capped, sub(error, mul(capped, 0.5))), weights, reduction)
}

/** 1 minus the dot product along an axis, of vectors that already have length 1. */
export function cosineDistance<T extends Tensor = Tensor>(
  labels: Operand,
  predictions: Operand,
  axis: number,
  weights?: Weights,
  reduction?: Reduction,
): T {
  const caller = 'losses.cosineDistance'
  const [y, p] = compared(caller, labels, predictions)
  return reduced(caller, sub(1, sum(mul(y, p), axis, true)), weights, reduction)
}

/** The margin loss of a support vector machine, for labels that are 0 or 1. */
export function hingeLoss<T extends Tensor = Tensor>(
  labels: Operand,
  predictions: Operand,
  weights?: Weights,
  reduction?: Reduction,
): T {
  const caller = 'losses.hingeLoss'
  const [y, p] = compared(caller, labels, predictions)
  return reduced(caller, relu(sub(1, mul(sub(mul(y, 2), 1), p))), weights, reduction)
}

/** Binary cross-entropy of probabilities. If you have the logits, `sigmoidCrossEntropy` is more stable. */
export function logLoss<T extends Tensor = Tensor>(
  labels: Operand,
  predictions: Operand,
  weights?: Weights,
  epsilon: number = 1e-7,
  reduction?: Reduction,
): T {
  const caller = 'losses.logLoss'
  const [y, p] = compared(caller, labels, predictions)
  const ifTrue = mul(y, log(add(p, checkFinite(caller, 'epsilon', epsilon))))
  const ifFalse = mul(sub(1, y), log(add(sub(1, p), epsilon)))
  return reduced(caller, neg(add(ifTrue, ifFalse)), weights, reduction)
}

/** Binary cross-entropy of each logit. It applies the sigmoid itself: pass logits, not probabilities. */
export function sigmoidCrossEntropy<T extends Tensor = Tensor>(
  multiClassLabels: Operand,
  logits: Operand,
  weights?: Weights,
  labelSmoothing: number = 0,
  reduction?: Reduction,
): T {
  const caller = 'losses.sigmoidCrossEntropy'
  const [labels, x] = compared(caller, multiClassLabels, logits)
  const y = smoothed(caller, labels, labelSmoothing, 2)
  // Neither term overflows or cancels the other, and unlike the form with |x| the gradient is right at 0.
  const losses = add(mul(y, softplus(neg(x))), mul(sub(1, y), softplus(x)))
  return reduced(caller, losses, weights, reduction)
}

/** Cross-entropy over the last axis, for one-hot labels. It applies the softmax itself: pass logits. */
export function softmaxCrossEntropy<T extends Tensor = Tensor>(
  onehotLabels: Operand,
  logits: Operand,
  weights?: Weights,
  labelSmoothing: number = 0,
  reduction?: Reduction,
): T {
  const caller = 'losses.softmaxCrossEntropy'
  const [labels, x] = promoteToFloats(caller, [onehotLabels, logits])
  if (sameShape(labels.dims, x.dims.slice(0, -1)) && x.rank > 0) {
    throw badCall(
      caller,
      `the labels are ${typeOf(labels)}, but must be one-hot like the logits, ${typeOf(x)}. ` +
        'For class indices, use tf.losses.sparseSoftmaxCrossEntropy.',
    )
  }
  checkSameShape(caller, 'the labels and the logits', labels, x)
  const y = smoothed(caller, labels, labelSmoothing, classCount(caller, x))
  return reduced(caller, fusedCrossEntropy(x, y), weights, reduction)
}

/** Cross-entropy over the last axis, for labels that are class indices. It applies the softmax itself: pass logits. */
export function sparseSoftmaxCrossEntropy<T extends Tensor = Tensor>(
  labels: Operand,
  logits: Operand,
  weights?: Weights,
  reduction?: Reduction,
): T {
  const caller = 'losses.sparseSoftmaxCrossEntropy'
  const [y, x] = [toIndices(caller, labels, 'the labels'), toFloats(caller, logits)]
  classCount(caller, x)
  if (!sameShape(y.dims, x.dims.slice(0, -1))) {
    const fix = sameShape(y.dims, x.dims) ? 'For one-hot labels, use tf.losses.softmaxCrossEntropy' : 'Reshape them'
    throw badCall(caller, `the labels are ${typeOf(y)}, but must hold one class for each row of ${typeOf(x)}. ${fix}.`)
  }
  return reduced(caller, fusedCrossEntropy(x, y), weights, reduction)
}
