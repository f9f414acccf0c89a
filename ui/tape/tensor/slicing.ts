// Which plane of a tensor is on display. An element is known by its place in row-major order, whatever shape it is read as.
import type { PlaneSide } from '../../../shared/recording/elements.ts'
import { NONE } from '../../../shared/recording/format.ts'
import { type Shape, stridesOf } from '../../../shared/shape.ts'

/** The fewest elements that zooming in leaves along a side. */
const MIN_SPAN = 4
const MIN_IMAGE_SIDE = 8

/** The axes that run down and across. A vector has NONE for its rows. */
export interface Axes {
  readonly rows: number
  readonly columns: number
}

/** The indices on display along one axis. */
export interface Stretch extends PlaneSide {
  readonly axis: number
  readonly start: number
}

export interface Slice {
  readonly offset: number
  readonly rows: Stretch
  readonly columns: Stretch
}

export function placeOf(index: readonly number[], shape: Shape): number {
  return index.reduce((place, it, axis) => place * shape[axis] + it, 0)
}

export function indexOf(place: number, shape: Shape): number[] {
  return stridesOf(shape).map((stride, axis) => Math.floor(place / stride) % shape[axis])
}

/** The shape itself, and then the ways to read one axis of a vector or matrix as a flattened square picture. */
export function readingsOf(shape: Shape): Shape[] {
  const unfolded = shape.flatMap((size, axis) => {
    const side = Math.sqrt(size)
    const isSquare = shape.length <= 2 && Number.isInteger(side) && side >= MIN_IMAGE_SIDE
    return isSquare ? [shape.toSpliced(axis, 1, side, side)] : []
  })
  return [shape, ...unfolded]
}

/** The last two axes that have any length, or the two before the last where that looks like a picture's channels. */
export function usualAxes(shape: Shape): Axes {
  const long = [...shape.keys()].filter((axis) => shape[axis] > 1)
  const [height, width, channels] = long.slice(-3).map((axis) => shape[axis])
  const looksLikePictures =
    long.length >= 3 && (channels <= 4 ? height > 4 && width > 4 : height === width && width !== channels)
  if (looksLikePictures) long.pop()
  if (long.length >= 2) return { rows: long.at(-2)!, columns: long.at(-1)! }
  if (shape.length < 2) return { rows: NONE, columns: shape.length - 1 }
  const columns = Math.max(1, long[0] ?? shape.length - 1)
  return { rows: columns - 1, columns }
}

/** The axis that holds red, green and blue, if one seems to: it comes last, or just before the rows. */
export function colourAxis(shape: Shape, { rows, columns }: Axes): number {
  const isColour = (axis: number): boolean => axis !== rows && axis !== columns && shape[axis] === 3
  const last = shape.length - 1
  if (isColour(last) || (last > Math.max(rows, columns) && shape[last] === 4)) return last
  return isColour(rows - 1) ? rows - 1 : NONE
}

/** Each level of zoom halves the longer side. */
export function maxZoom(shape: Shape, { rows, columns }: Axes): number {
  return Math.max(0, Math.ceil(Math.log2(Math.max(shape[rows] ?? 1, shape[columns] ?? 1) / MIN_SPAN)))
}

/** The plane through the element `centre`, zoomed in around it, and sampled down to `maxCells` a side. */
export function sliceOf(shape: Shape, axes: Axes, centre: readonly number[], zoom: number, maxCells: number): Slice {
  const strides = stridesOf(shape)
  const span = Math.max(MIN_SPAN, Math.ceil(Math.max(shape[axes.rows] ?? 1, shape[axes.columns] ?? 1) / 2 ** zoom))
  const stretch = (axis: number): Stretch => {
    if (axis === NONE) return { axis, start: 0, count: 1, stride: 0, step: 1 }
    const count = Math.min(span, shape[axis])
    const start = Math.max(0, Math.min(shape[axis] - count, centre[axis] - Math.floor(count / 2)))
    return { axis, start, count, stride: strides[axis], step: Math.ceil(count / maxCells) }
  }
  const [rows, columns] = [stretch(axes.rows), stretch(axes.columns)]
  const corner = centre.map((it, axis) =>
    axis === rows.axis ? rows.start : axis === columns.axis ? columns.start : it,
  )
  return { offset: placeOf(corner, shape), rows, columns }
}

/** The cell along one side that covers an element, or NONE if the element is out of view. */
export function cellAlong({ axis, start, count, step }: Stretch, index: readonly number[]): number {
  const from = (index[axis] ?? 0) - start
  return from >= 0 && from < count ? Math.floor(from / step) : NONE
}

/** In NumPy's notation, as in `[3, :, 0:512:4]`. */
export function formatSlice(shape: Shape, { rows, columns }: Slice, index: readonly number[], whole: number): string {
  const parts = shape.map((size, axis) => {
    const side = [rows, columns].find((it) => it.axis === axis)
    if (side === undefined) return axis === whole ? ':' : String(index[axis])
    const range = side.count === size ? ':' : `${side.start}:${side.start + side.count}`
    return side.step === 1 ? range : `${range}:${side.step}`
  })
  return `[${parts.join(', ')}]`
}
