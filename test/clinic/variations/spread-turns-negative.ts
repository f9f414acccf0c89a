const samples = tf.randomNormal([200], 0, 0.05)
const sigma = tf.variable(tf.scalar(1))
const sgd = tf.train.sgd(0.05)
for (let step = 0; step < 40; step++) {
  sgd.minimize(() => {
    const logSigma = sigma.log() // fault: non-finite-forward
    return samples.div(sigma).square().mul(0.5).add(logSigma).mean()
  })
}
