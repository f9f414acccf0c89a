const w = tf.variable(tf.randomNormal([3]))
const logStd = tf.variable(tf.scalar(-1))
const optimizer = tf.train.adam(0.1)
for (let step = 0; step < 80; step++) {
  optimizer.minimize(() => {
    const spread = logStd.clipByValue(-2, 2)
    return w.div(spread.exp()).square().mean().add(spread).square().add(spread.mul(10))
  })
}
