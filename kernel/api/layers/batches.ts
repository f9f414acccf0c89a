// What a model does with its data, one batch at a time.
import { disconnectedError } from '../../autodiff/functional.ts'
import { GradientTape } from '../../autodiff/tape.ts'
import { badState, describeValue, invalid } from '../../runtime/errors.ts'
import { withObservers } from '../../runtime/observers.ts'
import { scope } from '../../runtime/scope.ts'
import { Tensor, typeOf } from '../../runtime/tensor.ts'
import { add, div, mul } from '../functions/arithmetic.ts'
import { mean } from '../functions/reductions.ts'
import { reshape } from '../functions/shaping.ts'
import { slice } from '../functions/slicing.ts'
import { commonDType, inDType } from '../operands.ts'
import type { Compiled } from './compile.ts'
import type { Sequential } from './sequential.ts'

/** Tensors with one row an example. */
export interface Examples {
  readonly x: Tensor
  readonly y: Tensor
  /** A factor for each example's loss. */
  readonly weights?: Tensor
}

/** A tensor, or as TensorFlow.js allows, an array of one. */
export type ModelData = Tensor | readonly Tensor[]

export function toBatch(role: string, given: unknown): Tensor {
  const value: unknown = Array.isArray(given) && given.length === 1 && given[0] instanceof Tensor ? given[0] : given
  if (value instanceof Tensor && value.rank > 0) return value
  const got = value instanceof Tensor ? typeOf(value) : describeValue(given)
  throw invalid(`${role} must be one tensor with a row for each example, but is ${got}. Make it with tf.tensor.`)
}

/** A vector stands for examples of one feature each. */
export function toInputs(role: string, given: unknown): Tensor {
  const x = toBatch(role, given)
  return x.rank === 1 ? reshape(x, [x.size, 1]) : x
}

export function toExamples(caller: string, inputs: unknown, labels: unknown): Examples {
  const [x, y] = [toInputs(`${caller}: x`, inputs), toBatch(`${caller}: y`, labels)]
  if (x.dims[0] !== y.dims[0] || x.dims[0] === 0) {
    throw invalid(
      `${caller}: x and y must have the same number of rows, and some, but are ${typeOf(x)} and ${typeOf(y)}.`,
    )
  }
  return { x, y }
}

export function mapExamples({ x, y, weights }: Examples, pick: (rows: Tensor) => Tensor): Examples {
  return { x: pick(x), y: pick(y), weights: weights && pick(weights) }
}

/** Up to `count` rows from `start` on. */
export function rowsOf(all: Tensor, start: number, count: number): Tensor {
  return start === 0 && count >= all.dims[0] ? all : slice(all, start, Math.min(count, all.dims[0] - start))
}

function averaged(values: Tensor): Tensor {
  return values.rank === 0 ? values : mean(values)
}

/** A sum over a data set would overflow or stall in half precision. */
function summable(values: Tensor): Tensor {
  return inDType(values, commonDType(values.dtype, 'float32'))
}

function lossOf({ loss }: Compiled, { y, weights }: Examples, output: Tensor): Tensor {
  return scope('loss', () => {
    const losses = loss(y, output)
    if (weights === undefined) return averaged(losses)
    if (losses.rank === 1 && losses.size === weights.size) return mean(mul(losses, weights))
    throw invalid(`classWeight needs a loss with one value an example, as the named ones have, not ${typeOf(losses)}.`)
  })
}

function metricsOf({ metrics }: Compiled, { y }: Examples, output: Tensor): Tensor[] {
  return [...metrics].map(([name, metric]) => scope(name, () => averaged(metric(y, output))))
}

/** Takes one optimizer step, and gives the loss and the metrics from before it. */
export function trainOnBatch(model: Sequential, compiled: Compiled, batch: Examples): number[] {
  let output!: Tensor
  const forward = (): Tensor => {
    output = model.apply(batch.x, { training: true })
    return model
      .calculateLosses()
      .reduce((total, penalty) => add(total, averaged(penalty)), lossOf(compiled, batch, output))
  }
  const tape = new GradientTape()
  const loss = tape.record(forward)
  // They are listed only now, because a layer inside a user's own makes its weights at its first call.
  const variables = model.trainableWeights
  if (variables.length === 0) throw badState('The model has no trainable weights. Set trainable on it or on a layer.')
  const gradients = tape.gradient(loss, variables)
  if (gradients.every((gradient) => gradient === null)) throw disconnectedError('fit')
  compiled.optimizer.applyGradients(variables.map((variable, index) => [gradients[index], variable] as const))
  return [loss, ...metricsOf(compiled, batch, output)].map((result) => result.item())
}

/** The means of the loss, without penalties, and of the metrics. */
export function evaluate(model: Sequential, compiled: Compiled, examples: Examples, batchSize: number): Tensor[] {
  return withObservers([], () => {
    const count = examples.x.dims[0]
    let totals: Tensor[] = []
    for (let start = 0; start < count; start += batchSize) {
      const batch = mapExamples(examples, (all) => rowsOf(all, start, batchSize))
      const output = model.apply(batch.x)
      const results = [lossOf(compiled, batch, output), ...metricsOf(compiled, batch, output)]
      totals = results.map((result, index) => add(mul(summable(result), batch.x.dims[0]), totals[index] ?? 0))
    }
    return totals.map((total) => div(total, count))
  })
}
