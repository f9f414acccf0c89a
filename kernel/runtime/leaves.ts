import { type DType, isHalf } from '../../shared/dtype.ts'
import { isOpenSize, type Shape } from '../../shared/shape.ts'
import { describeValue, invalid } from './errors.ts'
import { hooks, type LeafKind } from './hooks.ts'
import { castInto } from './native/launch.ts'
import { currentDevice } from './placement.ts'
import { allocate, type Storage } from './storage.ts'
import { Tensor } from './tensor.ts'

export type Element = number | bigint | boolean

const SCALAR: Shape = []

function toInt64(value: Element): bigint {
  if (typeof value !== 'number') return BigInt(value)
  if (!Number.isFinite(value)) throw invalid(`An int64 tensor cannot hold ${value}.`)
  return BigInt(Math.trunc(value))
}

/** Copies flat JS values into new storage. Integers truncate toward zero, and anything but zero is true. */
export function encode(values: ArrayLike<Element>, dtype: DType): Storage {
  const { length } = values
  const storage = allocate(dtype, length)
  if (isHalf(dtype)) {
    const dims = [length]
    castInto({ dtype: 'float64', dims, storage: encode(values, 'float64') }, { dtype, dims, storage })
  } else if (storage instanceof BigInt64Array) {
    for (let index = 0; index < length; index++) storage[index] = toInt64(values[index])
  } else if (dtype === 'bool') {
    for (let index = 0; index < length; index++) storage[index] = Number(values[index]) === 0 ? 0 : 1
  } else if (ArrayBuffer.isView(values) && typeof values[0] === 'number') {
    storage.set(values as ArrayLike<number>)
  } else {
    for (let index = 0; index < length; index++) storage[index] = Number(values[index])
  }
  return storage
}

/** A tensor that no op made, on the current device. It takes over `storage`, whose length must fit `dims`. */
export function leaf(storage: Storage, dims: Shape, dtype: DType, kind: LeafKind = 'data'): Tensor {
  const device = currentDevice()
  const tensor = new Tensor(dims, dtype, device.adopt?.({ dtype, dims, storage }) ?? storage, device)
  hooks.recorder?.created(tensor, kind)
  return tensor
}

/** A number written in place of an operand, as the 2 in `x.mul(2)`. */
export function literal(value: Element, dtype: DType): Tensor {
  if (dtype !== 'float32') return leaf(encode([value], dtype), SCALAR, dtype, 'literal')
  const storage = allocate(dtype, 1)
  storage[0] = Number(value)
  return leaf(storage, SCALAR, dtype, 'literal')
}

/** An int32 tensor for an op's host input, such as an axis or a shape. The recorder is not told of it. */
export function setting(values: number | readonly number[], dims?: Shape): Tensor {
  const flat = typeof values === 'number' ? [values] : values
  if (!Array.isArray(flat)) throw invalid(`Expected an integer or an array of them, but got ${describeValue(values)}.`)
  const storage = allocate('int32', flat.length)
  let fits = true
  for (let index = 0; index < flat.length; index++) {
    if (!Number.isSafeInteger(flat[index])) {
      if (isOpenSize(flat[index]) && hooks.tracer) return hooks.tracer.setting(flat, dims ?? [flat.length])
      throw invalid(`Axes, sizes and positions must be integers, but got ${describeValue(values)}.`)
    }
    storage[index] = flat[index]
    fits &&= storage[index] === flat[index]
  }
  const shape = dims ?? (typeof values === 'number' ? SCALAR : [flat.length])
  return new Tensor(shape, fits ? 'int32' : 'int64', fits ? storage : encode(flat, 'int64'), currentDevice())
}
