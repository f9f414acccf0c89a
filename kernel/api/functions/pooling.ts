import { AvgPool, MaxPool } from '../../ops/index.ts'
import { apply } from '../../runtime/dispatch.ts'
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { isFloat } from '../../../shared/dtype.ts'
import { checkChoice } from '../arguments.ts'
import { inDType, type Operand, toFloats, toTensor } from '../operands.ts'
import { tapsOf } from '../taps.ts'
import {
  asBatch,
  type Padding,
  paddingsOf,
  type PerAxis,
  resolveWindow,
  type RoundingMode,
  type Window,
  type WindowRequest,
} from '../windows.ts'
import { divNoNan } from './arithmetic.ts'
import { ones } from './creation.ts'
import { stack } from './joining.ts'
import { pad as padWith } from './padding.ts'
import { max, mean } from './reductions.ts'
import { reshape } from './shaping.ts'

type Kind = 'avg' | 'max'

function runOp(kind: Kind, batch: Tensor, window: Window, padding: 'VALID' | 'SAME'): Tensor {
  const attrs = { ksize: [1, ...window.sizes, 1], strides: [1, ...window.strides, 1], padding }
  return apply(kind === 'max' ? MaxPool : AvgPool, [batch], attrs)
}

/** Pools a batch of images. Padding never wins a maximum, and does not count toward a mean. */
function poolImages(kind: Kind, batch: Tensor, window: Window): Tensor {
  const isDilated = window.dilations.some((dilation) => dilation > 1)
  if (!isDilated && window.padding !== 'EXPLICIT') return runOp(kind, batch, window, window.padding)
  const pooled = (images: Tensor): Tensor => {
    const padded = padWith(images, paddingsOf(window), kind === 'max' ? -Infinity : 0)
    return isDilated
      ? (kind === 'max' ? max : mean)(stack(tapsOf(padded, window)), 0)
      : runOp(kind, padded, window, 'VALID')
  }
  if (kind === 'max' || window.padding === 'VALID') return pooled(batch)
  return divNoNan(pooled(batch), pooled(ones([1, batch.dims[1], batch.dims[2], 1], batch.dtype)))
}

/** A box's maximum or mean is that of its planes' maxima or means, so two flat pools make one in depth. */
function poolVolumes(kind: Kind, batch: Tensor, window: Window): Tensor {
  const [count, depth, height, width, channels] = batch.dims
  const [outDepth, outHeight, outWidth] = window.outputSizes
  const part = (pick: <T>(values: readonly T[], neutral: T) => T[]): Window => ({
    sizes: pick(window.sizes, 1),
    strides: pick(window.strides, 1),
    dilations: [1, 1],
    margins: pick(window.margins, [0, 0]),
    outputSizes: pick(window.outputSizes, outHeight * outWidth),
    padding: window.padding,
  })
  const inPlane = part((values) => values.slice(1))
  const inDepth = part((values, neutral) => [values[0], neutral])
  const planes = poolImages(kind, reshape(batch, [count * depth, height, width, channels]), inPlane)
  const boxes = poolImages(kind, reshape(planes, [count, depth, outHeight * outWidth, channels]), inDepth)
  return reshape(boxes, [count, outDepth, outHeight, outWidth, channels])
}

function poolOver(
  caller: string,
  kind: Kind,
  spatialRank: 2 | 3,
  x: Operand,
  request: WindowRequest,
  dataFormat?: string,
): Tensor {
  const given = toTensor(caller, x)
  // A maximum of integers is one of them, so it is found in float64, which holds them exactly, and converted back.
  const keepsIntegers = kind === 'max' && !isFloat(given.dtype)
  const values = keepsIntegers ? inDType(given, 'float64') : toFloats(caller, given)
  const result = asBatch(caller, values, spatialRank, dataFormat, (batch, isChannelsFirst) => {
    const window = resolveWindow(caller, batch.dims, { ...request, isChannelsFirst })
    return (spatialRank === 2 ? poolImages : poolVolumes)(kind, batch, window)
  })
  return keepsIntegers ? inDType(result, given.dtype) : result
}

type Pool<Format extends unknown[]> = <R extends Rank = AnyRank>(
  x: Operand<R>,
  filterSize: PerAxis,
  strides: PerAxis,
  pad: Padding,
  dimRoundingMode?: RoundingMode,
  ...format: Format
) => Tensor<R>

type Pool2D = Pool<[]>
type Pool3D = Pool<[dataFormat?: 'NDHWC' | 'NCDHW']>

function pooling(caller: string, kind: Kind, spatialRank: 2 | 3): Pool3D {
  return (x, sizes, strides, pad, rounding, dataFormat) =>
    poolOver(caller, kind, spatialRank, x, { sizes, strides, pad, rounding }, dataFormat)
}

/**
 * The largest element in each window of images [batch, height, width, channels]. The first of a tie gets the gradient.
 */
export const maxPool: Pool2D = pooling('maxPool', 'max', 2)
/** The mean of each window of images [batch, height, width, channels]. Padding is not counted. */
export const avgPool: Pool2D = pooling('avgPool', 'avg', 2)
/** The largest element in each window of volumes [batch, depth, height, width, channels]. */
export const maxPool3d: Pool3D = pooling('maxPool3d', 'max', 3)
/** The mean of each window of volumes [batch, depth, height, width, channels]. Padding is not counted. */
export const avgPool3d: Pool3D = pooling('avgPool3d', 'avg', 3)

/** `maxPool` or `avgPool`, with a window that may be dilated and strides that default to 1. */
export function pool<R extends Rank = AnyRank>(
  input: Operand<R>,
  windowShape: PerAxis,
  poolingType: 'avg' | 'max',
  pad: Padding,
  dilations?: PerAxis | null,
  strides?: PerAxis | null,
  dimRoundingMode?: RoundingMode,
): Tensor<R> {
  const kind = checkChoice('pool', 'poolingType', poolingType, ['avg', 'max'])
  const request = { sizes: windowShape, strides: strides ?? 1, dilations, pad, rounding: dimRoundingMode }
  return poolOver('pool', kind, 2, input, request)
}
