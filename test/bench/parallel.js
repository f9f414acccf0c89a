// A data-parallel training step on two components against the same batch on one, at one thread each. The sides take
// turns, so that a busy machine slows all alike.
import { cpus } from 'node:os'

process.env.TAPESCOPE_THREADS = '1'
const tf = await import('../../dist/kernel/api/index.js')

const ROUNDS = 9
const WARM_UP_ROUNDS = 2
const MODELS = [
  { sizes: [784, 512, 512, 10], batch: 1024, steps: 8 },
  { sizes: [784, 256, 128, 10], batch: 128, steps: 100 },
]
const SIDES = [
  { name: 'no parallel device' },
  { name: 'one component', components: ['CPU:0'] },
  { name: 'two components', components: ['CPU:0', 'CPU:1'] },
  { name: 'two components, sync', components: ['CPU:0', 'CPU:1'], async: false },
]

/** Gives a function that trains for some steps, and returns the latest loss over the whole batch. */
function trainerFor({ sizes, batch }, { components, async = true }) {
  const device = components && new tf.ParallelDevice(components, { async })
  const within = (body) => (device ? tf.device(device.name, body) : body())
  const spread = (tensor) => (device ? device.pack(tensor.split(components.length)) : tensor)
  const averaged = (tensor) => (components?.length > 1 ? tf.collective.allReduce(tensor, 'mean') : tensor)
  const variable = (initial) => within(() => tf.variable(device ? initial.to(device.name) : initial))
  tf.setSeed(1)
  const [x, y] = [sizes[0], sizes.at(-1)].map((width) => spread(tf.randomNormal([batch, width])))
  const layers = sizes.slice(1).map((units, index) => ({
    w: variable(tf.randomNormal([sizes[index], units], 0, 1 / Math.sqrt(sizes[index]))),
    b: variable(tf.zeros([units])),
  }))
  const weights = layers.flatMap(({ w, b }) => [w, b])
  const predict = () => layers.reduce((h, { w, b }, index) => (index > 0 ? h.relu() : h).matMul(w).add(b), x)
  const optimizer = tf.train.sgd(0.01)
  return (steps) => {
    const loss = within(() => {
      let latest
      for (let step = 0; step < steps; step++) {
        const tape = new tf.GradientTape()
        latest = tape.record(() => predict().sub(y).square().mean())
        const gradients = tape.gradient(latest, weights)
        optimizer.applyGradients(gradients.map((gradient, index) => [averaged(gradient), weights[index]]))
      }
      return averaged(latest)
    })
    return (device ? device.unpack(loss)[0] : loss).item()
  }
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

console.log(`${cpus()[0].model}, ${cpus().length} cores, Node ${process.version}. Medians of ${ROUNDS} rounds.`)
for (const model of MODELS) {
  const sides = SIDES.map((side) => ({ ...side, train: trainerFor(model, side), times: [], loss: NaN }))
  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
    for (const side of sides) {
      const start = performance.now()
      side.loss = side.train(model.steps)
      if (round >= 0) side.times.push((performance.now() - start) / model.steps)
    }
  }
  console.log(`\nMLP ${model.sizes.join('-')}, batch ${model.batch}, SGD`)
  for (const { name, times, loss } of sides) {
    const speed = `${(median(sides[1].times) / median(times)).toFixed(2)}× one component`
    console.log(
      `  ${name.padEnd(22)}${median(times).toFixed(2).padStart(8)} ms a step   ${speed}   loss ${loss.toFixed(4)}`,
    )
    if (!(Math.abs(loss / sides[0].loss - 1) < 0.01)) throw new Error(`With ${name}, training took another course.`)
  }
}
