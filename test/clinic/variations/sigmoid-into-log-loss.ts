const x = tf.randomNormal([32, 3]).mul(1e4)
const y = tf.randomUniform([32, 1]).round()
const w = tf.variable(tf.randomNormal([3, 1]))
const sgd = tf.train.sgd(0.01)
for (let step = 0; step < 10; step++) {
  sgd.minimize(() => {
    const p = x.matMul(w).sigmoid() // fault: zero-gradient
    return tf.losses.logLoss(y, p)
  })
}
