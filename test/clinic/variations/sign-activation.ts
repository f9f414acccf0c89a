const x = tf.randomNormal([16, 3])
const w1 = tf.variable(tf.randomNormal([3, 4]))
const w2 = tf.variable(tf.randomNormal([4, 1]))
const optimizer = tf.train.sgd(0.1)
for (let step = 0; step < 30; step++) {
  optimizer.minimize(() => {
    const bits = x.matMul(w1).sign() // fault: zero-gradient
    return bits.matMul(w2).square().mean()
  })
}
