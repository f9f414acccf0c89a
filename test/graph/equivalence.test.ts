// Random programs give the same bits traced as they do eagerly. TAPESCOPE_PROGRAMS tries more of them.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { bits, callsOf } from './support.ts'

const SETTINGS = { seed: 8, numRuns: Number(process.env.TAPESCOPE_PROGRAMS ?? 60) }
const SIDE = 3
const AWKWARD = [0, -0, 1, -1, 2, NaN, Infinity, -Infinity, 3e38, 1e-40]

/** Each makes a square matrix of two others and a number. Many tempt a pass with an identity that NaN or Inf breaks. */
const STEPS = {
  add: (a, b) => a.add(b),
  sub: (a, b) => a.sub(b),
  mul: (a, b) => a.mul(b),
  div: (a, b) => a.div(b),
  maximum: (a, b) => a.maximum(b),
  matMul: (a, b) => a.matMul(b, false, true),
  addNumber: (a, _, k) => a.add(k),
  subNumber: (a, _, k) => a.sub(k),
  fromNumber: (a, _, k) => tf.sub(k, a),
  mulNumber: (a, _, k) => a.mul(k),
  divNumber: (a, _, k) => a.div(k),
  intoNumber: (a, _, k) => tf.div(k, a),
  powNumber: (a, _, k) => a.pow(k),
  constant: (a, _, k) => tf.fill([SIDE, SIDE], k, a.dtype),
  foldable: (a, _, k) => a.mul(tf.fill([SIDE], k, a.dtype).log().add(1)),
  timesZeros: (a, b) => a.mul(tf.zerosLike(b)),
  timesOnes: (a, b) => tf.onesLike(b).mul(a),
  plusZeros: (a, b) => a.add(tf.zerosLike(b)),
  minusItself: (a) => a.sub(a),
  overItself: (a) => a.div(a),
  twice: (a, b) => a.mul(b).add(a.mul(b)),
  negNeg: (a) => a.neg().neg(),
  logExp: (a) => a.exp().log(),
  sqrtSquare: (a) => a.sqrt().square(),
  reciprocal: (a) => a.reciprocal(),
  relu: (a) => a.relu(),
  tanh: (a) => a.tanh(),
  softmax: (a) => a.softmax(),
  transpose: (a) => a.transpose(),
  reshapes: (a) => a.reshape([-1]).expandDims(0).reshape([SIDE, SIDE]),
  casts: (a) => a.cast('float16').cast(a.dtype),
  centre: (a, b) => a.sub(b.mean(0)),
  rowMax: (a, b) => a.mul(b.max(1, true)),
  where: (a, b, k) => tf.where(a.greater(k), a, b),
  splice: (a, b) => tf.concat([a.slice([1, 0]), tf.split(b, SIDE)[0]]),
  gather: (a) => a.gather([2, 0, 2]),
  stop: (a) => tf.stopGradient(a),
  clone: (a) => a.clone(),
  dropout: (a) => tf.dropout(a, 0.5),
}

const ordinary = fc.integer({ min: -30, max: 30 }).map((tenths) => tenths / 10)
const awkward = fc.constantFrom(...AWKWARD)
const elements = (element) => fc.array(element, { minLength: SIDE * SIDE, maxLength: SIDE * SIDE })
const matrix = fc.oneof(elements(ordinary), elements(fc.oneof(ordinary, ordinary, awkward)))
const instruction = fc.tuple(fc.constantFrom(...Object.keys(STEPS)), fc.nat(3), fc.nat(20), fc.oneof(awkward, ordinary))
const programs = fc.record({
  dtype: fc.constantFrom('float32' as const, 'float64' as const),
  code: fc.array(instruction, { minLength: 2, maxLength: 12, size: 'max' }),
  data: fc.tuple(matrix, matrix, matrix),
})

