const x = tf.randomUniform([32, 4], 50, 100)
const w1 = tf.variable(tf.randomUniform([4, 10], 0.1, 1))
const w2 = tf.variable(tf.randomNormal([10, 1], 0, 0.1))
const sgd = tf.train.sgd(1e-4)
for (let step = 0; step < 10; step++) {
  sgd.minimize(() => {
    const h = x.matMul(w1).relu6() // fault: zero-gradient
    return h.matMul(w2).sub(x.mean(1, true).div(10)).square().mean()
  })
}
