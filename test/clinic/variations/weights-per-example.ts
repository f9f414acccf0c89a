const x = tf.randomNormal([20, 3])
const y = x.sum(1, true)
const importance = tf.randomUniform([20])
const w = tf.variable(tf.zeros([3, 1]))
const sgd = tf.train.sgd(0.1)
for (let step = 0; step < 10; step++) {
  sgd.minimize(() => {
    const errors = x.matMul(w).sub(y).abs()
    return errors.mul(importance).mean() // fault: suspicious-broadcast
  })
}
