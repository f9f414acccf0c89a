// Single elements of tensors, for following a NaN or an Inf through ops.
import { sizeOf, stridesOf } from '../../../shared/shape.ts'
import type { OpCall } from '../../runtime/op.ts'
import { valuesOf } from '../../runtime/values.ts'
import type { Frozen } from '../journal.ts'
import { isElementwise } from './op-families.ts'
import type { Pass } from './pass.ts'

export interface Spot {
  readonly tensor: Frozen
  /** In row-major order. */
  readonly position: number
  readonly value: number
}

export function spotAt(tensor: Frozen, position: number): Spot {
  return { tensor, position, value: Number(valuesOf(tensor)[position]) }
}

export function isBad({ value }: Spot): boolean {
  return !Number.isFinite(value)
}

/** The first element in a range that equals `wanted`, or else the first NaN, or else the first infinity. */
export function firstBad(
  pass: Pass,
  tensor: Frozen,
  wanted: number = NaN,
  [from, to]: readonly number[] = [0, sizeOf(tensor.dims)],
): Spot | undefined {
  const { nans, infinities } = pass.summaryOf(tensor)
  if (nans + infinities === 0) return undefined
  const values = valuesOf(tensor)
  let other: Spot | undefined
  for (let position = from; position < to; position++) {
    const value = Number(values[position])
    if (Number.isFinite(value)) continue
    if (Object.is(value, wanted)) return { tensor, position, value }
    if (other === undefined || (Number.isNaN(value) && !Number.isNaN(other.value))) other = { tensor, position, value }
  }
  return other
}

/** The position in an operand that broadcasting takes to this position of a result. */
export function positionIn(operand: Frozen, result: Frozen, position: number): number {
  const [strides, ownStrides] = [stridesOf(result.dims), stridesOf(operand.dims)]
  const added = result.dims.length - operand.dims.length
  return operand.dims.reduce((sum, size, axis) => {
    return sum + (Math.floor(position / strides[axis + added]) % size) * ownStrides[axis]
  }, 0)
}

/** The elements that gave one element of the result, if the op is elementwise. */
export function operandsAt(call: OpCall, position: number): Spot[] | undefined {
  if (!isElementwise(call)) return undefined
  return call.inputs.map((input) => spotAt(input, positionIn(input, call.outputs[0], position)))
}
