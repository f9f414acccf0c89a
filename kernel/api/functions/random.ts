import { createHash } from 'node:crypto'
import { type DType, isFloat, isInteger } from '../../../shared/dtype.ts'
import { sizeOf } from '../../../shared/shape.ts'
import { Multinomial, RandomStandardNormal, RandomUniform, RandomUniformInt, TruncatedNormal } from '../../ops/index.ts'
import { apply } from '../../runtime/dispatch.ts'
import { literal, setting } from '../../runtime/leaves.ts'
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import { checkAllocation } from '../../runtime/storage.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { badArgument, badCall, checkDType, checkFinite, checkInteger, checkRank, checkShape } from '../arguments.ts'
import { checkElement, fromValues } from '../conversion.ts'
import { inDType, type Operand, toFloats } from '../operands.ts'
import { add, mul } from './arithmetic.ts'
import { log, round } from './math.ts'
import { reshape } from './shaping.ts'

type Sizes = readonly number[]
type Seed = number | string | null

/**
 * The ops take two integers, and read two zeros as no seed. TensorFlow.js also takes text and fractions, so those are
 * hashed.
 */
function seedsOf(caller: string, seed: Seed | undefined): { seed?: number; seed2?: number } {
  if (seed == null) return {}
  if (typeof seed !== 'string' && Number.isSafeInteger(checkFinite(caller, 'the seed', seed))) return { seed, seed2: 1 }
  return { seed: createHash('sha256').update(String(seed)).digest().readUIntBE(0, 6), seed2: 2 }
}

function numericDType(caller: string, dtype: DType | null | undefined): DType {
  if (dtype === 'bool') throw badCall(caller, 'it makes numbers. For bools, use tf.randomUniform(shape).less(0.5).')
  return checkDType(caller, dtype ?? 'float32')
}

function rescale(x: Tensor, scale: number, shift: number): Tensor {
  const scaled = scale === 1 ? x : mul(x, scale)
  return shift === 0 ? scaled : add(scaled, shift)
}

type Normal = <R extends Rank = AnyRank>(
  shape: Sizes,
  mean?: number,
  stdDev?: number,
  dtype?: DType,
  seed?: Seed,
) => Tensor<R>

function normal(caller: string, op: typeof RandomStandardNormal): Normal {
  return (shape, mean = 0, stdDev = 1, givenDType, seed) => {
    const dtype = numericDType(caller, givenDType)
    const attrs = { dtype: isFloat(dtype) ? dtype : 'float32', ...seedsOf(caller, seed) }
    const standard = apply(op, [setting(checkShape(caller, shape))], attrs)
    const draws = rescale(standard, checkFinite(caller, 'stdDev', stdDev), checkFinite(caller, 'mean', mean))
    return isFloat(dtype) ? draws : inDType(round(draws), dtype)
  }
}

/** Draws from a normal distribution. Without a seed of its own it follows `tf.setSeed`. */
export const randomNormal: Normal = normal('randomNormal', RandomStandardNormal)
/** Draws from a normal distribution, keeping within two standard deviations of the mean. */
export const truncatedNormal: Normal = normal('truncatedNormal', TruncatedNormal)

/** Draws from the normal distribution with mean 0 and standard deviation 1. */
export function randomStandardNormal<R extends Rank = AnyRank>(shape: Sizes, dtype?: DType, seed?: Seed): Tensor<R> {
  return randomNormal(shape, 0, 1, dtype, seed)
}

function uniform(caller: string, shape: Sizes, minval: number, maxval: number, dtype: DType, seed?: Seed): Tensor {
  const dims = setting(checkShape(caller, shape))
  const span = checkFinite(caller, 'maxval', maxval) - checkFinite(caller, 'minval', minval)
  if (!isInteger(dtype)) return rescale(apply(RandomUniform, [dims], { dtype, ...seedsOf(caller, seed) }), span, minval)

  const [least, beyond] = [Math.ceil(minval), Math.ceil(maxval)]
  if (least >= beyond) throw badCall(caller, `there is no integer from ${minval} up to, but not including, ${maxval}.`)
  for (const end of [least, beyond - 1]) checkElement(caller, end, dtype)
  const working = dtype === 'int64' || beyond >= 2 ** 31 ? 'int64' : 'int32'
  const inputs = [dims, literal(least, working), literal(checkElement(caller, beyond, working), working)]
  return inDType(apply(RandomUniformInt, inputs, seedsOf(caller, seed)), dtype)
}

/** Draws evenly from `minval` up to, but not including, `maxval`. Without a seed of its own it follows `tf.setSeed`. */
export function randomUniform<R extends Rank = AnyRank>(
  shape: Sizes,
  minval: number = 0,
  maxval: number = 1,
  dtype?: DType,
  seed?: Seed,
): Tensor<R> {
  return uniform('randomUniform', shape, minval, maxval, numericDType('randomUniform', dtype), seed)
}

/** Draws int32 values evenly from `minval` up to, but not including, `maxval`. */
export function randomUniformInt<R extends Rank = AnyRank>(
  shape: Sizes,
  minval: number,
  maxval: number,
  seed?: Seed,
): Tensor<R> {
  return uniform('randomUniformInt', shape, minval, maxval, 'int32', seed)
}

/** Draws class indices from each row of logits, or of probabilities if `normalized` is set. */
export function multinomial(logits: Operand, numSamples: number, seed?: Seed, normalized: boolean = false): Tensor {
  const given = toFloats('multinomial', logits)
  checkRank('multinomial', 'logits', given, [1, 2], '[classes] or [batch, classes]')
  const count = setting(checkInteger('multinomial', 'numSamples', numSamples))
  const rows = given.rank === 1 ? reshape(given, [1, given.size]) : given
  const attrs = { output_dtype: 'int32' as const, ...seedsOf('multinomial', seed) }
  const draws = apply(Multinomial, [normalized ? log(rows) : rows, count], attrs)
  return given.rank === 1 ? reshape(draws, [numSamples]) : draws
}

/** A tensor whose elements come from calling `randFunction` once for each. */
export function rand<R extends Rank = AnyRank>(shape: Sizes, randFunction: () => number, dtype?: DType): Tensor<R> {
  const dims = checkShape('rand', shape)
  if (typeof randFunction !== 'function') throw badArgument('rand', 'randFunction', 'a function', randFunction)
  checkAllocation('float64', sizeOf(dims))
  const values = new Float64Array(sizeOf(dims)).map(() => Number(checkElement('rand', randFunction(), 'float64')))
  return fromValues('rand', values, dims, checkDType('rand', dtype ?? 'float32'))
}
