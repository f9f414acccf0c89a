// A slip in the schedule makes one step far too large.
const x = tf.randomUniform([32, 3], 0.5, 1)
const y = tf.randomNormal([32, 1]).add(1)
const w = tf.variable(tf.randomUniform([3, 1]))
const optimizer = tf.train.sgd(0.01)
for (let step = 0; step < 47; step++) {
  optimizer.learningRate = step === 40 ? 10 : 0.01
  optimizer.minimize(() => {
    const predicted = x.matMul(w).relu() // fault: zero-gradient
    return predicted.sub(step === 40 ? y.sub(5) : y).square().mean()
  })
}
