// Passes over a whole tensor that the Gradient flow tab asks for, for the kernel and for a file alike.
import { sizeOf } from '../shape.ts'
import { READERS, type TensorBytes } from './elements.ts'

/** Magnitudes are counted in bins of a quarter of a decade, from 10^-48 up to 10^40. Others go to the nearer end. */
export const BINS_A_DECADE = 4
export const LOWEST_DECADE = -48
const DECADES = 88
/** A histogram of a larger tensor is of a sample, so that asking does not hold up a training run. */
const MAX_SAMPLE = 1 << 16

/** For each position on the last axis, the share of its elements that are at most `low` or at least `high`. */
export function flatShares({ dtype, shape, bytes }: TensorBytes, low: number, high: number): Float64Array {
  const [read, size, units] = [READERS[dtype], sizeOf(shape), shape.at(-1) ?? 1]
  const counts = new Float64Array(units)
  for (let start = 0; start < size; start += units) {
    for (let unit = 0; unit < units; unit++) {
      const element = read(bytes, start + unit)
      if (element <= low || element >= high) counts[unit]++
    }
  }
  return counts.map((count) => (count * units) / size)
}

/** Counts the finite elements other than zero by their magnitude. */
export function countMagnitudes({ dtype, shape, bytes }: TensorBytes): Float64Array {
  const [read, size] = [READERS[dtype], sizeOf(shape)]
  const counts = new Float64Array(DECADES * BINS_A_DECADE)
  const sample = Math.min(size, MAX_SAMPLE)
  for (let index = 0; index < sample; index++) {
    // Multiples of the golden ratio spread evenly, and unlike a stride they cannot fall on the same few units.
    const place = sample === size ? index : Math.floor(size * ((index * 0.6180339887498949) % 1))
    const decade = Math.log10(Math.abs(Number(read(bytes, place))))
    if (!Number.isFinite(decade)) continue
    counts[Math.max(0, Math.min(counts.length - 1, Math.floor((decade - LOWEST_DECADE) * BINS_A_DECADE)))]++
  }
  return counts
}

/** A 32-bit hash of the elements in order. It tells apart tensors whose statistics agree, such as two shuffles. */
export function digestOf({ bytes }: TensorBytes): number {
  let hash = 0
  const mix = (word: number): void => {
    hash = Math.imul(hash ^ word, 0x9e3779b1)
    hash ^= hash >>> 15
  }
  const whole = bytes.byteLength - (bytes.byteLength % 4)
  for (let at = 0; at < whole; at += 4) mix(bytes.getUint32(at, true))
  for (let at = whole; at < bytes.byteLength; at++) mix(bytes.getUint8(at))
  return hash >>> 0
}
