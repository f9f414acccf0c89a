import { DTYPES, isDType } from '../../shared/dtype.ts'
import { invalid, TapescopeError } from './errors.ts'
import type { Argument, Attrs, Op, OpDefinition, ResolvedArgument } from './op.ts'

const ops = new Map<string, Op>()

function declared(specs: OpDefinition['inputs']): Argument[] {
  return Object.entries(specs).map(([name, spec]) => ({ name, ...(typeof spec === 'string' ? { type: spec } : spec) }))
}

function defaultsOf(definition: OpDefinition): Attrs | undefined {
  const specs = Object.entries(definition.attrs ?? {})
  if (specs.some(([, spec]) => spec.default === undefined)) return undefined
  return Object.freeze(Object.fromEntries(specs.map(([name, spec]) => [name, spec.default])))
}

/** Every field, in one order: V8 reads objects of one layout several times faster, and each op reads these. */
function uniform(given: OpDefinition): OpDefinition {
  const { name, inputs, outputs, types, attrs, shape, hasShapeRule, foreign, kernel } = given
  const { vjp, jvp, broadcasts, stateful, formula } = given
  const runs = { name, inputs, outputs, types, attrs, shape, hasShapeRule, foreign, kernel }
  return Object.assign(runs, { vjp, jvp, broadcasts, stateful, formula })
}

/** Prepares a definition for dispatch without listing it, as for an op that only the runtime itself may run. */
export function prepareOp<A extends Attrs = Record<never, never>>(typed: OpDefinition<A>): Op<A> {
  const definition = uniform(typed as unknown as OpDefinition)
  const inputs = declared(definition.inputs)
  const resolve = ({ name, type, count, host, auxiliary }: Argument): ResolvedArgument => {
    const typeSource = isDType(type) ? -1 : inputs.findIndex((input) => input.type === type)
    if (!isDType(type) && typeSource < 0 && definition.attrs?.[type]?.type !== 'type') {
      throw invalid(
        `${definition.name}: "${type}", the type of ${name}, is no dtype, input type or attr of kind "type".`,
      )
    }
    const allowed = isDType(type) ? [type] : (definition.types?.[type] ?? DTYPES)
    const rule = typeof definition.vjp === 'object' ? definition.vjp?.[name] : undefined
    return { name, type, count, host, auxiliary, allowed, typeSource, rule }
  }
  if (inputs.filter((input) => input.count !== undefined).length > 1) {
    throw invalid(`${definition.name}: an op can have only one list input.`)
  }
  const resolved = inputs.map(resolve)
  return {
    name: definition.name,
    definition,
    inputs: resolved,
    outputs: declared(definition.outputs).map(resolve),
    listAt: inputs.findIndex((input) => input.count !== undefined),
    floatArity: resolved.every(({ allowed }) => allowed.includes('float32')) ? inputs.length : -1,
    defaults: defaultsOf(definition) as A | undefined,
  }
}

/** Registers an op under its name. With `replace`, an earlier op of that name gives way. */
export function defineOp<A extends Attrs = Record<never, never>>(
  definition: OpDefinition<A>,
  replace: boolean = false,
): Op<A> {
  if (ops.has(definition.name) && !replace) {
    throw new TapescopeError('ALREADY_EXISTS', `There is already an op named ${definition.name}. Choose another name.`)
  }
  const op = prepareOp(definition)
  ops.set(op.name, op)
  return op
}

/** Another engine's ops. It is too slow to start before one of them is wanted. */
export interface OpProvider {
  find(name: string): Op | undefined
  names(): string[]
  /** A sentence on how to get its ops, if they are not there. */
  hint(): string | undefined
}

/** Has `op` answer to its name while `body` runs, even if it is one of the runtime's own that are not listed. */
export function listingOp<T>(op: Op, body: () => T): T {
  const listed = ops.get(op.name)
  if (listed === op) return body()
  ops.set(op.name, op)
  try {
    return body()
  } finally {
    if (listed === undefined) ops.delete(op.name)
    else ops.set(op.name, listed)
  }
}

export let opProvider: OpProvider | undefined

export function setOpProvider(provider: OpProvider): void {
  opProvider = provider
}

/** A registered op comes before another engine's of the same name. */
export function findOp(name: string): Op | undefined {
  return ops.get(name) ?? opProvider?.find(name)
}

/** The registered ops. */
export function allOps(): Op[] {
  return [...ops.values()]
}
