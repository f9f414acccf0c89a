// The update rules, with TensorFlow.js's formulas and defaults. The common ones are one fused op a variable.
import { ApplyAdam, ApplyGradientDescent, ApplyMomentum, ApplyRMSProp } from '../../ops/index.ts'
import { literal } from '../../runtime/leaves.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { changeHost, dispatchLive, readState } from '../../runtime/tracing.ts'
import { Variable } from '../../runtime/variable.ts'
import { badArgument, checkFinite } from '../arguments.ts'
import { add, div, maximum, mul, sub } from '../functions/arithmetic.ts'
import { fill } from '../functions/creation.ts'
import { abs, rsqrt, sqrt, square } from '../functions/math.ts'
import { Optimizer } from './optimizer.ts'

const EPSILON = 1e-7

function checkNonNegative(caller: string, name: string, value: number): number {
  if (checkFinite(caller, name, value) < 0) throw badArgument(caller, name, 'at least 0', value)
  return value
}

/** The share of a moving average that each update keeps. */
function checkDecay(caller: string, name: string, value: number): number {
  if (checkNonNegative(caller, name, value) >= 1) throw badArgument(caller, name, 'below 1', value)
  return value
}

/** A step size as an operand, which a traced function looks up again at each call. */
function rateFor({ dtype }: Variable, rateNow: () => number): Tensor {
  return readState({ name: 'learning rate', types: [{ dtype, shape: [] }], read: () => [literal(rateNow(), dtype)] })[0]
}

function movingAverage(average: Tensor, latest: Tensor, decay: number): Tensor {
  return add(mul(average, decay), mul(latest, 1 - decay))
}

/** Plain gradient descent. See `tf.train.sgd`. */
export class SGDOptimizer extends Optimizer {
  constructor(learningRate: number) {
    super(learningRate, [])
  }

  /** @internal */
  protected next(variable: Variable, gradient: Tensor): Tensor[] {
    return dispatchLive(ApplyGradientDescent, [variable, gradient], () => ({ lr: this.learningRate }))
  }
}

/** Gradient descent with momentum. See `tf.train.momentum`. */
export class MomentumOptimizer extends Optimizer {
  private momentum: number

  constructor(
    learningRate: number,
    momentum: number,
    private readonly useNesterov: boolean = false,
  ) {
    super(learningRate, ['momentum'])
    this.momentum = checkNonNegative('train.momentum', 'momentum', momentum)
  }

  /** Sets the share of the velocity that each update keeps. */
  setMomentum(momentum: number): void {
    checkNonNegative('train.momentum', 'momentum', momentum)
    changeHost('momentum', () => {
      const before = this.momentum
      this.momentum = momentum
      return () => void (this.momentum = before)
    })
  }

  /** @internal */
  protected next(variable: Variable, gradient: Tensor, [velocity]: readonly Tensor[]): Tensor[] {
    return dispatchLive(ApplyMomentum, [variable, velocity, gradient], () => ({
      lr: this.learningRate,
      momentum: this.momentum,
      use_nesterov: this.useNesterov,
    }))
  }
}

/** Steps divided by the gradient's recent size. See `tf.train.rmsprop`. */
export class RMSPropOptimizer extends Optimizer {
  private readonly settings: { rho: number; momentum: number; epsilon: number; centered: boolean }

  constructor(
    learningRate: number,
    decay: number = 0.9,
    momentum: number = 0,
    epsilon?: number | null,
    centered: boolean = false,
  ) {
    super(learningRate, centered ? ['rms', 'momentum', 'mg'] : ['rms', 'momentum'])
    this.settings = {
      rho: checkDecay('train.rmsprop', 'decay', decay),
      momentum: checkNonNegative('train.rmsprop', 'momentum', momentum),
      epsilon: checkNonNegative('train.rmsprop', 'epsilon', epsilon ?? EPSILON),
      centered,
    }
  }

