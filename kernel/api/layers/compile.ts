import { sameShape } from '../../../shared/shape.ts'
import { invalid } from '../../runtime/errors.ts'
import { assertTensor, type Tensor, typeOf } from '../../runtime/tensor.ts'
import { logSoftmax } from '../functions/activations.ts'
import { mul } from '../functions/arithmetic.ts'
import { greater } from '../functions/logic.ts'
import { neg } from '../functions/math.ts'
import { mean, sum } from '../functions/reductions.ts'
import { reshape } from '../functions/shaping.ts'
import { logLoss, sigmoidCrossEntropy, sparseSoftmaxCrossEntropy } from '../namespaces/losses.ts'
import { Reduction } from '../reduction.ts'
import * as train from '../train/index.ts'
import { Optimizer } from '../train/optimizer.ts'
import { logitsOf } from './activations.ts'
import { Config, lookUp } from './config.ts'
import * as objectives from './objectives.ts'

/** A loss or a metric. What it returns is averaged. */
export type LossOrMetricFn = (yTrue: Tensor, yPred: Tensor) => Tensor

export interface ModelCompileArgs {
  /** An optimizer from `tf.train`, or 'sgd', 'adam', 'adamw', 'adamax', 'rmsprop', 'adagrad' or 'adadelta'. */
  optimizer: string | Optimizer
  /** A name such as 'meanSquaredError' or 'categoricalCrossentropy', or a function such as those of `tf.losses`. */
  loss: string | LossOrMetricFn | readonly (string | LossOrMetricFn)[]
  /** Names such as 'accuracy', which is logged as `acc`, and 'mse', or functions such as those of `tf.metrics`. */
  metrics?: string | LossOrMetricFn | readonly (string | LossOrMetricFn)[]
}

export interface Compiled {
  optimizer: Optimizer
  readonly loss: LossOrMetricFn
  readonly metrics: ReadonlyMap<string, LossOrMetricFn>
}

const OPTIMIZERS: Readonly<Record<string, () => Optimizer>> = {
  sgd: () => train.sgd(0.01),
  adam: () => train.adam(),
  adamw: () => train.adamw(),
  adamax: () => train.adamax(),
  rmsprop: () => train.rmsprop(0.001),
  adagrad: () => train.adagrad(0.01),
  adadelta: () => train.adadelta(1),
}

const { classIndices, ...FUNCTIONS } = objectives
const { binaryAccuracy, categoricalAccuracy, sparseCategoricalAccuracy, precision, recall, r2Score, ...FULL_NAMES } =
  FUNCTIONS

const LOSSES: Readonly<Record<string, LossOrMetricFn>> = {
  ...FULL_NAMES,
  mse: objectives.meanSquaredError,
  mae: objectives.meanAbsoluteError,
  mape: objectives.meanAbsolutePercentageError,
  cosine: objectives.cosineProximity,
}

const METRICS: Readonly<Record<string, LossOrMetricFn>> = {
  ...LOSSES,
  MSE: LOSSES.mse,
  MAE: LOSSES.mae,
  MAPE: LOSSES.mape,
  binaryAccuracy,
  categoricalAccuracy,
  sparseCategoricalAccuracy,
  precision,
  recall,
  r2Score,
}

/** The same cross-entropy from the logits, where the output has them. Clipped probabilities lose their gradient. */
function fromLogits(objective: LossOrMetricFn, labels: Tensor, output: Tensor): Tensor | undefined {
  const logits = logitsOf(output, objective === objectives.binaryCrossentropy ? 'sigmoid' : 'softmax')
  if (logits === undefined) return undefined
  switch (objective) {
    case objectives.binaryCrossentropy:
      return mean(sigmoidCrossEntropy(labels, logits, null, 0, Reduction.NONE), -1)
    case objectives.categoricalCrossentropy:
      // The fused op's gradient is right only for labels that add up to 1.
      return neg(sum(mul(labels, logSoftmax(logits)), -1))
    case objectives.sparseCategoricalCrossentropy:
      return sparseSoftmaxCrossEntropy(classIndices('sequential', labels, logits), logits, null, Reduction.NONE)
    default:
      return undefined
  }
}

