/** Ops by their raw names. */
import { isDType } from '../../shared/dtype.ts'
import '../ops/index.ts'
import { dispatch, inOp } from '../runtime/dispatch.ts'
import { describeValue, invalid, TapescopeError } from '../runtime/errors.ts'
import type { Argument, AttrKind, Attrs, Op } from '../runtime/op.ts'
import { allOps, findOp } from '../runtime/registry.ts'
import { checkInferredAttrs, checkInputs } from '../runtime/signature.ts'
import { assertTensor, type Tensor } from '../runtime/tensor.ts'

function unknownOp(name: string): TapescopeError {
  const wanted = String(name).toLowerCase()
  const similar = allOps().filter(
    (op) => op.name.toLowerCase().replace(/^real|v\d$/g, '') === wanted.replace(/v\d$/, ''),
  )
  const advice = similar.length > 0 ? `Did you mean ${similar[0].name}?` : 'tf.listOps() has all the names.'
  return new TapescopeError('NOT_FOUND', `There is no op named ${describeValue(name)}. ${advice}`)
}

/**
 * Runs an op by TensorFlow's name for it, with its order of inputs (lists flattened) and its attr names, and gives all
 * its outputs. Dtypes are never promoted. Type and count attrs are inferred, and checked if given.
 *
 * ```ts
 * const [joined] = tf.execute('ConcatV2', [a, b, tf.scalar(0, 'int32')])
 * ```
 */
export function execute(name: string, inputs: readonly Tensor[], attrs: Attrs = {}): Tensor[] {
  if (name === 'Placeholder') {
    throw invalid('A placeholder is a parameter, which only a graph can have. Use tf.trace, or graph.addPlaceholder.')
  }
  const op = findOp(name)
  if (op === undefined) throw unknownOp(name)
  if (!Array.isArray(inputs))
    throw invalid(`tf.execute takes the inputs of ${name} as an array, but got ${describeValue(inputs)}.`)
  if (typeof attrs !== 'object' || Array.isArray(attrs) || attrs instanceof Map) {
    throw invalid(`tf.execute takes the attrs of ${name} as an object, but got ${describeValue(attrs)}.`)
  }
  const tensors = Array.from(inputs, (input: unknown, index) => {
    assertTensor(input, `Input ${index} of ${name}`)
    return input
  })
  try {
    checkInputs(op, tensors)
    checkInferredAttrs(op, tensors, attrs ?? {})
  } catch (error) {
    throw inOp(op, tensors, error)
  }
  // A copy, because a tape may keep the list that dispatch returns.
  return [...dispatch(op, tensors, attrs ?? {})]
}

export interface ArgumentInfo {
  readonly name: string
  /** A dtype, or the name of the attr that holds it. */
  readonly type: string
  /** For a list of tensors, the name of the attr that counts them. */
  readonly count?: string
}

export interface AttrInfo {
  readonly name: string
  readonly type: AttrKind
  readonly default?: unknown
  readonly allowed?: readonly unknown[]
  /** The inputs decide this attr, so it need not be passed. */
  readonly inferred: boolean
}

export interface OpInfo {
  readonly name: string
  readonly inputs: ArgumentInfo[]
  readonly outputs: ArgumentInfo[]
  readonly attrs: AttrInfo[]
  /** Whether the op has a gradient rule. */
  readonly differentiable: boolean
  /** Whether the op draws random numbers or has an effect. */
  readonly stateful: boolean
}

function describeOp({ name, inputs, outputs, definition }: Op): OpInfo {
  const argument = ({ name, type, count }: Argument): ArgumentInfo => ({ name, type, ...(count && { count }) })
  const inferred = inputs.flatMap(({ type, count, allowed, typeSource }, index): AttrInfo[] => [
    ...(count === undefined ? [] : [{ name: count, type: 'int', inferred: true } as const]),
    ...(isDType(type) || typeSource !== index ? [] : [{ name: type, type: 'type', allowed, inferred: true } as const]),
  ])
  const declared = Object.entries(definition.attrs ?? {}).map(([name, spec]) => ({ name, ...spec, inferred: false }))
  return {
    name,
    inputs: inputs.map(argument),
    outputs: outputs.map(argument),
    attrs: structuredClone([...declared, ...inferred]),
    differentiable: Boolean(definition.vjp),
    stateful: definition.stateful ?? false,
  }
}

/** Every op that `tf.execute` can run, with its inputs, outputs and attrs, in no particular order. */
export function listOps(): OpInfo[] {
  return allOps().map(describeOp)
}