  /** @internal */
  protected next(variable: Variable, gradient: Tensor, [squares, velocity, mean]: readonly Tensor[]): Tensor[] {
    // Uncentered, the op's mean gradient has no effect, so any tensor of the right shape stands in for it.
    const inputs = [variable, squares, mean ?? squares, velocity, gradient]
    const outputs = dispatchLive(ApplyRMSProp, inputs, () => ({ lr: this.learningRate, ...this.settings }))
    const [value, nextSquares, nextMean, nextVelocity] = outputs
    return this.settings.centered ? [value, nextSquares, nextVelocity, nextMean] : [value, nextSquares, nextVelocity]
  }
}

/** Steps from moving averages of the gradient and its square. See `tf.train.adam`. */
export class AdamOptimizer extends Optimizer {
  private readonly beta1: number
  private readonly beta2: number
  private readonly epsilon: number

  constructor(learningRate: number = 0.001, beta1: number = 0.9, beta2: number = 0.999, epsilon?: number | null) {
    super(learningRate, ['m', 'v'])
    this.beta1 = checkDecay('train.adam', 'beta1', beta1)
    this.beta2 = checkDecay('train.adam', 'beta2', beta2)
    this.epsilon = checkNonNegative('train.adam', 'epsilon', epsilon ?? EPSILON)
  }

  /** @internal */
  protected weightDecayOf(_variable: Variable): number {
    return 0
  }

  /** @internal */
  protected next(variable: Variable, gradient: Tensor, [m, v]: readonly Tensor[]): Tensor[] {
    const { beta1, beta2, epsilon } = this
    const decay = this.weightDecayOf(variable)
    return dispatchLive(ApplyAdam, [variable, m, v, gradient], () => ({
      lr: this.learningRate,
      beta1,
      beta2,
      epsilon,
      beta1_power: beta1 ** (this.iterations + 1),
      beta2_power: beta2 ** (this.iterations + 1),
      weight_decay: decay,
    }))
  }
}

/** The settings of `tf.train.adamw`. */
export interface AdamWOptions {
  /** The step size. The default is 0.001. */
  learningRate?: number
  /** Each update multiplies the variables by 1 − learningRate × weightDecay. The default is 0.01. */
  weightDecay?: number
  /** The variables that do not decay: a list of variables, parts of names and patterns for names, or a test. */
  exclude?: readonly (Variable | string | RegExp)[] | ((variable: Variable) => boolean)
  /** The decay of the gradient's average. The default is 0.9. */
  beta1?: number
  /** The decay of the squared gradient's average. The default is 0.999. */
  beta2?: number
  /** Keeps the divisor above 0. The default is 1e-7. */
  epsilon?: number
}

const ADAMW_OPTIONS = ['learningRate', 'weightDecay', 'exclude', 'beta1', 'beta2', 'epsilon']

function checkAdamWOptions(options: AdamWOptions): AdamWOptions {
  if (typeof options !== 'object' || options === null) {
    throw badArgument('train.adamw', 'the argument', 'an object, as in { learningRate, weightDecay }', options)
  }
  const unknown = Object.keys(options).find((name) => !ADAMW_OPTIONS.includes(name))
  if (unknown !== undefined)
    throw badArgument('train.adamw', 'each option', `one of ${ADAMW_OPTIONS.join(', ')}`, unknown)
  return options
}

function exclusionTest(exclude: NonNullable<AdamWOptions['exclude']>): (variable: Variable) => boolean {
  if (typeof exclude === 'function') return exclude
  const isEntry = (entry: unknown): boolean =>
    typeof entry === 'string' || entry instanceof RegExp || entry instanceof Variable
  if (!Array.isArray(exclude) || !exclude.every(isEntry)) {
    throw badArgument('train.adamw', 'exclude', 'a function, or an array of variables, strings and patterns', exclude)
  }
  const entries: readonly (Variable | string | RegExp)[] = exclude.slice()
  return (variable) =>
    entries.some((entry) => {
      if (typeof entry === 'string') return variable.name.includes(entry)
      return entry instanceof RegExp ? variable.name.search(entry) >= 0 : entry === variable
    })
}

/** Adam with decoupled weight decay. See `tf.train.adamw`. */
export class AdamWOptimizer extends AdamOptimizer {
  private readonly weightDecay: number
  private readonly isExcluded: (variable: Variable) => boolean

