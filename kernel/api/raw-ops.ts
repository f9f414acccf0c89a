/** Ops by their raw names. */
import { isDType, isForeignDType } from '../../shared/dtype.ts'
import '../devices/tensorflow/index.ts'
import '../ops/index.ts'
import { dispatch, inOp } from '../runtime/dispatch.ts'
import { describeValue, invalid, TapescopeError } from '../runtime/errors.ts'
import type { Argument, ArgumentInfo, AttrInfo, Attrs, Op } from '../runtime/op.ts'
import { allOps, findOp, opProvider } from '../runtime/registry.ts'
import { checkInferredAttrs, checkInputs } from '../runtime/signature.ts'
import { assertTensor, Tensor } from '../runtime/tensor.ts'

/** Text for an input of one of TensorFlow's ops. */
type Strings = string | Uint8Array | readonly Strings[]

function opNames(): string[] {
  return [...new Set([...allOps().map(({ name }) => name), ...(opProvider?.names() ?? [])])]
}

function isStrings(value: unknown): boolean {
  return Array.isArray(value) ? value.every(isStrings) : typeof value === 'string' || value instanceof Uint8Array
}

/** A call of a built-in op with a dtype that only TensorFlow has, such as a cast to complex64, is for TensorFlow's op. */
function opFor(op: Op, inputs: readonly unknown[], attrs: Attrs | null): Op {
  const isForeign =
    inputs.some((input) => (input instanceof Tensor ? !isDType(input.dtype) : isStrings(input))) ||
    Object.entries(op.definition.attrs ?? {}).some(
      ([name, { type }]) => type === 'type' && isForeignDType(attrs?.[name]),
    )
  return (isForeign && opProvider?.find(op.name)) || op
}

function unknownOp(name: string): TapescopeError {
  const wanted = String(name).toLowerCase()
  const similar = opNames().find(
    (known) => known.toLowerCase().replace(/^real|v\d$/g, '') === wanted.replace(/v\d$/, ''),
  )
  const advice = similar
    ? `Did you mean ${similar}?`
    : `tf.listOps() has all the names. ${opProvider?.hint() ?? ''}`.trim()
  return new TapescopeError('NOT_FOUND', `There is no op named ${describeValue(name)}. ${advice}`)
}

/**
 * Runs an op by TensorFlow's name for it, with its order of inputs (lists flattened) and its attr names, and gives all
 * its outputs. Dtypes are never promoted. Type and count attrs are inferred, and checked if given. With libtensorflow
 * it runs any of TensorFlow's ops, and strings may stand for their string inputs.
 *
 * ```ts
 * const [joined] = tf.execute('ConcatV2', [a, b, tf.scalar(0, 'int32')])
 * ```
 */
export function execute(name: string, inputs: readonly (Tensor | Strings)[], attrs: Attrs = {}): Tensor[] {
  if (name === 'Placeholder') {
    throw invalid('A placeholder is a parameter, which only a graph can have. Use tf.trace, or graph.addPlaceholder.')
  }
  const named = findOp(name)
  if (named === undefined) throw unknownOp(name)
  if (!Array.isArray(inputs))
    throw invalid(`tf.execute takes the inputs of ${name} as an array, but got ${describeValue(inputs)}.`)
  if (typeof attrs !== 'object' || Array.isArray(attrs) || attrs instanceof Map) {
    throw invalid(`tf.execute takes the attrs of ${name} as an object, but got ${describeValue(attrs)}.`)
  }
  const op = opFor(named, inputs, attrs)
  const tensors = Array.from(inputs, (input: unknown, index) => {
    if (op.definition.foreign !== undefined && isStrings(input)) return op.definition.foreign.stringTensor(input)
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

export interface OpInfo {
  readonly name: string
  readonly inputs: ArgumentInfo[]
  readonly outputs: ArgumentInfo[]
  readonly attrs: AttrInfo[]
  /** Whether the op has a gradient rule. */
  readonly differentiable: boolean
  /** Whether the op draws random numbers or has an effect. */
  readonly stateful: boolean
  /** Set for an op that only libtensorflow has. */
  readonly engine?: 'tensorflow'
}

function describeOp({ name, inputs, outputs, definition }: Op): OpInfo {
  const { foreign, stateful = false } = definition
  if (foreign !== undefined)
    return { name, ...foreign.describe(), differentiable: false, stateful, engine: 'tensorflow' }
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
    stateful,
  }
}

/** Every op that `tf.execute` can run, with its inputs, outputs and attrs, in no particular order. */
export function listOps(): OpInfo[] {
  return opNames().map((name) => describeOp(findOp(name)!))
}
