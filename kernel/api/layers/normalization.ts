import { withObservers } from '../../runtime/observers.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import type { Variable } from '../../runtime/variable.ts'
import { badArgument, countTo } from '../arguments.ts'
import { add, mul, sub } from '../functions/arithmetic.ts'
import { rsqrt, square } from '../functions/math.ts'
import { mean } from '../functions/reductions.ts'
import { reshape } from '../functions/shaping.ts'
import { inDType } from '../operands.ts'
import type { Config } from './config.ts'
import type { Initializer } from './initializers.ts'
import { type ApplyArgs, formatLayerShape, Layer, type LayerArgs, type LayerShape } from './layer.ts'
import { type InitializerOption, readInitializer, readRecipe, type RegularizerOption } from './weight.ts'
import type { WeightRecipe } from './weight.ts'

interface NormalizationArgs extends LayerArgs {
  /** Is added to the variance. The default is 0.001. */
  epsilon?: number
  /** Whether to learn an offset, beta. The default is true. */
  center?: boolean
  /** Whether to learn a factor, gamma. The default is true. */
  scale?: boolean
  betaInitializer?: InitializerOption
  gammaInitializer?: InitializerOption
  betaRegularizer?: RegularizerOption
  gammaRegularizer?: RegularizerOption
}

/** Standardizes its input, and then scales and shifts it by weights that lie along `axes`. */
abstract class Normalization extends Layer {
  readonly #axes: readonly number[]
  readonly #epsilon: number
  readonly #gammaRecipe: WeightRecipe | undefined
  readonly #betaRecipe: WeightRecipe | undefined
  #gamma: Tensor | undefined
  #beta: Tensor | undefined

  constructor(config: Config, takesSeveralAxes: boolean) {
    super(config)
    const axis = config.any('axis') ?? -1
    const axes: unknown[] = takesSeveralAxes && Array.isArray(axis) ? [...(axis as unknown[])] : [axis]
    if (axes.length === 0 || !axes.every(Number.isInteger)) {
      throw badArgument(config.caller, 'axis', takesSeveralAxes ? 'one or more integers' : 'an integer', axis)
    }
    this.#axes = axes as number[]
    this.#epsilon = config.nonNegative('epsilon', 1e-3)
    const [gamma, beta] = [readRecipe(config, 'gamma', 'ones'), readRecipe(config, 'beta', 'zeros')]
    this.#gammaRecipe = config.flag('scale', true) ? gamma : undefined
    this.#betaRecipe = config.flag('center', true) ? beta : undefined
  }

  /** The weights' axes, counted from the start and in order. */
  protected axesFor(rank: number): number[] {
    return this.#axes.map((axis) => (axis < 0 ? axis + rank : axis)).sort((a, b) => a - b)
  }

  protected override checkInput(shape: LayerShape): void {
    const axes = this.axesFor(shape.length)
    if (axes.some((axis, index) => axis < 0 || axis >= shape.length || axis === axes[index - 1])) {
      throw this.error(`axis ${this.#axes.join(', ')} must name distinct axes of the shape ${formatLayerShape(shape)}.`)
    }
    this.expectAxes(shape, ['batch', '…', 'features'], this.#axes)
  }

  protected weightShape(shape: LayerShape): number[] {
    return this.axesFor(shape.length).map((axis) => shape[axis]!)
  }

  override build(shape: LayerShape): void {
    this.#gamma = this.#gammaRecipe && this.addFromRecipe('gamma', this.weightShape(shape), this.#gammaRecipe)
    this.#beta = this.#betaRecipe && this.addFromRecipe('beta', this.weightShape(shape), this.#betaRecipe)
  }

  /** A tensor of the weights' shape, made to broadcast against `x`. */
  protected aligned(weight: Tensor, x: Tensor): Tensor {
    const axes = this.axesFor(x.rank)
    if (axes[0] === x.rank - axes.length) return weight
    return reshape(
      weight,
      x.dims.map((size, axis) => (axes.includes(axis) ? size : 1)),
    )
  }

  protected normalized(centered: Tensor, variance: Tensor): Tensor {
    const standard = mul(centered, rsqrt(add(variance, this.#epsilon)))
    const scaled = this.#gamma ? mul(standard, this.aligned(this.#gamma, centered)) : standard
    return this.#beta ? add(scaled, this.aligned(this.#beta, centered)) : scaled
  }
}

export interface LayerNormalizationLayerArgs extends NormalizationArgs {
  /** The axes to normalize over. The default is the last. */
  axis?: number | readonly number[]
}

export class LayerNormalization extends Normalization {
  constructor(config: Config) {
    super(config, true)
  }

  call(x: Tensor): Tensor {
    const axes = this.axesFor(x.rank)
    const centered = sub(x, mean(x, axes, true))
    return this.normalized(centered, mean(square(centered), axes, true))
  }
}

export interface BatchNormalizationLayerArgs extends NormalizationArgs {
  /** The axis of the features, each of which gets its own statistics. The default is the last. */
  axis?: number
  /** The share of the moving averages that each training batch keeps. The default is 0.99. */
  momentum?: number
  movingMeanInitializer?: InitializerOption
  movingVarianceInitializer?: InitializerOption
}

export class BatchNormalization extends Normalization {
  readonly #momentum: number
  readonly #meanInitializer: Initializer
  readonly #varianceInitializer: Initializer
  #movingMean!: Variable
  #movingVariance!: Variable

  constructor(config: Config) {
    super(config, false)
    this.#momentum = config.nonNegative('momentum', 0.99)
    if (this.#momentum > 1) throw badArgument(config.caller, 'momentum', 'at most 1', this.#momentum)
    this.#meanInitializer = readInitializer(config, 'movingMean', 'zeros')
    this.#varianceInitializer = readInitializer(config, 'movingVariance', 'ones')
  }

  override build(shape: LayerShape): void {
    super.build(shape)
    const features = this.weightShape(shape)
    this.#movingMean = this.addWeight('moving_mean', features, null, this.#meanInitializer, null, false)
    this.#movingVariance = this.addWeight('moving_variance', features, null, this.#varianceInitializer, null, false)
  }

  call(x: Tensor, { training }: ApplyArgs): Tensor {
    if (!training) {
      return this.normalized(sub(x, this.aligned(this.#movingMean, x)), this.aligned(this.#movingVariance, x))
    }
    if (x.size === 0) throw this.error('an empty batch has no statistics to learn from.')
    const [featureAxis] = this.axesFor(x.rank)
    const others = countTo(x.rank).filter((axis) => axis !== featureAxis)
    const batchMean = mean(x, others)
    const centered = sub(x, this.aligned(batchMean, x))
    const batchVariance = mean(square(centered), others)
    this.#moveToward(this.#movingMean, batchMean)
    this.#moveToward(this.#movingVariance, batchVariance)
    return this.normalized(centered, this.aligned(batchVariance, x))
  }

  #moveToward(average: Variable, latest: Tensor): void {
    withObservers([], () => {
      average.assign(add(average, mul(sub(inDType(latest, average.dtype), average), 1 - this.#momentum)))
    })
  }
}
