import type { Rank } from '../../runtime/rank.ts'
import { Tensor } from '../../runtime/tensor.ts'
import * as blocks from '../functions/blocks.ts'
import * as convolution from '../functions/convolution.ts'
import { batchNorm, localResponseNormalization } from '../functions/networks.ts'
import { avgPool, maxPool, pool } from '../functions/pooling.ts'
import { resizeBilinear, resizeNearestNeighbor } from '../namespaces/image.ts'
import type { Operand } from '../operands.ts'
import type { Padding, PerAxis, RoundingMode } from '../windows.ts'
import { installMethods } from './install.ts'

type Sizes = readonly number[]
type ImageFormat = 'NHWC' | 'NCHW'

/** The chained forms of the functions on images [batch, height, width, channels] and sequences. */
export interface ImageMethods<R extends Rank> {
  /** Slides a filter [width, inChannels, outChannels] over these sequences [batch, width, inChannels]. */
  conv1d(
    filter: Operand,
    stride: number,
    pad: Padding,
    dataFormat?: 'NWC' | 'NCW',
    dilation?: number,
    dimRoundingMode?: RoundingMode,
  ): Tensor<R>
  /** Slides a filter [height, width, inChannels, outChannels] over these images. */
  conv2d(
    filter: Operand,
    strides: PerAxis,
    pad: Padding,
    dataFormat?: ImageFormat,
    dilations?: PerAxis,
    dimRoundingMode?: RoundingMode,
  ): Tensor<R>
  /** The transpose of `conv2d`, which enlarges images. The filter is [height, width, outChannels, inChannels]. */
  conv2dTranspose(
    filter: Operand,
    outputShape: Sizes,
    strides: PerAxis,
    pad: Padding,
    dimRoundingMode?: RoundingMode,
  ): Tensor<R>
  /** Convolves each channel on its own, with a filter [height, width, inChannels, multiplier]. */
  depthwiseConv2d(
    filter: Operand,
    strides: PerAxis,
    pad: Padding,
    dataFormat?: ImageFormat,
    dilations?: PerAxis,
    dimRoundingMode?: RoundingMode,
  ): Tensor<R>
  /** A depthwise convolution, and then a 1×1 convolution that mixes the channels. */
  separableConv2d(
    depthwiseFilter: Operand,
    pointwiseFilter: Operand,
    strides: PerAxis,
    pad: Padding,
    dilation?: PerAxis,
    dataFormat?: ImageFormat,
  ): Tensor<R>
  /** Grayscale dilation: the largest sum of image and filter [height, width, channels] in each window. */
  dilation2d(
    filter: Operand,
    strides: PerAxis,
    pad: 'valid' | 'same',
    dilations?: PerAxis,
    dataFormat?: 'NHWC',
  ): Tensor<R>
  /** The largest element in each window. The first of a tie gets the gradient. */
  maxPool(filterSize: PerAxis, strides: PerAxis, pad: Padding, dimRoundingMode?: RoundingMode): Tensor<R>
  /** The mean of each window. Padding is not counted. */
  avgPool(filterSize: PerAxis, strides: PerAxis, pad: Padding, dimRoundingMode?: RoundingMode): Tensor<R>
  /** `maxPool` or `avgPool`, with a window that may be dilated and strides that default to 1. */
  pool(
    windowShape: PerAxis,
    poolingType: 'avg' | 'max',
    pad: Padding,
    dilations?: PerAxis | null,
    strides?: PerAxis | null,
    dimRoundingMode?: RoundingMode,
  ): Tensor<R>
  /** (this − mean) / √(variance + varianceEpsilon) × scale + offset. */
  batchNorm(
    mean: Operand,
    variance: Operand,
    offset?: Operand | null,
    scale?: Operand | null,
    varianceEpsilon?: number,
  ): Tensor<R>
  /** Divides each element by (bias + alpha × the sum of squares of the channels within `depthRadius`) to the `beta`. */
  localResponseNormalization(depthRadius?: number, bias?: number, alpha?: number, beta?: number): Tensor<R>
  /** Resizes to `[height, width]` by interpolating between the four nearest pixels. */
  resizeBilinear(size: Sizes, alignCorners?: boolean, halfPixelCenters?: boolean): Tensor<R>
  /** Resizes to `[height, width]` by taking the nearest pixel. */
  resizeNearestNeighbor(size: Sizes, alignCorners?: boolean, halfPixelCenters?: boolean): Tensor<R>
  /** Spreads each pixel's channels over a square of `blockSize` × `blockSize` pixels. */
  depthToSpace(blockSize: number, dataFormat?: ImageFormat): Tensor<R>
  /** Pads the axes after the first, cuts them into blocks, and moves the position within a block to the batch axis. */
  spaceToBatchND(blockShape: Sizes, paddings: readonly Sizes[]): Tensor<R>
  /** The inverse of `spaceToBatchND`: moves blocks from the batch axis back into space, and then crops. */
  batchToSpaceND(blockShape: Sizes, crops: readonly Sizes[]): Tensor<R>
}

installMethods<ImageMethods<Rank>>(Tensor.prototype, {
  ...convolution,
  ...blocks,
  maxPool,
  avgPool,
  pool,
  batchNorm,
  localResponseNormalization,
  resizeBilinear,
  resizeNearestNeighbor,
})
