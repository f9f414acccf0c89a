import { addon, configureEngine, engine } from '../../kernel/runtime/native/addon.ts'
import { castInto, launch, type Operand } from '../../kernel/runtime/native/launch.ts'
import type { DType } from '../../shared/dtype.ts'
import { type Shape, sizeOf } from '../../shared/shape.ts'

export const ARRAYS = {
  float32: Float32Array,
  float64: Float64Array,
  float16: Uint16Array,
  bfloat16: Uint16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  bool: Uint8Array,
}

/** Zeros in a buffer of their own, so that AddressSanitizer sees a step past either end. */
export function blank(dtype: DType, dims: Shape): Operand {
  return { dtype, dims, storage: new ARRAYS[dtype](sizeOf(dims)) }
}

export function operand(dtype: DType, dims: Shape, values: ArrayLike<number> | ((index: number) => number)): Operand {
  const storage = new Float64Array(sizeOf(dims))
  for (let i = 0; i < storage.length; i++) storage[i] = typeof values === 'function' ? values(i) : values[i]
  const result = blank(dtype, dims)
  castInto({ dtype: 'float64', dims, storage }, result)
  return result
}

export function vector(dtype: DType, values: readonly number[]): Operand {
  return operand(dtype, [values.length], values)
}

export function valuesOf(source: Operand): Float64Array {
  const storage = new Float64Array(source.storage.length)
  castInto(source, { dtype: 'float64', dims: source.dims, storage })
  return storage
}

export function bytesOf({ storage }: Operand): Buffer {
  return Buffer.from(storage.buffer, storage.byteOffset, storage.byteLength)
}

/** Runs a kernel that has one output, and returns that output's values. */
export function compute(kernel: number, inputs: Operand[], out: Operand, parameters: number[] = []): number[] {
  launch(kernel, inputs, [out], parameters)
  return [...valuesOf(out)]
}

export const INSTRUCTION_SETS = addon.instructionSets

export function withEngine<T>(settings: Partial<typeof engine>, body: () => T): T {
  const before = { ...engine }
  configureEngine(settings.instructionSet ?? before.instructionSet, settings.threads ?? before.threads)
  try {
    return body()
  } finally {
    configureEngine(before.instructionSet, before.threads)
  }
}

/** The first element that is further from its expected value than `tolerance` (1 + |expected|), in words. */
export function firstMismatch(actual: ArrayLike<number>, expected: ArrayLike<number>, tolerance: number) {
  if (actual.length !== expected.length) return `${actual.length} elements, not ${expected.length}`
  for (let i = 0; i < actual.length; i++) {
    const [a, b] = [actual[i], expected[i]]
    if (a === b || Object.is(a, b)) continue
    if (!(Number.isFinite(b) && Math.abs(a - b) <= tolerance * (1 + Math.abs(b)))) return `[${i}] is ${a}, not ${b}`
  }
  return undefined
}
