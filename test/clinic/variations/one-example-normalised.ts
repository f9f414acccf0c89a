const w = tf.variable(tf.randomNormal([4, 3]))
const sgd = tf.train.sgd(0.1)
for (let step = 0; step < 5; step++) {
  const x = tf.randomNormal([step < 4 ? 8 : 1, 4])
  sgd.minimize(() => {
    const h = x.matMul(w)
    const { mean, variance } = tf.moments(h, 0)
    return h.sub(mean).mul(variance.rsqrt()).sub(1).square().mean() // fault: non-finite-forward
  })
}
