import { Conv2D, Conv2DBackpropInput, DepthwiseConv2dNative } from '../../ops/index.ts'
import { apply } from '../../runtime/dispatch.ts'
import { setting } from '../../runtime/leaves.ts'
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { badArgument, checkInteger, checkRank, checkShape } from '../arguments.ts'
import { type Operand, promoteToFloats } from '../operands.ts'
import { tapsOf } from '../taps.ts'
import {
  asBatch,
  checkChannels,
  type Padding,
  paddingsOf,
  type PerAxis,
  resolveWindow,
  type RoundingMode,
  type Window,
} from '../windows.ts'
import { add } from './arithmetic.ts'
import { stack } from './joining.ts'
import { pad as padWith } from './padding.ts'
import { max } from './reductions.ts'
import { expandDims, reshape, squeeze } from './shaping.ts'

interface ConvolutionAttrs extends Record<string, unknown> {
  strides: number[]
  dilations: number[]
  padding: Window['padding']
  explicit_paddings: number[]
}

function attrsOf(window: Window): ConvolutionAttrs {
  return {
    strides: [1, ...window.strides, 1],
    dilations: [1, ...window.dilations, 1],
    padding: window.padding,
    explicit_paddings: window.padding === 'EXPLICIT' ? paddingsOf(window).flat() : [],
  }
}

type Convolution2D = <R extends Rank = AnyRank>(
  x: Operand<R>,
  filter: Operand,
  strides: PerAxis,
  pad: Padding,
  dataFormat?: 'NHWC' | 'NCHW',
  dilations?: PerAxis,
  dimRoundingMode?: RoundingMode,
) => Tensor<R>

function convolution(caller: string, op: typeof Conv2D, lastAxis: string): Convolution2D {
  return (x, filter, strides, pad, dataFormat, dilations, rounding) => {
    const [images, weights] = promoteToFloats(caller, [x, filter])
    checkRank(caller, 'the filter', weights, [4], `[height, width, inChannels, ${lastAxis}]`)
    return asBatch(caller, images, 2, dataFormat, (batch, isChannelsFirst) => {
      checkChannels(caller, batch, weights, 2)
      const request = { sizes: weights.dims.slice(0, 2), strides, dilations, pad, rounding, isChannelsFirst }
      return apply(op, [batch, weights], attrsOf(resolveWindow(caller, batch.dims, request)))
    })
  }
}

/** Slides a filter [height, width, inChannels, outChannels] over images [batch, height, width, inChannels]. */
export const conv2d: Convolution2D = convolution('conv2d', Conv2D, 'outChannels')

/** Convolves each channel on its own, with a filter [height, width, inChannels, multiplier]. */
export const depthwiseConv2d: Convolution2D = convolution('depthwiseConv2d', DepthwiseConv2dNative, 'multiplier')

/** A depthwise convolution, and then a 1×1 convolution that mixes the channels. */
export function separableConv2d<R extends Rank = AnyRank>(
  x: Operand<R>,
  depthwiseFilter: Operand,
  pointwiseFilter: Operand,
  strides: PerAxis,
  pad: Padding,
  dilation?: PerAxis,
  dataFormat?: 'NHWC' | 'NCHW',
): Tensor<R> {
  const [images, spatial, mixing] = promoteToFloats('separableConv2d', [x, depthwiseFilter, pointwiseFilter])
  if (mixing.rank !== 4 || mixing.dims[0] * mixing.dims[1] !== 1) {
    throw badArgument('separableConv2d', "the pointwise filter's shape", '[1, 1, in, out]', mixing.dims)
  }
  return conv2d(depthwiseConv2d(images, spatial, strides, pad, dataFormat, dilation), mixing, 1, 'valid', dataFormat)
}

/** Slides a filter [width, inChannels, outChannels] over sequences [batch, width, inChannels]. */
export function conv1d<R extends Rank = AnyRank>(
  x: Operand<R>,
  filter: Operand,
  stride: number,
  pad: Padding,
  dataFormat?: 'NWC' | 'NCW',
  dilation: number = 1,
  dimRoundingMode?: RoundingMode,
): Tensor<R> {
  const [sequences, weights] = promoteToFloats('conv1d', [x, filter])
  checkRank('conv1d', 'the filter', weights, [3], '[width, inChannels, outChannels]')
  return asBatch('conv1d', sequences, 1, dataFormat, (batch, isChannelsFirst) => {
    checkChannels('conv1d', batch, weights, 1)
    // TensorFlow.js spells explicit padding for the image of height 1 that the sequence becomes.
    const margins = Array.isArray(pad) && pad.length === 4 ? pad.toSpliced(isChannelsFirst ? 2 : 1, 1) : pad
    const window = resolveWindow('conv1d', batch.dims, {
      sizes: weights.dims[0],
      strides: checkInteger('conv1d', 'stride', stride, 1),
      dilations: dilation,
      pad: margins,
      rounding: dimRoundingMode,
      isChannelsFirst,
    })
    const flat: Window = {
      ...window,
      strides: [1, stride],
      dilations: [1, ...window.dilations],
      margins: [[0, 0], ...window.margins],
    }
    return squeeze(apply(Conv2D, [expandDims(batch, 1), expandDims(weights)], attrsOf(flat)), 1)
  })
}

/**
 * The transpose of `conv2d`, which enlarges images. The filter is [height, width, outChannels, inChannels], and
 * `outputShape` is a shape that `conv2d` would turn into that of `x`.
 */
export function conv2dTranspose<R extends Rank = AnyRank>(
  x: Operand<R>,
  filter: Operand,
  outputShape: readonly number[],
  strides: PerAxis,
  pad: Padding,
  dimRoundingMode?: RoundingMode,
): Tensor<R> {
  const caller = 'conv2dTranspose'
  const [images, weights] = promoteToFloats(caller, [x, filter])
  checkRank(caller, 'the filter', weights, [4], '[height, width, outChannels, inChannels]')
  return asBatch(caller, images, 2, 'NHWC', (batch) => {
    checkChannels(caller, batch, weights, 3)
    if (checkShape(caller, outputShape).length !== images.rank) {
      throw badArgument(caller, 'outputShape', `${images.rank} sizes, like the shape of x`, outputShape)
    }
    const dims = images.rank === 3 ? [1, ...outputShape] : outputShape
    const request = { sizes: weights.dims.slice(0, 2), strides, pad, rounding: dimRoundingMode }
    return apply(Conv2DBackpropInput, [setting(dims), weights, batch], attrsOf(resolveWindow(caller, dims, request)))
  })
}

/** Grayscale dilation: the largest sum of image and filter [height, width, channels] in each window. */
export function dilation2d<R extends Rank = AnyRank>(
  x: Operand<R>,
  filter: Operand,
  strides: PerAxis,
  pad: 'valid' | 'same',
  dilations?: PerAxis,
  dataFormat?: 'NHWC',
): Tensor<R> {
  const [images, weights] = promoteToFloats('dilation2d', [x, filter])
  checkRank('dilation2d', 'the filter', weights, [3], '[height, width, channels]')
  return asBatch('dilation2d', images, 2, dataFormat, (batch) => {
    checkChannels('dilation2d', batch, weights, 2)
    const window = resolveWindow('dilation2d', batch.dims, { sizes: weights.dims.slice(0, 2), strides, dilations, pad })
    const taps = tapsOf(padWith(batch, paddingsOf(window), -Infinity), window)
    return max(add(stack(taps, 3), reshape(weights, [taps.length, weights.dims[2]])), 3)
  })
}
