import { type DType, isDType } from '../../shared/dtype.ts'
import { describeValue, invalid, TapescopeError } from './errors.ts'
import { type AttrKind, type Attrs, type AttrSpec, declaredIndex, type Op, type ResolvedArgument } from './op.ts'
import type { Tensor } from './tensor.ts'

const ATTR_KINDS: Record<AttrKind, { description: string; accepts: (value: unknown) => boolean }> = {
  bool: { description: 'true or false', accepts: (value) => typeof value === 'boolean' },
  int: { description: 'an integer', accepts: Number.isSafeInteger },
  float: { description: 'a number', accepts: (value) => typeof value === 'number' },
  string: { description: 'a string', accepts: (value) => typeof value === 'string' },
  type: { description: 'a dtype, such as "float32"', accepts: isDType },
  'list(int)': {
    description: 'an array of integers',
    accepts: (value) => Array.isArray(value) && Array.from(value).every(Number.isSafeInteger),
  },
}

/** Refuses the declaration of an attr, in a user's op, that calls could not be checked against. */
export function checkAttrSpec(name: string, spec: AttrSpec): void {
  if (!Object.hasOwn(ATTR_KINDS, spec?.type) || !Array.isArray(spec.allowed ?? [])) {
    const kinds = Object.keys(ATTR_KINDS).join(', ')
    throw invalid(`the attr ${name} must be declared as { type, default?, allowed?: […] }, with a type among ${kinds}.`)
  }
  if (spec.default !== undefined) attrValue(name, spec, spec.default)
}

function attrValue(name: string, spec: AttrSpec, value: unknown): unknown {
  if (value === undefined) {
    if (spec.default !== undefined) return spec.default
    throw new TapescopeError('NOT_FOUND', `the attr ${name} is required: ${ATTR_KINDS[spec.type].description}.`)
  }
  const { description, accepts } = ATTR_KINDS[spec.type]
  if (!accepts(value)) throw invalid(`the attr ${name} must be ${description}, but is ${describeValue(value)}.`)
  if (spec.allowed !== undefined && !spec.allowed.includes(value)) {
    throw invalid(`the attr ${name} must be one of ${spec.allowed.join(', ')}, but is ${describeValue(value)}.`)
  }
  // A tape keeps the attrs, so a caller's array must not be able to change them later.
  return Array.isArray(value) ? value.slice() : value
}

/** The declared attrs of a call, checked and with defaults filled in. */
export function resolveAttrs(op: Op, given: Attrs | undefined): Attrs {
  const { attrs: specs, foreign } = op.definition
  if (foreign !== undefined) return { ...given }
  if ((given === undefined || specs === undefined) && op.defaults !== undefined) return op.defaults
  const attrs: Record<string, unknown> = {}
  for (const name in specs) attrs[name] = attrValue(name, specs[name], given?.[name])
  return attrs
}

/** The position among a call's flattened inputs where a declared input starts. */
function flatIndex(op: Op, declared: number, count: number): number {
  return op.listAt >= 0 && declared > op.listAt ? declared + count - op.inputs.length : declared
}

function arityError(op: Op, count: number): TapescopeError {
  const names = op.inputs.map(({ name, count }) => (count === undefined ? name : `...${name}`))
  const least = op.listAt < 0 ? '' : 'at least '
  return invalid(
    `takes ${least}${names.length} input${names.length === 1 ? '' : 's'} (${names.join(', ')}), not ${count}.`,
  )
}

function isAllFloat32(inputs: readonly Tensor[]): boolean {
  for (let index = 0; index < inputs.length; index++) if (inputs[index].dtype !== 'float32') return false
  return true
}

/** Checks the number of inputs and their dtypes. Dtypes are never promoted here. */
export function checkInputs(op: Op, inputs: readonly Tensor[]): void {
  if (inputs.length === op.floatArity && isAllFloat32(inputs)) return
  const count = inputs.length
  if (op.definition.foreign !== undefined) {
    if (op.listAt < 0 && count !== op.inputs.length) throw arityError(op, count)
    return
  }
  if (op.listAt < 0 ? count !== op.inputs.length : count < op.inputs.length) throw arityError(op, count)
  for (let index = 0; index < count; index++) {
    const spec = op.inputs[declaredIndex(op, index, count)]
    const { dtype } = inputs[index]
    const source = spec.typeSource < 0 ? index : flatIndex(op, spec.typeSource, count)
    if (source !== index) {
      if (dtype === inputs[source].dtype) continue
      throw invalid(
        `inputs ${source} and ${index} must have one dtype, but are ${inputs[source].dtype} and ${dtype}. ` +
          `Convert one, as with cast('${inputs[source].dtype}').`,
      )
    }
    if (dtype !== spec.allowed[0] && !spec.allowed.includes(dtype)) {
      if (!isDType(dtype)) throw invalid(`only tf.execute takes ${String(dtype)} tensors, which are TensorFlow's own.`)
      throw invalid(
        `input ${spec.name} cannot be ${dtype}; it takes ${spec.allowed.join(', ')}. ` +
          `Convert it, as with cast('${spec.allowed[0]}').`,
      )
    }
  }
}

/** The dtype that a declared input or output has in a call. */
export function dtypeOf(op: Op, spec: ResolvedArgument, inputs: readonly Tensor[], attrs: Attrs): DType {
  if (spec.typeSource >= 0) return inputs[flatIndex(op, spec.typeSource, inputs.length)].dtype
  return (attrs[spec.type] ?? spec.type) as DType
}

/** Refuses attrs that the op does not have, and type and count attrs that contradict the inputs. */
export function checkInferredAttrs(op: Op, inputs: readonly Tensor[], given: Attrs): void {
  if (op.definition.foreign !== undefined) return
  for (const [name, value] of Object.entries(given)) {
    if (value === undefined || Object.hasOwn(op.definition.attrs ?? {}, name)) continue
    const typed = op.inputs.find((input) => input.type === name && input.typeSource >= 0)
    const isCount = op.inputs[op.listAt]?.count === name
    if (typed === undefined && !isCount) {
      const known = Object.keys(op.definition.attrs ?? {})
      throw invalid(`has no attr ${name}. ${known.length > 0 ? `Its attrs are ${known.join(', ')}` : 'It takes none'}.`)
    }
    const inferred = typed === undefined ? inputs.length - op.inputs.length + 1 : dtypeOf(op, typed, inputs, given)
    if (value !== inferred)
      throw invalid(`the attr ${name} is ${describeValue(value)}, but the inputs make it ${inferred}.`)
  }
}
