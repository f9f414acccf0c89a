import { vi } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { hooks } from '../../kernel/runtime/hooks.ts'
import { addon } from '../../kernel/runtime/native/addon.ts'

/** A traced function that counts how often its host code has run. */
export function counted(fn, options?) {
  const traced: any = tf.trace((...args) => (traced.traces++, fn(...args)), options)
  traced.traces = 0
  return traced
}

export const floats = (...shape) => ({ dtype: 'float32' as const, shape })

export const opsOf = (graph) => graph.nodes.map(({ op }) => op)

/** The exact bits, with every NaN alike. */
export function bits(structure): any {
  if (structure instanceof tf.Tensor) {
    return { type: `${structure.dtype}[${structure.shape.join()}]`, elements: [...structure.dataSync()] }
  }
  return Array.isArray(structure) ? structure.map(bits) : structure
}

/** How many native programs `body` runs, and how many ops it dispatches. */
export function callsOf(body) {
  const programs = vi.spyOn(addon, 'runProgram')
  // Dispatch polls for interrupts once an op, and a traced call does once before its program.
  let polls = 0
  hooks.poll = () => polls++
  try {
    body()
    return { programs: programs.mock.calls.length, ops: polls - programs.mock.calls.length }
  } finally {
    hooks.poll = undefined
    programs.mockRestore()
  }
}