/** The program as a function of two matrices, with a variable of its own. */
function build({ dtype, code, data }) {
  const [x, y, initial] = data.map((list) => tf.tensor(list, [SIDE, SIDE], dtype))
  const w = tf.variable(initial)
  const f = (first, second) => {
    const made = [w, second, first]
    const back = (distance) => made.at(-1 - (distance % made.length))
    for (const [name, a, b, k] of code) made.push(STEPS[name](back(a), back(b), k))
    return made.slice(-2)
  }
  return { f, x, y, w }
}

function withGradients(f, w) {
  return (x, y) => {
    const tape = new tf.GradientTape()
    tape.watch([x, y])
    const results = tape.record(() => f(x, y))
    return [results, tape.gradient(results, [x, y, w])]
  }
}

/** `use` gets the program and a function that traces or does not, and must give the same either way. */
function checkAll(use) {
  const property = fc.property(programs, (program) => {
    const [eager, traced] = [(f) => f, tf.trace].map((wrap) => (tf.setSeed(1), bits(use(build(program), wrap))))
    expect(traced).toEqual(eager)
  })
  return callsOf(() => fc.assert(property, SETTINGS))
}

test('values, and gradients from a tape inside, through the passes and one native call', () => {
  const { programs: native } = checkAll(({ f, x, y, w }, wrap) => {
    const run = wrap(withGradients(f, w))
    return [run(x, y), run(y, x)]
  })
  expect(native).toBe(2 * SETTINGS.numRuns)
})

test('gradients from a tape around the call', () => {
  checkAll(({ f, x, y, w }, wrap) => withGradients(wrap(f), w)(x, y))
})

test('tangents from an accumulator around the call', () => {
  checkAll(({ f, x, y }, wrap) => {
    const forward = new tf.ForwardAccumulator(x, tf.onesLike(x))
    return forward.jvp(forward.record(() => wrap(f)(x, y)))
  })
})

test('a signature with open sizes', () => {
  checkAll(({ f, x, y, w }, wrap) => {
    const type = { dtype: x.dtype, shape: [null, SIDE] }
    return wrap(withGradients(f, w), { signature: [type, type] })(x, y)
  })
})

test('three steps of training', () => {
  checkAll(({ f, x, y, w }, wrap) => {
    const optimizer = tf.train.adam(0.1)
    const step = wrap((a, b) => optimizer.minimize(() => tf.addN([...f(a, b), w.square()]).sum(), true))
    return [step(x, y), step(y, x), step(x, y), w]
  })
})

test('symbolic gradients', () => {
  const property = fc.property(programs, (program) => {
    const { f, x, y, w } = build({ ...program, code: program.code.filter(([name]) => name !== 'dropout') })
    const graph = tf.trace((a, b) => f(a, b)).graphFor(x, y)
    const names = graph.addGradients(graph.outputs, ['a', 'b'])
    const gradients = names.map((name) => name && graph.run({ a: x, b: y }, [name])[0])
    expect(bits(gradients)).toEqual(bits(withGradients(f, w)(x, y)[1].slice(0, 2)))
  })
  fc.assert(property, SETTINGS)
})

test('the graph after each pass, op by op', () => {
  const changed = new Set()
  const property = fc.property(programs, (program) => {
    const { f, x, y, w } = build(program)
    const both = (a, b) => withGradients(f, w)(a, b).flat().filter(Boolean)
    const expected = (tf.setSeed(1), bits(both(x, y)))
    const stages = tf.trace(both).graphFor(x, y).stages()
    stages.forEach(({ pass, graph }, at) => {
      if (at > 0 && graph !== stages[at - 1].graph) changed.add(pass)
      // A run skips a draw that nothing uses, which shifts those after it.
      const draws = graph.nodes.filter(({ op }) => op.startsWith('Random')).map(({ name }) => name)
      tf.setSeed(1)
      const results = graph.run({ a: x, b: y }, [...graph.outputs, ...draws])
      expect(bits(results.slice(0, expected.length)), String(pass)).toEqual(expected)
    })
  })
  fc.assert(property, SETTINGS)
  expect(changed.size).toBe(4)
})
