/** Damages a valid call of each op at random. What comes of it must be a sound result or an error for the user. */
import fc from 'fast-check'
import { expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { findOp } from '../../kernel/runtime/registry.ts'
import { resolveAttrs } from '../../kernel/runtime/signature.ts'
import { DTYPES, isFloat } from '../../shared/dtype.ts'
import { sizeOf } from '../../shared/shape.ts'
import { type Case, CASES } from './cases.ts'

const SEED = Number(process.env.TAPESCOPE_FUZZ_SEED ?? 1)
const RUNS = Number(process.env.TAPESCOPE_FUZZ_RUNS ?? 40)

/** The large ones are past the size limit of a tensor, so that no call is slow. */
const integer = fc.oneof(
  { weight: 8, arbitrary: fc.integer({ min: -3, max: 6 }) },
  { weight: 1, arbitrary: fc.constantFrom(2 ** 33, -(2 ** 31), -(2 ** 33), 2 ** 53 - 1, 1 - 2 ** 53) },
)
const shape = fc.array(fc.constantFrom(0, 1, 1, 2, 2, 3, 4), { maxLength: 6 })
const position = fc.nat(59)
const oddValue = fc.oneof(
  integer,
  fc.boolean(),
  fc.array(integer, { maxLength: 9 }),
  fc.constantFrom(
    NaN,
    Infinity,
    0.5,
    null,
    '',
    'SAME',
    'EXPLICIT',
    'NCHW',
    'ij,jk',
    '...,...->...',
    'ii->i',
    '->',
    ...DTYPES,
  ),
)

const cycled = (t, dims) => {
  const values = t.size === 0 ? [0] : [...t.dataSync()]
  return tf.tensor(
    Array.from({ length: sizeOf(dims) }, (_, index) => values[index % values.length]),
    dims,
    t.dtype,
  )
}

function withElement(t, at, value) {
  if (t.size === 0) return t
  const values = [...t.dataSync()].map(Number).with(at % t.size, value)
  const isNarrow = t.dtype === 'int32' && (value | 0) === value
  return tf.tensor(values, t.shape, isFloat(t.dtype) || isNarrow ? t.dtype : 'int64')
}

const onInput = (at, change) => (call: Case) => ({
  ...call,
  inputs: call.inputs.map((input, index) => (index === at % call.inputs.length ? change(input) : input)),
})
const onInputs = (change) => (call: Case) => ({ ...call, inputs: call.inputs.map(change) })

function onAttr(at, change) {
  return (call: Case) => {
    const specs = Object.entries(findOp(call.op)!.definition.attrs ?? {})
    if (specs.length === 0) return call
    const [name, spec] = specs[at % specs.length]
    return { ...call, attrs: { ...call.attrs, [name]: change(call.attrs?.[name] ?? spec.default, spec) } }
  }
}

const nudged =
  (at, value) =>
  (old, { allowed }) => {
    if (allowed !== undefined) return allowed[at % allowed.length]
    if (Array.isArray(old)) return old.length === 0 ? [value] : old.with(at % old.length, value)
    return typeof old === 'boolean' ? !old : value
  }

const damage = (...parts) => fc.tuple(...parts.slice(0, -1)).map((drawn) => parts.at(-1)(...drawn))

// prettier-ignore
const DAMAGE = fc.oneof(
  damage(position, shape, (at, dims) => onInput(at, (t) => cycled(t, dims))),
  damage(shape, (dims) => onInputs((t) => (isFloat(t.dtype) ? cycled(t, dims) : t))),
  damage(position, position, fc.nat(4), (at, axis, size) => onInput(at, (t) => cycled(t, t.shape.map((old, index) => (index === axis % t.rank ? size : old))))),
  // One size changes wherever it occurs, which often leaves the call valid.
  damage(fc.nat(6), fc.nat(2), (from, to) => onInputs((t) => cycled(t, t.shape.map((size) => (size === from ? to : size))))),
  damage(fc.array(fc.nat(2), { maxLength: 3 }), (batch) => onInputs((t) => (isFloat(t.dtype) ? cycled(t, [...batch, ...t.shape]) : t))),
  damage(position, position, integer, (at, index, value) => onInput(at, (t) => withElement(t, index, value))),
  damage(position, position, fc.constantFrom(NaN, Infinity, -Infinity, 0), (at, index, value) => onInput(at, (t) => (isFloat(t.dtype) ? withElement(t, index, value) : t))),
  damage(position, fc.constantFrom(...DTYPES), (at, dtype) => onInput(at, (t) => t.cast(dtype))),
  damage(fc.constantFrom(...DTYPES), (dtype) => onInputs((t) => (isFloat(t.dtype) ? t.cast(dtype) : t))),
  fc.constant(onInputs((t) => (t.dtype === 'int32' ? t.cast('int64') : t))),
  damage(position, (at) => onInput(at, (t) => tf.variable(t))),
  damage(position, (at) => onInput(at, (t) => t.to('CPU:1'))),
  damage(position, fc.boolean(), (at, drops) => (call) => ({ ...call, inputs: call.inputs.flatMap((t, index) => (index !== at % call.inputs.length ? [t] : drops ? [] : [t, t])) })),
  damage(position, position, integer, (at, index, value) => onAttr(at, nudged(index, value))),
  damage(position, oddValue, (at, value) => onAttr(at, () => value)),
)

const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0)
const typesOf = (tensors) => tensors.map((t) => `${t.dtype}[${t.shape}]`)

