// How much faster a traced training step is than the same step run eagerly. Run it with `npm run bench -- tracing`.
import * as tf from '../../dist/kernel/api/index.js'
import { FlightRecorder } from '../../dist/kernel/debugger/index.js'

const BAR = 2
const ROUNDS = 7
const ROUND_MS = Number(process.env.ROUND_MS ?? 300)

const weights = (...shape) => tf.variable(tf.randomNormal(shape, 0, shape[0] ** -0.5))

/** Each gives a prediction function, and the input and target of a step. */
const MODELS = {
  '2-32-32-1 MLP, batch 64'() {
    const layers = [2, 32, 32].map((size, at) => [weights(size, at < 2 ? 32 : 1), weights(at < 2 ? 32 : 1)])
    const predict = (x) => layers.reduce((h, [w, b], at) => (at === 0 ? h : h.relu()).matMul(w).add(b), x)
    return [predict, tf.randomNormal([64, 2]), tf.randomNormal([64, 1])]
  },
  '50-step RNN, 64 units, batch 16'() {
    const [wx, wh, b] = [weights(32, 64), weights(64, 64), weights(64)]
    const predict = (xs) => xs.reduce((h, x) => x.matMul(wx).add(h.matMul(wh)).add(b).tanh(), tf.zeros([16, 64]))
    return [predict, tf.unstack(tf.randomNormal([50, 16, 32])), tf.randomNormal([16, 64])]
  },
}

function stepOf(model, optimizerName, wrap) {
  tf.setSeed(1)
  const [predict, input, target] = model()
  const optimizer = tf.train[optimizerName](0.001)
  const step = wrap((x, y) => optimizer.minimize(() => predict(x).sub(y).square().mean(), true))
  return () => step(input, target).item()
}

function microsecondsFor(step, recorder) {
  recorder?.beginRun({ source: 'bench', label: 'bench' })
  const start = performance.now()
  let steps = 0
  for (; performance.now() - start < ROUND_MS; steps++) step()
  const elapsed = performance.now() - start
  recorder?.endRun()
  return (1000 * elapsed) / steps
}

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1]

const rows = []
for (const recorder of [undefined, new FlightRecorder({ emit() {} })]) {
  recorder?.attach()
  for (const [name, model] of Object.entries(MODELS)) {
    for (const optimizer of ['sgd', 'adam']) {
      const steps = [(step) => step, tf.trace].map((wrap) => stepOf(model, optimizer, wrap))
      // The two take turns, so that a busy moment slows both. The first round warms up.
      const rounds = Array.from({ length: ROUNDS + 1 }, () => steps.map((step) => microsecondsFor(step, recorder)))
      const [eager, traced] = steps.map((_, side) => median(rounds.slice(1).map((round) => round[side])))
      rows.push({
        model: name,
        optimizer,
        recorder: recorder ? 'on' : 'off',
        'eager µs': Math.round(eager),
        'traced µs': Math.round(traced),
        'speed-up': Number((eager / traced).toFixed(2)),
        [`${BAR}×`]: eager / traced >= BAR ? 'met' : 'missed',
      })
    }
  }
  recorder?.detach()
}
console.table(rows)
