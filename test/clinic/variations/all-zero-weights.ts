const x = tf.randomNormal([16, 3])
const w1 = tf.variable(tf.zeros([3, 8]))
const w2 = tf.variable(tf.zeros([8, 1]))
const b2 = tf.variable(tf.zeros([1]))
const optimizer = tf.train.sgd(0.1)
for (let step = 0; step < 10; step++) {
  optimizer.minimize(() => {
    const hidden = x.matMul(w1).tanh()
    const y = hidden.matMul(w2) // fault: zero-gradient
    return y.add(b2).sub(x.sum(1, true)).square().mean()
  })
}