/** The result, or undefined after an error that blames the caller. */
function attempt(body) {
  try {
    return body()
  } catch (error) {
    if (!(error instanceof tf.TapescopeError) || error.code === 'INTERNAL' || error.op === undefined) throw error
    return undefined
  }
}

/** The gradients of these meet a singular matrix or a NaN where the op itself does not. */
const REFUSING_GRADIENTS = /^(Matrix(Determinant|Inverse|Solve|TriangularSolve)|Cholesky)$/

function checkDerivatives({ op, inputs, attrs }: Case) {
  const sources = [...new Set(inputs.filter((input) => isFloat(input.dtype)))]
  const [outer, inner] = [new tf.GradientTape(), new tf.GradientTape()]
  const accumulator = new tf.ForwardAccumulator(
    sources,
    sources.map((source) => tf.onesLike(source)),
  )
  for (const tape of [outer, inner]) tape.watch(sources)
  const { outputs, gradients } = outer.record(() => {
    const outputs = inner.record(() => accumulator.record(() => tf.execute(op, inputs, attrs)))
    return { outputs, gradients: inner.gradient(outputs, sources, { unconnected: 'zero' }) }
  })
  const tangents = accumulator.jvp(outputs, { unconnected: 'zero' })
  expect(typesOf(gradients)).toEqual(typesOf(sources))
  expect(typesOf(tangents)).toEqual(typesOf(outputs))
  // Every seed and tangent is 1, so both modes add up the whole jacobian.
  const [backward, forward] = [gradients, tangents].map((tensors) =>
    tensors.flatMap((t) => [...t.dataSync()].map(Number)),
  )
  const scale = total([...backward, ...forward].map(Math.abs))
  const isComparable = [...sources, ...outputs].every((t) => t.dtype === 'float64') && Number.isFinite(scale)
  // As in TensorFlow, an update that a repeated index overwrites still gets a gradient.
  if (isComparable && op !== 'TensorScatterUpdate') {
    expect(Math.abs(total(backward) - total(forward))).toBeLessThanOrEqual(1e-6 * (1 + scale))
  }
  expect(typesOf(outer.gradient([gradients, tangents], sources, { unconnected: 'zero' }))).toEqual(typesOf(sources))
}

function checkCall(call: Case) {
  const op = findOp(call.op)!
  const outputs = attempt(() => tf.execute(call.op, call.inputs, call.attrs))
  if (outputs === undefined) return false
  expect(outputs.map((output) => output.shape)).toEqual(op.definition.shape(call.inputs, resolveAttrs(op, call.attrs)))
  for (const output of outputs) {
    expect(output.shape.every((size) => Number.isSafeInteger(size) && size >= 0)).toBe(true)
    expect(output.dataSync()).toHaveLength(sizeOf(output.shape))
  }
  if (REFUSING_GRADIENTS.test(call.op)) attempt(() => checkDerivatives(call))
  else checkDerivatives(call)
  return true
}

test.each(tf.listOps().map(({ name }, index) => [name, index] as const))('%s', (name, index) => {
  const calls = fc
    .tuple(fc.constantFrom(...CASES.filter(({ op }) => op === name)), fc.array(DAMAGE, { minLength: 1, maxLength: 3 }))
    .map(([valid, changes]) => {
      const call = changes.reduce((damaged, change) => change(damaged), valid)
      const describe = (t) => `${typesOf([t])[0]} ${isFloat(t.dtype) ? '' : t.summary()}`
      return {
        ...call,
        [fc.toStringMethod]: () => `${call.inputs.map(describe).join(', ')} ${fc.stringify(call.attrs)}`,
      }
    })
  let accepted = 0
  fc.assert(
    fc.property(calls, (call) => void (accepted += Number(checkCall(call)))),
    { seed: SEED * 1000 + index, numRuns: RUNS, includeErrorInReport: true },
  )
  expect(accepted).toBeGreaterThan(0)
})