  constructor(options: AdamWOptions = {}) {
    const { learningRate, weightDecay = 0.01, exclude = [], beta1, beta2, epsilon } = checkAdamWOptions(options)
    super(learningRate, beta1, beta2, epsilon)
    this.weightDecay = checkNonNegative('train.adamw', 'weightDecay', weightDecay)
    this.isExcluded = exclusionTest(exclude)
  }

  /** @internal */
  protected override weightDecayOf(variable: Variable): number {
    return this.isExcluded(variable) ? 0 : this.weightDecay
  }
}

/** Adam with a running maximum in place of the squared gradient's average. See `tf.train.adamax`. */
export class AdamaxOptimizer extends Optimizer {
  private readonly beta1: number
  private readonly beta2: number
  private readonly epsilon: number
  private readonly decay: number

  constructor(
    learningRate: number = 0.002,
    beta1: number = 0.9,
    beta2: number = 0.999,
    epsilon?: number | null,
    decay: number = 0,
  ) {
    super(learningRate, ['m', 'v'])
    this.beta1 = checkDecay('train.adamax', 'beta1', beta1)
    this.beta2 = checkDecay('train.adamax', 'beta2', beta2)
    this.epsilon = checkNonNegative('train.adamax', 'epsilon', epsilon ?? EPSILON)
    this.decay = checkNonNegative('train.adamax', 'decay', decay)
  }

  /** @internal */
  protected next(variable: Variable, gradient: Tensor, [m, peak]: readonly Tensor[]): Tensor[] {
    const nextM = movingAverage(m, gradient, this.beta1)
    const nextPeak = maximum(mul(peak, this.beta2), abs(gradient))
    const rate = rateFor(
      variable,
      () => this.learningRate / (1 + this.decay * this.iterations) / (1 - this.beta1 ** (this.iterations + 1)),
    )
    return [sub(variable, mul(div(nextM, add(nextPeak, this.epsilon)), rate)), nextM, nextPeak]
  }
}

/** Steps divided by the size of all gradients so far. See `tf.train.adagrad`. */
export class AdagradOptimizer extends Optimizer {
  private readonly initialAccumulatorValue: number

  constructor(learningRate: number, initialAccumulatorValue: number = 0.1) {
    super(learningRate, ['accumulator'])
    this.initialAccumulatorValue = checkNonNegative('train.adagrad', 'initialAccumulatorValue', initialAccumulatorValue)
  }

  /** @internal */
  protected override initialSlot(variable: Variable): Tensor {
    return fill(variable.dims, this.initialAccumulatorValue, variable.dtype)
  }

  /** @internal */
  protected next(variable: Variable, gradient: Tensor, [squares]: readonly Tensor[]): Tensor[] {
    const nextSquares = add(squares, square(gradient))
    const rate = rateFor(variable, () => this.learningRate)
    return [sub(variable, mul(mul(gradient, rsqrt(add(nextSquares, EPSILON))), rate)), nextSquares]
  }
}

/** Steps scaled by the ratio of recent steps to recent gradients. See `tf.train.adadelta`. */
export class AdadeltaOptimizer extends Optimizer {
  private readonly rho: number
  private readonly epsilon: number

  constructor(learningRate: number = 0.001, rho: number = 0.95, epsilon?: number | null) {
    super(learningRate, ['accum_grad', 'accum_var'])
    this.rho = checkDecay('train.adadelta', 'rho', rho)
    this.epsilon = checkNonNegative('train.adadelta', 'epsilon', epsilon ?? EPSILON)
  }

  /** @internal */
  protected next(variable: Variable, gradient: Tensor, [gradients, steps]: readonly Tensor[]): Tensor[] {
    // As in TensorFlow.js, and unlike the paper, the divisor does not yet include this gradient.
    const step = mul(gradient, sqrt(div(add(steps, this.epsilon), add(gradients, this.epsilon))))
    return [
      sub(
        variable,
        mul(
          step,
          rateFor(variable, () => this.learningRate),
        ),
      ),
      movingAverage(gradients, square(gradient), this.rho),
      movingAverage(steps, square(step), this.rho),
    ]
  }
}
