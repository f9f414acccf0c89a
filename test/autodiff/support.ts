import { expect } from 'vitest'
import * as tf from '../../kernel/api/index.ts'

/** The values in a tensor or a structure of them, rounded so that float32 results compare with written ones. */
export function values(structure): any {
  if (structure instanceof tf.Tensor) return values(structure.arraySync())
  if (typeof structure === 'number') return Number(structure.toPrecision(6)) + 0
  if (structure === null || typeof structure !== 'object') return structure
  if (Array.isArray(structure)) return structure.map(values)
  return Object.fromEntries(Object.entries(structure).map(([key, item]) => [key, values(item)]))
}

export function watching(sources, options?) {
  const tape = new tf.GradientTape(options)
  tape.watch(sources)
  return tape
}

/** The gradient of what `body` returns, with the sources watched. */
export function gradientOf(sources, body, options?) {
  const tape = watching(sources)
  return values(tape.gradient(tape.record(body), sources, options))
}

export function expectError(body, code, message) {
  expect(body).toThrow(
    expect.objectContaining({ name: 'TapescopeError', code, message: expect.stringMatching(message) }),
  )
}

/** Which of the weakly held objects survive a full collection. */
export async function survivors(references) {
  for (let round = 0; round < 2; round++) {
    await new Promise((resolve) => setTimeout(resolve))
    globalThis.gc!()
  }
  return references.map((reference) => reference.deref() !== undefined)
}
