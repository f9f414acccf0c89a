import type { DType } from '../../shared/dtype.ts'
import { sizeOf, stridesOf } from '../../shared/shape.ts'
import { cast } from '../ops/algebra.ts'
import { unobserved } from '../runtime/dispatch.ts'
import { describeValue, invalid, TapescopeError } from '../runtime/errors.ts'
import { hooks } from '../runtime/hooks.ts'
import { encode, leaf } from '../runtime/leaves.ts'
import { recordDraws, replayDraws } from '../runtime/random.ts'
import { assertTensor, type Tensor } from '../runtime/tensor.ts'
import { valuesOf } from '../runtime/values.ts'
import { watchAliases } from './functional.ts'
import { checkOptions } from './options.ts'
import { GradientTape } from './tape.ts'

export interface GradientCheckOptions {
  /** The largest error that passes. The default suits the precision that the check could run in. */
  readonly tolerance?: number
  /** How many elements of each input are checked, evenly spread. The default is 100. */
  readonly samples?: number
}

/** One element of one input, with its derivative by both methods. */
export interface GradientComparison {
  readonly input: number
  readonly index: number[]
  readonly analytic: number
  readonly numeric: number
}

export interface GradientCheck {
  readonly ok: boolean
  /** The largest difference, relative to the largest derivative for that input. It is Infinity if one is not finite. */
  readonly maxError: number
  readonly tolerance: number
  /** The precision of the finite differences: float64, unless the function would not run in it. */
  readonly dtype: DType
  /** The number of elements compared. */
  readonly checked: number
  /** Where the largest difference is. */
  readonly worst: GradientComparison | undefined
}

const EPSILON: Partial<Record<DType, number>> = {
  float64: 2 ** -52,
  float32: 2 ** -23,
  float16: 2 ** -10,
  bfloat16: 2 ** -7,
}
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2

/** Uneven weights for the result's elements. A plain sum would hide errors: that of a softmax is constant. */
function weightAt(index: number): number {
  return index === 0 ? 1 : 0.5 + ((index * GOLDEN_RATIO) % 1)
}

function weighted(result: Tensor): number {
  const values = valuesOf(result)
  let total = 0
  for (let index = 0; index < values.length; index++) total += weightAt(index) * Number(values[index])
  return total
}

function spreadOver(size: number, samples: number): number[] {
  if (size <= samples) return Array.from({ length: size }, (_, index) => index)
  return [...new Set(Array.from({ length: samples }, (_, index) => Math.floor(size * ((index * GOLDEN_RATIO) % 1))))]
}

/** A central difference along one element, and how far rounding alone could have moved it. */
function slope(
  evaluate: (x: Tensor) => number,
  x: Tensor,
  position: number,
  epsilon: number,
): { numeric: number; noise: number } {
  const values = Float64Array.from(valuesOf(x), Number)
  const centre = values[position]
  const step = Math.cbrt(epsilon) * Math.max(Math.abs(centre), 0.1)
  const [[below, low], [above, high]] = [-step, step].map((offset) => {
    values[position] = centre + offset
    const moved = leaf(encode(values, x.dtype), x.dims, x.dtype)
    return [Number(valuesOf(moved)[position]), evaluate(moved)]
  })
  return {
    numeric: (high - low) / (above - below),
    noise: (4 * epsilon * (Math.abs(high) + Math.abs(low))) / (above - below),
  }
}

/** The inputs in float64, if the function takes them. */
function widened(evaluate: (inputs: Tensor[]) => Tensor, inputs: readonly Tensor[]): Tensor[] {
  const wide = inputs.map((input) => cast(input, 'float64'))
  try {
    if (evaluate(wide).dtype === 'float64') return wide
  } catch (error) {
    if (!(error instanceof TapescopeError && error.code === 'INVALID_ARGUMENT')) throw error
  }
  return [...inputs]
}

/**
 * Compares the gradients of `f` at `inputs` with finite differences. A mismatch is reported, not thrown. Random ops in
 * `f` draw the same numbers at every evaluation.
 */
export function checkGradients(
  f: (...inputs: Tensor[]) => Tensor,
  inputs: readonly Tensor[],
  options: GradientCheckOptions = {},
): GradientCheck {
  if (typeof f !== 'function') throw invalid(`tf.checkGradients takes a function, but got ${describeValue(f)}.`)
  checkOptions('tf.checkGradients', options, ['tolerance', 'samples'])
  const { samples = 100 } = options
  if (!(samples >= 1)) throw invalid(`samples must be 1 or more, but is ${describeValue(samples)}.`)

  const tape = new GradientTape({ watchAccessedVariables: false })
  const aliases = watchAliases('tf.checkGradients', tape, inputs)
  const [result, draws] = recordDraws(() => tape.record(() => f(...aliases)))
  const evaluate = (points: Tensor[]): Tensor => replayDraws(draws, () => f(...points))[0]
  assertTensor(result, 'The result of the function given to tf.checkGradients')
  const weights = encode(
    Array.from({ length: result.size }, (_, index) => weightAt(index)),
    result.dtype,
  )
  const gradients = tape.gradient(result, aliases, {
    outputGradients: leaf(weights, result.dims, result.dtype),
    unconnected: 'zero',
  })

  const check = unobserved((): GradientCheck => {
    const points = widened(evaluate, aliases)
    const epsilonOf = (tensors: Tensor[]): number => Math.max(...tensors.map(({ dtype }) => EPSILON[dtype] ?? 0))
    const coarsest = [...points, evaluate(points)].reduce((a, b) => (epsilonOf([b]) > epsilonOf([a]) ? b : a))
    const epsilon = epsilonOf([coarsest])
    const tolerance =
      options.tolerance ?? Math.max(1e-6, 10 * epsilon ** (1 / 2), 3 * Math.sqrt(epsilonOf([...aliases, result])))
    let [maxError, checked] = [0, 0]
    let worst: GradientComparison | undefined
    points.forEach((point, input) => {
      const analytics = valuesOf(gradients[input])
      const rows = spreadOver(sizeOf(point.dims), samples).map((position) => ({
        position,
        analytic: Number(analytics[position]),
        ...slope((moved) => weighted(evaluate(points.with(input, moved))), point, position, epsilon),
      }))
      const sizes = rows
        .flatMap(({ analytic, numeric }) => [Math.abs(analytic), Math.abs(numeric)])
        .filter(Number.isFinite)
      const scale = sizes.reduce((a, b) => Math.max(a, b), Number.MIN_VALUE)
      for (const { position, analytic, numeric, noise } of rows) {
        const difference = Math.abs(analytic - numeric)
        const error = Number.isFinite(difference) ? Math.max(0, difference - noise) / scale : Infinity
        checked++
        if (worst !== undefined && error <= maxError) continue
        maxError = error
        const index = stridesOf(point.dims).map((stride, axis) => Math.floor(position / stride) % point.dims[axis])
        worst = { input, index, analytic, numeric }
      }
    })
    return { ok: maxError <= tolerance, maxError, tolerance, dtype: coarsest.dtype, checked, worst }
  })
  if (!check.ok) hooks.recorder?.mismatched?.({ ...check, givenTolerance: options.tolerance })
  return check
}
