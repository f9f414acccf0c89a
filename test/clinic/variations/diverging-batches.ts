const x = tf.randomNormal([64, 3], 0, 5)
const y = tf.randomNormal([64, 1])
const w = tf.variable(tf.randomNormal([3, 1]))
const optimizer = tf.train.momentum(0.15, 0.5) // fault: exploding
for (let step = 0; step < 16; step++) {
  optimizer.minimize(() => x.slice(4 * step, 4).matMul(w).sub(y.slice(4 * step, 4)).square().mean())
}
