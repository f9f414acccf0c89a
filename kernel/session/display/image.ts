import { isFloat, SHORT_DTYPE_NAMES } from '../../../shared/dtype.ts'
import { briefNumber, IMAGE_MIME } from '../../../shared/notebook/displays.ts'
import type { MimeBundle } from '../../../shared/notebook/outputs.ts'
import { formatShape } from '../../../shared/shape.ts'
import { type Frozen, frozen } from '../../debugger/journal.ts'
import { describeValue, invalid } from '../../runtime/errors.ts'
import { statisticsOf } from '../../runtime/native/statistics.ts'
import { Tensor, typeOf } from '../../runtime/tensor.ts'
import { valuesOf } from '../../runtime/values.ts'
import { checkOptions } from './options.ts'
import { type Pixels, pngOf } from './png.ts'

type Range = readonly [low: number, high: number]

export interface ImageOptions {
  /** The values that are black and white. By default they follow from the dtype and the values. */
  readonly range?: Range
}

const MAX_TILES = 64
const MAX_SIDE = 1024
/** A small picture is enlarged to about this size, and a grid to about twice it. */
const LEGIBLE_SIDE = 224
const NOT_FINITE = [224, 33, 154, 255]
const SHADES = ' .:-=+*#%@'
const TEXT_COLUMNS = 64
const TEXT_ROWS = 16

interface Geometry {
  readonly count: number
  readonly height: number
  readonly width: number
  readonly channels: number
}

function geometryOf(tensor: Tensor): Geometry {
  const { dims } = tensor
  const hasChannels = dims.length > 2 && [1, 3, 4].includes(dims.at(-1)!)
  const [width, height, count = 1, extra] = dims.slice(0, hasChannels ? -1 : undefined).reverse()
  if (height === undefined || extra !== undefined || tensor.size === 0) {
    const advice = dims.length === 4 && [1, 3, 4].includes(dims[1]) ? ' Try transpose([0, 2, 3, 1]).' : ''
    throw invalid(
      `image: the tensor is ${typeOf(tensor)}, but must be [height, width] or [height, width, channels] with 1, 3 or 4 ` +
        `channels, or a batch of either, and not empty.${dims.length === 1 ? ' Reshape it first.' : advice}`,
    )
  }
  return { count, height, width, channels: hasChannels ? dims.at(-1)! : 1 }
}

function checkedRange(range: unknown): Range {
  const [low, high, extra] = Array.isArray(range) ? (range as number[]) : []
  if (Number.isFinite(low) && Number.isFinite(high) && low !== high && extra === undefined) return [low, high]
  throw invalid(`image: range must be two different numbers, as in [-1, 1], not ${describeValue(range)}.`)
}

function rangeOf(tensor: Frozen): Range {
  const { min, max } = statisticsOf(tensor)
  if (tensor.dtype === 'uint8') return [0, 255]
  if (!(min < 0 || max > 1)) return [0, 1]
  if (!isFloat(tensor.dtype) && min >= 0 && max <= 255) return [0, 255]
  return min < max ? [min, max] : [Math.min(min, 0), Math.max(max, 0)]
}

/** A batch becomes a grid with clear gaps. A picture that is too large keeps every `stride`th pixel. */
function draw(tensor: Frozen, geometry: Geometry, [low, high]: Range): Pixels & { stride: number } {
  const { height, width, channels } = geometry
  const count = Math.min(geometry.count, MAX_TILES)
  const across = count <= 8 ? count : 8
  const down = Math.ceil(count / across)
  const stride = Math.ceil(Math.max(across * width, down * height) / MAX_SIDE)
  const [rows, columns] = [Math.ceil(height / stride), Math.ceil(width / stride)]
  const [gridWidth, gridHeight] = [across * (columns + 1) - 1, down * (rows + 1) - 1]
  const storage = tensor.storage.subarray(0, count * height * width * channels)
  const values = valuesOf({ dtype: tensor.dtype, dims: [storage.length], storage })
  const data = new Uint8ClampedArray(gridWidth * gridHeight * 4)
  for (let tile = 0; tile < count; tile++) {
    const [top, left] = [Math.floor(tile / across) * (rows + 1), (tile % across) * (columns + 1)]
    for (let y = 0; y < rows; y++) {
      for (let x = 0; x < columns; x++) {
        const from = ((tile * height + y * stride) * width + x * stride) * channels
        const to = ((top + y) * gridWidth + left + x) * 4
        let isFinite = true
        data[to + 3] = 255
        for (let channel = 0; channel < Math.max(channels, 3); channel++) {
          const value = Number(values[from + (channel % channels)])
          isFinite &&= Number.isFinite(value)
          data[to + channel] = ((value - low) / (high - low)) * 255
        }
        if (!isFinite) data.set(NOT_FINITE, to)
      }
    }
  }
  return { width: gridWidth, height: gridHeight, channels: 4, data: new Uint8Array(data.buffer), stride }
}

/** A character is about twice as tall as it is wide. */
function asCharacters({ width, height, data }: Pixels): string {
  const scale = Math.min(TEXT_COLUMNS / width, (2 * TEXT_ROWS) / height, 2)
  const [columns, rows] = [Math.ceil(width * scale), Math.ceil((height * scale) / 2)]
  const shadeAt = (row: number, column: number): string => {
    const [top, left] = [Math.floor((row * height) / rows), Math.floor((column * width) / columns)]
    let [sum, count] = [0, 0]
    for (let y = top; y === top || y < Math.floor(((row + 1) * height) / rows); y++) {
      for (let x = left; x === left || x < Math.floor(((column + 1) * width) / columns); x++, count++) {
        const at = (y * width + x) * 4
        sum += ((data[at] + data[at + 1] + data[at + 2]) / 765) * (data[at + 3] / 255)
      }
    }
    return SHADES[Math.round((sum / count) * (SHADES.length - 1))]
  }
  const lineAt = (row: number): string => Array.from({ length: columns }, (_, column) => shadeAt(row, column)).join('')
  return Array.from({ length: rows }, (_, row) => lineAt(row).trimEnd()).join('\n')
}

/** Checks the arguments now, and draws when the result is called: a loop may replace an image that is never sent. */
export function prepareImage(given: unknown, options: ImageOptions): () => MimeBundle {
  if (!(given instanceof Tensor)) throw invalid(`image: it takes a tensor, not ${describeValue(given)}.`)
  checkOptions('image', options, ['range'])
  const geometry = geometryOf(given)
  const tensor = frozen(given)
  const chosen = options.range === undefined ? undefined : checkedRange(options.range)
  return () => {
    const range = chosen ?? rangeOf(tensor)
    const pixels = draw(tensor, geometry, range)
    const caption = [
      SHORT_DTYPE_NAMES[given.dtype] + formatShape(given.dims),
      `${briefNumber(range[0])} to ${briefNumber(range[1])}`,
      geometry.count > MAX_TILES && `the first ${MAX_TILES}`,
      pixels.stride > 1 && `at 1/${pixels.stride} size`,
    ]
      .filter(Boolean)
      .join(' · ')
    const side = Math.floor((LEGIBLE_SIDE * Math.min(geometry.count, 2.2)) / Math.max(pixels.width, pixels.height))
    return {
      [IMAGE_MIME]: { caption },
      'image/png': pngOf(pixels, Math.max(side, 1)),
      'text/plain': `Image ${caption}\n${asCharacters(pixels)}`,
    }
  }
}
