import type { Tensor } from '../../runtime/tensor.ts'
import { conv2d } from '../functions/convolution.ts'
import { avgPool, maxPool } from '../functions/pooling.ts'
import { type Activation, type ActivationOption, readActivation } from './activations.ts'
import { type Config, lacks } from './config.ts'
import { addBias, type KernelArgs, readBiasRecipe } from './core.ts'
import { formatLayerShape, Layer, type LayerArgs, type LayerShape } from './layer.ts'
import { readRecipe, type WeightRecipe } from './weight.ts'

/** A height and a width, or one number for both. */
type Extent = number | readonly number[]
type Pair = [number, number]

interface WindowArgs {
  strides?: Extent
  /** 'valid', the default, keeps the window inside the image. 'same' pads, so that a stride of 1 keeps the size. */
  padding?: 'valid' | 'same'
  dataFormat?: 'channelsLast'
}

const IMAGE_AXES = ['batch', 'height', 'width', 'channels']

/** A layer that slides a window over images. */
abstract class WindowLayer extends Layer {
  protected readonly strides: Pair
  protected readonly padding: 'valid' | 'same'
  /** How many pixels the window reaches across. */
  readonly #span: Pair

  constructor(config: Config, span: Pair, defaultStrides: Extent) {
    super(config)
    this.#span = span
    this.strides = config.pair('strides', defaultStrides)
    this.padding = config.choice('padding', ['valid', 'same'], 'valid')
    if (config.any('dataFormat') === 'channelsFirst') {
      throw lacks("dataFormat 'channelsFirst'", 'Move the channels last, with x.transpose([0, 2, 3, 1])')
    }
    config.choice('dataFormat', ['channelsLast'], 'channelsLast')
  }

  protected override checkInput(shape: LayerShape): void {
    this.expectAxes(shape, IMAGE_AXES)
    if (this.padding === 'same' || this.#span.every((span, axis) => span <= (shape[axis + 1] ?? span))) return
    throw this.error(
      `its ${this.#span.join('×')} window is larger than the images, of shape ${formatLayerShape(shape)}. ` +
        "Use padding: 'same', a smaller window or fewer layers that shrink the image.",
    )
  }

  override computeOutputShape([batch, height, width, channels]: LayerShape): LayerShape {
    const sizes = [height, width].map((size, axis) => {
      if (size === null) return null
      return Math.ceil((this.padding === 'same' ? size : size - this.#span[axis] + 1) / this.strides[axis])
    })
    return [batch, ...sizes, channels]
  }
}

export interface ConvLayerArgs extends KernelArgs, WindowArgs {
  /** The number of output channels. */
  filters: number
  kernelSize: Extent
  dilationRate?: Extent
  /** By default there is none. */
  activation?: ActivationOption
}

export class Conv2D extends WindowLayer {
  readonly filters: number
  readonly #size: Pair
  readonly #dilations: Pair
  readonly #activation: Activation
  readonly #kernelRecipe: WeightRecipe
  readonly #biasRecipe: WeightRecipe | undefined
  #kernel!: Tensor
  #bias: Tensor | undefined

  constructor(config: Config) {
    const [size, dilations] = [config.pair('kernelSize'), config.pair('dilationRate', 1)]
    super(config, [(size[0] - 1) * dilations[0] + 1, (size[1] - 1) * dilations[1] + 1], 1)
    this.filters = config.count('filters')
    this.#size = size
    this.#dilations = dilations
    this.#activation = readActivation(config, 'activation', 'linear')
    this.#kernelRecipe = readRecipe(config, 'kernel', 'glorotNormal')
    this.#biasRecipe = readBiasRecipe(config)
  }

  protected override checkInput(shape: LayerShape): void {
    super.checkInput(shape)
    this.expectAxes(shape, IMAGE_AXES, [-1])
  }

  override build(shape: LayerShape): void {
    this.#kernel = this.addFromRecipe('kernel', [...this.#size, shape[3]!, this.filters], this.#kernelRecipe)
    this.#bias = this.#biasRecipe && this.addFromRecipe('bias', [this.filters], this.#biasRecipe)
  }

  override computeOutputShape(shape: LayerShape): LayerShape {
    return super.computeOutputShape(shape).with(3, this.filters)
  }

  call(x: Tensor): Tensor {
    const sums = conv2d(x, this.#kernel, this.strides, this.padding, 'NHWC', this.#dilations)
    return this.#activation(addBias(sums, this.#bias))
  }
}

export interface Pooling2DLayerArgs extends LayerArgs, WindowArgs {
  /** The default is 2. The strides default to this. */
  poolSize?: Extent
}

abstract class Pooling2D extends WindowLayer {
  protected readonly poolSize: Pair

  constructor(config: Config) {
    const poolSize = config.pair('poolSize', 2)
    super(config, poolSize, poolSize)
    this.poolSize = poolSize
  }
}

export class MaxPooling2D extends Pooling2D {
  call(x: Tensor): Tensor {
    return maxPool(x, this.poolSize, this.strides, this.padding)
  }
}

export class AveragePooling2D extends Pooling2D {
  call(x: Tensor): Tensor {
    return avgPool(x, this.poolSize, this.strides, this.padding)
  }
}
