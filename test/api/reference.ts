// The real TensorFlow.js, on its CPU backend, and the means to compare its results with ours.
import { createRequire } from 'node:module'
import { expect } from 'vitest'

export const tfjs: any = createRequire(import.meta.url)('@tensorflow/tfjs')
// This silences its advice to install a native backend.
tfjs.enableProdMode()
await tfjs.setBackend('cpu')

/** Expects the same structure, and in it tensors with the same dtypes, shapes and values. */
export function expectSame(ours: any, theirs: any, tolerance = 2e-5): void {
  if (theirs instanceof tfjs.Tensor) {
    expect({ dtype: ours.dtype, shape: ours.shape }).toEqual({ dtype: theirs.dtype, shape: theirs.shape })
    const expected = Array.from<number>(theirs.dataSync())
    const isClose = (a: number, b: number) =>
      a === b || (Number.isFinite(b) && Math.abs(a - b) <= tolerance * (1 + Math.abs(b)))
    const actual = Array.from<number>(ours.dataSync())
    expect(actual.map((value, index) => (isClose(value, expected[index]) ? expected[index] : value))).toEqual(expected)
  } else if (typeof theirs === 'object' && theirs !== null) {
    expect(Object.keys(ours).sort()).toEqual(Object.keys(theirs).sort())
    for (const key of Object.keys(theirs)) expectSame(ours[key], theirs[key], tolerance)
  } else {
    expect(ours).toBe(theirs)
  }
}
