// `tf.image`. Images are [height, width, channels], with or without a batch axis in front.
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import { type Tensor, typeOf } from '../../runtime/tensor.ts'
import { badArgument, badCall, checkIntegers, checkRank } from '../arguments.ts'
import { add, mul, sub } from '../functions/arithmetic.ts'
import { range } from '../functions/creation.ts'
import { gather } from '../functions/indexing.ts'
import { ceil, clipByValue, floor } from '../functions/math.ts'
import { sum } from '../functions/reductions.ts'
import { broadcastTo, reshape, reverse } from '../functions/shaping.ts'
import { lacking } from '../lacking.ts'
import { inDType, type Operand, toFloats, toTensor } from '../operands.ts'

const LAYOUT = '[batch, height, width, channels], where the batch may be left out'

/** Resamples one axis, given where the new pixels' leading edges fall among the old ones, in float64. */
type Sampler = (images: Tensor, axis: number, positions: Tensor) => Tensor

type Resize = <R extends Rank = AnyRank>(
  images: Operand<R>,
  size: readonly number[],
  alignCorners?: boolean,
  halfPixelCenters?: boolean,
) => Tensor<R>

function resize(
  caller: string,
  images: Tensor,
  size: readonly number[],
  alignCorners: boolean,
  halfPixelCenters: boolean,
  sample: Sampler,
): Tensor {
  checkRank(caller, 'the images', images, [4, 3], LAYOUT)
  if (checkIntegers(caller, 'size', size).length !== 2 || size.some((length) => length < 1)) {
    throw badArgument(caller, 'size', 'a positive [height, width]', size)
  }
  if (alignCorners && halfPixelCenters) throw badCall(caller, 'set alignCorners or halfPixelCenters, not both.')
  return size.reduce((resized: Tensor, length, index) => {
    const axis = images.rank - 3 + index
    const ends = alignCorners && length > 1 ? 1 : 0
    const pixels = range(halfPixelCenters ? 0.5 : 0, length, 1, 'float64')
    return sample(resized, axis, mul(pixels, (images.dims[axis] - ends) / (length - ends)))
  }, images)
}

function pixelsAt(images: Tensor, axis: number, positions: Tensor): Tensor {
  return gather(images, inDType(clipByValue(positions, 0, images.dims[axis] - 1), 'int32'), axis)
}

/** Resizes images to `[height, width]` by interpolating between the four nearest pixels. Integers give float32. */
export const resizeBilinear: Resize = (images, size, alignCorners = false, halfPixelCenters = false) => {
  const caller = 'image.resizeBilinear'
  return resize(caller, toFloats(caller, images), size, alignCorners, halfPixelCenters, (source, axis, positions) => {
    const centers = halfPixelCenters ? sub(positions, 0.5) : positions
    const below = floor(centers)
    const [first, second] = [pixelsAt(source, axis, below), pixelsAt(source, axis, ceil(centers))]
    const dims = source.dims.map((_, other) => (other === axis ? -1 : 1))
    return add(first, mul(sub(second, first), reshape(inDType(sub(centers, below), source.dtype), dims)))
  })
}

/** Resizes images to `[height, width]` by taking the nearest pixel. */
export const resizeNearestNeighbor: Resize = (images, size, alignCorners = false, halfPixelCenters = false) => {
  const caller = 'image.resizeNearestNeighbor'
  return resize(caller, toTensor(caller, images), size, alignCorners, halfPixelCenters, (source, axis, positions) =>
    pixelsAt(source, axis, alignCorners ? add(positions, 0.5) : positions),
  )
}

/** Mirrors images from left to right. */
export function flipLeftRight<R extends Rank = AnyRank>(image: Operand<R>): Tensor<R> {
  const images = toTensor('image.flipLeftRight', image)
  checkRank('image.flipLeftRight', 'the images', images, [4, 3], LAYOUT)
  return reverse(images, -2)
}

function withChannels(caller: string, image: Operand, channels: number): Tensor {
  const images = toTensor(caller, image)
  if (images.dims.at(-1) === channels) return images
  throw badCall(caller, `the last axis must have size ${channels}, but the images are ${typeOf(images)}.`)
}

/** Repeats a single channel three times. */
export function grayscaleToRGB<R extends Rank = AnyRank>(image: Operand<R>): Tensor<R> {
  const images = withChannels('image.grayscaleToRGB', image, 1)
  return broadcastTo(images, images.dims.with(-1, 3))
}

/** Mixes three channels into one by their perceived brightness. The dtype stays the same. */
export function rgbToGrayscale<R extends Rank = AnyRank>(image: Operand<R>): Tensor<R> {
  const images = withChannels('image.rgbToGrayscale', image, 3)
  return inDType(sum(mul(images, [0.2989, 0.587, 0.114]), -1, true), images.dtype)
}

/** @internal */
export const { cropAndResize, rotateWithOffset, transform } = lacking(
  'tf.image',
  'Crop with t.at(…) and scale with tf.image.resizeBilinear, or sample computed coordinates with tf.gatherND.',
)

/** @internal */
export const { threshold } = lacking('tf.image', 'Compare with a level, as in image.greater(0.5).')

/** @internal */
export const {
  nonMaxSuppression,
  nonMaxSuppressionAsync,
  nonMaxSuppressionPadded,
  nonMaxSuppressionPaddedAsync,
  nonMaxSuppressionWithScore,
  nonMaxSuppressionWithScoreAsync,
} = lacking('tf.image', 'Rank the boxes with tf.topk, and filter their arraySync() in JavaScript.')
