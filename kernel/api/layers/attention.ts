import { broadcastShapes, formatShape, sameShape, sizeOf } from '../../../shared/shape.ts'
import { describeValue } from '../../runtime/errors.ts'
import { scope } from '../../runtime/scope.ts'
import { Tensor, typeOf } from '../../runtime/tensor.ts'
import { softmax } from '../functions/activations.ts'
import { add, mul } from '../functions/arithmetic.ts'
import { range, scalar } from '../functions/creation.ts'
import { greaterEqual, logicalAnd, where } from '../functions/logic.ts'
import { dropout } from '../functions/networks.ts'
import { matMul } from '../functions/products.ts'
import { expandDims, reshape, transpose } from '../functions/shaping.ts'
import { inDType } from '../operands.ts'
import { Config } from './config.ts'
import { type KernelArgs, project, readBiasRecipe } from './core.ts'
import type { Initializer } from './initializers.ts'
import { type ApplyArgs, Layer, type LayerShape } from './layer.ts'
import { readRecipe, type WeightRecipe } from './weight.ts'

export interface MultiHeadAttentionArgs extends KernelArgs {
  numHeads: number
  /** The size of each head's queries and keys. */
  keyDim: number
  /** The size of each head's values. The default is `keyDim`. */
  valueDim?: number
  /** Lets each position attend only to itself and to earlier ones. The default is false. */
  causal?: boolean
  /** The share of the attention weights to zero in training. */
  dropout?: number
}

export interface AttentionApplyArgs extends ApplyArgs {
  /** True where a query may attend to a key. It must broadcast to [batch, queries, keys]. */
  attentionMask?: Tensor
}

/** A linear map whose weights keep the heads on an axis of their own, as Keras stores them. */
interface Projection {
  readonly kernel: Tensor
  readonly bias: Tensor | undefined
  readonly matrixShape: readonly number[]
}

const SEQUENCE_AXES = ['batch', 'time', 'features']
const SWAP_TIME_AND_HEADS = [0, 2, 1, 3]

function through({ kernel, bias, matrixShape }: Projection, x: Tensor): Tensor {
  return project(x, reshape(kernel, matrixShape), bias && (bias.rank === 1 ? bias : reshape(bias, [bias.size])))
}

/** Scaled dot-product attention in several heads. The output has the query's shape. */
export class MultiHeadAttention extends Layer {
  readonly numHeads: number
  readonly keyDim: number
  readonly valueDim: number
  readonly causal: boolean
  readonly #dropout: number
  readonly #kernelRecipe: WeightRecipe
  readonly #biasRecipe: WeightRecipe | undefined
  /** How many features the keys and values come with, when they are not the query's. */
  #sourceWidths: readonly number[] | undefined
  #projections!: Readonly<Record<'query' | 'key' | 'value' | 'output', Projection>>

  /** @internal */
  constructor(config: Config) {
    super(config)
    this.numHeads = config.count('numHeads')
    this.keyDim = config.count('keyDim')
    this.valueDim = config.count('valueDim', this.keyDim)
    this.causal = config.flag('causal', false)
    this.#dropout = config.fraction('dropout', 0)
    this.#kernelRecipe = readRecipe(config, 'kernel', 'glorotUniform')
    this.#biasRecipe = readBiasRecipe(config)
  }

  /** @internal */
  protected override checkInput(shape: LayerShape): void {
    this.expectAxes(shape, SEQUENCE_AXES, [-1])
  }

