// Reads parts of a tensor from its bytes, for the kernel and for a file alike.
import type { DType } from '../dtype.ts'
import { type Shape, sizeOf, stridesOf } from '../shape.ts'
import type { ElementWindow } from './messages.ts'

/** A tensor's elements, little-endian and in row-major order. */
export interface TensorBytes {
  readonly dtype: DType
  readonly shape: Shape
  readonly bytes: DataView
}

/** One direction of a plane: `count` elements that lie `stride` apart, of which every `step`th is wanted. */
export interface PlaneSide {
  readonly count: number
  readonly stride: number
  readonly step: number
}

/** A grid of elements. `places` has the row-major position of each in its tensor. */
export interface Plane extends ElementWindow {
  readonly places: Float64Array
}

export const HISTOGRAM_BINS = 40

function fromFloat16(bits: number): number {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023]
  const special = fraction === 0 ? Infinity : NaN
  const size =
    exponent === 31 ? special : exponent === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (exponent - 25)
  return bits >> 15 ? -size : size
}

const widened = new DataView(new ArrayBuffer(4))

function fromBfloat16(bits: number): number {
  widened.setUint16(0, bits)
  return widened.getFloat32(0)
}

export const READERS: Readonly<Record<DType, (bytes: DataView, place: number) => number | bigint>> = {
  float32: (bytes, place) => bytes.getFloat32(4 * place, true),
  float64: (bytes, place) => bytes.getFloat64(8 * place, true),
  float16: (bytes, place) => fromFloat16(bytes.getUint16(2 * place, true)),
  bfloat16: (bytes, place) => fromBfloat16(bytes.getUint16(2 * place, true)),
  int32: (bytes, place) => bytes.getInt32(4 * place, true),
  int64: (bytes, place) => bytes.getBigInt64(8 * place, true),
  uint8: (bytes, place) => bytes.getUint8(place),
  bool: (bytes, place) => bytes.getUint8(place),
}

export function cellCount({ count, step }: PlaneSide): number {
  return Math.ceil(count / step)
}

/** The position of the first NaN in a block, or failing that of its first infinity. */
function faultIn({ dtype, bytes }: TensorBytes, corner: number, rows: PlaneSide, columns: PlaneSide): number {
  const read = READERS[dtype]
  let infinity: number | undefined
  for (let row = 0; row < rows.count; row++) {
    for (let column = 0; column < columns.count; column++) {
      const place = corner + row * rows.stride + column * columns.stride
      const element = read(bytes, place) as number
      if (Number.isFinite(element)) continue
      if (Number.isNaN(element)) return place
      infinity ??= place
    }
  }
  return infinity ?? corner
}

/**
 * Samples a plane of a tensor, or gives undefined if the tensor does not hold it. Each cell has the first element of
 * its block. With `hasFaults`, a block that holds a NaN or an Inf gives that instead, so sampling never hides one.
 */
export function planeOf(
  tensor: TensorBytes,
  { offset, rows, columns }: { offset: number; rows: PlaneSide; columns: PlaneSide },
  hasFaults: boolean,
): Plane | undefined {
  const size = sizeOf(tensor.shape)
  const last = offset + (rows.count - 1) * rows.stride + (columns.count - 1) * columns.stride
  if (last >= size || rows.count * columns.count > size) return undefined
  const [height, width] = [cellCount(rows), cellCount(columns)]
  const block = (side: PlaneSide, cell: number): PlaneSide => ({
    ...side,
    count: Math.min(side.step, side.count - cell * side.step),
  })
  const places = new Float64Array(height * width).map((_, cell) => {
    const [row, column] = [Math.floor(cell / width), cell % width]
    const corner = offset + row * rows.step * rows.stride + column * columns.step * columns.stride
    return hasFaults ? faultIn(tensor, corner, block(rows, row), block(columns, column)) : corner
  })
  const elements = tensor.dtype === 'int64' ? new BigInt64Array(places.length) : new Float64Array(places.length)
  places.forEach((place, cell) => (elements[cell] = READERS[tensor.dtype](tensor.bytes, place)))
  return { rows: height, columns: width, elements, places }
}

/** A block of the last two axes, or undefined if `start` is not the position of an element. */
export function windowOf(
  tensor: TensorBytes,
  start: readonly number[],
  maxRows: number,
  maxColumns: number,
): ElementWindow | undefined {
  const { shape } = tensor
  if (start.length !== shape.length || start.some((index, axis) => index >= shape[axis])) return undefined
  const strides = stridesOf(shape)
  const side = (axis: number, most: number): PlaneSide =>
    axis < 0
      ? { count: 1, stride: 0, step: 1 }
      : { count: Math.min(most, shape[axis] - start[axis]), stride: strides[axis], step: 1 }
  const offset = strides.reduce((sum, stride, axis) => sum + stride * start[axis], 0)
  const block = { offset, rows: side(shape.length - 2, maxRows), columns: side(shape.length - 1, maxColumns) }
  const { rows, columns, elements } = planeOf(tensor, block, false)!
  return { rows, columns, elements }
}

/** Counts the elements in equal parts of [low, high], as the native engine does. */
export function countInBins({ dtype, shape, bytes }: TensorBytes, low: number, high: number): Float64Array {
  const counts = new Float64Array(HISTOGRAM_BINS)
  // Shrinking a huge range keeps the products below finite.
  const shrink = high - low > 2 ** 960 ? 2 ** -64 : 1
  const [read, size, start] = [READERS[dtype], sizeOf(shape), low * shrink]
  for (let place = 0; place < size; place++) {
    const element = Number(read(bytes, place))
    if (!(element >= low && element <= high)) continue
    const bin = element === high ? Infinity : ((element * shrink - start) * HISTOGRAM_BINS) / (high * shrink - start)
    counts[Math.min(Math.floor(bin), HISTOGRAM_BINS - 1)]++
  }
  return counts
}
