/** What the debugger shows of a tensor, worked out on the tensor's own device. Sums are taken in float64. */
import type { Statistics } from '../../runtime/native/statistics.ts'
import { numbers } from './elements.ts'
import { type AddOp, castWire, type Wire } from './functions.ts'
import type { TensorFlowHandle } from './handle.ts'

const FLAT = numbers([-1], 'int32')
const FIRST_AXIS = numbers(0, 'int32')
const INFINITY = numbers(Infinity, 'float64')

function flatFloats(add: AddOp, x: Wire, flat: Wire): Wire {
  return castWire(add, add('Reshape', [x, flat]), 'float64')
}

export function statisticsOn(handle: TensorFlowHandle): Statistics {
  const { device } = handle.allocation
  const [result] = device.call('Statistics', [handle, FLAT, FIRST_AXIS, INFINITY], (add, [x, flat, axis, infinity]) => {
    const values = flatFloats(add, x, flat)
    const zero = add('ZerosLike', [infinity])
    const isFinite = add('IsFinite', [values])
    const finiteOr = (other: Wire): Wire => add('SelectV2', [isFinite, values, other])
    const finite = finiteOr(zero)
    const count = (mask: Wire): Wire => add('Sum', [castWire(add, mask, 'float64'), axis])
    return [
      add('Pack', [
        add('Min', [finiteOr(infinity), axis]),
        add('Max', [finiteOr(add('Neg', [infinity])), axis]),
        add('Sum', [finite, axis]),
        add('Sum', [add('Square', [finite]), axis]),
        count(add('Equal', [values, zero])),
        count(add('IsNan', [values])),
        count(add('IsInf', [values])),
      ]),
    ]
  })
  const [min, max, sum, sumOfSquares, zeros, nans, infinities] = result.read() as Float64Array
  return { min, max, sum, sumOfSquares, zeros, nans, infinities }
}

/** As `histogramOf`: the last bin includes `high`, and what is out of range or NaN is left out. */
export function histogramOn(handle: TensorFlowHandle, low: number, high: number, bins: number): Float64Array {
  // Shrinking a huge range keeps the products finite.
  const shrink = high - low > 2 ** 960 ? 2 ** -64 : 1
  const settings = [low, high, shrink, high * shrink - low * shrink, bins, bins - 1].map((it) => numbers(it, 'float64'))
  const inputs = [handle, FLAT, ...settings]
  const [counts] = handle.allocation.device.call(
    'Histogram',
    inputs,
    (add, [x, flat, from, to, scale, width, count, last]) => {
      const values = flatFloats(add, x, flat)
      const offsets = add('Sub', [add('Mul', [values, scale]), add('Mul', [from, scale])])
      const positions = add('Minimum', [add('RealDiv', [add('Mul', [offsets, count]), width]), last])
      const isBelowTop = add('LogicalAnd', [add('GreaterEqual', [values, from]), add('Less', [values, to])])
      // A negative segment is dropped.
      const others = add('SelectV2', [add('Equal', [values, to]), last, add('Neg', [count])])
      const segments = castWire(add, add('SelectV2', [isBelowTop, positions, others]), 'int32')
      return [add('UnsortedSegmentSum', [add('OnesLike', [values]), segments, castWire(add, count, 'int32')])]
    },
  )
  return counts.read() as Float64Array
}

export function elementsOn(handle: TensorFlowHandle, positions: readonly number[]): Float64Array {
  const inputs = [handle, FLAT, numbers(positions, 'int64'), FIRST_AXIS]
  const [elements] = handle.allocation.device.call('Elements', inputs, (add, [x, flat, at, axis]) => [
    castWire(add, add('GatherV2', [add('Reshape', [x, flat]), at, axis]), 'float64'),
  ])
  return elements.read() as Float64Array
}

/** The sum of the squares of the differences. */
export function distanceBetween(first: TensorFlowHandle, second: TensorFlowHandle): number {
  const inputs = [first, second, FLAT, FIRST_AXIS]
  const [distance] = first.allocation.device.call('Distance', inputs, (add, [x, y, flat, axis]) => [
    add('Sum', [add('SquaredDifference', [flatFloats(add, x, flat), flatFloats(add, y, flat)]), axis]),
  ])
  return (distance.read() as Float64Array)[0]
}