  override build(shape: LayerShape): void {
    const width = shape[2]!
    const [keyWidth, valueWidth] = this.#sourceWidths ?? [width, width]
    this.#projections = {
      query: this.#addProjection('query', [width], [this.numHeads, this.keyDim]),
      key: this.#addProjection('key', [keyWidth], [this.numHeads, this.keyDim]),
      value: this.#addProjection('value', [valueWidth], [this.numHeads, this.valueDim]),
      output: this.#addProjection('attention_output', [this.numHeads, this.valueDim], [width]),
    }
  }

  /** Self-attention on [batch, time, features], or attention to another sequence with `[query, value, key?]`. */
  override apply(input: Tensor | readonly Tensor[], args: AttentionApplyArgs = {}): Tensor {
    const [query, value = query, key = value] = this.tensorsOf(input, 3)
    if (args instanceof Tensor) throw this.error('to attend to another sequence, write apply([query, value]).')
    const checked = Config.read('layers.Layer.apply', args, (config) => ({
      training: config.flag('training', false),
      attentionMask: config.any('attentionMask') as Tensor | undefined,
    }))
    for (const source of [query, key, value]) this.expectAxes(source.shape, SEQUENCE_AXES)
    const widths = [key.dims[2], value.dims[2]]
    if (!this.built) this.#sourceWidths = widths
    const expected = this.built ? [this.#projections.key, this.#projections.value].map((p) => p.matrixShape[0]) : widths
    this.checkInput(query.shape)
    if (
      key.dims[0] !== query.dims[0] ||
      !sameShape(key.dims.slice(0, 2), value.dims.slice(0, 2)) ||
      !sameShape(widths, expected)
    ) {
      throw this.error(
        `with the query ${typeOf(query)}, the key and value must be [${query.dims[0]},n,${expected[0]}] and ` +
          `[${query.dims[0]},n,${expected[1]}], but are ${typeOf(key)} and ${typeOf(value)}.`,
      )
    }
    return this.run(query, () => this.#attend(query, key, value, checked))
  }

  call(x: Tensor, args: AttentionApplyArgs): Tensor {
    return this.#attend(x, x, x, args)
  }

  #addProjection(name: string, inputs: readonly number[], outputs: readonly number[]): Projection {
    const matrixShape = [sizeOf(inputs), sizeOf(outputs)]
    const recipe = this.#kernelRecipe
    // An initializer would take three axes for a convolution's, and get the fans wrong.
    const initializer: Initializer = {
      apply: (shape, dtype) => reshape(recipe.initializer.apply(matrixShape, dtype), shape),
    }
    return {
      kernel: this.addFromRecipe(`${name}/kernel`, [...inputs, ...outputs], { ...recipe, initializer }),
      bias: this.#biasRecipe && this.addFromRecipe(`${name}/bias`, outputs, this.#biasRecipe),
      matrixShape,
    }
  }

  /** From [batch, time, features] to [batch, heads, time, size]. */
  #heads(name: 'query' | 'key' | 'value', x: Tensor): Tensor {
    const projection = this.#projections[name]
    const shape = [x.dims[0], x.dims[1], ...projection.kernel.dims.slice(1)]
    return scope(name, () => transpose(reshape(through(projection, x), shape), SWAP_TIME_AND_HEADS))
  }

  /** Where a query may look, in a shape that broadcasts to the scores, or undefined if everywhere. */
  #allowed(mask: unknown, [batch, , queries, keys]: readonly number[]): Tensor | undefined {
    const earlier = this.causal
      ? greaterEqual(expandDims(range(0, queries, 1, 'int32'), 1), range(0, keys, 1, 'int32'))
      : undefined
    if (mask === undefined) return earlier
    const full = [batch, queries, keys]
    if (!(mask instanceof Tensor) || !sameShape(broadcastShapes(mask.dims, full) ?? [], full)) {
      const got = mask instanceof Tensor ? typeOf(mask) : describeValue(mask)
      throw this.error(`attentionMask must broadcast to [batch, queries, keys], ${formatShape(full)}, but is ${got}.`)
    }
    const given = inDType(mask.rank === 3 ? expandDims(mask, 1) : mask, 'bool')
    return earlier ? logicalAnd(earlier, given) : given
  }

  #attend(query: Tensor, key: Tensor, value: Tensor, { training, attentionMask }: AttentionApplyArgs): Tensor {
    const [queries, keys, values] = [this.#heads('query', query), this.#heads('key', key), this.#heads('value', value)]
    const mixed = scope('attention', () => {
      let scores = matMul(mul(queries, 1 / Math.sqrt(this.keyDim)), keys, false, true)
      const allowed = this.#allowed(attentionMask, scores.dims)
      // A finite penalty, because -Infinity would turn a row that is all masked into NaN.
      const penalty = scores.dtype === 'float16' ? -3e4 : -1e9
      if (allowed) scores = add(scores, where(allowed, scalar(0, scores.dtype), scalar(penalty, scores.dtype)))
      let weights = softmax(scores)
      // Such a row would then attend to everything, so it is made to attend to nothing.
      if (attentionMask) weights = mul(weights, inDType(allowed!, weights.dtype))
      return matMul(training && this.#dropout > 0 ? dropout(weights, this.#dropout) : weights, values)
    })
    return scope('output', () => {
      const joined = [query.dims[0], query.dims[1], this.numHeads * this.valueDim]
      return through(this.#projections.output, reshape(transpose(mixed, SWAP_TIME_AND_HEADS), joined))
    })
  }
}
