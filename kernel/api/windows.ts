// Strides, dilations and padding: the arguments that convolutions and pools share.
import { type Tensor, typeOf } from '../runtime/tensor.ts'
import { badArgument, badCall, checkChoice, checkRank } from './arguments.ts'
import { expandDims, squeeze, transpose } from './functions/shaping.ts'

/** One number for all spatial axes, or one for each. */
export type PerAxis = number | readonly number[]

/**
 * `'valid'` does not pad, and `'same'` pads so that a stride of 1 keeps the size. A number pads every side by that
 * much, and an array gives [before, after] for each axis of the batched input.
 */
export type Padding = 'valid' | 'same' | number | readonly (readonly number[])[]

/** How a result's size is rounded when numeric padding leaves part of a window over. */
export type RoundingMode = 'floor' | 'round' | 'ceil'

export type Margin = [before: number, after: number]

/** How a window moves over the spatial axes, with one entry an axis in each field. */
export interface Window {
  readonly sizes: readonly number[]
  readonly strides: readonly number[]
  readonly dilations: readonly number[]
  readonly margins: readonly Margin[]
  readonly outputSizes: readonly number[]
  /** TensorFlow's name for the padding. */
  readonly padding: 'VALID' | 'SAME' | 'EXPLICIT'
}

/** A window as a caller describes it. */
export interface WindowRequest {
  readonly sizes: PerAxis
  readonly strides: PerAxis
  readonly dilations?: PerAxis | null
  readonly pad: Padding
  readonly rounding?: RoundingMode | null
  /** Explicit padding lists the channel axis second. */
  readonly isChannelsFirst?: boolean
}

function perAxis(caller: string, name: string, value: PerAxis, count: number): readonly number[] {
  const values: unknown = typeof value === 'number' ? Array.from({ length: count }, () => value) : value
  if (!Array.isArray(values) || values.length !== count || !Array.from(values).every(isPositiveInteger)) {
    throw badArgument(caller, name, `a positive integer, or an array of ${count}`, value)
  }
  return values as number[]
}

function isPositiveInteger(value: unknown): boolean {
  return Number.isSafeInteger(value) && (value as number) > 0
}

export function isMargin(value: unknown): value is Margin {
  return Array.isArray(value) && value.length === 2 && Array.from(value).every((n) => n === 0 || isPositiveInteger(n))
}

function givenMargins(caller: string, { pad, isChannelsFirst }: WindowRequest, count: number): Margin[] {
  if (typeof pad === 'number' && isMargin([pad, pad])) return Array.from({ length: count }, () => [pad, pad])
  const pairs: unknown[] = Array.isArray(pad) ? Array.from(pad) : []
  if (pairs.length === count + 2 && pairs.every(isMargin)) {
    const spatial = pairs.splice(isChannelsFirst ? 2 : 1, count)
    if (pairs.flat().every((amount) => amount === 0)) return spatial
  }
  const explicit = `${count + 2} [before, after] pairs with zeros for the batch and the channels`
  throw badArgument(caller, 'pad', `"valid", "same", a whole number, or ${explicit}`, pad)
}

/** `dims` is the shape of a batch of inputs, with the channels last. */
export function resolveWindow(caller: string, dims: readonly number[], request: WindowRequest): Window {
  const inputSizes = dims.slice(1, -1)
  const count = inputSizes.length
  const sizes = perAxis(caller, "the window's size", request.sizes, count)
  const strides = perAxis(caller, 'strides', request.strides, count)
  const dilations = perAxis(caller, 'dilations', request.dilations ?? 1, count)
  const spans = sizes.map((size, axis) => (size - 1) * dilations[axis] + 1)
  const { pad } = request
  const isNamed = pad === 'valid' || pad === 'same'
  if (isNamed && request.rounding != null) throw badCall(caller, `dimRoundingMode needs numeric padding, not "${pad}".`)
  const round = Math[checkChoice(caller, 'dimRoundingMode', request.rounding ?? 'floor', ['floor', 'round', 'ceil'])]

  const margins = isNamed ? inputSizes.map((): Margin => [0, 0]) : givenMargins(caller, request, count)
  const outputSizes = inputSizes.map((size, axis) => {
    const [before, after] = margins[axis]
    const room = size + before + after - spans[axis]
    if (room < 0 && pad !== 'same') {
      const window = spans.join('×')
      throw badCall(
        caller,
        `a ${window} window does not fit in a ${inputSizes.join('×')} input. Pad it, as with "same".`,
      )
    }
    const outputSize = pad === 'same' ? Math.ceil(size / strides[axis]) : round(room / strides[axis]) + 1
    const missing = Math.max(0, (outputSize - 1) * strides[axis] - room)
    const lead = pad === 'same' ? Math.floor(missing / 2) : 0
    margins[axis] = [before + lead, after + missing - lead]
    return outputSize
  })
  const isPadded = margins.flat().some((amount) => amount > 0)
  const padding = pad === 'same' ? 'SAME' : isPadded ? 'EXPLICIT' : 'VALID'
  return { sizes, strides, dilations, margins, outputSizes, padding }
}

/** The window's margins as [before, after] for every axis, batch and channels included. */
export function paddingsOf(window: Window): Margin[] {
  return [[0, 0], ...window.margins, [0, 0]]
}

const LAYOUTS = [
  { formats: ['NWC', 'NCW'], axes: 'width' },
  { formats: ['NHWC', 'NCHW'], axes: 'height, width' },
  { formats: ['NDHWC', 'NCDHW'], axes: 'depth, height, width' },
]

/** Runs `body` on a batch with the channels last, and gives its result the layout that `x` came in. */
export function asBatch(
  caller: string,
  x: Tensor,
  spatialRank: number,
  dataFormat: string | null | undefined,
  body: (batch: Tensor, isChannelsFirst: boolean) => Tensor,
): Tensor {
  const { formats, axes } = LAYOUTS[spatialRank - 1]
  const isChannelsFirst = checkChoice(caller, 'dataFormat', dataFormat ?? formats[0], formats) === formats[1]
  const layout = isChannelsFirst ? `[batch, channels, ${axes}]` : `[batch, ${axes}, channels]`
  checkRank(caller, 'x', x, [spatialRank + 2, spatialRank + 1], `${layout}, where the batch may be left out`)
  const isSingle = x.rank === spatialRank + 1
  const batch = isSingle ? expandDims(x) : x
  const spatial = Array.from({ length: spatialRank }, (_, axis) => axis + 1)
  const result = isChannelsFirst
    ? transpose(body(transpose(batch, [0, ...spatial.map((axis) => axis + 1), 1]), true), [0, -1, ...spatial])
    : body(batch, false)
  return isSingle ? squeeze(result, 0) : result
}

/** Refuses a filter whose axis `axis` is not the number of channels in `batch`. */
export function checkChannels(caller: string, batch: Tensor, filter: Tensor, axis: number): void {
  const channels = batch.dims.at(-1)
  if (filter.dims[axis] === channels) return
  throw badCall(
    caller,
    `x has ${channels} channels, but the filter, ${typeOf(filter)}, expects ${filter.dims[axis]} (its axis ${axis}).`,
  )
}
