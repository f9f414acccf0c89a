const x = tf.randomUniform([32, 4])
const w1 = tf.variable(tf.randomNormal([4, 32], 0, 0.3))
const b1 = tf.variable(tf.concat([tf.fill([30], -6), tf.fill([2], 0.2)]))
const w2 = tf.variable(tf.randomNormal([32, 1], 0, 0.2))
const y = tf.randomNormal([32, 1])
const optimizer = tf.train.sgd(0.01)
for (let step = 0; step < 20; step++) {
  optimizer.minimize(() => {
    const hidden = x.matMul(w1).add(b1).relu() // fault: zero-gradient
    return hidden.matMul(w2).sub(y).square().mean()
  })
}
