#!/usr/bin/env node
// Runs conformance vectors against the built package, through its public API only. See README.md.
import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { parseArgs } from 'node:util'
import { gunzipSync } from 'node:zlib'

const USAGE = 'usage: node check.mjs VECTORS [--only REGEX] [--device NAME] [--module PATH]'
// oracle.py holds the same numbers, and keeps only results that are well inside them.
const TOLERANCES = { float64: 1e-9, float32: 2e-5, float16: 4e-3, bfloat16: 3e-2 }
const DERIVATIVE_FACTOR = 5
const SHOWN_PER_CHECK = 3

class Mismatch extends Error {}

const show = (shape) => `[${Array.from(shape).join(',')}]`

function readCases(path) {
  const bytes = readFileSync(path)
  const text = (path.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString()
  return text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))
}

/** The file that `import` of the package in the working directory would load. */
function packageEntry() {
  const pick = (target) => {
    if (typeof target === 'string') return target
    const active = ([key]) => Array.isArray(target) || ['.', 'node-addons', 'node', 'import', 'default'].includes(key)
    return Object.entries(target ?? {})
      .filter(active)
      .map(([, nested]) => pick(nested))
      .find(Boolean)
  }
  const entry = pick(JSON.parse(readFileSync('package.json', 'utf8')).exports)
  if (!entry) throw new Error(`./package.json has no exports['.']; run from the project's root or pass --module`)
  return entry
}

/** Numbers from a tensor of the vector file. A float32 is written with just enough digits to round back to it. */
function numbersOf({ dtype, values }) {
  return values.map(dtype === 'float32' ? (value) => Math.fround(Number(value)) : Number)
}

/** How closely a case's floats must match: the coarsest dtype in the call decides. */
function precisionOf({ inputs, outputs, tags }, isDerivative) {
  const coarsest = Math.max(...[...inputs, ...outputs].map(({ dtype }) => TOLERANCES[dtype] ?? 0))
  const tolerance = isDerivative ? coarsest * DERIVATIVE_FACTOR : tags.includes('exact') ? 0 : coarsest
  return { tolerance, floor: tags.includes('tiny') ? 0 : tags.includes('special') ? 1 : undefined }
}

function typicalMagnitude(numbers) {
  const finite = numbers.filter(Number.isFinite)
  return Math.max(1, finite.reduce((sum, value) => sum + Math.abs(value), 0) / (finite.length || 1))
}

function compareTensor(label, actual, expected, precision) {
  if (actual == null) throw new Mismatch(`${label} is ${actual}, expected a tensor`)
  const [got, wanted] = [actual, expected].map(({ dtype, shape }) => `${dtype}${show(shape)}`)
  if (got !== wanted) throw new Mismatch(`${label} is ${got}, expected ${wanted}`)
  const values = Array.from(actual.dataSync(), Number)
  const numbers = numbersOf(expected)
  if (values.length !== numbers.length) throw new Mismatch(`${label} is ${got} but holds ${values.length} values`)
  const tolerance = expected.dtype in TOLERANCES ? precision.tolerance : 0
  const floor = precision.floor ?? typicalMagnitude(numbers)
  const matches = (a, e) =>
    Number.isFinite(e) ? Math.abs(a - e) <= tolerance * (Math.abs(e) + floor) : Object.is(a, e)
  const wrong = [...numbers.keys()].filter((i) => !matches(values[i], numbers[i]))
  if (wrong.length > 0) {
    const [i] = wrong
    const extent = `${wrong.length} of ${numbers.length} differ`
    throw new Mismatch(`${label} has ${values[i]} at flat index ${i}, expected ${numbers[i]} (${extent})`)
  }
}

