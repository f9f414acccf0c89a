// The losses and metrics that `compile` knows by name. Each takes the labels first, and reduces the last axis.
import { sameShape } from '../../../shared/shape.ts'
import { type Tensor, typeOf } from '../../runtime/tensor.ts'
import { badCall } from '../arguments.ts'
import { relu, softplus } from '../functions/activations.ts'
import { add, div, divNoNan, maximum, mul, squaredDifference, sub } from '../functions/arithmetic.ts'
import { equal, greater, logicalAnd } from '../functions/logic.ts'
import { abs, clipByValue, log, log1p, neg, rsqrt, square } from '../functions/math.ts'
import { argMax, max, mean, sum } from '../functions/reductions.ts'
import { reshape } from '../functions/shaping.ts'
import { sparseSoftmaxCrossEntropy } from '../namespaces/losses.ts'
import { inDType, toTensor } from '../operands.ts'
import { Reduction } from '../reduction.ts'

/** Keeps logarithms and quotients finite. */
const EPSILON = 1e-7

function clipped(probabilities: Tensor): Tensor {
  return clipByValue(probabilities, EPSILON, 1 - EPSILON)
}

/** The mean of the squared differences along the last axis. */
export function meanSquaredError(yTrue: Tensor, yPred: Tensor): Tensor {
  return mean(squaredDifference(yPred, yTrue), -1)
}

/** The mean of the absolute differences along the last axis. */
export function meanAbsoluteError(yTrue: Tensor, yPred: Tensor): Tensor {
  return mean(abs(sub(yPred, yTrue)), -1)
}

/** The mean absolute difference along the last axis, in percent of the labels. */
export function meanAbsolutePercentageError(yTrue: Tensor, yPred: Tensor): Tensor {
  return mul(mean(div(abs(sub(yPred, yTrue)), maximum(abs(yTrue), EPSILON)), -1), 100)
}

export function meanSquaredLogarithmicError(yTrue: Tensor, yPred: Tensor): Tensor {
  return meanSquaredError(log1p(maximum(yTrue, EPSILON)), log1p(maximum(yPred, EPSILON)))
}

export function hinge(yTrue: Tensor, yPred: Tensor): Tensor {
  return mean(relu(sub(1, mul(yTrue, yPred))), -1)
}

export function squaredHinge(yTrue: Tensor, yPred: Tensor): Tensor {
  return mean(square(relu(sub(1, mul(yTrue, yPred)))), -1)
}

export function categoricalHinge(yTrue: Tensor, yPred: Tensor): Tensor {
  const margin = sub(sum(mul(yTrue, yPred), -1), max(mul(sub(1, yTrue), yPred), -1))
  return relu(sub(1, margin))
}

export function logcosh(yTrue: Tensor, yPred: Tensor): Tensor {
  // cosh(d) = eᵈ(1 + e⁻²ᵈ) / 2, whose logarithm does not overflow.
  const difference = sub(yPred, yTrue)
  return mean(sub(add(difference, softplus(mul(difference, -2))), Math.LN2), -1)
}

export function kullbackLeiblerDivergence(yTrue: Tensor, yPred: Tensor): Tensor {
  return sum(mul(yTrue, log(div(clipByValue(yTrue, EPSILON, 1), clipByValue(yPred, EPSILON, 1)))), -1)
}

export function poisson(yTrue: Tensor, yPred: Tensor): Tensor {
  return mean(sub(yPred, mul(yTrue, log(add(yPred, EPSILON)))), -1)
}

/** Minus the cosine of the angle between the vectors along the last axis. */
export function cosineProximity(yTrue: Tensor, yPred: Tensor): Tensor {
  const unit = (x: Tensor): Tensor => mul(x, rsqrt(maximum(sum(square(x), -1, true), EPSILON)))
  return neg(sum(mul(unit(yTrue), unit(yPred)), -1))
}

/** The cross-entropy of probabilities along the last axis, for one-hot labels. */
export function categoricalCrossentropy(yTrue: Tensor, yPred: Tensor): Tensor {
  return neg(sum(mul(yTrue, log(clipped(div(yPred, sum(yPred, -1, true))))), -1))
}

/** Labels as int32 in the shape of the predictions without their last axis. They may come with one of size 1. */
export function classIndices(caller: string, yTrue: Tensor, yPred: Tensor): Tensor {
  const rows = yPred.dims.slice(0, -1)
  if (sameShape(yTrue.dims, rows)) return inDType(yTrue, 'int32')
  if (sameShape(yTrue.dims, [...rows, 1])) return inDType(reshape(yTrue, rows), 'int32')
  throw badCall(
    caller,
    `the labels, ${typeOf(yTrue)}, must hold one class index for each row of ${typeOf(yPred)}. ` +
      "For one-hot labels, use 'categoricalCrossentropy' and 'categoricalAccuracy'.",
  )
}

export function sparseCategoricalCrossentropy(yTrue: Tensor, yPred: Tensor): Tensor {
  // The softmax of log p is p divided by its sum.
  const labels = classIndices('sequential', yTrue, yPred)
  return sparseSoftmaxCrossEntropy(labels, log(clipped(yPred)), null, Reduction.NONE)
}

/** The mean cross-entropy of independent probabilities along the last axis, for labels of 0 and 1. */
export function binaryCrossentropy(yTrue: Tensor, yPred: Tensor): Tensor {
  const p = clipped(yPred)
  return neg(mean(add(mul(yTrue, log(p)), mul(sub(1, yTrue), log1p(neg(p)))), -1))
}

/** The share of the predictions along the last axis that lie on their label's side of 0.5. */
export function binaryAccuracy(yTrue: Tensor, yPred: Tensor): Tensor {
  return mean(equal(yTrue, greater(yPred, 0.5)), -1)
}

/** 1 for each row whose greatest prediction is at its one-hot label, and 0 for the others. */
export function categoricalAccuracy(yTrue: Tensor, yPred: Tensor): Tensor {
  return inDType(equal(argMax(yTrue, -1), argMax(yPred, -1)), 'float32')
}

/** 1 for each row whose greatest prediction is at the index that its label gives, and 0 for the others. */
export function sparseCategoricalAccuracy(yTrue: Tensor, yPred: Tensor): Tensor {
  const caller = 'metrics.sparseCategoricalAccuracy'
  const labels = classIndices(caller, toTensor(caller, yTrue), toTensor(caller, yPred))
  return inDType(equal(labels, argMax(yPred, -1)), 'float32')
}

/** Of the places where `basis` is 1 and `other` is 0 or 1, the share where `other` is 1. */
function agreement(basis: Tensor, other: Tensor): Tensor {
  const count = (value: number): Tensor => sum(inDType(logicalAnd(equal(basis, 1), equal(other, value)), 'float32'))
  const hits = count(1)
  return divNoNan(hits, add(hits, count(0)))
}

/** The share of the predicted positives that are right. Both tensors hold 0 and 1, so round probabilities first. */
export function precision(yTrue: Tensor, yPred: Tensor): Tensor {
  return agreement(yPred, yTrue)
}

/** The share of the real positives that were predicted. Both tensors hold 0 and 1, so round probabilities first. */
export function recall(yTrue: Tensor, yPred: Tensor): Tensor {
  return agreement(yTrue, yPred)
}

/** The share of the labels' variance that the predictions explain. */
export function r2Score(yTrue: Tensor, yPred: Tensor): Tensor {
  return sub(1, div(sum(squaredDifference(yTrue, yPred)), sum(squaredDifference(yTrue, mean(yTrue)))))
}
