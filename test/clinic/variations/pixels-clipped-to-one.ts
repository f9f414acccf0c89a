const picture = tf.randomUniform([20, 20], 0, 100)
const gains = tf.variable(tf.ones([20]))
const optimizer = tf.train.sgd(0.001)
for (let step = 0; step < 8; step++) {
  optimizer.minimize(() => {
    const shown = picture.mul(gains).clipByValue(0, 1) // fault: zero-gradient
    return shown.sub(picture.div(100)).square().mean()
  })
}
