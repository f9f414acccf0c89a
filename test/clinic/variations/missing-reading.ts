// One reading in the seventh batch is missing.
const rows = Array.from({ length: 40 }, (_, i) => [Math.sin(i), i === 26 ? NaN : Math.cos(i)])
const data = tf.tensor2d(rows) // fault: non-finite-forward
const w = tf.variable(tf.randomNormal([2, 1]))
const optimizer = tf.train.sgd(0.1)
for (let step = 0; step < 10; step++) {
  optimizer.minimize(() => data.slice(4 * step, 4).matMul(w).sub(1).square().mean())
}
