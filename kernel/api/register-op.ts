import { isDType } from '../../shared/dtype.ts'
import { formatShape, sameShape, type Shape } from '../../shared/shape.ts'
import { checkOptions } from '../autodiff/options.ts'
import { isRecord } from '../autodiff/structure.ts'
import { unobserved } from '../runtime/dispatch.ts'
import { badState, describeValue, invalid } from '../runtime/errors.ts'
import type { Attrs, Op, OpDefinition } from '../runtime/op.ts'
import { defineOp } from '../runtime/registry.ts'
import { checkAttrSpec, dtypeOf } from '../runtime/signature.ts'
import { assertTensor, type Tensor, typeOf, viewOf } from '../runtime/tensor.ts'

/** The definition of a built-in op, with `compute` in place of a native kernel. */
export interface UserOpDefinition<A extends Attrs = Attrs> extends Omit<OpDefinition<A>, 'shape' | 'kernel'> {
  /** The shape of each output, which `compute` is then held to. Leave it out if shapes depend on the values. */
  readonly shape?: OpDefinition<A>['shape']
  /**
   * Makes the outputs, from other ops or from JS values. Tapes and the debugger see none of that, only this one op. On
   * an async executor, an op with a `shape` runs when its turn comes, and may return a promise. `signal` aborts if it is
   * cancelled meanwhile.
   */
  readonly compute: (
    inputs: readonly Tensor[],
    attrs: A,
    context: { signal: AbortSignal },
  ) => Results | Promise<Results>
}

type Results = Tensor | readonly Tensor[]

const userOps = new Set<string>()

const JVP_FAMILIES = ['elementwise', 'linear', 'bilinear']
const FIELDS = [
  'name',
  'inputs',
  'outputs',
  'types',
  'attrs',
  'shape',
  'compute',
  'vjp',
  'jvp',
  'broadcasts',
  'stateful',
  'formula',
]

/** Checks the parts that may be left out, so that a slip shows where the op is defined and not where it runs. */
function checkOptionalParts({ name, types = {}, attrs = {}, shape, vjp, jvp, formula }: UserOpDefinition): void {
  const refuse = (part: string, expected: string, value: unknown): never => {
    throw invalid(`${name}: ${part} must be ${expected}, but is ${describeValue(value)}.`)
  }
  const isDTypeList = (list: unknown): boolean => Array.isArray(list) && list.length > 0 && list.every(isDType)
  if (!isRecord(types) || !Object.values(types).every(isDTypeList)) refuse('types', "like { T: ['float32'] }", types)
  if (!isRecord(attrs)) refuse('attrs', "like { alpha: { type: 'float' } }", attrs)
  for (const [attr, spec] of Object.entries(attrs)) checkAttrSpec(`${attr} of ${name}`, spec)
  if (shape !== undefined && typeof shape !== 'function') refuse('shape', 'a function', shape)
  if (vjp != null && typeof vjp !== 'function' && !isRecord(vjp))
    refuse('vjp', 'a function, an object of them, or null', vjp)
  if (jvp !== undefined && typeof jvp !== 'function' && !JVP_FAMILIES.includes(jvp)) {
    refuse('jvp', "'elementwise', 'linear', 'bilinear' or a function", jvp)
  }
  if (formula !== undefined && !(typeof formula?.forward === 'string' && Array.isArray(formula.backward))) {
    refuse('formula', "like { forward: '#0^2', backward: ['2 #0 #g'] }", formula)
  }
}

function checkDefinition(definition: UserOpDefinition): void {
  const { name, inputs, outputs, compute, vjp, jvp } = definition ?? {}
  if (typeof name !== 'string' || !/^[A-Z]\w*$/.test(name)) {
    throw invalid(`An op's name is a word that starts with a capital, such as 'Swish', but got ${describeValue(name)}.`)
  }
  const isSignature = (specs: unknown): boolean =>
    specs?.constructor === Object && Object.values(specs).every((spec) => typeof (spec?.type ?? spec) === 'string')
  if (!isSignature(inputs) || !isSignature(outputs)) {
    throw invalid(`${name}: inputs and outputs must each give a type for every name, as in { x: 'T' }.`)
  }
  if (typeof compute !== 'function')
    throw invalid(`${name}: compute must be a function from the inputs to the outputs.`)
  checkOptions('tf.registerOp', { ...definition }, FIELDS)
  checkOptionalParts(definition)
  const hasInputRules = typeof vjp === 'object' && vjp !== null
  const stray = hasInputRules
    ? Object.keys(vjp).find((key) => !(key in inputs) || typeof vjp[key] !== 'function')
    : undefined
  if (stray !== undefined) throw invalid(`${name}: vjp.${stray} must be a function, named after one of the inputs.`)
  if (
    hasInputRules &&
    Object.values(outputs).filter((spec) => typeof spec === 'string' || !spec.auxiliary).length > 1
  ) {
    throw invalid(`${name}: with several outputs, vjp must be one function that takes the gradients of them all.`)
  }
  if (jvp === 'elementwise' && !hasInputRules)
    throw invalid(`${name}: jvp 'elementwise' needs a vjp with a rule for each input.`)
}

