// `tf.layers`.
import { MultiHeadAttention, type MultiHeadAttentionArgs } from './attention.ts'
import { Config } from './config.ts'
import { AveragePooling2D, Conv2D, type ConvLayerArgs, MaxPooling2D, type Pooling2DLayerArgs } from './convolution.ts'
import * as core from './core.ts'
import type { Layer, LayerArgs } from './layer.ts'
import * as normalization from './normalization.ts'
import * as recurrent from './recurrent.ts'

export { type ApplyArgs, Layer, type LayerArgs, type LayerShape } from './layer.ts'
export * from './lacking-layers.ts'

function make<Made extends Layer>(name: string, Class: new (config: Config) => Made, args: unknown): Made {
  return Config.read(`layers.${name}`, args, (config) => new Class(config))
}

/** activation(x · kernel + bias) along the last axis. The kernel starts as 'glorotNormal'. */
export function dense(args: core.DenseLayerArgs): Layer {
  return make('dense', core.Dense, args)
}

/** An activation as a layer of its own. */
export function activation(args: core.ActivationLayerArgs): Layer {
  return make('activation', core.Activation, args)
}

/** Passes its input on unchanged. As a model's first layer, it holds the `inputShape`. */
export function inputLayer(args: LayerArgs): Layer {
  return make('inputLayer', core.InputLayer, args)
}

/** Makes each example a vector. */
export function flatten(args?: LayerArgs): Layer {
  return make('flatten', core.Flatten, args)
}

/** Gives each example another shape. */
export function reshape(args: core.ReshapeLayerArgs): Layer {
  return make('reshape', core.Reshape, args)
}

/** Looks up a learned vector for each index, which adds a last axis of size `outputDim`. */
export function embedding(args: core.EmbeddingLayerArgs): Layer {
  return make('embedding', core.Embedding, args)
}

/** Zeroes values at random in `fit`, or when applied with `{ training: true }`. Otherwise it does nothing. */
export function dropout(args: core.DropoutLayerArgs): Layer {
  return make('dropout', core.Dropout, args)
}

/** A convolution of images of shape [batch, height, width, channels], with a bias and an activation. */
export function conv2d(args: ConvLayerArgs): Layer {
  return make('conv2d', Conv2D, args)
}

/** The greatest value in each window of [batch, height, width, channels]. */
export function maxPooling2d(args?: Pooling2DLayerArgs): Layer {
  return make('maxPooling2d', MaxPooling2D, args)
}

/** The mean of each window of [batch, height, width, channels]. */
export function averagePooling2d(args?: Pooling2DLayerArgs): Layer {
  return make('averagePooling2d', AveragePooling2D, args)
}

export { averagePooling2d as avgPool2d, averagePooling2d as avgPooling2d, maxPooling2d as maxPool2d }

/** Standardizes each feature: by the batch's statistics in training, and otherwise by their moving averages. */
export function batchNormalization(args?: normalization.BatchNormalizationLayerArgs): Layer {
  return make('batchNormalization', normalization.BatchNormalization, args)
}

/** Standardizes each example over its last axis, and then scales and shifts it. */
export function layerNormalization(args?: normalization.LayerNormalizationLayerArgs): Layer {
  return make('layerNormalization', normalization.LayerNormalization, args)
}

/** Makes a recurrent layer. With `returnState`, its `apply` gives an array. */
interface RecurrentFactory<Args> {
  (args: Args & { returnState: true }): recurrent.StateReturningLayer
  (args: Args): recurrent.Recurrent
}

function recurrentFactory<Args>(name: string, Class: new (config: Config) => Layer): RecurrentFactory<Args> {
  return ((args: Args) => make(name, Class, args)) as RecurrentFactory<Args>
}

/** h = activation(x · kernel + h · recurrent_kernel + bias) at each step of [batch, time, features]. */
export const simpleRNN: RecurrentFactory<recurrent.SimpleRNNLayerArgs> = recurrentFactory(
  'simpleRNN',
  recurrent.SimpleRNN,
)

/** A gated recurrent unit over [batch, time, features]. */
export const gru: RecurrentFactory<recurrent.GRULayerArgs> = recurrentFactory('gru', recurrent.GRU)

/** A long short-term memory over [batch, time, features]. */
export const lstm: RecurrentFactory<recurrent.LSTMLayerArgs> = recurrentFactory('lstm', recurrent.LSTM)

/** Attention over [batch, time, features], with Keras's weights. `causal` hides each position's future from it. */
export function multiHeadAttention(args: MultiHeadAttentionArgs): MultiHeadAttention {
  return make('multiHeadAttention', MultiHeadAttention, args)
}
