const pixels = tf.randomUniform([16, 64], 0, 255)
const w1 = tf.variable(tf.randomNormal([64, 16]))
const w2 = tf.variable(tf.randomNormal([16, 1], 0, 0.3))
const y = tf.randomNormal([16, 1])
const optimizer = tf.train.sgd(1e-4)
for (let step = 0; step < 10; step++) {
  optimizer.minimize(() => {
    const hidden = pixels.matMul(w1).tanh() // fault: zero-gradient
    return hidden.matMul(w2).sub(y).square().mean()
  })
}
