// `tf.util`: TensorFlow.js's helpers for plain JS values. The random ones follow `tf.setSeed`.
import { createHash } from 'node:crypto'
import { types } from 'node:util'
import { sizeOf } from '../../../shared/shape.ts'
import { invalid } from '../../runtime/errors.ts'
import { nextStream } from '../../runtime/random.ts'
import { checkAllocation } from '../../runtime/storage.ts'
import { badArgument, badCall, checkFinite, checkInteger, checkIntegers } from '../arguments.ts'
import { lacking } from '../lacking.ts'

/** An array or a typed array. */
interface Shuffled {
  [index: number]: unknown
  readonly length: number
}

const DRAW_BYTES = 6
const DRAWS_A_BLOCK = 4096

/** Numbers in [0, 1) from the next stream. They do not come from an op, so shuffling leaves no trace in a recording. */
function uniformDraws(count: number): () => number {
  const { key, stream } = nextStream()
  const outputLength = DRAW_BYTES * Math.min(count, DRAWS_A_BLOCK)
  let [block, drawn] = [Buffer.alloc(0), 0]
  return () => {
    const place = drawn++ % DRAWS_A_BLOCK
    if (place === 0) block = createHash('shake128', { outputLength }).update(`${key} ${stream} ${drawn}`).digest()
    return block.readUIntLE(place * DRAW_BYTES, DRAW_BYTES) / 2 ** (8 * DRAW_BYTES)
  }
}

function shuffleTogether(caller: string, arrays: readonly Shuffled[]): void {
  for (const array of arrays) {
    if (Array.isArray(array) || types.isTypedArray(array)) continue
    throw badArgument(caller, 'what is shuffled', 'an array (for a tensor, gather shuffled indices)', array)
  }
  const { length } = arrays[0]
  if (arrays.some((array) => array.length !== length)) {
    throw badCall(caller, `the arrays must have one length, but have ${arrays.map((a) => a.length).join(' and ')}.`)
  }
  const draw = uniformDraws(length)
  for (let last = length - 1; last > 0; last--) {
    const other = Math.floor(draw() * (last + 1))
    for (const array of arrays) exchange(array, last, other)
  }
}

/** Shuffles an array in place. */
export function shuffle(array: Shuffled): void {
  shuffleTogether('util.shuffle', [array])
}

/** Shuffles two arrays in place, in the same way. */
export function shuffleCombo(array: Shuffled, array2: Shuffled): void {
  shuffleTogether('util.shuffleCombo', array === array2 ? [array] : [array, array2])
}

/** The integers below `n`, in random order. */
export function createShuffledIndices(n: number): Uint32Array {
  checkAllocation('int32', checkInteger('util.createShuffledIndices', 'n', n))
  const indices = new Uint32Array(n).map((_, index) => index)
  shuffle(indices)
  return indices
}

/** A random number from `a` up to `b`. */
export function randUniform(a: number, b: number): number {
  return checkFinite('util.randUniform', 'a', a) + (checkFinite('util.randUniform', 'b', b) - a) * uniformDraws(1)()
}

/** Exchanges two elements of an array. */
export function swap(array: Shuffled, left: number, right: number): void {
  if (!Array.isArray(array) && !types.isTypedArray(array))
    throw badArgument('util.swap', 'the first argument', 'an array', array)
  exchange(array, left, right)
}

function exchange(array: Shuffled, left: number, right: number): void {
  const held = array[left]
  array[left] = array[right]
  array[right] = held
}

/** Throws an error with the message unless the condition holds. */
export function assert(condition: boolean, message: string | (() => string)): void {
  if (!condition) throw invalid(String((typeof message === 'function' ? message() : message) ?? 'An assertion failed.'))
}

/** Whether two flat arrays, such as shapes, have the same elements. */
export function arraysEqual(a: ArrayLike<unknown> | null, b: ArrayLike<unknown> | null): boolean {
  if (a == null || b == null) return a === b
  return a.length === b.length && Array.from(a).every((item, index) => item === b[index])
}

/** The number of elements in a tensor of that shape. */
export function sizeFromShape(shape: readonly number[]): number {
  return sizeOf(checkIntegers('util.sizeFromShape', 'the shape', shape))
}

/** `x`, limited to the range from `min` to `max`. Note that it is the middle argument. */
export function clamp(min: number, x: number, max: number): number {
  const stray = [min, x, max].findIndex((value) => typeof value !== 'number')
  if (stray >= 0) throw badArgument('util.clamp', 'each argument', 'a number', [min, x, max][stray])
  return Math.max(min, Math.min(x, max))
}

/** Milliseconds since an arbitrary moment, for timing. */
export function now(): number {
  return performance.now()
}

/** @internal */
export const { flatten, sum, tanh, distSquared, toNestedArray } = lacking(
  'tf.util',
  'Use array.flat(Infinity), reduce or Math, or make a tensor and use its methods.',
)

/** @internal */
export const { fetch, encodeString, decodeString } = lacking(
  'tf.util',
  "Use JavaScript's own fetch, TextEncoder and TextDecoder, or tf.io.readText.",
)

/** @internal */
export const { assertShapesMatch, assertNonNull, assertNonNegativeIntegerDimensions, arraysEqualWithNull } = lacking(
  'tf.util',
  'Use tf.ensureShape or tf.util.assert.',
)

/** @internal */
export const {
  bytesFromStringArray,
  bytesPerElement,
  checkConversionForErrors,
  computeStrides,
  convertBackendValuesAndArrayBuffer,
  createScalarValue,
  fingerPrint64,
  getArrayFromDType,
  getTypedArrayFromDType,
  hasEncodingLoss,
  hexToLong,
  indexToLoc,
  inferDtype,
  inferFromImplicitShape,
  isBoolean,
  isFunction,
  isInt,
  isNumber,
  isPromise,
  isScalarShape,
  isString,
  isTypedArray,
  isValidDtype,
  locToIndex,
  makeOnesTypedArray,
  makeZerosNestedTypedArray,
  makeZerosTypedArray,
  nearestDivisor,
  nearestLargerEven,
  parseAxisParam,
  repeatedTry,
  rightPad,
  sizeToSquarishShape,
  squeezeShape,
  toTypedArray,
} = lacking('tf.util', 'It serves the authors of backends. Use plain JavaScript, or tf.buffer to address elements.')
