const x = tf.randomNormal([32, 4])
const w = tf.variable(tf.randomNormal([4, 1]))
const wanted = tf.randomUniform([32, 1])
const sgd = tf.train.sgd(0.01)
for (let step = 0; step < 60; step++) {
  const temperature = step < 25 ? 1 : 1e-6
  sgd.minimize(() => {
    const gate = x.matMul(w).div(temperature).sigmoid() // fault: zero-gradient
    return gate.sub(wanted).square().mean()
  })
}
