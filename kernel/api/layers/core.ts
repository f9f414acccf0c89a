import { sizeOf } from '../../../shared/shape.ts'
import { BiasAdd } from '../../ops/index.ts'
import { apply } from '../../runtime/dispatch.ts'
import { withObservers } from '../../runtime/observers.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { badArgument } from '../arguments.ts'
import { ones } from '../functions/creation.ts'
import { gather } from '../functions/indexing.ts'
import { dropout } from '../functions/networks.ts'
import { matMul } from '../functions/products.ts'
import { reshape } from '../functions/shaping.ts'
import { inDType, promote } from '../operands.ts'
import { type Activation as ActivationFunction, type ActivationOption, readActivation } from './activations.ts'
import type { Config } from './config.ts'
import { type ApplyArgs, formatLayerShape, Layer, type LayerArgs, type LayerShape } from './layer.ts'
import { type InitializerOption, readRecipe, type RegularizerOption, type WeightRecipe } from './weight.ts'

/** The options of a layer that has a kernel and a bias. */
export interface KernelArgs extends LayerArgs {
  /** The default is true. */
  useBias?: boolean
  kernelInitializer?: InitializerOption
  /** The default is 'zeros'. */
  biasInitializer?: InitializerOption
  kernelRegularizer?: RegularizerOption
  biasRegularizer?: RegularizerOption
}

export function readBiasRecipe(config: Config): WeightRecipe | undefined {
  const recipe = readRecipe(config, 'bias', 'zeros')
  return config.flag('useBias', true) ? recipe : undefined
}

export function addBias(x: Tensor, bias: Tensor | undefined): Tensor {
  return bias === undefined ? x : apply(BiasAdd, promote('layers', [x, bias]))
}

/** x · kernel + bias along the last axis. Other axes are folded into one, which makes it a single large product. */
export function project(x: Tensor, kernel: Tensor, bias: Tensor | undefined): Tensor {
  if (x.rank === 2) return addBias(matMul(x, kernel), bias)
  const leading = x.dims.slice(0, -1)
  const rows = reshape(x, [sizeOf(leading), kernel.dims[0]])
  return reshape(addBias(matMul(rows, kernel), bias), [...leading, kernel.dims[1]])
}

export interface DenseLayerArgs extends KernelArgs {
  /** The size of the output's last axis. */
  units: number
  /** By default there is none. */
  activation?: ActivationOption
  /** Short for `inputShape: [inputDim]`. */
  inputDim?: number
}

export class Dense extends Layer {
  readonly units: number
  readonly #activation: ActivationFunction
  readonly #kernelRecipe: WeightRecipe
  readonly #biasRecipe: WeightRecipe | undefined
  #kernel!: Tensor
  #bias: Tensor | undefined

  constructor(config: Config) {
    super(config)
    this.units = config.count('units')
    this.#activation = readActivation(config, 'activation', 'linear')
    this.#kernelRecipe = readRecipe(config, 'kernel', 'glorotNormal')
    this.#biasRecipe = readBiasRecipe(config)
    const inputDim = config.optionalCount('inputDim')
    if (inputDim !== undefined) this.declaredShape ??= [null, inputDim]
  }

  protected override checkInput(shape: LayerShape): void {
    this.expectAxes(shape, ['batch', '…', 'features'], [-1])
  }

  override build(shape: LayerShape): void {
    this.#kernel = this.addFromRecipe('kernel', [shape.at(-1)!, this.units], this.#kernelRecipe)
    this.#bias = this.#biasRecipe && this.addFromRecipe('bias', [this.units], this.#biasRecipe)
  }

  override computeOutputShape(shape: LayerShape): LayerShape {
    return shape.with(-1, this.units)
  }

  call(x: Tensor): Tensor {
    return this.#activation(project(x, this.#kernel, this.#bias))
  }
}

export interface ActivationLayerArgs extends LayerArgs {
  activation: ActivationOption
}

/** Two stand-ins for a size that is not known. The output's sizes that differ between them are not known either. */
const TRIAL_SIZES = [2, 3]

export class Activation extends Layer {
  readonly #activation: ActivationFunction
  readonly #isCustom: boolean

  constructor(config: Config) {
    super(config)
    this.#activation = readActivation(config, 'activation')
    this.#isCustom = typeof config.any('activation') === 'function'
  }

  /** A user's function may change the shape, as a mean over the pixels does, and only running it can tell. */
  override computeOutputShape(shape: LayerShape): LayerShape {
    if (!this.#isCustom) return shape
    const [first, second] = TRIAL_SIZES.map((trial) =>
      withObservers(
        [],
        () =>
          this.#activation(
            ones(
              shape.map((size) => size ?? trial),
              this.dtype,
            ),
          ).dims,
      ),
    )
    return first.map((size, axis) => (size === second[axis] ? size : null))
  }

  call(x: Tensor): Tensor {
    return this.#activation(x)
  }
}

