// Checks of the arguments that are not tensors. `caller` is always the function's name without `tf.`.
import { type DType, DTYPES, isDType } from '../../shared/dtype.ts'
import { isOpenSize, sameShape, type Shape } from '../../shared/shape.ts'
import { MAX_RANK } from '../runtime/device.ts'
import { describeValue, invalid, type TapescopeError } from '../runtime/errors.ts'
import { type Tensor, typeOf } from '../runtime/tensor.ts'

/** One axis or several, where negative ones count from the end. Null or undefined means all of them. */
export type Axes = number | readonly number[] | null

/** An INVALID_ARGUMENT error that starts with the function's name. */
export function badCall(caller: string, message: string): TapescopeError {
  return invalid(`tf.${caller}: ${message}`)
}

/** An error for an argument that is not `expected`. */
export function badArgument(caller: string, name: string, expected: string, value: unknown): TapescopeError {
  return badCall(caller, `${name} must be ${expected}, but is ${describeValue(value)}.`)
}

export function checkDType(caller: string, dtype: unknown): DType {
  if (!isDType(dtype)) throw badArgument(caller, 'dtype', `one of ${DTYPES.join(', ')}`, dtype)
  return dtype
}

export function checkNumber(caller: string, name: string, value: unknown): number {
  if (typeof value !== 'number' || Number.isNaN(value)) throw badArgument(caller, name, 'a number', value)
  return value
}

export function checkFinite(caller: string, name: string, value: unknown): number {
  if (!Number.isFinite(value)) throw badArgument(caller, name, 'a finite number', value)
  return value as number
}

export function checkInteger(caller: string, name: string, value: unknown, least: number = 0): number {
  if (!Number.isSafeInteger(value) || (value as number) < least) {
    throw badArgument(caller, name, `an integer of at least ${least}`, value)
  }
  return value as number
}

export function checkIntegers(caller: string, name: string, values: unknown): readonly number[] {
  let isValid = Array.isArray(values)
  const items = values as number[]
  for (let index = 0; isValid && index < items.length; index++) {
    isValid = Number.isSafeInteger(items[index]) || isOpenSize(items[index])
  }
  if (!isValid) throw badArgument(caller, name, 'an array of integers', values)
  return items
}

export function checkChoice<Choice extends string>(
  caller: string,
  name: string,
  value: Choice,
  choices: readonly Choice[],
): Choice {
  if (!choices.includes(value)) throw badArgument(caller, name, choices.map(describeValue).join(' or '), value)
  return value
}

/** A copy of a shape argument, which the caller can no longer change. */
export function checkShape(caller: string, shape: unknown): Shape {
  const sizes = Array.isArray(shape) ? Array.from<number>(shape) : undefined
  if (sizes === undefined || !sizes.every((size) => (Number.isSafeInteger(size) && size >= 0) || isOpenSize(size))) {
    throw badArgument(caller, 'the shape', 'an array of sizes, such as [2, 3]', shape)
  }
  if (sizes.length > MAX_RANK) throw badCall(caller, `the shape has ${sizes.length} axes; the limit is ${MAX_RANK}.`)
  return sizes
}

/** `role` says what the tensor is for, and `layout` what its axes mean. */
export function checkRank(caller: string, role: string, x: Tensor, ranks: readonly number[], layout?: string): void {
  if (ranks.includes(x.dims.length)) return
  const meaning = layout === undefined ? '' : ` (${layout})`
  throw badCall(caller, `${role} must have rank ${ranks.join(' or ')}${meaning}, but is ${typeOf(x)}. Reshape it.`)
}

export function checkSameShape(caller: string, roles: string, a: Tensor, b: Tensor): void {
  if (sameShape(a.dims, b.dims)) return
  const fix = a.size === b.size ? ' Reshape one to match the other.' : ''
  throw badCall(caller, `${roles} must have one shape, but are ${typeOf(a)} and ${typeOf(b)}.${fix}`)
}

/** An axis counted from the start. `rank` differs from that of `x` when the axis is one of the result's. */
export function axisOf(caller: string, x: Tensor, axis: unknown, rank: number = x.dims.length): number {
  if (!Number.isInteger(axis)) throw badArgument(caller, 'an axis', 'an integer', axis)
  const index = axis as number
  if (index < -rank || index >= rank) {
    const range = rank === 0 ? 'A scalar has none' : `Use ${-rank} to ${rank - 1}`
    throw badCall(caller, `there is no axis ${index} for ${typeOf(x)}. ${range}.`)
  }
  return index < 0 ? index + rank : index
}

/** 0, 1, … up to but not including `count`. */
export function countTo(count: number): number[] {
  const indices: number[] = []
  for (let index = 0; index < count; index++) indices.push(index)
  return indices
}

/** Distinct axes counted from the start, in the order given. */
export function axesOf(caller: string, x: Tensor, axes: Axes | undefined): number[] {
  if (axes == null) return countTo(x.dims.length)
  if (!Array.isArray(axes)) return [axisOf(caller, x, axes)]
  const resolved = Array.from(axes, (axis) => axisOf(caller, x, axis))
  if (resolved.some((axis, index) => resolved.indexOf(axis) !== index)) {
    throw badCall(caller, `${describeValue(axes)} names an axis of ${typeOf(x)} twice.`)
  }
  return resolved
}
