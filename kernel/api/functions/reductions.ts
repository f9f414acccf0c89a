import * as ops from '../../ops/index.ts'
import { apply } from '../../runtime/dispatch.ts'
import { setting } from '../../runtime/leaves.ts'
import type { Op } from '../../runtime/op.ts'
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { type Axes, axesOf, axisOf } from '../arguments.ts'
import { inDType, type Operand, operandFor, toBools, toFloats, toTensor } from '../operands.ts'

type Reducer = <T extends Tensor = Tensor>(x: Operand, axis?: Axes, keepDims?: boolean) => T
type Locator = <T extends Tensor = Tensor>(x: Operand, axis?: number) => T
type Scanner = <R extends Rank = AnyRank>(
  x: Operand<R>,
  axis?: number,
  exclusive?: boolean,
  reverse?: boolean,
) => Tensor<R>

const KEEP_DIMS = { keep_dims: true }

function reduce(caller: string, op: Op, x: Tensor, axis: Axes | undefined, keepDims: boolean | undefined): Tensor {
  return apply(op, [x, setting(axesOf(caller, x, axis))], keepDims ? KEEP_DIMS : undefined)
}

function reducer(caller: string, op: Op, convert: (caller: string, x: Operand) => Tensor): Reducer {
  return <T extends Tensor>(x: Operand, axis?: Axes, keepDims?: boolean) =>
    reduce(caller, op, convert(caller, x), axis, keepDims) as T
}

function extremum(caller: string, op: Op, opOnBools: Op): Reducer {
  return <T extends Tensor>(value: Operand, axis?: Axes, keepDims?: boolean) => {
    const x = toTensor(caller, value)
    return reduce(caller, x.dtype === 'bool' ? opOnBools : op, x, axis, keepDims) as T
  }
}

/** Bools and bytes are added up as int32, where they do not wrap around. */
function toSummands(caller: string, value: Operand): Tensor {
  const x = toTensor(caller, value)
  return x.dtype === 'bool' || x.dtype === 'uint8' ? inDType(x, 'int32') : x
}

function locator(caller: string, op: Op): Locator {
  return <T extends Tensor>(value: Operand, axis?: number) => {
    const x = operandFor(caller, op, value)
    return apply(op, [x, setting(axisOf(caller, x, axis ?? 0))], { output_type: 'int32' }) as T
  }
}

function scanner(caller: string, op: Op): Scanner {
  return (value, axis, exclusive = false, reverse = false) => {
    const x = toSummands(caller, value)
    return apply(op, [x, setting(axisOf(caller, x, axis ?? 0))], { exclusive, reverse })
  }
}

/** The sum over the given axes, or over all. `keepDims` leaves them in the shape with size 1. */
export const sum: Reducer = reducer('sum', ops.Sum, toSummands)
/** The product over the given axes, or over all. */
export const prod: Reducer = reducer('prod', ops.Prod, toSummands)
/** The mean over the given axes, or over all. Integers and bools give float32. */
export const mean: Reducer = reducer('mean', ops.Mean, toFloats)
/** The largest element over the given axes, or over all. Tied elements share the gradient evenly. */
export const max: Reducer = extremum('max', ops.Max, ops.Any)
/** The smallest element over the given axes, or over all. Tied elements share the gradient evenly. */
export const min: Reducer = extremum('min', ops.Min, ops.All)
/** Whether every bool is true, over the given axes or over all. */
export const all: Reducer = reducer('all', ops.All, toBools)
/** Whether some bool is true, over the given axes or over all. */
export const any: Reducer = reducer('any', ops.Any, toBools)

/** The int32 position of the largest element along an axis, by default axis 0. It has no gradient. */
export const argMax: Locator = locator('argMax', ops.ArgMax)
/** The int32 position of the smallest element along an axis, by default axis 0. It has no gradient. */
export const argMin: Locator = locator('argMin', ops.ArgMin)

/** Running sums along an axis, by default axis 0. `exclusive` leaves each element out of its own sum. */
export const cumsum: Scanner = scanner('cumsum', ops.Cumsum)
/** Running products along an axis, by default axis 0. `exclusive` leaves each element out of its own product. */
export const cumprod: Scanner = scanner('cumprod', ops.Cumprod)
