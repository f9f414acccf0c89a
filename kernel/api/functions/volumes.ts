// Convolutions in three dimensions. Each moves the filter's depth into the channels, and so is one flat convolution.
import { formatShape, sameShape } from '../../../shared/shape.ts'
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import { type Tensor, typeOf } from '../../runtime/tensor.ts'
import { badArgument, badCall, checkRank, checkShape } from '../arguments.ts'
import { type Operand, promoteToFloats } from '../operands.ts'
import { tapsOf } from '../taps.ts'
import { asBatch, checkChannels, type Margin, type PerAxis, resolveWindow, type Window } from '../windows.ts'
import { add } from './arithmetic.ts'
import { conv2d, conv2dTranspose } from './convolution.ts'
import { range } from './creation.ts'
import { unsortedSegmentSum } from './indexing.ts'
import { concat } from './joining.ts'
import { pad as padWith } from './padding.ts'
import { expandDims, reshape, transpose } from './shaping.ts'
import { slice } from './slicing.ts'

const NO_MARGIN: Margin = [0, 0]

function flatFilter(filter: Tensor): Tensor {
  const [depth, height, width, inner, outer] = filter.dims
  return reshape(transpose(filter, [1, 2, 0, 3, 4]), [height, width, depth * inner, outer])
}

function flatMargins(window: Window): Margin[] {
  return [NO_MARGIN, ...window.margins.slice(1), NO_MARGIN]
}

/**
 * Slides a filter [depth, height, width, inChannels, outChannels] over volumes [batch, depth, height, width,
 * inChannels].
 */
export function conv3d<R extends Rank = AnyRank>(
  x: Operand<R>,
  filter: Operand,
  strides: PerAxis,
  pad: 'valid' | 'same',
  dataFormat?: 'NDHWC' | 'NCDHW',
  dilations?: PerAxis,
): Tensor<R> {
  const [volumes, weights] = promoteToFloats('conv3d', [x, filter])
  checkRank('conv3d', 'the filter', weights, [5], '[depth, height, width, inChannels, outChannels]')
  return asBatch('conv3d', volumes, 3, dataFormat, (batch) => {
    checkChannels('conv3d', batch, weights, 3)
    const window = resolveWindow('conv3d', batch.dims, { sizes: weights.dims.slice(0, 3), strides, dilations, pad })
    const padded = padWith(batch, [NO_MARGIN, window.margins[0], NO_MARGIN, NO_MARGIN, NO_MARGIN])
    const layers = concat(tapsOf(padded, { ...window, sizes: [window.sizes[0]], strides: [window.strides[0]] }), -1)
    const [count, depth, ...image] = layers.dims
    const images = reshape(layers, [count * depth, ...image])
    const [planeStrides, planeDilations] = [window.strides.slice(1), window.dilations.slice(1)]
    const result = conv2d(images, flatFilter(weights), planeStrides, flatMargins(window), 'NHWC', planeDilations)
    return reshape(result, [count, depth, ...result.dims.slice(1)])
  })
}

/** The transpose of `conv3d`, which enlarges volumes. The filter is [depth, height, width, outChannels, inChannels]. */
export function conv3dTranspose<R extends Rank = AnyRank>(
  x: Operand<R>,
  filter: Operand,
  outputShape: readonly number[],
  strides: PerAxis,
  pad: 'valid' | 'same',
): Tensor<R> {
  const caller = 'conv3dTranspose'
  const [volumes, weights] = promoteToFloats(caller, [x, filter])
  checkRank(caller, 'the filter', weights, [5], '[depth, height, width, outChannels, inChannels]')
  return asBatch(caller, volumes, 3, 'NDHWC', (batch) => {
    checkChannels(caller, batch, weights, 4)
    if (checkShape(caller, outputShape).length !== volumes.rank) {
      throw badArgument(caller, 'outputShape', `${volumes.rank} sizes, like the shape of x`, outputShape)
    }
    const dims = volumes.rank === 4 ? [1, ...outputShape] : outputShape
    const window = resolveWindow(caller, dims, { sizes: weights.dims.slice(0, 3), strides, pad })
    if (!sameShape([dims[0], ...window.outputSizes], batch.dims.slice(0, 4)) || dims[4] !== weights.dims[3]) {
      const mismatch = `conv3d with the filter ${typeOf(weights)} would not turn ${formatShape(outputShape)} into`
      throw badCall(caller, `${mismatch} ${typeOf(volumes)}. Correct outputShape.`)
    }
    const [count, outDepth, height, width, channels] = dims
    const [depth, taps, stride, [before, after]] = [
      batch.dims[1],
      window.sizes[0],
      window.strides[0],
      window.margins[0],
    ]
    const images = reshape(batch, [count * depth, ...batch.dims.slice(2)])
    const flatShape = [count * depth, height, width, taps * channels]
    const spread = conv2dTranspose(images, flatFilter(weights), flatShape, window.strides.slice(1), flatMargins(window))

    // Tap k of plane d lands on plane d × stride + k of the padded result.
    const byTap = transpose(reshape(spread, [count, depth, height, width, taps, channels]), [1, 4, 0, 2, 3, 5])
    const planes = add(expandDims(range(0, depth * stride, stride, 'int32'), 1), range(0, taps, 1, 'int32'))
    const summed = unsortedSegmentSum(byTap, planes, before + outDepth + after)
    return transpose(slice(summed, before, outDepth), [1, 0, 2, 3, 4])
  })
}
