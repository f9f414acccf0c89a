import type { DType } from '../../shared/dtype.ts'
import type { OpFormula } from '../../shared/formula.ts'
import type { ArgumentSpec, AttrSpec } from '../runtime/op.ts'

export const FLOAT: readonly DType[] = ['float32', 'float64', 'float16', 'bfloat16']
export const INDEX: readonly DType[] = ['int32', 'int64']
export const SIGNED: readonly DType[] = [...FLOAT, ...INDEX]
export const NUMERIC: readonly DType[] = [...SIGNED, 'uint8']

/** An input that is a setting, such as an axis or a shape. */
export function host(type: string): ArgumentSpec {
  return { type, host: true }
}

export function flag(initial: boolean = false): AttrSpec<boolean> {
  return { type: 'bool', default: initial }
}

export function indexType(initial: DType): AttrSpec<DType> {
  return { type: 'type', default: initial, allowed: INDEX }
}

/** TeX is written without escaping its backslashes. */
export const tex = String.raw

/** The formula of a linear op, whose tangent is the op itself applied to the tangents. */
export function linearFormula(forward: string, ...backward: (string | null)[]): OpFormula {
  const tangent = forward.replace(/#(\d)/g, (input, index: string) => (backward[Number(index)] ? `#t${index}` : input))
  return { forward, backward, tangent }
}

/** The formula of a product of two inputs, whose tangent follows the product rule. */
export function bilinearFormula(forward: string, ...backward: (string | null)[]): OpFormula {
  const terms = backward.flatMap((rule, index) => (rule ? [forward.replace(`#${index}`, `#t${index}`)] : []))
  return { forward, backward, tangent: terms.join(' + ') }
}

/** The formula of an op that passes no gradient. */
export function constantFormula(forward: string): OpFormula {
  return { forward, backward: [], tangent: '0' }
}