function checkLabels(objective: LossOrMetricFn, labels: Tensor, output: Tensor): void {
  if (objective === objectives.sparseCategoricalCrossentropy || objective === sparseCategoricalAccuracy) return
  if (objective === objectives.categoricalCrossentropy && output.dims.at(-1) === 1) {
    throw invalid("categoricalCrossentropy is always 0 for one output. Use 'binaryCrossentropy', or a unit a class.")
  }
  if (sameShape(labels.dims, output.dims)) return
  const fix = objective.name.startsWith('categorical')
    ? "For class indices, use 'sparseCategoricalCrossentropy' or tf.oneHot"
    : "Reshape the labels, or change the last layer's units"
  throw invalid(
    `${objective.name} needs labels in the shape of the model's output, but a batch has the labels ` +
      `${typeOf(labels)} and the output ${typeOf(output)}. ${fix}.`,
  )
}

/** Adds what a model knows to an objective: its labels' shape is checked, and its logits are used. */
function forModel(objective: LossOrMetricFn): LossOrMetricFn {
  const isOurs = Object.values(METRICS).includes(objective)
  return (given, output) => {
    // Labels of shape [n] beside an output of [n, 1] would broadcast to [n, n].
    const labels = sameShape(output.dims, [...given.dims, 1]) ? reshape(given, output.dims) : given
    if (isOurs) checkLabels(objective, labels, output)
    // Logged as they are, these two would be 0 for any probability but an exact 0 or 1.
    const predictions = objective === precision || objective === recall ? greater(output, 0.5) : output
    const result: unknown = fromLogits(objective, labels, output) ?? objective(labels, predictions)
    assertTensor(result, 'What a loss or metric returns')
    return result
  }
}

/** 'accuracy' and 'crossentropy' each stand for three functions. The loss and the labels' shape decide which. */
function byLabelKind(
  loss: LossOrMetricFn,
  kinds: readonly [binary: LossOrMetricFn, sparse: LossOrMetricFn, oneHot: LossOrMetricFn],
): LossOrMetricFn {
  const [binary, sparse, oneHot] = kinds.map(forModel)
  const isBinaryLoss = [objectives.binaryCrossentropy, sigmoidCrossEntropy, logLoss].includes(loss)
  return (labels, output) => {
    if (isBinaryLoss || output.dims.at(-1) === 1) return binary(labels, output)
    return sameShape(labels.dims, output.dims) ? oneHot(labels, output) : sparse(labels, output)
  }
}

function resolveMetric(given: unknown, loss: LossOrMetricFn, position: number): [string, LossOrMetricFn] {
  if (given === 'accuracy' || given === 'acc') {
    const ofLogits: LossOrMetricFn = (labels, logits) => binaryAccuracy(labels, greater(logits, 0))
    const binary = loss === sigmoidCrossEntropy ? ofLogits : binaryAccuracy
    return ['acc', byLabelKind(loss, [binary, sparseCategoricalAccuracy, categoricalAccuracy])]
  }
  if (given === 'crossentropy' || given === 'ce') {
    const { binaryCrossentropy, sparseCategoricalCrossentropy, categoricalCrossentropy } = objectives
    return ['ce', byLabelKind(loss, [binaryCrossentropy, sparseCategoricalCrossentropy, categoricalCrossentropy])]
  }
  if (typeof given === 'function') return [given.name || `metric${position + 1}`, forModel(given as LossOrMetricFn)]
  return [
    given as string,
    forModel(lookUp("compile: a metric, unless it is 'accuracy' or a function,", METRICS, given)),
  ]
}

export function toOptimizer(given: unknown): Optimizer {
  if (given instanceof Optimizer) return given
  const name = typeof given === 'string' ? given.toLowerCase() : given
  return lookUp('compile: the optimizer, unless it is one such as tf.train.adam(0.01),', OPTIMIZERS, name)()
}

export function compile(args: ModelCompileArgs): Compiled {
  return Config.read('sequential().compile', args, (config) => {
    const optimizer = toOptimizer(config.any('optimizer'))
    const losses = [config.any('loss')].flat()
    if (losses.length !== 1)
      throw invalid(`compile: a sequential model has one output, but got ${losses.length} losses.`)
    const [given] = losses
    const loss =
      typeof given === 'function'
        ? (given as LossOrMetricFn)
        : lookUp('compile: the loss, unless it is a function,', LOSSES, given)

    const metrics = new Map<string, LossOrMetricFn>()
    for (const [position, metric] of [config.any('metrics') ?? []].flat().entries()) {
      const [name, measure] = resolveMetric(metric, loss, position)
      if (metrics.has(name) || ['loss', 'batch', 'size'].includes(name)) {
        throw invalid(`compile: two entries of the logs would be named "${name}". Drop or rename that metric.`)
      }
      metrics.set(name, measure)
    }
    return { optimizer, loss: forModel(loss), metrics }
  })
}