/** The checks by name. Each applies to the cases that have its field, and throws on a failure. */
function makeChecks(tf) {
  const tensor = (t) => tf.tensor(t.dtype === 'bool' ? t.values : numbersOf(t), t.shape, t.dtype)
  const run = (op, ...inputs) => tf.execute(op, inputs, {})[0]
  const sum = (x) => run('Sum', x, tf.tensor([...x.shape.keys()], [x.shape.length], 'int32'))

  /** Σ sum(x * weight) over the xs that are not null; null if all are. */
  function dot(xs, weights) {
    const terms = xs.flatMap((x, i) => (x == null ? [] : [sum(run('Mul', x, tensor(weights[i])))]))
    return terms.length > 0 ? terms.reduce((total, term) => run('AddV2', total, term)) : null
  }

  /** The case as a function from the inputs `wrt` to the outputs `of`. */
  function prepare(c) {
    const inputs = c.inputs.map(tensor)
    const targets = () => {
      const outputs = tf.execute(c.op, inputs, c.attrs)
      return c.of.map((i) => outputs[i])
    }
    return { sources: c.wrt.map((i) => inputs[i]), targets }
  }

  function watching(sources) {
    const tape = new tf.GradientTape()
    for (const source of sources) tape.watch(source)
    return tape
  }

  function compareAll(noun, indices, actual, expected, precision, { nullIsZero = false } = {}) {
    if (!Array.isArray(actual) || actual.length !== expected.length) {
      const got = Array.isArray(actual) ? actual.length : 'no array'
      throw new Mismatch(`expected an array of ${expected.length}, got ${got}`)
    }
    expected.forEach((wanted, k) => {
      const label = `${noun} ${indices[k]}`
      if (wanted === null) {
        if (actual[k] !== null) throw new Mismatch(`${label} should be null`)
      } else if (!(nullIsZero && actual[k] === null && wanted.values.every((value) => value === 0))) {
        compareTensor(label, actual[k], wanted, precision)
      }
    })
  }

  function forward(c) {
    const outputs = tf.execute(c.op, c.inputs.map(tensor), c.attrs)
    compareAll('output', [...c.outputs.keys()], outputs, c.outputs, precisionOf(c, false))
  }

  function error(c) {
    const inputs = c.inputs.map(tensor)
    try {
      for (const output of tf.execute(c.op, inputs, c.attrs)) output.dataSync()
    } catch (thrown) {
      if (thrown instanceof tf.TapescopeError && thrown.code === c.error) return
      throw new Mismatch(`expected a TapescopeError with code ${c.error}, got ${describe(thrown)}`)
    }
    throw new Mismatch(`expected ${c.error}, but the call succeeded`)
  }

  function vjp(c) {
    const { sources, targets } = prepare(c)
    const tape = watching(sources)
    const gradients = tape.gradient(tape.record(targets), sources, { outputGradients: c.cotangents.map(tensor) })
    compareAll('gradient of input', c.wrt, gradients, c.vjp, precisionOf(c, true))
  }

  function jvp(c) {
    const { sources, targets } = prepare(c)
    const accumulator = new tf.ForwardAccumulator(sources, c.tangents.map(tensor))
    const tangents = accumulator.record(targets).map((y) => accumulator.jvp(y))
    compareAll('tangent of output', c.of, tangents, c.jvp, precisionOf(c, true), { nullIsZero: true })
  }

  function secondOrder(c) {
    const { sources, targets } = prepare(c)
    const outer = watching(sources)
    const projection = outer.record(() => {
      const inner = watching(sources)
      const loss = inner.record(() =>
        dot(
          targets().map((y) => run('Mul', y, y)),
          c.cotangents,
        ),
      )
      return dot(inner.gradient(loss, sources), c.tangents)
    })
    const gradients = projection === null ? sources.map(() => null) : outer.gradient(projection, sources)
    compareAll('gradient of input', c.wrt, gradients, c.second, precisionOf(c, true), { nullIsZero: true })
  }

  return [
    { name: 'forward', field: 'outputs', run: forward },
    { name: 'error', field: 'error', run: error },
    { name: 'vjp', field: 'vjp', run: vjp },
    { name: 'jvp', field: 'jvp', run: jvp },
    { name: 'second order', field: 'second', run: secondOrder },
  ]
}

function describe(thrown) {
  return `${thrown?.code ?? thrown?.name ?? typeof thrown}: ${String(thrown?.message ?? thrown).split('\n')[0]}`
}

function signature({ id, inputs, attrs, tags }) {
  const operands = inputs.map(({ dtype, shape }) => `${dtype}${show(shape)}`).join(', ')
  const options = Object.keys(attrs).length > 0 ? ` ${JSON.stringify(attrs)}` : ''
  return `${id} (${operands})${options}${tags.map((tag) => ` #${tag}`).join('')}`
}

function printFailures(failures, checks, limit) {
  for (const op of new Set(failures.map((failure) => failure.case.op))) {
    console.log(op)
    for (const check of checks) {
      const group = failures.filter((failure) => failure.case.op === op && failure.check === check)
      if (group.length === 0) continue
      console.log(`  ${check.name}: ${group.length} failed`)
      for (const failure of group.slice(0, limit)) {
        console.log(`    ${signature(failure.case)}\n      ${failure.message}`)
      }
      if (group.length > limit) console.log(`    and ${group.length - limit} more; --only shows them all`)
    }
  }
}

async function main() {
  const text = { type: 'string' }
  const { values: options, positionals } = parseArgs({
    allowPositionals: true,
    options: { only: text, device: text, module: text },
  })
  if (positionals.length !== 1) throw new Error(USAGE)
  const only = new RegExp(options.only ?? '')
  const cases = readCases(positionals[0]).filter((c) => [c.id, c.op, ...c.tags].some((name) => only.test(name)))
  if (cases.length === 0) throw new Error('no case matches')
  const tf = await import(pathToFileURL(resolve(options.module ?? packageEntry())).href)
  const placed = options.device === undefined ? (body) => body() : (body) => tf.device(options.device, body)

  const checks = makeChecks(tf)
  const failures = []
  for (const c of cases) {
    for (const check of checks.filter(({ field }) => field in c)) {
      let message = 'tf.device returned without running its function'
      try {
        placed(() => {
          check.run(c)
          message = undefined
        })
      } catch (thrown) {
        message = thrown instanceof Mismatch ? thrown.message : `threw ${describe(thrown)}`
      }
      if (message !== undefined) failures.push({ case: c, check, message })
    }
  }

  printFailures(failures, checks, options.only === undefined ? SHOWN_PER_CHECK : Infinity)
  for (const check of checks) {
    const total = cases.filter((c) => check.field in c).length
    console.log(`${check.name}: ${total - failures.filter((failure) => failure.check === check).length} of ${total}`)
  }
  const failed = new Set(failures.map((failure) => failure.case)).size
  return { passed: cases.length - failed, failed }
}

const { passed, failed } = await main().catch((thrown) => {
  console.error(thrown?.message ?? thrown)
  return { passed: 0, failed: 0 }
})
// Exit once the line is flushed, even if the runtime still holds threads.
process.stdout.write(`${passed} passed, ${failed} failed\n`, () => process.exit(failed > 0 || passed === 0 ? 1 : 0))