export class InputLayer extends Layer {
  call(x: Tensor): Tensor {
    return x
  }
}

/** The number of elements in one example, if it is known. */
function exampleSize(shape: LayerShape): number | null {
  return shape.includes(null, 1) ? null : sizeOf(shape as number[], 1)
}

export class Flatten extends Layer {
  constructor(config: Config) {
    super(config)
    config.choice('dataFormat', ['channelsLast'], 'channelsLast')
  }

  protected override checkInput(shape: LayerShape): void {
    this.expectAxes(shape, ['batch', '…'])
  }

  override computeOutputShape(shape: LayerShape): LayerShape {
    return [shape[0], exampleSize(shape)]
  }

  call(x: Tensor): Tensor {
    return reshape(x, [x.dims[0], sizeOf(x.dims, 1)])
  }
}

export interface ReshapeLayerArgs extends LayerArgs {
  /** The shape of one example. One size may be -1 or null, and is then worked out. */
  targetShape: readonly (number | null)[]
}

export class Reshape extends Layer {
  readonly #target: LayerShape

  constructor(config: Config) {
    super(config)
    const target = config.sizes('targetShape')
    if (target === undefined || target.indexOf(null) !== target.lastIndexOf(null)) {
      throw badArgument(config.caller, 'targetShape', 'sizes, of which at most one is -1', config.any('targetShape'))
    }
    this.#target = target
  }

  protected override checkInput(shape: LayerShape): void {
    this.expectAxes(shape, ['batch', '…'])
  }

  override computeOutputShape(shape: LayerShape): LayerShape {
    const size = exampleSize(shape)
    if (size === null) return [shape[0], ...this.#target]
    const rest = size / sizeOf(this.#target.filter((known) => known !== null))
    if (this.#target.includes(null) ? !Number.isInteger(rest) : rest !== 1) {
      throw this.error(
        `an input of shape ${formatLayerShape(shape)} has ${size} values an example, which do not fill ` +
          `${formatLayerShape(this.#target)}. The targetShape leaves out the batch axis.`,
      )
    }
    return [shape[0], ...this.#target.map((known) => known ?? rest)]
  }

  call(x: Tensor): Tensor {
    return reshape(x, this.computeOutputShape(x.shape) as number[])
  }
}

export interface EmbeddingLayerArgs extends LayerArgs {
  /** The size of the vocabulary: indices run from 0 to one less than this. */
  inputDim: number
  /** The length of each vector. */
  outputDim: number
  /** Short for `inputShape: [inputLength]`. */
  inputLength?: number | readonly number[]
  /** The default is 'randomUniform'. */
  embeddingsInitializer?: InitializerOption
  embeddingsRegularizer?: RegularizerOption
}

export class Embedding extends Layer {
  readonly inputDim: number
  readonly outputDim: number
  readonly #recipe: WeightRecipe
  #embeddings!: Tensor

  constructor(config: Config) {
    super(config)
    this.inputDim = config.count('inputDim')
    this.outputDim = config.count('outputDim')
    this.#recipe = readRecipe(config, 'embeddings', 'randomUniform')
    const isList = Array.isArray(config.any('inputLength'))
    const lengths = isList ? config.sizes('inputLength')! : [config.optionalCount('inputLength') ?? null]
    this.declaredShape ??= [null, ...lengths]
  }

  override build(): void {
    this.#embeddings = this.addFromRecipe('embeddings', [this.inputDim, this.outputDim], this.#recipe)
  }

  override computeOutputShape(shape: LayerShape): LayerShape {
    return [...shape, this.outputDim]
  }

  call(indices: Tensor): Tensor {
    // tf.tensor([[3, 1]]) is float32, and TensorFlow.js's programs pass it as it is.
    return gather(this.#embeddings, indices.dtype === 'int64' ? indices : inDType(indices, 'int32'))
  }
}

export interface DropoutLayerArgs extends LayerArgs {
  /** The share of the values to zero, such as 0.2. The rest are scaled up to keep the mean. */
  rate: number
  /** The mask's shape, with 1 along the axes that share it and null for the input's size. */
  noiseShape?: readonly (number | null)[]
  /** Gives the same mask at every call. For a repeatable run with fresh masks, use `tf.setSeed`. */
  seed?: number
}

export class Dropout extends Layer {
  readonly rate: number
  readonly #noiseShape: LayerShape | undefined
  readonly #seed: number | undefined

  constructor(config: Config) {
    super(config)
    this.rate = config.fraction('rate')
    this.#noiseShape = config.sizes('noiseShape')
    this.#seed = config.seed()
  }

  call(x: Tensor, { training }: ApplyArgs): Tensor {
    if (!training || this.rate === 0) return x
    const noiseShape = this.#noiseShape?.map((size, axis) => size ?? x.dims[axis])
    return dropout(x, this.rate, noiseShape, this.#seed)
  }
}
