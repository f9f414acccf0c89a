// TensorFlow.js's layers that Tapescope lacks. Each throws an error that says what to use instead.
import { lacking } from '../lacking.ts'

/** @internal */
export const { add, average, concatenate, dot, maximum, minimum, multiply } = lacking(
  'tf.layers',
  'Apply the layers yourself, and combine their outputs with tf.add, tf.concat or the like.',
)

/** @internal */
export const { input } = lacking(
  'tf.layers',
  'There are no symbolic tensors. Give the first layer an inputShape, or call layer.apply on tensors.',
)

/** @internal */
export const { elu, leakyReLU, reLU, softmax, thresholdedReLU } = lacking(
  'tf.layers',
  'Use tf.layers.activation, which takes a name or a function, as in { activation: (x) => tf.leakyRelu(x, 0.3) ' + '}.',
)

/** @internal */
export const {
  rescaling,
  permute,
  repeatVector,
  cropping2D,
  centerCrop,
  zeroPadding2d,
  upSampling2d,
  resizing,
  categoryEncoding,
} = lacking(
  'tf.layers',
  'Do it with a function such as tf.mul, tf.transpose, tf.pad or tf.image.resizeBilinear, which a model can ' +
    'hold as tf.layers.activation({ activation: fn }).',
)

/** @internal */
export const {
  globalAveragePooling1d,
  globalAveragePooling2d,
  globalMaxPool1d,
  globalMaxPool2d,
  globalMaxPooling1d,
  globalMaxPooling2d,
} = lacking(
  'tf.layers',
  'Use mean or max over the axes, as in tf.layers.activation({ activation: (x) => x.mean([1, 2]) }).',
)

/** @internal */
export const { conv1d, averagePooling1d, avgPool1d, avgPooling1d, maxPool1d, maxPooling1d } = lacking(
  'tf.layers',
  'Reshape to [1, length, channels] and use the 2d layer, with a window of [1, size].',
)

/** @internal */
export const {
  conv2dTranspose,
  conv3d,
  conv3dTranspose,
  depthwiseConv2d,
  separableConv2d,
  averagePooling3d,
  avgPool3d,
  avgPooling3d,
  maxPooling3d,
  prelu,
} = lacking(
  'tf.layers',
  'Extend tf.layers.Layer, and call a function such as tf.conv2dTranspose or tf.depthwiseConv2d in it.',
)

/** @internal */
export const { alphaDropout, gaussianDropout, gaussianNoise, spatialDropout1d, randomWidth } = lacking(
  'tf.layers',
  'Use tf.layers.dropout, which takes a noiseShape, or extend tf.layers.Layer and add noise when args.training ' +
    'is set.',
)

/** @internal */
export const { bidirectional } = lacking(
  'tf.layers',
  'Apply two recurrent layers, one with goBackwards, and join their outputs with tf.concat.',
)

/** @internal */
export const { timeDistributed } = lacking(
  'tf.layers',
  'A dense layer already works on each step of [batch, time, features]. For others, reshape time into the ' + 'batch.',
)

/** @internal */
export const { masking } = lacking(
  'tf.layers',
  'Layers carry no masks. Batch sequences of one length, or weight the loss.',
)

/** @internal */
export const { RNN, RNNCell, rnn, simpleRNNCell, gruCell, lstmCell, stackedRNNCells, convLstm2d, convLstm2dCell } =
  lacking(
    'tf.layers',
    'Use tf.layers.simpleRNN, gru or lstm. To go one step at a time, set returnState and pass initialState.',
  )
