// What an op costs on each engine, and the memory of a long loop. Workers on 127.0.0.1 are timed too, if ports are given.
import * as tf from '../../dist/kernel/api/index.js'

const ports = process.argv.slice(2)
const cluster = ports.length > 0 && (await tf.connectCluster({ worker: ports.map((port) => `127.0.0.1:${port}`) }))

/** The median time of one call, in microseconds. */
function time(body, calls) {
  const rounds = Array.from({ length: 8 }, () => {
    const started = performance.now()
    for (let call = 0; call < calls; call++) body()
    return ((performance.now() - started) * 1000) / calls
  })
  return Number(
    rounds
      .slice(1)
      .sort((a, b) => a - b)[3]
      .toPrecision(2),
  )
}

const table = {}
for (const name of ['CPU:0', 'TF_CPU:0', ...(cluster ? ['/job:worker/task:0'] : [])]) {
  const [small, large] = [[32], [1024, 1024]].map((shape) => tf.randomNormal(shape).to(name))
  table[name] = tf.device(name, () => ({
    'add of 32, µs': time(() => small.add(small), 1000),
    'product of 1024², µs': time(() => large.matMul(large), 5),
    'read of 4 MB, µs': time(() => large.dataSync(), 10),
  }))
}
console.table(table)

tf.device('TF_CPU:0', () => {
  const [w, optimizer] = [tf.variable(tf.ones([1024, 1024])), tf.train.adam()]
  let peak = 0
  for (let step = 1; step <= 1000; step++) {
    optimizer.minimize(() => w.square().mean())
    peak = Math.max(peak, w.home.bytesInUse())
    if (step % 250 > 0) continue
    const held = `TensorFlow held at most ${Math.round(peak / 2 ** 20)} MB of tensors`
    console.log(
      `To step ${step} of Adam on 4 MB: ${held}; Node is at ${Math.round(process.memoryUsage.rss() / 2 ** 20)} MB`,
    )
    peak = 0
  }
})
