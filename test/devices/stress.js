// Seeded work for the engine's threads: executors, callbacks, parallel devices, failures, cancellation, collection and
// exit. `npm run test:sanitize` runs it under ThreadSanitizer. Usage: node --expose-gc stress.js [ROUNDS] [SEED]
import assert from 'node:assert/strict'
import { setImmediate as nextTurn } from 'node:timers/promises'
import * as tf from '../../dist/kernel/api/index.js'
import { configureEngine, engine } from '../../dist/kernel/runtime/native/addon.js'

const [rounds = 40, seed = 1] = process.argv.slice(2).map(Number)
let state = seed
const below = (count) => (state = (state * 48_271) % 2_147_483_647) % count
const pick = (options) => options[below(options.length)]

const LIKE_INPUT = { inputs: { x: 'float32' }, outputs: { y: 'float32' }, shape: ([x]) => [x.shape], stateful: true }
tf.registerOp({ name: 'HalveNow', ...LIKE_INPUT, compute: ([x]) => x.mul(0.5) })
tf.registerOp({ name: 'HalveLater', ...LIKE_INPUT, compute: ([x]) => nextTurn().then(() => x.mul(0.5)) })

/** The largest size is one that the pool's threads share. */
const SIDES = [2, 16, 16, 40, 264]
const STEPS = [
  (x) => x.tanh(),
  (x) => x.add(x.transpose()),
  (x) => x.sub(x.mean(0)),
  (x) =>
    x
      .slice([0, 0], [-1, 2])
      .matMul(x.slice([0, 0], [2, -1]))
      .sin(),
  (x) => x.softmax(),
  (x) => tf.execute('HalveNow', [x])[0],
]

const draw = (length) => Array.from({ length }, () => pick(STEPS))
const follow = (steps, x) => steps.reduce((value, step) => step(value), x)
const input = (side = pick(SIDES)) => tf.randomNormal([side, side])
const newExecutor = () => new tf.Executor({ async: true, inFlightLimit: pick([0, 0, 1, 3]) })
const failing = () => tf.floorDiv(tf.scalar(6, 'int32'), tf.scalar(0, 'int32'))
const executors = [newExecutor(), newExecutor(), newExecutor()]

/** Chains hop between executors, while this thread uses the pool for the expected results. */
async function interleave() {
  const [x, steps] = [input(), draw(12)]
  const hop = (value, step) => tf.withExecutor(pick(executors), () => step(value))
  const results = executors.map(() => steps.reduce(hop, x))
  const expected = follow(steps, x).dataSync()
  for (const result of results) assert.deepEqual(below(2) ? result.dataSync() : await result.data(), expected)
}

async function waitInCallback() {
  const [x, steps] = [input(), draw(4)]
  const halved = () => follow(steps, tf.execute('HalveLater', [x.neg()])[0])
  const results = [0, 1].map(() => tf.withExecutor(new tf.Executor({ async: true }), halved))
  const expected = follow(steps, x.neg().mul(0.5)).dataSync()
  for (const result of results) assert.deepEqual(await result.data(), expected)
}

async function failMidway() {
  const [executor, x] = [new tf.Executor({ async: true }), input()]
  const [before, after] = tf.withExecutor(executor, () => [follow(draw(3), x), (failing(), follow(draw(5), x))])
  await assert.rejects(executor.wait(), { code: 'INVALID_ARGUMENT' })
  assert.equal(before.dataSync().length, x.size)
  assert.throws(() => after.dataSync(), { code: 'INVALID_ARGUMENT' })
  executor.clearError()
  assert.deepEqual(tf.withExecutor(executor, () => x.neg()).dataSync(), x.neg().dataSync())
}

async function cancelMidway() {
  const executor = new tf.Executor({ async: true })
  tf.withExecutor(executor, () => tf.execute('HalveLater', [follow(draw(6), input())])[0].exp())
  executor.cancel()
  await assert.rejects(executor.wait(), { code: 'CANCELLED' })
  executor.clearError()
}

/** Nothing but the queue holds the executor or the tensors when the collector runs. */
async function collectWhileQueued() {
  tf.withExecutor(new tf.Executor({ async: true }), () => void follow(draw(10), input(SIDES.at(-1))))
  globalThis.gc()
  await nextTurn()
}

async function reduceGradients() {
  const parallel = new tf.ParallelDevice(['CPU:0', 'CPU:1', 'CPU:2'], { async: below(2) === 0 })
  const side = pick(SIDES)
  const parts = [input(side), input(side), input(side)]
  const slope = tf.grad((x) => x.tanh().square().sum())
  const packed = parallel.pack(parts)
  const total = tf.device(parallel.name, () => tf.collective.allReduce(slope(packed), 'sum'))
  const expected = parts.map((part) => slope(part)).reduce((sum, part) => sum.add(part))
  for (const part of parallel.unpack(total)) assert.deepEqual(await part.data(), expected.dataSync())
  parallel.close()
}

const TRIALS = [interleave, waitInCallback, failMidway, cancelMidway, collectWhileQueued, reduceGradients]
tf.setSeed(seed)
for (let round = 0; round < rounds; round++) {
  configureEngine(engine.instructionSet, pick([1, 2, 4]))
  for (const trial of TRIALS) await trial()
}
await tf.asyncWait()
console.log(`${rounds} rounds of threads passed.`)
// The process ends with kernels in mid-run.
for (const _ of executors) tf.withExecutor(new tf.Executor({ async: true }), () => void input(512).square().exp().sum())
