// From JS values to tensors: the shape and dtype that they imply, and the reasons to refuse them.
import { types } from 'node:util'
import { type DType, isInteger } from '../../shared/dtype.ts'
import { formatShape, sameShape, type Shape, sizeOf } from '../../shared/shape.ts'
import { MAX_RANK } from '../runtime/device.ts'
import { describeValue, type TapescopeError } from '../runtime/errors.ts'
import { type Element, encode, leaf } from '../runtime/leaves.ts'
import { checkAllocation } from '../runtime/storage.ts'
import { Tensor } from '../runtime/tensor.ts'
import { badCall } from './arguments.ts'

/** Any of JavaScript's typed arrays. */
export type TypedArray =
  | Float32Array
  | Float64Array
  | Int8Array
  | Int16Array
  | Int32Array
  | Uint8Array
  | Uint8ClampedArray
  | Uint16Array
  | Uint32Array
  | BigInt64Array
  | BigUint64Array

/** JS values that can stand for a tensor: a number, bigint or boolean, or typed or nested arrays of them. */
export type TensorLike = number | bigint | boolean | TypedArray | readonly TensorLike[]

const INTEGER_RANGES: Partial<Record<DType, readonly [least: number, beyond: number]>> = {
  uint8: [0, 2 ** 8],
  int32: [-(2 ** 31), 2 ** 31],
  int64: [-(2 ** 63), 2 ** 63],
}

export function isElement(value: unknown): value is Element {
  return typeof value === 'number' || typeof value === 'boolean' || typeof value === 'bigint'
}

function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || types.isTypedArray(value)
}

/** Whether an integer dtype can hold the value once its fraction is dropped. Other dtypes hold anything. */
export function fits(value: Element, dtype: DType): boolean {
  const range = INTEGER_RANGES[dtype]
  if (range === undefined || typeof value === 'boolean') return true
  const whole = typeof value === 'number' ? Math.trunc(value) : value
  return whole >= range[0] && whole < range[1]
}

export function checkElement(caller: string, value: unknown, dtype: DType): Element {
  if (!isElement(value)) throw notNumeric(caller, value, [])
  if (fits(value, dtype)) return value
  throw badCall(caller, `${dtype} cannot hold ${describeValue(value)}. Use a wider dtype, or a float one.`)
}

/**
 * The dtype that values have when none is asked for. As in TensorFlow.js, the first one decides and bytes are int32.
 */
export function impliedDType(values: unknown): DType {
  let first = values
  for (let depth = 0; Array.isArray(first) && depth <= MAX_RANK; depth++) first = first[0]
  if (typeof first === 'boolean') return 'bool'
  if (typeof first === 'bigint') return 'int64'
  if (!types.isTypedArray(first) || types.isFloat32Array(first)) return 'float32'
  if (types.isFloat64Array(first)) return 'float64'
  return first.BYTES_PER_ELEMENT === 8 || types.isUint32Array(first) ? 'int64' : 'int32'
}

/** The shape that the first row at each depth suggests. */
export function impliedShape(caller: string, values: unknown): Shape {
  const shape: number[] = []
  for (let row = values; isList(row); row = row[0]) {
    if (shape.push(row.length) > MAX_RANK) throw badCall(caller, `the arrays are nested more than ${MAX_RANK} deep.`)
  }
  return shape
}

function formatPath(path: readonly number[]): string {
  return `values${path.map((index) => `[${index}]`).join('')}`
}

function notNumeric(caller: string, value: unknown, path: readonly number[]): TapescopeError {
  let fix = ''
  if (typeof value === 'string') fix = ' There are no string tensors: convert text with Number(), or to class indices.'
  else if (value instanceof Tensor) fix = path.length > 0 ? ' Join tensors with tf.stack.' : ' It needs no converting.'
  const found = path.length > 0 ? `${formatPath(path)} is` : 'got'
  return badCall(caller, `expected numbers, booleans or arrays of them, but ${found} ${describeValue(value)}.${fix}`)
}

function ragged(caller: string, row: unknown, path: readonly number[], expected: string): TapescopeError {
  const found = isList(row) ? `has ${row.length} element${row.length === 1 ? '' : 's'}` : `is ${describeValue(row)}`
  const first = formatPath(path.map(() => 0))
  return badCall(
    caller,
    `the arrays are ragged: ${formatPath(path)} ${found}, but ${first} ${expected}. Pad the rows to one length.`,
  )
}

/** Calls `visit` with each innermost row, having checked that the nesting is regular and the elements numeric. */
function forEachRow(caller: string, values: unknown, shape: Shape, visit: (row: ArrayLike<Element>) => void): void {
  const path: number[] = []
  const walk = (row: unknown): void => {
    const length = shape[path.length]
    if (!isList(row) || row.length !== length) throw ragged(caller, row, path, `has ${length}`)
    if (path.length < shape.length - 1) {
      for (let index = 0; index < length; index++) {
        path.push(index)
        walk(row[index])
        path.pop()
      }
      return
    }
    for (let index = 0; Array.isArray(row) && index < length; index++) {
      const item: unknown = row[index]
      if (isElement(item)) continue
      path.push(index)
      throw isList(item) ? ragged(caller, item, path, 'is a single value') : notNumeric(caller, item, path)
    }
    visit(row as ArrayLike<Element>)
  }
  walk(values)
}

/** The elements in row-major order. A flat array is given back as it is. */
function flatten(caller: string, values: unknown, shape: Shape, dtype: DType): ArrayLike<Element> {
  if (shape.length === 0) return [checkElement(caller, values, dtype)]
  if (shape.length === 1) {
    forEachRow(caller, values, shape, () => {})
    return values as ArrayLike<Element>
  }
  // Only int64 needs more than a double can hold.
  const flat: { [index: number]: Element; length: number } = dtype === 'int64' ? [] : new Float64Array(sizeOf(shape))
  let next = 0
  forEachRow(caller, values, shape, (row) => {
    for (let index = 0; index < row.length; index++) flat[next++] = dtype === 'int64' ? row[index] : Number(row[index])
  })
  return flat
}

function checkFitsShape(caller: string, implied: Shape, shape: Shape): void {
  if (sizeOf(implied) !== sizeOf(shape)) {
    throw badCall(caller, `shape ${formatShape(shape)} takes ${sizeOf(shape)} values, but got ${sizeOf(implied)}.`)
  }
  // Rows may hold several axes flat, as images do, but the outer axes must agree: anything else scrambles the data.
  const outer = implied.slice(0, -1)
  if (!sameShape(outer, shape.slice(0, outer.length))) {
    throw badCall(
      caller,
      `the arrays are nested as ${formatShape(implied)}, but the shape is ${formatShape(shape)}. ` +
        'Leave the shape out, and then reshape or transpose.',
    )
  }
}

/** A tensor with a copy of the values. `shape` and `dtype` have been checked already. */
export function fromValues(caller: string, values: unknown, shape?: Shape, dtype?: DType): Tensor {
  dtype ??= impliedDType(values)
  const implied = impliedShape(caller, values)
  checkAllocation(dtype, sizeOf(implied))
  const flat = flatten(caller, values, implied, dtype)
  if (shape !== undefined) checkFitsShape(caller, implied, shape)
  const alwaysFits = types.isUint8Array(flat) || (types.isInt32Array(flat) && dtype !== 'uint8')
  if (isInteger(dtype) && !alwaysFits) {
    for (let index = 0; index < flat.length; index++) checkElement(caller, flat[index], dtype)
  }
  return leaf(encode(flat, dtype), shape ?? implied, dtype)
}
