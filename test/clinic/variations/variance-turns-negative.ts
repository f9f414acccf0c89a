// A variance that is learned directly goes below zero after some steps.
const samples = tf.randomNormal([32], 0, 0.05)
const variance = tf.variable(tf.scalar(1))
const optimizer = tf.train.sgd(0.01)
for (let step = 0; step < 200; step++) {
  optimizer.minimize(() => {
    const fit = samples.square().div(variance).mean()
    return fit.add(variance.log()) // fault: non-finite-forward
  })
}
