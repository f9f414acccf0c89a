/** The size of each axis, outermost first. Elements are stored in row-major order. */
export type Shape = readonly number[]

/** While a function is traced, a shape holds one of these in place of each size that its signature leaves open. */
export interface OpenSize {
  equals(other: number | OpenSize): boolean
  /** The product of sizes that include this one. It is an open size too. */
  product(sizes: readonly number[]): number
}

export function isOpenSize(size: unknown): size is OpenSize {
  return typeof size === 'object' && size !== null && 'product' in size
}

export function sameSize(a: number | OpenSize, b: number | OpenSize): boolean {
  return a === b || (isOpenSize(a) ? a.equals(b) : isOpenSize(b) && b.equals(a))
}

/** The number of elements in the axes `from` up to, but not including, `to`. */
export function sizeOf(shape: Shape, from: number = 0, to: number = shape.length): number {
  let size = 1
  for (let axis = from; axis < to; axis++) {
    const length: number | OpenSize = shape[axis]
    if (typeof length !== 'number' && isOpenSize(length)) return (length as OpenSize).product(shape.slice(from, to))
    size *= length
  }
  return size
}

export function sameShape(a: Shape, b: Shape): boolean {
  if (a === b) return true
  if (a.length !== b.length) return false
  for (let axis = 0; axis < a.length; axis++) if (a[axis] !== b[axis] && !sameSize(a[axis], b[axis])) return false
  return true
}

/** How many elements apart neighbours along each axis are. */
export function stridesOf(shape: Shape): number[] {
  const strides = shape.slice()
  let stride = 1
  for (let axis = shape.length - 1; axis >= 0; axis--) {
    strides[axis] = stride
    stride *= shape[axis]
  }
  return strides
}

/** The shape that NumPy's broadcasting gives two operands, or undefined if they clash. */
export function broadcastShapes(a: Shape, b: Shape): Shape | undefined {
  if (b.length === 0 || sameShape(a, b)) return a
  if (a.length === 0) return b
  const [longer, shorter] = a.length >= b.length ? [a, b] : [b, a]
  const shape = longer.slice()
  const lead = longer.length - shorter.length
  for (let axis = 0; axis < shorter.length; axis++) {
    const size = shorter[axis]
    if (shape[lead + axis] === 1) shape[lead + axis] = size
    else if (size !== 1 && !sameSize(size, shape[lead + axis])) return undefined
  }
  return shape
}

export function formatShape(shape: Shape): string {
  return `[${shape.join(',')}]`
}
