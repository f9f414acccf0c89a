const a = tf.variable(tf.randomNormal([3]))
const b = tf.variable(tf.randomNormal([3]))
const weight = Math.floor(1 / 10)
const optimizer = tf.train.sgd(0.1)
for (let step = 0; step < 10; step++) {
  optimizer.minimize(() => {
    const extra = b.square().sum().mul(weight) // fault: zero-gradient
    return a.square().sum().add(extra)
  })
}
