const x = tf.randomNormal([16, 3])
const y = tf.randomUniform([16, 1]).round()
const w = tf.variable(tf.randomNormal([3, 1]))
const optimizer = tf.train.adam(0.1)
for (let step = 0; step < 10; step++) {
  optimizer.minimize(() => {
    const p = x.matMul(w).softmax() // fault: zero-gradient
    return tf.losses.logLoss(y, p)
  })
}