function shapesOf({ shape }: UserOpDefinition, inputs: readonly Tensor[], attrs: Attrs): readonly Shape[] | undefined {
  const shapes = shape?.(inputs, attrs)
  if (shape !== undefined && !(Array.isArray(shapes) && shapes.every(Array.isArray))) {
    throw invalid(`shape must return one shape for each output, as in [x.shape], but gave ${describeValue(shapes)}.`)
  }
  return shapes
}

function checkedOutputs(
  op: Op,
  result: unknown,
  shapes: readonly Shape[] | undefined,
  inputs: readonly Tensor[],
  attrs: Attrs,
): Tensor[] {
  const outputs: readonly unknown[] = Array.isArray(result) ? result : [result]
  const count = shapes?.length ?? (op.outputs.at(-1)?.count === undefined ? op.outputs.length : outputs.length)
  if (outputs.length !== count) throw invalid(`compute gave ${outputs.length} outputs, but the op has ${count}.`)
  return outputs.map((output, index) => {
    assertTensor(output, `output ${index} of compute`)
    const dtype = dtypeOf(op, op.outputs[Math.min(index, op.outputs.length - 1)], inputs, attrs)
    const dims = shapes?.[index] ?? output.dims
    if (output.dtype === dtype && sameShape(output.dims, dims)) return viewOf(output)
    throw invalid(`output ${index} must be ${dtype}${formatShape(dims)}, but compute gave ${typeOf(output)}.`)
  })
}

function outputsOf(
  op: Op,
  definition: UserOpDefinition,
  inputs: readonly Tensor[],
  attrs: Attrs,
  signal: AbortSignal,
): Tensor[] | Promise<Tensor[]> {
  const shapes = shapesOf(definition, inputs, attrs)
  const result = unobserved(() => definition.compute(inputs, attrs, { signal }))
  const check = (value: unknown): Tensor[] => checkedOutputs(op, value, shapes, inputs, attrs)
  return result instanceof Promise ? result.then(check) : check(result)
}

const NEVER_ABORTED = new AbortController().signal

function outputsNow(op: Op, definition: UserOpDefinition, inputs: readonly Tensor[], attrs: Attrs): Tensor[] {
  const outputs = outputsOf(op, definition, inputs, attrs, NEVER_ABORTED)
  if (!(outputs instanceof Promise)) return outputs
  outputs.catch(() => {})
  throw badState(
    'compute returned a promise, which needs a shape rule in the definition, and an async executor: ' +
      'tf.withExecutor(new tf.Executor({ async: true }), () => …).',
  )
}

/**
 * Adds an op that `tf.execute` can run, and tapes and the debugger treat like any other. Registering the name again, as
 * running a cell again does, replaces it.
 *
 * ```ts
 * tf.registerOp({
 *   name: 'Cube',
 *   inputs: { x: 'T' },
 *   outputs: { y: 'T' },
 *   compute: ([x]) => x.square().mul(x),
 *   vjp: { x: (g, { inputs: [x] }) => g.mul(x.square().mul(3)) },
 *   jvp: 'elementwise',
 * })
 * ```
 */
export function registerOp<A extends Attrs = Attrs>(typed: UserOpDefinition<A>): void {
  const definition = typed as unknown as UserOpDefinition
  checkDefinition(definition)
  const op: Op = defineOp(
    {
      ...definition,
      shape: (inputs, attrs) => shapesOf(definition, inputs, attrs) ?? [],
      hasShapeRule: definition.shape !== undefined,
      kernel: {
        compute: (inputs, attrs) => outputsNow(op, definition, inputs, attrs),
        late: definition.shape && ((inputs, attrs, signal) => outputsOf(op, definition, inputs, attrs, signal)),
      },
    },
    userOps.has(definition.name),
  )
  userOps.add(op.name)
}
